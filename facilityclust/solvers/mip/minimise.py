"""The least value of one linear objective, from a feasible plan.

1. The linear relaxation gives a bound and reduced costs.
2. Reduced-cost fixing rules out the sites and pairs that no better plan can use. What is left, or else its most
   promising part, is the kernel (Guastaroba and Speranza 2014), which HiGHS searches whole.
3. Large-neighbourhood search goes on from there, unless the plan is proved.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.runtime.budget import Budget
from facilityclust.solvers.mip.choices import single_sourced
from facilityclust.solvers.mip.discrete import DiscretePlan, DiscreteProblem
from facilityclust.solvers.mip.kernel import Relaxed
from facilityclust.solvers.mip.lns import neighbourhood_search
from facilityclust.solvers.mip.neighbourhoods import Neighbourhoods, whole
from facilityclust.solvers.mip.params import SEARCH, SIZES
from facilityclust.solvers.mip.restricted import Goal, Restriction
from facilityclust.solvers.mip.step import solve_restricted


class Minimum(NamedTuple):
    incumbent: DiscretePlan
    bound: float
    """Over the problem's candidates."""


def minimise(
    problem: DiscreteProblem,
    incumbent: DiscretePlan,
    goal: Goal,
    bound: float,
    budget: Budget,
    rng: np.random.Generator,
) -> Minimum:
    """`bound` is one that is already known."""
    assert goal.objective is not None
    objective = goal.objective

    def within(gap: float, plan: DiscretePlan) -> bool:
        value = goal.value(plan)
        if objective.whole:
            return value < bound + 1 - SEARCH.step_gap
        return value - bound <= gap * abs(value)

    def solved(plan: DiscretePlan) -> bool:
        return within(SEARCH.proved_gap if budget.timed else SEARCH.small_gap, plan)

    if within(SEARCH.proved_gap, incumbent):
        return Minimum(incumbent, bound)
    everything = whole(problem, incumbent)
    relaxed = None
    if everything.size <= _most_relaxed_pairs(problem, budget) and not budget.over:
        relaxed = Relaxed(problem, incumbent, goal, budget.part(SEARCH.relaxation_share))
        bound = max(bound, relaxed.bound)
        if not relaxed.solved and everything.free_rows > SEARCH.whole_rows:
            relaxed = Relaxed(problem, incumbent, goal, budget.part(SEARCH.relaxation_share), merge=True)
            # Half solved, it would lead the search astray.
            relaxed = relaxed if relaxed.solved else None

    if relaxed is not None and _starts_far_off(problem, everything):
        rounding = Neighbourhoods(problem, incumbent, rng, relaxed.guide).rounding()
        incumbent = solve_restricted(
            problem, incumbent, rounding, goal, budget.part(SEARCH.kernel_share), rng
        ).incumbent

    tried = np.inf
    # A gain makes the kernel smaller, and so worth another try.
    while not within(SEARCH.proved_gap, incumbent) and not budget.over and goal.value(incumbent) < tried:
        if relaxed is not None:
            for split in _ways(problem, everything):
                part = budget.part(SEARCH.kernel_share)
                incumbent, proved = _on_kernel(relaxed, incumbent, split, part, rng)
                bound = max(bound, proved)
                if solved(incumbent):
                    break
        tried = goal.value(incumbent)
        guide = None if relaxed is None else relaxed.guide
        incumbent = neighbourhood_search(problem, incumbent, goal, budget, rng, solved, guide)
    if objective.whole:
        bound = float(np.ceil(bound - SEARCH.step_gap))
    return Minimum(incumbent, bound)


def _most_relaxed_pairs(problem: DiscreteProblem, budget: Budget) -> float:
    """Without all the sites or all the rows the relaxation bounds nothing, and must repay its time as a guide."""
    if not problem.complete:
        return SIZES.affordable(budget, SIZES.kernel_pairs)
    return SIZES.guiding_pairs if problem.subproblems[0].aggregated else SIZES.relaxed_pairs


def _starts_far_off(problem: DiscreteProblem, everything: Restriction) -> bool:
    """The tuned solvers choose sizes poorly, and a large kernel that held all their choices would not finish."""
    first, *hubs = problem.levels
    return first.sizes is not None and not hubs and everything.size > SIZES.kernel_pairs


def _ways(problem: DiscreteProblem, everything: Restriction) -> tuple[bool, ...]:
    """Whether to relax single sourcing in the kernel, for each try."""
    if everything.free_rows > SEARCH.whole_rows or (
        single_sourced(problem, 0) and everything.free_rows > SEARCH.split_rows
    ):
        return True, False
    return (False,)


def _on_kernel(
    relaxed: Relaxed, incumbent: DiscretePlan, split: bool, budget: Budget, rng: np.random.Generator
) -> Minimum:
    kernel, exact = relaxed.kernel(incumbent, SIZES.affordable(budget, SIZES.kernel_pairs), rng)
    if not split and not exact and kernel.free_rows > SEARCH.whole_rows:
        return Minimum(incumbent, -np.inf)
    gap = SEARCH.step_gap if split else SEARCH.proved_gap / 2
    step = solve_restricted(relaxed.problem, incumbent, replace(kernel, split=split), relaxed.goal, budget, rng, gap)
    return Minimum(step.incumbent, step.bound if exact else -np.inf)
