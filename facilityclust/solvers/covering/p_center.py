"""The p-center problem: the least worst case for a number of facilities.

    minimise max_i min_{open j} cost[j, i],  among the plans that serve the most weight, and then the most rows

Where every site can be listed against every row, `RadiusSearch` solves it. Otherwise each round runs that on aggregated
demand and a pool of sites, centres each facility on its rows, and adds the rows that are left too far away.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.score import Score, unserved_in
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.siting.relocate import lower_worst_case
from facilityclust.solvers.aggregation import positions_in
from facilityclust.solvers.covering.pool import pool_around, relocated
from facilityclust.solvers.covering.problem import CoveringProblem, listed_pairs
from facilityclust.solvers.covering.radius_setup import radius_search, worst_case
from facilityclust.solvers.covering.search import silent
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.median.candidates import KEPT_PAIRS, CandidateSet
from facilityclust.solvers.median.on_sites import opened_in


class CenterParams(NamedTuple):
    strides: tuple[float, ...] = (0.04, 0.01, 0.002, 1e-6)
    """How far below the best radius the sites of a pool are made to fit, as rounds fail one after another."""
    cycles: int = 2
    """So many runs through the strides with no gain end the search."""
    small_rows: int = 60
    """With no more rows one run does, and HiGHS may settle each pool, which holds nearly all their intersections."""
    gain: float = 1e-7
    """The share of the radius that a round must save to count: the precision to which a facility is centred."""
    pools_share: float = 0.9
    round_share: float = 0.15
    """Of the budget that is left, for all rounds, which leaves some for a bound; and for the search on one pool."""
    rim: float = 0.9
    """Rows beyond this share of the radius are added before a round, as a smaller radius will leave them out."""
    bound_share: float = 0.3
    """For the bound after a mere descent, which only reports the gap."""
    bound_pairs_share: float = 1 / 3
    """Of the pairs that a covering may hold, those of the rows that give a bound on large demand."""


CENTER = CenterParams()


class _Centred(NamedTuple):
    facilities: Facilities
    paid: Floats
    score: Score
    failures: int = 0
    """The rounds since the last gain."""


def p_center(
    problem: CoveringProblem,
    facilities: Facilities,
    budget: Budget,
    *,
    thorough: bool = True,
    enough: float | None = None,
) -> tuple[Facilities, float | None]:
    """A plan no worse, and a bound. It stops at a worst case of `enough`."""
    k = len(facilities)
    plan = _judged(problem, facilities, problem.paid(facilities))
    candidates = _complete(problem, plan)
    if not candidates:
        plan = _on_pools(problem, plan, budget.part(CENTER.pools_share), enough or 0.0, thorough=thorough)
        candidates = _complete(problem, plan)
    if not candidates:
        if enough is not None or problem.level.anywhere:
            return plan.facilities, None
        return plan.facilities, _bound_from_some_rows(problem, plan, budget)

    def report(radius: float, bound: float) -> None:
        proof = f", at most {100 * (radius / bound - 1):.3g}% above the best possible" if bound > 0 else ""
        doing(f"Searching: worst case {radius:,.7g} with {k:,} facilities{proof}")

    search = radius_search(problem, candidates, opened_in(candidates, plan.facilities), budget, report)
    if thorough:
        search.minimise(budget, enough or 0.0)
    else:
        search.descend(budget, enough or 0.0)
        search.raise_bound(budget.part(CENTER.bound_share))
    return candidates.facilities(search.opened), search.bound


def centred(problem: CoveringProblem, facilities: Facilities) -> Facilities:
    """The plan with each facility at the centre of its rows, if that lowers the worst case."""
    return _centred(problem, facilities).facilities


def _judged(problem: CoveringProblem, facilities: Facilities, paid: Floats) -> _Centred:
    """The limit comes first, then serving the rows, and then the worst case."""
    weight = problem.points.weight
    limit = problem.level.limit
    beyond = 0.0 if limit is None else max(float(paid.max(initial=0, where=weight > 0)) - limit, 0.0)
    score = unserved_in(paid, weight)._replace(violation=beyond, value=worst_case(paid, weight))
    return _Centred(facilities, paid, score)


def _complete(problem: CoveringProblem, plan: _Centred) -> CandidateSet | None:
    return problem.complete(np.inf if plan.score.unserved_rows else plan.score.value, len(plan.facilities))


def _on_pools(problem: CoveringProblem, start: _Centred, budget: Budget, enough: float, *, thorough: bool) -> _Centred:
    """Rounds on pools of sites, until the radius is `enough` or so small that all pairs within it can be listed."""
    k = len(start.facilities)
    exact = problem.aggregated(k) is problem.points
    # A plan for aggregated demand needs a smaller radius than the true one, so its search never has enough.
    goal = enough if exact else 0.0

    def step(incumbent: _Centred, turn: int) -> _Centred:
        radius = incumbent.score.value
        aim = max(radius * (1 - CENTER.strides[incumbent.failures % len(CENTER.strides)]), enough)
        if goal and incumbent is start:
            aim = goal
        if not exact:
            problem.generation.add_violated(incumbent.paid, CENTER.rim * radius, k)
        rows = problem.aggregated(k)
        candidates, opened = pool_around(problem, incumbent.facilities, rows, aim, k)
        search = radius_search(problem, candidates, opened, budget, silent, aim / (1 - max(CENTER.strides)))
        part = budget.part(CENTER.round_share)
        if thorough:
            # Free positions were made to fit the aim, so a smaller radius is left to the next pool.
            until = aim if exact and problem.level.anywhere else goal
            search.minimise(part, until, proving=len(rows) <= CENTER.small_rows)
        else:
            search.descend(part, goal)
        found = _centred(problem, candidates.facilities(search.opened))
        best = min(incumbent, found, key=_score)
        doing(f"Searching: worst case {best.score.value:,.7g} with {k:,} facilities")
        if best.score.beats(incumbent.score, CENTER.gain):
            return best
        return best._replace(failures=incumbent.failures + 1)

    def solved(plan: _Centred) -> bool:
        met = plan.score.value <= enough and not plan.score.violation
        return met or (plan.failures > 0 and not thorough) or _complete(problem, plan) is not None

    if solved(start) or budget.interrupted.is_set():
        return start
    cycles = 1 if len(problem.points) <= CENTER.small_rows else CENTER.cycles
    patience = Patience(cycles * len(CENTER.strides), CENTER.gain)
    # One round is run even with nothing left to spend.
    return iterated_search(step(start, 0), step, _score, budget, patience, solved)


def _score(plan: _Centred) -> Score:
    return plan.score


def _centred(problem: CoveringProblem, facilities: Facilities) -> _Centred:
    """Centre each facility on the aggregated rows, add the rows that this leaves too far away, and again."""
    k = len(facilities)
    budget = problem.budget
    if problem.aggregated(k) is problem.points:
        moved = relocated(problem, facilities, problem.points, lower_worst_case, budget)
        return min((_judged(problem, each, problem.paid(each)) for each in (facilities, moved)), key=_score)
    rows = problem.points

    def centre(few: Subproblem) -> Facilities:
        nonlocal facilities, rows
        rows = few.points
        facilities = relocated(problem, facilities, rows, lower_worst_case, budget)
        return facilities

    def radius_on(paid: Floats, some: Places) -> float:
        return worst_case(paid[positions_in(problem.points, some)], some.weight)

    tried: list[_Centred] = []
    for found, paid in problem.checked_plans(k, centre, radius_on):
        unmoved = bool(tried) and found is tried[-1].facilities
        tried.append(_judged(problem, found, paid))
        out_of_time = budget.out_of_time
        if unmoved or out_of_time or paid.max(initial=0, where=problem.points.weight > 0) <= radius_on(paid, rows):
            break
    return min(tried, key=_score)


def _bound_from_some_rows(problem: CoveringProblem, plan: _Centred, budget: Budget) -> float | None:
    """What some of the rows prove against every site: no plan does better on all rows than on those."""
    subproblem = problem.subproblem
    k = len(plan.facilities)
    if plan.score.unserved_rows or budget.interrupted.is_set():
        return None
    count = CENTER.bound_pairs_share * listed_pairs() / max(problem.sites_within(plan.score.value), 1)
    if subproblem.cost.norm is None:
        count = min(count, KEPT_PAIRS / len(subproblem.given))
    if int(count) <= k:
        return None
    rows = summarise(problem.aggregated(k), int(count), real=True).points
    candidates = CandidateSet(subproblem.on(rows), subproblem.given, k, k)
    search = radius_search(problem, candidates, opened_in(candidates, plan.facilities), budget, silent)
    search.raise_bound(budget)
    return search.bound
