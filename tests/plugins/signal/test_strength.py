"""Masts of unequal power, and the signal's strength in the tables, on the maps and for one link."""

import numpy as np
import pytest
import rasterio
from landscape import EAST, NORTH, degrees, footprints, hills, loss, places, prepared, raster, table

from facilityclust import InputError, Service, evaluate, place
from facilityclust.model.calibration import Calibration
from facilityclust_plugins.signal import Signal

MASTS = [(310, 310), (2110, 610), (1210, 2110)]
OWN = {"mast_height": [8, 45, 20], "power_dbm": [30, 20, 26], "mast_gain_dbi": [2, 6, 12]}
STRONGEST = 38


@pytest.fixture
def terrain(put, rng):
    return raster("hills.tif", hills(rng) / 4)


@pytest.fixture
def spots(rng):
    """On the centres of cells."""
    return 30 * rng.integers(1, 79, (40, 2))


@pytest.fixture
def cost(terrain):
    return {"model": "signal", "terrain": terrain, "sensitivity_dbm": -85}


def received(terrain, spots, masts=MASTS, own=OWN):
    """The dBm from each mast, by the plain loss."""
    plain = loss(places(masts, "m", 1, mast_height=own["mast_height"]), spots, terrain=terrain)
    return np.add(own["power_dbm"], own["mast_gain_dbi"])[:, None] - plain


def test_the_budget_is_the_strongest_sites_in_a_run_and_in_its_evaluation(cost, terrain, spots):
    sites = table(MASTS, "m", **OWN, fixed_cost=[1, 1, 1e9])
    keys = {"cost": cost | {"phone_gain_dbi": 1}, "sites": sites, "objective": "total", "rate": 1, "target": 0.1}
    plan = place(table(spots, "p"), **keys)
    assert "m2" not in set(plan.facilities.id)
    dbm = received(terrain, spots)[[int(name[1]) for name in plan.facilities.id]].max(axis=0) + 1
    for each in plan, evaluate(table(spots, "p"), plan, **keys):
        rows = each.assignments
        assert each.summary["scenario"]["facilities"]["limit"] == STRONGEST + 1 + 85
        served = rows.facility.notna()
        np.testing.assert_allclose(rows.dbm[served], dbm[served])
        np.testing.assert_allclose(rows.cost[served], STRONGEST + 1 - dbm[served])
        assert rows.dbm[~served].isna().all()


def test_evaluate_takes_the_powers_from_the_plan_and_asks_nothing_of_other_sites(cost, terrain, spots):
    given = table(MASTS, "m", h=OWN["mast_height"], tx=OWN["power_dbm"], mast_gain_dbi=OWN["mast_gain_dbi"])
    for keys in {}, {"sites": table([(0, 0), (60, 0)], "s", h=[None, "tall"])}:
        plan = evaluate(table(spots, "p"), given, cost=cost | {"mast_height": "h", "power_dbm": "tx"}, **keys)
        np.testing.assert_allclose(plan.assignments.dbm, received(terrain, spots).max(axis=0))
        assert plan.summary["scenario"]["facilities"]["limit"] == STRONGEST + 85
    with pytest.raises(InputError, match="h is blank for 'm1'"):
        evaluate(table(spots, "p"), given.assign(h=[8, None, 8]), cost=cost | {"mast_height": "h"}, **keys)


@pytest.mark.parametrize(("keys", "new_dbm"), [({"power_dbm": 40, "mast_gain_dbi": 3}, 43), ({}, STRONGEST)])
def test_existing_masts_keep_their_figures_beside_new_ones_anywhere(cost, terrain, spots, keys, new_dbm):
    cost |= keys | {"mast_height": 12}
    plan = place(table(spots, "p"), cost=cost, existing=table(MASTS, "m", **OWN), k=4, effort=0.01)
    new = plan.facilities.query("id == 'new-1'")
    model, _, phones = prepared(MASTS, spots, terrain=terrain, mast_height=12)
    from_new = new_dbm - model.matrix(phones.at(new.x, new.y, earth=True, level=1), phones)
    np.testing.assert_allclose(plan.assignments.dbm, np.vstack([received(terrain, spots), from_new]).max(axis=0))
    assert plan.summary["scenario"]["facilities"]["limit"] == new_dbm + 85


