"""Land that reaches some way beyond polygons, lines and points.

No outline of it is drawn, which for a country's roads would take minutes. A position is measured against the edges.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from facilityclust.geometry.earth import from_space, to_space
from facilityclust.model.land import Land, nearest_on_chords
from facilityclust.runtime.arrays import Bools, Floats

_NEIGHBOURS = 12
"""So many edges are tried for a position at first: those whose middles are nearest."""
_MOST_TRIED = 1_000_000
"""The pairs of position and edge that are held at once."""
_MARGINS = (1e-9, 1e-6, 1e-3, 0.5)
"""Rounding can leave a point of the rim just outside. These are steps inward, as shares of the reach."""
_MOST_SCATTERED = 50_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Vicinity(Land):
    """The polygons of `shape`, which may be empty, and all that lies within `reach` of an edge."""

    origin: Floats
    chord: Floats
    """The edges in space: short ones, of the outlines and the lines, and one of no length for each point."""
    reach: float
    """As a chord in space."""

    def contains(self, x: Floats, y: Floats) -> Bools:
        inside = np.array(super().contains(x, y))
        rest = ~inside & np.isfinite(x) & np.isfinite(y)
        inside[rest] = self._within_reach(to_space(x[rest], y[rest], self.earth))
        return inside

    def admits(self, x: Floats, y: Floats) -> Bools:
        return self.contains(x, y)

    def snapped(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each position, or the nearest point of the rim if it is off the land."""
        shape = x.shape
        x = x.flatten()
        y = y.flatten()
        off = np.flatnonzero(~self.contains(x, y))
        foot, _ = self._feet(to_space(x[off], y[off], self.earth), _NEIGHBOURS)
        for margin in _MARGINS:
            if not len(off):
                break
            # The chord to a far position dives into the Earth, so one step lands short of the rim.
            for _ in range(2):
                away = to_space(x[off], y[off], self.earth) - foot
                away *= (1 - margin) * self.reach / np.linalg.norm(away, axis=1, keepdims=True)
                x[off], y[off] = from_space(foot + away, self.earth)
            still = ~self.contains(x[off], y[off])
            off = off[still]
            foot = foot[still]
        return x.reshape(shape), y.reshape(shape)

    def scattered(self) -> tuple[Floats, Floats]:
        """Along the edges, on the rim round them, and within the polygons."""
        some = self.origin[:: 1 + len(self.origin) // _MOST_SCATTERED]
        steps = self.reach * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])
        x, y = self.snapped(*from_space((some[:, None] + steps).reshape(-1, 3), self.earth))
        if self.shape.is_empty:
            return x, y
        inner_x, inner_y = super().scattered()
        return np.append(x, inner_x), np.append(y, inner_y)

    def _within_reach(self, space: Floats) -> Bools:
        """More edges are tried for as long as one that is untried could be within reach."""
        middle_gap = self._middles.query(space, distance_upper_bound=self.reach + self._half_edge)[0]
        inside = middle_gap <= self.reach
        unsure = np.flatnonzero(~inside & np.isfinite(middle_gap))
        count = _NEIGHBOURS
        while len(unsure):
            foot, untried_gap = self._feet(space[unsure], count)
            inside[unsure] = np.linalg.norm(space[unsure] - foot, axis=1) <= self.reach
            unsure = unsure[~inside[unsure] & (untried_gap <= self.reach)]
            count *= 4
        return inside

    def _feet(self, space: Floats, count: int) -> tuple[Floats, Floats]:
        """The nearest point of so many edges, and a distance within which there is no other edge."""
        count = min(count, len(self.origin))
        foot = np.empty_like(space)
        untried_gap = np.full(len(space), np.inf)
        step = max(_MOST_TRIED // count, 1)
        for start in range(0, len(space), step):
            part = slice(start, start + step)
            gaps, near = self._middles.query(space[part], range(1, count + 1))
            edge, share = nearest_on_chords(space[part], near, self.origin, self.chord)
            foot[part] = self.origin[edge] + share * self.chord[edge]
            if count < len(self.origin):
                untried_gap[part] = gaps[:, -1] - self._half_edge
        return foot, untried_gap

    @cached_property
    def _middles(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.origin + self.chord / 2, compact_nodes=False, balanced_tree=False)

    @cached_property
    def _half_edge(self) -> float:
        """Of the longest, and a little more, since the tree's bound on a distance is strict."""
        return float(np.linalg.norm(self.chord, axis=1).max()) / 2 + _MARGINS[0] * self.reach
