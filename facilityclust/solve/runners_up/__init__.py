"""For each facility on a given site, the best sites to take its place, and what each would cost more."""

from collections.abc import Sequence

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.model.solution import RunnersUp, Solution
from facilityclust.progress import doing
from facilityclust.search.budget import Budget
from facilityclust.solve.hubs.network import Floor, Ladder
from facilityclust.solve.runners_up.shortlist import shortlisted
from facilityclust.solve.runners_up.swaps import Fault, Swaps
from facilityclust.solve.standing import floors_of, ladder_of
from facilityclust.solve.task import Task

RANKS = 3
PAIRS, PLUGIN_PAIRS, RUGGED_PAIRS = 1e7, 2e6, 3e4
"""The costs that one step may ask for: of a formula of distance, of any other model, and of a rugged one."""
REROUTING = 1e8
"""The work allowed for assigning all rows afresh, where loads or hubs make that better than moving them singly."""

FAULTS = {
    Fault.NO_HUB: "it reaches no hub",
    Fault.UNSERVED: "it leaves rows unserved",
    Fault.LIMIT: "it breaks the limit",
    Fault.LOAD: "the load does not fit",
}


def runners_up(solution: Solution, rows: Ints | None, tasks: Sequence[Task]) -> list[RunnersUp]:
    """Those of each level that has given sites to spare, and counts toward the value."""
    levels = solution.problem.levels[: None if solution.objective == "total" else 1]
    if all(level.anywhere for level in levels):
        return []
    doing("Ranking the runner-up sites")
    ladder = ladder_of(tasks)
    floors = floors_of(solution, rows, ladder)
    return [
        _of_level(ladder, floors, index)
        for index, (task, layout, _, _) in enumerate(floors[: len(levels)])
        if not task.level.anywhere and len(task.given) > len(layout)
    ]


def _of_level(ladder: Ladder, floors: Sequence[Floor], index: int) -> RunnersUp:
    task, layout, lines, _ = floors[index]
    level, k = task.level, len(layout)
    pairs = PAIRS if task.cost.norm else RUGGED_PAIRS if task.cost.model.rugged else PLUGIN_PAIRS
    swaps = Swaps(floors[index:], ladder.onward(index, [each.layout.places for each in floors]), pairs)
    sites, every = np.delete(task.given.site, layout.site), np.arange(k)
    levels = [each.task.level for each in floors]
    plain = swaps.free and not index and not any(each.loaded for each in levels)
    tries = 0 if plain else _tries(floors, k)
    count, sampled = max(RANKS, tries), False
    # Rows must be sorted where they compete for room, and each swap has to be ranked.
    if whole := len(sites) * (len(lines.row) * (4 if level.loaded else 1) + 20 * k) <= pairs:
        best = list(np.sort(swaps.of_all(sites, every).T)[:, :count])
    else:
        best, sampled = shortlisted(swaps, sites, every, count, pairs)
    if tries:
        best = [_rerouted(ladder, floors, index, facility, own) for facility, own in enumerate(best)]
    facility, found = every.repeat(min(RANKS, len(sites))), np.concatenate([own[:RANKS] for own in best])
    existing = layout.site < level.existing
    closes = existing[facility] & (found["site"] >= level.existing) & (existing.sum() <= level.kept)
    hosts = np.isin(facility, floors[index + 1].layout.site if floors[index + 1 :] and levels[index + 1].below else [])
    notes = [
        "; ".join(
            [text for flag, text in FAULTS.items() if fault & flag]
            + ["it closes more than max_closures allows"] * closure
            + ["the hub on this facility would have to stay"] * host
            + ["estimated on a sample of the rows"] * sampled
        )
        for fault, closure, host in zip(found["fault"].tolist(), closes.tolist(), hosts.tolist(), strict=True)
    ]
    return RunnersUp(
        index, facility, task.given.places.take(found["site"]), found["extra"].copy(), notes, plain and whole
    )


def _tries(floors: Sequence[Floor], k: int) -> int:
    """For how many swaps of each facility all rows can be assigned afresh."""
    levels = [each.task.level for each in floors]
    if any(level.below or not level.refine for level in levels) or floors[0].task.cost.model.rugged:
        return 0
    each = sum(
        (2e6 + 1e4 * len(task.points) if task.level.loaded else 3e5 + 50 * len(task.points) * len(layout))
        * max(len(task.periods) * task.level.loaded, 1)
        for task, layout, _, _ in floors
    )
    return min(int(REROUTING / each / k), 12)


def _rerouted(ladder: Ladder, floors: Sequence[Floor], index: int, facility: int, swaps: np.ndarray) -> np.ndarray:
    """The swaps in their new order, with the outcome of a fresh assignment wherever that is the better one."""
    layouts, worth, swaps = [each.layout for each in floors], ladder.network(floors, 0.0).worth, swaps.copy()
    for at in range(min(len(swaps), _tries(floors, len(layouts[index])))):
        opened = floors[index].layout.site.copy()
        opened[facility] = swaps["site"][at]
        layouts[index] = floors[index].task.given.take(opened)
        found = ladder.routed(layouts, Budget(0, effort=1e-3), [each.toll for each in floors]).worth
        outcome = (0, found.value - worth.value, found.money - worth.money, opened[facility])
        if not found.broken and found.unserved <= worth.unserved and outcome < swaps[at].item():
            swaps[at] = outcome
    return np.sort(swaps)
