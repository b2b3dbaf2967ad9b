"""A plan that meets the level's limit, or else the one that comes nearest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.construction import first_cover
from facilityclust.solvers.covering.maximal_cover import maximal_cover, meet
from facilityclust.solvers.covering.pool import with_count
from facilityclust.solvers.covering.problem import CoveringProblem
from facilityclust.solvers.covering.set_cover import fewest
from facilityclust.solvers.median.start import quick_start
from facilityclust.solvers.solver import Counts, Result


class FeasibilityParams(NamedTuple):
    meeting_share: float = 0.85
    """Of the budget that is left, for meeting the target. If that fails, the rest goes to the nearest plan."""
    hopeless_share: float = 0.3
    """For the nearest plan, where it is plain from the start that none meets the target."""
    at_most_share: float = 0.5
    """For a last try with the most facilities allowed, where the fewest found are more."""


FEASIBILITY = FeasibilityParams()


def feasible_with_count(problem: CoveringProblem, start: Facilities, budget: Budget, *, thorough: bool) -> Result:
    """With as many facilities as `start`. Unless `thorough`, swaps that help are tried before any other move."""
    spare = problem.target.spare
    if problem.is_met_by(start):
        return Result(start)
    if problem.out_of_reach:
        nearest = maximal_cover(problem, start, budget.part(FEASIBILITY.hopeless_share))
        return Result(nearest.facilities, infeasible=True)
    cover = meet(problem, start, budget.part(FEASIBILITY.meeting_share), thorough=thorough)
    if cover.uncovered <= spare:
        return Result(cover.facilities)
    nearest = maximal_cover(problem, cover.facilities, budget)
    return Result(nearest.facilities, infeasible=max(cover.bound or 0, nearest.bound or 0) > spare)


def feasible_with_any_count(problem: CoveringProblem, ks: Counts, budget: Budget) -> Result:
    """With the fewest facilities, or with any allowed number where fixed costs will decide that."""
    facilities = first_cover(problem)
    allowed = int(np.clip(len(facilities), *ks))
    if not problem.is_met_by(facilities):
        if len(facilities):
            facilities = with_count(problem, facilities, allowed)
        else:
            facilities = quick_start(problem.subproblem, allowed, problem.rng)
        nearest = feasible_with_count(problem, facilities, budget, thorough=True)
        return replace(nearest, infeasible=nearest.infeasible and (allowed == ks[1] or problem.out_of_reach))
    facilities, needed = fewest(problem, facilities, allowed if problem.level.priced else ks[0], budget)
    if len(facilities) <= ks[1]:
        return Result(facilities, needed=needed)
    last_try = problem.budget.part(FEASIBILITY.at_most_share)
    result = feasible_with_count(problem, with_count(problem, facilities, ks[1]), last_try, thorough=True)
    return replace(result, needed=needed, infeasible=result.infeasible or needed > ks[1])
