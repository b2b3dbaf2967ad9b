"""The lowest total on given sites, however many the pairs."""

from weakref import WeakKeyDictionary

import numpy as np

from facilityclust.progress import doing
from facilityclust.search.budget import Budget
from facilityclust.solve.discrete import descend, search
from facilityclust.solve.market import Market
from facilityclust.solve.relocate import settled
from facilityclust.solve.stand_ins import stand_ins
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Cover, Layout, Task

LISTED_PAIRS = 60_000_000
"""The most pairs that the lists of one search hold. Past it the search runs on summaries, and proves nothing."""
PLUGIN_PAIRS = 1_000_000_000
"""Likewise, the most costs that a plugin is asked for to build those lists."""

_WHOLE: WeakKeyDictionary[Task, Market] = WeakKeyDictionary()


def affordable_pairs(task: Task, k: int) -> float:
    """The most sites × points for a search. A point lists about 3.5 / k of the sites."""
    pairs = LISTED_PAIRS * max(1, k / 3.5)
    return pairs if task.cost.norm is not None else min(pairs, PLUGIN_PAIRS)


def market_for(task: Task, start: Layout | None, ks: tuple[int, int], k: int) -> tuple[Market, bool]:
    """The market of the given sites for about k facilities, and whether it is whole or summarised."""
    points, given, pairs = task.points, task.given, affordable_pairs(task, k)
    if len(points) * len(given) <= pairs or not (points.located and given.places.located):
        # One market serves every step of a task, since it keeps a plugin's costs.
        if task not in _WHOLE:
            _WHOLE[task] = Market(task, given, *ks)
        return _WHOLE[task].for_counts(*ks), True
    width = min(len(given), max(int((pairs / 40) ** 0.5), 3 * k))
    few = summarise(points, max(int(min(pairs / 8 / width, 200_000)), 4 * k), real=True).points
    if width < len(given):
        spots = summarise(few, width, real=True).points
        near = task.cost.in_space(points.earth).nearest(given.places, spots).site[0]
        needed = np.arange(task.level.existing) if start is None else start.site
        given = given.take(np.unique(np.concatenate([near, needed, np.arange(task.level.existing), np.arange(ks[0])])))
    return Market(task.on(few), given, *ks), False


def opened_in(market: Market, layout: Layout) -> np.ndarray:
    """Where a layout's given sites stand in a market."""
    return np.flatnonzero(np.isin(market.offered.site, layout.site))


def cheapest_on_sites(
    task: Task, start: Layout, ks: tuple[int, int], cover: Cover | None, budget: Budget,
    rng: np.random.Generator, *, thorough: bool,
) -> tuple[Layout, float | None]:  # fmt: skip
    """A layout no worse than `start`, and a bound. Unless `thorough` it is only the descent from there."""
    rate = task.level.rate

    def report(total: float, bound: float) -> None:
        proof = f", at most {100 * (total / bound - 1):.3g}% above the best possible" if whole and bound > 0 else ""
        doing(f"{'Searching' if thorough else 'Bounding'}: total {rate * total:,.7g}{proof}")

    own, whole = market_for(task, start, ks, len(start))
    if whole:
        opened = opened_in(own, start)
        if not thorough:
            opened = descend(own, opened, cover, budget)
        elif task.cost.norm is None or cover or task.level.priced or task.level.existing:
            # Such a start is rough, and the search needs lists that fit a good plan.
            opened = descend(own, opened, cover, budget, 2)
        found, bound = search(own, opened, cover, budget if thorough else budget.part(0.3), rng, report)
        return own.layout(found if thorough or (cover and cover.spare) else opened), bound

    def improve(few: Task, layout: Layout, cover: Cover | None, part: Budget) -> Layout:
        summarised = Market(few, own.offered, *ks)
        opened = descend(summarised, opened_in(summarised, layout), cover, part, 2 if thorough else 50)
        return summarised.layout(search(summarised, opened, cover, part, rng, report)[0] if thorough else opened)

    found = stand_ins(task, own.points, start, cover, budget.part(0.8), improve)
    fine = task.on(summarise(task.points, max(100_000, 20 * len(found)), real=True).points)
    return min(settled(fine, found, 1e-6), found, key=lambda each: task.merit(each, cover)), None