def test_a_size_may_have_a_power(cost, terrain, spots):
    sizes = [{"name": "weak", "power_dbm": 20, "fixed_cost": 1}, {"name": "strong", "power_dbm": 46, "fixed_cost": 9}]
    keys = {"sites": table(MASTS[:1], "m"), "sizes": sizes, "objective": "total", "rate": 0}
    plan = place(table([(330, 330)], "p"), cost=cost, **keys)
    assert list(plan.facilities["size"]) == ["weak"]
    assert plan.assignments.dbm[0] == pytest.approx(20 - loss(MASTS[:1], [(330, 330)], terrain=terrain)[0, 0])


@pytest.mark.parametrize(
    ("columns", "keys", "said"),
    [
        ({}, {}, "needs both cost.power_dbm"),
        ({"power_dbm": [30, None, 30]}, {}, "power_dbm is blank for 'm1'"),
        ({"power_dbm": [30, 20_000, 30]}, {}, "power_dbm is '20000' for 'm1'. Give a power in dBm"),
        ({}, {"power_dbm": "tx"}, "has no column 'tx'"),
    ],
)
def test_a_power_that_is_missing_or_wrong_is_refused(cost, spots, columns, keys, said):
    with pytest.raises(InputError, match=said):
        place(table(spots, "p"), cost=cost | keys, sites=table(MASTS, "m", **columns), k=1)


def test_dbm_follows_the_calibrated_cost_on_every_line_of_split_rows_in_periods(cost, spots):
    rows = table(spots, "p", when=["day", "night"] * 20, weight=1)
    cost |= {"calibration": {"scale": 0.9, "offset": -20}}
    keys = {"sites": table(MASTS, "m", **OWN), "k": 3, "capacity": 6.7, "split": True, "objective": "total"}
    lines = place(rows, cost=cost, period="when", effort=0.01, **keys).assignments
    assert (lines.share < 1).any()
    np.testing.assert_allclose(lines.dbm, STRONGEST - lines.cost)


class Rainy(Signal):
    name = "rainy"

    def matrix(self, sites, points):
        return super().matrix(sites, points) + 26 * points["wet"]


@pytest.mark.parametrize("kind", ["swept", "buildings", "extended"])
def test_the_maps_agree_with_the_costs_under_sectors_powers_and_calibration(terrain, spots, kind):
    options = {"terrain": terrain, "sensitivity_dbm": -85, "antenna": {"azimuths": [30, 200], "beamwidth": 120}}
    if kind == "buildings":
        options["buildings"] = footprints((1000, 1000, 1100, 1100, {"height": 30}))
    model = (Rainy if kind == "extended" else Signal)(**options)
    masts, phones = places(MASTS, "m", 1, **OWN), places(spots, wet=spots[:, 0] > 1200)
    model.prepare(phones, masts)
    limit = model.own_limit()
    costs = 1.1 * model.matrix(masts, phones) - 12
    service = Service(masts, phones.take(slice(1)), np.array([-1]), limit, Calibration(1.1, -12))
    with rasterio.MemoryFile(model.outputs()["coverage.tif"](service)) as memory, memory.open() as file:
        best, dbm, heard = np.transpose(list(file.sample(zip(EAST + spots[:, 0], NORTH - spots[:, 1], strict=True))))
    np.testing.assert_allclose(best, costs.min(axis=0), atol=0.5)
    np.testing.assert_allclose(dbm, STRONGEST - best, atol=0.07)
    assert ((costs <= limit - 0.5).sum(axis=0) <= heard).all() and (heard <= (costs <= limit + 0.5).sum(axis=0)).all()
    assert len(set(heard)) > 1
    cost_map = model.cost_map(service)
    np.testing.assert_allclose(cost_map.costs(phones.x, phones.y), best, atol=0.04)
    assert cost_map.dbm_at_no_loss == STRONGEST
    assert np.isnan(cost_map.costs(np.array([0.0]), np.array([0.0])))


