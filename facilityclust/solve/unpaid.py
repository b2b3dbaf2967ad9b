"""`rate = 0`: a level's legs cost no money, and only break ties. The solvers get a rate too small to do more."""

from dataclasses import replace

import numpy as np

from facilityclust.cost.checked import as_sites
from facilityclust.cost.restricted import unrestricted
from facilityclust.model.problem import Problem
from facilityclust.network.subproblem import Subproblem

TIE_SHARE = 1e-4
"""All the legs together then cost about this share of the cheapest facility. The evaluator keeps the two apart."""
SAMPLE = 50
"""So many sites and points show what a leg typically costs."""


def with_tie_rate(problem: Problem, subproblem: Subproblem) -> Subproblem:
    level = subproblem.level
    if level.rate:
        return subproblem
    points = subproblem.points
    sites = as_sites(points) if level.anywhere or level.below else subproblem.given.places
    sites, points = (each.take(np.arange(0, len(each), 1 + len(each) // SAMPLE)) for each in (sites, points))
    costs = unrestricted(subproblem.cost).matrix(sites, points)
    costs = costs[np.isfinite(costs) & (costs > 0)]
    demand = problem.demand
    carried = float((demand.load if points.level else demand.places.weight).sum()) or 1.0
    legs = carried * (float(costs.mean()) if len(costs) else 1.0)
    fixed = [each.fixed_costs(np.arange(-1, len(each.sites or ()))) for each in problem.levels]
    for each in problem.levels:
        fixed += [each.figures.opening_cost, each.figures.closing_cost, each.figures.unit_cost * carried]
        fixed += [each.stock.cost(np.array([carried]))] if each.stock else []
    rates = np.concatenate([np.concatenate(fixed) / legs, [each.rate for each in problem.levels]])
    least = rates[rates > 0].min() if rates.any() else 1.0
    return replace(subproblem, level=replace(level, rate=TIE_SHARE * float(least), unpaid=True))
