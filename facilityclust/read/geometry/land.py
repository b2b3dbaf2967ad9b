"""The polygons that new facilities must stand in."""

from typing import Any

import numpy as np

from facilityclust.model.land import Land
from facilityclust.read.geometry.crs import PLANAR, WGS84, Crs, same_world, to_lonlat
from facilityclust.read.geometry.positions import layer_crs, told_crs
from facilityclust.read.geometry.shapes import require_finite
from facilityclust.read.geometry.wkt import holds_wkt, read_wkt
from facilityclust.read.table import Shapes, Table
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Layer


def read_land(table: Table, keys: Layer, demand_crs: Crs, section: str) -> Land:
    """The union of the polygons of a layer or of a column of WKT, with invalid ones repaired."""
    import shapely

    path = table.source
    layer = shapes_of(table)
    shapes = polygons_of(layer, table)[0]
    crs = crs_of_shapes(layer, table, keys, demand_crs)
    x, y = shapely.get_coordinates(shapes).T
    if crs != PLANAR and len(x) and (outside := to_lonlat(x, y, crs)[2]).any():
        at = outside.argmax()
        raise InputError(
            f"{path}: the corner {x[at]:.12g}, {y[at]:.12g} is out of range in {crs.name}. Set {section}.crs to the "
            "file's CRS; or, in degrees, put longitude first and cut the polygons at 180°."
        )
    shape = shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False))
    if not shape.area:
        raise InputError(f"{path} has no polygon with an area. Add one, or remove {section}.")
    return Land(shape, crs != PLANAR, path, grid_of(crs))


def grid_of(crs: Crs) -> Any:
    """As `Land.grid`."""
    if crs in (PLANAR, WGS84):
        return None
    from pyproj import Transformer

    return Transformer.from_crs(WGS84.name, crs.name, always_xy=True)


def crs_of_shapes(layer: Shapes, table: Table, keys: Layer, demand_crs: Crs) -> Crs:
    """Shapes that state none are in the demand's."""
    crs = layer_crs(table, layer.crs, layer.lonlat and demand_crs != PLANAR, told_crs(table, keys)) or demand_crs
    same_world(table.source, table.section, crs, demand_crs)
    return crs


def shapes_of(table: Table, needed: str = "polygons") -> Shapes:
    """A layer's own shapes, or those in a table's one column of WKT."""
    if table.shapes:
        return table.shapes()
    columns = [name for name in table.names if holds_wkt(table, name)]
    if len(columns) != 1:
        has = f"shapes in {len(columns)} columns" if columns else "no geometry"
        raise InputError(
            f"{table.source} has {has}, but {needed} are needed. "
            "Give a layer of them, or a table with one column of WKT."
        )
    return read_wkt(table, columns[0])


def polygons_of(layer: Shapes, table: Table) -> tuple[np.ndarray, Ints]:
    """The single polygons that the shapes consist of, and the row of each."""
    import shapely

    require_finite(layer, table, np.arange(table.length))
    members, row = shapely.get_parts(layer.shapes, return_index=True)
    parts, member = shapely.get_parts(members, return_index=True)
    if (wrong := (shapely.get_type_id(parts) != shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)).any():
        at = wrong.argmax()
        cure = "buffer it into an area"
        if table.section.endswith(".within"):
            cure = f"set {table.section}.buffer_m to the metres round it"
        raise InputError(
            f"{table.source}, {table.locate(int(row[member[at]]))}: the geometry is a {parts[at].geom_type}, but "
            f"only polygons can be used here. Remove it, or {cure}."
        )
    return shapely.force_2d(parts), row[member]
