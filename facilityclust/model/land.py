"""Where new facilities may stand."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from facilityclust.geometry.earth import to_space
from facilityclust.runtime.arrays import Bools, Floats, Ints

# GEOS builds a prepared shape's index on first use, which is not safe from several threads.
_GEOS = threading.Lock()
_NUDGES = (0.0, 1e-15, 1e-13, 1e-11, 1e-9, 1e-8)
"""Rounding can leave a point of the shore just outside. These are steps inland, as shares of the coordinates."""


class FeasibleRegion(Protocol):
    """What the search asks of the positions that are allowed: polygons, or a cost model's own."""

    def contains(self, x: Floats, y: Floats) -> Bools: ...

    def snapped(self, x: Floats, y: Floats) -> tuple[Floats, Floats]: ...


def nearest_on_chords(space: Floats, near: Ints, origin: Floats, chord: Floats) -> tuple[Ints, Floats]:
    """For each position, the nearest of the chords in its row of `near`; and as a column, the share along that."""
    offset = space[:, None] - origin[near]
    chords = chord[near]
    shares = np.clip((offset * chords).sum(axis=2) / _squares(chords), 0, 1)
    best = np.arange(len(space)), ((offset - shares[..., None] * chords) ** 2).sum(axis=2).argmin(axis=1)
    return near[best], shares[best][:, None]


def _squares(chords: Floats) -> Floats:
    """Never zero, so that they may divide."""
    return np.maximum((chords * chords).sum(axis=-1), 1e-300)


class _Shore(NamedTuple):
    """The outline in short edges, with the land on their left: in its own CRS, and then in space."""

    start: Floats
    along: Floats
    origin: Floats
    chord: Floats
    middles: Any


@dataclass(frozen=True, eq=False)
class Land:
    """Valid polygons, with their outline. Methods take and give x and y as `Places` hold them, in any shape."""

    shape: Any
    """In the file's own CRS, where its edges are straight."""
    earth: bool
    source: str = "the land"
    grid: Any = None
    """A pyproj Transformer from longitude and latitude to that CRS, if they differ."""

    def contains(self, x: Floats, y: Floats) -> Bools:
        import shapely

        own = self._moved(x, y, "FORWARD")
        with _GEOS:
            shapely.prepare(self.shape)
            return shapely.intersects_xy(self.shape, *own)

    def admits(self, x: Floats, y: Floats) -> Bools:
        """Like `contains`, but forgives the millimetre that a change of CRS can add to a place on the outline."""
        inside = self.contains(x, y)
        if self.grid is not None and not inside.all():
            off = to_space(x[~inside], y[~inside], True)
            inside[~inside] = np.linalg.norm(self._in_space(self._nearest(off, 0.0)) - off, axis=1) < 1e-6
        return inside

    def snapped(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each position, or the nearest point of the shore if it is off the land."""
        shape, x, y = x.shape, x.flatten(), y.flatten()
        off = np.flatnonzero(~self.contains(x, y))
        space = to_space(x[off], y[off], self.earth)
        for nudge in _NUDGES:
            if not len(off):
                break
            own = self._nearest(space, nudge)
            x[off], y[off] = self._moved(own[:, 0], own[:, 1], "INVERSE")
            still = ~self.contains(x[off], y[off])
            off, space = off[still], space[still]
        return x.reshape(shape), y.reshape(shape)

    def scattered(self) -> tuple[Floats, Floats]:
        """Positions all over the land: along its outline, and on a grid within."""
        low, high = np.reshape(self.shape.bounds, (2, 2))
        x, y = (axis.ravel() for axis in np.meshgrid(*np.linspace(low, high, 200).T))
        x, y = self._moved(x, y, "INVERSE")
        inside, shore = self.contains(x, y), self._moved(self._shore.start[:, 0], self._shore.start[:, 1], "INVERSE")
        return np.append(x[inside], shore[0]), np.append(y[inside], shore[1])

    def _nearest(self, space: Floats, nudge: float) -> Floats:
        """The nearest points of the outline, in its own CRS."""
        shore = self._shore
        near = shore.middles.query(space, range(1, min(12, len(shore.start)) + 1))[1]
        edge, share = nearest_on_chords(space, near, shore.origin, shore.chord)
        start = shore.start[edge]
        along = shore.along[edge]
        if self.earth:
            # An edge is not quite its chord, and a search along the shore would stall on the difference.
            chord = shore.chord[edge]
            rest = ((space - self._in_space(start + share * along)) * chord).sum(axis=1) / _squares(chord)
            share = share + rest[:, None]
        inland = nudge * np.abs(self.shape.bounds).max() / np.linalg.norm(along, axis=1, keepdims=True)
        margin = np.minimum(30 * inland, 0.5)
        return start + np.clip(share, margin, 1 - margin) * along + inland * along[:, ::-1] * [-1, 1]

    @cached_property
    def _shore(self) -> _Shore:
        import shapely
        from scipy.spatial import KDTree

        with _GEOS:
            rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(self.shape)))
        longest = shapely.length(rings).sum() / max(10_000, 2 * shapely.get_num_coordinates(rings).sum())
        corners, ring = shapely.get_coordinates(shapely.segmentize(rings, longest), return_index=True)
        along, space = np.diff(corners, axis=0), self._in_space(corners)
        edges = np.flatnonzero((ring[1:] == ring[:-1]) & along.any(axis=1))
        origin, chord = space[edges], space[edges + 1] - space[edges]
        # Boxes shrunk to a curve prune badly for a query that is far from it.
        middles = KDTree(origin + chord / 2, compact_nodes=False, balanced_tree=False)
        return _Shore(corners[edges], along[edges], origin, chord, middles)

    def _in_space(self, own: Floats) -> Floats:
        return to_space(*self._moved(own[:, 0], own[:, 1], "INVERSE"), self.earth)

    def _moved(self, x: Floats, y: Floats, direction: str) -> tuple[Floats, Floats]:
        if self.grid is None:
            return x, y
        # Lists, because pyproj takes an array of one for a scalar.
        moved = self.grid.transform(x.ravel().tolist(), y.ravel().tolist(), direction=direction)
        return np.reshape(moved[0], x.shape), np.reshape(moved[1], x.shape)
