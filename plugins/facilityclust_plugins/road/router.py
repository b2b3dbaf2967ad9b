"""Quickest routes between joins, by RPHAST (Delling, Goldberg and Werneck, 2011).

A batch of sites climbs the hierarchy. One sweep then comes down, over only those vertices that lie above the
block's points, so the work follows the size of the block and not that of the network.
"""

from typing import NamedTuple

import numpy as np

from facilityclust import kernel, tight_kernel
from facilityclust_plugins.road.arcs import Links
from facilityclust_plugins.road.arrays import Floats, Indices, Ints
from facilityclust_plugins.road.hierarchy import Ladder
from facilityclust_plugins.road.joins import SAME_KM, Joins
from facilityclust_plugins.road.weights import Scale, measure_of, weigh

BATCH = 16
"""The sites that share one sweep, so that the processor's vector instructions serve several at once."""


class Scratch(NamedTuple):
    """One thread's arrays, with an entry for each vertex."""

    sweep_slot: Indices
    """Each vertex's place in the sweep; -1 between uses."""
    sweep_order: Indices
    climb_slot: Indices
    climb_order: Indices
    path: Indices
    next_arc: Ints

    @classmethod
    def sized(cls, vertices: int) -> "Scratch":
        return cls(
            sweep_slot=np.full(vertices, -1, np.int32),
            sweep_order=np.empty(vertices, np.int32),
            climb_slot=np.full(vertices, -1, np.int32),
            climb_order=np.empty(vertices, np.int32),
            path=np.empty(vertices, np.int32),
            next_arc=np.empty(vertices, np.int64),
        )


class Doors(NamedTuple):
    """For each place, the two vertices by which trips leave it or come to it, and the weight between."""

    vertex: Ints
    weight: Floats


class Router:
    """Minutes or km of the quickest routes in one direction. Threads may share it."""

    def __init__(self, links: Links, up: Ladder, down: Ladder, scale: Scale, *, outbound: bool) -> None:
        self._links = links
        self._ladders = up, down
        if not outbound:
            # A trip to the site is one from it, on the same roads turned round.
            self._links = links.turned_round()
            self._ladders = down, up
        self._scale = scale
        self._idle: list[Scratch] = []

    def costs(self, sites: Joins, points: Joins, most_off_km: float, off_rate: float) -> Floats:
        """Sites × points, with both ends' way to the road at `off_rate` a km."""
        try:
            scratch = self._idle.pop()
        except IndexError:
            scratch = Scratch.sized(len(self._ladders[0].starts) - 1)
        site_off, point_off = (
            np.where(each.off_km <= most_off_km, np.minimum(each.off_km, most_off_km) * off_rate, np.inf)
            for each in (sites, points)
        )
        found = _block(self._links, *self._ladders, self._scale, sites, points, site_off, point_off, scratch)
        self._idle.append(scratch)
        return found


@kernel
def doors(links: Links, scale: Scale, joins: Joins, leaving: bool) -> Doors:
    vertex = np.empty((len(joins.link), 2), np.int64)
    weight = np.zeros((len(joins.link), 2))
    on_link = links.leave if leaving else links.arrive
    at_junction = links.leave_junction if leaving else links.arrive_junction
    for index, link in enumerate(joins.link):
        behind_km = joins.along_km[index]
        ahead_km = links.km[link] - behind_km
        for side in range(2):
            if behind_km == 0 or ahead_km == 0:
                vertex[index, side] = at_junction[link, int(behind_km > 0)]
                continue
            forward = side == 0
            km = ahead_km if forward == leaving else behind_km
            vertex[index, side] = on_link[link, side]
            weight[index, side] = weigh(scale, km * links.pace[link, side], km)
    return Doors(vertex, weight)


@kernel
def _block(
    links: Links,
    up: Ladder,
    down: Ladder,
    scale: Scale,
    sites: Joins,
    points: Joins,
    site_off: Floats,
    point_off: Floats,
    scratch: Scratch,
) -> Floats:
    source = doors(links, scale, sites, True)
    target = doors(links, scale, points, False)
    slot = scratch.sweep_slot
    count = _above(down, target.vertex.ravel(), slot, scratch.sweep_order, scratch)

    found = np.empty((len(site_off), len(point_off)))
    first = 0
    while first < len(site_off):
        left = len(site_off) - first
        # A sweep for one site costs nearly as much as one for a whole batch, so the last takes the remainder too.
        batch = BATCH if left >= 2 * BATCH else left
        best = np.full((count, batch), np.inf)
        _climb(up, source.vertex[first : first + batch], source.weight[first : first + batch], best, scratch)
        _sweep_down(down, scratch.sweep_order[:count], slot, best)
        for point in range(len(point_off)):
            one = slot[target.vertex[point, 0]]
            other = slot[target.vertex[point, 1]]
            for column in range(batch):
                site = first + column
                weight = min(best[one, column] + target.weight[point, 0], best[other, column] + target.weight[point, 1])
                off = site_off[site] + point_off[point]
                if sites.link[site] == points.link[point]:
                    ahead_km = points.along_km[point] - sites.along_km[site]
                    weight = min(weight, along_link(links, scale, sites.link[site], ahead_km))
                    same_place = ahead_km == 0 and sites.off_km[site] == points.off_km[point]
                    if same_place and off < np.inf:
                        off = 0.0
                found[site, point] = measure_of(scale, weight) + off
        first += batch
    for vertex in scratch.sweep_order[:count]:
        slot[vertex] = -1
    return found


