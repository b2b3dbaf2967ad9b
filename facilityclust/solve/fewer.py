"""Plans with fewer facilities than a limit needs, to show what each one adds."""

from collections.abc import Iterator

import numpy as np

from facilityclust.search.budget import Budget
from facilityclust.search.cover.missed import Attempt
from facilityclust.solve.cheapest import opened_in
from facilityclust.solve.market import Market
from facilityclust.solve.reach.arena import Arena, covering_of
from facilityclust.solve.relocate import spots
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Layout, Task

STEPS = 30
"""The most values of k that are tried."""


def fewer(task: Task, layout: Layout, budget: Budget, rng: np.random.Generator) -> Iterator[Layout]:
    """Downward from the layout's size, closing the facilities that cover least.

    Under `coverage` the rest then move to cover more. Otherwise they stay, so that the total never falls.
    """
    level, k, moves = task.level, len(layout), task.level.objective == "coverage"
    assert level.limit is not None
    ks = np.unique(np.linspace(max(level.k_min, level.kept), k, STEPS + 1).round().astype(int))[-2::-1]
    if not len(ks):
        return
    market = Arena(task, budget, rng).whole(level.limit, k) if moves else None
    if market:
        opened = opened_in(market, layout)
    else:
        few = task.on(summarise(task.points, max(3000, 10 * k), real=True).points)
        offered = layout.beside(spots(few, 150)) if moves and level.anywhere else layout
        market = Market(few, offered, k, k)
        opened = market.position[:k]
    covering = covering_of(market, level.limit)
    for count in ks.tolist():
        attempt = Attempt(covering.for_count(count), opened, rng)
        if moves:
            attempt.descend(budget)
        yield market.layout(opened := attempt.opened)
