"""Several levels of facilities, placed together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.errors import InfeasibleError
from facilityclust.search.budget import Budget
from facilityclust.solve.decide import Decision
from facilityclust.solve.fewest import fewest_from
from facilityclust.solve.hubs.network import Ladder, Network
from facilityclust.solve.hubs.search import choices, descended, enumerated, searched
from facilityclust.solve.hubs.shared import applies, shared
from facilityclust.solve.hubs.start import level_by_level
from facilityclust.solve.limits import most_facilities
from facilityclust.solve.method import Method
from facilityclust.solve.reach.refusal import goal
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Task


@dataclass(frozen=True, eq=False)
class Hierarchy:
    network: Network
    decisions: tuple[Decision, ...]
    """Each level's first, which gives the reason for its k and its method's clusters."""
    bound: float | None
    apart: float
    """The value before the levels were placed together; NaN if they then broke a rule."""


def decide_levels(
    tasks: Sequence[Task], methods: Sequence[Method | None], budget: Budget, rng: np.random.Generator
) -> Hierarchy:
    """Raises InfeasibleError if no network is found that keeps every rule."""
    found, refusal = _placed(tasks, methods, budget, rng)
    level = tasks[0].level
    counted = level.k_min != level.k_max and level.limit is not None and not level.priced
    if found.network.worth.broken and counted and any(task.level.limit is not None for task in tasks[1:]):
        found = _with_more(found, tasks, methods, budget, rng) or found
    if found.network.worth.broken:
        if budget.interrupted.is_set():
            raise KeyboardInterrupt("No plan that meets the constraints had been found yet.")
        raise refusal or _unlinked(found.network)
    return found


def _with_more(
    failed: Hierarchy, tasks: Sequence[Task], methods: Sequence[Method | None], budget: Budget, rng: np.random.Generator
) -> Hierarchy | None:
    """The fewest facilities were counted as if every hub site were open. Those that do open may call for more."""
    first, fewest = tasks[0], len(failed.network.layouts[0])

    def tried(last: tuple[int, Hierarchy], more: int) -> tuple[int, Hierarchy]:
        k = last[0] + more
        level = replace(first.level, k_min=k, k_max=k, target=first.level.share_needed)
        part = Budget(budget.size / 10, budget.timed, budget.interrupted, effort=budget.effort / 10)
        try:
            return k, _placed([replace(first, level=level), *tasks[1:]], methods, part, rng)[0]
        except InfeasibleError:
            return k, failed

    def fails(trial: tuple[int, Hierarchy]) -> bool:
        return trial[1].network.worth.broken > 0

    most = most_facilities(first, min(first.level.k_max or 3 * fewest + 5, 3 * fewest + 5))
    _, found = best = fewest_from((fewest, failed), most, budget, lambda trial: trial[0], fails, tried)
    if fails(best):
        return None
    decision, *above = found.decisions
    reason = f"These are the fewest facilities found that bring {goal(first)}, and that all reach a hub."
    return replace(found, decisions=(replace(decision, choice=replace(decision.choice, reason=reason)), *above))


def _placed(
    tasks: Sequence[Task], methods: Sequence[Method | None], budget: Budget, rng: np.random.Generator
) -> tuple[Hierarchy, InfeasibleError | None]:
    """Level by level at first; then, unless a level is not to be refined, all together. The result may break rules."""
    whole, points, refine = Ladder(tasks, rng), tasks[0].points, all(task.level.refine for task in tasks)
    joint = refine and all(method is None for method in methods) and applies(whole)
    best, decisions, refusal = level_by_level(whole, methods, budget.part(0.05 if joint else 0.2 if refine else 1))
    bound, apart, lowest = _bound(whole, decisions[0]), np.nan if best.worth.broken else best.worth.value, None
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
    return Hierarchy(best, tuple(decisions), bound, apart), refusal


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
