"""The roads of an OpenStreetMap extract, as a layer of lines."""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely

from facilityclust.read.formats.features import table_of_rows
from facilityclust.read.geometry.crs import WGS84
from facilityclust.read.geometry.shapes import with_shapes
from facilityclust.read.table import Shapes, Table
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened
from facilityclust.scenario.schema import Source

_MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
_MINOR_ROADS = ("unclassified", "residential", "living_street", "service", "road")
ROADS = frozenset((*_MAIN_ROADS, *(f"{kind}_link" for kind in _MAIN_ROADS), *_MINOR_ROADS))
"""The values of `highway` that are read unless `where` names others: those for cars, without tracks and paths."""
_TAGS = ("highway", "name", "ref")


def read_extract(path: Path, keys: Source, section: str) -> Table:
    """A row for each way, with its id, its `_TAGS`, and those that `where` names."""
    if not getattr(keys, "spacing_m", None):
        raise InputError(f"{path} gives roads, which are lines. Set {section}.spacing_m to the metres between points.")
    tags = list(dict.fromkeys([*_TAGS, *(name.lower() for name in keys.where or () if name.lower() != "id")]))
    any_class = "highway" in map(str.lower, keys.where or ())
    rows = []
    lines = []
    factory = osmium.geom.WKBFactory()
    with opened(path):
        everything = osmium.FileProcessor(path, osmium.osm.NODE | osmium.osm.WAY).with_locations()
    ways = everything.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
    way: Any
    try:
        for way in ways.with_filter(osmium.filter.KeyFilter("highway")):
            own = way.tags
            if any_class or own["highway"] in ROADS:
                rows.append({"id": str(way.id)} | {tag: own.get(tag) for tag in tags})
                lines.append(_line(way, factory))
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as OpenStreetMap data ({error}). Name a whole .osm.pbf or .osm file."
        ) from None
    if not rows:
        raise InputError(f"{path} has no roads. Name another extract, or paths with {section}.where.highway.")
    table = table_of_rows(rows, ["id", *tags], str(path), "way")
    return with_shapes(table, lambda: Shapes(shapely.from_wkb(np.array(lines, object)), WGS84.name))


def _line(way: Any, factory: Any) -> str | None:
    """As WKB. Where the extract lacks some of the way's nodes, the stretches between the others."""
    try:
        return factory.create_linestring(way)
    except (osmium.InvalidLocationError, RuntimeError):
        runs = groupby(way.nodes, lambda node: node.location.valid())
        stretches = ([(node.lon, node.lat) for node in nodes] for present, nodes in runs if present)
        drawn = [stretch for stretch in stretches if len(stretch) > 1]
        return shapely.MultiLineString(drawn).wkb_hex if drawn else None
