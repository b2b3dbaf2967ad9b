import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading import problem_of, refusal, save

import facilityclust

YEARS = ["2027", "2028"]
WIDE = pd.DataFrame(
    {
        "id": ["a", "b", "a", "a", "c"],
        "x": [0, 10, 0, 0, np.nan],
        "y": [0, 0, 0, 0, np.nan],
        "kind": ["dry", "dry", "cold", "dry", "dry"],
        "m3": [1, 2, 3, 4, 5],
        "2027": [4, 1, 2, 8, 1],
        "2028": [2, 9, np.nan, 1, 1],
    }
)
LONG = WIDE.melt(["id", "x", "y", "kind", "m3"], YEARS, "year", "kg")
TWO = "id,x,y,2027,2028\na,0,0,4,2\nb,10,0,1,9\n"


def described(demand):
    places = demand.places
    columns = places.ids, places.x, places.weight, demand.load, places.period, places.product, places["kind"]
    unplaced = {reason: rows.tolist() for reason, rows in demand.unplaced.items()}
    return repr(([None if each is None else each.tolist() for each in columns], demand.periods, unplaced))


@pytest.mark.parametrize(
    ("key", "keys"),
    [
        ("weight", {"repeats": "sum", "scale": 2}),
        ("weight", {"repeats": "sum", "product": "kind", "load": "m3"}),
        ("weight", {"repeats": "share", "where": {"kind": "dry"}}),
        ("load", {"repeats": "sum", "weight": "m3"}),
        ("load", {"repeats": "sum", "vehicle_capacity": 5}),
    ],
)
def test_a_list_of_columns_reads_as_the_long_file_does(key, keys):
    keys = keys | {"crs": "planar", "blank": 0}
    wide = problem_of(WIDE, **{key: YEARS}, **keys).demand
    assert described(wide) == described(problem_of(LONG, period="year", **{key: "kg"}, **keys).demand)
    assert wide.places.rows is None


def test_a_plugin_sees_the_sums_in_every_periods_column():
    places = problem_of(WIDE, weight=YEARS, repeats="sum", crs="planar", blank=0).demand.places
    assert list(places["2028"]) == [3, 9, 1] * 2


def test_periods_keep_the_order_listed_and_the_headers_spelling_and_rows_their_numbers(tmp_path):
    path = save(tmp_path, "x,y,Low,High\n0,0,1,2\n1,0,3,4\n")
    demand = problem_of(path, sites="demand", crs="planar", weight=["high", "low"]).demand
    assert demand.periods == ("High", "Low")
    assert list(zip(demand.places.ids, demand.places.weight, strict=True)) == [("1", 2), ("2", 4), ("1", 1), ("2", 3)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"weight": YEARS, "load": ["2027"]}, "weight and load list 2 and 1 columns"),
        ({"weight": [2027, "2027"]}, "lists the column '2027' twice"),
        ({"load": YEARS, "period": "id"}, "Remove period"),
        ({"weight": [2027, 2029]}, "no column '2029' for demand.weight"),
        ({"weight": []}, "demand.weight"),
        ({"weight": YEARS}, "line 4: '2028' is '-1'"),
    ],
)
def test_a_fault_names_the_key_or_the_files_own_column_and_line(tmp_path, keys, message):
    assert message in refusal(save(tmp_path, TWO + "c,5,5,1,-1\n"), crs="planar", **keys)


def test_the_columns_may_be_joined_and_the_rows_may_be_sites_and_be_assigned(put):
    rows = pd.DataFrame({"id": ["a", "b"], "x": [0, 10], "y": 0, "must": ["", "b"]})
    join = {"file": put("forecast.csv", "id,2027,2028\nb,1,1\na,4,2\n"), "on": "id"}
    plan = facilityclust.place(rows, crs="planar", join=join, weight=(2027, 2028), sites="demand", assign="must", k=1)
    assert list(plan.facilities.id) == ["b"] and plan.value == (40 + 20) / 2


def test_the_commands_take_a_list_of_years(cli, put):
    put("d.csv", TWO)
    put("s.toml", '[demand]\nfile = "d.csv"\ncrs = "planar"\nweight = [2027, 2028]\n[facilities]\nk = 1\n')
    assert "2, a column for each: 2027, 2028" in cli("check", "s.toml").output
    cli("run", "s.toml", "--out", "plan")
    summary = json.loads(Path("plan/summary.json").read_text())
    assert summary["value"] == pytest.approx(30) and summary["scenario"]["demand"]["weight"] == YEARS
    again = cli("evaluate", "s.toml", "--plan", "plan", "--out", "again", "--json")
    assert json.loads(again.stdout)["value"] == pytest.approx(30)
