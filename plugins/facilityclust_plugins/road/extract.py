"""The roads, ferries and shores of an OpenStreetMap file."""

from array import array
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facilityclust import InputError, Places, highways
from facilityclust_plugins.road.arrays import Bools, Floats, Ints
from facilityclust_plugins.road.ferries import Leg, crossing_kmh, sailing
from facilityclust_plugins.road.relations import WATER, Relations, Restriction, is_water, read_relations

MOST_NODES = 100_000_000
"""Along the drivable ways, where a junction counts once for each of its ways."""
_UNITS = 1e7
"""osmium holds positions as whole numbers, this many to a degree."""
_REMEMBERED_TAGS = 50_000
"""Most ways share their tags with others, so each set of tags is judged once."""


class Segments(NamedTuple):
    """Straight lines from node to node, way after way and in each way's order. Pairs are for the two ends."""

    way: Ints
    nodes: Ints
    """Segments meet where they share a number."""
    lon: Floats
    lat: Floats
    km: Floats


class Ways(NamedTuple):
    osm_id: Ints
    kmh: Floats
    """Forward and backward."""
    local: Bools
    joinable: Bools
    bridge: Bools
    ferry: Bools


class Extract(NamedTuple):
    segments: Segments
    ways: Ways
    delays_s: dict[int, tuple[float, float]]
    """At signals, signs and gates, by node: forward and backward."""
    restrictions: list[Restriction]
    shores: Segments
    coastline: Bools
    """For each way of the shores, whether it is the sea's, and so has the land on its left."""
    untimed_ferries: int


def read_extract(path: Path, profile: highways.RoutingProfile, section: str = "cost") -> Extract:
    """A way is broken where a node of it is absent, and at a barrier. Messages name the keys under `section`."""
    import osmium

    try:
        return _Reader(path, profile, section).read()
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(
            f"{path} cannot be read as OpenStreetMap data ({error}). Set {section}.network to a whole extract whose "
            "name ends in .osm.pbf or .osm."
        ) from None


class _Lines:
    """Ways as they are read: a row of way, node, x and y for each of their nodes."""

    COLUMNS = 4

    def __init__(self) -> None:
        self.osm_ids: list[int] = []
        self._rows = array("q")

    @property
    def node_count(self) -> int:
        return len(self._rows) // self.COLUMNS

    def add(self, way: Any) -> None:
        number = len(self.osm_ids)
        for node in way.nodes:
            spot = node.location
            self._rows.extend((number, node.ref, spot.x, spot.y))
        self.osm_ids.append(way.id)

    def segments(self, all_nodes: Iterator[Any]) -> Segments:
        """`all_nodes` is read only for an editor's new nodes, whose negative ids osmium's store leaves out."""
        rows = np.frombuffer(self._rows, np.int64).reshape(-1, self.COLUMNS)
        way, node, x, y = rows.T
        if (node < 0).any():
            new = {each.id: (each.location.x, each.location.y) for each in all_nodes if each.id < 0}
            for row in np.flatnonzero(np.isin(node, list(new))):
                x[row], y[row] = new[node[row]]
        lon = x / _UNITS
        lat = y / _UNITS
        placed = (np.abs(lon) <= 180) & (np.abs(lat) <= 90)
        first = np.flatnonzero((way[:-1] == way[1:]) & (node[:-1] != node[1:]) & placed[:-1] & placed[1:])
        pairs = np.column_stack([first, first + 1])
        space = Places.at(np.where(placed, lon, 0), np.where(placed, lat, 0), earth=True).space
        km = np.linalg.norm(space[first + 1] - space[first], axis=1)
        return Segments(way[first], node[pairs], lon[pairs], lat[pairs], km)


