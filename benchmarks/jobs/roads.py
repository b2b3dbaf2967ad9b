"""Times by road, beside scipy's Dijkstra and pandana; and whole plans by road.

Side by side, all start from the same graph of junctions and the same joins, and each one's preparation
of that graph is timed. The cost is the sum of all the times, and must agree.
"""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from benchmarks.harness import Bench, Goal, Row, job
from facilityclust import Places
from facilityclust_plugins.road.extract import Segments, read_segments
from facilityclust_plugins.road.graph import Arcs, Links, Pieces, graph_of
from facilityclust_plugins.road.joins import Atlas, Joins
from facilityclust_plugins.road.network import Network
from facilityclust_plugins.road.router import Router, doors
from facilityclust_plugins.road.tags import driving

SITES, CUSTOMERS = 200, 5000
EXTRACTS = "liechtenstein", "porto_alegre"
Inputs = tuple[Links, Arcs, Pieces, Joins, Joins]


def _segments(file: Path, tiles: int) -> Segments:
    """The extract; or tiles × tiles copies, each joined to the next by a main road at five places."""
    one = read_segments(file, partial(driving, speeds={}, top_kmh=130))
    if tiles == 1:
        return one
    pieces, node = graph_of(one)[2], np.unique(one.nodes, return_inverse=True)[1].reshape(-1, 2)
    joined = np.flatnonzero(np.isin(one.lon[:, 0] + 1j * one.lat[:, 0], pieces.lon + 1j * pieces.lat))
    tile, ways = np.arange(tiles**2).reshape(tiles, tiles), len(one.kmh)
    copy = tile.reshape(-1, 1, 1)
    nodes = (node + copy * (node.max() + 1)).reshape(-1, 2)
    lon = (one.lon + copy % tiles * np.ptp(pieces.lon)).reshape(-1, 2)
    lat = (one.lat + copy // tiles * np.ptp(pieces.lat)).reshape(-1, 2)
    bridges = []
    for along, across, start, end in (
        (one.lon, one.lat, tile[:, :-1], tile[:, 1:]),
        (one.lat, one.lon, tile[:-1], tile[1:]),
    ):
        for band in np.array_split(joined[np.argsort(across[joined, 0])], 5):
            last, first = band[along[band, 0].argmax()], band[along[band, 0].argmin()]
            bridges.append(np.column_stack([start.ravel() * len(node) + last, end.ravel() * len(node) + first]))
    new = np.vstack(bridges)
    return Segments(
        *(np.vstack([each, each[new, 0]]) for each in (nodes, lon, lat)),
        np.append(one.way + copy[:, 0] * ways, tiles**2 * ways + np.arange(len(new))),
        np.vstack([np.tile(one.kmh, (tiles**2, 1)), np.full((len(new), 2), 60.0)]),
        np.append(np.tile(one.local, tiles**2), np.zeros(len(new), bool)),
        np.append(np.tile(one.joinable, tiles**2), np.zeros(len(new), bool)),
    )


def _inputs(file: Path, tiles: int) -> Inputs:
    """Places at the middles of random pieces of road. No site shares a link with a customer, which peers would miss."""
    links, arcs, pieces = graph_of(_segments(file, tiles))
    atlas, rng = Atlas(pieces, links.km), np.random.default_rng(0)

    def draw(count: int, among: np.ndarray) -> Joins:
        which = rng.choice(among, count)
        return atlas.joins(Places.at(pieces.lon[which].mean(axis=1), pieces.lat[which].mean(axis=1), earth=True))

    sites = draw(SITES, np.arange(len(pieces.link)))
    return links, arcs, pieces, sites, draw(CUSTOMERS, np.flatnonzero(~np.isin(pieces.link, sites.link)))


def _total(minutes: np.ndarray) -> float:
    return float(minutes.sum(where=minutes < 1e5))


def ours(file: Path, tiles: int) -> Callable[[], float]:
    links, arcs, pieces, sites, customers = _inputs(file, tiles)

    def total() -> float:
        network = Network.of(links, arcs, pieces)
        return _total(Router(network.links, network.up, network.down, outbound=True).minutes(sites, customers, 2, 0))

    total()  # The first call loads the kernels, or compiles them.
    return total


def _for_peers(file: Path, tiles: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """The arcs, with a vertex added for each site; those vertices; and the customers' vertices and last minutes."""
    links, arcs, _, sites, customers = _inputs(file, tiles)
    (first, minutes), sources = doors(links, sites, True, 2.0, 0.0), arcs.vertices + np.arange(SITES)
    columns = np.append(arcs.tail, sources.repeat(2)), np.append(arcs.head, first), np.append(arcs.minutes, minutes)
    table = pd.DataFrame(dict(zip(("tail", "head", "minutes"), columns, strict=True))).query("tail != head")
    table = table[np.isfinite(table.minutes)].groupby(["tail", "head"], as_index=False).min()
    return table, sources, *doors(links, customers, False, 2.0, 0.0)


def _arrived(minutes: np.ndarray, target: np.ndarray, last: np.ndarray) -> float:
    return _total(np.minimum(minutes[:, target[:, 0]] + last[:, 0], minutes[:, target[:, 1]] + last[:, 1]))


def scipy(file: Path, tiles: int) -> Callable[[], float]:
    table, sources, target, last = _for_peers(file, tiles)

    def total() -> float:
        graph = csr_array((table.minutes, (table["tail"], table["head"])), shape=(sources[-1] + 1,) * 2)
        return _arrived(dijkstra(graph, indices=sources), target, last)

    return total


def pandana(file: Path, tiles: int) -> Callable[[], float]:
    import pandana

    table, sources, target, last = _for_peers(file, tiles)
    (wanted, column), zeros = np.unique(target, return_inverse=True), pd.Series(np.zeros(sources[-1] + 1))

    def total() -> float:
        # It keeps three decimals, so it is given seconds.
        network = pandana.Network(zeros, zeros, table["tail"], table["head"], 60 * table[["minutes"]], twoway=False)
        seconds = network.shortest_path_lengths(sources.repeat(len(wanted)), np.tile(wanted, SITES))
        minutes = np.reshape(seconds, (SITES, -1)) / 60
        return _arrived(np.where(minutes < 5e4, minutes, np.inf), column.reshape(-1, 2), last)

    return total


def _extract(bench: Bench, name: str) -> Path | None:
    if bench.data and (file := bench.data / "roads" / f"{name}.osm.pbf").exists():
        return file
    print(f"Skipped {name}, which needs roads/{name}.osm.pbf under --data.", file=sys.stderr)
    return None


def _beside(bench: Bench, file: Path, tiles: int, title: str, speedup: float | None, *peers: Callable) -> Iterator[Row]:
    we = bench.call(ours, file, tiles)
    for peer in peers:
        if find_spec(peer.__name__) is None:
            print(f"Skipped {peer.__name__}, which is not installed.", file=sys.stderr)
            continue
        they, goal = bench.call(peer, file, tiles), Goal(speedup=speedup, cost=1.001)
        row = f"road times, {SITES} × {CUSTOMERS:,}, {title}"
        yield Row(row, goal, we.costing(we.answer), they.costing(they.answer), peer.__name__)


@job
def road_times(bench: Bench) -> Iterator[Row]:
    for name in EXTRACTS:
        if file := _extract(bench, name):
            yield from _beside(bench, file, 1, name.replace("_", " ").title(), 2, scipy, pandana)


@job
def road_times_large(bench: Bench) -> Iterator[Row]:
    if file := _extract(bench, "liechtenstein"):
        yield from _beside(bench, file, 10, "100 joined copies of Liechtenstein", None, scipy)


@job
def road_depots(bench: Bench) -> Iterator[Row]:
    if not (file := _extract(bench, "liechtenstein")):
        return
    towns, rng = pd.read_csv(file.parents[1] / "demand" / "cities500_liechtenstein.csv"), np.random.default_rng(0)
    spots = rng.choice(towns[["lon", "lat"]], 20_000) + rng.normal(0, 0.003, (20_000, 2))
    pd.DataFrame(spots, columns=["lon", "lat"]).to_csv(bench.folder / "by-road.csv", index=False)
    keys = "--set", "cost.model=road", "--set", f"cost.network={json.dumps(str(file))}"
    measure = bench.command("run", "by-road.csv", "-k", 8, "--out", "by-road", *keys)
    yield Row("20,000 customers by road in Liechtenstein, k = 8, anywhere", Goal(seconds=15), measure)
