"""Several levels of facilities, placed together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.errors import InfeasibleError, InputError
from facilityclust.search.budget import Budget
from facilityclust.solve.decide import Decision
from facilityclust.solve.hubs.network import Floor, Ladder, Network, floor_of
from facilityclust.solve.hubs.search import choices, descended, enumerated, searched
from facilityclust.solve.hubs.shared import applies, shared
from facilityclust.solve.hubs.sweep import linked
from facilityclust.solve.level import decide_level
from facilityclust.solve.method import Method
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Task, lines_of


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
    best, decisions, refusal = _level_by_level(whole, methods, budget.part(0.05 if joint else 0.2 if refine else 1))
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


def _level_by_level(
    ladder: Ladder, methods: Sequence[Method | None], budget: Budget
) -> tuple[Network, list[Decision], InfeasibleError | None]:
    """Each level as if every site above were open. One that cannot link all below links as many as it can."""
    floors, decisions, refusal, broken = list[Floor](), [], None, 0.0
    every = [None if task.level.anywhere or task.level.below else task.given.places for task in ladder.tasks]
    for index, method in enumerate(methods):
        task = ladder.above(floors)
        parted = task.level.split and task.level.loaded and not task.level.below
        if index and not parted and task.level.k_min > len(task.points) + task.level.kept * (not task.level.below):
            raise InputError(
                f"hubs[{index - 1}].k = {task.level.k_min:,} is more than the {len(task.points):,} facilities below. "
                "Lower it, or raise the k of the level below."
            )
        onward = ladder.onward(index, every) if task.level.refine else None
        some, sites = linked(task, onward)
        # Prices would hide the groups in the data, and the geometry that a method works on.
        by_data = task.level.k_min != task.level.k_max and not task.level.priced and task.level.limit is None
        priced, part = ladder.priced(some, None if by_data or method else onward), budget.part(0.4 if index else 0.7)
        try:
            decision = decide_level(priced, method, part, ladder.rng)
        except InfeasibleError as error:
            if not index:
                raise
            refusal = InfeasibleError(f"At the level hubs[{index - 1}]: {str(error).replace('facilities.', 'its ')}")
            if priced.level.limit is None:
                raise refusal from None
            k = min(
                priced.level.k_max or len(priced.points), len(priced.points), len(priced.given) or len(priced.points)
            )
            most = replace(priced.level, objective="coverage", target=None, k_min=k, k_max=k, min_load=0.0)
            decision = decide_level(replace(priced, level=most), method, part, ladder.rng)
        lines = decision.lines or lines_of(priced, decision.layout, decision.labels)
        layout = decision.layout if task.level.anywhere else task.given.take(sites[decision.layout.site])
        floor, broken = floor_of(task, layout, *lines[:3], np.zeros(len(layout)), broken)
        exact = priced.level.limit == task.level.limit or task.level.share_needed == 1
        floors.append(floor)
        decisions.append(decision if exact else replace(decision, bound=None))
    return ladder.network(floors, broken), decisions, refusal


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
