"""The roads of an OpenStreetMap extract, as a layer of lines."""

from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely

from facilityclust.read.formats.features import table_of_rows
from facilityclust.read.formats.kinds import ShapeKeys
from facilityclust.read.geometry.crs import WGS84
from facilityclust.read.geometry.shapes import with_shapes
from facilityclust.read.highways import RoutingProfile, bears_on_travel, driving
from facilityclust.read.table import Shapes, Table
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened
from facilityclust.scenario.schema import Source

_MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
_MINOR_ROADS = ("unclassified", "residential", "living_street", "service", "road")
ROADS = frozenset((*_MAIN_ROADS, *(f"{kind}_link" for kind in _MAIN_ROADS), *_MINOR_ROADS))
"""The values of `highway` that are demand unless `where` names others: those for cars, without tracks and paths."""
_TAGS = ("highway", "name", "ref")
_REMEMBERED_TAGS = 50_000
"""Most ways share their tags with others, so each set of tags is judged once."""


def read_extract(path: Path, keys: Source, section: str) -> Table:
    """A row for each way, with its id, its `_TAGS`, and those that `where` names."""
    for_sites = isinstance(keys, ShapeKeys)
    if not for_sites and not getattr(keys, "spacing_m", None):
        raise InputError(f"{path} gives roads, which are lines. Set {section}.spacing_m to the metres between points.")
    tags = list(dict.fromkeys([*_TAGS, *(name.lower() for name in keys.where or () if name.lower() != "id")]))
    named = {name.lower() for name in keys.where or ()}
    is_read = _reached_by_van(named) if for_sites else lambda own: "highway" in named or own["highway"] in ROADS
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
            if is_read(own):
                rows.append({"id": str(way.id)} | {tag: own.get(tag) for tag in tags})
                lines.append(_line(way, factory))
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as OpenStreetMap data ({error}). Name a whole .osm.pbf or .osm file."
        ) from None
    if not rows:
        roads = "roads that a van may drive in the open" if for_sites else "roads"
        raise InputError(f"{path} has no {roads}. Name another extract, or paths with {section}.where.highway.")
    table = table_of_rows(rows, ["id", *tags], str(path), "way")
    return with_shapes(table, lambda: Shapes(shapely.from_wkb(np.array(lines, object)), WGS84.name))


def _reached_by_van(named: Collection[str]) -> Callable[[Any], bool]:
    """A test of a way's tags, which leaves those that are `named` to `where`. Nothing can be built in a tunnel."""
    van = RoutingProfile()
    drives = lru_cache(_REMEMBERED_TAGS)(lambda tags: driving(dict(tags), van) is not None)

    def is_reached(tags: Any) -> bool:
        if "tunnel" not in named and tags.get("tunnel", "no") != "no":
            return False
        if "highway" in named:
            return True
        return drives(tuple((key, value) for key, value in tags if bears_on_travel(key) and key not in named))

    return is_reached


def _line(way: Any, factory: Any) -> str | None:
    """As WKB. Where the extract lacks some of the way's nodes, the stretches between the others."""
    try:
        return factory.create_linestring(way)
    except (osmium.InvalidLocationError, RuntimeError):
        runs = groupby(way.nodes, lambda node: node.location.valid())
        stretches = ([(node.lon, node.lat) for node in nodes] for present, nodes in runs if present)
        drawn = [stretch for stretch in stretches if len(stretch) > 1]
        return shapely.MultiLineString(drawn).wkb_hex if drawn else None
