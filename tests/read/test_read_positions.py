import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Transformer
from reading import places_of, problem_of, refusal, rows_of, save

from facilityclust.read.problem import read_problem
from facilityclust.scenario.load import load_scenario

LON, LAT = [8.5, 9.75], [50.25, 50.5]
LAYER = gpd.GeoDataFrame({"id": ["007", "b"], "w": [1.2, 3]}, geometry=gpd.points_from_xy(LON, LAT), crs=4326)
UTM = "id,x,y\na,500000,5500000\nb,510000,5500000\n"


@pytest.mark.parametrize("crs", [4326, 25832])
@pytest.mark.parametrize("form", ["frame", "geojson", "WKB", "geoarrow"])
def test_layers_carry_their_crs(tmp_path, form, crs):
    origin = layer = LAYER.to_crs(crs)
    if form == "geojson":
        layer.to_file(origin := tmp_path / "d.geojson")
    elif form != "frame":
        layer.to_parquet(origin := tmp_path / "d.parquet", geometry_encoding=form)
    demand = problem_of(origin, weight="w").demand
    places = demand.places
    np.testing.assert_allclose([places.x, places.y, places.weight], [LON, LAT, [1.2, 3]], atol=1e-7)
    assert (list(places.ids), demand.crs, places.records.extras) == (["007", "b"], f"EPSG:{crs}", ("w",))
    assert "demand.crs" in refusal(origin, crs="EPSG:27700")


def test_geojson_keeps_feature_ids_and_features_with_no_geometry(tmp_path):
    shapes = [{"type": "Point", "coordinates": [8, 50, 120]}, None]
    features = [{"type": "Feature", "id": 2**60 + i, "geometry": shape} for i, shape in enumerate(shapes)]
    text = json.dumps({"type": "FeatureCollection", "features": features})
    demand = problem_of(save(tmp_path, text, "d.geojson")).demand
    assert list(demand.places.ids) == [str(2**60), str(2**60 + 1)]
    assert [list(rows) for rows in demand.unplaced.values()] == [[1]]


def test_other_shapes_and_broken_files_are_refused(tmp_path):
    areas = LAYER.set_geometry([shapely.Point(8, 50), shapely.LineString([(8, 50), (9, 51)])])
    assert "row 2: the geometry is a LineString" in refusal(areas)
    assert "feature 2: the geometry is a LineString" in refusal(save(tmp_path, areas.to_json(), "d.geojson"))
    assert "not valid JSON" in refusal(save(tmp_path, "{", "d.geojson"))
    assert "record 1 does not name its fields" in refusal(save(tmp_path, "[1]", "d.geojson"))
    assert "cannot be read as Parquet" in refusal(save(tmp_path, UTM, "d.parquet"))
    assert "cannot be read as a workbook" in refusal(save(tmp_path, UTM, "d.xlsx"))


def test_a_frame_may_mix_types_and_is_left_unchanged():
    frame = pd.DataFrame({"id": [7, "7a", 8], "lon": [8.0, 0, 9], "lat": pd.array([50, 0, None], "Int64")})
    before = frame.copy()
    for origin in (frame, frame.set_index("id")):
        places = places_of(origin)
        assert list(places.ids) == ["7", "7a", "8"]
        np.testing.assert_array_equal(places.x, [8, np.nan, np.nan])
    pd.testing.assert_frame_equal(frame, before)
    assert "row 2" in refusal(frame.assign(id=[1, np.nan, 2]))


@pytest.mark.parametrize(
    ("crs", "x", "y", "lon", "lat"),
    [
        # The grid's origin, by its definition; EPSG lists its northing first.
        ("EPSG:2443", 0, 0, 129.5, 33),
        ("EPSG:2443", 10_000, 0, 129.607, 33),
        # Grads from the meridian of Paris.
        ("EPSG:4807", 0, 50, 2.337, 45),
    ],
)
def test_x_is_the_easting_in_any_crs(tmp_path, crs, x, y, lon, lat):
    places = places_of(save(tmp_path, f"x,y\n{x},{y}\n"), crs=crs)
    assert (places.x[0], places.y[0]) == pytest.approx((lon, lat), abs=2e-3)
    np.testing.assert_array_equal(places.records.native, [[x], [y]])


def test_chunks_are_reprojected_like_the_whole():
    x, y = np.random.default_rng(0).uniform([4e5, 5e6], [6e5, 6e6], (210_000, 2)).T
    places = places_of(pd.DataFrame({"x": x, "y": y}), crs=25832)
    expected = Transformer.from_crs(25832, 4326, always_xy=True).transform(x, y)
    np.testing.assert_array_equal([places.x, places.y], expected)


