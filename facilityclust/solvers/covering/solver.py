"""Bringing demand within a cost: a limit, the most coverage, or the least worst case.

The goals are taken in their order, and each later search keeps what the earlier ones reached: the limit, with the
fewest or the cheapest facilities if k is open; the worst case or the coverage; and the lowest total.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.model.service_level import ServiceLevel
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.siting.relocate import locate_allocate
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.feasibility import feasible_with_any_count, feasible_with_count
from facilityclust.solvers.covering.maximal_cover import maximal_cover, meet
from facilityclust.solvers.covering.p_center import p_center
from facilityclust.solvers.covering.pool import with_count
from facilityclust.solvers.covering.problem import CoveringProblem, listed_pairs
from facilityclust.solvers.covering.radius_setup import worst_case
from facilityclust.solvers.covering.served import leaves_out_reachable, served_within, serving_as_much
from facilityclust.solvers.covering.set_cover import fewest
from facilityclust.solvers.covering.weighted_cover import cheapest_cover
from facilityclust.solvers.median.on_sites import affordable_pairs, opened_in
from facilityclust.solvers.median.solver import lowest_total
from facilityclust.solvers.median.start import priced_start
from facilityclust.solvers.rugged.search import search_on_pool, suits_pool_search
from facilityclust.solvers.solver import Counts, Result


class CoveringParams(NamedTuple):
    """Shares of the budget. What one goal does not use is left for the next."""

    limit_share: float = 0.5
    """For the limit, with k given or decided by fixed costs."""
    count_share: float = 0.65
    """For the fewest facilities: their number comes before any objective."""
    fixed_cost_share: float = 0.7
    """For the cheapest cover, times the part that fixed costs have in the total, since it sees nothing else."""
    objective_share: float = 0.9
    """For the worst case or the coverage."""
    tie_share: float = 0.15
    """Of the whole budget, for a total that only breaks ties."""
    fewest_total_share: float = 0.6
    """For the total of the fewest facilities, which have little freedom left. A time limit is used in full."""
    listed_pair_work: float = 300
    """Swaps among given sites list and sort every pair within the limit, and cannot be cut short while they do. With
    less time left than this for each pair, the facilities are only moved within their clusters."""
    move_tolerance: float = 1e-3
    """Those moves end when a round saves less than this share of the total."""


COVERING = CoveringParams()


class CoveringSolver:
    def supports(self, subproblem: Subproblem) -> bool:
        level = subproblem.level
        return not level.loaded and (level.limit is not None or level.objective == "worst")

    def solve(
        self,
        subproblem: Subproblem,
        start: Facilities | None,
        ks: Counts,
        budget: Budget,
        rng: np.random.Generator,
        *,
        thorough: bool,
    ) -> Result:
        """If no plan that meets the limit is found, the result is the one that comes nearest."""
        if thorough and suits_pool_search(subproblem):
            found = search_on_pool(self, subproblem, start, ks, budget, rng)
            if found:
                return found
        level = subproblem.level
        problem = CoveringProblem(subproblem, budget, rng)
        costs_decide_k = level.priced and ks[0] < ks[1]
        if level.limit is None:
            first = Result(start or priced_start(subproblem, ks, rng))
        elif start is None:
            share = COVERING.limit_share if costs_decide_k else COVERING.count_share
            first = feasible_with_any_count(problem, ks, budget.part(share))
        else:
            first = feasible_with_count(problem, start, budget.part(COVERING.limit_share), thorough=thorough)
        facilities = first.facilities
        if level.limit is not None and not problem.is_met_by(facilities):
            return first
        if level.limit is not None and costs_decide_k:
            result = _cheapest(problem, facilities, ks, thorough)
        elif level.objective == "total":
            if ks[0] < ks[1] and not budget.timed:
                budget = budget.part(COVERING.fewest_total_share)
            k = len(facilities)
            result = _lowest_total(problem, facilities, (k, k), budget, thorough)
        elif level.objective == "coverage":
            result = _most_coverage(problem, facilities, thorough)
        else:
            result = _least_worst_case(problem, facilities, thorough)
        return replace(result, needed=first.needed)


def within_limit(subproblem: Subproblem, start: Facilities, budget: Budget, rng: np.random.Generator) -> Result:
    """`start`, moved only as far as the limit forces it; or else the nearest plan of its size."""
    return feasible_with_count(CoveringProblem(subproblem, budget, rng), start, budget, thorough=False)


def repaired(
    subproblem: Subproblem, start: Facilities, known: Facilities, budget: Budget, rng: np.random.Generator
) -> Facilities:
    """`start`, moved until it meets the target; or, if that fails, the plan that is known to."""
    problem = CoveringProblem(subproblem, budget, rng)
    cover = meet(problem, start, budget, thorough=False)
    return cover.facilities if cover.uncovered <= problem.target.spare else known


def _lowest_total(problem: CoveringProblem, start: Facilities, ks: Counts, budget: Budget, thorough: bool) -> Result:
    """The lowest total that meets the target, which `start` does."""
    subproblem = problem.subproblem
    service = subproblem.service
    assert service is not None
    # Where those pairs do not fit in memory either, the median solver aggregates the demand, and is quick.
    pairs = len(problem.points) * len(subproblem.given)
    if _short_of_time(problem, service.limit, budget) and pairs <= affordable_pairs(subproblem, len(start), start):
        return Result(locate_allocate(subproblem, start, COVERING.move_tolerance, service))
    result = lowest_total(subproblem, start, ks, service, budget, problem.rng, thorough)
    if not service.spare or not leaves_out_reachable(subproblem, result.facilities):
        return result
    # That bound holds among the plans that serve the most rows, and this one may serve fewer but heavier ones.
    return Result(served_within(subproblem, result.facilities, service, budget))


def _cheapest(problem: CoveringProblem, start: Facilities, ks: Counts, thorough: bool) -> Result:
    """The lowest total with fixed costs, from the cover that has the least of those."""
    subproblem = problem.subproblem
    budget = problem.budget
    if thorough:
        fixed_part = subproblem.prices(start).sum() / (subproblem.score(start).total or 1)
        cover = _least_fixed_cost(problem, start, ks, budget.part(COVERING.fixed_cost_share * fixed_part))
        start = min(start, cover, key=lambda each: subproblem.score(each, subproblem.service))
    result = _lowest_total(problem, start, ks, budget, thorough)
    return result if problem.level.objective == "total" else Result(result.facilities)


def _least_fixed_cost(problem: CoveringProblem, start: Facilities, ks: Counts, budget: Budget) -> Facilities:
    if budget.over:
        return start
    candidates = problem.complete(problem.limit, len(start))
    if not candidates or not np.ptp(candidates.rules.price):
        return fewest(problem, start, ks[0], budget)[0]
    covering = Covering.within(candidates, problem.limit)
    rules = candidates.for_counts(*ks).rules
    opened = cheapest_cover(covering, rules, opened_in(candidates, start), budget, problem.rng)
    return with_count(problem, candidates.facilities(opened), max(len(opened), ks[0]))


def _most_coverage(problem: CoveringProblem, start: Facilities, thorough: bool) -> Result:
    weight = problem.points.weight
    cover = maximal_cover(problem, start, problem.budget.part(COVERING.objective_share), thorough=thorough)
    service = ServiceLevel(problem.limit, cover.uncovered)
    if problem.target.has_periods:
        beyond = problem.paid(cover.facilities) > problem.limit
        service = service._replace(each=problem.target.by_period(weight, beyond))
    facilities = _tie_broken(problem, problem.subproblem, cover.facilities, service, thorough)
    if leaves_out_reachable(problem.subproblem, facilities):
        facilities = served_within(problem.subproblem, facilities, service, problem.budget)
    return Result(facilities, None if cover.bound is None else float(weight.sum()) - cover.bound)


def _least_worst_case(problem: CoveringProblem, start: Facilities, thorough: bool) -> Result:
    subproblem = problem.subproblem
    weight = problem.points.weight
    facilities, bound = p_center(problem, start, problem.budget.part(COVERING.objective_share), thorough=thorough)
    paid = problem.paid(facilities)
    radius = worst_case(paid, weight)
    if np.isfinite(paid[weight > 0]).all():
        return Result(_tie_broken(problem, subproblem, facilities, ServiceLevel(radius), thorough), bound)
    # A tie may leave other rows unserved, but no more weight. A row beyond the worst case counts as unserved.
    capped = replace(subproblem, cost=subproblem.cost.capped(radius))
    tied = _tie_broken(problem, capped, facilities, serving_as_much(paid, weight, radius), thorough)
    return Result(min(tied, facilities, key=capped.score), bound)


def _tie_broken(
    problem: CoveringProblem, subproblem: Subproblem, facilities: Facilities, service: ServiceLevel, thorough: bool
) -> Facilities:
    """The lowest total found that keeps the service level."""
    budget = problem.budget
    if budget.left > COVERING.tie_share * budget.size:
        budget = budget.part(COVERING.tie_share * budget.size / budget.left)
    if _short_of_time(problem, service.limit, budget):
        return locate_allocate(subproblem, facilities, COVERING.move_tolerance, service)
    k = len(facilities)
    return lowest_total(subproblem, facilities, (k, k), service, budget, problem.rng, thorough).facilities


def _short_of_time(problem: CoveringProblem, limit: float, budget: Budget) -> bool:
    """Whether a time limit leaves too little for swaps among many given sites."""
    if (
        not budget.timed
        or problem.level.anywhere
        or not (problem.points.located and problem.subproblem.given.places.located)
    ):
        return False
    if len(problem.points) * len(problem.subproblem.given) <= listed_pairs():
        return False
    return budget.work_left < COVERING.listed_pair_work * len(problem.points) * problem.sites_within(limit)
