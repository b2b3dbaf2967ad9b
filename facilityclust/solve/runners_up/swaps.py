"""Swaps of one level's facilities for other sites, with every other facility where it is."""

from collections.abc import Sequence
from enum import IntFlag
from typing import NamedTuple

import numpy as np

from facilityclust.cost.checked import members
from facilityclust.model.places import Places
from facilityclust.model.problem import LOAD_TOLERANCE
from facilityclust.model.service_level import SLACK
from facilityclust.network.legs import Onward, leg_costs
from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.solve.runners_up import handover
from facilityclust.solve.runners_up.handover import SwapRows, SwapRules, handovers
from facilityclust.solve.runners_up.sample import weighted_sample

SWAP = np.dtype(
    [
        ("fault", np.int64),
        ("lost_weight", float),
        ("lost_rows", np.int64),
        ("extra", float),
        ("money", float),
        ("site", np.int64),
        ("doubt", np.int64),
    ]
)
"""A swap's outcome. Sorting puts the best first.

It keeps the rules, then loses the least weight, then the fewest rows, then costs least in value, then in money. Both
losses are zero without `Fault.UNSERVED`, and the weight is net of any that only the new site can serve.
"""


class Fault(IntFlag):
    """The rules that a swap breaks, the gravest last."""

    LOAD = 1
    LIMIT = 2
    UNSERVED = 4
    NO_HUB = 8


class Doubt(IntFlag):
    """What keeps a swap's outcome from being certain."""

    SAMPLE = 1
    WHOLE = 2


class _Scope(NamedTuple):
    """The rows on which swaps are valued."""

    points: Places
    rows: SwapRows
    own: list[Ints]
    """Those of each replaced facility."""
    highest_outside: float = 0.0
    """The highest cost among the rows that are left out."""


