from copy import copy
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import facilityclust
from facilityclust import CostModel, InputError, Places
from facilityclust.model.options import files_of
from facilityclust.testing import check_plugin
from facilityclust_plugins.matrix import Matrix
from facilityclust_plugins.tariff import Tariff

BANDS = [{"up_to": 100, "per_weight": 0.08}, {"up_to": 600, "per_weight": 0.1, "per_weight_distance": 0.0002}]
DEPOT = pd.DataFrame({"id": ["s"], "x": [0], "y": [0]})


def rows(x, **columns):
    return pd.DataFrame({"x": x, "y": 0, **columns})


def solve(demand, tariff=(), **keys):
    cost = {"model": "tariff", "bands": BANDS} | dict(tariff)
    return facilityclust.place(demand, cost=cost, **{"crs": "planar", "sites": DEPOT, "k": 1} | keys)


def paid(plan):
    return list(plan.assignments.cost * plan.assignments.weight)


class OnTheTens(CostModel):
    """Facilities stand only where x is a multiple of 10."""

    name = "tens"

    def matrix(self, sites, points):
        return sites.distances(points)

    def snap(self, places):
        return Places.at(places.x.round(-1), 0, level=places.level)


@pytest.mark.parametrize("options", [{}, {"minimum": 2}, {"minimum": 2, "shipments": "orders", "over": OnTheTens()}])
def test_conformance(options):
    check_plugin(Tariff(bands=BANDS, **options))


def test_a_band_includes_its_end_and_a_row_beyond_the_last_is_told_how_far_it_is():
    plan = solve(rows([100, 101, 600, 601], weight=1000), fixed_cost=1000)
    assert paid(plan) == pytest.approx([80, 120.2, 220, np.nan], nan_ok=True)
    assert plan.value == pytest.approx(1420.2)
    assert "601 units away, beyond the last band, which ends at 600" in plan.assignments.note.iloc[3]


@pytest.mark.parametrize(("shipments", "expected"), [(None, [95, 160, 160, 0]), ("orders", [95, 160, 285, 0])])
def test_each_shipment_pays_the_minimum_on_the_scaled_weight(shipments, expected):
    demand = rows(50, weight=[5, 1000, 1000, 0], orders=[1, 1, 3, 9])
    plan = solve(demand, {"minimum": 95, "shipments": shipments}, scale=2)
    assert paid(plan) == pytest.approx(expected) and plan.assignments.cost.iloc[3] == 0.08


@pytest.mark.parametrize(
    ("repeats", "shipments", "expected"),
    [("sum", None, [95, 190]), ("sum", "orders", [190, 475]), ("share", "orders", [47.5, 190, 190])],
)
def test_shipments_are_summed_or_shared_with_the_lines(repeats, shipments, expected):
    demand = rows([np.nan if repeats == "sum" else 5, 9, 5], id=["a", "b", "a"], weight=1, orders=[1, 2, 4])
    demand.loc[demand.x.isna(), "y"] = np.nan
    assert paid(solve(demand, {"minimum": 95, "shipments": shipments}, repeats=repeats)) == pytest.approx(expected)


def test_the_minimum_acts_on_each_periods_own_weight():
    demand = rows([50], low=10, high=5000, orders=2)
    plan = solve(demand, {"minimum": 95, "shipments": "orders"}, weight=["low", "high"])
    assert paid(plan) == pytest.approx([190, 400]) and plan.value == pytest.approx(295)


def test_the_plan_is_the_cheapest_of_all_though_rows_share_their_places(rng):
    demand = rows(rng.integers(0, 12, 60) * 50.0, weight=rng.integers(1, 2000, 60), orders=rng.integers(1, 3, 60))
    sites = rows(rng.uniform(0, 600, 8))
    far = np.abs(sites.x.to_numpy()[:, None] - demand.x.to_numpy())
    money = np.maximum(np.where(far <= 100, 0.08, 0.1 + 0.0002 * far) * demand.weight.values, 60 * demand.orders.values)
    best = min(money[list(pair)].min(axis=0).sum() for pair in combinations(range(8), 2))
    assert solve(demand, {"minimum": 60, "shipments": "orders"}, sites=sites, k=2).value == pytest.approx(best)


