"""Whole plans by road, their messages, and the cache of networks."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from streets import KM_A_DEGREE, at, degrees, minutes, osm, prepared, town

from facilityclust import InputError, place
from facilityclust_plugins.road import cache, extract

pytestmark = pytest.mark.usefixtures("put")
LINE = ([(0, 0), (10, 0)], {})


def frame(*spots):
    return pd.DataFrame(degrees(spots), columns=["lon", "lat"])


def plan(file, spots, cost=None, **keys):
    return place(frame(*spots), cost={"model": "road", "network": file} | (cost or {}), effort=0.1, **keys)


def box(west, south, east, north):
    shape = shapely.box(*degrees([(west, south), (east, north)]).ravel())
    Path("land.geojson").write_text(json.dumps(shapely.geometry.mapping(shape)), "utf-8")
    return "land.geojson"


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"method": "kmeans", "refine": False},
        {"method": "birch"},
        {"objective": "worst"},
        {"objective": "coverage", "limit": 3},
        {"capacity": 22},
        {"cost": {"vehicle": "bicycle", "measure": "distance", "direction": "inbound"}},
    ],
    ids=str,
)
def test_facilities_stand_on_the_roads(rng, keys):
    ways = town(rng, 6)
    found = plan(osm(*ways), rng.uniform(0, 5, (60, 2)), k=3, **keys).facilities
    roads = shapely.MultiLineString([degrees(spots) for spots, _ in ways])
    assert len(found) == 3 and shapely.distance(roads, shapely.points(found.x, found.y)).max() < 2e-8


def test_one_facility_finds_the_best_junction_or_join(rng):
    ways, spots = town(rng, 6), rng.uniform(0, 5, (40, 2))
    model = prepared(file := osm(*ways), at(*spots))
    tried = model.snap(at(*spots, *(spot for ends, _ in ways for spot in ends)))
    assert plan(file, spots, k=1).value <= model.matrix(tried, at(*spots)).sum(axis=1).min() * (1 + 1e-6)


def test_a_facility_keeps_to_both_the_roads_and_the_land():
    found = plan(osm(LINE), [(1, 0.5), (2, 0.5), (3, 0.5)], k=1, within=box(6, -1, 8, 1)).facilities
    assert found[["x", "y"]].to_numpy()[0] * KM_A_DEGREE == pytest.approx([6, 0], abs=0.01)
    with pytest.raises(InputError, match=r"land\.geojson holds no position where the cost model 'road'"):
        plan(osm(LINE), [(1, 0.5), (2, 0.5)], k=1, within=box(6, 1, 8, 2))


@pytest.mark.parametrize("keys", [{}, {"method": "kmeans"}], ids=str)
def test_a_row_far_from_the_roads_is_unserved_and_takes_no_facility(keys):
    found = plan(osm(LINE), [(1, 0), (9, 0), (5, 300)], k=2, **keys)
    assert found.value == pytest.approx(0, abs=0.01)
    assert "over 2 km from any connected road" in found.assignments.note[2]


def test_a_row_on_another_island_is_told_apart_from_a_far_one():
    found = plan(osm(LINE, ([(0, 1), (9, 1)], {})), [(1, 0), (1, 1)], k=1, sites=frame((0, 0)))
    assert "no route" in found.assignments.note[1]


def test_sites_and_existing_facilities_far_from_the_roads_are_named(caplog):
    caplog.set_level(logging.INFO, "facilityclust")
    plan(osm(LINE), [(1, 0), (2, 0)], k=1, sites=frame((0, 0), (0, 7)))
    assert "1 of the 2 sites can serve no one" in caplog.text and "'2', at 7.0 km" in caplog.text
    plan(osm(LINE), [(1, 0), (2, 0)], k=2, existing=frame((0, 7)))
    assert "'1' reaches no row. It is 7 km" in caplog.text
    with pytest.raises(InputError, match="All 1 sites are over 2 km"):
        plan(osm(LINE), [(1, 0)], k=1, sites=frame((0, 7)))


def test_swapped_columns_are_named_as_the_cause():
    swapped = frame((5, 0), (6, 0)).rename(columns={"lon": "lat", "lat": "lon"})
    with pytest.raises(InputError, match="with longitude and latitude swapped they lie on its roads"):
        place(swapped, cost={"model": "road", "network": osm(LINE)}, k=1)


def test_distance_by_road_follows_the_units():
    keys = {"cost": {"measure": "distance"}, "k": 1, "sites": frame((0, 0))}
    miles = plan(osm(LINE), [(2, 0)], units={"distance": "mi"}, **keys)
    assert (miles.unit, miles.value) == ("mi", pytest.approx(2 / 1.609344, rel=0.01))


def test_bad_input_is_one_clear_message(put):
    cases = {
        put("text.osm", "id,lon\n"): "cannot be read as OpenStreetMap",
        put("text.osm.pbf", "id,lon\n" * 9): "cannot be read as OpenStreetMap",
        put("roads.csv", "id,lon\n"): "cannot be read as OpenStreetMap",
        "nowhere.osm": "does not exist",
        osm((LINE[0], {"highway": "footway"}), name="paths.osm"): "no road that is open to cost.vehicle = .van.",
        osm(LINE, absent=LINE[0], name="bare.osm"): "none of the nodes",
        osm(([(50, 0), (51, 0)], {}), name="far.osm"): "at 49.0 km",
    }
    for file, message in cases.items():
        with pytest.raises(InputError, match=f"{file}.*{message}"):
            plan(file, [(1, 0)], k=1)
    cost = {"model": "road", "network": osm(LINE)}
    with pytest.raises(InputError, match="planar"):
        place(pd.DataFrame({"x": [0], "y": [0]}), crs="planar", cost=cost, k=1)
    with pytest.raises(InputError, match="'primray'"):
        place(frame((0, 0)), cost=cost | {"speeds": {"primray": 50}}, k=1)
    with pytest.raises(InputError, match="primary = -5"):
        place(frame((0, 0)), cost=cost | {"speeds": {"primary": -5}}, k=1)
    with pytest.raises(InputError, match="rate"):
        place(frame((0, 0)), cost=cost, fixed_cost=5)


@pytest.mark.parametrize(
    ("setting", "idle"),
    [
        ({"measure": "distance"}, {"stop_minutes": 5}),
        ({"measure": "distance"}, {"speed_factor": 0.8}),
        ({"measure": "distance"}, {"snap_speed_kmh": 5}),
        ({"vehicle": "foot"}, {"tonnes": 1}),
        ({"vehicle": "bicycle"}, {"height_m": 2}),
    ],
    ids=str,
)
def test_a_key_that_cannot_act_is_refused_with_the_one_that_idles_it(setting, idle):
    with pytest.raises(InputError, match=f"cost.{next(iter(idle))} cannot act with cost.{next(iter(setting))} ="):
        plan(osm(LINE), [(1, 0)], setting | idle, k=1)


def test_a_plan_by_distance_is_in_km():
    found = plan(osm(LINE), [(1, 0), (4, 0)], {"measure": "distance"}, k=1, sites=frame((0, 0)))
    assert found.unit == "km" and found.value == pytest.approx(5, abs=1e-3)


def test_the_description_and_the_map_credit_the_data_and_say_what_was_assumed():
    model = prepared(osm(LINE), at((0, 0)), vehicle="lorry", tonnes=40, speed_factor=0.8, ferries=False)
    for said in model.describe(), model.backdrop().credit:
        assert "© OpenStreetMap contributors" in said and "ODbL" in said
    assert all(part in model.describe() for part in ("lorry of 40 t and 4 m", "0.8 ×", "No ferry"))


def test_the_cache_follows_the_content_and_the_speeds_but_not_the_name(monkeypatch):
    unmarked = (LINE[0], {"maxspeed": None})
    assert minutes(osm(LINE), (0, 0), (6, 0)) == pytest.approx([6], abs=1e-3)
    assert minutes(osm((LINE[0], {"maxspeed": 37.5})), (0, 0), (6, 0)) == pytest.approx([12], abs=1e-3)
    for options, expected in (
        ({}, 6 * 60 / 65),
        ({"vehicle": "foot"}, 72),
        ({"speeds": {"primary": 90}}, 4),
        ({"top_speed_kmh": 20}, 18),
    ):
        assert minutes(osm(unmarked), (0, 0), (6, 0), **options) == pytest.approx([expected], abs=1e-3)
    monkeypatch.setattr(cache, "read_extract", None)
    assert minutes(osm(LINE, name="copy.osm"), (0, 0), (6, 0), stop_minutes=1) == pytest.approx([7], abs=1e-3)


def test_a_damaged_cache_is_rebuilt(road_cache):
    expected = minutes(osm(([(0, 0), (99.95, 0)], {})), (0, 0), (6, 0))
    (file,) = road_cache.iterdir()
    sound = file.read_bytes()
    other_number = sound.replace(np.float64(1).tobytes(), np.float64(2).tobytes())
    shorter_array = sound.replace(b"'shape': (1000, 2)", b"'shape': (  10, 2)")
    assert sound not in (other_number, shorter_array)
    for damaged in b"", sound[:-200], other_number, shorter_array:
        file.write_bytes(damaged)
        assert minutes("roads.osm", (0, 0), (6, 0)) == expected and file.read_bytes() != damaged


def test_a_cache_that_cannot_be_written_is_done_without(put, monkeypatch):
    monkeypatch.setenv("FACILITYCLUST_CACHE_DIR", put("a-file", ""))
    assert minutes(osm(LINE), (0, 0), (6, 0)) == pytest.approx([6], abs=1e-3)


def test_runs_at_once_leave_one_whole_file_and_the_cache_stays_small(road_cache, monkeypatch):
    osm(LINE)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: minutes("roads.osm", (0, 0), (6, 0))[0], range(8)))) == 1
    assert len(list(road_cache.iterdir())) == 1
    monkeypatch.setattr(cache, "KEPT", 2)
    for speed in 10, 20, 30:
        minutes("roads.osm", (0, 0), (6, 0), top_speed_kmh=speed)
    assert len(list(road_cache.iterdir())) == 2


def test_a_network_over_the_limit_is_refused_and_footpaths_do_not_count(monkeypatch):
    monkeypatch.setattr(extract, "MOST_NODES", 3)
    branch = [(10, 0), (10, 7)]
    assert minutes(osm(LINE, (branch, {"highway": "footway"})), (0, 0), (10, 0)) == pytest.approx([10], rel=1e-3)
    with pytest.raises(InputError, match=r"roads\.osm have more than 3 nodes.*Cut the extract"):
        minutes(osm(LINE, (branch, {})), (0, 0), (10, 0))
