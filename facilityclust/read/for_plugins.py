"""The table or the polygons that a plugin's option names."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facilityclust.model.options import Plugin
from facilityclust.read.formats.expected import USUAL_NAMES
from facilityclust.read.formats.opening import open_table
from facilityclust.read.geometry.crs import to_lonlat
from facilityclust.read.geometry.land import polygons_of, shapes_of
from facilityclust.read.geometry.positions import layer_crs
from facilityclust.read.prepared import open_joins, prepared
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened
from facilityclust.runtime.validation import validate
from facilityclust.scenario.schema import Source

READING_KEYS = ("encoding", "header", "decimal", "sheet", "layer", "where", "join")


def read_table(plugin: Plugin, option: str = "file", expected: Collection[str] = ()) -> Table:
    """The file that a Path option names, or the frame that stands for it.

    The plugin's options `encoding`, `header`, `decimal`, `sheet`, `layer`, `where` and `join` apply, if it has them.
    `expected` are column names, which tell the header from title rows above it.
    """
    return _table(plugin, option, expected, areas=False)


def read_polygons(plugin: Plugin, option: str = "file") -> tuple[Table, NDArray[np.object_]]:
    """A layer as `read_table` gives it, and each row's MultiPolygon in longitude and latitude, or None."""
    import shapely

    table = _table(plugin, option, USUAL_NAMES, areas=True)
    layer = shapes_of(table)
    parts, row = polygons_of(layer, table)
    crs = layer_crs(table, layer.crs, layer.lonlat, None)
    cure = "Save it with its CRS, as a GeoPackage."
    if crs is None:
        raise InputError(f"{table.source} does not say where on the Earth it lies. {cure}")

    def in_degrees(corners: Floats) -> Floats:
        lon, lat, outside = to_lonlat(corners[:, 0], corners[:, 1], crs)
        if outside.any():
            x, y = corners[outside.argmax()]
            raise InputError(f"{table.source}: the corner {x:.12g}, {y:.12g} is out of range in {crs.name}. {cure}")
        return np.column_stack([lon, lat])

    drawn = ~shapely.is_empty(parts)
    shapes = np.full(table.length, None, object)
    if drawn.any():
        shapely.multipolygons(shapely.transform(parts[drawn], in_degrees), indices=row[drawn], out=shapes)
    return table, shapes


def _table(plugin: Plugin, option: str, expected: Collection[str], areas: bool) -> Table:
    options = plugin.options()
    origin = plugin._origin
    path = options[option]
    values = {"file": str(path)} | {key: options[key] for key in READING_KEYS if key in options}
    keys = validate(Source, values, str(path), origin.section)
    if areas and path.suffix.lower() == ".gml":
        # Registers of buildings are often published so, though tables of demand are not.
        from facilityclust.read.formats.layers import read_layer

        with opened(path):
            table = read_layer(path, [], keys, origin.section, expected, areas)
    else:
        table = open_table(origin.frames.get(path, path), keys, origin.section, expected, areas=areas)
    others = [origin.frames.get(Path(join.file), origin.folder / join.file) for join in keys.join or ()]
    return prepared(table, keys, open_joins(keys, origin.section, others))[0]
