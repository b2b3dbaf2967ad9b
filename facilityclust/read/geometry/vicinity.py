"""The land within some metres of a layer's shapes."""

import math

import numpy as np
import shapely

from facilityclust.geometry.earth import M_PER_KM, MEAN_KM, to_space
from facilityclust.model.vicinity import Vicinity
from facilityclust.read.geometry.crs import PLANAR, Crs, same_world
from facilityclust.read.geometry.land import crs_of_shapes, grid_of, shapes_of
from facilityclust.read.geometry.positions import read_positions
from facilityclust.read.geometry.shapes import require_finite
from facilityclust.read.geometry.wkt import holds_wkt
from facilityclust.read.spacing.parts import LINE, POINT, POLYGON, in_degrees, singles
from facilityclust.read.table import Shapes, Table
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Source

_FEWEST_EDGES = 10_000
_LONGEST_EDGE_DEGREES = 0.01
"""An edge of a kilometre lies within some centimetres of its chord."""


def read_vicinity(table: Table, keys: Source, demand_crs: Crs, buffer_m: float) -> Vicinity:
    """On a plane, `buffer_m` is in the unit of the positions."""
    layer, crs = _layer(table, keys, demand_crs)
    require_finite(layer, table, np.arange(table.length))
    shapes, row = singles(shapely.make_valid(shapely.force_2d(layer.shapes), method="structure"))
    if not len(shapes):
        raise InputError(f"{table.source} has no shape. Add one, or remove {table.section}.")
    earth = crs != PLANAR
    polygons = shapely.union_all(shapes[shapely.get_dimensions(shapes) == POLYGON])
    origin, chord = _edges(in_degrees(shapes, row, table, crs) if earth else shapes, earth)
    reach = buffer_m
    if earth:
        angle = min(buffer_m / M_PER_KM / MEAN_KM, math.pi)
        reach = 2 * MEAN_KM * math.sin(angle / 2)
    return Vicinity(polygons, earth, table.source, grid_of(crs), origin=origin, chord=chord, reach=reach)


def _layer(table: Table, keys: Source, demand_crs: Crs) -> tuple[Shapes, Crs]:
    """A table with no shapes gives a point for each row."""
    if table.shapes or any(holds_wkt(table, name) for name in table.names):
        layer = shapes_of(table, "shapes")
        return layer, crs_of_shapes(layer, table, keys, demand_crs)
    positions = read_positions(table, keys, demand_crs)
    same_world(table.source, table.section, positions.crs, demand_crs)
    for reason, rows in positions.unplaced.items():
        raise InputError(f"{table.source}, {table.locate(int(rows[0]))}: this point has {reason}. Place or remove it.")
    return Shapes(shapely.points(np.column_stack(positions.written))), positions.crs


def _edges(shapes: np.ndarray, earth: bool) -> tuple[Floats, Floats]:
    """Each one's start in space, and the step to its end. None is much longer than most."""
    dimension = shapely.get_dimensions(shapes)
    lines = np.append(shapes[dimension == LINE], shapely.get_rings(shapes[dimension == POLYGON]))
    if len(lines):
        longest = shapely.length(lines).sum() / max(_FEWEST_EDGES, shapely.get_num_coordinates(lines).sum())
        lines = shapely.segmentize(lines, min(longest, _LONGEST_EDGE_DEGREES) if earth else longest)
    corners, line = shapely.get_coordinates(lines, return_index=True)
    space = to_space(corners[:, 0], corners[:, 1], earth)
    first = np.flatnonzero(line[:-1] == line[1:])
    dots = shapely.get_coordinates(shapes[dimension == POINT])
    origin = np.vstack([space[first], to_space(dots[:, 0], dots[:, 1], earth)])
    return origin, np.vstack([space[first + 1] - space[first], np.zeros((len(dots), 3))])
