"""Placing all levels together: each is searched in turn with the prices of those above, and hubs are shaken."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from facilityclust.arrays import Floats
from facilityclust.errors import InfeasibleError
from facilityclust.progress import doing
from facilityclust.search.budget import Budget
from facilityclust.solve.capacity.goals import Goals
from facilityclust.solve.decide import improved
from facilityclust.solve.hubs.legs import Onward, leg_costs
from facilityclust.solve.hubs.network import Floor, Ladder, Network
from facilityclust.solve.limits import most_facilities
from facilityclust.solve.relocate import spots
from facilityclust.solve.task import Layout, Task

MOST_CHOICES = 150
"""Up to this many sets of hubs, every one is tried, which also proves the best."""


def swept(
    ladder: Ladder, layouts: Sequence[Layout], tolls: Sequence[Floats] | None, budget: Budget, *, thorough: bool,
    levels: int | None = None,
) -> tuple[Network, float | None]:  # fmt: skip
    """Search the lowest `levels`, or all, in turn from below. Also a bound on the first, given the hubs."""
    layouts, floors, bound = list(layouts), list[Floor](), None
    for index in range(len(layouts)):
        task, onward = ladder.above(floors), ladder.onward(index, [each.places for each in layouts], tolls)
        layouts[index] = among(task, layouts[index]) if task.level.below else layouts[index]
        if levels is None or index < levels:
            part = budget.part(0.5 if levels != 1 else 1)
            layouts[index], lowest = _improved(ladder, task, layouts[index], onward, part, thorough)
            bound = bound if index else lowest
        floors.append(ladder.floor(task, layouts[index], onward, budget)[0])
    return ladder.routed(layouts, budget, tolls), bound


def among(task: Task, hubs: Layout) -> Layout:
    """As many of the level's sites, each the cheapest from one of these hubs."""
    costs, chosen = np.nan_to_num(leg_costs(task.cost, hubs.places, task.points), posinf=1e300), []
    for row in costs[: len(task.given)]:
        chosen.append(best := row.argmin())
        costs[:, best] = np.inf
    return task.given.take(np.array(chosen))


def linked(task: Task, onward: Onward | None) -> tuple[Task, np.ndarray]:
    """The task without the given sites that reach no hub, where enough are left; and which those left are."""
    level, every = task.level, task.given.site
    if level.anywhere or onward is None:
        return task, every
    keep = np.flatnonzero(np.isfinite(onward(task.given.places)) | (every < level.existing) & (level.kept > 0))
    if len(keep) in (0, len(every)) or len(keep) < level.k_min:
        return task, every
    costs, rooms = (None if each is None else each[keep] for each in (level.site_costs, level.site_capacities))
    existing = int((keep < level.existing).sum())
    level = replace(
        level, sites=task.given.places.take(keep), site_costs=costs, site_capacities=rooms, existing=existing,
        max_closures=existing - level.kept,
    )  # fmt: skip
    return replace(task, level=level), keep


def _improved(
    ladder: Ladder, task: Task, layout: Layout, onward: Onward | None, budget: Budget, thorough: bool
) -> tuple[Layout, float | None]:
    """One level's search from this layout, which stays if the level's rules cannot be kept."""
    some, sites = linked(task, onward)
    priced, level, start, k = ladder.priced(some, onward), some.level, layout, len(layout)
    if some is not task:
        held = np.flatnonzero(np.isin(sites, layout.site))
        start = priced.given.take(np.append(held, np.setdiff1d(priced.given.site, held))[:k])
    ks = len(start), len(start)
    if level.priced and level.k_min != level.k_max:
        ks = max(level.k_min, level.kept), max(most_facilities(priced, level.k_max), len(start))
    budget.spend(1e7)
    try:
        if level.loaded:
            outcome = Goals(priced, ladder.rng, thorough).best(start, ks, budget, None)
            found, bound = outcome.allocation.layout, outcome.bound
        else:
            decision = improved(
                priced.on(replace(priced.points, period=None)), start, ks, budget, ladder.rng, thorough=thorough
            )
            found, bound = decision.layout, decision.bound
    except InfeasibleError:
        return layout, None
    # With a target, the charge on rows beyond the limit is in the bound, but is no true cost.
    exact = priced.level.limit == level.limit or level.share_needed == 1
    return found if level.anywhere else task.given.take(sites[found.site]), bound if exact else None


