"""Give every row its facilities within their loads, under the true cost."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Bools, Floats, Ints, sums_by
from facilityclust.compiled import kernel
from facilityclust.cost.checked import BLOCK
from facilityclust.parallel import chunks, spread
from facilityclust.search.allot import Allotment, in_shares, whole
from facilityclust.search.anneal import Start, anneal
from facilityclust.search.budget import Budget
from facilityclust.search.loads import Loads
from facilityclust.search.pairs import Lists
from facilityclust.search.rules import Rules
from facilityclust.solve.capacity.terms import Terms
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Layout, Lines, Task

CHOICES = 4
"""How many facilities each row is offered at a time."""
ROWS_EACH = 250
"""Past this many rows to a facility, tolls are first found on a summary, and only rows near a border may move."""


class Rank(NamedTuple):
    """How good an allocation is. Lower is better."""

    misfit: float
    """The load by which facilities are out of bounds, or that is left out although it must be served."""
    unserved: int
    total: float
    """By the terms, with fixed costs divided by the rate."""


@dataclass(frozen=True, eq=False)
class Allocation:
    layout: Layout
    lines: Lines
    toll: Floats
    rank: Rank
    crowded: Bools
    """For each line, whether it is left out although a facility could serve it, had it the room."""


def loads_of(task: Task, layout: Layout) -> Loads:
    level = task.level
    return Loads(task.points.loads, level.capacities(layout.site), level.min_load, level.split)


def allocate(
    task: Task, layout: Layout, terms: Terms, budget: Budget, rng: np.random.Generator, toll: Floats | None = None,
    *, split: bool = False, home: Ints | None = None,
) -> Allocation:  # fmt: skip
    """The cheapest allocation in shares if `split`; else that rounded to whole rows, and improved.

    `toll` is a guess at the price of room. With a `home` for each row, no other facility counts as cheaper.
    """
    k, n, loads = len(layout), len(task.points), loads_of(task, layout)
    if toll is None and home is None and n > 2 * ROWS_EACH * k:
        few = task.on(summarise(task.points, ROWS_EACH * k // 3, real=True).points)
        toll = None if few.points is task.points else allocate(few, layout, terms, budget, rng, split=True).toll
    banded = toll is not None and n > ROWS_EACH * k
    offer, toll = _Offers(task, layout, terms, home), np.zeros(k) if toll is None else toll
    shared = None
    for turn in range(60):
        if not offer.widen(toll, shared, 3**turn * ROWS_EACH * k / n if banded else 3):
            break
        shared = in_shares(offer.options, loads, toll)
        toll = shared.toll
        budget.spend(shared.work + n * (2 * k + 200))
    assert shared is not None
    found = shared
    if not split:
        found = whole(offer.options, loads, shared)
        budget.spend(found.work)
        if found.misfit or found.total > shared.total * (1 + 1e-5):
            found = _shuffled(offer, loads, found, budget, rng)
    return judged(task, layout, terms, found.row, np.where(found.facility < k, found.facility, -1), found.share, toll)


def judged(
    task: Task, layout: Layout, terms: Terms, row: Ints, facility: Ints, share: Floats, toll: Floats
) -> Allocation:
    """The allocation with these lines, under the true cost."""
    points, k = task.points if len(row) == len(task.points) else task.points.take(row), len(layout)
    cost = task.cost.paired(layout.places, np.arange(k)[:, None], points, facility)[:, 0]
    charged, left = terms.charged(cost, points.weight), facility < 0
    crowded, unreached = left.copy(), 0
    if left.any():
        cheapest = task.cost.nearest(layout.places, points.take(left)).cost[0]
        crowded[left] = np.isfinite(terms.charged(cheapest, points.weight[left]) if terms.leave else cheapest)
        unreached = int(np.isinf(cheapest).sum())
    carried = sums_by(facility + 1, share * points.loads, k + 1)[1:]
    misfit = abs(loads_of(task, layout).misfit(carried)).sum()
    total = (share * np.where(left, 0, charged)).sum() + task.prices(layout).sum()
    if terms.leave is None:
        misfit += (share * np.maximum(points.loads, 1e-9 * points.loads.mean() + 1e-300))[crowded].sum()
    else:
        total, unreached = total + terms.leave * (share * points.weight)[left].sum(), 0
    return Allocation(
        layout, Lines(row, facility, share, cost), toll, Rank(float(misfit), unreached, float(total)), crowded
    )


class _Offers:
    """The facilities that each row may take. They grow until the tolls make no other one cheaper."""

    def __init__(self, task: Task, layout: Layout, terms: Terms, home: Ints | None) -> None:
        self.task, self.layout, self.terms, self.home = task, layout, terms, home
        self.keys, self.costs = np.empty(0, np.int64), np.empty(0)
        self.parts = chunks(len(task.points), max(BLOCK // len(layout), 256))
        self.kept: dict[int, Floats] = {}

    def _block(self, part: slice) -> Floats:
        """Rows × facilities."""
        if part.start in self.kept:
            return self.kept[part.start]
        points = self.task.points.take(part)
        costs = self.terms.charged(self.task.cost.matrix(self.layout.places, points), points.weight).T.copy()
        if self.home is not None:
            own = np.flatnonzero(self.home[part] >= 0)
            own = own[np.isfinite(costs[own, self.home[part][own]])]
            at_home = costs[own, self.home[part][own]]
            costs[own] = np.maximum(
                costs[own], (at_home * 1.001 + 1e-6 * at_home.mean() + 1e-300)[:, None] if len(own) else 0
            )
            costs[own, self.home[part][own]] = at_home
        if len(self.task.points) * len(self.layout) <= 30_000_000:
            self.kept[part.start] = costs
        return costs

    def widen(self, toll: Floats, shared: Allotment | None, band: float) -> bool:
        """Add each row's cheapest at these tolls; all but a `band` of the rows get one. False if none is better."""
        points, k = self.task.points, len(self.layout)
        n, load, width = len(points), points.loads, min(CHOICES, k)
        facility, cost, dearest = np.empty((n, width), np.int64), np.empty((n, width)), np.empty(n)
        spread(
            lambda part: _cheapest(self._block(part), load[part], toll, facility[part], cost[part], dearest[part]),
            self.parts,
        )
        if shared is None:
            self.beyond = self.terms.left_out(points, dearest, 0.0)
        facility, cost = np.column_stack([facility, np.full(n, k)]), np.column_stack([cost, self.beyond])
        priced = cost + load[:, None] * np.append(toll, 0)[facility]
        lowest = priced.min(axis=1)
        if shared is not None:
            pays = shared.cost + load[shared.row] * np.append(toll, 0)[shared.facility]
            better = lowest[shared.row] < pays - 1e-9 * (abs(pays) + abs(shared.cost))
            if not better.any() and not (shared.misfit and band < 3):
                return False
        wanted = np.isfinite(cost)
        if band < 1:
            regret = (priced - lowest[:, None]) / np.maximum(load, 1e-300)[:, None]
            wanted &= regret <= np.quantile(np.partition(regret, 1, axis=1)[:, 1], band, method="lower")
            wanted[:, -1] |= wanted.sum(axis=1) > 1
        keys = np.append(self.keys, (np.arange(n)[:, None] * (k + 1) + facility)[wanted])
        self.keys, first = np.unique(keys, return_index=True)
        self.costs = np.append(self.costs, cost[wanted])[first]
        start = np.searchsorted(self.keys, np.arange(n + 1) * (k + 1))
        self.options = Lists(start, (self.keys % (k + 1)).astype(np.uint32), self.costs)
        return True


