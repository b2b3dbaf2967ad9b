"""Promises of service, worked out by hand or by scipy's milp."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint, milp
from scipy.spatial.distance import cdist

from facilityclust import CostModel, InfeasibleError, InputError, place


def line(prefix, *x, **columns):
    return pd.DataFrame({"id": [f"{prefix}{at}" for at in range(len(x))], "x": x, "y": 0, **columns})


TOWN = line("c", 0, 4, 20, weight=[6, 3, 1], segment=["plain", "silver", "gold"])
PLOTS = line("s", 0, 2, 6, 10)
"""Alone, they serve the town for 32, 36, 56 and 88."""


def planned(*service, rows=TOWN, sites=PLOTS, **keys):
    return place(rows, sites=sites, crs="planar", service=list(service), **keys)


def test_the_summary_gives_the_share_reached_and_the_price_of_each_promise():
    plan = planned({"name": "near", "limit": 6, "target": 0.85}, {"name": "all", "limit": 14}, k=1)
    near, every = plan.summary["service"]
    assert plan.value == 56 and (near["share"], every["share"]) == (0.9, 1)
    assert (near["without"]["gain"], every["without"]["gain"]) == (0, 56 - 32)


def test_the_terminal_the_report_and_the_workbook_show_a_promise_as_text(cli, put):
    TOWN.to_csv("town.csv", index=False)
    PLOTS.to_csv("plots.csv", index=False)
    keys = '[demand]\nfile = "town.csv"\ncrs = "planar"\n[facilities]\nk = 1\nsites = "plots.csv"\n'
    scenario = put("s.toml", keys + '[[service]]\nname = "<b>all"\nlimit = 20')
    assert "100% of the weight within 14" in cli("check", scenario, "--set", "service.0.limit=14").stdout
    said = cli("run", scenario, "--set", "service.0.limit=14", "--export", "xlsx").stdout
    assert "Without it: 24 less (42.9%)" in said
    assert "<td>&lt;b&gt;all</td>" in Path("plan/report.html").read_text("utf-8")
    assert (
        pd.read_excel("plan/plan.xlsx", engine="openpyxl")
        .astype(str)
        .stack()
        .str.contains("'<b>all': 100%", regex=False)
        .any()
    )


def test_a_runner_up_that_breaks_a_promise_says_so():
    (found,) = planned({"name": "all", "limit": 14}, k=1).solution.runners_up()
    notes = dict(zip(found.sites.ids, found.notes, strict=True))
    assert notes == {"s0": "it breaks the promise 'all'", "s1": "it breaks the promise 'all'", "s3": ""}


def test_a_promise_binds_only_the_rows_of_its_where():
    assert planned({"limit": 10, "where": {"Segment": "GOLD"}}, k=1).value == 88
    with pytest.raises(InputError, match="Did you mean 'gold'"):
        planned({"limit": 10, "where": {"segment": "golf"}}, k=1)


def test_a_row_goes_past_its_cheapest_facility_for_a_promise_in_another_cost():
    class Tariff(CostModel):
        name = "tariff"

        def matrix(self, sites, points):
            return np.where(sites.x[:, None] == 10, 1.0, 5.0) * np.ones(len(points))

    rows, sites = line("c", 0, 10), line("s", 0, 10)
    plan = planned({"limit": 3, "cost": "distance"}, rows=rows, sites=sites, k=2, cost=Tariff())
    assert list(plan.assignments.facility) == ["s0", "s1"] and plan.value == 6


def test_other_places_take_no_room_and_are_no_rows():
    plan = planned({"limit": 1, "target": 0.5, "demand": line("p", 11, 90)}, k=1, capacity=10)
    assert plan.value == 88 and plan.summary["rows"] == 3 and plan.summary["service"][0]["share"] == 0.5


def test_the_cure_for_a_bad_weight_of_other_places_names_their_key():
    with pytest.raises(InputError, match=r"set service\[0\]\.demand\.weight = false"):
        planned({"limit": 1, "demand": line("p", 11, 90, weight=[1, -1])}, k=1)


def test_a_refusal_gives_a_round_share_as_it_is():
    with pytest.raises(InfeasibleError, match="for 58% of the weight"):
        planned({"limit": 1}, rows=line("c", 0, 50, weight=[29, 21]), k=1)


def test_a_refusal_names_the_promise_and_offers_values_that_work():
    with pytest.raises(InfeasibleError, match=r"service\[0\] \('express'\).*service\[0\]\.limit = 10\b") as refusal:
        planned({"name": "express", "limit": 2}, k=1)
    assert refusal.value.proved and "service" in refusal.value.rules


@pytest.mark.parametrize("times", [2, 3])
def test_back_up_cover_takes_the_fewest_facilities_of_an_exact_multicover(times, rng):
    rows, sites = (pd.DataFrame(rng.uniform(0, 100, (count, 2)), columns=["x", "y"]) for count in (300, 80))
    near = cdist(rows, sites) <= 35
    ones = np.ones(len(sites))
    fewest = milp(ones, constraints=LinearConstraint(near, lb=times), integrality=ones, bounds=(0, 1)).fun
    plan = planned({"limit": 35, "times": times}, rows=rows, sites=sites, effort=0.3)
    assert plan.k == round(fewest) and (cdist(rows, plan.facilities[["x", "y"]]) <= 35).sum(axis=1).min() >= times


def test_promises_hold_on_every_row_where_the_search_aggregates(rng):
    rows = pd.DataFrame(rng.normal(50, 15, (6000, 2)), columns=["x", "y"])
    sites = pd.DataFrame(rng.uniform(0, 100, (40, 2)), columns=["x", "y"])
    promises = {"limit": 12, "target": 0.8}, {"limit": 45, "times": 2}
    plan = planned(*promises, rows=rows, sites=sites, effort=0.1)
    costs = np.sort(cdist(rows, plan.facilities[["x", "y"]]), axis=1)
    assert (costs[:, 0] <= 12).mean() >= 0.8 and costs[:, 1].max() <= 45
