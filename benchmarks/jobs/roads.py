"""Times by road, beside scipy's Dijkstra, pandana and OSRM; and whole plans by road.

scipy and pandana start from the same graph of turns and the same joins as we do, and each one's preparation of that
graph is timed. The cost is the sum of all the times, and must agree.

OSRM starts from the same extract and the same positions. Both sides prepare first and run on one thread, and both
tables include finding each place's road. Its bindings need Python 3.12: set OSRM_PYTHON to an interpreter that has
osrm-bindings, if this one has not.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from benchmarks.harness import Bench, Goal, Measure, Row, job
from facilityclust import Places
from facilityclust.read.highways.vehicles import RoutingProfile
from facilityclust_plugins.road import Road
from facilityclust_plugins.road.extract import Extract, Segments, Ways, read_extract
from facilityclust_plugins.road.joins import Atlas, Joins
from facilityclust_plugins.road.network import Roads, contracted, roads_of
from facilityclust_plugins.road.router import Router, doors

SITES, CUSTOMERS = 200, 5000
TABLE_SITES, TABLE_CUSTOMERS = 1000, 10_000
EXTRACTS = "liechtenstein", "porto_alegre"
BRIDGES = 5
BRIDGE_KMH = 60.0
SHORTEST_TRIP_MINUTES = 1.0
"""Shorter trips say more of where each engine joins the road than of its speeds."""


def _tiled(one: Extract, tiles: int) -> Extract:
    """Tiles × tiles copies, each joined to the next by main roads. Only the first has its signals and restrictions."""
    pieces = roads_of(one, RoutingProfile()).pieces
    old = one.segments
    joined = np.flatnonzero(np.isin(old.lon[:, 0] + 1j * old.lat[:, 0], pieces.lon + 1j * pieces.lat))
    tile = np.arange(tiles**2).reshape(tiles, tiles)
    copy = tile.reshape(-1, 1, 1)
    nodes = (old.nodes + copy * (old.nodes.max() + 1)).reshape(-1, 2)
    lon = (old.lon + copy % tiles * np.ptp(pieces.lon)).reshape(-1, 2)
    lat = (old.lat + copy // tiles * np.ptp(pieces.lat)).reshape(-1, 2)
    bridges = []
    for along, across, start, end in (
        (old.lon, old.lat, tile[:, :-1], tile[:, 1:]),
        (old.lat, old.lon, tile[:-1], tile[1:]),
    ):
        for band in np.array_split(joined[np.argsort(across[joined, 0])], BRIDGES):
            last = band[along[band, 0].argmax()]
            first = band[along[band, 0].argmin()]
            bridges.append(np.column_stack([start.ravel() * len(old.km) + last, end.ravel() * len(old.km) + first]))
    new = np.vstack(bridges)
    ends = Places.at(lon[new, 0].ravel(), lat[new, 0].ravel(), earth=True).space
    way_count = len(one.ways.kmh)
    segments = Segments(
        np.append(old.way + copy[:, 0] * way_count, tiles**2 * way_count + np.arange(len(new))),
        *(np.vstack([each, each[new, 0]]) for each in (nodes, lon, lat)),
        np.append(np.tile(old.km, tiles**2), np.linalg.norm(ends[1::2] - ends[::2], axis=1)),
    )
    bridge = Ways(osm_id=[0], kmh=[[BRIDGE_KMH] * 2], local=[False], joinable=[False], bridge=[True], ferry=[False])
    ways = Ways(
        *(np.concatenate([own] * tiles**2 + [more] * len(new)) for own, more in zip(one.ways, bridge, strict=True))
    )
    ways.osm_id[way_count:] = 0
    return one._replace(segments=segments, ways=ways)


def _on_roads(lon: np.ndarray, lat: np.ndarray, count: int, rng: np.random.Generator) -> Places:
    """At the middles of random pieces."""
    which = rng.choice(len(lon), count)
    return Places.at(lon[which].mean(axis=1), lat[which].mean(axis=1), earth=True)


def _inputs(file: Path, tiles: int) -> tuple[Roads, Joins, Joins]:
    """No site shares a link with a customer, and local roads are open to all, since the peers know of neither."""
    extract = read_extract(file, RoutingProfile())
    roads = roads_of(_tiled(extract, tiles) if tiles > 1 else extract, RoutingProfile())
    roads = roads._replace(arcs=roads.arcs._replace(weight=roads.arcs.weight % roads.scale.span))
    pieces = roads.pieces
    atlas = Atlas(pieces, roads.links.km, roads.shores, reach_km=0)
    rng = np.random.default_rng(0)
    sites = atlas.joins(_on_roads(pieces.lon, pieces.lat, SITES, rng))
    others = pieces.take(~np.isin(pieces.link, sites.link))
    return roads, sites, atlas.joins(_on_roads(others.lon, others.lat, CUSTOMERS, rng))


def _total(minutes: np.ndarray) -> float:
    return float(minutes.sum(where=minutes < 1e5))


def ours(file: Path, tiles: int) -> Callable[[], float]:
    roads, sites, customers = _inputs(file, tiles)

    def total() -> float:
        network = contracted(roads)
        router = Router(network.links, network.up, network.down, network.scale, outbound=True)
        return _total(router.costs(sites, customers, most_off_km=2, off_rate=0))

    total()  # The first call loads the kernels, or compiles them.
    return total


def _for_peers(file: Path, tiles: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """The arcs, with a vertex added for each site; those vertices; and the customers' vertices and last minutes."""
    roads, sites, customers = _inputs(file, tiles)
    arcs = roads.arcs
    first = doors(roads.links, roads.scale, sites, True)
    last = doors(roads.links, roads.scale, customers, False)
    sources = arcs.vertices + np.arange(SITES)
    table = pd.DataFrame({
        "tail": np.append(arcs.tail, sources.repeat(2)),
        "head": np.append(arcs.head, first.vertex),
        "minutes": np.append(arcs.weight, first.weight),
    })  # fmt: skip
    table = table[np.isfinite(table.minutes) & (table["tail"] != table["head"])]
    # The peers are spared the vertices that are there only for other trips to start or end at.
    entered = np.isin(table["tail"], np.append(table["head"], sources))
    left = np.isin(table["head"], np.append(table["tail"], last.vertex))
    table = table[entered & left].groupby(["tail", "head"], as_index=False).min()
    used = np.unique(np.concatenate([table["tail"], table["head"], sources, last.vertex.ravel()]))
    table[["tail", "head"]] = np.searchsorted(used, table[["tail", "head"]])
    return table, np.searchsorted(used, sources), np.searchsorted(used, last.vertex), last.weight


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


