"""The figures of a plan beside its value: what is covered, what is fixed, and how close it is proved to be."""

import numpy as np

from facilityclust.arrays import Floats, Ints
from facilityclust.model.solution import Solution

OPTIMAL = 1e-6
"""A gap under this is rounding."""


def carriers(solution: Solution) -> Ints:
    """The facility that each row counts toward, or -1. Under coverage, a row beyond the limit counts nowhere."""
    tier = solution.tiers[0]
    if solution.objective != "coverage" or tier.covered is None:
        return tier.facility
    return np.where(tier.covered, tier.facility, -1)


def covered_share(solution: Solution) -> float | None:
    """The share of the weight within the limit, leaving aside rows that go unserved for lack of a position."""
    demand, covered = solution.problem.demand, solution.tiers[0].covered
    if covered is None:
        return None
    weight = demand.places.weight.copy()
    for rows in demand.unplaced.values():
        weight[rows] = 0
    return float((weight * covered).sum() / weight.sum())


def fixed_costs(solution: Solution) -> Floats | None:
    """Each facility's, if the level has any."""
    level = solution.problem.levels[0]
    return level.fixed_costs(solution.tiers[0].site) if level.priced else None


def serving_cost(solution: Solution) -> float:
    """Rate × weight × cost, over the rows that count toward a facility."""
    paid = solution.tiers[0].cost * solution.problem.demand.places.weight
    return solution.problem.levels[0].rate * float(paid.sum(where=carriers(solution) >= 0))


def gap(solution: Solution) -> float | None:
    """The most by which the value can miss the best possible, as a share of that best."""
    value, bound = solution.value, solution.bound
    if bound == value:
        return 0.0
    return abs(value - bound) / bound if bound is not None and 0 < bound < np.inf else None
