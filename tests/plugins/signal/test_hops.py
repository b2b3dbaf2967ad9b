"""Paths between masts: their clearance, their loss, and the heights of their antennas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from landscape import footprints, hills, loss, places, prepared, raster, table
from scipy.ndimage import map_coordinates

from facilityclust import Cost, CostOver, InputError, Places, evaluate, place
from facilityclust.cost.derived import Remembered
from facilityclust.cost.distance import Distance
from facilityclust_plugins.signal import Signal
from facilityclust_plugins.signal.gases import absorption_db_per_km

LENGTH_M = 9000 / 0.9996
"""From the first row of the ridge's grid to the last, on the ground."""
ENDS = (300, 0), (300, 9000)


def ridge(metres):
    """A knife edge at a third of the way between ENDS."""
    heights = np.zeros((181, 13))
    heights[60] = metres
    return raster("ridge.tif", heights, 50)


def by_hand(ridge_m, first_m, last_m, mhz):
    along = LENGTH_M / 3
    rest = LENGTH_M - along
    gap = first_m + (last_m - first_m) / 3 - ridge_m - along * rest / (2 * 6_371_000 * 4 / 3)
    return gap / np.sqrt(299.79 / mhz * along * rest / LENGTH_M)


def hop(first_m=50, last_m=50, **options):
    return prepared(
        places(ENDS[:1], "h", 2, mast_height=first_m), places(ENDS[1:], "m", 1, mast_height=last_m), **options
    )


def clearance(model, sites, points):
    return Cost(model, True).figures(sites, points, np.zeros(len(sites)))["clearance"]


@pytest.mark.parametrize(
    ("ghz", "published"),
    [(1, 0.00543956), (6, 0.00945878), (18, 0.05751292), (23, 0.19428898), (60, 14.7783166), (80, 0.34236762)],
)
def test_air_absorbs_what_the_itus_validation_examples_say(ghz, published):
    assert absorption_db_per_km(ghz) == pytest.approx(published, rel=1e-6)


@pytest.mark.parametrize(("mhz", "ridge_m"), [(5800, 42), (5800, 43.5), (18_000, 45), (18_000, 46), (80_000, 47)])
def test_a_hop_with_six_tenths_of_the_zone_costs_free_space_and_air_and_any_other_is_unreachable(put, mhz, ridge_m):
    model, hub, mast = hop(terrain=ridge(ridge_m), frequency_mhz=mhz)
    expected = by_hand(ridge_m, 50, 50, mhz)
    km = LENGTH_M / 1000
    free = 92.45 + 20 * np.log10(km * mhz / 1000) + km * absorption_db_per_km(mhz / 1000)
    assert clearance(model, hub, mast) == pytest.approx([expected], abs=0.002)
    assert model.matrix(hub, mast)[0, 0] == pytest.approx(free if expected >= 0.6 else np.inf, abs=0.06)


def test_a_grazing_hop_that_is_allowed_pays_for_diffraction(put):
    def cost(ridge_m, **options):
        model, hub, mast = hop(terrain=ridge(ridge_m), frequency_mhz=18_000, **options)
        return model.matrix(hub, mast)[0, 0]

    grazing = 48.94
    assert cost(grazing, fresnel=0.1) == np.inf
    # A knife edge on the line of sight loses 6 dB, to which Bullington's correction adds 6.4.
    assert cost(grazing, fresnel=-0.1) == cost(grazing, fresnel="none") == pytest.approx(cost(0) + 12.4, abs=0.2)


def test_phones_need_clearance_only_if_asked_and_stop_at_6_ghz(put):
    options = {"terrain": ridge(40), "clutter": "open"}
    assert np.isfinite(loss(ENDS[:1], ENDS[1:], **options))
    assert np.isinf(loss(ENDS[:1], ENDS[1:], fresnel=0.6, **options))
    with pytest.raises(InputError, match=r"frequency_mhz = 18000 is above the 6,000 .* \[backhaul\]"):
        loss(ENDS[:1], ENDS[1:], frequency_mhz=18_000, **options)


