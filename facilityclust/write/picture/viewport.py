"""The part of the Earth or the plane that a still map shows, and the demand as far as it can be told apart there."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from matplotlib.axes import Axes

from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.arrow import joined, to_numpy
from facilityclust.runtime.errors import InputError
from facilityclust.write.closures import closures
from facilityclust.write.contents import Contents
from facilityclust.write.maps.backhaul import fibre_in_use
from facilityclust.write.maps.longitudes import turn, west_and_east

UNSERVED, BEYOND = -1, -2
"""In place of a facility: a row that has none, and one beyond the limit."""
FEW_LINES = 20_000
_CELLS = 700
_MARGIN = 0.06
_BIN_DEGREES = 0.25


class Viewport(NamedTuple):
    """On the Earth these are degrees, and `east` may pass 180, so that the Pacific is in one piece."""

    west: float
    south: float
    east: float
    north: float
    earth: bool

    @property
    def middle(self) -> float:
        return (self.west + self.east) / 2

    @property
    def aspect(self) -> float:
        """How much longer a unit of y is drawn than a unit of x."""
        return 1 / max(float(np.cos(np.radians((self.south + self.north) / 2))), 0.1) if self.earth else 1.0

    def across(self, x: Floats) -> Floats:
        """Longitudes, moved by a full turn if they lie nearer the view that way."""
        return x + turn(x, self.middle) if self.earth else x

    def filling(self, ratio: float) -> "Viewport":
        """Widened about its middle to this ratio of width to height, as far as the world goes."""
        width, height = self.east - self.west, self.north - self.south
        wider = max(min(height * self.aspect * ratio, 360 if self.earth else np.inf) - width, 0) / 2
        taller = max(width / self.aspect / ratio - height, 0) / 2
        south, north = np.clip([self.south - taller, self.north + taller], *((-90, 90) if self.earth else (None, None)))
        return Viewport(self.west - wider, south, self.east + wider, north, self.earth)


def turns(ax: Axes, earth: bool) -> list[tuple[int, int]]:
    """The shifts at which shapes that are cut at the antimeridian must be drawn, to fill the view."""
    west, east = ax.get_xlim()
    return [(turn, 0) for turn in (-360, 0, 360) if west < turn + 180 and east > turn - 180] if earth else [(0, 0)]


def viewport_of(contents: Contents) -> Viewport:
    """Around every row, facility and hop, with a margin."""
    earth = contents.solution.problem.demand.places.earth
    # The least and greatest longitude in each narrow band, from which the widest empty stretch can be found.
    bands = int(360 / _BIN_DEGREES) + 1 if earth else 1
    least, most, south, north = np.full(bands, np.inf), np.full(bands, -np.inf), np.inf, -np.inf
    for x, y in _positions(contents):
        band = ((x + 180) / _BIN_DEGREES).astype(np.int64) if earth else np.zeros(len(x), np.int64)
        np.minimum.at(least, band, x)
        np.maximum.at(most, band, x)
        south, north = y.min(initial=south), y.max(initial=north)
    if south > north:
        raise InputError("This plan has no map, since nothing in it has a position. Set demand.x and demand.y.")
    least, most = least[np.isfinite(least)], most[np.isfinite(most)]
    west, east = west_and_east(least, most) if earth else (least[0], most[0])
    aspect = Viewport(west, south, east, north, earth).aspect
    wide = _MARGIN * max(east - west, north - south) or (0.05 if earth else 1.0)
    tall = wide / aspect
    if not earth:
        return Viewport(west - wide, south - tall, east + wide, north + tall, earth)
    wide = min(wide, (360 - east + west) / 2)
    return Viewport(west - wide, max(south - tall, -90), east + wide, min(north + tall, 90), earth)


def dots(contents: Contents, view: Viewport) -> tuple[Floats, Floats, Ints]:
    """x, y and facility of every line, or where they are many, of one in each cell of a fine grid."""
    ids = joined(contents.first_tier["id"])
    taken, kept, lines = np.zeros((_CELLS + 1) ** 2 * 2, bool), [], 0
    side = max(view.east - view.west, (view.north - view.south) * view.aspect) / _CELLS
    for table, x, y in contents.assignments():
        owner = np.nan_to_num(to_numpy(pc.index_in(table["facility"], ids)), nan=UNSERVED).astype(np.int64)
        if "covered" in table.column_names:
            owner[~to_numpy(table["covered"]) & (owner >= 0)] = BEYOND
        x = view.across(x)
        if (lines := lines + len(x)) > FEW_LINES:
            placed = np.flatnonzero(~np.isnan(x))
            column, row = (x[placed] - view.west) / side, (y[placed] - view.south) * view.aspect / side
            # A row that is left out has a cell of its own, so that no served row hides it.
            cell = 2 * (row.astype(np.int64) * (_CELLS + 1) + column.astype(np.int64)) + (owner[placed] < 0)
            cell, first = np.unique(cell, return_index=True)
            new = placed[first[~taken[cell]]]
            taken[cell] = True
            x, y, owner = x[new], y[new], owner[new]
        kept.append((x, y, owner))
    x, y, owner = map(np.concatenate, zip(*kept, strict=True))
    return x, y, owner


def closed_positions(solution: Solution) -> tuple[Floats, Floats]:
    """x and y of the existing facilities that the plan closes, at every level."""
    found = [np.empty((2, 0)), *(np.array([each.places.x, each.places.y]) for each in closures(solution))]
    x, y = np.hstack(found)
    return x, y


def _positions(contents: Contents) -> Iterator[tuple[Floats, Floats]]:
    sites = [contents.positions, closed_positions(contents.solution)]
    if fibre := fibre_in_use(contents.solution):
        sites.append((fibre.x, fibre.y))
    for x, y in chain(sites, (chunk[1:] for chunk in contents.assignments())):
        yield x[~np.isnan(x)], y[~np.isnan(x)]
