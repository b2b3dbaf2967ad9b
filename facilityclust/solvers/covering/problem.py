"""A level as a covering problem: its target, what a plan leaves uncovered, and the rows that it is solved for."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.limits import memory_share
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.aggregation import AggregationParams, RowGeneration
from facilityclust.solvers.covering.target import Target
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.on_sites import PLUGIN_PAIRS, affordable_pairs, candidate_set_for

if TYPE_CHECKING:
    from scipy.spatial import KDTree


class SizeParams(NamedTuple):
    pairs: int = 6_000_000
    """The most pairs within the radius that a covering holds with ample memory. Each takes 24 bytes or more."""
    short_list: int = 200
    short_list_room: float = 2.5
    """With fewer sites for a row than this, so many times the pairs are allowed. Short lists mean many facilities,
    which aggregated demand serves worst and a tabu step handles fastest."""
    sample: int = 300
    """The rows, and the sites, from which the number of pairs is estimated."""
    least_rows: int = 1500
    rows_each: int = 25
    most_rows: int = 10_000
    least_rows_each: int = 5
    """Aggregated demand has `rows_each` rows for a facility, within these bounds, of which the last comes first.
    More rows show a facility's area better, and slow every step."""
    norm_check_work: float = 30
    plugin_check_work: float = 4
    """What checking a plan costs for each row under a norm, and for each pair of row and facility otherwise."""


SIZES = SizeParams()
GENERATION = AggregationParams(rounds=4, added_each=4, added_base=100, kept_each=25)
"""Rows are added in every round of a long search, so they come in smaller batches and are forgotten sooner."""


def listed_pairs() -> float:
    return SIZES.pairs * memory_share()


def aggregated_size(k: int) -> int:
    """How many rows, and sites, stand for all of them in a search for k facilities."""
    return max(SIZES.least_rows, min(SIZES.rows_each * k, SIZES.most_rows), SIZES.least_rows_each * k)


class CoveringProblem:
    """A subproblem, with the budget and the random numbers of its search, and what that has learnt of the rows."""

    def __init__(self, subproblem: Subproblem, budget: Budget, rng: np.random.Generator) -> None:
        self.subproblem = subproblem
        self.level = subproblem.level
        self.points = subproblem.points
        self.budget = budget
        self.rng = rng
        self.target = Target.of(subproblem)
        self.generation = RowGeneration(subproblem, GENERATION)
        self._aggregated: dict[int, Places] = {}

    @property
    def limit(self) -> float:
        assert self.level.limit is not None
        return self.level.limit

    def paid(self, facilities: Facilities) -> Floats:
        """What each row pays at its cheapest facility."""
        if not len(facilities):
            return np.full(len(self.points), np.inf)
        self._pay_for_check(facilities)
        return self.subproblem.cost.nearest(facilities.places, self.points).cost[0]

    def uncovered(self, facilities: Facilities) -> float:
        """The weight beyond the limit, as `Target` measures it."""
        return self.target.measure(self.points.weight, self.paid(facilities) > self.limit)

    def is_met_by(self, facilities: Facilities) -> bool:
        return self.uncovered(facilities) <= self.target.spare

    @cached_property
    def least_costs(self) -> Floats | None:
        """What each row pays with every site open, where the sites are given and that can be afforded."""
        cost = self.subproblem.cost
        given = self.subproblem.given
        by_tree = cost.norm is not None or cost.by_distance
        if self.level.anywhere or not (by_tree or len(self.points) * len(given) <= PLUGIN_PAIRS):
            return None
        return cost.nearest(given.places, self.points).cost[0]

    @property
    def out_of_reach(self) -> bool:
        """Whether the target is known to be missed even with every site open."""
        if self.least_costs is None:
            return False
        return self.target.measure(self.points.weight, self.least_costs > self.limit) > self.target.spare

    @cached_property
    def without_weightless(self) -> "CoveringProblem":
        """Without the rows of no weight, whose wish to be served must not stand in the way of a limit."""
        if self.points.weight.all():
            return self
        return CoveringProblem(self.subproblem.on(self.points.take(self.points.weight > 0)), self.budget, self.rng)

    def sites_within(self, radius: float) -> float:
        """About how many given sites a row has within the radius."""
        costs = self._sampled_costs
        return len(self.subproblem.given) * float(np.mean((costs <= radius) & np.isfinite(costs)))

    def complete(self, radius: float, k: int) -> CandidateSet | None:
        """Every given site against every row, if the pairs within the radius are few enough."""
        subproblem = self.subproblem
        if self.level.anywhere:
            return None
        pairs = len(self.points) * len(subproblem.given)
        # The median solver sizes its lists by a number of facilities, so a short radius is put to it as many of them.
        as_many = max(k, 1)
        room = listed_pairs()
        if pairs > room and self.points.located and subproblem.given.places.located:
            length = self.sites_within(radius)
            listed = len(self.points) * length
            as_many = max(as_many, int(pairs / max(listed, 1)))
            if length < SIZES.short_list:
                room *= SIZES.short_list_room
            if listed > room or pairs > affordable_pairs(subproblem, as_many):
                return None
        candidates, complete = candidate_set_for(subproblem, None, (k, k), as_many)
        return candidates if complete else None

    def aggregated(self, k: int, detail: int = 1) -> Places:
        """Real rows that carry all the weight, and the violated ones; or all rows, if they are not many more."""
        return self.generation.with_violated(self._summary(k, detail))

    def checked_plans(
        self, k: int, solve: Callable[[Subproblem], Facilities], limit: Callable[[Floats, Places], float]
    ) -> Iterator[tuple[Facilities, Floats]]:
        """`RowGeneration.checked_plans`, for about k facilities."""
        for facilities, paid in self.generation.checked_plans(self._summary(k, 1), solve, limit):
            self._pay_for_check(facilities)
            yield facilities, paid

    @cached_property
    def site_tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        return KDTree(self.subproblem.given.places.space)

    def _summary(self, k: int, detail: int) -> Places:
        size = detail * aggregated_size(k)
        if len(self.points) <= 2 * size:
            return self.points
        if size not in self._aggregated:
            self._aggregated[size] = summarise(self.without_weightless.points, size, real=True).points
        return self._aggregated[size]

    def _pay_for_check(self, facilities: Facilities) -> None:
        each = SIZES.norm_check_work if self.subproblem.cost.norm else SIZES.plugin_check_work * len(facilities)
        self.budget.spend(len(self.points) * each)

    @cached_property
    def _sampled_costs(self) -> Floats:
        given = self.subproblem.given.places
        sites = given.take(self.rng.integers(len(given), size=SIZES.sample))
        rows = self.points.take(self.rng.integers(len(self.points), size=SIZES.sample))
        return self.subproblem.cost.matrix(sites, rows)
