"""Row generation on aggregated demand: solve for a few rows, check the plan on all, add those violated, and again."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.service_level import ServiceLevel
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget

Improve = Callable[[Subproblem, Facilities, ServiceLevel | None, Budget], Facilities]

TRACE = 1e-9
"""The weight of an added row, as a share of the mean. A limit then binds it, and no total is changed by it."""


class AggregationParams(NamedTuple):
    rounds: int = 8
    """The most plans that are checked. Each check visits every row."""
    added_each: int = 10
    added_base: int = 200
    """The rows that a check may add for each facility, and besides. More need fewer rounds, but slow each."""
    kept_each: int = 80
    kept_least: int = 3000
    """Only the latest so many for each facility stay, or this many if that is more, which bounds the problem's size."""
    first_share: float = 0.5
    later_share: float = 0.3
    """Of the budget that is left, for the first search and for each later one, which only repairs."""
    overshoot: float = 1.5
    """A target is raised by this many times what it was missed by, as the next plan will have its own error."""


AGGREGATION = AggregationParams()


class RowGeneration:
    """The rows that plans for aggregated demand have left too far away."""

    def __init__(self, subproblem: Subproblem, params: AggregationParams = AGGREGATION) -> None:
        self.subproblem = subproblem
        self.params = params
        self._violated = np.empty(0, np.int64)

    def checked_plans(
        self,
        aggregated: Places,
        solve: Callable[[Subproblem], Facilities],
        limit: Callable[[Floats, Places], float],
    ) -> Iterator[tuple[Facilities, Floats]]:
        """Plans, each with what every row pays in it, for as long as the caller asks.

        Between two plans, rows that pay over the `limit` are added. That is given the costs, and the rows solved for.
        """
        subproblem = self.subproblem
        for _ in range(self.params.rounds):
            rows = self.with_violated(aggregated)
            facilities = solve(subproblem.on(rows))
            paid = subproblem.cost.nearest(facilities.places, subproblem.points).cost[0]
            yield facilities, paid
            self.add_violated(paid, limit(paid, rows), len(facilities))

    def add_violated(self, paid: Floats, limit: float, k: int) -> None:
        """Add the dearest row of each patch of those that pay over the limit."""
        points = self.subproblem.points
        params = self.params
        beyond = np.setdiff1d(np.flatnonzero((paid > limit) & (points.weight > 0)), self._violated)
        if not len(beyond):
            return
        patch = summarise(points.take(beyond), params.added_each * k + params.added_base, real=True).cell
        order = np.argsort(paid[beyond])
        dearest = np.full(patch.max() + 1, beyond[0])
        dearest[patch[order]] = beyond[order]
        kept = max(params.kept_least, params.kept_each * k)
        self._violated = np.append(self._violated, np.unique(dearest))[-kept:]

    def with_violated(self, aggregated: Places) -> Places:
        """These real rows, and those that have been added."""
        points = self.subproblem.points
        if aggregated is points or not len(self._violated):
            return aggregated
        rows = np.append(positions_in(points, aggregated), self._violated)
        traces = np.full(len(self._violated), TRACE * aggregated.weight.mean())
        return points.take(rows).weighted(np.append(aggregated.weight, traces))


def positions_in(points: Places, some: Places) -> Ints:
    """Where some of the points stand among them all. The facilities below a hub level are in no order."""
    known = points.row_numbers
    order = known.argsort(kind="stable")
    return order[np.searchsorted(known, some.row_numbers, sorter=order)]


def improve_aggregated(
    subproblem: Subproblem,
    aggregated: Places,
    start: Facilities,
    service: ServiceLevel | None,
    budget: Budget,
    improve: Improve,
) -> Facilities:
    """Improve on the aggregated demand, and return the better of that plan and `start`, judged on all rows.

    Under a service level the aggregated points must be real rows. A limit on every row is kept by adding the violated
    rows, and a target by asking the aggregated demand for more.
    """
    if aggregated is subproblem.points:
        return improve(subproblem, start, service, budget)
    if service is None:
        return min(improve(subproblem.on(aggregated), start, None, budget), start, key=subproblem.score)
    points = subproblem.points
    asked = service
    share = AGGREGATION.first_share
    best = subproblem.score(start, service)
    solved_for = subproblem

    def solve(few: Subproblem) -> Facilities:
        nonlocal solved_for
        solved_for = few
        return improve(few, start, asked, budget.part(share))

    limit = np.inf if service.spare else service.limit
    plans = RowGeneration(subproblem).checked_plans(aggregated, solve, lambda *_: limit)
    for turn, (found, paid) in enumerate(plans):
        score = subproblem.score(found, service, paid)
        if score < best:
            start = found
            best = score
        if not score.violation or (service.each is None and score.violation <= best.violation):
            break
        if (turn and budget.over) or solved_for.score(found, asked).violation:
            break
        share = AGGREGATION.later_share
        if service.spare:
            asked = asked.stricter(AGGREGATION.overshoot * service.excesses(paid, points.weight, points.period))
    return start
