import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod, Transformer

import facilityclust
from facilityclust import InputError
from facilityclust.cost.distance import Distance
from facilityclust.read.problem import read_problem
from facilityclust.scenario.goal import with_goal
from facilityclust.scenario.load import scenario_of

DEMAND = "id,x,y\na,0,0\nb,10,0\nc,20,0\n"
GRID = Transformer.from_crs(4326, 25832, always_xy=True)


@pytest.fixture
def level(put):
    """Reads a level. A value with a line break is a CSV file's text, and a list is a layer's shapes."""

    def read(demand=DEMAND, crs="planar", **keys):
        for key, value in keys.items():
            if isinstance(value, str) and "\n" in value:
                keys[key] = put(f"{key}.csv", value)
            elif isinstance(value, list):
                keys[key] = put(f"{key}.geojson", layer(*value))
        values = {"demand": {"file": put("d.csv", demand), "crs": crs}, "facilities": keys}
        return read_problem(with_goal(scenario_of(values, "s.toml"), "distance", None, None), model=Distance()).levels[
            0
        ]

    return read


def layer(*shapes, **members):
    features = [{"type": "Feature", "geometry": shape and shapely.geometry.mapping(shape)} for shape in shapes]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"target": 0.9}, "Add limit"),
        ({"target": 95, "limit": 1}, "0.95 for 95%"),
        ({"target": 0.9, "limit": 1, "objective": "worst"}, "counts every row"),
        ({"objective": "coverage"}, "needs a limit"),
        ({"max_closures": 1}, "nothing to close"),
        ({"max_closures": 2, "existing": "x,y\n1,1\n"}, "Set it to 1 or less"),
        ({"effort": 2, "time_limit": 5}, "both say how long"),
        ({"choose": "gap", "k": 2}, "k = 2 is given"),
        ({"choose": "gap", "limit": 2}, "the limit decides"),
        ({"choose": "gap", "fixed_cost": 2, "rate": 1}, "decides k"),
        ({"fixed_cost": 5}, "Set facilities.rate"),
        ({"sites": "x,y,fixed_cost\n1,1,5\n"}, "The column fixed_cost is money"),
        ({"sites": "x,y,fixed_cost\n1,1,5\n2,2,-1\n", "rate": 1}, "line 3.*-1"),
        ({"rate": 2, "objective": "worst"}, "cannot act"),
        ({"sites": "id,x,y\ns,1,1\n", "existing": "id,x,y\ns,1,2\n"}, "'s' is at 1, 2 in existing.csv, but at 1, 1"),
        ({"sites": "demand", "within": [shapely.box(50, 50, 60, 60)]}, "none of the 3 sites"),
        ({"sites": "demand", "k": 2, "within": [shapely.box(-1, -1, 1, 1)]}, "only 1 of the 3 sites"),
        ({"within": [shapely.box(0, 0, 1, 1), shapely.Point(0, 0)]}, "feature 2: the geometry is a Point"),
        ({"within": [None]}, "no polygon"),
        ({"within": "x,y\n1,1\n"}, "has no geometry"),
        ({"within": [shapely.box(5e5, 5e6, 6e5, 6e6)], "crs": "EPSG:4326"}, "out of range.*within.crs"),
    ],
)
def test_what_would_be_ignored_or_is_wrong_is_refused(level, keys, said):
    with pytest.raises(InputError, match=said):
        level(**keys)


def test_existing_facilities_come_first_and_a_site_in_both_files_counts_once(level):
    found = level(
        existing="id,x,y,fixed_cost,staff\nold,5,5,,7\nboth,1,1,,8\n",
        sites="id,x,y,Fixed_Cost,owner,staff\nnew,2,2,30,Ann,few\nboth,1,1,40,Bo,\n",
        fixed_cost=9, rate=1,
    )  # fmt: skip
    assert (found.existing, found.anywhere, found.sites.ids.tolist()) == (2, False, ["old", "both", "new"])
    assert found.site_costs.tolist() == [9, 40, 30]
    assert found.sites["owner"].tolist() == ["", "Bo", "Ann"] and found.sites["staff"].tolist() == ["7", "8", "few"]


