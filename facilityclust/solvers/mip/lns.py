"""Large-neighbourhood search: free a region, fix the rest, let HiGHS solve it, and keep any gain."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import spread
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import report
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.mip.discrete import DiscretePlan, DiscreteProblem, by_score
from facilityclust.solvers.mip.neighbourhoods import Guide, Neighbourhoods
from facilityclust.solvers.mip.params import NEIGHBOURHOOD, PATIENCE, SEARCH
from facilityclust.solvers.mip.restricted import Goal, Restriction
from facilityclust.solvers.mip.step import Step, solve_restricted


def neighbourhood_search(
    problem: DiscreteProblem,
    incumbent: DiscretePlan,
    goal: Goal,
    budget: Budget,
    rng: np.random.Generator,
    solved: Callable[[DiscretePlan], bool],
    guide: Guide | None = None,
    patience: Patience = PATIENCE,
) -> DiscretePlan:
    """Regions grow while HiGHS finishes them without a gain, and shrink when it runs out of work.

    HiGHS runs on one thread, so each round solves two neighbourhoods side by side, on any number of cores.
    """
    size = NEIGHBOURHOOD.facilities
    last_gain = 0

    def one_round(best: DiscretePlan, turn: int) -> DiscretePlan:
        nonlocal size, last_gain
        # A search that outlasts its usual patience has time for the smallest gains too.
        gap = SEARCH.step_gap if turn - last_gain <= PATIENCE.rounds else SEARCH.proved_gap
        if not (best.network.feasible or goal.elastic):
            gap = SEARCH.mending_gap
        neighbourhoods = Neighbourhoods(problem, best, rng, guide)
        other = neighbourhoods.region if guide is None else neighbourhoods.doubts
        restrictions = [_relaxed(neighbourhoods.region(size), turn), _relaxed(other(size), turn + 1)]
        parts = [budget.aside(SEARCH.step_work) for _ in restrictions]

        def solve(lane: tuple[Restriction, Budget, np.random.Generator]) -> Step:
            return solve_restricted(problem, best, lane[0], goal, *lane[1:], gap)

        steps = spread(solve, zip(restrictions, parts, rng.spawn(len(parts)), strict=True))
        budget.spend(sum(part.spent for part in parts))
        found = min((step.incumbent for step in steps), key=by_score)
        if found.score.beats(best.score, PATIENCE.gain):
            last_gain = turn
        if not any(step.finished for step in steps):
            size = max(size - 1, NEIGHBOURHOOD.facilities - 1)
        elif found is best and all(step.finished for step in steps):
            size = min(size + 1, NEIGHBOURHOOD.most_facilities)
        if found.network.feasible and not goal.elastic:
            report(found.network)
            doing(f"Searching all rules together: {found.network.value:,.7g}")
        return found

    return iterated_search(incumbent, one_round, by_score, budget, patience, solved)


def _relaxed(restriction: Restriction, turn: int) -> Restriction:
    rows = restriction.free_rows
    return replace(restriction, split=rows > SEARCH.whole_rows or (rows > SEARCH.split_rows and turn % 2 == 0))