def _median_ratio(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.median((ours / theirs)[theirs >= SHORTEST_TRIP_MINUTES]))


def build(file: Path) -> Callable[[], None]:
    def work() -> None:
        contracted(roads_of(read_extract(file, RoutingProfile()), RoutingProfile()))

    work()
    return work


def table(file: Path, sites: np.ndarray, customers: np.ndarray, sample: int) -> Callable[[], np.ndarray]:
    """The answer is the first `sample` rows and columns."""
    model = Road(network=file, vehicle="car")
    model.prepare(Places.at(*customers.T, earth=True), None)

    def minutes() -> np.ndarray:
        # These places are new to the model, so it finds their roads each time.
        return model.matrix(Places.at(*sites.T, earth=True), Places.at(*customers.T, earth=True))[:sample, :sample]

    minutes()
    return minutes


def _osrm_python() -> str | None:
    python = os.environ.get("OSRM_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "from osrm import OSRM"], capture_output=True).returncode == 0:
        return python
    print("Skipped OSRM, which needs osrm-bindings here or in the interpreter OSRM_PYTHON.", file=sys.stderr)
    return None


@job
def road_osrm(bench: Bench) -> Iterator[Row]:
    """The cost of a table is its median time as a share of OSRM's."""
    if not (file := _extract(bench, "malta")) or not (python := _osrm_python()):
        return
    pieces = roads_of(read_extract(file, RoutingProfile()), RoutingProfile()).pieces
    rng = np.random.default_rng(0)
    spots = {}
    for name, count in ("sites.json", TABLE_SITES), ("customers.json", TABLE_CUSTOMERS):
        places = _on_roads(pieces.lon, pieces.lat, count, rng)
        spots[name] = np.column_stack([places.x, places.y])
        (bench.folder / name).write_text(json.dumps(spots[name].tolist()), "utf-8")
    copy = shutil.copyfile(file, bench.folder / file.name)
    osrm = replace(bench, repeats=1).script("osrm_table.py", copy, *spots, bench.repeats, python=python)
    said = json.loads(osrm.answer)
    minutes = np.array(said["seconds"], float) / 60
    we = bench.call(table, file, *spots.values(), len(minutes))
    yield Row(
        f"road times, {TABLE_SITES:,} × {TABLE_CUSTOMERS:,}, Malta",
        Goal(speedup=5, cost=1.1),
        we.costing(_median_ratio(we.answer, minutes)),
        Measure(said["table_s"], osrm.megabytes, cost=1.0),
        "OSRM's table",
    )
    title = f"reading and preparing Malta, which takes OSRM {said['prepare_s']:.1f} s"
    yield Row(title, Goal(seconds=round(said["prepare_s"], 1)), bench.call(build, file))


def reference_trips(file: Path, trips: pd.DataFrame) -> Callable[[], np.ndarray]:
    sites = Places.at(trips.site_lon.to_numpy(), trips.site_lat.to_numpy(), earth=True)
    customers = Places.at(trips.lon.to_numpy(), trips.lat.to_numpy(), earth=True)
    model = Road(network=file)
    model.prepare(customers, sites)
    return lambda: np.diag(model.matrix(sites, customers))


@job
def road_truth(bench: Bench) -> Iterator[Row]:
    """The default times as a share of stored ones. The median should be 0.9 to 1.1 of OSRM's."""
    if not bench.data or not (stored := bench.data / "roads" / "reference_times.csv.gz").exists():
        print("Skipped the reference times, which need roads/reference_times.csv.gz under --data.", file=sys.stderr)
        return
    for name, trips in pd.read_csv(stored).groupby("extract"):
        if file := _extract(bench, name):
            we = bench.call(reference_trips, file, trips)
            low, median, high = (we.answer / trips.osrm_minutes).quantile([0.1, 0.5, 0.9])
            valhalla = (we.answer / trips.valhalla_minutes).median()
            title = (
                f"{len(trips):,} trips in {name.replace('_', ' ').title()}: {median:.2f} of OSRM's time "
                f"(eight in ten {low:.2f} to {high:.2f}), and {valhalla:.2f} of Valhalla's"
            )
            yield Row(title, Goal(ratio=(0.9, 1.1)), we.costing(median))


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