@pytest.mark.parametrize(
    "existing, sites, ids",
    [
        ("x,y\n5,5\n", "x,y\n1,1\n", ["existing-1", "1"]),
        ("id,x,y\n1,5,5\n", "x,y\n1,1\n", ["1", "site-1"]),
        ("id,x,y\nb,10,0\n", "demand", ["b", "a", "c"]),
    ],
)
def test_row_numbers_never_clash_with_ids(level, existing, sites, ids):
    assert level(existing=existing, sites=sites).sites.ids.tolist() == ids


def test_land_filters_the_sites_but_not_the_existing_facilities(level):
    ring = shapely.box(0, -5, 25, 5).difference(shapely.box(9, -1, 11, 1))
    assert level(sites="demand", existing="id,x,y\nfar,99,0\n", within=[ring]).sites.ids.tolist() == ["far", "a", "c"]


def test_a_ring_that_crosses_itself_keeps_both_halves(level):
    bow = shapely.Polygon([(-1, -5), (21, 5), (21, -5), (-1, 5)])
    assert level(within=[bow]).land.contains(np.array([0, 20, 10.0]), np.array([0, 0, 3.0])).tolist() == [1, 1, 0]


def test_the_nearest_shore_may_lie_across_the_antimeridian(level):
    parts = shapely.MultiPolygon([shapely.box(170, 10, 175, 20), shapely.box(-180, 10, -179, 20)])
    land = level(crs="EPSG:4326", within=[parts]).land
    (x,), (y,) = land.snapped(np.array([179.0]), np.array([15.0]))
    assert (x, y) == pytest.approx((-180, 15), abs=0.01)


@pytest.mark.parametrize("stated", [True, False])
def test_land_in_a_map_grid_snaps_to_its_nearest_point(level, put, rng, stated):
    shape = shapely.Polygon([(4e5, 55e5), (6e5, 54e5), (5e5, 56e5), (6e5, 58e5)])
    members = {"crs": {"properties": {"name": "urn:ogc:def:crs:EPSG::25832"}}} if stated else {}
    within = {"file": put("land.geojson", layer(shape, **members))} | ({} if stated else {"crs": 25832})
    land = level(crs="EPSG:4326", within=within).land
    lon, lat = rng.uniform([[6], [48]], [[12], [53]], (2, 200))
    x, y = land.snapped(lon, lat)
    assert shapely.intersects_xy(shape, *GRID.transform(x, y)).all()
    gaps = shapely.distance(shape, shapely.points(*GRID.transform(lon, lat)))
    assert Geod(ellps="WGS84").inv(lon, lat, x, y)[2] == pytest.approx(gaps, rel=1e-3)
    assert land.admits(*GRID.transform(*shapely.get_coordinates(shape.segmentize(2e4)).T, direction="INVERSE")).all()


def test_new_facilities_anywhere_stand_beside_existing_ones_that_keep_their_records(put):
    demand = put("d.csv", "x,y\n500000,5500000\n600000,5600000\n")
    today = put("today.csv", "id,x,y,staff,town\nnew-1,500100.125,5500000.5,7,Ulm\n")
    facilityclust.place(demand, crs=25832, k=2, existing=today).write("plan")
    table = pd.read_csv(Path("plan/facilities.csv"), dtype=str, keep_default_na=False).set_index("id")
    assert table.loc["new-1", ["x", "y", "staff", "town"]].tolist() == ["500100.125", "5500000.5", "7", "Ulm"]
    assert table.loc["new-new-1", ["staff", "town"]].tolist() == ["", ""]
    assert table.loc["new-new-1", ["x", "y"]].astype(float).tolist() == pytest.approx([6e5, 56e5], abs=1e-3)


def test_a_geodataframe_may_be_the_land(put):
    geopandas = pytest.importorskip("geopandas")
    land = geopandas.GeoDataFrame(geometry=[shapely.box(0, 3, 20, 9)])
    plan = facilityclust.place(put("d.csv", DEMAND), crs="planar", k=1, within=land)
    assert plan.value == pytest.approx(3 + 2 * np.hypot(10, 3))
