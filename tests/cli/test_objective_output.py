import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import shapely

import facilityclust
from facilityclust.solve import pipeline

ROWS = "id,x,y,w\na,0,0,5\nb,3,0,1\nc,20,0,2\nlost,,,4\n"


@pytest.fixture
def ask(cli, put):
    """Calls a command on three rows along a line, with these keys of [facilities]."""

    def call(command="run", *flags, code=0, **keys):
        rules = "\n".join(f"{key} = {json.dumps(value)}" for key, value in ({"sites": "demand"} | keys).items())
        text = f'[demand]\nfile = "{put("d.csv", ROWS)}"\ncrs = "planar"\nweight = "w"\n[facilities]\n{rules}'
        return cli(command, put("s.toml", text), *flags, code=code).stdout

    return call


@pytest.fixture
def altered(monkeypatch):
    """Changes fields of each solution, by a function of it."""
    solve = pipeline.solve
    return lambda change: monkeypatch.setattr(
        pipeline, "solve", lambda *a, **k: replace(s := solve(*a, **k), **change(s))
    )


def summary():
    return json.loads(Path("plan/summary.json").read_text())


def test_under_coverage_a_row_beyond_the_limit_names_a_facility_but_adds_nothing(ask):
    said = ask(k=1, objective="coverage", limit=3)
    rows, (facility,) = pd.read_csv("plan/assignments.csv"), pd.read_csv("plan/facilities.csv").itertuples()
    assert list(rows.covered) == [True, True, False, False] and list(rows.facility[:3]) == ["a"] * 3
    assert (facility.count, facility.weight, facility.load, facility.max_cost) == (2, 6, 6, 3)
    assert summary()["covered_share"] == 6 / 8
    assert "Covered: 6 w." in said
    assert "75% of the weight that has a position is within the limit of 3 units; 1 row is beyond it." in said


def test_under_a_target_a_row_beyond_the_limit_still_counts(ask):
    ask(k=1, limit=3, target=0.7)
    assert pd.read_csv("plan/facilities.csv").weight[0] == 8 and summary()["covered_share"] == 6 / 8


def test_a_row_beyond_the_limit_is_outside_the_service_area(put):
    rows = pd.DataFrame({"lon": [1.0, 1.2, 1.1, 1.1, 1.1], "lat": [1, 1, 1.2, 1.07, 1.1], "id": list("abcde")})
    table = pd.DataFrame({"demand": rows.id, "site": "s", "cost": [1, 1, 1, 9, 1]})
    cost = {"model": "matrix", "file": table}
    facilityclust.place(rows, cost=cost, k=1, objective="coverage", limit=5).write("plan")
    area = shapely.from_geojson(Path("plan/service_areas.geojson").read_text()).geoms[0]
    assert list(shapely.contains_xy(area, rows.lon, rows.lat)) == [True, True, True, False, True]


def test_fixed_and_serving_costs_are_given_apart_in_money(ask):
    said = ask(fixed_cost=10, rate=2)
    assert [summary()[key] for key in ("value", "fixed_cost", "serving_cost")] == [26, 20, 6]
    assert list(pd.read_csv("plan/facilities.csv").fixed_cost) == [10, 10]
    assert "Total cost: 26, at 2 per w × units: 20 fixed and 6 for serving." in said
    assert "The weighted mean is 0.375 units" in said and "This is proved optimal." in said


def test_the_worst_case_is_a_cost_with_no_weight_in_it(ask):
    assert "Highest cost: 17 units." in ask(k=1, objective="worst")


@pytest.mark.parametrize(
    ("gap", "sentence"),
    [(0.003, "at most 0.3% above"), (0.003001, "at most 0.31% above"), (5e-7, "proved optimal")],
)
def test_the_gap_is_rounded_up(ask, altered, gap, sentence):
    altered(lambda solution: {"bound": solution.value / (1 + gap)})
    assert sentence in ask(k=1) and summary()["gap"] == pytest.approx(gap)


def test_it_says_why_nothing_is_proved(ask):
    assert "since facilities.refine is off" in ask(k=1, refine=False) and summary()["gap"] is None


def test_check_shows_the_rules(ask, put):
    said = ask("check", limit=20, target=0.9, fixed_cost=10, rate=2, existing=put("e.csv", "id,x,y\nold,1,0\n"))
    for rule in (
        "20 units, for 90% of the weight",
        "10 for each",
        "2 per weight × units",
        "1, of which none may close",
    ):
        assert rule in said


def test_compare_ranks_the_highest_coverage_first(ask, altered):
    altered(lambda solution: {"value": len(solution.tiers[0].method)})
    ask("compare", "--methods", "mst,kmeans,auto", k=1, objective="coverage", limit=3)
    assert list(pd.read_csv("plan/compare.csv").method) == ["kmeans", "auto", "mst"]


def test_compare_ranks_fewer_unserved_rows_before_a_lower_value(ask, altered):
    def idle(solution):
        (tier,) = solution.tiers
        return {"value": 0, "tiers": (replace(tier, facility=tier.facility * 0 - 1),)} if tier.method == "mst" else {}

    altered(idle)
    ask("compare", "--methods", "mst,auto", k=1)
    assert list(pd.read_csv("plan/compare.csv").method) == ["auto", "mst"]


def test_an_interrupted_search_still_gives_its_plan(ask, altered):
    altered(lambda solution: {"interrupted": solution.tiers[0].method == "auto"})
    assert "was interrupted" in ask(k=1, code=130)
    assert summary()["interrupted"] and summary()["value"] == 43
    ask("compare", "--methods", "mst,auto,kmeans", k=1, code=130)
    assert set(pd.read_csv("plan/compare.csv").method) == {"mst", "auto"}
    with pytest.raises(KeyboardInterrupt) as stop:
        facilityclust.run("s.toml")
    assert stop.value.plan.value == 43
