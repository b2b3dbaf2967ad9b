"""Points out of shapely's geometries."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from facilityclust.read.table import Geometry, Shapes, Table
from facilityclust.runtime.errors import InputError


def with_shapes(table: Table, shapes: Callable[[], Shapes]) -> Table:
    """The table as a layer, whose shapes are made when they are first asked for."""
    shapes = cache(shapes)
    return replace(table, shapes=shapes, geometry=lambda: points_of(shapes(), table))


def points_of(layer: Shapes, table: Table) -> Geometry:
    """A point for each shape, NaN where it is missing or empty.

    A polygon gives its centroid, or another point inside it if the centroid is not.
    """
    import shapely

    shapes = layer.shapes.copy()
    rows = np.flatnonzero(shapely.get_num_coordinates(shapes) > 1)
    if (thin := shapely.get_dimensions(shapes[rows]) < 2).any():
        row = int(rows[thin.argmax()])
        cure = "Convert the layer to its centroids."
        if table.section.endswith("demand"):
            cure = f"Set {table.section}.spacing_m to the metres between points on it."
        raise InputError(
            f"{table.source}, {table.locate(row)}: the geometry is a {shapes[row].geom_type}, not one point or an "
            f"area. {cure}"
        )
    require_finite(layer, table, rows)
    areas = shapely.make_valid(shapely.force_2d(shapes[rows]))
    centres = shapely.centroid(areas)
    outside = ~shapely.intersects(areas, centres)
    centres[outside] = shapely.point_on_surface(areas[outside])
    shapes[rows] = centres
    coordinates, placed = shapely.get_coordinates(shapes, return_index=True)
    x, y = np.full((2, len(shapes)), np.nan)
    x[placed], y[placed] = coordinates.T
    return Geometry(x, y, layer.crs, layer.lonlat, _widest(areas))


def mean_corners(layer: Shapes) -> Geometry:
    """For shapes that will become many points, and so need only be told apart and placed in their CRS."""
    import shapely

    corners, owner = shapely.get_coordinates(layer.shapes, return_index=True)
    counts = np.bincount(owner, minlength=len(layer.shapes))
    with np.errstate(invalid="ignore"):
        x, y = (np.bincount(owner, axis, len(counts)) / counts for axis in corners.T)
    return Geometry(x, y, layer.crs, layer.lonlat)


def _widest(areas: np.ndarray) -> np.ndarray | None:
    import shapely

    if not len(areas):
        return None
    bounds = np.nan_to_num(shapely.bounds(areas))
    return bounds[np.linalg.norm(bounds[:, 2:] - bounds[:, :2], axis=1).argmax()]


def require_finite(layer: Shapes, table: Table, rows: np.ndarray) -> None:
    """Raise unless every corner of these rows' shapes is a finite number."""
    import shapely

    corners, owner = shapely.get_coordinates(layer.shapes[rows], return_index=True)
    if (wrong := ~np.isfinite(corners).all(axis=1)).any():
        raise broken(table, int(rows[owner[wrong.argmax()]]), "a corner is not a finite number")


def from_wkb(cells: list[bytes | None], table: Table) -> np.ndarray:
    import shapely

    with np.errstate(invalid="ignore"):
        shapes = shapely.from_wkb(np.array(cells, dtype=object), on_invalid="fix")
    for row in np.flatnonzero(shapely.is_missing(shapes)):
        if cells[row]:
            raise broken(table, int(row), "it is no point, line or polygon with straight edges")
    return shapes


def broken(table: Table, row: int, reason: object) -> InputError:
    return InputError(f"{table.source}, {table.locate(row)}: the geometry is broken ({reason}). Export it again.")
