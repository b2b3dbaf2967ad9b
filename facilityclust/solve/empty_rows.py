"""A reduction: in a chain, a row with no weight and no load takes no part in the search.

Such a row is a product or a customer in a year without orders. It must not open a facility, or keep one open.
"""

from dataclasses import replace

import numpy as np

from facilityclust.model.problem import Demand
from facilityclust.model.solution import Tier
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints

NOT_NEEDED = "it has no weight and no load, and no open facility could serve it"


def without_empty_rows(rows: Ints | None, subproblem: Subproblem) -> tuple[Ints | None, Subproblem]:
    """`rows` are those of the demand that the subproblem has, or None for all."""
    points = subproblem.points
    if not subproblem.level.in_chain or len(kept := np.flatnonzero(points.weight + points.loads)) == len(points):
        return rows, subproblem
    return kept if rows is None else rows[kept], subproblem.on(points.take(kept))


def with_empty_rows(tier: Tier, level: LevelSolution, demand: Demand) -> Tier:
    """The first tier, with each of those rows at its cheapest facility that is open then and handles its product."""
    is_empty = demand.places.weight + demand.load == 0
    for unplaced in demand.unplaced.values():
        is_empty[unplaced] = False
    own = level.subproblem.level
    if not (own.in_chain and is_empty.any()):
        return tier
    rows = np.flatnonzero(is_empty)
    points = demand.places.take(rows)
    costs = level.subproblem.cost.matrix(level.facilities.places, points)
    if tier.open_in is not None and points.period is not None:
        costs = np.where(tier.open_in[:, points.period], costs, np.inf)
    if own.figures.bounds_products:
        costs = np.where(own.figures.at(level.facilities.site).product_capacity[:, points.product] > 0, costs, np.inf)
    least = costs.min(axis=0)
    served = np.isfinite(least)
    lines = rows if tier.row is None else np.searchsorted(tier.row, rows)
    tier.facility[lines[served]] = tier.cluster[rows[served]] = costs.argmin(axis=0)[served]
    tier.cost[lines[served]] = least[served]
    if tier.covered is not None and own.limit is not None:
        tier.covered[lines] = least <= own.limit
    return tier if served.all() else replace(tier, unserved={**tier.unserved, NOT_NEEDED: rows[~served]})
