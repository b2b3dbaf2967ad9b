"""Polygons, lines and extracts as points, against shapely and pyproj."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod
from reading import places_of, problem_of, refusal, save
from scipy.spatial import KDTree

from facilityclust import place
from facilityclust.runtime.memory import memory

GEOD = Geod(ellps="WGS84")


def layer(*shapes, crs=None, **columns):
    return gpd.GeoDataFrame(columns, geometry=list(shapes), crs=crs)


def spread(*shapes, spacing_m, **columns):
    return places_of(layer(*shapes, **columns), spacing_m=spacing_m, crs="planar")


@pytest.mark.parametrize("seed", range(8))
def test_points_fill_a_ragged_polygon_evenly(seed):
    rng = np.random.default_rng(seed)
    discs = shapely.buffer(shapely.points(rng.uniform(0, 3000, (12, 2))), rng.uniform(300, 900, 12))
    shape = shapely.union_all(discs[:10]) - shapely.union_all(discs[10:])
    places = spread(shape, spacing_m=40)
    spots = np.column_stack([places.x, places.y])

    assert shapely.dwithin(shape, shapely.points(spots), 1e-6).all()
    assert places.weight.sum() == pytest.approx(shape.area / 1e6)
    assert len(places) == pytest.approx(shape.area / 40**2, rel=0.02)
    assert np.median(KDTree(spots).query(spots, 2)[0][:, 1]) == pytest.approx(40)
    assert np.average(spots, 0, places.weight) == pytest.approx(shape.centroid.coords[0], abs=10)


def test_a_line_has_a_point_in_the_middle_of_each_piece():
    places = spread(shapely.LineString([(0, 0), (200, 0), (200, 0), (200, 200)]), spacing_m=100, id=["a"], weight=[8])
    assert list(zip(places.ids, places.x, places.y, places.weight, strict=True)) == [
        ("a#1", 50, 0, 2),
        ("a#2", 150, 0, 2),
        ("a#3", 200, 50, 2),
        ("a#4", 200, 150, 2),
    ]
    assert list(places["weight"]) == [2] * 4


def test_a_strip_that_slips_between_the_points_is_still_followed():
    corridor = shapely.box(0, 0, 5000, 5000) - shapely.box(20, 20, 5000, 5000)
    places = spread(corridor, spacing_m=100)
    ends = KDTree(np.column_stack([places.x, places.y])).query([(5000, 10), (10, 5000), (0, 0)])[0]
    assert ends.max() < 150 and places.weight.sum() == pytest.approx(corridor.area / 1e6)


def test_the_parts_of_a_shape_share_by_their_areas_and_points_stay():
    islands = shapely.MultiPolygon([shapely.box(0, 0, 30, 10), shapely.box(900, 0, 910, 10)])
    places = spread(islands, None, shapely.Point(5, 5), spacing_m=100, weight=[8, 1, 3])
    assert list(places.weight) == [6, 2, 1, 3]
    assert np.isnan(places.x[2]) and places.x[3] == 5


@pytest.mark.parametrize(
    ("crs", "middle"), [(4326, (25, 70)), (3857, (25, 70)), (3460, (180, -16.8)), (2263, (-74, 40.7))]
)
def test_sizes_and_spacing_are_true_in_any_crs(crs, middle):
    lon, lat, _ = GEOD.fwd(*np.tile(middle, (90, 1)).T, np.arange(0, 360, 4), np.full(90, 5000))
    corners = gpd.GeoSeries.from_xy(lon, lat, crs=4326).to_crs(crs).get_coordinates()
    area_m2, outline_m = GEOD.polygon_area_perimeter(lon, lat)
    disc = shapely.Polygon(corners)
    inside = places_of(layer(disc, crs=crs), spacing_m=200)
    around = places_of(layer(shapely.LineString(disc.exterior), crs=crs), spacing_m=200)

    assert inside.weight.sum() == pytest.approx(abs(area_m2) / 1e6, rel=1e-4)
    assert len(inside) == pytest.approx(abs(area_m2) / 200**2, rel=0.02)
    assert GEOD.inv(inside.x, inside.y, *np.tile(middle, (len(inside), 1)).T)[2].max() < 5001
    assert around.weight.sum() == pytest.approx(outline_m / 1000, rel=1e-4)


def test_order_lines_are_summed_and_then_spread_over_their_joined_areas(tmp_path):
    areas = save(tmp_path, 'id,wkt\na,"POLYGON ((0 0, 200 0, 200 100, 0 100, 0 0))"\n')
    lines = pd.DataFrame({"id": "a", "kg": [1, 3, 10], "m3": 2, "day": ["mon", "mon", "tue"]})
    keys = {"join": {"file": areas, "on": "id"}, "weight": "kg", "load": "m3", "period": "day", "repeats": "sum"}
    rows = place(lines, crs="planar", spacing_m=100, k=1, **keys).assignments
    assert rows[["id", "period", "weight", "load"]].to_numpy().tolist() == [
        ["a#1", "mon", 2, 2],
        ["a#2", "mon", 2, 2],
        ["a#1", "tue", 5, 1],
        ["a#2", "tue", 5, 1],
    ]


def test_a_promise_is_kept_all_along_a_road():
    road = {"file": layer(shapely.LineString([(0, 0), (1000, 0)])), "spacing_m": 100}
    sites = pd.DataFrame({"x": [0, 250, 500, 750], "y": 0})
    plan = place(sites[:1], crs="planar", sites=sites, service=[{"limit": 200, "demand": road}])
    assert sorted(plan.facilities.x) == [250, 750]


def test_too_many_points_are_refused_with_a_spacing_that_does():
    square = layer(shapely.box(0, 0, 1e5, 1e5))
    with memory("600MB"):
        said = refusal(square, spacing_m=0.001, crs="planar")
        enough = float(said.partition("Set it to ")[2].split()[0])
        assert len(places_of(square, spacing_m=enough, crs="planar")) == pytest.approx(1e10 / enough**2, rel=0.01)


def test_what_has_no_common_size_or_no_size_is_refused():
    keys = {"spacing_m": 10, "crs": "planar"}
    assert "cannot be added up" in refusal(layer(shapely.box(0, 0, 9, 9), shapely.LineString([(0, 0), (5, 5)])), **keys)
    assert "cannot act" in refusal(layer(shapely.Point(0, 0)), **keys)
    assert "cannot act" in refusal(pd.DataFrame({"x": [1], "y": [2]}), **keys)
    assert "demand.spacing_m" in refusal(layer(shapely.LineString([(0, 0), (5, 5)])), crs="planar")


def test_an_extract_gives_its_roads_without_paths_or_missing_nodes(tmp_path):
    nodes = "".join(f'<node id="{at}" lon="8" lat="{50 + at / 100}"/>' for at in (1, 2, 3, 4))

    def way(number, kind, *refs):
        listed = "".join(f'<nd ref="{ref}"/>' for ref in refs)
        return f'<way id="{number}">{listed}<tag k="highway" v="{kind}"/></way>'

    ways = way(1, "primary", 1, 2, 9, 3, 4) + way(2, "footway", 2, 3)
    path = save(tmp_path, f'<osm version="0.6">{nodes}{ways}</osm>', "roads.osm")
    step_km = GEOD.inv(8, 50.01, 8, 50.02)[2] / 1000

    assert places_of(path, spacing_m=100).weight.sum() == pytest.approx(2 * step_km, rel=1e-4)
    assert places_of(path, spacing_m=100, where={"highway": "footway"}).weight.sum() == pytest.approx(step_km, rel=1e-4)
    assert "demand.spacing_m" in refusal(path)
    assert "cannot be read" in refusal(save(tmp_path, "<osm", "cut.osm"), spacing_m=100)
    with pytest.raises(ValueError, match="For sites along them"):
        problem_of(pd.DataFrame({"lon": [8], "lat": [50]}), str(path))


def test_different_shapes_with_one_id_are_not_summed_into_one():
    roads = layer(shapely.LineString([(0, 0), (50, 0)]), shapely.LineString([(0, 0), (0, 90)]), id=["r", "r"])
    assert "from that on another line" in refusal(roads, spacing_m=10, crs="planar", repeats="sum")