def test_bands_go_by_the_other_models_calibrated_cost():
    over = {"model": "delivery", "speed_kmh": 60, "detour": 1.5, "calibration": {"scale": 2, "offset": 0}}
    assert paid(solve(rows([20, 100], weight=100), {"over": over})) == pytest.approx([8, 16])


def test_bands_over_a_table_take_its_sites_and_its_reasons(put):
    over = {"model": "matrix", "file": put("km.csv", "demand,site,cost\na,n,500\na,s,90\n")}
    plan = solve(pd.DataFrame({"id": ["a", "b"]}), {"over": over}, sites=None)
    assert list(plan.facilities.id) == ["s"] and "not in km.csv" in plan.assignments.note.iloc[1]


def test_a_tariff_names_the_other_models_files_and_its_copies_are_prepared_apart():
    tariff = Tariff(bands=BANDS, over=Matrix(file=Path("km.csv")))
    assert files_of(tariff) == [Path("km.csv")]
    assert copy(tariff).measure(earth=True).model is not tariff.measure(earth=True).model


def test_a_facility_anywhere_finds_the_cheap_band_where_the_other_model_lets_it_stand():
    demand = rows([3, 188], weight=100)
    assert solve(demand, sites=None).value == pytest.approx(16)
    plan = solve(demand, {"over": OnTheTens()}, sites=None)
    assert plan.value == pytest.approx(16) and plan.facilities.x.iloc[0] in (90, 100)


@pytest.mark.parametrize(
    ("tariff", "message"),
    [
        ({"bands": BANDS[::-1]}, r"bands\[1\] ends at 100, and the band before it at 600"),
        ({"bands": [{"per_weight": 1}, *BANDS]}, r"bands\[0\] has no up_to"),
        ({"bands": [{"per_weight": -1}]}, r"cost.bands\[0\].per_weight = -1 must be at least 0"),
        ({"bands": [{"up_to": 5}]}, "no fare"),
        ({"bands": []}, "needs a band"),
        ({"minimum": -1}, "cost.minimum"),
        ({"shipments": "order"}, "no column 'order' for cost.shipments. Did you mean 'orders'"),
        ({"shipments": "orders"}, "line 3: 'orders' is '-2', but for cost.shipments"),
        ({"over": "delivery"}, "cost.over must be a table"),
        ({"over": {"model": "delivery", "speed": 3}}, "cost.over.speed is not a known key"),
    ],
)
def test_a_fault_is_named_with_its_key_or_line(put, tariff, message):
    with pytest.raises(InputError, match=message):
        solve(put("d.csv", "x,y,orders\n1,0,1\n2,0,-2\n"), tariff)


def test_links_take_a_tariff_but_no_minimum():
    hubs = {"sites": rows([200], id="h"), "k": 1, "rate": 1}
    demand = rows([50], weight=100, orders=1)
    assert solve(demand, {"shipments": "orders"}, hubs=[hubs]).value == pytest.approx(8 + 14)
    with pytest.raises(InputError, match="Give that level a cost of its own"):
        solve(demand, {"minimum": 5}, hubs=[hubs])


def test_bands_are_in_the_scenarios_miles_and_the_total_in_its_currency(cli, put):
    put("d.csv", "lon,lat,kg\n0,0,2000\n0,1.2,1000\n")
    tariff = '[cost]\nmodel = "tariff"\nbands = [{ up_to = 100, per_weight = 0.08 }, { per_weight = 1 }]\n'
    put("s.toml", f'[demand]\nfile = "d.csv"\nweight = "kg"\n[facilities]\nk = 1\nsites = "demand"\n{tariff}')
    assert "bands = [{ up_to = 100, per_weight = 0.08 }, " in cli("check", "s.toml").output
    assert "mean is 0.3867 money per unit" in cli("run", "s.toml").output
    said = cli("run", "s.toml", "--set", 'units={ distance = "mi", currency = "$", load = "kg" }').output
    assert "Total cost: $240." in said and "mean is 0.08 $ per kg" in said
