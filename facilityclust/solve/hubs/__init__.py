"""Several levels of facilities, placed together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facilityclust.errors import InfeasibleError
from facilityclust.search.budget import Budget
from facilityclust.solve.decide import Decision
from facilityclust.solve.hubs.network import Ladder, Network
from facilityclust.solve.hubs.search import choices, descended, enumerated, searched
from facilityclust.solve.hubs.shared import applies, shared
from facilityclust.solve.hubs.start import level_by_level
from facilityclust.solve.method import Method
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Task


@dataclass(frozen=True, eq=False)
class Hierarchy:
    network: Network
    decisions: tuple[Decision, ...]
    """Each level's first, which gives the reason for its k and its method's clusters."""
    bound: float | None
    apart: float
    """The value before the levels were placed together."""


def decide_levels(
    tasks: Sequence[Task], methods: Sequence[Method | None], budget: Budget, rng: np.random.Generator
) -> Hierarchy:
    """Level by level at first; then, unless a level is not to be refined, all together."""
    whole, points, refine = Ladder(tasks, rng), tasks[0].points, all(task.level.refine for task in tasks)
    joint = refine and all(method is None for method in methods) and applies(whole)
    best, decisions, refusal = level_by_level(whole, methods, budget.part(0.05 if joint else 0.2 if refine else 1))
    bound, apart, lowest = _bound(whole, decisions[0]), best.worth.value, None
    if joint:
        best, lowest = shared(whole, best, budget)
    if lowest is not None:
        bound = lowest if bound is None else max(bound, lowest)
    elif refine or best.worth.broken:
        level = tasks[0].level
        exact = level.limit is not None or level.objective != "total" or not level.anywhere
        ladder = whole.on(
            summarise(points, 50_000 if exact else max(3000, 40 * len(best.layouts[0])), real=True).points
        )
        found = descended(ladder, ladder.routed(best.layouts, budget), budget.part(0.6), thorough=methods[0] is None)
        if all(method is None for method in methods) or found.worth.broken:
            if (sets := choices(ladder, found)) is not None:
                found, lowest = enumerated(ladder, found, sets, budget)
                if lowest is not None and ladder.tasks[0].points is points and _same_count(best, found):
                    bound = lowest
            else:
                found = searched(ladder, found, budget)
        if ladder.tasks[0].points is not points:
            found = whole.routed(found.layouts, budget, found.tolls)
        best = min(best, found, key=lambda each: each.worth)
    if best.worth.broken:
        if budget.interrupted.is_set():
            raise KeyboardInterrupt("No plan that meets the constraints had been found yet.")
        raise refusal or _unlinked(best)
    return Hierarchy(best, tuple(decisions), bound, apart)


def _same_count(one: Network, other: Network) -> bool:
    return one.floors[0].task.level.priced or len(one.layouts[0]) == len(other.layouts[0])


def _bound(ladder: Ladder, first: Decision) -> float | None:
    """The first level's, with every hub site open or the legs above free, plus the least that hubs cost to open."""
    if first.bound is None or ladder.objective != "total":
        return first.bound
    fixed = 0.0
    for level in (task.level for task in ladder.tasks[1:]):
        given = level.fixed_costs(np.arange(len(level.sites or ())))
        free = np.full(level.k_min * (level.anywhere or level.below), level.fixed_cost)
        fixed += np.sort(np.append(given, free))[: level.k_min].sum()
    return first.bound + fixed


def _unlinked(network: Network) -> InfeasibleError:
    for index, (task, _, (row, _, _, cost), _) in enumerate(network.floors[1:]):
        if (lost := np.isinf(cost) | (cost > (task.level.limit or np.inf))).any():
            ids = ", ".join(map(task.points.describe, np.unique(row[lost])[:3]))
            return InfeasibleError(
                f"No plan was found in which every facility reaches a hub of hubs[{index}]: in the nearest, {ids} "
                "cannot. Raise that level's k, limit or capacity, or add sites to it."
            )
    return InfeasibleError(
        "No plan was found that keeps the rules of every level at once. Raise a k, a limit or a capacity of the hubs."
    )
