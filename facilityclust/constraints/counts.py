"""A `Rule`'s counts: least ≤ Σ_j factor[j] × open[j] ≤ most, for each, in every stage."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.data import NOISE
from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.places import Places
from facilityclust.model.rule import Count, Rule
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by


class CountTable(NamedTuple):
    """A rule's counts over some sites, as the entries of a sparse matrix of counts × sites.

    Each count is divided by its largest factor, so that tolerances mean the same for money as for facilities.
    """

    row: Ints
    site: Ints
    factor: Floats
    least: Floats
    most: Floats
    stated: list[Count]

    @classmethod
    def of(cls, rule: Rule, sites: Places) -> "CountTable":
        every = np.arange(len(sites))
        with rule.blamed():
            stated = list(rule.counts(sites))
            members = [every[np.asarray(each.sites)] if np.size(each.sites) else every[:0] for each in stated]
            factors = [np.broadcast_to(each.factor, len(own)) for each, own in zip(stated, members, strict=True)]
            factor = np.concatenate([[], *factors])
            least = np.array([each.least for each in stated], float)
            most = np.array([each.most for each in stated], float)
            if not (np.isfinite(factor) & (factor >= 0)).all() or not (np.isfinite(least) & (least <= most)).all():
                raise ValueError("a count needs finite factors of 0 or more, and a finite least up to its most")
        count = np.repeat(np.arange(len(stated)), [len(own) for own in members]).astype(np.int64)
        unit = np.zeros(len(stated))
        np.maximum.at(unit, count, factor)
        unit = np.where(unit > 0, unit, np.where(least > 0, least, 1))
        site = np.concatenate([every[:0], *members])
        return cls(count, site, factor / unit[count], least / unit, most / unit, stated)

    @classmethod
    def among(cls, rule: Rule, sites: Places, counted: Bools) -> "CountTable":
        """The rule is not shown the others."""
        if counted.all():
            return cls.of(rule, sites)
        table = cls.of(rule, sites.take(counted))
        return table._replace(site=np.flatnonzero(counted)[table.site])

    def sums(self, is_open: Floats) -> Floats:
        return sums_by(self.row, self.factor * is_open[self.site], len(self.stated))

    def excesses(self, sums: Floats) -> Floats:
        """How far each count is above its most or, as a negative number, below its least."""
        excess = sums - np.clip(sums, self.least, self.most)
        return np.where(np.abs(excess) > NOISE, excess, 0)


@dataclass(frozen=True, eq=False)
class SiteCounts(Constraint):
    rule: Rule
    sites: Places | None = None
    """The level's."""
    candidates: Places | None = None
    steers_assignment = False
    on_sites_alone = True

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        places = solution.subproblem.named(solution.facilities)
        table = CountTable.among(self.rule, places, ~solution.is_direct)
        excesses = np.array([table.excesses(table.sums(is_open * 1.0)) for is_open in solution.is_open])
        if not excesses.any():
            return
        at_fault = np.unique(table.site[excesses.max(axis=0)[table.row] > 0])
        lacking = tuple(table.stated[count].name for count in np.flatnonzero((excesses < 0).any(axis=0)))
        yield Violation(
            self.rule.name,
            solution.index,
            float(np.abs(excesses).sum()),
            places.take(at_fault),
            solution.rows_at(at_fault),
            source=self.rule,
            lacking=lacking,
        )

    def on(self, candidates: Places, costs: Floats) -> "SiteCounts":
        return replace(self, candidates=candidates)

    def add_to(self, model: LevelModel) -> None:
        assert self.candidates is not None
        places = self.candidates.take(model.data.candidate)
        if self.sites and model.data.sizes:
            places = self.sites.take(model.sizes.site)
        table = CountTable.among(self.rule, places, ~model.is_direct[model.sizes.candidate])
        # A soft row has one limit, so a count that has none above gets one that it cannot pass.
        highest = np.minimum(table.most, table.sums(np.ones(len(places))))
        for is_open in model.open_as_in[model.stages]:
            counted = Term(table.row, is_open[table.site], table.factor)
            model.program.require(len(highest), counted, upper=highest, soft=True)
            if table.least.any():
                model.program.require(len(highest), counted, lower=table.least, soft=True)

    def wanted(self, opened: Ints, count: int, rng: np.random.Generator) -> Ints:
        assert self.candidates is not None
        table = CountTable.of(self.rule, self.candidates)
        is_open = np.isin(np.arange(len(self.candidates)), opened)
        short = table.excesses(table.sums(is_open.astype(float))) < 0
        return rng.permutation(np.setdiff1d(table.site[short[table.row]], opened))[:count]
