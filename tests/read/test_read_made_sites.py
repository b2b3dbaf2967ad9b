"""Candidate sites along lines and on roofs, and the land within a buffer."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod, Transformer
from scipy.spatial.distance import cdist, pdist

import facilityclust
from facilityclust import CostModel, InputError, Places
from facilityclust.study.keywords import job_of_keywords

ROWS = pd.DataFrame({"x": [100.0, 1900.0], "y": [50.0, -50.0]})
ON_EARTH = pd.DataFrame({"lon": [0.001, 0.008], "lat": [0.0, 0.001]})


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def layer(*shapes, **columns):
    return pd.DataFrame({"wkt": [shapely.to_wkt(shape, rounding_precision=-1) for shape in shapes], **columns})


def lines(*corners, **columns):
    return layer(*map(shapely.LineString, corners), **columns)


def level(rows=ROWS, **keys):
    plane = {"crs": "planar"} if rows is ROWS else {}
    return job_of_keywords("place()", rows, {"k": 1} | plane | keys, ()).problem.levels[0]


def made(frame, spacing_m=250):
    sites = level(sites={"along": frame, "spacing_m": spacing_m}).sites
    return np.column_stack([sites.x, sites.y])


def extract(**ways):
    """Ways of about a km that run east, 0.01° apart, by their names."""
    parts = []
    for number in range(1, len(ways) + 1):
        parts += [f'<node id="{2 * number + end}" lon="{0.009 * end}" lat="{(number - 1) / 100}"/>' for end in (0, 1)]
    for number, (name, tags) in enumerate(ways.items(), 1):
        labels = "".join(f'<tag k="{k}" v="{v}"/>' for k, v in ({"highway": "primary", "name": name} | tags).items())
        parts.append(f'<way id="{number}0"><nd ref="{2 * number}"/><nd ref="{2 * number + 1}"/>{labels}</way>')
    Path("roads.osm").write_text(f'<osm version="0.6">{"".join(parts)}</osm>', encoding="utf-8")
    return "roads.osm"


def test_a_road_gets_the_same_sites_however_it_is_cut_and_whatever_joins_it(rng):
    cuts = np.r_[0, np.sort(rng.uniform(0, 2000, 40)), 2000]
    pieces = [[(start, 0), (stop, 0)][:: rng.choice([1, -1])] for start, stop in pairwise(cuts)]
    driveways = [[(at, 0), (at, 30)] for at in cuts[1:-1:3]]
    found = made(lines(*rng.permutation(pieces + driveways)))
    np.testing.assert_allclose(np.sort(found[:, 0]), np.arange(125, 2000, 250))
    assert not found[:, 1].any()


@pytest.mark.parametrize("spacing_m", [50, 250])
def test_a_second_carriageway_adds_no_sites(spacing_m):
    assert len(made(lines([(0, 0), (2000, 0)], [(1990, 15), (20, 15)]), spacing_m)) == 2000 / spacing_m


def test_in_a_tangle_no_sites_are_heaped_and_no_stretch_is_far_from_one(rng):
    walks = [rng.uniform(0, 3000, 2) + rng.normal(0, 120, (rng.integers(2, 12), 2)).cumsum(axis=0) for _ in range(80)]
    ring = [(4000, 0), (4300, 0), (4300, 300), (4000, 0)]
    found = made(lines(*walks, ring))
    roads = shapely.MultiLineString([*walks, ring])
    assert shapely.distance(roads, shapely.points(found)).max() < 1e-6
    assert pdist(found).min() > 250 / 4
    assert cdist(shapely.get_coordinates(shapely.segmentize(roads, 10)), found).min(axis=1).max() <= 0.65 * 250


def test_a_site_has_its_lines_columns_and_an_id_that_says_where_it_is():
    parts = shapely.MultiLineString([[(0, 0), (500, 0)], [(0, 900), (250, 900)]])
    sites = level(sites={"along": layer(parts, id=["A4"], owner=["town"]), "spacing_m": 250}).sites
    assert list(sites.ids) == ["A4@125", "A4@375", "A4@625"]
    assert sites.records.extras == ("owner",)
    repeated = lines([(0, 0), (250, 0)], [(0, 900), (250, 900)], id=["A4", "A4"])
    assert list(level(sites={"along": repeated, "spacing_m": 250}).sites.ids) == ["1@125", "2@125"]


@pytest.mark.parametrize(
    "where, names",
    [
        (None, {"main", "farm"}),
        ({"highway": "footway"}, {"path"}),
        ({"access": "private"}, {"drive"}),
        ({"tunnel": "yes"}, {"bore"}),
        ({"name": ["main", "low"]}, {"main"}),
    ],
)
def test_an_extract_gives_the_open_roads_of_a_van_unless_where_says_otherwise(where, names):
    file = extract(
        main={},
        path={"highway": "footway"},
        drive={"access": "private"},
        bore={"tunnel": "yes"},
        low={"maxheight": "2"},
        farm={"highway": "track", "motor_vehicle": "yes"},
    )
    sites = level(ON_EARTH, sites={"along": file, "spacing_m": 250, "where": where}).sites
    assert set(sites["name"]) == names
    assert len(sites) == 4 * len(names)


def test_made_sites_keep_their_ids_under_rules_sizes_hubs_and_evaluate():
    along = {"along": extract(main={}), "spacing_m": 250}
    keys = {
        "k": 2,
        "rate": 1,
        "sites": along,
        "open": ["10@376"],
        "forbid": ["10@877"],
        "sizes": [{"name": "small", "fixed_cost": 1}, {"name": "large", "fixed_cost": 2}],
        "hubs": [{"k": 1, "rate": 0.4, "sites": along | {"spacing_m": 1000}}],
    }
    plan = facilityclust.place(ON_EARTH, **keys)
    assert {"10@376", "10@501"} < set(plan.facilities.id)
    plan.write("plan")
    again = facilityclust.evaluate(ON_EARTH, "plan", **keys)
    assert list(again.facilities.id) == list(plan.facilities.id)
    assert again.value == pytest.approx(plan.value)


@pytest.mark.parametrize(
    "sites, message",
    [
        ({"along": lines([(0, 0), (1e6, 0)]), "spacing_m": 0.1}, "10,000,000 sites.*Set it to 2 or more"),
        ({"along": layer(shapely.Point(0, 0)), "spacing_m": 9}, "row 1: the geometry is a Point"),
        ({"along": ROWS, "spacing_m": 9}, "no geometry, but lines are needed"),
        ({"along": "roads.osm"}, r"^place\(\): facilities.sites.spacing_m is missing"),
        ({"file": "roads.osm", "spacing_m": 9}, "write { along"),
        ("roads.osm", 'facilities.sites = { along = "roads.osm"'),
        ("roofs", "needs the footprints of buildings"),
    ],
)
def test_sites_that_cannot_be_made_are_refused_with_the_cure(sites, message):
    with pytest.raises(InputError, match=message):
        level(sites=sites)


class Rooftops(CostModel):
    name = "rooftops"

    def roofs(self):
        return Places.at([0, 1000, 2000], 0)

    def matrix(self, sites, points):
        return sites.distances(points)


def test_a_level_stands_on_the_roofs_of_its_own_model():
    plan = facilityclust.place(ROWS, crs="planar", k=2, cost=Rooftops(), sites="roofs")
    assert set(plan.facilities.id) == {"roof1", "roof3"}
    hubs = [{"k": 1, "sites": "roofs", "forbid": ["roof1", "roof3"], "cost": Rooftops()}]
    assert facilityclust.place(ROWS, crs="planar", k=2, hubs=hubs).facilities.id.iloc[-1] == "roof2"


def test_a_buffer_holds_just_what_is_within_its_distance_and_the_rest_moves_to_its_rim(rng):
    shapes = [
        shapely.LineString([(0, 0), (9e4, 4e4)]),
        shapely.LineString(rng.normal(500, 3, (500, 2))),
        shapely.GeometryCollection([shapely.Point(900, 0), shapely.box(0, 600, 400, 1000)]),
    ]
    land = level(within={"file": layer(*shapes), "buffer_m": 60}).land
    x, y = rng.uniform(-200, 1200, (2, 3000))
    gap = shapely.distance(shapely.GeometryCollection(shapes), shapely.points(x, y))
    np.testing.assert_array_equal(land.contains(x, y), gap <= 60)
    moved_x, moved_y = land.snapped(x, y)
    assert land.contains(moved_x, moved_y).all()
    np.testing.assert_allclose(np.hypot(moved_x - x, moved_y - y), np.maximum(gap - 60, 0), atol=0.5)
    assert land.contains(*land.scattered()).all()


@pytest.mark.parametrize("lon, lat, buffer_m", [(8, 50, 500), (179.999, -70, 3000), (20, 10, 400_000)])
def test_a_buffer_is_in_true_metres_anywhere_on_earth(lon, lat, buffer_m):
    land = level(ON_EARTH, within={"file": pd.DataFrame({"lon": [lon], "lat": [lat]}), "buffer_m": buffer_m}).land
    earth = Geod(ellps="WGS84")
    centre = np.full(8, lon), np.full(8, lat)
    for share in 0.9999, 1.0001, 5:
        x, y, _ = earth.fwd(*centre, np.arange(0, 360, 45), np.full(8, share * buffer_m))
        assert (land.contains(x, y) == (share < 1)).all()
        np.testing.assert_allclose(earth.inv(*centre, *land.snapped(x, y))[2], min(share, 1) * buffer_m, rtol=2e-5)


def test_a_buffer_is_not_in_the_metres_of_the_files_grid():
    """At 60° north, a metre of Web Mercator is half a true one."""
    x, y = Transformer.from_crs(4326, 3857, always_xy=True).transform(10, 60)
    square = layer(shapely.box(x - 9000, y - 9000, x + 9000, y))
    land = level(ON_EARTH, within={"file": square, "crs": 3857, "buffer_m": 1000}).land
    lat = 60 + np.array([-2000, 990, 1010]) / 111_412
    assert list(land.contains(np.full(3, 10.0), lat)) == [True, True, False]


def test_a_facility_stands_beside_the_roads_of_a_van():
    file = extract(main={}, path={"highway": "footway"})
    row = pd.DataFrame({"lon": [0.005], "lat": [0.01]})
    assert facilityclust.place(row, k=1, within={"file": file, "buffer_m": 100}).value == pytest.approx(
        1.0057, abs=1e-3
    )
    with pytest.raises(InputError, match=r"Set facilities\.within\.buffer_m"):
        level(row, within=file)


def test_lines_without_a_buffer_are_refused_with_that_cure():
    Path("line.geojson").write_text(
        json.dumps(shapely.LineString([(0, 0), (1, 1)]).__geo_interface__), encoding="utf-8"
    )
    with pytest.raises(InputError, match=r"set facilities\.within\.buffer_m"):
        level(ON_EARTH, within="line.geojson")
