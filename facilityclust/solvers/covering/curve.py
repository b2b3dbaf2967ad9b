"""What fewer facilities can cover, where a limit decided their number: a maximal cover for each smaller k."""

from typing import NamedTuple

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.greedy import resized
from facilityclust.solvers.covering.pool import pool_around
from facilityclust.solvers.covering.problem import CoveringProblem
from facilityclust.solvers.covering.search import CoverSearch
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.on_sites import opened_in


class CoverageCurveParams(NamedTuple):
    points: int = 30
    """The most values of k that are tried."""
    extra_share: float = 0.15
    least_share: float = 0.03
    """The curve gets the first share of what the plan's search has spent, on top of it; and at least the second share
    of the whole budget, so that a plan that was proved at once still has a searched curve."""
    point_share: float = 0.3
    """Of what is left, for each k from the highest down. A reader weighs the plan against the nearest."""
    near_points: int = 3
    near_rounds: int = 3
    """So many of the nearest get this many rounds of the search, and the others one."""
    round_pair_work: float = 100
    descent_pair_work: float = 20
    """The least work for each pair in which a round of the search fits, and a descent. With less, sites only close."""
    detail: int = 2
    """How many times the usual aggregated rows the curve has, where it cannot have all."""
    plugin_pool: int = 150
    """The sites at rows in a pool, where each pair must be asked of a plugin."""
    rugged_pool: int = 20
    """The same where pairs are dear. The plan's own sites have been refined, and few others would beat them."""


CURVE = CoverageCurveParams()


def coverage_curve(
    subproblem: Subproblem, facilities: Facilities, budget: Budget, rng: np.random.Generator
) -> list[Facilities]:
    """Plans with fewer facilities than this one, the largest first. Each covers the most found in its worst period."""
    level = subproblem.level
    spaced = np.linspace(max(level.k_min, level.kept), len(facilities), CURVE.points + 1)
    counts = np.unique(spaced.round().astype(int))[-2::-1].tolist()
    if not counts:
        return []
    spent = 1 - budget.left / (budget.size or 1)
    problem = CoveringProblem(subproblem, budget.extra(max(CURVE.extra_share * spent, CURVE.least_share)), rng)
    candidates, opened = _candidates(problem, facilities)
    covering = Covering.within(candidates, problem.limit)
    plans: list[Ints] = []
    for turn, k in enumerate(counts):
        search = CoverSearch(covering.for_count(k), opened, rng)
        part = problem.budget.part(max(CURVE.point_share, 1 / (len(counts) - turn)))
        if part.work_left > CURVE.round_pair_work * covering.pair_count:
            search.minimise(part, proving=False, rounds=CURVE.near_rounds if turn < CURVE.near_points else 1)
        elif problem.budget.work_left > CURVE.descent_pair_work * covering.pair_count:
            search.descend(part)
        opened = search.opened
        plans.append(opened)
    return [candidates.facilities(each) for each in _rising(covering, plans)]


def _candidates(problem: CoveringProblem, facilities: Facilities) -> tuple[CandidateSet, Ints]:
    k = len(facilities)
    candidates = problem.complete(problem.limit, k)
    if candidates:
        return candidates, opened_in(candidates, facilities)
    size = None if problem.subproblem.cost.norm else CURVE.plugin_pool
    if problem.level.anywhere and problem.subproblem.cost.model.rugged:
        size = CURVE.rugged_pool
    return pool_around(problem, facilities, problem.aggregated(k, CURVE.detail), problem.limit, k, size)


def _rising(covering: Covering, plans: list[Ints]) -> list[Ints]:
    """The plans, with any that covers no more than the next smaller one replaced by that one and more sites."""
    for larger in reversed(range(len(plans) - 1)):
        smaller = plans[larger + 1]
        if covering.uncovered(smaller) <= covering.uncovered(plans[larger]):
            plans[larger] = resized(covering.for_count(len(plans[larger])), smaller)
    return plans