class Swaps:
    """`levels` are this one and those above it. The rows' second facilities may take up to `pairs` costs to find."""

    def __init__(self, levels: Sequence[LevelSolution], onward: Onward | None, pairs: float) -> None:
        self.subproblem = subproblem = levels[0].subproblem
        self.facilities = levels[0].facilities
        self.assignment = assignment = levels[0].assignment
        self.above = levels[1:]
        self.onward = onward
        level = subproblem.level
        k = len(self.facilities)
        self.points = subproblem.points
        if len(assignment.row) != len(self.points):
            self.points = self.points.take(assignment.row)
        self.limit = np.finfo(float).max if level.limit is None else float(level.limit)
        self.periods = max(len(subproblem.periods), 1)
        self.by_tree = subproblem.cost.by_distance and onward is None and not self.points.level
        links_fixed = any(each.subproblem.level.loaded or not each.subproblem.level.refine for each in self.above)
        affordable = self.by_tree or k * len(assignment.row) <= pairs
        self.free = bool(level.refine and not level.min_load and not links_fixed and affordable)
        prices = np.zeros(k + 1)
        if onward is not None:
            prices[:k] = np.nan_to_num(self._onward_prices(self.facilities.places, np.arange(k)).diagonal(), posinf=0)
        self.rows = self._rows(prices)
        self.rules = self._rules(prices)
        self.own = members(assignment.facility, k)
        self.counted = (self.rows.weight > 0) & (assignment.facility >= 0)
        self.highest = float(assignment.cost.max(initial=0, where=self.counted))

    def of_all(self, sites: Ints, replaced: Ints) -> np.ndarray:
        """Sites × replaced, on every row."""
        return self._outcomes(sites, replaced, _Scope(self.points, self.rows, [self.own[each] for each in replaced]))

    def of_one(self, sites: Ints, facility: int, near: Ints, most: int) -> np.ndarray:
        """For each site, on the facility's own rows and those `near` it; or on a sample, if they are over `most`."""
        own = self.own[facility]
        share = most / max(len(own) + len(near), 1)
        own_sample, own_scale = weighted_sample(self.rows, own, share)
        near_sample, near_scale = weighted_sample(self.rows, near, share)
        sample = np.append(own_sample, near_sample)
        scale = np.append(own_scale, near_scale)
        rows = self.rows.take(sample)
        rows = rows._replace(weight=rows.weight * scale, load=rows.load * scale)
        own_load = rows.load[: len(own_sample)]
        if share < 1 and own_load.sum():
            own_load *= self.rows.load[own].sum() / own_load.sum()
        highest_outside = self.highest
        if self.subproblem.level.objective == "worst" and (rows.paid == self.highest).any():
            outside = self.counted.copy()
            outside[own] = False
            outside[near] = False
            highest_outside = float(self.rows.paid.max(initial=0, where=outside))
        scope = _Scope(self.points.take(sample), rows, [np.arange(len(own_sample))], highest_outside)
        found = self._outcomes(sites, np.array([facility]), scope)[:, 0]
        if share < 1:
            found["doubt"] = Doubt.SAMPLE.value
        return found

    def _rows(self, prices: Floats) -> SwapRows:
        assignment = self.assignment
        size = len(assignment.row)
        weight = self.points.weight * assignment.share
        load = self.points.loads * assignment.share
        period = np.zeros(size, np.int64) if self.points.period is None else self.points.period
        if not self.free or len(self.facilities) == 1:
            second = np.full(size, -1)
            second_paid = np.full(size, np.inf)
        elif self.by_tree:
            second, second_paid = self._second_by_tree()
        else:
            second, second_paid = self._second_by_table(prices, weight, load)
        second = np.where(np.isinf(second_paid), -1, second)
        return SwapRows(assignment.facility, assignment.cost, second, second_paid, weight, load, period)

    def _rules(self, prices: Floats) -> SwapRules:
        level = self.subproblem.level
        assignment = self.assignment
        k = len(self.facilities)
        coverage = level.objective == "coverage"
        beyond = assignment.cost > self.limit
        service = self.subproblem.service
        allowance = np.full(self.periods, np.inf)
        if service and level.share_needed:
            allowed = service.spare if service.each is None else service.each
            used = sums_by(self.rows.period, self.rows.weight * beyond, self.periods)
            allowance = np.maximum(allowed - used, 0) + SLACK * service.spare
        room = np.full((self.periods, k), np.inf)
        if level.loaded:
            carrier = np.where(coverage & beyond, -1, assignment.facility)
            carried = self.subproblem.carried(k, assignment.row, carrier, assignment.share)
            room = level.capacities(self.facilities.site) * (1 + SLACK) - carried
        min_load = level.min_load * (1 - LOAD_TOLERANCE)
        return SwapRules(self.limit, allowance, room, prices, min_load, coverage, self.free)

    def _outcomes(self, sites: Ints, replaced: Ints, scope: _Scope) -> np.ndarray:
        level = self.subproblem.level
        assert level.sites is not None
        places = level.sites.take(sites)
        prices = self._onward_prices(places, replaced)
        figures = handovers(
            np.ascontiguousarray(self._costs(places, scope.points)),
            np.nan_to_num(prices, posinf=0),
            level.capacities(sites) * (1 + SLACK),
            replaced,
            np.cumsum([0, *map(len, scope.own)]),
            np.concatenate(scope.own),
            scope.rows,
            self.rules,
        )
        fixed = level.fixed_costs(sites)[:, None] - level.fixed_costs(self.facilities.site[replaced])
        found = np.zeros(prices.shape, SWAP)
        found["site"] = sites[:, None]
        found["money"] = level.rate * figures[..., handover.TOTAL] + fixed
        if level.objective == "coverage":
            found["extra"] -= figures[..., handover.COVERED]
        elif level.objective == "worst":
            found["extra"] = np.maximum(figures[..., handover.WORST], scope.highest_outside) - self.highest
        else:
            found["extra"] = found["money"]
        fault = found["fault"]
        fault[figures[..., handover.LOAD_VIOLATION] > 0] |= Fault.LOAD.value
        fault[figures[..., handover.EXCESS] > 0] |= Fault.LIMIT.value
        fault[np.isinf(prices)] |= Fault.NO_HUB.value
        if level.objective != "coverage":
            loses = figures[..., handover.LOST_ROWS] > 0
            fault[loses] |= Fault.UNSERVED.value
            found["lost_weight"][loses] = figures[loses, handover.UNSERVED_WEIGHT]
            found["lost_rows"][loses] = figures[loses, handover.LOST_ROWS]
        return found

    def _costs(self, sites: Places, points: Places) -> Floats:
        if points.level:
            return leg_costs(self.subproblem.cost, sites, points)
        return self.subproblem.cost.matrix(sites, points)

    def _onward_prices(self, sites: Places, replaced: Ints) -> Floats:
        """Sites × replaced: a unit of load onward, by the best hub if rows are free, else by the facility's own."""
        onward = self.onward
        if onward is None:
            return np.zeros((len(sites), len(replaced)))
        if self.free:
            prices = onward(sites)[:, None].repeat(len(replaced), axis=1)
        else:
            legs = leg_costs(onward.cost, onward.hubs, sites)
            legs = np.where(legs > (onward.limit or np.inf), np.inf, onward.rate * legs)
            links = self.above[0].assignment
            own_links = [links.row == each for each in replaced]
            prices = np.stack([links.share[own] @ legs[links.facility[own]] for own in own_links], axis=1)
        # Only a total counts the legs above, where a facility's load is the mean over the periods.
        level = self.subproblem.level
        scale = 1 / level.rate / self.periods if level.objective == "total" else 0.0
        return np.where(np.isinf(prices), np.inf, scale * np.nan_to_num(prices, posinf=0))

    def _second_by_tree(self) -> tuple[Ints, Floats]:
        """Each row's nearest facility but its own, and the cost."""
        site, cost = self.subproblem.cost.nearest(self.facilities.places, self.points, 2)
        at_nearest = site[0] == self.assignment.facility
        return np.where(at_nearest, site[1], site[0]), np.where(at_nearest, cost[1], cost[0])

    def _second_by_table(self, prices: Floats, weight: Floats, load: Floats) -> tuple[Ints, Floats]:
        """Each row's cheapest facility but its own, with the onward price, and within the limit if any is."""
        own = self.assignment.facility
        costs = self._costs(self.facilities.places, self.points)
        load_per_weight = np.divide(load, weight, out=np.zeros(len(load)), where=weight > 0)
        priced = costs + prices[:-1, None] * load_per_weight
        priced[np.arange(len(costs))[:, None] == own] = np.inf
        within = np.where(costs <= self.limit, priced, np.inf)
        second = np.where(np.isfinite(within).any(axis=0), within.argmin(axis=0), priced.argmin(axis=0))
        return second, np.where(second == own, np.inf, costs[second, np.arange(len(second))])