def shaken(network: Network, rng: np.random.Generator) -> list[Layout]:
    """The layouts, with one hub moved elsewhere; or, where fixed costs decide their number, one more or fewer."""
    layouts = network.layouts
    task, layout, *_ = network.floors[index := int(rng.integers(1, len(layouts)))]
    level, k, kind = task.level, len(layout), rng.random()
    if level.anywhere:
        offered = spots(task.on(network.floors[0].task.points), 200)
    else:
        offered = task.given.take(np.setdiff1d(task.given.site, layout.site))
    open_k = level.priced and level.k_min != level.k_max
    fewest, most = (max(level.k_min, level.kept), most_facilities(task, level.k_max)) if open_k else (k, k)
    if len(offered) and (kind > 0.2 or k == fewest):
        entering = offered.take(rng.integers(len(offered), size=1))
        layout = layout.beside(entering) if level.anywhere else task.given.take(np.append(layout.site, entering.site))
    standing = (layout.site >= 0) & (layout.site < level.existing)
    closable = np.flatnonzero(~standing[:k] | (standing.sum() > level.kept))
    if len(layout) > fewest and (len(layout) > most or kind < 0.7) and len(closable):
        layout = layout.take(np.delete(np.arange(len(layout)), rng.choice(closable)))
    layouts[index] = layout if len(layout) <= max(most, k) else layouts[index]
    return layouts


def descended(ladder: Ladder, best: Network, budget: Budget, *, thorough: bool) -> Network:
    """Sweep while that helps."""
    for turn in range(30):
        if budget.interrupted.is_set() or (turn > 1 and budget.over):
            break
        found, _ = swept(ladder, best.layouts, best.tolls, budget.part(0.25), thorough=thorough and turn == 1)
        gained = found.worth < best.worth._replace(value=best.worth.value - 2e-4 * abs(best.worth.value), money=-np.inf)
        best = min(best, found, key=lambda each: each.worth)
        doing(f"Placing all levels together: {abs(best.worth.value):,.7g}")
        if not gained and (turn or not thorough):
            break
    return best


def searched(ladder: Ladder, best: Network, budget: Budget) -> Network:
    """Shake the hubs and descend, keeping what helps."""
    idle, patience = 0, 25 * budget.effort
    while not budget.over and (budget.timed or idle < patience):
        part = budget.part(min(1, 0.02 * budget.size / budget.left))
        found, _ = swept(ladder, shaken(best, ladder.rng), None, part, thorough=False)
        if found.worth[:2] <= best.worth[:2] and found.worth.value < best.worth.value + 0.01 * abs(best.worth.value):
            found = descended(ladder, found, part, thorough=False)
        idle = 0 if found.worth[:3] < (*best.worth[:2], best.worth.value - 1e-9 * abs(best.worth.value)) else idle + 1
        best = min(best, found, key=lambda each: each.worth)
    return best


def choices(ladder: Ladder, best: Network) -> Iterator[list[Layout]] | None:
    """Every allowed set of hubs, where their sites are given, their loads are free and the sets are few."""
    levels = []
    for task, layout in zip(ladder.tasks[1:], best.layouts[1:], strict=True):
        level, m = task.level, len(task.given)
        sizes = range(max(level.k_min, level.kept), min(level.k_max or m, m) + 1) if level.priced else [len(layout)]
        if level.anywhere or level.below or level.loaded or sum(math.comb(m, k) for k in sizes) > MOST_CHOICES:
            return None
        sets = (np.array(each) for k in sizes for each in combinations(range(m), k))
        levels.append([task.given.take(each) for each in sets if (each < level.existing).sum() >= level.kept])
    small = math.prod(map(len, levels)) <= MOST_CHOICES and not ladder.tasks[0].level.anywhere
    return (list(each) for each in product(*levels)) if small else None


def enumerated(
    ladder: Ladder, best: Network, sets: Iterator[list[Layout]], budget: Budget
) -> tuple[Network, float | None]:
    """The best over these sets of hubs, and a bound: each gets a glance, and the hopeful ones a full search."""
    sign, glances = -1 if ladder.objective == "coverage" else 1, []

    def tried(layouts: list[Layout], part: Budget) -> tuple[float, list[Layout]]:
        nonlocal best
        found, lowest = swept(ladder, layouts, None, part, thorough=True, levels=1)
        best = min(best, found, key=lambda each: each.worth)
        fixed = sum(floor.task.level.fixed_costs(floor.layout.site).sum() for floor in found.floors[1:])
        return -np.inf if lowest is None else sign * lowest + fixed * (ladder.objective == "total"), found.layouts

    for hubs in sets:
        if budget.interrupted.is_set() or (budget.timed and budget.over):
            return best, None
        glances.append(tried([best.layouts[0], *hubs], Budget(3e6, interrupted=budget.interrupted, whole=budget)))
    glances.sort(key=lambda glance: glance[0])
    bound = best.worth.value
    for lowest, layouts in glances:
        if lowest < best.worth.value - 1e-7 * abs(best.worth.value) and not budget.over:
            lowest = max(lowest, tried(layouts, budget.part(0.2))[0])
        bound = min(bound, lowest)
    return best, sign * bound if np.isfinite(bound) else None