@kernel
def _cheapest(costs: Floats, load: Floats, toll: Floats, facility: Ints, cost: Floats, dearest: Floats) -> None:
    """Each row's few cheapest facilities with the tolls, and their costs without; and its dearest finite cost."""
    width = facility.shape[1]
    priced = np.empty(width)
    for i in range(len(costs)):
        dearest[i] = 0.0
        for at in range(width):
            priced[at], cost[i, at], facility[i, at] = np.inf, np.inf, 0
        for j in range(len(toll)):
            own, at = costs[i, j] + load[i] * toll[j], width - 1
            dearest[i] = max(dearest[i], costs[i, j] if costs[i, j] < np.inf else 0.0)
            if own < priced[at]:
                while at and own < priced[at - 1]:
                    priced[at], cost[i, at], facility[i, at] = priced[at - 1], cost[i, at - 1], facility[i, at - 1]
                    at -= 1
                priced[at], cost[i, at], facility[i, at] = own, costs[i, j], j


def _shuffled(offer: _Offers, loads: Loads, found: Allotment, budget: Budget, rng: np.random.Generator) -> Allotment:
    """Anneal the rows among their facilities: warm if they do not fit, and else only to fill the gaps."""
    k, n, options = len(loads.room), len(loads.load), offer.options
    lists = options.transposed(k + 1).among(np.arange(k))
    served = found.facility < k
    usual = max(found.cost[served].mean() if served.any() else 0.0, 1e-12 * offer.beyond.mean())
    hard = found.misfit or (offer.terms.leave is None and not served[np.diff(options.start) > 1].all())
    heats = [0.5 * usual, 0.02 * offer.beyond.mean()] if hard else [(0.2 if n < 60 * k else 0.003) * usual] * 2
    starts = [Start(np.arange(k), found.facility, heat) for heat in heats]
    work = Budget(min(n * (1e6 if hard else 5e4), 2e9 if hard else 2e8) * budget.effort, interrupted=budget.interrupted)
    plans = anneal(lists, offer.beyond, loads, Rules.exactly(k, k), starts, min(heats) / 20, work, rng, pinned=True)
    budget.spend(work.spent)
    for _, site in plans:
        cost = offer.costs[np.searchsorted(offer.keys, np.arange(n) * (k + 1) + site).clip(max=len(offer.keys) - 1)]
        other = found._replace(facility=site, cost=np.where(site < k, cost, offer.beyond), misfit=0.0)
        found = min(found, other, key=lambda each: (each.misfit, each.total))
    return found
