"""Greedy adding and dropping of sites, with lazy evaluation.

A site's gain only falls as others open, and its loss only rises as others close. So the site at the head of the queue
is the best if it is still ahead after a recount, and no other needs one.
"""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.solvers.covering.covering import Covering

TOLERANCE = 1e-9
"""The share by which two sums of the same weights may differ."""


def greedy_add(
    covering: Covering, opened: Ints, most: int, spare: Floats | float = 0.0, price: Floats | None = None
) -> Ints:
    """Open the site that covers most for its price, until `most` are open or no site is of use.

    The rows of a period count only while more than its `spare` is uncovered.
    """
    target = covering.target
    price = np.ones(covering.by_site.size) if price is None else price + TOLERANCE * price.max()
    lacking = covering.times - covering.counts(opened)
    left = np.where(lacking > 0, covering.weight, 0.0)
    uncovered = target.by_period(left, left > 0)
    short = uncovered > spare
    left[~short[target.period]] = 0
    gains = covering.site_sums(left) / price
    gains[opened] = 0
    useful = np.flatnonzero(gains > 0)
    queue = sorted(zip((-gains[useful]).tolist(), useful.tolist(), strict=True))
    sites = opened.tolist()
    while queue and len(sites) < most and short.any():
        _, site = heapq.heappop(queue)
        rows = covering.rows_of(site)
        gain = float((left[rows] / covering.times[rows]).sum() / price[site])
        if not gain:
            continue
        if queue and gain < -queue[0][0] * (1 - TOLERANCE):
            heapq.heappush(queue, (-gain, site))
            continue
        sites.append(site)
        lacking[rows] -= 1
        rows = rows[lacking[rows] == 0]
        uncovered -= target.by_period(left, rows)
        left[rows] = 0
        if (short & (uncovered <= spare)).any():
            short = uncovered > spare
            left[~short[target.period]] = 0
    return np.array(sites, np.int64)


def resized(covering: Covering, opened: Ints) -> Ints:
    """A plan of the covering's size, made from this one."""
    k = covering.rules.most
    if len(opened) == k:
        return opened
    if len(opened) > k:
        closed = islice(_closing_order(covering, opened, np.ones(covering.by_site.size)), len(opened) - k)
        return np.setdiff1d(opened, list(closed))
    opened = greedy_add(covering, opened, k)
    idle = np.setdiff1d(np.arange(k), opened)
    return np.append(opened, idle)[:k]


def within_ceiling(covering: Covering, opened: Ints, ceiling: float) -> Ints:
    """The plan, with sites closed until their prices add up to no more than the ceiling, or no more may close."""
    price = covering.rules.price
    spent = price[opened].sum()
    closed = []
    for site in _closing_order(covering, opened, price):
        if spent <= ceiling:
            break
        closed.append(site)
        spent -= price[site]
    return np.setdiff1d(opened, closed)


def _closing_order(covering: Covering, opened: Ints, price: Floats) -> Iterator[int]:
    """Again and again, the site whose closing uncovers least for its price. Free sites stay, as do those that must."""
    existing = covering.rules.existing
    closures = existing[opened].sum() - covering.rules.keep
    surplus = covering.counts(opened) - covering.times
    queue = [(0.0, site) for site in np.sort(opened[price[opened] > 0]).tolist()]
    while queue:
        _, site = heapq.heappop(queue)
        if existing[site] and closures <= 0:
            continue
        rows = covering.rows_of(site)
        loss = float(covering.weight[rows[surplus[rows] <= 0]].sum() / price[site])
        if queue and loss > queue[0][0]:
            heapq.heappush(queue, (loss, site))
            continue
        surplus[rows] -= 1
        if existing[site]:
            closures -= 1
        yield site
