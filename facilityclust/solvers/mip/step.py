"""One restricted program, solved for a plan that beats the incumbent."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.data import NOISE
from facilityclust.formulation.highs import solve_mip
from facilityclust.formulation.relaxation import Relaxation
from facilityclust.runtime.arrays import Ints, sums_by
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.mip.choices import single_sourced
from facilityclust.solvers.mip.discrete import DiscretePlan, DiscreteProblem, by_score
from facilityclust.solvers.mip.neighbourhoods import Neighbourhoods
from facilityclust.solvers.mip.params import SEARCH
from facilityclust.solvers.mip.restricted import Goal, RestrictedModel, Restriction


class Step(NamedTuple):
    incumbent: DiscretePlan
    """No worse than before."""
    bound: float
    """On the goal, within the restriction. Infinite if it holds no plan at all."""
    finished: bool
    """Whether HiGHS got to the end."""


def solve_restricted(
    problem: DiscreteProblem,
    incumbent: DiscretePlan,
    restriction: Restriction,
    goal: Goal,
    budget: Budget,
    rng: np.random.Generator,
    gap: float = SEARCH.step_gap,
) -> Step:
    """Where single sourcing is relaxed, the sites found are fixed, and a second program makes the rows whole."""
    # Only a neighbourhood knows the incumbent's pairs, and nothing is proved by one.
    model = RestrictedModel(problem, restriction, goal, merge=restriction.used is not None)
    budget.spend(model.work)
    now = goal.value(incumbent)
    cutoff = now - gap * abs(now) if np.isfinite(now) else now
    seeking = not np.isfinite(now)
    values, bound = solve_mip(model.matrix, budget, gap=gap, proving=not seeking, cutoff=cutoff)
    if values is None:
        return Step(incumbent, bound, bound >= cutoff)
    reached = float(values @ model.matrix.cost)
    finished = bound >= min(reached - 2 * gap * abs(reached), cutoff)
    found = model.plan(values)
    if restriction.split and reached < cutoff and (single_sourced(problem, 0) or model.groups is not None):
        used = model.row_shares(values) > NOISE
        hint = restriction.offers[0].sites[model.row_pairs.site[used]], model.row_pairs.point[used]
        found = reassigned(problem, found, goal, budget, rng, hint, now)
    return Step(min(incumbent, found, key=by_score), bound, finished)


def reassigned(
    problem: DiscreteProblem,
    incumbent: DiscretePlan,
    goal: Goal,
    budget: Budget,
    rng: np.random.Generator,
    hint: tuple[Ints, Ints] | None = None,
    cutoff: float = np.inf,
) -> DiscretePlan:
    """The best assignment to the same facilities that one step finds, however little of the budget is left."""
    restriction = Neighbourhoods(problem, incumbent, rng).reassignment(hint)
    cutoff = min(cutoff, goal.value(incumbent))
    found = best_assignment(problem, restriction, goal, budget.at_least(SEARCH.step_work), cutoff)
    return incumbent if found is None else min(incumbent, found, key=by_score)


def best_assignment(
    problem: DiscreteProblem, restriction: Restriction, goal: Goal, part: Budget, cutoff: float = np.inf
) -> DiscretePlan | None:
    """For a restriction in which every site stays open. Many whole rows are rounded from the split optimum."""
    seeking = problem.subproblems[0].level.in_chain and np.isinf(cutoff)
    cores = []
    # The relaxation would split whole links to hubs as well, and so misplace the rows.
    whole_links = any(not (each.level.in_chain and each.level.split) for each in problem.subproblems[1:])
    if not whole_links and restriction.free_rows > SEARCH.whole_rows and single_sourced(problem, 0):
        cores = _near_relaxation(problem, restriction, goal, part.at_least(SEARCH.rounding_work) if seeking else part)
        if seeking and not cores:
            return None
    for each in cores or [restriction]:
        model = RestrictedModel(problem, each, goal, merge=True)
        part = part.at_least(SEARCH.step_work)
        part.spend(model.work)
        # HiGHS's heuristics repay their time only on the smallest.
        smallest = bool(cores) and each is cores[0]
        values, _ = solve_mip(model.matrix, part, gap=SEARCH.step_gap, proving=not (smallest or seeking), cutoff=cutoff)
        if values is not None:
            return model.plan(values)
    return None


def _near_relaxation(
    problem: DiscreteProblem, restriction: Restriction, goal: Goal, budget: Budget
) -> list[Restriction]:
    """The pairs of the split optimum, which splits few rows, with ever more of those of the lowest reduced cost."""
    model = RestrictedModel(problem, replace(restriction, split=True, coarse=False), goal, merge=True)
    budget.spend(SEARCH.work_per_relaxed_entry * model.matrix.rows.nnz)
    relaxation = Relaxation(model.matrix, np.ones(len(model.matrix.cost), bool))
    relaxation.solve(budget)
    if not relaxation.solved:
        return []
    site, row, _ = model.row_pairs
    used = model.row_shares(relaxation.values) > NOISE
    is_split = sums_by(row, used.astype(float))[row] > 1
    reduced_cost = np.where(used, np.inf, relaxation.reduced_cost[model.row_variables])
    subproblem = problem.subproblems[0]
    rankings = [reduced_cost]
    if subproblem.level.in_chain:
        # The cheapest moves are those of the smallest rows, which make no room for a large one.
        rankings.append(reduced_cost / np.maximum(subproblem.points.loads[row], NOISE * subproblem.load_unit))
    ranked = np.argsort(rankings, axis=1, kind="stable")
    first = restriction.offers[0]
    cores = []
    for count in SEARCH.rounding_pairs:
        offered = np.append(np.flatnonzero(used | is_split), ranked[:, : count * len(subproblem.level.stage_worth)])
        pairs = np.zeros_like(first.pairs)
        pairs[site[offered], row[offered]] = True
        cores.append(replace(restriction, offers=[first._replace(pairs=pairs), *restriction.offers[1:]]))
    return cores