def test_the_terms_of_a_link_add_up_and_each_is_what_its_option_adds(terrain):
    options = {"terrain": terrain, "clutter": "open"}
    steps = {
        "buildings": {"buildings": footprints((1850, 1850, 1900, 1900, {"height": 60}))},
        "clutter": {"clutter": 100},
        "indoor": {"indoor": True},
        "locations": {"locations": 0.9},
        "antenna": {"antenna": {"azimuths": [0]}},
    }
    masts, phones = places(MASTS, "m", 1, power_dbm=[30, 37, 30]), places([(2000, 2000)])
    totals = [loss(masts, phones, **options)[0, 0]]
    for step in steps.values():
        options |= step
        totals.append(loss(masts, phones, **options)[0, 0])
    model = Rainy(sensitivity_dbm=-90, **options)
    model.prepare(phones := places([(2000, 2000)], wet=1), masts)
    link = model.link(masts.take(slice(1)), phones)
    assert [link.terms[name] for name in steps] == pytest.approx(np.diff(totals))
    assert (link.terms["power shortfall"], link.terms["rainy"]) == pytest.approx((7, 26))
    assert sum(link.terms.values()) == pytest.approx(totals[-1] + 26)
    assert link.facts["margin_db"] == pytest.approx(link.facts["dbm"] + 90) == pytest.approx(127 - totals[-1] - 26)
    assert link.profile.km[-1] == link.facts["km"] == pytest.approx(2.391, abs=0.001)


def test_a_blocked_hop_is_explained_with_the_height_that_clears_it_and_its_profile_shows_why(put):
    heights = np.zeros((101, 5))
    heights[50] = 40
    ends = places([(60, 0)], "h", 2), places([(60, 3000)], "m", 1)
    model, hub, mast = prepared(*ends, terrain=raster("ridge.tif", heights), frequency_mhz=18_000)
    link = model.link(hub, mast)
    profile = link.profile
    sight = np.interp(profile.km, profile.km[[0, -1]], profile.antennas_m)
    gaps = (sight - profile.obstacles_m - profile.bulge_m)[1:-1] / profile.fresnel_m[1:-1]
    assert gaps.min() == pytest.approx(link.facts["clearance"], abs=0.01)
    # The ridge, 0.13 m of bulge and 0.6 of a zone of 3.53 m, at half of the way.
    assert link.facts["mast_height_to_clear_m"] == pytest.approx(2 * (40 + 0.13 + 0.6 * 3.535) - 30, abs=0.02)
    assert "unreachable" in link.remarks[0] and "54.6 m" in link.remarks[1]


def test_roofs_are_inside_the_footprints_on_the_terrain_that_are_no_woods(terrain):
    boxes = [(-900, 0, -800, 50, {}), (100, 100, 120, 130, {"height": 7}), (500, 500, 560, 560, {"natural": "wood"})]
    model = Signal(terrain=terrain, buildings=footprints(*boxes, (900, 900, 1400, 1400, {}), (40, 40, 50, 50, {})))
    roofs = model.roofs()
    assert list(roofs.ids) == ["2", "5"]
    model.prepare(places([(0, 0)]), roofs)
    assert list(model.backdrop().buildings(roofs.x, roofs.y)) == [7, 10]
    assert list(model.backdrop().buildings(*degrees([300], [300]))) == [0]
    assert Signal(terrain=terrain).roofs() is None
    with pytest.raises(InputError, match="has no buildings on the terrain"):
        Signal(terrain=terrain, buildings=footprints(boxes[0])).roofs()


def test_the_manuals_extension_has_a_map_of_its_own_loss(checkout, terrain, spots, tmp_path):
    text = (checkout / "docs" / "plugins.md").read_text(encoding="utf-8")
    names = {}
    exec(text.split("### Extending signal")[1].split("```")[1].removeprefix("python"), names)
    model = names["Hazy"](terrain=terrain, db_per_km=20)
    plan = place(table(spots, "p"), cost=model, sites=table(MASTS[:1], "m"), k=1, limit=140)
    plan.write(tmp_path / "plan")
    with rasterio.open(tmp_path / "plan" / "coverage.tif") as file:
        mapped = np.ravel(list(file.sample(zip(EAST + spots[:, 0], NORTH - spots[:, 1], strict=True))))
    np.testing.assert_allclose(mapped, plan.assignments.cost, atol=0.04)