@pytest.fixture(params=["terrain", "clutter", "buildings"])
def rough(request, put, rng):
    """A model for 30 masts of all heights on hills, and every pair of them."""
    options = {"terrain": raster("hills.tif", hills(rng) / 6), "frequency_mhz": 5800, "clutter": "open"}
    if request.param == "clutter":
        options["clutter"] = {"file": raster("cover.tif", rng.choice([10, 30, 50], (80, 80)))}
    if request.param == "buildings":
        corners = rng.uniform(0, 2200, (40, 2))
        options["buildings"] = footprints(*((x, y, x + 90, y + 90, {"height": 20}) for x, y in corners))
    masts = places(rng.uniform(0, 2370, (30, 2)), "m", 1, mast_height=rng.uniform(2, 40, 30))
    model = prepared(replace(masts, level=2), masts, **options)[0]
    first, second = np.nonzero(~np.eye(30, dtype=bool))
    return model, masts, first, second


def test_clearance_is_symmetric_and_decides_just_which_pairs_are_reachable(rough):
    model, masts, first, second = rough
    found = clearance(model, masts.take(first), masts.take(second))
    np.testing.assert_array_equal(found, clearance(model, masts.take(second), masts.take(first)))
    np.testing.assert_array_equal(np.isfinite(model.matrix(masts, masts)[first, second]), found >= 0.6)
    assert 0.05 < np.mean(found >= 0.6) < 0.95


def test_the_clearance_is_that_of_the_profile_and_of_bilinear_ground(put, rng):
    ground = rng.uniform(0, 12, (80, 80)) + 20 * np.sin(np.arange(80) / 9)
    masts = places(rng.uniform(100, 2200, (24, 2)), "m", 1, mast_height=np.full(24, 25.0))
    options = {"terrain": raster("lumps.tif", ground), "frequency_mhz": 18_000, "clutter": "open"}
    model = prepared(replace(masts, level=2), masts, **options)[0]
    grid = model.scene.terrain
    for at in range(0, 24, 2):
        one, other = masts.take(slice(at, at + 1)), masts.take(slice(at + 1, at + 2))
        profile = model.link(one, other).profile
        along = profile.km / profile.km[-1]
        sight = np.interp(along, [0, 1], profile.antennas_m) - profile.bulge_m
        drawn = ((sight - profile.obstacles_m)[1:-1] / profile.fresnel_m[1:-1]).min()
        assert clearance(model, one, other)[0] == pytest.approx(drawn, rel=0.01, abs=0.02)
        pair = masts.take(slice(at, at + 2))
        column, row = (np.interp(along, [0, 1], ends) for ends in grid.cells(pair.x, pair.y))
        assert (map_coordinates(grid.heights, [row, column], order=1) - profile.ground_m).max() < 2


def test_the_height_needed_clears_the_path_and_a_centimetre_less_does_not(rough):
    model, masts, first, second = rough
    cost = Cost(Remembered(Cost(model, True), masts, masts), True)
    needed = cost.heights_needed(masts.take(first), masts.take(second))
    kept = (needed > 0.2) & (needed < 3000)
    sites, others = masts.take(first[kept]), masts.take(second[kept])
    for change, cleared in (0, True), (-0.01, False):
        records = replace(sites.records, ids=None, columns={"mast_height": needed[kept] + change})
        raised = replace(sites, records=records, rows=None)
        assert ((clearance(model, raised, others) >= 0.6) == cleared).all()


def test_a_building_blocks_a_hop_and_clutter_only_one_whose_mast_is_in_it(put):
    def reaches(first_m, **options):
        model, hub, mast = hop(first_m, terrain=ridge(0), frequency_mhz=18_000, **options)
        return np.isfinite(model.matrix(hub, mast)[0, 0])

    assert not reaches(50, buildings=footprints((280, 3000, 320, 3030, {"height": 48})))
    assert reaches(50, buildings=footprints((280, 3000, 320, 3030, {"height": 44})))
    assert [reaches(9, clutter="open"), reaches(9), reaches(10.01)] == [True, False, True]


def test_a_hop_shorter_than_a_cell_has_a_clearance_and_one_of_no_length_has_none(put):
    hubs = places([(300, 10)] * 2, "h", 2)
    model, hubs, masts = prepared(hubs, places([(300, 10), (300, 30)], "m", 1), terrain=ridge(0), frequency_mhz=18_000)
    np.testing.assert_allclose(clearance(model, hubs, masts), [np.nan, 30 / np.sqrt(20 / 4 / 60)], rtol=0.01)
    np.testing.assert_allclose(model.matrix(hubs, masts)[0], 117.5 + 20 * np.log10([0.001, 0.02]), atol=0.1)
    assert list(model.heights_needed(hubs, masts, np.inf)) == [0.1, 0.1]


