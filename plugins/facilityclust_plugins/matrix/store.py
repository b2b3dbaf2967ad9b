"""Costs by site and point: an array where most pairs are given, and sorted lists where few are.

Sites and points are numbered as in the table, and -1 is one that the table lacks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust import kernel

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Codes = NDArray[np.int32]

SMALL = 1 << 20
"""Up to this many cells, even a sparse table is kept as an array."""


class Dense(NamedTuple):
    """The last row and column are infinite, and so answer for -1."""

    cost: Floats

    def block(self, sites: Ints, points: Ints) -> Floats:
        return _gathered(self.cost, sites, points)

    def reached(self, sites: Ints) -> NDArray[np.bool_]:
        """For each point, and last for -1, whether any of these sites has a cost to it."""
        return np.logical_or.reduce(np.isfinite(self.cost)[sites])

    def complete(self, sites: Ints, points: Ints) -> bool:
        """Whether each of these sites has a cost to each of these points."""
        return sites.min() >= 0 and all(self.cost[site, points].max() < np.inf for site in sites)


class Sparse(NamedTuple):
    """Site s has the entries from `start[s]` to `start[s + 1]`, in the order of their points."""

    start: Ints
    point: Codes
    cost: Floats
    width: int

    def block(self, sites: Ints, points: Ints) -> Floats:
        order = np.argsort(points)
        return _joined(self.start, self.point, self.cost, sites, points[order], order)

    def reached(self, sites: Ints) -> NDArray[np.bool_]:
        chosen = np.isin(np.arange(len(self.start) - 1), sites).repeat(np.diff(self.start))
        return np.bincount(self.point[chosen], minlength=self.width + 1) > 0

    def complete(self, sites: Ints, points: Ints) -> bool:
        return sites.min() >= 0 and all(self.block(site, points).max() < np.inf for site in sites[:, None])


Costs = Dense | Sparse


def stored(site: Codes, point: Codes, cost: Floats, height: int, width: int) -> tuple[Costs, int | None]:
    """The costs, and an entry whose pair has another cost too, if there is one."""
    if height * width <= max(SMALL, 3 * int((cost < np.inf).sum())):
        array, cell = np.full((height + 1, width + 1), np.inf), site.astype(np.int64) * (width + 1) + point
        array.put(cell, cost)
        return Dense(array), _first(np.flatnonzero(array.take(cell) != cost))
    cell = site.astype(np.int64) * width + point
    order = np.argsort(cell)
    again, cost = np.diff(cell[order], prepend=-1) == 0, cost[order]
    clash = _first(order[again & (cost != np.roll(cost, 1))])
    kept = ~again & (cost < np.inf)
    start = np.append(0, np.bincount(site[order[kept]], minlength=height).cumsum())
    return Sparse(start, point[order[kept]], cost[kept], width), clash


def _first(entries: Ints) -> int | None:
    return int(entries.min()) if len(entries) else None


@kernel
def _gathered(cost: Floats, sites: Ints, points: Ints) -> Floats:
    block = np.empty((len(sites), len(points)))
    for i in range(len(sites)):
        row = cost[sites[i]]
        for j in range(len(points)):
            block[i, j] = row[points[j]]
    return block


@kernel
def _joined(start: Ints, point: Codes, cost: Floats, sites: Ints, wanted: Ints, column: Ints) -> Floats:
    """`wanted` is sorted, and `column` says where each goes. Whichever list is behind leaps to the other."""
    block = np.full((len(sites), len(wanted)), np.inf)
    for i in range(len(sites)):
        if sites[i] < 0:
            continue
        at, end, j = start[sites[i]], start[sites[i] + 1], 0
        while at < end and j < len(wanted):
            if point[at] == wanted[j]:
                block[i, column[j]] = cost[at]
                j += 1
            elif point[at] < wanted[j]:
                at = _leap(point, at + 1, end, wanted[j])
            else:
                j = _leap(wanted, j + 1, len(wanted), point[at])
    return block


@kernel
def _leap(values: Ints | Codes, low: int, high: int, least: int) -> int:
    """The first index from `low` whose value is at least `least`, or `high`."""
    if low < high and values[low] >= least:
        return low
    while low < high:
        middle = (low + high) // 2
        if values[middle] < least:
            low = middle + 1
        else:
            high = middle
    return low
