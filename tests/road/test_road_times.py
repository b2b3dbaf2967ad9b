"""Minutes by road, on maps worked by hand and against scipy's Dijkstra."""

from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra
from streets import ONE_WAY, at, minutes, osm, prepared, town

from facilityclust.testing import check_plugin
from facilityclust_plugins.road import Road, router

pytestmark = pytest.mark.usefixtures("put")
INF = float("inf")
BLOCK = ([(0, 0), (4, 0)], ONE_WAY), ([(4, 0), (4, 1), (0, 1), (0, 0)], {})


def near(*values):
    return pytest.approx(values, abs=1e-3)


def test_a_place_joins_the_nearest_point_and_pays_for_the_way_there():
    # Half a km at 15 km/h takes two minutes.
    assert minutes(osm(([(0, 0), (10, 0)], {})), (1, 0), (4, 0), (4, 0.5), (0, 0)) == near(3, 5, 1)


def test_a_place_off_the_road_serves_itself_for_the_stop_alone():
    assert minutes(osm(*BLOCK), (1, -1), (1, -1), (2, -1), stop_minutes=2) == near(2, 2 + 4 + 1 + 4)


def test_on_one_one_way_segment_a_place_behind_is_reached_round_the_block():
    file = osm(*BLOCK)
    assert minutes(file, (2, 0), (3, 0), (1, 0), (2, 0)) == near(1, 9, 0)
    assert minutes(file, (2, 0), (3, 0), (1, 0), direction="inbound") == near(9, 1)
    assert minutes(file, (2, 0), (3, 0), (1, 0), round_trip=True, stop_minutes=5) == near(15, 15)


def test_a_place_at_a_junction_may_use_any_of_its_roads():
    assert minutes(osm(*BLOCK), (0.0003, 0), (0, 1)) == near(1)
    assert minutes(osm(*BLOCK), (4, 1), (3.9997, 0)) == near(1)


def test_a_network_of_one_one_way_road_works():
    file = osm(([(0, 0), (10, 0)], ONE_WAY), ([(10, 0), (10, 0.1)], {}))
    assert minutes(file, (2, 0), (7, 0), (1, 0), (10, 0.1)) == near(5, INF, 8.1)


@pytest.mark.parametrize(
    "scrap",
    [([(5, 0.4), (5, 0.6)], {}), ([(5, 0), (5, 0.5)], ONE_WAY), ([(5, 0.5), (5, 0)], ONE_WAY)],
    ids=["cut off", "no way out", "no way in"],
)
def test_a_scrap_strands_no_one(scrap):
    file = osm(([(0, 0), (5, 0), (10, 0)], {}), scrap)
    assert minutes(file, (0, 0), (5, 0.5), round_trip=True) == near(2 * (5 + 2))


def test_a_tunnel_is_driven_but_not_joined_unless_it_is_all_there_is():
    tunnel = ([(0, 0), (4, 0)], {"tunnel": "yes"})
    assert minutes(osm(tunnel, BLOCK[1]), (0, 0), (2, 0), (4, 0)) == near(1 + 2 + 4, 4)
    assert minutes(osm(tunnel, BLOCK[1]), (0, 0), (2, 0), not_joined=[]) == near(2)
    assert minutes(osm(tunnel), (0, 0), (2, 0)) == near(2)


def test_a_motorway_is_joined_unless_that_is_ruled_out():
    file = osm(([(0, 0), (4, 0)], {"highway": "motorway"}), BLOCK[1])
    assert minutes(file, (0, 0), (2, 0)) == near(2)
    assert minutes(file, (0, 0), (2, 0), not_joined=["motorway"]) == near(1 + 2 + 4)


def test_a_large_island_is_no_scrap():
    file = osm(([(0, 0), (10, 0)], {}), ([(0, 1), (4, 1)], {}))
    assert minutes(file, (0, 1), (3, 1), (3, 0)) == near(3, INF)


