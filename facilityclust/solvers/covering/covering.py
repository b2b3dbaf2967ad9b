"""The covering problem on finitely many sites: maximal covering location (Church and ReVelle, 1974).

With rows i of weight w[i], and N(i) the sites that cover row i:

    minimise    Σ_i w[i] uncovered[i]
    subject to  uncovered[i] + Σ_{j in N(i)} open[j] ≥ 1,    Σ_j open[j] = k

Set cover asks for the least k at which that is zero, and p-center for the least radius. In a multicover, a row needs
times[i] open sites, and the sum over N(i) is divided by that.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facilityclust.network.sparse_costs import SparseCosts
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.covering.target import Target
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.instance import Instance, Quota
from facilityclust.solvers.median.site_rules import SiteRules

WEIGHT_RESOLUTION = 1e-3
"""Sums of fractional weights that differ by less than this share of the lightest may count as tied."""
EXACT_SUM = 1e14
"""Sums up to this still show a difference of 1, whatever their rounding."""


@dataclass(frozen=True, eq=False)
class Covering:
    """Which sites cover which rows. A plan opens `rules.most` of the sites."""

    by_site: SparseCosts
    by_row: SparseCosts
    weight: Floats
    rules: SiteRules
    target: Target
    times: Ints
    """How many open sites must cover each row."""

    @classmethod
    def of(cls, by_site: SparseCosts, weight: Floats, rules: SiteRules) -> "Covering":
        """Without prices or a target."""
        free = rules._replace(price=np.zeros(by_site.size))
        rows = len(weight)
        return cls(by_site, by_site.transposed(rows), weight, free, Target.pooled(rows), np.ones(rows, np.int64))

    @classmethod
    def within(cls, candidates: CandidateSet, limit: float) -> "Covering":
        """A site covers the rows with weight that it serves for no more than the limit."""
        weight = candidates.points.weight
        covering = cls.of(candidates.lists(np.where(weight > 0, limit, -1.0)), weight, candidates.rules)
        return replace(covering, target=Target.of(candidates.subproblem))

    def for_count(self, k: int) -> "Covering":
        return replace(self, rules=self.rules._replace(fewest=k, most=k))

    @property
    def pair_count(self) -> int:
        return len(self.by_site.other)

    @cached_property
    def coverable(self) -> Floats:
        """The weight of each row, or zero if no site covers it."""
        return np.where(self._has_site, self.weight, 0.0)

    @cached_property
    def uncoverable(self) -> float:
        """The weight that no site covers."""
        return float(self.weight[~self._has_site].sum())

    @cached_property
    def uncoverable_by_period(self) -> Floats:
        return self.target.by_period(self.weight, ~self._has_site)

    @cached_property
    def least_uncovered(self) -> float:
        """What `uncovered` gives with every site open."""
        return self.target.measure(self.weight, ~self._has_site)

    @cached_property
    def lightest(self) -> float:
        """The least weight of a row that can be covered."""
        return float(self.coverable.min(initial=np.inf, where=self.coverable > 0))

    @property
    def _has_site(self) -> Bools:
        return np.diff(self.by_row.start) >= self.times

    @cached_property
    def as_median(self) -> Instance:
        """The same problem as a p-median, in which a row pays its weight unless it is covered."""
        free = self.by_site._replace(cost=np.zeros(self.pair_count))
        return Instance(free, self.weight, self.weight, self.rules, Quota.none(len(self.weight)))

    def is_set_cover(self, spare: float) -> bool:
        """Whether leaving no more than `spare` uncovered means covering every row that can be."""
        return spare - self.uncoverable < self.lightest

    def rows_of(self, site: int) -> Ints:
        start = self.by_site.start
        return self.by_site.other[start[site] : start[site + 1]].astype(np.int64)

    def site_sums(self, values: Floats) -> Floats:
        """For each site, the sum of the values of its rows, each over its `times`."""
        return _scattered(self.by_row, values / self.times, self.by_site.size)

    def row_sums(self, values: Floats) -> Floats:
        """For each row, the sum of the values of its sites, over its `times`."""
        return _scattered(self.by_site, values, len(self.weight)) / self.times

    def counts(self, opened: Ints) -> Ints:
        """How many of these sites cover each row."""
        return np.bincount(self.by_site.among(opened).other, minlength=len(self.weight))

    def uncovered(self, opened: Ints) -> float:
        """The weight that these sites leave uncovered, as `Target` measures it."""
        return self.target.measure(self.weight, self.counts(opened) < self.times)


def serving_weights(weight: Floats) -> Floats:
    """Weights by which the most is covered when the most true weight is, and then the most rows. A row adds 1."""
    scale = len(weight) + 1.0
    if (weight != np.rint(weight)).any():
        scale /= WEIGHT_RESOLUTION * weight.min(initial=np.inf, where=weight > 0)
    return weight * min(scale, EXACT_SUM / (weight.sum() or 1)) + 1


@kernel
def _scattered(lists: SparseCosts, values: Floats, size: int) -> Floats:
    """For each member, the sum of the values of its lists. Most values are zero, and those cost nothing."""
    totals = np.zeros(size)
    for j in range(len(values)):
        value = values[j]
        if value != 0:
            for other in lists.other[lists.start[j] : lists.start[j + 1]]:
                totals[other] += value
    return totals
