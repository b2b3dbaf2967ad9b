"""Posing the p-center problem on a candidate set. Serving the most weight, and then the most rows, comes first."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.covering import Covering, serving_weights
from facilityclust.solvers.covering.problem import CoveringProblem
from facilityclust.solvers.covering.radius import RadiusSearch
from facilityclust.solvers.covering.search import CoverSearch, Report
from facilityclust.solvers.median.candidates import CandidateSet

RADIUS_TOLERANCE = 1e-9
"""The share by which two computations of one cost may differ."""


class SetupParams(NamedTuple):
    reach_steps: int = 2000
    reach_steps_share: float = 0.1
    reach_share: float = 0.4
    """Where rows are unserved: a short tabu search to serve them all, and then a full search to serve the most."""
    pair_work: float = 10
    """What listing a pair costs."""


SETUP = SetupParams()


def worst_case(paid: Floats, weight: Floats) -> float:
    """The highest cost of a served row with weight."""
    return float(paid.max(initial=0, where=np.isfinite(paid) & (weight > 0)))


def radius_search(
    problem: CoveringProblem,
    candidates: CandidateSet,
    opened: Ints,
    budget: Budget,
    report: Report,
    horizon: float = np.inf,
) -> RadiusSearch:
    """The search for the radius, among the plans that serve as much as can be.

    A pool's pairs fit in memory only up to about the radius that it was made for. So past the `horizon`, a row is
    offered no site dearer than its own; the search's bound then proves nothing.
    """
    weight = candidates.points.weight
    worth = np.ones(len(weight))
    spare = 0.0
    paid = candidates.ranking(opened, 1).cost[0]
    if np.isinf(paid).any():
        worth = serving_weights(weight)
        if (np.isinf(paid) & np.isfinite(candidates.cheapest.cost[0])).any():
            opened = _most_served(problem, candidates, opened, worth, budget)
            paid = candidates.ranking(opened, 1).cost[0]
    if np.isinf(paid).any():
        # Half a row's worth is room for rounding, and for nothing else.
        spare = float(worth[np.isinf(paid)].sum()) + 1 / 2
    reach = np.minimum(np.maximum(paid, horizon), worst_case(paid, weight)) * (1 + RADIUS_TOLERANCE)
    # A row without weight only wants to be served, at any cost.
    reach[weight == 0] = np.inf
    costs = candidates.lists(reach, (weight > 0).astype(float))
    budget.spend(SETUP.pair_work * len(costs.cost))
    return RadiusSearch(costs, worth, spare, candidates.rules, opened, problem.rng, report)


def _most_served(
    problem: CoveringProblem, candidates: CandidateSet, opened: Ints, worth: Floats, budget: Budget
) -> Ints:
    """Sites that serve rows of more worth, and break the limit no further."""
    counted = candidates.points.weight > 0
    ceiling = np.inf
    if problem.level.limit is not None:
        ceiling = max(problem.limit, candidates.ranking(opened, 1).cost[0].max(initial=0, where=counted))
    covering = Covering.of(candidates.lists(np.where(counted, ceiling, np.inf)), worth, candidates.rules)
    search = CoverSearch(covering, opened, problem.rng)
    if not search.tabu_search(covering.uncoverable, budget.part(SETUP.reach_steps_share), SETUP.reach_steps):
        search.minimise(budget.part(SETUP.reach_share))
    return search.opened