@pytest.mark.parametrize("access", ["destination", "delivery"])
def test_a_local_road_serves_its_own_but_is_no_short_cut(access):
    file = osm(([(0, 0), (4, 0)], {"access": access}), ([(-1, 0), (0, 0), (0, 3), (4, 3), (4, 0), (5, 0)], {}))
    assert minutes(file, (-1, 0), (5, 0), (3, 0)) == near(12, 4)
    assert minutes(file, (1, 0), (5, 0)) == near(4)


def test_a_public_road_behind_a_local_one_is_reached():
    file = osm(([(0, 0), (5, 0)], {}), ([(5, 0), (6, 0)], {"access": "destination"}), ([(6, 0), (9, 0)], {}))
    assert minutes(file, (1, 0), (8, 0), round_trip=True) == near(14)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"barrier": "bollard"}, 8),
        ({"barrier": "bollard", "motor_vehicle": "yes"}, 2),
        ({"barrier": "gate"}, 2),
        ({"barrier": "gate", "access": "private"}, 8),
    ],
)
def test_a_barrier_breaks_a_road(tags, expected):
    file = osm(([(0, 0), (2, 0), (4, 0)], {}), BLOCK[1], nodes={(2, 0): tags})
    assert minutes(file, (1, 0), (3, 0)) == near(expected)


def test_a_way_is_broken_where_a_node_is_absent():
    file = osm(([(0, 0), (1, 0), (2, 0), (3, 0), (4, 0)], {}), BLOCK[1], absent=[(2, 0)])
    assert minutes(file, (1, 0), (3, 0)) == near(8)


def test_an_editors_negative_ids_and_ways_before_nodes_are_read():
    assert minutes(osm(*BLOCK, sign=-1), (2, 0), (1, 0)) == near(9)
    first, *middle, last = Path(osm(*BLOCK)).read_text("utf-8").splitlines()
    Path("turned.osm").write_text("\n".join([first, *reversed(middle), last]), "utf-8")
    assert minutes("turned.osm", (2, 0), (1, 0)) == near(9)


@pytest.mark.parametrize("seed", range(6))
def test_times_agree_with_dijkstra_on_the_map_split_at_every_place(seed, monkeypatch):
    monkeypatch.setattr(router, "KEPT", 50 if seed % 2 else 10_000)
    monkeypatch.setattr("facilityclust_plugins.road.graph.SCRAP_SHARE", 0)
    rng = np.random.default_rng(seed)
    ways, stops, arcs = town(rng), [], []
    for (start, end), tags in ways:
        inner = [tuple(np.add(start, share * np.subtract(end, start))) for share in rng.uniform((0.1, 0.6), (0.4, 0.9))]
        stops += [start, *inner]
        for a, b in zip([start, *inner], [*inner, end], strict=True):
            time = 60 * np.hypot(*np.subtract(a, b)) / tags["maxspeed"]
            arcs += [(a, b, time)] * (tags["oneway"] != "-1") + [(b, a, time)] * (tags["oneway"] != "yes")
    number = {spot: i for i, spot in enumerate(dict.fromkeys(spot for arc in arcs for spot in arc[:2]))}
    graph, index = np.zeros((len(number),) * 2), [number[spot] for spot in stops]
    for a, b, time in arcs:
        graph[number[a], number[b]] = time
    expected, places = dijkstra(graph)[np.ix_(index, index)], at(*stops)
    for direction, wanted in {"outbound": expected, "inbound": expected.T}.items():
        found = prepared(osm(*ways), places, direction=direction).matrix(places, places)
        np.testing.assert_allclose(found, wanted, atol=1e-3)


def test_local_roads_lengthen_trips_but_never_cut_one_off(rng):
    ways, places = town(rng), at(*rng.uniform(0, 8, (150, 2)))
    free = prepared(osm(*ways), places).matrix(places, places)
    ways = [(spots, tags | {"access": "destination" if rng.random() < 0.15 else None}) for spots, tags in ways]
    kept = prepared(osm(*ways), places).matrix(places, places)
    assert (np.isinf(kept) == np.isinf(free)).all() and (kept >= free - 1e-9).all() and (kept > free + 1).any()


def test_it_passes_the_checks_for_plugins(rng):
    check_plugin(Road(network=osm(*town(rng)), round_trip=True), points=at(*rng.uniform(-3, 11, (200, 2))))
