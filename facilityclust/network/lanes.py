"""The links of a chain, where each facility below is a point for each product and period."""

from collections.abc import Sequence

import numpy as np

from facilityclust.model.assignment import Assignment
from facilityclust.model.facilities import Facilities
from facilityclust.network.legs import leg_costs
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats, Ints, sums_by


def first_with_all_load(subproblems: Sequence[Subproblem]) -> int:
    """The lowest level from which every level carries the whole load. Direct lanes pass by all but the last."""
    return len(subproblems) - 1 if len(subproblems[0].level.direct_sites) else 0


def cheapest_lines(below: Ints, cost: Floats) -> Ints:
    """For each facility below, in their order: its cheapest line."""
    order = np.lexsort((cost, below))
    return order[np.diff(below[order], prepend=-1) != 0]


def lane_costs(subproblem: Subproblem, hubs: Facilities) -> Floats:
    """Hubs × the points. A plant with direct lanes has no link, and its id may be unknown to the cost."""
    points = subproblem.points
    linked = ~np.broadcast_to(subproblem.direct_below, len(points) // subproblem.kinds).repeat(subproblem.kinds)
    costs = np.full((len(hubs), len(points)), np.inf)
    costs[:, linked] = leg_costs(subproblem.cost, hubs.places, points.take(linked))
    return costs


def with_every_link(
    subproblem: Subproblem, hubs: Facilities, lines: Assignment | None, onward: Floats | float = 0.0
) -> LevelSolution:
    """The level with these lines at their true costs. Any other point goes to its best hub, or to none.

    `onward` is the money for a unit of load from each hub up, by hub and point; infinite where it can carry none.
    """
    points = subproblem.points
    level = subproblem.level
    costs = lane_costs(subproblem, hubs)
    if hubs.open_in is not None and points.period is not None:
        money = np.where(hubs.open_in[:, points.period], level.rate * costs, np.inf)
    else:
        money = level.rate * costs
    faults = (costs > (np.inf if level.limit is None else level.limit)).astype(int) + np.isinf(money + onward)
    best = np.lexsort((np.where(np.isinf(onward), money, money + onward), faults, np.isinf(money)), axis=0)[0]
    row = np.arange(len(points))
    hub = np.where(np.isinf(money[best, row]), -1, best)
    share = np.ones(len(row))
    if lines is not None:
        kept = (lines.facility >= 0) & (points.loads[lines.row] > 0)
        rest = ~np.isin(row, lines.row[kept])
        row = np.append(lines.row[kept], row[rest])
        order = np.argsort(row, kind="stable")
        row = row[order]
        hub = np.append(lines.facility[kept], hub[rest])[order]
        share = np.append(lines.share[kept], share[rest])[order]
        share /= sums_by(row, share)[row]
    cost = np.where(hub >= 0, costs[hub, row], np.inf)
    return LevelSolution(subproblem, hubs, Assignment(row, np.where(np.isfinite(cost), hub, -1), share, cost))


def costed(subproblem: Subproblem, facilities: Facilities, assignment: Assignment) -> LevelSolution:
    """Any level with this assignment, at its true costs."""
    if subproblem.level.in_chain and subproblem.points.level:
        return with_every_link(subproblem, facilities, assignment)
    return LevelSolution.costed(subproblem, facilities, assignment)
