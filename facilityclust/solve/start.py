"""A first network, placed one level at a time from the bottom by the tuned solvers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.method import Method
from facilityclust.network.limits import most_facilities
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import doing
from facilityclust.solve.decide import Decision
from facilityclust.solve.level import decide_level
from facilityclust.solve.params import LEVEL
from facilityclust.solvers.covering.promises import fewest_for_promises
from facilityclust.solvers.multilevel.routing import Hierarchy
from facilityclust.solvers.multilevel.sweep import linked, true_bound
from facilityclust.solvers.tuned import for_tuned_solvers


class FirstPlan(NamedTuple):
    levels: list[LevelSolution]
    decisions: list[Decision]
    """The first one's bound and proofs hold for the whole problem, with every hub site open or the legs above free."""


def first_plan(hierarchy: Hierarchy, methods: Sequence[Method | None], budget: Budget) -> FirstPlan:
    """Each level is placed as if every site above it were open, so the network may break rules."""
    if len(methods) == 1:
        subproblem = hierarchy.subproblems[0]
        decision = _only_level(subproblem, methods[0], budget, hierarchy.rng)
        doing(f"Assigning {len(subproblem.points):,} rows")
        return FirstPlan(
            [LevelSolution(subproblem, decision.result.facilities, decision.assignment(subproblem))], [decision]
        )
    plan = FirstPlan([], [])
    every_site = [
        None if each.level.has_free_positions or each.level.below else each.given.places
        for each in hierarchy.subproblems
    ]
    for index, method in enumerate(methods):
        subproblem = hierarchy.above(plan.levels)
        level = subproblem.level
        _check_count(subproblem)
        onward = hierarchy.onward(index, every_site) if level.refine else None
        usable, sites = linked(subproblem, onward)
        # Prices would hide the groups in the data, and the geometry that a method works on.
        by_data = level.k_is_open and not level.priced and not level.has_service_level
        priced = hierarchy.priced(usable, None if by_data or method else onward)
        part = budget.part(LEVEL.hub_share if index else LEVEL.first_share)
        decision = decide_level(priced, method, part, hierarchy.rng)
        facilities = decision.result.facilities
        if not level.anywhere:
            facilities = subproblem.given.take(sites[facilities.site])
        plan.levels.append(LevelSolution.costed(subproblem, facilities, decision.assignment(priced)))
        bound = true_bound(subproblem, priced, decision.result.bound)
        plan.decisions.append(replace(decision, result=replace(decision.result, bound=bound)))
    return plan


def _only_level(subproblem: Subproblem, method: Method | None, budget: Budget, rng: np.random.Generator) -> Decision:
    if method is None and (result := fewest_for_promises(subproblem, budget, rng)):
        return Decision(result)
    return decide_level(for_tuned_solvers(subproblem), method, budget, rng)


def least_hub_costs(subproblems: Sequence[Subproblem]) -> float:
    """The fixed costs that the hubs of any plan have."""
    total = 0.0
    for level in (subproblem.level for subproblem in subproblems[1:]):
        costs = level.fixed_costs(np.arange(len(level.sites or ())))
        if level.anywhere or level.below:
            costs = np.append(costs, np.full(level.k_min, level.fixed_cost))
        total += float(np.sort(costs)[: level.k_min].sum())
    return total


def _check_count(subproblem: Subproblem) -> None:
    level = subproblem.level
    index = subproblem.points.level
    below = len(subproblem.points)
    if index and not level.may_share and level.k_min > below + level.kept:
        raise InputError(
            f"hubs[{index - 1}].k = {level.k_min:,} is more than the {below:,} facilities below. "
            "Lower it, or raise the k of the level below."
        )


def with_a_facility_for_each_hub(subproblems: Sequence[Subproblem]) -> list[Subproblem]:
    """An open k is no less than that of the level above, unless those hubs may share a facility."""
    fitted = list(subproblems)
    for index in range(len(fitted) - 2, -1, -1):
        subproblem = fitted[index]
        level = subproblem.level
        hubs = fitted[index + 1].level
        most = (level.k_max or hubs.k_min) if index else most_facilities(subproblem, level.k_max)
        fewest = min(hubs.k_min - hubs.kept, most)
        if level.k_is_open and fewest > level.k_min and not hubs.may_share:
            fitted[index] = replace(subproblem, level=replace(level, k_min=fewest, target=level.share_needed or None))
    return fitted


def with_preferred_k(subproblems: Sequence[Subproblem], plan: FirstPlan) -> list[Subproblem]:
    """The first plan settles each open k that neither the costs nor the first level's limit decide."""
    settled = []
    for subproblem, solution, decision in zip(subproblems, plan.levels, plan.decisions, strict=True):
        level = subproblem.level
        searched = level.costs_decide_k or (level.wants_fewest and not solution.index)
        if level.k_is_open and not searched and subproblem.preferred_k is None:
            subproblem = replace(
                subproblem, preferred_k=decision.choice.k if decision.choice else len(solution.facilities)
            )
        settled.append(subproblem)
    return settled
