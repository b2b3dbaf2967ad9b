"""A rule's counts over some sites, as arrays."""

from typing import NamedTuple

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.rule import Count, Rule
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by

TOLERANCE = 1e-7
"""By how much a count may miss its limits, as HiGHS lets it."""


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
        return np.where(np.abs(excess) > TOLERANCE, excess, 0)

    def overfills(self, sums: Floats) -> Bools:
        """For each entry, whether opening its site as well would take its count above the most."""
        return sums[self.row] + self.factor > self.most[self.row] + TOLERANCE
