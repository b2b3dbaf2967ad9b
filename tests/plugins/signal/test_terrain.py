"""Terrain files, and the paths over them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from landscape import EAST, NORTH, UTM, degrees, hills, loss, places, prepared, raster, table
from scipy.ndimage import map_coordinates

from facilityclust import Cost, InputError, Places
from facilityclust.testing import check_plugin
from facilityclust_plugins.signal import Signal
from facilityclust_plugins.signal.p1812 import profile_losses
from facilityclust_plugins.signal.radio import Radio
from facilityclust_plugins.signal.ridges import relief_of
from facilityclust_plugins.signal.sampling import most_samples, sample

pytestmark = pytest.mark.usefixtures("put")


def samples(grid, start, end):
    share, height = np.empty((2, most_samples(grid)), np.float32)
    count = sample(relief_of(grid), tuple(start), tuple(end), share, height)[-1]
    return share[:count], height[:count]


def test_samples_are_interpolated_and_include_every_crossing(rng):
    grid = rng.uniform(0, 100, (30, 40)).astype(np.float32)
    for start, end in rng.uniform(0.5, (38.5, 28.5), (100, 2, 2)):
        share, height = samples(grid, start, end)
        spots = start + share[:, None] * (end - start)
        # Within a square of centres the surface is folded, and is no lower than the bilinear one.
        above = height - map_coordinates(grid, spots.T[::-1], order=1)
        on_a_line = (abs(spots - spots.round()) < 1e-4).any(axis=1)
        assert (abs(above[on_a_line]) < 0.02).all() and (above > -0.02).all()
        for axis, (low, high) in enumerate(np.sort([start, end], axis=0).T):
            assert set(np.arange(np.ceil(low), high)) <= set(spots[:, axis].round(4))


@pytest.mark.parametrize("normal", [(1, 0), (0, 1), (1, 1), (1, -1)])
@pytest.mark.parametrize(("ridge_m", "slope"), [(3, 0), (100, 0), (40, 25)])
def test_a_ridge_one_cell_thick_counts_in_full_from_every_direction(rng, normal, ridge_m, slope):
    # Whole positions give the paths that pass exactly between two cells of a diagonal ridge.
    side = (np.indices((41, 41)).T - 20) @ normal
    grid = np.ascontiguousarray(ridge_m * (side == 0) + slope * side, np.float32)
    for start, end in np.vstack([rng.integers(14, 27, (600, 2, 2)), rng.uniform(1, 39, (200, 2, 2))]):
        if (start - 20) @ normal < -1 and (end - 20) @ normal > 1:
            share, height = samples(grid, start, end)
            hillside = slope * (start + share[:, None] * (end - start) - 20) @ normal
            assert (height - hillside).max() == pytest.approx(ridge_m, abs=0.01)


def test_a_path_over_a_grid_loses_what_its_fine_profile_does(rng):
    heights, (masts, phones) = hills(rng), rng.uniform(0, 2370, (2, 6, 2))
    model, sites, points = prepared(masts, phones, terrain=raster("hills.tif", heights), clutter="open")
    found, km, share = model.matrix(sites, points), sites.distances(points), np.linspace(0, 1, 2000)
    for i, j in np.ndindex(6, 6):
        ground = map_coordinates(heights, (masts[i] + share[:, None] * (phones[j] - masts[i])).T[::-1] / 30, order=1)
        expected = profile_losses(share * km[i, j], ground, 0, (30, 1.5), Radio(0.9, True, 6371 * 4 / 3))
        assert found[i, j] == pytest.approx(sum(expected), abs=0.5)


def test_tiles_are_one_terrain_even_on_different_grids(rng):
    heights, spots = hills(rng), rng.uniform(-14, 2384, (2, 10, 2))
    west, east = raster("w.tif", heights[:, :41]), raster("e.tif", heights[:, 40:], first=(EAST + 1200, NORTH))
    whole = loss(*spots, terrain=raster("whole.tif", heights))
    np.testing.assert_allclose(loss(*spots, terrain=[east, west]), whole, atol=1e-3)
    finer = map_coordinates(heights, np.mgrid[-0.5:80:0.5, 39:80:0.5], order=1, mode="nearest")
    east = raster("fine.tif", finer, 15, (EAST + 1170, NORTH + 15))
    assert np.median(np.abs(loss(*spots, terrain=[west, east]) - whole)) < 0.5


def test_an_srtm_tile_has_its_heights_on_whole_degrees_and_only_a_window_is_read():
    heights = np.zeros((1201, 1201), ">i2")
    heights[600, 300] = 777
    heights.tofile("S12W071.hgt")
    model = Signal(terrain="S12W071.hgt")
    model.prepare(peak := Places.at(-70.75, -11.5, earth=True), None)
    grid = model.scene.terrain
    assert grid.at(*grid.cells(peak.x, peak.y)) == pytest.approx(777) and grid.heights.size < 5000


@pytest.mark.parametrize(("void", "nodata"), [(-32768, -32768), (np.nan, None), (-9999, None), (0, 0)])
def test_voids_are_filled_and_counted(void, nodata):
    heights, ends = np.full((40, 40), 800.0), ([(90, 90)], [(600, 600), (1100, 1100)])
    whole = loss(*ends, terrain=raster("whole.tif", heights))
    heights[19:22, 19:22] = void
    model, masts, phones = prepared(*ends, terrain=raster("voids.tif", heights, nodata=nodata))
    np.testing.assert_allclose(model.matrix(masts, phones), whole, atol=0.01)
    assert "9 void cells" in model.describe()


@pytest.mark.parametrize(
    ("metres", "declared"),
    [
        (0.3048, {"units": "ft"}),
        (0.3048, {"units": "US survey foot"}),
        (0.3048, {"crs": f"{UTM}+6360"}),
        (0.3048, {"crs": f"{UTM}+8228"}),
        (1, {"crs": f"{UTM}+5773"}),
        (1, {"units": "m a.s.l."}),
        (0.01, {"units": "cm"}),
        (0.1, {"scales": 0.1}),
        (0.03048, {"scales": 0.1, "offsets": 500.0, "units": "feet"}),
    ],
)
def test_the_declared_unit_is_honoured(rng, metres, declared):
    heights = hills(rng) + 2500
    spots = rng.uniform(0, 2370, (2, 6, 2))
    found = loss(*spots, terrain=raster("declared.tif", heights / metres, **declared))
    np.testing.assert_allclose(found, loss(*spots, terrain=raster("metres.tif", heights)), atol=0.02)


@pytest.mark.parametrize(
    ("declared", "said"),
    [({"units": "degC"}, "no unit of height"), ({"crs": "EPSG:2263"}, "positions in feet")],
)
def test_a_unit_in_doubt_is_refused(declared, said):
    with pytest.raises(InputError, match=f"odd.tif .*{said}.*--units"):
        loss([(0, 0)], [(50, 50)], terrain=raster("odd.tif", np.zeros((5, 5)), **declared))


def coast(deepest):
    """Land in the west, which falls to this depth in the east."""
    return np.tile(np.interp(np.arange(100), [10, 15, 20, 60], [40, 0, deepest / 2, deepest]), (20, 1))


@pytest.mark.parametrize("deepest", [-15, -90, -3000])
def test_a_boat_is_at_sea_level(deepest):
    ends = [(100, 300)], [(900, 300), (2900, 300)]
    model, masts, boats = prepared(*ends, terrain=raster("bed.tif", coast(deepest)))
    np.testing.assert_array_equal(
        model.matrix(masts, boats), loss(*ends, terrain=raster("sea.tif", coast(deepest).clip(0)))
    )
    assert "with the sea at 0 m" in model.describe()


@pytest.mark.parametrize(
    ("heights", "corner", "options", "lowest"),
    [
        (coast(-6), (4.6, 52.0), {}, -6),
        (coast(-400), (35.4, 31.5), {}, -400),
        (np.pad(np.full((10, 60), -200.0), ((5, 5), (30, 10)), constant_values=90), (6.5, 50.9), {}, -200),
        (coast(-400), (3, 42), {"sea_level": "none"}, -400),
        (coast(-400), (50, 40), {"sea_level": -28}, -28),
    ],
    ids=["polder", "Dead Sea", "open-cast mine", "said to be dry", "Caspian with its depths"],
)
def test_land_below_sea_level_stays_there(heights, corner, options, lowest):
    model = Signal(terrain=raster("low.tif", heights, 0.001, corner, "EPSG:4326"), **options)
    phones = Places.at(corner[0] + np.array([0.002, 0.08]), corner[1] - 0.01, earth=True)
    model.prepare(phones, None)
    grid = model.scene.terrain
    assert grid.at(*grid.cells(phones.x, phones.y))[1] == pytest.approx(lowest)


def test_depths_with_no_shore_are_refused_until_the_sea_level_is_given():
    terrain = raster("deep.tif", coast(-50) - 60)
    with pytest.raises(InputError, match=r"no shore.*cost\.sea_level"):
        loss([(0, 0)], [(2000, 300)], terrain=terrain)
    assert loss([(0, 0)], [(2000, 300)], terrain=terrain, sea_level=0) == loss(
        [(0, 0)], [(2000, 300)], terrain=raster("flat.tif", np.zeros((20, 100)))
    )


def test_a_point_off_the_terrain_is_named_with_the_missing_extent():
    with pytest.raises(
        InputError, match=rf"small.tif has no heights for 'p1'.*missing is longitude {degrees(700, 0)[0]:.4f}"
    ):
        loss([(0, 0)], [(90, 90), (700, 0)], terrain=raster("small.tif", np.zeros((20, 20))))


def test_a_path_between_tiles_is_refused_but_a_trial_of_the_search_is_only_unreachable():
    tiles = [raster("a.tif", np.zeros((20, 20))), raster("b.tif", np.zeros((20, 20)), first=(EAST + 900, NORTH))]
    model, masts, phones = prepared([(0, 0)], [(90, 90), (1000, 90)], terrain=tiles)
    with pytest.raises(InputError, match=r"from 'm0' to 'p1' leaves the terrain a.tif, b.tif: missing is"):
        model.matrix(masts, phones)
    trials = Places.at(*degrees([0, 750, -5000], [0, 90, 90]), earth=True, level=1)
    assert np.isfinite(model.matrix(trials, phones)).tolist() == [[True, False], [False, False], [False, False]]
    assert np.isfinite(model.matrix(model.snap(trials), phones)).any(axis=1).all()


def test_too_many_cells_are_refused(monkeypatch):
    monkeypatch.setattr("facilityclust_plugins.signal.raster.MOST_CELLS", 100)
    with pytest.raises(InputError, match=r"400 cells of flat.tif.*limit is 100"):
        loss([(0, 0)], [(500, 500)], terrain=raster("flat.tif", np.zeros((20, 20))))


def test_files_that_are_no_terrain_are_refused(put):
    for file, said in (
        ("absent.tif", "does not exist"),
        (put("text.tif", "heights"), "cannot be read as a raster"),
        (raster("nowhere.tif", np.zeros((5, 5)), crs=None), "does not say where"),
    ):
        with pytest.raises(InputError, match=f"{file} {said}"):
            loss([(0, 0)], [(50, 50)], terrain=file)


def test_columns_set_the_heights_and_a_far_end_above_the_demand_is_a_mast(rng):
    terrain, masts, phones = raster("hills.tif", hills(rng)), [(0, 0), (900, 0)], [(2000, 2000), (50, 1500)]
    ends = places(masts, "m", 1, tall=[10, 80]), places(phones, floor=[2, 25])
    found = loss(*ends, terrain=terrain, mast_height="tall", phone_height="floor")
    for i, j in np.ndindex(2, 2):
        alone = loss(masts, phones, terrain=terrain, mast_height=(10, 80)[i], phone_height=(2, 25)[j])
        assert found[i, j] == alone[i, j]
    relayed = loss(places(masts, "m", 2), places(phones, level=1), terrain=terrain, fresnel="none")
    np.testing.assert_allclose(
        relayed, loss(masts, phones, terrain=terrain, phone_height=30, clutter="open"), atol=0.02
    )
    for value, said in (None, "blank"), (-3, "'-3"), ("high", "'high'"):
        with pytest.raises(InputError, match=f"tall is {said}.* for 'm1'"):
            loss(places(masts, "m", 1, tall=[10, value]), phones, terrain=terrain, mast_height="tall")


def test_the_link_budget_adds_up_and_must_be_whole():
    parts = {"power_dbm": 43, "mast_gain_dbi": 15, "phone_gain_dbi": -2, "margin_db": 10}
    assert Signal(terrain="t.tif", sensitivity_dbm=-95, **parts).link_budget_db() == 43 + 15 - 2 - 10 + 95
    assert Signal(terrain="t.tif").link_budget_db() is None
    for wrong, said in ({}, "needs both"), ({"sensitivity_dbm": 95}, "Check the sign"):
        with pytest.raises(InputError, match=said):
            Signal(terrain="t.tif", **parts, **wrong).link_budget_db()


def test_the_lone_summit_is_a_candidate(rng):
    heights = 200 * np.exp(-np.hypot(*(np.indices((90, 90)) - 40)) / 4)
    model, _, phones = prepared([(0, 0)], rng.uniform(0, 2600, (40, 2)), terrain=raster("cone.tif", heights))
    assert model.candidates(phones).distances(places([(1200, 1200)])).min() < 1e-3


def test_an_existing_mast_far_from_the_demand_counts_and_tiles_lie_beside_the_scenario(cli, put, rng):
    scenario = put(
        "in/masts.toml",
        'demand.file = "phones.csv"\ncost = { model = "signal", terrain = ["a.tif", "b.tif"] }\n'
        'facilities = { k = 2, existing = "today.csv", objective = "coverage", limit = 120 }',
    )
    raster("in/a.tif", np.zeros((20, 100)))
    raster("in/b.tif", np.zeros((20, 100)), first=(EAST + 3000, NORTH))
    table(rng.uniform(0, 500, (12, 2)), "p").to_csv("in/phones.csv", index=False)
    table([(5900, 300)], "old").to_csv("in/today.csv", index=False)
    cli("run", scenario)
    assert "old0" in set(pd.read_csv("plan/facilities.csv").id)
    assert json.loads(Path("plan/summary.json").read_text("utf-8"))["value"] == 12


def test_it_passes_the_checks_for_plugins(rng):
    check_plugin(Signal(terrain=raster("hills.tif", hills(rng))), points=places(rng.uniform(0, 2370, (100, 2))))


def test_the_search_asks_only_for_positions_that_are_new(rng, monkeypatch):
    model, _, phones = prepared([(0, 0)], rng.uniform(0, 2370, (9, 2)), terrain=raster("hills.tif", hills(rng)))
    trials = Places.at(*degrees(*rng.uniform(0, 2370, (2, 6))), earth=True, level=1)
    cost, whole, asked, matrix = Cost(model, True), model.matrix(trials, phones), [], model.matrix
    monkeypatch.setattr(model, "matrix", lambda sites, points: asked.append(len(sites)) or matrix(sites, points))
    for sites, rows in ([0, 1, 2, 3], [0, 1, 2]), ([5, 3, 0], [0, 1, 2]), ([5, 3], [2, 1, 0]):
        found = cost.recalled(trials.take(np.array(sites)), phones.take(np.array(rows)))
        np.testing.assert_array_equal(found, whole[np.ix_(sites, rows)])
    assert asked == [4, 1, 2]


def test_tiles_meet_across_the_antimeridian(rng):
    heights, found = hills(rng), []
    for lons, tiles in ((9.97, 10.03), (9.9605, 10.0005)), ((179.97, -179.97), (179.9605, -179.9995)):
        halves = zip("we", np.hsplit(heights, 2), tiles, strict=True)
        model = Signal(terrain=[raster(f"{name}.tif", half, 0.001, (x, -16), "EPSG:4326") for name, half, x in halves])
        mast, phone = Places.at(lons[0], -16.01, earth=True, level=1), Places.at(lons[1], -16.06, earth=True)
        model.prepare(phone, mast)
        found.append(model.matrix(mast, phone)[0, 0])
    assert np.isfinite(found[0]) and found[1] == pytest.approx(found[0], abs=0.01)
