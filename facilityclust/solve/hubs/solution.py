"""The solution of a problem with hubs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution, Tier
from facilityclust.search.budget import Budget
from facilityclust.solve.decide import Decision
from facilityclust.solve.hubs import decide_levels
from facilityclust.solve.hubs.network import Floor
from facilityclust.solve.interrupt import interruptible
from facilityclust.solve.prepare import Stage
from facilityclust.solve.task import Task
from facilityclust.solve.tier import tier_of


def solve_levels(
    problem: Problem, rows: Ints | None, tasks: Sequence[Task], stages: Sequence[Stage], budget: Budget,
    rng: np.random.Generator,
) -> Solution:  # fmt: skip
    """`rows` are those of the demand that the first task's points are, or None for all."""
    with interruptible(budget.interrupted):
        found = decide_levels(tasks, [stage.method for stage in stages], budget, rng)
    worth, first = found.network.worth, found.decisions[0]
    methods = [stage.method.name if stage.method else "auto" for stage in stages]
    tiers = tiers_of(problem, rows, found.network.floors, found.decisions, methods)
    objective, value, bound = tasks[0].level.objective, abs(worth.value), found.bound
    if bound is not None:
        bound = max(bound, value) if objective == "coverage" else min(bound, value)
        # A bound that leaves out most of the legs is true, but says nothing of the plan.
        bound = None if objective == "total" and bound < value / 2 else bound
    remarks = (first.clustering.remark,) if first.clustering and first.clustering.remark else ()
    return Solution(
        problem, tiers, objective, value, first.choice.reason, ((len(tiers[0].facilities), value),),
        lambda: abs(found.apart), bound, remarks, budget.interrupted.is_set(),
    )  # fmt: skip


def tiers_of(
    problem: Problem, rows: Ints | None, floors: Sequence[Floor], decisions: Sequence[Decision], methods: Sequence[str]
) -> tuple[Tier, ...]:
    """A tier for each floor. The decisions lend only their clusters."""
    tiers = list[Tier]()
    for (task, layout, lines, _), decision, name in zip(floors, decisions, methods, strict=True):
        decision = replace(decision, layout=layout, lines=lines, clustering=None if tiers else decision.clustering)
        if not tiers:
            tiers.append(tier_of(problem, rows, task, decision, lines, name))
            continue
        # The rows of a tier of hubs are the facilities of the tier below.
        below = replace(problem, demand=replace(problem.demand, places=task.points, unplaced={}))
        tier = replace(tier_of(below, None, task, decision, lines, name), covered=None)
        if task.level.below:
            tier = replace(
                tier,
                facilities=replace(tiers[-1].facilities.take(layout.site), level=len(tiers) + 1),
                site=np.full(len(layout), -1),
            )
        tiers.append(tier)
    return tuple(tiers)
