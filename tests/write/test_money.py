"""What a user sees of a plan in money, on cases that can be worked by hand. Everything stands on one line."""

import json
from pathlib import Path

import pandas as pd
import pytest

import facilityclust

CHAIN = """
units = { currency = "$", per = "year" }
demand = { file = "demand.csv", crs = "planar", weight = "kg", product = "product", current = "depot" }
supply = { file = "plants.csv", rate = 0.5 }

[facilities]
sites = "sites.csv"
existing = "existing.csv"
max_closures = 1
rate = 1
fixed_cost = 18
unit_cost = 1
opening_cost = 9
stock = { factor = 6, power = 0.5 }
"""
YEARS = """
units = { currency = "$", per = "year" }
demand = { file = "demand.csv", crs = "planar", weight = ["2027", "2028"] }
facilities.sites = "sites.csv"
facilities.existing = "existing.csv"
facilities.max_closures = 1
facilities.rate = 1
facilities.fixed_cost = 10
facilities.opening_cost = 20
supply = { file = "plants.csv", rate = 0.1, direct = true, unit_cost = 1 }
horizon = { discount = 0.25 }
"""


def summary_of():
    return json.loads(Path("plan", "summary.json").read_text("utf-8"))


def table(name):
    return pd.read_csv(Path("plan", name), dtype={"period": str, "opens": str, "closes": str})


def workbook():
    return pd.read_excel("plan/plan.xlsx", sheet_name=None, engine="openpyxl")


@pytest.fixture
def chain(put):
    put("demand.csv", "id,x,y,kg,product,depot\na,1,0,6,dry,old\nb,2,0,3,=<b>cold,old\n")
    put("sites.csv", "id,x,y\ns,0,0\n")
    put("existing.csv", "id,x,y,closing_cost\nold,100,0,5\n")
    put("plants.csv", "id,x,y\np,-10,0\n")
    return put("s.toml", CHAIN)


@pytest.fixture
def years(put):
    """a's demand moves to b, so old gives way to s in 2028. The plant serves c itself."""
    put("demand.csv", "id,x,y,2027,2028\na,101,0,10,0\nb,-101,0,0,10\nc,1,0,2,2\n")
    put("sites.csv", "id,x,y,opens\ns,-100,0,08:00\n")
    put("existing.csv", "id,x,y,closing_cost\nold,100,0,5\n")
    put("plants.csv", "id,x,y\np,0,0\n")
    return put("s.toml", YEARS)


def test_the_breakdown_and_the_cost_to_serve_add_up_to_the_value(chain, cli):
    shown = cli("run", chain, "--export", "xlsx").stdout
    summary = summary_of()
    plan = {"serving": 12, "links": 45, "fixed": 18, "handling": 9, "stock": 18, "opening": 9, "closing": 5}
    today = {"serving": 888, "links": 495, "fixed": 18, "handling": 9, "stock": 18, "closing": 0}
    assert summary["costs"] == pytest.approx(plan)
    assert summary["baseline"]["costs"]["today"] == pytest.approx({"opening": 0} | today)
    assert summary["product_costs"]["dry"] == pytest.approx({"serving": 6, "links": 30, "handling": 6})
    lines = table("breakdown.csv")
    assert dict(lines.groupby("case").cost.sum()) == pytest.approx({"plan": 116, "today": 1428, "reassigned": 1428})
    assert lines[lines.term == "closing"][["facility", "cost"]].values.tolist() == [["old", 5]]
    # a has two thirds of the load, and b one third. Closing is nobody's.
    served = table("cost_to_serve.csv")
    assert served.total.tolist() == pytest.approx([6 + 2 / 3 * 99, 6 + 99 / 3, 5])
    assert served.per_weight[:2].tolist() == pytest.approx([12, 13])
    assert "Total cost of all levels: $116 a year: $12 serving, $45 links," in shown
    assert "plant p, load 9" in shown and "hub" not in shown
    book = workbook()
    assert book["costs"].iloc[-1].tolist() == ["Total", 1428, 1428, 116, 1312]
    assert set(book["products"].Product) == {"dry", "=<b>cold"}
    assert book["flows"].load.sum() == 2 * 9
    assert "<b>cold" not in Path("plan/report.html").read_text("utf-8")


