"""One restricted program, solved for a plan that beats the incumbent."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.data import NOISE, Pairs
from facilityclust.formulation.highs import solve_mip
from facilityclust.formulation.relaxation import Relaxation
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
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
    ranked = np.argsort(reduced_cost, kind="stable")
    subproblem = problem.subproblems[0]
    rank_on_arc = _rank_on_arc(subproblem, model.row_pairs, used, reduced_cost) if subproblem.level.in_chain else np.inf
    first = restriction.offers[0]
    cores = []
    for count, on_each_arc in zip(SEARCH.rounding_pairs, SEARCH.arc_pairs, strict=True):
        offered = np.append(np.flatnonzero(used | is_split | (rank_on_arc < on_each_arc)), ranked[:count])
        pairs = np.zeros_like(first.pairs)
        pairs[site[offered], row[offered]] = True
        cores.append(replace(restriction, offers=[first._replace(pairs=pairs), *restriction.offers[1:]]))
    return cores


def _rank_on_arc(subproblem: Subproblem, pairs: Pairs, used: Bools, reduced_cost: Floats) -> Ints:
    """Each pair's place among those that would move a row of its kind between the same two facilities.

    To make room for a split row, load may have to pass along any such arc. The cheapest pairs of all lie on only a
    few, and are those of the smallest rows.
    """
    site, row, _ = pairs
    now = np.zeros(len(subproblem.points), np.int64)
    now[row[used]] = site[used]
    sites = site.max() + 1
    arc = (subproblem.kind[row] * sites + now[row]) * sites + site
    for_a_unit = reduced_cost / np.maximum(subproblem.points.loads[row], NOISE * subproblem.load_unit)
    order = np.lexsort((for_a_unit, arc))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.searchsorted(arc[order], arc[order])
    return rank