class _Reader:
    """Relations, nodes and ways each get a pass of their own, since files hold them in any order."""

    def __init__(self, path: Path, profile: highways.RoutingProfile, section: str) -> None:
        import osmium

        self._path = path
        self._profile = profile
        self._section = section
        self._store = osmium.index.create_map("flex_mem")
        self._locator = osmium.NodeLocationsForWays(self._store)
        self._locator.ignore_errors()
        self._driving = lru_cache(_REMEMBERED_TAGS)(lambda tags: highways.driving(dict(tags), profile))
        self._roads = _Lines()
        self._shores = _Lines()
        self._coastline: list[bool] = []
        self._rules: list[highways.Driving] = []
        self._legs: list[Leg] = []

    def read(self) -> Extract:
        from osmium.filter import KeyFilter
        from osmium.osm import NODE, RELATION

        wanted = KeyFilter("route", "restriction", "type", *WATER)
        relations = read_relations(self._each(RELATION, wanted), self._profile.vehicle)
        barriers, delays_s = self._read_nodes()
        self._read_ways(relations)

        segments = self._roads.segments(self._each(NODE))
        ways = self._ways(segments)
        if ways.ferry[segments.way].all():
            self._refuse_roadless()
        # Each side of a barrier gets a node of its own.
        barred = np.isin(segments.nodes, barriers)
        segments.nodes[barred] = segments.nodes.max() + 1 + np.arange(barred.sum())
        shores = self._shores.segments(self._each(NODE))
        untimed = len({leg.route for leg in self._legs if leg.minutes is None})
        return Extract(
            segments, ways, delays_s, relations.restrictions, shores, np.array(self._coastline, bool), untimed
        )

    def _each(self, kind: Any, *filters: Any) -> Iterator[Any]:
        import osmium

        # An absolute path, because osmium would fetch a name that starts like an address.
        objects = osmium.FileProcessor(self._path.absolute(), kind)
        for one in filters:
            objects.with_filter(one)
        yield from objects

    def _read_nodes(self) -> tuple[list[int], dict[int, tuple[float, float]]]:
        """Store every node's position. Returns the nodes that block, and the delays at others."""
        from osmium.filter import KeyFilter
        from osmium.osm import NODE

        barriers = []
        delays_s = {}
        for node in self._each(NODE, self._locator, KeyFilter("barrier", "highway")):
            if "barrier" not in node.tags and node.tags["highway"] not in highways.SIGN_DELAY_S:
                continue
            tags = dict(node.tags)
            if "barrier" in tags and highways.blocks(tags, self._profile.vehicle):
                barriers.append(node.id)
            elif any(delay := highways.delay_s(tags, self._profile.vehicle)):
                delays_s[node.id] = delay
        return barriers, delays_s

    def _read_ways(self, relations: Relations) -> None:
        from osmium.filter import KeyFilter
        from osmium.osm import WAY

        members = relations.shore_ways | relations.ferry_routes.keys()
        for way in self._each(WAY, KeyFilter("highway", "route", "man_made", *WATER), self._locator):
            members.discard(way.id)
            self._add_way(way, relations)
        # The other members may have no tags of their own.
        if members:
            for way in self._members(members):
                self._add_way(way, relations)

    def _members(self, osm_ids: set[int]) -> Iterator[Any]:
        from osmium.filter import IdFilter
        from osmium.osm import WAY

        # osmium's filter takes no negative ids.
        filters = [IdFilter(osm_ids)] if min(osm_ids) > 0 else []
        return (way for way in self._each(WAY, *filters, self._locator) if way.id in osm_ids)

    def _add_way(self, way: Any, relations: Relations) -> None:
        tags = dict(way.tags)
        if way.id in relations.shore_ways or is_water(tags):
            self._shores.add(way)
            self._coastline.append(tags.get("natural") == "coastline")
        if tags.get("route") == "ferry" or (way.id in relations.ferry_routes and "highway" not in tags):
            rule = self._ferry(way.id, tags, relations)
        else:
            rule = self._driving(tuple(tag for tag in tags.items() if highways.bears_on_travel(tag[0])))
        if rule is None:
            return
        self._roads.add(way)
        self._rules.append(rule)
        if self._roads.node_count > MOST_NODES:
            raise InputError(
                f"The roads of {self._path} have more than {MOST_NODES:,} nodes, which is the limit. Cut the extract "
                "to the region of the plan, as with `osmium extract`."
            )

    def _ferry(self, osm_id: int, tags: highways.Tags, relations: Relations) -> highways.Driving | None:
        """Note the way as a leg, if it is sailed. A route's relation supplies the tags that its way lacks."""
        route_id, route_tags = relations.ferry_routes.get(osm_id, (None, {}))
        rule = sailing({**route_tags, **tags}, self._profile.vehicle)
        if rule is None or not self._profile.ferries:
            return None
        leg = Leg(len(self._rules), f"way {osm_id}", highways.duration_minutes(tags.get("duration", "")))
        if leg.minutes is None and route_id is not None:
            leg = Leg(leg.way, f"relation {route_id}", highways.duration_minutes(route_tags.get("duration", "")))
        self._legs.append(leg)
        return rule

    def _ways(self, segments: Segments) -> Ways:
        table = np.array(self._rules, float).reshape(-1, len(highways.Driving._fields))
        kmh = table[:, :2].copy()
        local, joinable, bridge = table[:, 2:].T > 0
        ferry = np.zeros(len(table), bool)
        way_km = np.bincount(segments.way, segments.km, len(table)).astype(float)
        for leg, speed in zip(self._legs, crossing_kmh(self._legs, way_km), strict=True):
            kmh[leg.way] *= speed
            ferry[leg.way] = True
        return Ways(np.array(self._roads.osm_ids, np.int64), kmh, local, joinable, bridge, ferry)

    def _refuse_roadless(self) -> None:
        lack = f'no road that is open to {self._section}.vehicle = "{self._profile.vehicle.name}"'
        if len(self._rules) > len(self._legs):
            lack = "none of the nodes of its roads"
        raise InputError(
            f"{self._path} holds {lack}. Set {self._section}.network to an extract with highway ways and their nodes."
        )
