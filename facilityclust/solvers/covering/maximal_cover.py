"""Maximal covering location: the most weight within the limit, for a number of facilities.

Where every site can be listed against every row, that is one covering. Otherwise each round solves a covering of
aggregated demand on a pool of sites, moves the facilities through space, and judges the plan on all rows.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.model.score import Score
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.siting.relocate import raise_coverage
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.p_center import p_center
from facilityclust.solvers.covering.pool import pool_around, relocated
from facilityclust.solvers.covering.problem import CoveringProblem
from facilityclust.solvers.covering.search import CoverSearch
from facilityclust.solvers.covering.target import Target
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.median.on_sites import opened_in


class MaximalCoverParams(NamedTuple):
    idle_rounds: int = 4
    """So many pools in a row with no gain end the search."""
    small_rows: int = 60
    """With no more rows, half as many do, since one pool holds the intersections of nearly all their circles."""
    provable_rows: int = 200
    """With no more rows, HiGHS may settle a pool. A proof holds only for the pool, so it must be quick."""
    round_share: float = 0.25
    """Of the budget that is left, for the search on one pool."""
    pool_detail: int = 2
    move_detail: int = 10
    """How many times the usual aggregated rows a pool has, and a move. Coverage jumps with each row that it gains, so
    a plan for few rows fits their accidents."""
    move_row_work: float = 5000
    """What a move for coverage costs for each row, beyond other moves."""
    bound_share: float = 0.3
    bound_steps: int = 1000
    """For the bound after a mere descent, which only reports the gap."""


MAXIMAL_COVER = MaximalCoverParams()


class Cover(NamedTuple):
    facilities: Facilities
    uncovered: float
    """The weight beyond the limit, as `Target` measures it."""
    bound: float | None = None
    """No plan of this size leaves less uncovered."""


def meet(problem: CoveringProblem, facilities: Facilities, budget: Budget, *, thorough: bool = True) -> Cover:
    """A plan of the same size that meets the target, or else the nearest to it that is found."""
    spare = problem.target.spare
    start = Cover(facilities, problem.uncovered(facilities))
    if start.uncovered <= spare:
        return start
    candidates = problem.complete(problem.limit, len(facilities))
    if candidates:
        search = CoverSearch(Covering.within(candidates, problem.limit), opened_in(candidates, facilities), problem.rng)
        if not thorough:
            search.descend(budget)
        search.meet(spare, budget)
        return Cover(candidates.facilities(search.opened), search.uncovered, search.bound)
    if spare:
        return _on_pools(problem, start, budget, spare, thorough=True)
    # Where every row counts, the worst case shows progress that the uncovered weight does not.
    facilities, _ = p_center(problem.without_weightless, facilities, budget, enough=problem.limit)
    return Cover(facilities, problem.uncovered(facilities))


def maximal_cover(problem: CoveringProblem, facilities: Facilities, budget: Budget, *, thorough: bool = True) -> Cover:
    """A plan of the same size that leaves no more uncovered."""
    candidates = problem.complete(problem.limit, len(facilities))
    if not candidates:
        return _on_pools(problem, Cover(facilities, problem.uncovered(facilities)), budget, 0.0, thorough=thorough)
    total = problem.points.weight.sum()

    def report(uncovered: float, bound: float) -> None:
        gap = (uncovered - bound) / ((total - bound) or 1)
        doing(f"Searching: coverage {total - uncovered:,.7g}, at most {100 * gap:.3g}% below the best possible")

    search = CoverSearch(Covering.within(candidates, problem.limit), opened_in(candidates, facilities), problem.rng)
    if thorough:
        search.minimise(budget, report)
    else:
        search.descend(budget)
        search.raise_bound(budget.part(MAXIMAL_COVER.bound_share), MAXIMAL_COVER.bound_steps)
    facilities = candidates.facilities(search.opened)
    return Cover(facilities, problem.uncovered(facilities), search.bound)


def _on_pools(problem: CoveringProblem, start: Cover, budget: Budget, enough: float, *, thorough: bool) -> Cover:
    """Rounds on pools of sites, until no more than `enough` is uncovered. Unless `thorough`, one failure ends them."""
    params = MAXIMAL_COVER
    k = len(start.facilities)
    limit = problem.limit
    stalled = False

    def step(incumbent: Cover, turn: int) -> Cover:
        nonlocal stalled
        rows = problem.aggregated(k, params.pool_detail)
        candidates, opened = pool_around(problem, incumbent.facilities, rows, limit, k)
        search = CoverSearch(Covering.within(candidates, limit), opened, problem.rng)
        if thorough:
            search.minimise(budget.part(params.round_share), proving=len(problem.points) <= params.provable_rows)
        else:
            search.descend(budget)
        found = candidates.facilities(search.opened)
        plans = [found]
        if not (budget.timed and budget.over):
            rows = problem.aggregated(k, params.move_detail)
            budget.spend(params.move_row_work * len(rows))
            plans.append(relocated(problem, found, rows, partial(_widened, limit=limit), budget))
        best = min(incumbent, *(Cover(each, problem.uncovered(each)) for each in plans), key=_score)
        stalled = best is incumbent and not thorough
        doing(f"Searching: coverage {problem.points.weight.sum() - best.uncovered:,.7g} with {k:,} facilities")
        return best

    def solved(cover: Cover) -> bool:
        return stalled or cover.uncovered <= enough

    if solved(start) or budget.interrupted.is_set():
        return start
    rounds = params.idle_rounds / 2 if len(problem.points) <= params.small_rows else params.idle_rounds
    # One round is run even with nothing left to spend.
    return iterated_search(step(start, 0), step, _score, budget, Patience(rounds), solved)


def _widened(few: Subproblem, facilities: Facilities, limit: float) -> Facilities:
    """`raise_coverage`, with the rows of each period weighted by how far its share falls short."""
    points = few.points
    target = Target.of(few)
    if not target.has_periods:
        return raise_coverage(few, facilities, limit)
    beyond = few.cost.nearest(facilities.places, points).cost[0] > limit
    # A period that is wholly covered must still count, lest it be given up.
    shortfall = np.maximum(target.by_period(points.weight, beyond) * target.scale, target.spare / 2)
    emphasis = target.scale * shortfall / shortfall.max()
    return raise_coverage(few.on(points.weighted(points.weight * emphasis[target.period])), facilities, limit)


def _score(cover: Cover) -> Score:
    return Score(value=cover.uncovered)
