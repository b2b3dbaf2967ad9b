"""The lines of an assignment: one for each row, or for each part of a split row."""

import numpy as np

from facilityclust.model.solution import NO_ROOM, Solution, Tier
from facilityclust.runtime.arrays import Bools, Floats, Ints


def by_line(tier: Tier, amounts: Floats) -> Floats:
    """Each row's weight or load, shared out among its lines."""
    return amounts if tier.row is None or tier.share is None else amounts[tier.row] * tier.share


def period_of_lines(solution: Solution) -> Ints:
    """Each line's period, which is 0 throughout if the demand has none."""
    tier, period = solution.tiers[0], solution.problem.demand.places.period
    if period is None:
        return np.zeros(len(tier.facility), np.int64)
    return period if tier.row is None else period[tier.row]


def product_of_lines(solution: Solution) -> Ints:
    """Likewise each line's product."""
    tier = solution.tiers[0]
    product = solution.problem.demand.places.product
    if product is None:
        return np.zeros(len(tier.facility), np.int64)
    return product if tier.row is None else product[tier.row]


def rows_in(solution: Solution, lines: Ints | Bools) -> float:
    """How many rows these lines make up. A whole number is an int."""
    if (tier := solution.tiers[0]).share is None:
        return solution.problem.demand.rows_in(lines)
    rows = round(float(tier.share[lines].sum()), 9)
    return int(rows) if rows.is_integer() else rows


def carriers(solution: Solution) -> Ints:
    """The facility that each line counts toward, or -1. Under coverage, one beyond the limit counts nowhere."""
    tier = solution.tiers[0]
    if solution.objective != "coverage" or tier.covered is None:
        return tier.facility
    return np.where(tier.covered, tier.facility, -1)


def serves_nobody(solution: Solution) -> bool:
    """Whether no row with any weight counts toward a facility."""
    weight = by_line(solution.tiers[0], solution.problem.demand.places.weight)
    return not weight.any(where=carriers(solution) >= 0)


def without_facility(solution: Solution) -> dict[str, Ints]:
    """The lines with no facility, in order, by the reason. Those for which the tier gives none did not fit."""
    tier = solution.tiers[0]
    lines = np.flatnonzero(tier.facility < 0)
    rows, unexplained, found = lines if tier.row is None else tier.row[lines], np.ones(len(lines), bool), {}
    for reason, listed in {**solution.problem.demand.unplaced, **tier.unserved}.items():
        if reason != NO_ROOM:
            own = np.isin(rows, listed)
            found[reason] = lines[own]
            unexplained &= ~own
    found[NO_ROOM] = lines[unexplained]
    return {reason: own for reason, own in found.items() if len(own)}
