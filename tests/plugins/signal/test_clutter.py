"""Clutter, land cover and the share of locations."""

import json
from pathlib import Path

import numpy as np
import pytest
from landscape import EAST, NORTH, degrees, hills, loss, places, prepared, raster, table

from facilityclust import InputError
from facilityclust.model.options import files_of
from facilityclust_plugins.signal import Signal
from facilityclust_plugins.signal.p1812 import profile_losses
from facilityclust_plugins.signal.radio import Radio

pytestmark = pytest.mark.usefixtures("put")

CROSSROADS = [(3000, 3000)], [(1000, 3000), (5000, 3000), (3000, 1000), (3000, 5000)]
"""A mast, and phones 2 km west, east, north and south of it."""


def over_a_plain(km, cell=90, **options):
    terrain = raster("plain.tif", np.full((9, 21_000 // cell), 40.0), cell)
    model, mast, phones = prepared([(0, 0)], [(1000 * each, 0) for each in km], terrain=terrain, **options)
    return model.matrix(mast, phones)[0]


def at_the_crossroads(**options):
    return loss(*CROSSROADS, terrain=raster("plain.tif", np.full((70, 70), 40.0), 90), **options)[0]


def town_and_wood(town=50, wood=10, bare=60):
    """Cells of 20 m, with a town in the east and a wood in the north."""
    classes = np.full((300, 300), bare, float)
    classes[100:200, 200:] = town
    classes[:100, 100:200] = wood
    return classes


@pytest.mark.parametrize("mhz", [30, 150, 900, 3500, 6000])
@pytest.mark.parametrize("heights", [(30, 1.5), (6, 1.5), (100, 5), (40, 12)])
@pytest.mark.parametrize(("kind", "metres"), [("suburban", 10), ("dense urban", 20)])
def test_clutter_is_that_of_a_profile_with_a_point_every_50_m(mhz, heights, kind, metres):
    km = [0.2, 0.5, 2, 20]
    found = over_a_plain(km, clutter=kind, frequency_mhz=mhz, mast_height=heights[0], phone_height=heights[1])
    for length, own in zip(km, found, strict=True):
        along = np.linspace(0, length, round(length / 0.05) + 1)
        expected = profile_losses(along, 0 * along, metres, heights, Radio(mhz / 1000, True, 6371 * 4 / 3))
        assert own == pytest.approx(sum(expected), abs=1 if mhz > 100 else 2)


@pytest.mark.parametrize(("mhz", "mast_m"), [(450, 30), (900, 30), (900, 60), (1500, 45)])
def test_the_default_is_near_okumura_hatas_suburb(mhz, mast_m):
    km = np.array([2, 3, 5, 10])
    city = 69.55 + 26.16 * np.log10(mhz) - 13.82 * np.log10(mast_m) + (44.9 - 6.55 * np.log10(mast_m)) * np.log10(km)
    suburb = city - 2 * np.log10(mhz / 28) ** 2 - 5.4
    np.testing.assert_allclose(over_a_plain(km, frequency_mhz=mhz, mast_height=mast_m), suburb, atol=7)


@pytest.mark.parametrize("mast_m", [5, 30])
def test_clutter_sets_in_smoothly_beyond_40_m(mast_m):
    km = np.arange(0, 0.4, 0.002)
    found = over_a_plain(km, clutter="urban", mast_height=mast_m)
    extra = found - over_a_plain(km, clutter="open", mast_height=mast_m)
    assert (extra[km < 0.039] == 0).all() and (extra[km > 0.1] > 15).all()
    assert abs(np.diff(extra)).max() < 3


@pytest.mark.parametrize("mhz", [30, 900, 6000])
def test_higher_clutter_never_lowers_the_loss(rng, mhz):
    terrain = raster("hills.tif", hills(rng))
    masts = places(rng.uniform(0, 2370, (20, 2)), "m", 1, mast_height=rng.uniform(2, 60, 20))
    phones = places(rng.uniform(0, 2370, (100, 2)), phone_height=rng.uniform(1, 25, 100))
    found = [loss(masts, phones, terrain=terrain, clutter=metres, frequency_mhz=mhz) for metres in (0, 1, 5, 10, 30)]
    assert np.diff(found, axis=0).min() > -1e-3


def test_the_loss_does_not_hang_on_the_size_of_the_cells(rng):
    phones = rng.uniform(500, 5500, (100, 2))
    found = []
    for cell in 10, 100:
        south, east = np.mgrid[0:6001:cell, 0:6001:cell]
        ground = 100 + 30 * np.sin(east / 700) * np.cos(south / 900)
        found.append(loss([(3000, 3000)], phones, terrain=raster("hills.tif", ground, cell)))
    assert abs(found[0] - found[1]).max() < 1


def test_a_link_is_spared_only_if_both_masts_stand_above_the_clutter(rng):
    terrain = raster("hills.tif", hills(rng))
    spots = rng.uniform(0, 2370, (2, 8, 2))
    ends = places(spots[0], "h", 2), places(spots[1], "m", 1, mast_height=[4] * 4 + [25] * 4)
    options = {"terrain": terrain, "fresnel": "none"}
    extra = loss(*ends, locations=0.9, indoor=True, **options) - loss(*ends, clutter="open", **options)
    assert extra[:, :4].mean() > 3 and (extra[:, 4:] == 0).all()


def test_land_cover_acts_as_the_same_height_everywhere_would_but_only_where_it_lies():
    bare = at_the_crossroads(clutter="open")
    expected = [bare[0], at_the_crossroads(clutter="suburban")[1], at_the_crossroads(clutter="forest")[2], bare[3]]
    for cover in (
        {"file": raster("worldcover.tif", town_and_wood(), 20)},
        {"file": raster("own.tif", town_and_wood(1, 2, 0), 20), "heights": {"1": "suburban", "2": 15}},
        {"file": raster("canopy.tif", town_and_wood(10, 15, 0) / 0.3048, 20, units="ft"), "heights": "values"},
    ):
        np.testing.assert_allclose(at_the_crossroads(clutter=cover), expected, atol=0.01)


@pytest.mark.parametrize("most_cells", [10**6, 5000], ids=["whole", "thinned"])
def test_land_cover_may_be_in_tiles_in_another_crs(monkeypatch, most_cells):
    monkeypatch.setattr("facilityclust_plugins.signal.cover.MOST_COVER_CELLS", most_cells)
    lon, lat = degrees(3000, 3000)
    west = raster("w.tif", np.full((200, 100), 30), 4e-4, (lon - 0.04, lat + 0.04), "EPSG:4326")
    east = raster("e.tif", np.full((200, 100), 10), 4e-4, (lon, lat + 0.04), "EPSG:4326")
    expected = at_the_crossroads(clutter="open")[0], at_the_crossroads(clutter="forest")[1]
    np.testing.assert_allclose(at_the_crossroads(clutter={"file": [west, east]})[:2], expected, atol=0.01)


def test_a_belt_of_trees_shadows_the_field_behind_it():
    classes = np.full((300, 300), 40)
    classes[:, 235:240] = 10
    extra = at_the_crossroads(clutter={"file": raster("belt.tif", classes, 20)}) - at_the_crossroads(clutter="open")
    assert extra[1] > 15 and (extra[[0, 2, 3]] == 0).all()


@pytest.mark.parametrize(
    ("classes", "first", "heights", "said"),
    [
        (town_and_wood()[:, :220], EAST, None, r"land cover cover\.tif has no heights for 'p1'.*cost\.clutter\.file"),
        (town_and_wood(), EAST + 50_000, None, "has no heights for 'p0'"),
        (town_and_wood(town=0), EAST, None, "has no heights for 'p1'"),
        (town_and_wood(town=-32768), EAST, {10: 15}, "has no heights for 'p1'"),
        (town_and_wood(town=112), EAST, None, "classes that ESA WorldCover lacks: 112"),
        (town_and_wood(town=12.5), EAST, {10: 15}, "12.5, which are no classes"),
        (town_and_wood(), EAST, {1: 15}, "names none of the classes"),
    ],
)
def test_land_cover_that_would_be_misread_is_refused(classes, first, heights, said):
    with pytest.raises(InputError, match=said):
        at_the_crossroads(clutter={"file": raster("cover.tif", classes, 20, (first, NORTH)), "heights": heights})


@pytest.mark.parametrize(("clutter", "said"), [("suburbn", "suburban"), (-3, "at least 0"), (True, "a number")])
def test_a_clutter_that_is_none_is_refused(clutter, said):
    with pytest.raises(InputError, match=said):
        Signal(terrain="t.tif", clutter=clutter)


def test_land_cover_lies_beside_the_scenario_and_the_plan_says_what_was_assumed(cli, put):
    options = {"terrain": "plain.tif", "clutter": {"file": "cover.tif"}}
    assert Path("in/cover.tif") in files_of(Signal.configured(options, "masts.toml", "cost", Path("in")))
    scenario = put(
        "in/masts.toml",
        'demand.file = "phones.csv"\nfacilities = { k = 1, limit = 125 }\n[cost]\nmodel = "signal"\n'
        'terrain = "plain.tif"\nclutter = { file = "cover.tif", heights = { 50 = 12 } }\nlocations = 0.9',
    )
    raster("in/plain.tif", np.zeros((30, 30)), 210)
    raster("in/cover.tif", town_and_wood(), 20)
    table(CROSSROADS[1], "p").to_csv("in/phones.csv", index=False)
    cli("run", scenario)
    said = json.loads(Path("plan/summary.json").read_text("utf-8"))["cost_description"]
    assert "cover.tif (class 50 is 12 m high; open: 10, 60)" in said and "at 90% of locations (+7.0 dB)" in said


def test_locations_add_a_normal_margin_but_none_beats_free_space():
    median = over_a_plain([0.02, 2])
    np.testing.assert_allclose(over_a_plain([0.02, 2], locations=0.9) - median, 1.2816 * 5.5, atol=1e-3)
    fewer = over_a_plain([0.02, 2], locations=0.1, location_spread_db=8)
    np.testing.assert_allclose(fewer - median, [0, -1.2816 * 8], atol=1e-3)