@pytest.mark.parametrize(
    ("text", "keys", "unplaced"),
    [
        ("lon,lat,n\n8,50,1\n ,\t,1\n0,0,1\n9,,1\nNA,NA,1\n", {}, [1, 2, 3, 4]),
        ("lon,lat\n0,0\n1,1\n", {}, []),
        ("lon,lat\n0,0\n-0.2,5.6\n", {}, [0]),
        ("x,y\n0,0\n9000,9000\n", {"crs": "planar"}, []),
        (UTM + "c,0,0\nd,,\n", {"crs": "EPSG:25832"}, [2, 3]),
    ],
    ids=["blank", "near", "accra", "planar", "grid"],
)
def test_rows_with_no_position_are_kept(tmp_path, text, keys, unplaced):
    demand = problem_of(save(tmp_path, text), **keys).demand
    assert sorted(row for rows in demand.unplaced.values() for row in rows) == unplaced
    assert list(np.flatnonzero(np.isnan(demand.places.y))) == unplaced


@pytest.mark.parametrize(
    ("text", "keys", "said"),
    [
        (UTM, {}, "demand.crs"),
        (UTM, {"crs": "EPSG:99"}, "no known CRS"),
        (UTM, {"crs": "EPSG:4978"}, "no place on a map"),
        (UTM, {"crs": "EPSG:4258"}, "line 2: the position 500000, 5500000 is out of range"),
        (UTM + "c,500000,55000000\n", {"crs": "EPSG:25832"}, "line 4"),
        ("x,y\n1,inf\n", {"crs": "planar"}, "line 2"),
        ("lon,lat\n8,50\n9,951\n", {}, "line 3: the position 9, 951"),
        ("lon,lat\n8,50\n", {"crs": "EPSG:25832"}, "look like longitude and latitude"),
        ("lon,lat\n8,50\n", {"x": "lat", "y": "lon"}, "Set x to the longitude"),
        ("lon,lat,x,y\n8,50,1,2\n", {}, "demand.x and demand.y"),
        ("a,b\n8,50\n", {}, "Its header holds: a, b"),
    ],
    ids=range(11),
)
def test_doubtful_positions_are_refused(tmp_path, text, keys, said):
    assert said in refusal(save(tmp_path, text), **keys)


def test_the_crs_picks_between_two_pairs(tmp_path):
    path = save(tmp_path, "lon,lat,x,y\n8,50,1,2\n")
    assert rows_of(path, crs="planar") == [("1", 1, 2, 1)]
    assert rows_of(path, crs="EPSG:4326") == [("1", 8, 50, 1)]


def test_sites_are_in_the_demands_crs_unless_they_say_otherwise(tmp_path):
    def sites(content, **keys):
        file = save(tmp_path, content, "s.csv")
        return problem_of(save(tmp_path, UTM), {"file": file} | keys, crs="EPSG:25832").levels[0].sites

    same, degrees = sites(UTM), sites("id,lon,lat\ns,8,50\n")
    assert same.x[0] == pytest.approx(9) and same.records.native[0][0] == 500_000 and same.level == 1
    assert (degrees.x[0], degrees.ids[0], degrees.records.native) == (8, "s", None)
    assert sites(UTM, crs="EPSG:25833").x[0] == pytest.approx(15)


def test_sites_need_positions_in_the_demands_world(tmp_path):
    demand, sites = save(tmp_path, UTM), save(tmp_path, "id,lon,lat\ns,8,50\nt,,\n", "s.csv")
    assert "s.csv, line 3: this site has no position" in refusal(demand, sites=sites, crs="EPSG:25832")
    assert "facilities.sites.crs" in refusal(demand, sites=sites, crs="planar")


def test_the_demands_placed_rows_may_be_the_sites(tmp_path):
    sites = problem_of(save(tmp_path, "id,lon,lat\na,,\nb,8,50\n"), "demand").levels[0].sites
    assert (list(sites.ids), sites.level) == (["b"], 1)


def test_a_problem_holds_the_load_and_every_file_read(tmp_path):
    files = [save(tmp_path, "lon,lat,w,kg\n8,50,2,30\n", name) for name in ("d.csv", "s.csv")]
    text = 'demand = {file = "d.csv", weight = "w"}\nfacilities = {k = 1, sites = "s.csv"}'
    path = save(tmp_path, text, "s.toml")
    problem = read_problem(load_scenario(path, {}))
    assert problem.inputs == (path, *files) and list(problem.demand.load) == [2]
    assert list(read_problem(load_scenario(path, {"demand.load": "kg"})).demand.load) == [30]
