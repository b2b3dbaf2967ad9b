"""Miles, money and decibels, as a reader meets them."""

import html
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from facilityclust import CostModel, place
from facilityclust.write.sentences import total_line

MILE = 1.609344
ROWS = pd.DataFrame({"id": ["a", "b", "c"], "lon": [-100, -100, -99], "lat": [35, 36, 37], "kg": [1, 2, 3]})
ONE = {"demand": pd.DataFrame({"x": [10], "y": 0, "kg": 3}), "crs": "planar", "weight": "kg", "k": 1}
SITE = pd.DataFrame({"x": [0], "y": [0]})


class Loss(CostModel):
    name = "loss"
    unit = "dB"
    needs_rate = True

    def matrix(self, sites, points):
        return 100 + sites.distances(points)


def report_of(plan, folder):
    plan.write(folder)
    page = re.sub(r"(?s)<script.*?</script>", "", (folder / "report.html").read_text("utf-8"))
    return html.unescape(re.sub(r"<[^<>]*>", " ", page))


@pytest.mark.parametrize(("metric", "factor", "unit"), [("euclidean", MILE, "mi"), ("squared", MILE**2, "mi²")])
def test_miles_are_km_over_a_constant(metric, factor, unit):
    keys = {"weight": "kg", "k": 1, "sites": ROWS[:1], "metric": metric}
    in_miles = place(ROWS, units={"distance": "mi"}, **keys)
    assert in_miles.unit == unit
    np.testing.assert_allclose(in_miles.assignments.cost * factor, place(ROWS, **keys).assignments.cost)


def test_a_calibration_a_promise_and_a_hub_are_in_miles_too():
    keys = {"k": 1, "sites": ROWS[:1], "hubs": [{"k": 1, "sites": ROWS[1:2], "rate": 1}]}
    km = place(ROWS, **keys)
    promise = {"limit": 100, "target": 0.6, "cost": {"model": "distance"}}
    miles = place(ROWS, units={"distance": "mi"}, calibration={"offset": 5}, service=[promise], **keys)
    np.testing.assert_allclose(miles.assignments.cost, km.assignments.cost / MILE + 5)
    np.testing.assert_allclose(miles.links.cost, km.links.cost / MILE + 5)
    assert miles.summary["service"][0]["share"] == pytest.approx(2 / 3)


def test_minutes_stay_and_a_plane_is_only_named():
    keys = {"k": 1, "sites": ROWS[:1], "cost": "delivery"}
    assert place(ROWS, units={"distance": "mi"}, **keys).value == place(ROWS, **keys).value
    flat = place(**ONE, sites=SITE, units={"distance": "mi"})
    assert (flat.value, flat.unit) == (30, "mi")


@pytest.mark.parametrize(
    ("units", "rate", "said"),
    [
        ({"currency": "$", "per": "year"}, 27712.7, "$831,381 a year, at $27,712.7 per kg × units."),
        ({"currency": "EUR", "per": "hour", "load": "t"}, 0.25, "7.50 EUR an hour, at 0.25 EUR per t × units."),
        ({"currency": "$", "per": "4 weeks"}, None, "30 kg × units per 4 weeks."),
        ({}, 2, "60, at 2 per kg × units."),
    ],
)
def test_a_total_is_said_in_the_users_words(units, rate, said):
    assert total_line(place(**ONE, sites=SITE, rate=rate, units=units).summary) == f"Total cost: {said}"


@pytest.mark.parametrize(("unit", "said"), [("$/kg", "$600"), ("minutes", "600 kg × minutes")])
def test_a_tariff_gives_money_and_a_time_does_not(unit, said):
    cost = {"model": "matrix", "file": pd.DataFrame({"demand": [1], "site": ["s"], "cost": [200]}), "measured_in": unit}
    assert total_line(place(**ONE, cost=cost).summary) == f"Total cost: {said}."


def test_the_report_and_the_workbook_have_the_currency_as_text(tmp_path):
    plan = place(**ONE, sites=SITE, rate=2, fixed_cost=690, units={"currency": "=<b>", "per": "year"})
    assert "=<b>750 a year" in report_of(plan, tmp_path / "plan")
    plan.write(tmp_path / "book", export=["xlsx"])
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "book/plan.xlsx")["summary"] for cell in row]
    assert any("=<b>750 a year" in str(cell.value) for cell in cells)
    assert all(cell.data_type != "f" for cell in cells)


def test_decibels_are_never_added_up_for_a_reader(tmp_path):
    plan = place(**ONE, sites=SITE, cost=Loss())
    page = report_of(plan, tmp_path / "plan")
    assert plan.value == 330
    assert "Mean cost: 110 dB" in page and "Total cost" not in page


def test_miles_keep_their_name_under_a_rule_that_bars_pairs():
    plan = place(ROWS.assign(to=["b", "", ""]), k=1, sites="demand", assign="to", units={"distance": "mi"})
    assert (plan.unit, plan.assignments.cost[0]) == ("mi", pytest.approx(68.94, abs=0.05))
