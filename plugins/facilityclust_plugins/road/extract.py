"""The drivable segments of an OpenStreetMap file."""

from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError
from facilityclust_plugins.road.tags import Driving, Tags, blocks

MOST_NODES = 100_000_000
"""Along the drivable ways, where a junction counts once for each of its ways."""
_UNITS = 1e7
"""osmium holds positions as whole numbers, this many to a degree."""


class Segments(NamedTuple):
    """Straight lines from node to node, way after way and in each way's order."""

    nodes: NDArray[np.int64]
    """Shape (n, 2). Segments meet where they share a number."""
    lon: NDArray[np.float64]
    lat: NDArray[np.float64]
    way: NDArray[np.int64]
    kmh: NDArray[np.float64]
    """Forward and backward. This and the rest are for each way."""
    local: NDArray[np.bool_]
    joinable: NDArray[np.bool_]


def read_segments(path: Path, rule: Callable[[Tags], Driving | None]) -> Segments:
    """A way is broken where a node of it is absent, and at a barrier."""
    import osmium

    try:
        rows, rules, barriers = _read(path, rule)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(
            f"{path} cannot be read as OpenStreetMap data ({error}). Set cost.network to a whole extract whose name "
            "ends in .osm.pbf or .osm."
        ) from None
    way, node, lon, lat = rows[:, 0], rows[:, 1], rows[:, 2] / _UNITS, rows[:, 3] / _UNITS
    placed = (np.abs(lon) <= 180) & (np.abs(lat) <= 90)
    first = np.flatnonzero((way[:-1] == way[1:]) & (node[:-1] != node[1:]) & placed[:-1] & placed[1:])
    if not len(first):
        lack = "none of the nodes of its roads" if rules else "no road that a car may use"
        raise InputError(f"{path} holds {lack}. Set cost.network to an extract with highway ways and their nodes.")
    pairs = np.column_stack([first, first + 1])
    nodes, table = node[pairs], np.array(rules, float)
    barred = np.isin(nodes, barriers)
    nodes[barred] = nodes.max() + 1 + np.arange(barred.sum())
    return Segments(nodes, lon[pairs], lat[pairs], way[first], table[:, :2], table[:, 2] > 0, table[:, 3] > 0)


def _read(path: Path, rule: Callable[[Tags], Driving | None]) -> tuple[NDArray[np.int64], list[Driving], list[int]]:
    """A row of way, node, x and y for each node of each drivable way; the ways' rules; the nodes that block."""
    import osmium
    from osmium.filter import KeyFilter

    def each(kind: Any, *filters: Any) -> Any:
        # An absolute path, because osmium would fetch a name that starts like an address.
        objects = osmium.FileProcessor(path.absolute(), kind)
        for one in filters:
            objects.with_filter(one)
        return objects

    # Nodes get a pass of their own, since some files put them after the ways.
    store = osmium.index.create_map("flex_mem")
    locator = osmium.NodeLocationsForWays(store)
    locator.ignore_errors()
    barriers = [node.id for node in each(osmium.osm.NODE, locator, KeyFilter("barrier")) if blocks(dict(node.tags))]
    flat, rules = array("q"), list[Driving]()
    for way in each(osmium.osm.WAY, KeyFilter("highway"), locator):
        if found := rule(dict(way.tags)):
            for node in way.nodes:
                spot = node.location
                flat.extend((len(rules), node.ref, spot.x, spot.y))
            rules.append(found)
            if len(flat) > 4 * MOST_NODES:
                raise InputError(
                    f"The roads of {path} have more than {MOST_NODES:,} nodes, which is the limit. Cut the extract to "
                    "the region of the plan, as with `osmium extract`."
                )
    rows = np.array(flat, np.int64).reshape(-1, 4)
    if len(drawn := np.flatnonzero(rows[:, 1] < 0)):
        # An editor numbers new nodes below zero, and osmium's store leaves those out.
        new = {node.id: (node.location.x, node.location.y) for node in each(osmium.osm.NODE) if node.id < 0}
        rows[drawn, 2:] = [new.get(node, (x, y)) for _, node, x, y in rows[drawn].tolist()]
    return rows, rules, barriers
