"""Where no plan reaches every row, the most weight is served, and then the most rows.

That is a maximal cover, in which a site covers every row that it reaches at any cost. The lowest total is then sought
among the plans that leave no more weight unserved.
"""

from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.model.service_level import ServiceLevel
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.construction import cheapest_sites
from facilityclust.solvers.covering.covering import serving_weights
from facilityclust.solvers.covering.maximal_cover import maximal_cover
from facilityclust.solvers.covering.pool import with_count
from facilityclust.solvers.covering.problem import CoveringProblem, aggregated_size
from facilityclust.solvers.median.params import TINY
from facilityclust.solvers.median.solver import lowest_total
from facilityclust.solvers.solver import Counts, Result

ANY_COST = 1e100
"""A limit that every finite cost is within."""


class ServedParams(NamedTuple):
    extra_share: float = 0.25
    """The search for the lowest total may have spent the whole budget, so this one gets such a share on top."""
    cover_share: float = 0.5
    """Of that, for serving the most. The rest is for the total."""
    most_swap_pairs: int = 5_000_000
    """The largest table of costs that is held whole, to score every swap from it."""
    swap_work: float = 5e4
    swap_row_work: float = 10
    """What scoring one swap costs in all, and for each row."""


SERVED = ServedParams()


def most_served(
    subproblem: Subproblem,
    result: Result,
    ks: Counts,
    budget: Budget,
    rng: np.random.Generator,
    *,
    thorough: bool = True,
) -> Result:
    """`result` itself if no site reaches a row that it leaves unserved; else the plan found that serves the most.

    Its bound then holds among the plans that serve as much weight and as many rows.
    """
    points = subproblem.points
    if budget.interrupted.is_set() or not leaves_out_reachable(subproblem, result.facilities):
        return result
    budget = budget.extra(SERVED.extra_share)
    k = min(len(result.facilities) + subproblem.score(result.facilities).unserved_rows, ks[1])
    level = replace(subproblem.level, objective="coverage", limit=ANY_COST, target=None, k_min=k, k_max=k)
    reaching = replace(subproblem, level=level, points=points.weighted(serving_weights(points.weight)))
    problem = CoveringProblem(reaching, budget, rng)
    start = with_count(problem, result.facilities, k)
    widest = maximal_cover(problem, start, budget.part(SERVED.cover_share)).facilities
    start = min(result.facilities, widest, key=subproblem.score)
    service = serving_as_much(problem.paid(start), points.weight, _highest_cost(problem, k))
    found = lowest_total(subproblem, start, ks, service, budget, rng, thorough)
    return found if subproblem.score(found.facilities) <= subproblem.score(start) else Result(start)


def served_within(subproblem: Subproblem, facilities: Facilities, service: ServiceLevel, budget: Budget) -> Facilities:
    """Under a service level: the plan once no swap of one site lowers its score.

    The search for the total counts unserved rows, and has no room to weigh them as well as keep the service level.
    """
    given = subproblem.given
    points = subproblem.points
    level = subproblem.level
    if level.anywhere or len(given) * len(points) > SERVED.most_swap_pairs:
        return facilities
    best = subproblem.score(facilities, service)
    costs = subproblem.cost.matrix(given.places, points)
    opened = facilities.site
    budget = budget.extra(SERVED.extra_share)
    idle = 0
    for slot in cycle(range(len(opened))):
        if idle == len(opened) or budget.over:
            break
        idle += 1
        others = np.delete(opened, slot)
        paid = costs[others].min(axis=0, initial=np.inf)
        must_exist = np.count_nonzero(others < level.existing) < level.kept
        for site in np.setdiff1d(np.arange(level.existing if must_exist else len(given)), opened):
            trial = np.insert(others, slot, site)
            score = subproblem.score(given.take(trial), service, np.minimum(paid, costs[site]))
            budget.spend(SERVED.swap_work + SERVED.swap_row_work * len(points))
            if score < best:
                best = score
                opened = trial
                idle = 0
    return given.take(np.sort(opened))


def serving_as_much(paid: Floats, weight: Floats, highest_cost: float) -> ServiceLevel:
    """The service level that leaves no more weight unserved than these costs do, where none is over the highest."""
    # With nothing at all to spare, a service level would bar the sites beyond its limit, and not count unserved rows.
    return ServiceLevel(highest_cost, max(float(weight[np.isinf(paid)].sum()), TINY))


def leaves_out_reachable(subproblem: Subproblem, facilities: Facilities) -> bool:
    """Whether the plan leaves a row unserved that some site reaches."""
    if subproblem.cost.norm is not None:
        return False
    left = np.isinf(subproblem.cost.nearest(facilities.places, subproblem.points).cost[0])
    if not left.any():
        return False
    unserved = subproblem.on(subproblem.points.take(left))
    if unserved.level.anywhere:
        unserved = unserved.on(summarise(unserved.points, aggregated_size(0), real=True).points)
    return bool(np.isfinite(unserved.cost.nearest(cheapest_sites(unserved).places, unserved.points).cost[0]).any())


def _highest_cost(problem: CoveringProblem, k: int) -> float:
    """No pair that can be used costs more."""
    candidates = problem.complete(ANY_COST, k)
    if not candidates:
        return ANY_COST
    rows = len(candidates.points)
    return float(candidates.lists(np.full(rows, np.inf), np.ones(rows)).cost.max(initial=0))