@tight_kernel
def _sweep_down(down: Ladder, order: Indices, slot: Indices, best: Floats) -> None:
    """Relax the arcs that come down to each of these vertices, the highest first.

    Arcs go four at a time, so that a vertex's row is written less often. The last arc is repeated to make up four.
    """
    for place in range(len(order)):
        head = best[place]
        last = down.starts[order[place] + 1] - 1
        for arc in range(down.starts[order[place]], last + 1, 4):
            first, first_step = _higher_end(down, arc, slot, best)
            second, second_step = _higher_end(down, min(arc + 1, last), slot, best)
            third, third_step = _higher_end(down, min(arc + 2, last), slot, best)
            fourth, fourth_step = _higher_end(down, min(arc + 3, last), slot, best)
            for column in range(len(head)):
                one = _least(first[column] + first_step, second[column] + second_step)
                other = _least(third[column] + third_step, fourth[column] + fourth_step)
                head[column] = _least(_least(one, other), head[column])


@tight_kernel
def _sweep_up(up: Ladder, order: Indices, slot: Indices, best: Floats) -> None:
    """Relax the arcs that lead up from each of these vertices, the lowest first."""
    for place in range(len(order) - 1, -1, -1):
        tail = best[place]
        for arc in range(up.starts[order[place]], up.starts[order[place] + 1]):
            head, step = _higher_end(up, arc, slot, best)
            for column in range(len(head)):
                head[column] = _least(tail[column] + step, head[column])


@tight_kernel
def _higher_end(ladder: Ladder, arc: int, slot: Indices, best: Floats) -> tuple[Floats, float]:
    """That vertex's row of `best`, and the arc's weight."""
    # Unsigned indices spare numba its test for negative ones.
    vertex = np.uint32(ladder.higher[np.uint64(arc)])
    return best[np.uint32(slot[vertex])], ladder.weight[np.uint64(arc)]


@tight_kernel
def _least(one: float, other: float) -> float:
    """Unlike `min`, this does not look for NaN, and so is one vector instruction."""
    return one if one < other else other


@tight_kernel
def along_link(links: Links, scale: Scale, link: int, ahead_km: float) -> float:
    """The weight of a trip that never leaves its link."""
    km = abs(ahead_km)
    if km <= SAME_KM:
        return 0.0
    return weigh(scale, km * links.pace[link, int(ahead_km < 0)], km) + scale.entry * links.local[link]


@kernel
def _climb(up: Ladder, door: Ints, door_weight: Floats, best: Floats, scratch: Scratch) -> None:
    """Put in `best` the weights at which the sites of a batch reach the vertices of the sweep from below."""
    slot = scratch.climb_slot
    count = _above(up, door.ravel(), slot, scratch.climb_order, scratch)
    order = scratch.climb_order[:count]
    climbed = np.full((count, best.shape[1]), np.inf)
    for site in range(len(door)):
        for side in range(2):
            place = slot[door[site, side]]
            climbed[place, site] = min(climbed[place, site], door_weight[site, side])
    _sweep_up(up, order, slot, climbed)
    for place, vertex in enumerate(order):
        slot[vertex] = -1
        met = scratch.sweep_slot[vertex]
        if met >= 0:
            for site in range(len(door)):
                best[met, site] = climbed[place, site]


@tight_kernel
def _above(ladder: Ladder, seeds: Ints, slot: Indices, order: Indices, scratch: Scratch) -> int:
    """List in `order` the seeds and all above them, each after those that it leads up to; `slot` is the inverse.

    This is a depth-first search. Returns the length of the list.
    """
    path = scratch.path
    next_arc = scratch.next_arc
    count = 0
    for seed in seeds:
        if slot[seed] >= 0:
            continue
        top = 0
        path[0] = seed
        next_arc[0] = ladder.starts[seed]
        while top >= 0:
            vertex = path[top]
            arc = next_arc[top]
            stop = ladder.starts[vertex + 1]
            while arc < stop and slot[ladder.higher[arc]] >= 0:
                arc += 1
            if arc < stop:
                next_arc[top] = arc + 1
                top += 1
                path[top] = ladder.higher[arc]
                next_arc[top] = ladder.starts[ladder.higher[arc]]
            else:
                slot[vertex] = count
                order[count] = vertex
                count += 1
                top -= 1
    return count
