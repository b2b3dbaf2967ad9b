"""A tabu search in progress, run in slices so that it heeds its budget."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.tabu import tabu_steps
from facilityclust.solvers.covering.tabu_state import TabuProblem
from facilityclust.solvers.covering.target import Target


class WalkParams(NamedTuple):
    slice_work: float = 1e8
    """The most work between two looks at the budget: about a tenth of a second."""
    call_work: float = 1e5
    """What a slice costs outside the kernel."""
    growth_exponents: tuple[float, float] = (-2.5, -0.5)
    """Where some rows may stay uncovered, a penalty rises by its row's weight times a power of ten from this range.
    Slow growth keeps near the true objective, and fast growth leaves a local optimum sooner, so each run draws one."""


WALK = WalkParams()


class TabuWalk:
    """The current plan, and the rows' penalties. Both carry over to another covering of the same rows and sites."""

    def __init__(self, opened: Ints, penalty: Floats) -> None:
        self.opened = opened.astype(np.int64)
        self.penalty = penalty.copy()

    def run(self, problem: TabuProblem, budget: Budget, rng: np.random.Generator, steps: float) -> Ints:
        """The best plan met in this many steps."""
        best = self.opened.copy()
        least = np.inf
        while True:
            allowed = float(min(budget.work_left, WALK.slice_work))
            work, taken, least = tabu_steps(
                problem, self.opened, self.penalty, best, float(least), float(steps), allowed, _seed_from(rng)
            )
            budget.spend(work + WALK.call_work)
            steps -= taken
            if least <= problem.enough or steps <= 0 or budget.over or not taken:
                return best


def tabu_problem(covering: Covering, enough: float, rng: np.random.Generator) -> TabuProblem:
    """The covering as the kernel takes it. Where every row must be covered, all weigh the same."""
    if covering.is_set_cover(enough):
        weight = growth = (covering.coverable > 0).astype(float)
        target = Target.pooled(len(weight))
        uncoverable = np.zeros(1)
        enough = 0.0
    else:
        weight = covering.coverable
        growth = weight * 10 ** rng.uniform(*WALK.growth_exponents)
        target = covering.target
        uncoverable = covering.uncoverable_by_period
    rules = covering.rules
    return TabuProblem(
        by_site=covering.by_site,
        by_row=covering.by_row,
        existing=rules.existing,
        keep=int(rules.keep),
        weight=weight,
        times=covering.times,
        growth=growth,
        target=target,
        uncoverable=uncoverable,
        enough=float(enough),
        price=rules.price,
    )


def _seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(np.iinfo(np.int32).max + 1))
