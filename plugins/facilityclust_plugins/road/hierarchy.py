"""A contraction hierarchy (Geisberger, Sanders, Schultes and Delling, 2008).

Vertices are taken out one by one, and shortcuts keep the times between the rest. Every quickest
route then climbs in that order and falls again, which leaves few vertices to search.
"""

from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from facilityclust import kernel
from facilityclust_plugins.road.graph import Arcs, Floats, Ints

SETTLED = 20
"""How far a search for routes that spare shortcuts may go, for each neighbour. A needless shortcut changes no time.

A fixed limit fails on a large grid, where needless shortcuts breed more.
"""
DEPTH, SLACK = 0.25, 0.1
"""In shortcuts for each arc removed: the price of a level of depth, and how far a vertex may jump the queue."""
OUT, IN = 0, 1


class Ladder(NamedTuple):
    """Each vertex's arcs to higher vertices, or those from them. Vertices are numbered by rank."""

    starts: Ints
    higher: Ints
    minutes: Floats


def contract(arcs: Arcs) -> tuple[Ints, Ladder, Ladder]:
    """Each vertex's rank; the arcs that lead up; and those that lead down."""
    rank, ends, minutes = _contract(*arcs)
    tail, head = rank[ends].T

    def ladder(low: Ints, high: Ints) -> Ladder:
        own = np.flatnonzero(low < high)
        own = own[np.argsort(low[own])]
        return Ladder(np.append(0, np.bincount(low[own], minlength=len(rank)).cumsum()), high[own], minutes[own])

    return rank, ladder(tail, head), ladder(head, tail)


@kernel
def _contract(tail: Ints, head: Ints, given: Floats, size: int) -> tuple[Ints, Ints, Floats]:
    """The ranks, and the ends and minutes of all arcs and shortcuts.

    Each arc is in two linked lists: that of its tail's arcs OUT, and that of its head's arcs IN.
    """
    first, count = np.full((size, 2), -1), 0
    ends, after, minutes = np.empty((0, 2), np.int64), np.empty((0, 2), np.int64), np.empty(0)
    rank, depth, best = np.empty(size, np.int64), np.zeros(size), np.full(size, np.inf)
    wanted = [(tail[arc], head[arc], given[arc]) for arc in range(len(tail)) if tail[arc] != head[arc]]
    degree = np.bincount(np.append(tail, size)) + np.bincount(np.append(head, size))
    growth = 0.25 * (degree - 2)
    queue = [(growth[vertex], vertex) for vertex in range(size)]
    heapify(queue)
    heap, touched, via = [(0.0, 0)], np.empty(size, np.int64), np.full(size, -1.0)
    while queue:
        if count + len(wanted) > len(minutes):
            more = np.empty((count + 2 * len(wanted), 2), np.int64)
            ends, after, minutes = np.vstack((ends, more)), np.vstack((after, more)), np.append(minutes, more[:, 0])
        for start, end, time in wanted:
            arc = first[start, OUT]
            while arc >= 0 and ends[arc, IN] != end:
                arc = after[arc, OUT]
            if arc >= 0:
                minutes[arc] = min(minutes[arc], time)
                continue
            ends[count, OUT], ends[count, IN], minutes[count] = start, end, time
            after[count, OUT], after[count, IN] = first[start, OUT], first[end, IN]
            first[start, OUT] = first[end, IN] = count
            count += 1
        wanted.clear()
        vertex = heappop(queue)[1]
        # Whatever adds few arcs goes first, but evenly over the map. The last count is a cheap first test.
        bar = (queue[0][0] if queue else np.inf) + SLACK - DEPTH * depth[vertex]
        if growth[vertex] <= bar:
            removed = _shortcuts(vertex, first, after, ends, minutes, best, via, touched, heap, wanted)
            growth[vertex] = len(wanted) / max(removed, 1)
        if growth[vertex] > bar:
            heappush(queue, (growth[vertex] + DEPTH * depth[vertex], vertex))
            wanted.clear()
            continue
        rank[vertex] = size - 1 - len(queue)
        _detach(vertex, first, after, ends, depth)
    return rank, ends[:count], minutes[:count]


@kernel
def _shortcuts(
    vertex: int, first: Ints, after: Ints, ends: Ints, minutes: Floats, best: Floats, via: Floats, touched: Ints,
    heap: list[tuple[float, int]], wanted: list[tuple[int, int, float]],
) -> int:  # fmt: skip
    """Add to `wanted` the shortcuts that must replace a vertex, and count its arcs.

    `via` holds the time through the vertex to each neighbour that no other route is known to match.
    """
    arcs, into = 0, first[vertex, IN]
    while into >= 0:
        start, open_ends, limit, out = ends[into, OUT], 0, 0.0, first[vertex, OUT]
        while out >= 0:
            arcs += into == first[vertex, IN]
            if ends[out, IN] != start:
                via[ends[out, IN]] = minutes[into] + minutes[out]
                open_ends, limit = open_ends + 1, max(limit, minutes[into] + minutes[out])
            out = after[out, OUT]
        heap.clear()
        heap.append((0.0, start))
        best[start], touched[0], seen, steps = 0.0, start, 1, SETTLED * (1 + open_ends)
        while open_ends and heap and steps:
            time, here = heappop(heap)
            if time > best[here]:
                continue
            steps, arc = steps - 1, first[here, OUT]
            while arc >= 0:
                there, later = ends[arc, IN], time + minutes[arc]
                if later <= limit and later < best[there] and there != vertex:
                    if best[there] == np.inf:
                        touched[seen] = there
                        seen += 1
                    best[there] = later
                    heappush(heap, (later, there))
                    if later <= via[there]:
                        via[there], open_ends = -1.0, open_ends - 1
                arc = after[arc, OUT]
        for index in range(seen):
            best[touched[index]] = np.inf
        out = first[vertex, OUT]
        while out >= 0:
            end = ends[out, IN]
            if via[end] >= 0:
                wanted.append((start, end, via[end]))
            via[end], out = -1.0, after[out, OUT]
        arcs, into = arcs + 1, after[into, IN]
    return arcs


@kernel
def _detach(vertex: int, first: Ints, after: Ints, ends: Ints, depth: Floats) -> None:
    """Take a vertex's arcs out of its neighbours' lists."""
    for side in range(2):
        arc, far = first[vertex, side], 1 - side
        while arc >= 0:
            other = ends[arc, far]
            depth[other] = max(depth[other], depth[vertex] + 1)
            before = first[other, far]
            if before == arc:
                first[other, far] = after[arc, far]
            else:
                while after[before, far] != arc:
                    before = after[before, far]
                after[before, far] = after[arc, far]
            arc = after[arc, side]
