"""Quickest times between joins, by RPHAST (Delling, Goldberg and Werneck, 2011).

A site climbs the hierarchy. One sweep then comes down, over only those vertices that lie above the
block's points, so the work follows the size of the block and not that of the network.
"""

from typing import NamedTuple

import numpy as np

from facilityclust import kernel
from facilityclust_plugins.road.graph import Floats, Ints, Links
from facilityclust_plugins.road.hierarchy import Ladder
from facilityclust_plugins.road.joins import SAME_KM, Joins

KEPT = 2_000_000
"""How many steps of climbs a thread remembers, at 16 bytes each."""


class Desk(NamedTuple):
    """One thread's scratch arrays, and the climbs that it remembers."""

    slot: Ints
    """Shape (2, vertices): a vertex's place in the sweep and in a climb; -1 between uses."""
    lists: Ints
    span: Ints
    """Where each vertex's climb starts and ends in `reached`; empty if it is not there."""
    reached: Ints
    minutes: Floats
    used: Ints


class Router:
    """Minutes on the road in one direction. Threads may share it."""

    def __init__(self, links: Links, up: Ladder, down: Ladder, *, outbound: bool) -> None:
        self._ladders = (up, down) if outbound else (down, up)
        # A trip to the site is one from it, on the same roads turned round.
        self._links = links if outbound else links._replace(
            pace=links.pace[:, ::-1].copy(), leave=links.arrive, arrive=links.leave
        )  # fmt: skip
        self._idle: list[Desk] = []

    def minutes(self, sites: Joins, points: Joins, most_off_km: float, off_pace: float) -> Floats:
        """Sites × points, with both ends' way to the road at `off_pace` minutes a km."""
        try:
            desk = self._idle.pop()
        except IndexError:
            size = len(self._ladders[0].starts) - 1
            desk = Desk(
                np.full((2, size), -1), np.empty((4, size), np.int64), np.zeros((size, 2), np.int64),
                np.empty(KEPT + size, np.int64), np.empty(KEPT + size), np.zeros(1, np.int64),
            )  # fmt: skip
        found = _block(self._links, *self._ladders, sites, points, float(most_off_km), float(off_pace), desk)
        self._idle.append(desk)
        return found


@kernel
def doors(links: Links, joins: Joins, leaving: bool, most_off_km: float, off_pace: float) -> tuple[Ints, Floats]:
    """For each place, the two vertices by which trips leave it or come to it, and the minutes between."""
    vertex, minutes = np.empty((len(joins.link), 2), np.int64), np.empty((len(joins.link), 2))
    own = links.leave if leaving else links.arrive
    for i, link in enumerate(joins.link):
        off = joins.off_km[i] * off_pace if joins.off_km[i] <= most_off_km else np.inf
        for end in range(2):
            km = links.km[link] - joins.along_km[i] if end else joins.along_km[i]
            vertex[i, end] = links.through[link, end] if km and links.through[link, end] >= 0 else own[link, end]
            minutes[i, end] = off + km * links.pace[link, 1 - end if leaving else end] if km else off
    return vertex, minutes


@kernel
def _block(
    links: Links, up: Ladder, down: Ladder, sites: Joins, points: Joins, most_off_km: float, off_pace: float, desk: Desk
) -> Floats:
    source, to_source = doors(links, sites, True, most_off_km, off_pace)
    target, from_target = doors(links, points, False, most_off_km, off_pace)
    slot, order = desk.slot[0], desk.lists[0]
    count = _above(down, target.ravel(), slot, order, desk.lists[2], desk.lists[3])
    size = 0
    for place in range(count):
        size += down.starts[order[place] + 1] - down.starts[order[place]]
    # Unsigned indices spare numba its test for negative ones.
    arcs, length, door = np.empty((size, 2), np.uint32), np.empty(size), np.empty(target.shape, np.uint32)
    size = 0
    for place in range(count):
        for arc in range(down.starts[order[place]], down.starts[order[place] + 1]):
            arcs[size, 0], arcs[size, 1], length[size] = slot[down.higher[arc]], place, down.minutes[arc]
            size += 1
    for p in range(len(target)):
        door[p, 0], door[p, 1] = slot[target[p, 0]], slot[target[p, 1]]

    found, best = np.empty((len(source), len(target))), np.empty(count)
    for s in range(len(source)):
        best[:] = np.inf
        for end in range(2):
            if to_source[s, end] < np.inf:
                _climb(up, source[s, end], desk)
                for step in range(desk.span[source[s, end], 0], desk.span[source[s, end], 1]):
                    met = slot[desk.reached[step]]
                    if met >= 0:
                        best[met] = min(best[met], to_source[s, end] + desk.minutes[step])
        for arc in range(size):
            best[arcs[arc, 1]] = min(best[arcs[arc, 1]], best[arcs[arc, 0]] + length[arc])
        link = sites.link[s]
        for p in range(len(target)):
            time = min(best[door[p, 0]] + from_target[p, 0], best[door[p, 1]] + from_target[p, 1])
            if points.link[p] == link and max(sites.off_km[s], points.off_km[p]) <= most_off_km:
                ahead = points.along_km[p] - sites.along_km[s]
                direct = abs(ahead) * links.pace[link, 1 if ahead < 0 else 0] if abs(ahead) > SAME_KM else 0.0
                itself = ahead == 0 and sites.off_km[s] == points.off_km[p]
                time = 0.0 if itself else min(time, direct + (sites.off_km[s] + points.off_km[p]) * off_pace)
            found[s, p] = time
    for place in range(count):
        slot[order[place]] = -1
    return found


@kernel
def _climb(up: Ladder, vertex: int, desk: Desk) -> None:
    """Put on the desk the times from a vertex to all that lie above it, unless they are there."""
    if desk.span[vertex, 1]:
        return
    if desk.used[0] > len(desk.reached) - len(desk.span):
        desk.span[:], desk.used[0] = 0, 0
    slot, order, minutes = desk.slot[1], desk.reached[desk.used[0] :], desk.minutes[desk.used[0] :]
    desk.lists[1, 0] = vertex
    count = _above(up, desk.lists[1][:1], slot, order, desk.lists[2], desk.lists[3])
    minutes[:count] = np.inf
    minutes[count - 1] = 0.0
    for place in range(count - 1, -1, -1):
        for arc in range(up.starts[order[place]], up.starts[order[place] + 1]):
            higher = slot[up.higher[arc]]
            minutes[higher] = min(minutes[higher], minutes[place] + up.minutes[arc])
        slot[order[place]] = -1
    desk.span[vertex, 0], desk.span[vertex, 1] = desk.used[0], desk.used[0] + count
    desk.used[0] += count


@kernel
def _above(ladder: Ladder, seeds: Ints, slot: Ints, order: Ints, path: Ints, arcs: Ints) -> int:
    """List in `order` the seeds and all above them, each after those that it leads up to; `slot` is the inverse."""
    count = 0
    for seed in seeds:
        top = 0 if slot[seed] < 0 else -1
        path[0], arcs[0] = seed, ladder.starts[seed]
        while top >= 0:
            vertex, arc = path[top], arcs[top]
            while arc < ladder.starts[vertex + 1] and slot[ladder.higher[arc]] >= 0:
                arc += 1
            if arc < ladder.starts[vertex + 1]:
                arcs[top], top = arc + 1, top + 1
                path[top], arcs[top] = ladder.higher[arc], ladder.starts[ladder.higher[arc]]
            else:
                slot[vertex], order[count] = count, vertex
                count, top = count + 1, top - 1
    return count
