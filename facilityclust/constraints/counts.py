"""A `Rule`'s counts: least ≤ Σ_j factor[j] × open[j] ≤ most, for each, in every stage.

Under `[backhaul]` a relay counts toward the most, since it is built too, but not toward the least.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.places import Places
from facilityclust.model.rule import Rule
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.rules.count_table import CountTable
from facilityclust.runtime.arrays import Floats, Ints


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
        lacks = np.minimum(excesses, 0)
        lacking = tuple(table.stated[count].name for count in np.flatnonzero(lacks.any(axis=0)))
        if len(solution.relays):
            places = solution.built
            table = CountTable.of(self.rule, places)
            excesses = table.excesses(table.sums(np.ones(len(places))))[None]
        excesses = np.maximum(excesses, 0)
        if not (excesses.any() or lacks.any()):
            return
        at_fault = np.unique(table.site[excesses.max(axis=0)[table.row] > 0])
        yield Violation(
            self.rule.name,
            solution.index,
            float(excesses.sum() - lacks.sum()),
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
            if model.data.relay_sites is None:
                model.program.require(len(highest), counted, upper=highest, soft=True)
            else:
                self._limit_with_relays(model, model.data.relay_sites)
            if table.least.any():
                model.program.require(len(highest), counted, lower=table.least, soft=True)

    def _limit_with_relays(self, model: LevelModel, relay_sites: Ints) -> None:
        assert self.sites is not None
        table = CountTable.of(self.rule, self.sites.take(np.append(model.sizes.site, relay_sites)))
        built = np.append(model.open_as, model.relay)
        highest = np.minimum(table.most, table.sums(np.ones(len(built))))
        model.program.require(len(highest), Term(table.row, built[table.site], table.factor), upper=highest, soft=True)

    def wanted(self, opened: Ints, count: int, rng: np.random.Generator) -> Ints:
        assert self.candidates is not None
        table = CountTable.of(self.rule, self.candidates)
        is_open = np.isin(np.arange(len(self.candidates)), opened)
        short = table.excesses(table.sums(is_open.astype(float))) < 0
        return rng.permutation(np.setdiff1d(table.site[short[table.row]], opened))[:count]
