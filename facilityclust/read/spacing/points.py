"""Evenly spaced points along lines and within polygons. The work grows with the corners and the points alone."""

from typing import NamedTuple

import numpy as np
import shapely

from facilityclust.read.spacing.surface import Surface
from facilityclust.runtime.arrays import Floats, Ints, sums_by

_FEWEST_SHARE = 0.5
"""A polygon that gets less than this share of the points that its area calls for has slipped between them."""
_SIDES_OF_A_STRIP = 2
_SIDES_OF_A_CELL = 4


class SpacedPoints(NamedTuple):
    x: Floats
    y: Floats
    owner: Ints
    """Which of the shapes each lies on."""

    @classmethod
    def joined(cls, groups: list[tuple["SpacedPoints", Ints]]) -> "SpacedPoints":
        """In the order of their owners. Each group comes with its owners' numbers among all the shapes."""
        x = np.concatenate([points.x for points, _ in groups])
        y = np.concatenate([points.y for points, _ in groups])
        owner = np.concatenate([numbers[points.owner] for points, numbers in groups])
        order = np.argsort(owner, kind="stable")
        return cls(x[order], y[order], owner[order])


class _Edges(NamedTuple):
    start: Floats
    end: Floats
    line: Ints

    @classmethod
    def of(cls, lines: np.ndarray) -> "_Edges":
        corners, line = shapely.get_coordinates(lines, return_index=True)
        first = np.flatnonzero(line[:-1] == line[1:])
        return cls(corners[first], corners[first + 1], line[first])


class MeasuredLines:
    """Lines on which a point is found by its metres from the start."""

    def __init__(self, lines: np.ndarray, surface: Surface) -> None:
        self.edges = _Edges.of(lines)
        self.edge_m = surface.lengths_m(self.edges.start, self.edges.end)
        self.line_m = sums_by(self.edges.line, self.edge_m, len(lines))
        self.first_edge = np.searchsorted(self.edges.line, np.arange(len(lines) + 1))

    def points(self, line: Ints, along_m: Floats) -> SpacedPoints:
        edges = self.edges
        edge_m = self.edge_m
        edge_start_m = edge_m.cumsum() - edge_m
        at_m = edge_start_m[self.first_edge[line]] + along_m
        edge = np.searchsorted(edge_start_m, at_m, "right") - 1
        edge = np.clip(edge, self.first_edge[line], self.first_edge[line + 1] - 1)
        part = np.divide(at_m - edge_start_m[edge], edge_m[edge], out=np.zeros(len(edge)), where=edge_m[edge] > 0)
        x, y = (edges.start[edge] + part[:, None] * (edges.end - edges.start)[edge]).T
        return SpacedPoints(x, y, line)


def lengths_m(lines: np.ndarray, surface: Surface) -> Floats:
    return MeasuredLines(lines, surface).line_m


def one_on_each(shapes: np.ndarray) -> SpacedPoints:
    x, y = shapely.get_coordinates(shapely.point_on_surface(shapes)).T
    return SpacedPoints(x, y, np.arange(len(shapes)))


def along_lines(lines: np.ndarray, spacing_m: float, surface: Surface) -> SpacedPoints:
    """Each line is cut into equal pieces, at least one, and has a point in the middle of each."""
    measured = MeasuredLines(lines, surface)
    counts = np.maximum(np.round(measured.line_m / spacing_m), 1)
    return measured.points(*middles(measured.line_m, counts))


def middles(lengths: Floats, counts: Floats) -> tuple[Ints, Floats]:
    """Each length is cut into so many equal pieces. For each piece: which it is of, and how far along its middle is."""
    owner, number = _counted(counts.astype(np.int64))
    return owner, (number + 0.5) * (lengths[owner] / counts[owner])


def within_polygons(polygons: np.ndarray, areas_m2: Floats, spacing_m: float, surface: Surface) -> SpacedPoints:
    """A square lattice. A strip too narrow for it has points along its edge, and a speck has one."""
    lattice = _lattice(polygons, spacing_m, surface)
    counts = np.bincount(lattice.owner, minlength=len(polygons))
    missed = np.flatnonzero(counts < _FEWEST_SHARE * areas_m2 / spacing_m**2)
    outlines = shapely.get_exterior_ring(polygons[missed])
    is_long = lengths_m(outlines, surface) > _SIDES_OF_A_CELL * spacing_m
    strips = missed[is_long]
    specks = np.setdiff1d(np.flatnonzero(counts == 0), strips)
    kept = ~np.isin(lattice.owner, strips)
    return SpacedPoints.joined(
        [
            (SpacedPoints._make(values[kept] for values in lattice), np.arange(len(polygons))),
            (along_lines(outlines[is_long], _SIDES_OF_A_STRIP * spacing_m, surface), strips),
            (one_on_each(polygons[specks]), specks),
        ]
    )


def _lattice(polygons: np.ndarray, spacing_m: float, surface: Surface) -> SpacedPoints:
    """By scan lines: each row of points runs from one crossing of the outline to the next.

    A polygon's lattice is centred on its bounds. Rows and columns are counted from its south-west point.
    """
    west, south, east, north = shapely.bounds(polygons).T
    north_step = surface.north_step(spacing_m)
    first_y = _first_of_centred(south, north, north_step)

    rings, polygon_of_ring = shapely.get_rings(polygons, return_index=True)
    edges = _Edges.of(rings)
    polygon = polygon_of_ring[edges.line]
    # An edge crosses the rows from its lower end on, but not one through its upper end, so crossings come in pairs.
    end_rows = [np.ceil((end[:, 1] - first_y[polygon]) / north_step).astype(np.int64) for end in edges[:2]]
    edge, number = _counted(np.abs(end_rows[1] - end_rows[0]))
    row = np.minimum(*end_rows)[edge] + number
    polygon = polygon[edge]
    y = first_y[polygon] + row * north_step
    start = edges.start[edge]
    direction = edges.end[edge] - start
    x = start[:, 0] + direction[:, 0] * np.clip((y - start[:, 1]) / direction[:, 1], 0, 1)

    enters, leaves = np.lexsort((x, row, polygon)).reshape(-1, 2).T
    polygon = polygon[enters]
    y = y[enters]
    east_step = surface.east_steps(spacing_m, y)
    first_x = _first_of_centred(west[polygon], east[polygon], east_step)
    first_column, stop_column = (np.ceil((x[side] - first_x) / east_step).astype(np.int64) for side in (enters, leaves))
    run, number = _counted(stop_column - first_column)
    return SpacedPoints(first_x[run] + (first_column[run] + number) * east_step[run], y[run], polygon[run])


def _first_of_centred(low: Floats, high: Floats, step: Floats | float) -> Floats:
    """The lowest of the values, a step apart, that best fill each range."""
    count = np.maximum(np.round((high - low) / step), 1)
    return (low + high - (count - 1) * step) / 2


def _counted(counts: Ints) -> tuple[Ints, Ints]:
    """Each index so many times, and beside it the numbers from 0: [2, 1] gives [0, 0, 1] and [0, 1, 0]."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (counts.cumsum() - counts)[index]