class Doubled(CostOver):
    name = "doubled"

    def matrix(self, sites, points):
        return 2 * self.measured(sites, points)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: Doubled(over=model)], ids=["bare", "wrapped"])
@pytest.mark.parametrize(
    ("below", "columns", "site_m", "fibre_m"),
    [
        ({}, {}, 30, 70),
        ({"mast_height": 45}, {}, 45, 70),
        ({"mast_height": 45}, {"mast_height": [None, 20]}, 20, 70),
        ({"mast_height": 45}, {"mast_height": [90, None]}, 45, 90),
        ({"mast_height": "tower"}, {"tower": [None, 55], "power_dbm": [1, 40], "mast_gain_dbi": [3, None]}, 55, 70),
        ({}, {"Mast height (ft)": [None, 200], "mast_height": [90, None]}, 60.96, 90),
        (None, {}, 70, 70),
        (None, {"mast_height": [None, 20]}, 20, 70),
    ],
)
def test_a_sites_dish_is_on_its_own_mast_and_the_fibres_on_that_of_the_hop(put, wrap, below, columns, site_m, fibre_m):
    terrain = ridge(25)
    ends = places(ENDS, "e", 1, **columns)
    fibre, site = replace(ends.take(slice(1)), level=2), ends.take(slice(1, 2))
    lower = wrap(Distance() if below is None else Signal(terrain=terrain, **below))
    lower.prepare(places([(0, 0)]), site)
    model = wrap(Signal(terrain=terrain, frequency_mhz=18_000, mast_height=70))
    model.note_below(lower)
    model.prepare(ends, replace(ends, level=2))
    expected = pytest.approx([by_hand(25, fibre_m, site_m, 18_000)], abs=0.002)
    assert clearance(model, site, fibre) == clearance(model, fibre, site) == expected
    assert model.matrix(site, fibre) == model.matrix(fibre, site)


def test_a_site_with_no_height_is_no_relay_for_given_masts(put):
    terrain = raster("flat.tif", np.zeros((80, 80)))
    masts = places([(1200, 300), (700, 300)], "m", 1)
    sites = pd.DataFrame({"id": ["far", "between"], "lon": masts.x, "lat": masts.y, "tower": [20, None]})
    fibre = places([(200, 300)], "f", 1)
    hop = {"model": "signal", "terrain": terrain, "frequency_mhz": 18_000}
    keys = {"backhaul": {"to": pd.DataFrame({"lon": fibre.x, "lat": fibre.y}), "limit": 114, "cost": hop}, "k": 1}
    keys["cost"] = {"model": "signal", "terrain": terrain, "mast_height": "tower"}
    rows = sites[["id", "lon", "lat"]]
    assert evaluate(rows, sites[:1], sites=sites.fillna(20), **keys).summary["backhaul"]["relays"] == 1
    assert evaluate(rows, sites[:1], sites=sites, **keys).summary["broken_rules"] == ["backhaul"]


def test_an_existing_mast_keeps_its_height_in_a_hop_where_it_is_a_bare_position(put):
    terrain = ridge(25)
    phones, existing, hub = places([(0, 0)]), places(ENDS[1:], "old", 1, mast_height=60), places(ENDS[:1], "h", 2)
    lower = Signal(terrain=terrain, mast_height=25)
    lower.prepare(phones, None)
    lower.note_existing(existing)
    model = Signal(terrain=terrain, frequency_mhz=18_000)
    model.note_below(lower)
    model.prepare(replace(phones, level=1), hub)
    bare = Places.at(existing.x[0] + np.array([0, 1e-9]), existing.y[0], earth=True, level=1)
    expected = [by_hand(25, 30, metres, 18_000) for metres in (60, 25)]
    assert clearance(model, hub.take(np.zeros(2, int)), bare) == pytest.approx(expected, abs=0.002)


def test_hubs_that_take_over_the_cost_keep_its_budget_but_not_its_sectors_or_powers(put):
    cost = {"model": "signal", "terrain": ridge(0), "sensitivity_dbm": -90, "antenna": {"azimuths": [180]}}
    plan = place(
        table([(300, 9020)], "p"),
        cost=cost,
        sites=table(ENDS[1:], "m", power_dbm=40),
        k=1,
        hubs=[{"k": 1, "sites": table(ENDS[:1], "h"), "rate": 1}],
    )
    assert plan.summary["scenario"]["hubs"][0]["limit"] == 130
    assert plan.links.cost[0] == pytest.approx(92.45 + 20 * np.log10(9.004 * 0.9) + 0.045, abs=0.06)