def test_todays_notes_are_marked_as_todays(chain, cli):
    cli("run", chain, "--export", "xlsx", "--set", "facilities.limit=50")
    sentences = workbook()["summary"].iloc[:, 0].dropna()
    notes = summary_of()["baseline"]["notes"]["today"]
    assert notes and {f"Today: {note}" for note in notes} <= set(sentences)


def test_a_horizon_shows_when_facilities_open_and_close(years, cli):
    shown = cli("run", years, "--export", "xlsx,gpkg,parquet,png").stdout
    summary = summary_of()
    usual = {"serving": 12, "links": 100, "fixed": 10, "handling": 12}
    assert summary["periods"][0]["costs"] == pytest.approx(usual | {"opening": 0, "closing": 0})
    assert summary["periods"][1]["costs"] == pytest.approx(usual | {"opening": 20, "closing": 5})
    assert summary["opened"] == [{"level": 1, "id": "s", "period": "2028"}]
    assert summary["closed"] == [{"level": 1, "id": "old", "period": "2028"}]
    assert table("closed.csv").closes.tolist() == ["2028"]
    facilities = table("facilities.csv").set_index("id")
    assert facilities.status["old"] == "closed"
    assert facilities.loc["p", ["weight", "load"]].tolist() == [12, 12]
    # c pays its own leg and the plant's handling, and nothing for the depots.
    served = table("cost_to_serve.csv")
    assert served[served.id == "c"].total.tolist() == pytest.approx([4, 0.8 * 4])
    assert served.total.sum() == pytest.approx(134 + 0.8 * 159)
    assert "$261.20 over 2 years, discounted" in shown and "Closed: old in 2028." in shown
    assert workbook()["timeline"].Discounted.tolist() == pytest.approx([134, 127.2])

    for stored in ("plan", "plan/plan.xlsx", "plan/plan.gpkg"):
        again = facilityclust.evaluate(years, stored)
        assert again.value == pytest.approx(summary["value"])
        assert list(again.facilities.columns) == list(facilities.reset_index().columns)
        assert again.facilities.set_index("id").loc["s", ["opens", "site_opens"]].tolist() == ["2028", "08:00"]


def test_check_describes_the_chain_and_does_not_count_plants_as_sites(years, cli):
    shown = cli("check", years).stdout
    for line in ("among 2 sites", "Plants:     1, all open, which may", "further 25%", "Opening:    20, once"):
        assert line in shown
    assert "hubs" not in shown


def test_hubs_share_out_their_costs_over_the_periods_and_a_plain_plan_removes_the_files(put, cli):
    put("demand.csv", "id,x,y,day,night\na,1,0,6,2\nb,2,0,0,4\n")
    put("sites.csv", "id,x,y\ns,0,0\n")
    put("hubs.csv", "id,x,y\nh,10,0\n")
    plain = 'demand = { file = "demand.csv", crs = "planar", weight = ["day", "night"] }\n'
    plain += 'facilities = { sites = "sites.csv", k = 1, rate = 1 }\n'
    cli("run", put("hubs.toml", plain + 'hubs = [{ sites = "hubs.csv", k = 1, rate = 1, fixed_cost = 12 }]'))
    # The mean loads are 4 and 2. Each unit pays 10 for the link and 2 toward the hub.
    assert dict(table("cost_to_serve.csv").groupby("id").total.sum()) == pytest.approx({"a": 4 * 13, "b": 2 * 14})
    assert table("breakdown.csv").cost.tolist() == pytest.approx([8, 60, 12])
    cli("run", put("plain.toml", plain))
    assert not {"breakdown.csv", "cost_to_serve.csv"} & {path.name for path in Path("plan").iterdir()}
