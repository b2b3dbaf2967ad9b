"""A layer's shapes as single polygons, lines and points, each with its size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import shapely

from facilityclust.atlas.sphere import wrapped
from facilityclust.read.geometry.crs import PLANAR, Crs, to_lonlat
from facilityclust.read.geometry.shapes import require_finite
from facilityclust.read.spacing.points import SpacedPoints, along_lines, lengths_m, one_on_each, within_polygons
from facilityclust.read.spacing.surface import Surface
from facilityclust.read.table import Shapes, Table
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.errors import InputError

POINT, LINE, POLYGON = range(3)
"""Their dimensions."""
_ROUND_DIGITS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_LONGEST_EDGE_DEGREES = 0.1
_LONGEST_EDGE_ON_A_GRID = 1000.0
"""Longer edges get more corners, since a straight line in one projection is bent in another. This is in its unit."""


@dataclass(frozen=True, eq=False)
class ShapeParts:
    """In the order of their rows. A row with parts of several dimensions keeps those of the highest."""

    shapes: np.ndarray
    """In longitude and latitude, unless planar. A part that lies across 180° runs on beyond it."""
    row: Ints
    dimension: Ints
    size: Floats
    """In m² or m; 1 for a point."""
    surface: Surface

    @classmethod
    def of(cls, layer: Shapes, table: Table, crs: Crs) -> "ShapeParts":
        require_finite(layer, table, np.arange(table.length))
        shapes, row = singles(shapely.make_valid(shapely.force_2d(layer.shapes), method="structure"))
        dimension = shapely.get_dimensions(shapes).astype(np.int64)
        highest = np.zeros(table.length, np.int64)
        np.maximum.at(highest, row, dimension)
        kept = dimension == highest[row]
        shapes, row, dimension = (each[kept] for each in (shapes, row, dimension))
        surface = Surface(earth=crs != PLANAR)
        if surface.earth:
            shapes = in_degrees(shapes, row, table, crs)
        size = np.ones(len(shapes))
        size[dimension == LINE] = lengths_m(shapes[dimension == LINE], surface)
        size[dimension == POLYGON] = surface.areas_m2(shapes[dimension == POLYGON])
        return cls(shapes, row, dimension, size, surface)

    def count_at(self, spacing_m: float) -> float:
        """About how many points there will be, or rather more."""
        with np.errstate(over="ignore", divide="ignore"):
            counts = self.size / spacing_m ** self.dimension.astype(float)
        # A narrow polygon has a point in each row of the lattice that it crosses.
        _, south, _, north = shapely.bounds(self.shapes).T
        return float(np.maximum(counts, np.maximum((north - south) / self.surface.north_step(spacing_m), 1)).sum())

    def spacing_for(self, most_points: float, least_m: float) -> float:
        """The smallest round spacing that gives no more points. There must be fewer parts than that."""
        return next(each for each in round_spacings(least_m) if self.count_at(each) <= most_points)

    def points(self, spacing_m: float) -> SpacedPoints:
        dots, lines, polygons = (np.flatnonzero(self.dimension == each) for each in (POINT, LINE, POLYGON))
        points = SpacedPoints.joined(
            [
                (one_on_each(self.shapes[dots]), dots),
                (along_lines(self.shapes[lines], spacing_m, self.surface), lines),
                (within_polygons(self.shapes[polygons], self.size[polygons], spacing_m, self.surface), polygons),
            ]
        )
        return points._replace(x=wrapped(points.x)) if self.surface.earth else points


def round_spacings(least_m: float) -> Iterator[float]:
    """Upward without end, from the power of ten at or below this one."""
    powers = count(math.floor(math.log10(least_m)))
    return (float(f"{digits}e{power}") for power in powers for digits in _ROUND_DIGITS)


def singles(shapes: np.ndarray) -> tuple[np.ndarray, Ints]:
    """Collections may hold collections."""
    row = np.arange(len(shapes))
    while True:
        shapes, whole = shapely.get_parts(shapes, return_index=True)
        row = row[whole]
        if (shapely.get_type_id(shapes) < shapely.GeometryType.MULTIPOINT).all():
            drawn = ~shapely.is_empty(shapes)
            return shapes[drawn], row[drawn]


def in_degrees(shapes: np.ndarray, row: Ints, table: Table, crs: Crs) -> np.ndarray:
    corners, part = shapely.get_coordinates(shapes, return_index=True)
    if (outside := to_lonlat(corners[:, 0], corners[:, 1], crs)[2]).any():
        x, y = corners[outside.argmax()]
        raise InputError(
            f"{table.source}, {table.locate(int(row[part[outside.argmax()]]))}: the corner {x:.12g}, {y:.12g} is out "
            f"of range in {crs.name}. Set {table.section}.crs to the file's CRS; or, in degrees, put longitude first."
        )
    shapes = shapely.segmentize(shapes, _LONGEST_EDGE_DEGREES if crs.angular else _LONGEST_EDGE_ON_A_GRID)
    corners, part = shapely.get_coordinates(shapes, return_index=True)
    lon, lat, _ = to_lonlat(corners[:, 0], corners[:, 1], crs)
    if not crs.angular:
        first_lon = lon[np.searchsorted(part, part)]
        lon = first_lon + wrapped(lon - first_lon)
    return shapely.set_coordinates(shapes, np.column_stack([lon, lat]))
