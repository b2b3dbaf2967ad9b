"""The figures of a plan beside its value: what is covered, what is fixed, and how close it is proved to be."""

import numpy as np

from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats
from facilityclust.write.ledger import leg_money
from facilityclust.write.lines import by_line, carriers

OPTIMAL = 1e-6
"""A gap under this is rounding."""


def covered_share(solution: Solution) -> float | None:
    """The share of the weight within the limit, leaving aside rows that go unserved for lack of a position."""
    if (covered := solution.tiers[0].covered) is None:
        return None
    weight = weight_to_cover(solution)
    return float((weight * covered).sum() / weight.sum())


def weight_to_cover(solution: Solution) -> Floats:
    """Each line's weight, or 0 if it goes unserved for lack of a position."""
    demand = solution.problem.demand
    weight = demand.places.weight.copy()
    for rows in demand.unplaced.values():
        weight[rows] = 0
    return by_line(solution.tiers[0], weight)


def fixed_costs(solution: Solution, index: int = 0) -> Floats | None:
    """Each facility's, if the level has any."""
    level = solution.problem.levels[index]
    return level.fixed_costs(solution.tiers[index].site) if level.has_fixed_costs else None


def capacities(solution: Solution, index: int = 0) -> Floats | None:
    """Each facility's, NaN where it is unlimited; None if no site has one."""
    level = solution.problem.levels[index]
    if np.isinf(level.offered_capacities).all():
        return None
    own = level.capacities(solution.tiers[index].site)
    return np.where(np.isinf(own), np.nan, own)


def serving_cost(solution: Solution) -> float:
    """Rate × weight × cost, over the rows that count toward a facility; the mean over any periods, or their
    discounted sum under a horizon.
    """
    if traffic := solution.traffic:
        return traffic.collection + traffic.transfer + traffic.distribution
    if solution.problem.levels[0].in_chain:
        return float(leg_money(solution, 0).sum())
    tier, demand = solution.tiers[0], solution.problem.demand
    paid = tier.cost * by_line(tier, demand.places.weight)
    return solution.problem.levels[0].rate * float(paid.sum(where=carriers(solution) >= 0)) / demand.period_count


def mean_cost(solution: Solution) -> float | None:
    """By weight, over the rows that count toward a facility."""
    tier = solution.tiers[0]
    served = carriers(solution) >= 0
    weight = by_line(tier, solution.problem.demand.places.weight)
    whole = weight.sum(where=served)
    return float((tier.cost * weight).sum(where=served) / whole) if whole > 0 else None


def traffic_figures(solution: Solution) -> dict[str, float] | None:
    """The `flows` of summary.json."""
    if (traffic := solution.traffic) is None:
        return None
    costs = {leg: getattr(traffic, leg) for leg in ("collection", "transfer", "distribution")}
    volumes = {"volume": traffic.volume, "trunk_volume": float(traffic.load.sum()), "unrouted_volume": traffic.unrouted}
    return costs | volumes


def gap(solution: Solution) -> float | None:
    """The most by which the value can miss the best possible, as a share of that best."""
    value, bound = solution.value, solution.bound
    if bound == value:
        return 0.0
    return abs(value - bound) / bound if bound is not None and 0 < bound < np.inf else None
