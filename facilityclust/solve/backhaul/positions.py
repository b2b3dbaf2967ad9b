"""Positions worth offering as relays, where facilities stand anywhere. There may be no demand where one is needed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.model.land import Land
from facilityclust.model.places import Places
from facilityclust.network.hops import allowed_hops
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.siting.locate import projected


class RelayPositionParams(NamedTuple):
    lattice: int = 16
    """So many each way cover the demand and the fibre, for paths that must go round something."""
    on_land: int = 1000
    cell_growth: float = 1.15
    """On restricted land: one for each cell of a grid, which grows until they are no more than so many."""
    fine_lattice: int = 80
    detour: float = 2.0
    """They stand within so many spans of the demand and the fibre from the middle of those."""
    vantage_points: int = 600
    """The most that are taken from the hop's cost model, such as summits."""
    on_lines: int = 1500
    """The most on the straight lines toward the fibre."""
    samples: int = 64
    refinements: int = 4
    """The farthest hop along a line is sought among so many points, so many times, each between the last two."""


RELAY_POSITIONS = RelayPositionParams()


def relay_positions(subproblem: Subproblem, wanted: Facilities) -> Facilities:
    """For facilities that would best stand at the `wanted` positions, beside the existing ones."""
    hops = subproblem.hops
    assert hops is not None
    earth = subproblem.points.earth
    standing = wanted.beside(subproblem.given.take(np.arange(subproblem.level.existing))).places
    fibre = [] if hops.fibre is None else [hops.fibre]
    every = np.vstack([each.space for each in (subproblem.points, standing, *fibre)])
    spaces = [_lattice(every, RELAY_POSITIONS.lattice)]
    with hops.cost.blamed():
        vantage = hops.cost.model.candidates(subproblem.points)
    if vantage:
        spaces.append(vantage.space[:: -(-len(vantage) // RELAY_POSITIONS.vantage_points)])
    lines = list(_lines(standing, hops.fibre))
    for start, end in lines:
        spaces += _stepping_stones(subproblem, start, end, max(RELAY_POSITIONS.on_lines // len(lines), 1))
    if subproblem.level.land is not None:
        spaces.append(_all_over_the_land(subproblem, every))
    places = Places.in_space(np.vstack(spaces), earth, level=1)
    return projected(subproblem, Facilities.free(places))


def _all_over_the_land(subproblem: Subproblem, every: Floats) -> Floats:
    """Evenly spread, for land that winds. A model's own region has no outline, so a lattice is moved onto it."""
    land = subproblem.level.land
    earth = subproblem.points.earth
    assert land is not None
    if isinstance(land, Land):
        x, y = land.scattered()
    else:
        lattice = Places.in_space(_lattice(every, RELAY_POSITIONS.fine_lattice), earth)
        x, y = land.snapped(lattice.x, lattice.y)
    space = Places.at(x, y, earth=earth).space
    span = np.linalg.norm(np.ptp(every, axis=0))
    space = space[np.linalg.norm(space - every.mean(axis=0), axis=1) <= RELAY_POSITIONS.detour * span]
    cell = span / RELAY_POSITIONS.on_land or 1.0
    while len(kept := np.unique(space // cell, axis=0, return_index=True)[1]) > RELAY_POSITIONS.on_land:
        cell *= RELAY_POSITIONS.cell_growth
    return space[kept]


def _lattice(space: Floats, side: int) -> Floats:
    """In the plane of the two principal axes, so that it also spans the antimeridian."""
    centre = space.mean(axis=0)
    axes = np.linalg.eigh((space - centre).T @ (space - centre))[1].T[1:]
    along = (space - centre) @ axes.T
    ticks = np.linspace(along.min(axis=0), along.max(axis=0), side)
    return centre + np.unique(np.stack(np.meshgrid(*ticks.T), axis=-1).reshape(-1, 2), axis=0) @ axes


def _lines(standing: Places, fibre: Places | None) -> Iterator[tuple[Places, Places]]:
    """To each position from its nearest fibre, and the edges of a minimum spanning tree grown from there (Prim)."""
    sources = [standing.take(slice(at, at + 1)) for at in range(len(standing))]
    linked = np.zeros(len(standing), bool)
    if fibre is None:
        nearest = [sources[0]] * len(sources)
        gaps = sources[0].distances(standing)[0]
        linked[0] = True
    else:
        distances = fibre.distances(standing)
        nearest = [fibre.take(slice(at, at + 1)) for at in distances.argmin(axis=0)]
        gaps = distances.min(axis=0)
        yield from zip(nearest, sources, strict=True)
    while not linked.all():
        at = int(np.where(linked, np.inf, gaps).argmin())
        if nearest[at].level == standing.level:
            yield nearest[at], sources[at]
        linked[at] = True
        distances = sources[at].distances(standing)[0]
        nearest = [sources[at] if nearer else old for old, nearer in zip(nearest, distances < gaps, strict=True)]
        gaps = np.minimum(gaps, distances)


def _stepping_stones(subproblem: Subproblem, start: Places, end: Places, most: int) -> Iterator[Floats]:
    """Along the line, each as far from the last as one hop goes."""
    hops = subproblem.hops
    rule = subproblem.level.backhaul
    assert hops is not None and rule is not None
    origin = start.space[0]

    def at(ways: Floats) -> Places:
        return _as_sites(subproblem, Places.in_space(origin + ways[:, None] * (end.space[0] - origin), end.earth))

    here = start if start.level > 1 else _as_sites(subproblem, start)
    way = 0.0
    for _ in range(min(most, rule.max_hops)):
        low = way
        high = 1.0
        for _ in range(RELAY_POSITIONS.refinements):
            ways = np.linspace(low, high, RELAY_POSITIONS.samples)
            costs = hops.both_ways(here, at(ways))[0]
            farthest = np.flatnonzero(allowed_hops(costs, rule.limit)).max(initial=0)
            low = ways[farthest]
            if farthest == len(ways) - 1:
                break
            high = ways[farthest + 1]
        if low in (way, 1):
            return
        way = low
        here = at(np.array([way]))
        yield here.space


def _as_sites(subproblem: Subproblem, places: Places) -> Places:
    """With the columns of the last starting position, and so of the last size."""
    assert subproblem.hops is not None
    like = subproblem.given.places.take(np.full(len(places), len(subproblem.given) - 1))
    return subproblem.hops.ends(replace(like, x=places.x, y=places.y))
