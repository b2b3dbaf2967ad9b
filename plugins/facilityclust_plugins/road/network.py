"""From an extract to a network that is ready for queries."""

from typing import NamedTuple

from facilityclust import highways
from facilityclust_plugins.road.arcs import Arcs, Links, edge_based, node_based
from facilityclust_plugins.road.arrays import Bools, Floats, Ints
from facilityclust_plugins.road.bans import Bans
from facilityclust_plugins.road.extract import Extract
from facilityclust_plugins.road.graph import Pieces, graph_of
from facilityclust_plugins.road.hierarchy import Ladder, contract
from facilityclust_plugins.road.scraps import Groups
from facilityclust_plugins.road.shores import Shores, shores_of
from facilityclust_plugins.road.turns import turns_of
from facilityclust_plugins.road.weights import Scale


class Ferries(NamedTuple):
    """What a description of the network says of them."""

    sailed: bool
    untimed: int


class Courses(NamedTuple):
    """Where every link runs, also those that no place may join: the first four are as in `Pieces`."""

    link: Ints
    along_km: Floats
    lon: Floats
    lat: Floats
    ferry: Bools
    """For each link."""


class Roads(NamedTuple):
    """A network before it is contracted."""

    links: Links
    arcs: Arcs
    scale: Scale
    pieces: Pieces
    """Those that a place may join."""
    shores: Shores
    ferries: Ferries
    courses: Courses


class Network(NamedTuple):
    links: Links
    up: Ladder
    down: Ladder
    scale: Scale
    pieces: Pieces
    shores: Shores
    ferries: Ferries


def roads_of(extract: Extract, profile: highways.RoutingProfile) -> Roads:
    graph, pieces = graph_of(extract)
    ways = extract.ways
    ferry = ways.ferry[graph.way]
    groups = Groups(graph, ferry)
    if profile.vehicle.name == "foot":
        turns = None
        links, arcs, scale = node_based(graph, profile)
    else:
        turns = turns_of(graph, Bans(graph, ways.osm_id, extract.restrictions))
        links, arcs, scale = edge_based(graph, turns, groups.local(ways.local[graph.way]), profile)

    shores = shores_of(extract)
    mainland = groups.mainland(turns)
    joined = (mainland | groups.islands(mainland, pieces, shores)) & ~ferry
    # A network that is all tunnel is joined all the same.
    if (joined & ways.joinable[graph.way]).any():
        joined &= ways.joinable[graph.way]
    ferries = Ferries(bool(ferry.any()), extract.untimed_ferries)
    courses = Courses(pieces.link, pieces.along_km, pieces.lon, pieces.lat, ferry)
    return Roads(links, arcs, scale, pieces.take(joined[pieces.link]), shores, ferries, courses)


def contracted(roads: Roads) -> Network:
    rank, up, down = contract(roads.arcs)
    return Network(roads.links.renumbered(rank), up, down, roads.scale, roads.pieces, roads.shores, roads.ferries)
