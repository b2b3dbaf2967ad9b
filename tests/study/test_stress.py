"""A plan under stress. The places stand on a line, so each figure can be worked out by hand."""

import json
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w

import facilityclust
from facilityclust.cost.distance import Distance
from facilityclust.stream import sizes
from facilityclust.stream.params import SizingParams
from facilityclust.study.job import Job
from facilityclust.study.stress.given import GivenPlan

FIRST = "(as written)"
PLUGIN = """
from facilityclust import CostModel, hookimpl

class Drawn(CostModel):
    name = "drawn"
    def prepare(self, demand, sites):
        self.picture = None
    def matrix(self, sites, points):
        return sites.distances(points)
    def backdrop(self, *view):
        return self.picture

@hookimpl
def facilityclust_costs():
    return [Drawn]
"""


@pytest.fixture
def study(put):
    """Writes s.toml, for rows of weight 7 at x = 1 and 4 at x = 9, and the sites A at 0 and B at 10."""
    put("d.csv", "id,x,y,weight,later\na,1,0,7,1\nb,9,0,4,20\n")
    put("sites.csv", "id,x,y\nA,0,0\nB,10,0\n")

    def write(facilities=(), demand=(), **tables):
        demand = {"file": "d.csv", "crs": "planar", "weight": "weight", **dict(demand)}
        level = {"sites": "sites.csv", "k": 2, "effort": 0.05, **dict(facilities)}
        level = {key: value for key, value in level.items() if value is not None}
        return put("s.toml", tomli_w.dumps({"demand": demand, "facilities": level, **tables}))

    return write


def cases_of(scenario, plan=None, **keys):
    plan = facilityclust.run(scenario) if plan is None else plan
    return facilityclust.stress(scenario, plan, **keys).set_index("case")


def test_a_variant_keeps_the_facilities_beside_a_fresh_search(study):
    cases = cases_of(study({"k": 1}, variants={"shift": {"demand": {"weight": "later"}}}), variants="all")
    assert list(cases.index) == [FIRST, "shift"]
    assert list(cases.value) == pytest.approx([7 + 4 * 9, 1 + 20 * 9])
    shift = cases.loc["shift"]
    assert (shift.best_value, shift.best_k) == (9 + 20, 1)
    assert (shift.change, shift.against_best) == pytest.approx((181 / 43 - 1, 181 / 29 - 1))


def test_a_variant_that_cannot_be_read_or_solved_is_a_line_with_a_note(study):
    variants = {"gone": {"demand": {"file": "no.csv"}}, "boom": {"demand": {"scale": 2}}}
    cases = cases_of(study({"capacity": 8}, variants=variants), variants=["gone", "boom"])
    assert "cannot be read" in cases.note["gone"] and np.isnan(cases.value["gone"])
    boom = cases.loc["boom"]
    assert (boom.value, boom.unserved_weight) == pytest.approx((8, 14))
    assert np.isnan([boom.change, boom.best_value]).all()
    assert "does not compare" in boom.note and "No plan exists" in boom.note


def test_a_loss_gives_the_shares_of_the_limit_and_of_each_promise(study):
    cases = cases_of(study({"limit": 5}, service=[{"name": "near", "limit": 2, "target": 0.6}]), lose=True)
    assert list(cases.value) == pytest.approx([11, 63 + 4, 7 + 36])
    assert list(cases.covered_share) == list(cases.share_near) == pytest.approx([1, 4 / 11, 7 / 11])
    assert "'near'" in cases.note["lose A"] and "'near'" not in cases.note["lose B"]


def test_a_promise_is_still_kept_where_some_load_is_left_out(study, put):
    put("d.csv", "id,x,y,weight\na,1,0,1\nb,9,0,1\nhuge,5,0,9\n")
    put("sites.csv", "id,x,y,capacity,unit_cost\nA,0,0,2,0\nB,10,0,2,20\nC,5,0,9,0\n")
    scenario = study({"k": 3, "rate": 1}, service=[{"name": "near", "limit": 2, "target": 0.15}])
    case = cases_of(scenario, lose=True).loc["lose C"]
    # By cost alone, b would go to A for 9.
    assert (case.unserved_weight, case.value, case.share_near) == pytest.approx((9, 1 + 21, 2 / 11))


def test_no_more_weight_is_left_out_to_keep_a_promise(study, put):
    put("d.csv", "id,x,y,weight\nsmall,1,0,2\nlarge,9,0,3\n")
    scenario = study({"capacity": 3}, service=[{"name": "near", "limit": 2, "target": 0.4}])
    case = cases_of(scenario, lose=True).loc["lose B"]
    assert (case.unserved_weight, case.share_near) == (2, 0)


def test_a_promise_that_can_hold_is_kept_though_another_cannot(study, put):
    put("d.csv", "id,x,y,weight\na,1,0,1\nb,9,0,1\nc,5,0,1\n")
    put("sites.csv", "id,x,y,unit_cost\nA,0,0,0\nB,10,0,20\nC,5,0,0\n")
    service = [{"name": "all", "limit": 2}, {"name": "most", "limit": 2, "target": 0.6}]
    case = cases_of(study({"k": 3, "rate": 1}, service=service), lose=True).loc["lose C"]
    assert (case.value, case.share_most) == pytest.approx((1 + 21 + 5, 2 / 3))
    assert "'all'" in case.note and "'most'" not in case.note


def test_a_lost_facility_pays_no_closing_cost_and_breaks_no_rule_on_sites(study):
    level = {"sites": None, "existing": "sites.csv", "closing_cost": 1000, "max_closures": 1, "open": ["A"], "rate": 1}
    cases = cases_of(study(level | {"sites": "demand"}), pd.read_csv("sites.csv"), lose=True)
    assert list(cases.value) == pytest.approx([11, 67, 43])
    assert cases.note.isna().all()


def test_losing_the_only_facility_leaves_everything_unserved(study):
    case = cases_of(study({"k": 1, "limit": 20}), lose=True).loc["lose A"]
    assert (case.unserved_weight, case.covered_share) == (11, 0)
    assert np.isnan(case.value) and "only one" in case.note


def test_a_lost_plant_loses_its_direct_lanes_too(study, put):
    put("plants.csv", "id,x,y\nP,1,0\nQ,20,0\n")
    put("sites.csv", "id,x,y\nB,10,0\n")
    cases = cases_of(study({"k": 1, "rate": 1}, supply={"file": "plants.csv", "rate": 0.5, "direct": True}), lose=True)
    # P serves a for nothing. The row b pays 1 from B, and 4.5 for the lane from P or 5 for that from Q.
    expected = {FIRST: 4 * 5.5, "lose B": 4 * 8, "lose P": 7 * (9 + 5) + 4 * 6, "lose Q": 4 * 5.5}
    assert cases.value.to_dict() == pytest.approx(expected)
    assert list(cases.lost_level[1:]) == [1, 2, 2]


def test_a_hub_is_told_apart_from_the_facility_that_it_stands_on_and_is_lost_with_it(study):
    cases = cases_of(study({"rate": 1}, hubs=[{"k": 2, "sites": "below", "rate": 0.5}]), lose=True)
    expected = {FIRST: 11, "lose A": 67, "lose B": 43, "lose A (hubs)": 11 + 35, "lose B (hubs)": 11 + 20}
    assert cases.value.to_dict() == pytest.approx(expected)
    assert "lost too" in cases.note["lose A"]


def test_under_a_horizon_the_others_keep_their_timing(study):
    scenario = study({"rate": 1, "k": None, "fixed_cost": 1}, {"weight": ["weight", "later"]}, horizon={"discount": 0})
    plan = pd.read_csv("sites.csv").assign(opens=["weight", "later"])
    cases = cases_of(scenario, plan, lose=True)
    assert list(cases.value) == pytest.approx([43 + 21 + 3, 9 + 20 + 1, 43 + 181 + 2])
    assert list(cases.unserved_weight) == [0, 11, 0]


def test_facilities_that_stand_anywhere_are_lost_by_their_numbers(study):
    cases = cases_of(study({"sites": None}), lose=True)
    assert sorted(cases.index[1:]) == ["lose 1", "lose 2"]
    assert sorted(cases.value) == pytest.approx([0, 4 * 8, 7 * 8])


def test_under_coverage_a_loss_always_compares(study):
    cases = cases_of(study({"objective": "coverage", "limit": 2, "capacity": 7}), lose=True)
    assert list(cases.value) == pytest.approx([11, 4, 7])
    assert list(cases.change) == pytest.approx([0, -7 / 11, -4 / 11])


def test_a_lost_hub_sends_its_flows_through_the_other(put):
    put("d.csv", "id,x,y\na,0,0\nb,10,0\n")
    put("flows.csv", "origin,destination,volume\na,b,3\n")
    flows = '[flows]\nfile = "flows.csv"\ntransfer = 0.5\n'
    put("s.toml", f'[demand]\nfile = "d.csv"\ncrs = "planar"\n[facilities]\nk = 2\nsites = "demand"\n{flows}')
    assert list(cases_of("s.toml", lose=True).value) == pytest.approx([15, 30, 30])


def test_streamed_rows_are_all_assigned(study, monkeypatch):
    monkeypatch.setattr(sizes, "SIZING", SizingParams(always_from_rows=0, part_rows=1000, summary_rows=1000))
    cases = cases_of(study({"limit": 5}), pd.read_csv("sites.csv"), lose=True)
    assert list(cases.value) == pytest.approx([11, 67, 43])
    assert "streamed" in cases.note[FIRST] and "streamed" not in cases.note["lose A"]
    assert "misses facilities.limit" in cases.note["lose A"]


def test_the_plans_own_folder_keeps_the_plan(study, cli):
    scenario = study({"capacity": 8})
    cli("run", scenario)
    before = {path: path.read_bytes() for path in Path("plan").iterdir()}
    cli("compare", scenario, "--plan", "plan")
    said = cli("compare", scenario, "--plan", "plan", "--lose", "--export", "xlsx").stdout
    assert {path: path.read_bytes() for path in before} == before
    assert "*7" in said and "does not compare" in said
    assert "What goes unserved" in Path("plan/stress.html").read_text("utf-8")
    for table in pd.read_csv("plan/stress.csv"), pd.read_excel("plan/stress.xlsx", engine="openpyxl"):
        assert list(table.unserved_weight) == [0, 4, 4]


def test_the_report_has_the_model_as_it_was_prepared(study, cli, put):
    cli("compare", study(cost={"model": "drawn"}), "--plan", "sites.csv", "--lose", "--plugin", put("p.py", PLUGIN))


def test_with_no_plan_a_fresh_one_is_tested(study, cli):
    facts = json.loads(cli("compare", study(), "--lose", "--json").stdout)
    assert [line["value"] for line in facts["results"]] == [11, 67, 43]
    assert sorted(path.name for path in Path("plan").glob("[!.]*")) == ["report.html", "stress.csv"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--methods", "all"], "--method."), (["--export", "gpkg"], "only xlsx"), (["--plan", "none"], "no plan at")],
)
def test_what_a_stress_test_cannot_do_is_refused(study, cli, flags, words):
    assert words in cli("compare", study(), "--lose", *flags, code=2).stderr


@pytest.mark.parametrize(("owner", "step", "names"), [(GivenPlan, "afresh", []), (Job, "solve", ["fuel"])])
def test_ctrl_c_writes_the_cases_so_far(study, cli, monkeypatch, owner, step, names):
    def interrupt(*_):
        raise KeyboardInterrupt

    scenario = study(variants={"fuel": {"facilities": {"rate": 2}}})
    monkeypatch.setattr(owner, step, interrupt)
    said = cli("compare", scenario, "--plan", "sites.csv", "--variants", "all", "--lose", code=130).stdout
    assert "interrupted" in said
    assert list(pd.read_csv("plan/stress.csv").case) == [FIRST, *names]


def test_ctrl_c_lets_the_loss_under_way_finish(study, cli, monkeypatch, foreground):
    afresh = GivenPlan.afresh
    monkeypatch.setattr(GivenPlan, "afresh", lambda given: signal.raise_signal(signal.SIGINT) or afresh(given))
    cli("compare", study(), "--plan", "sites.csv", "--lose", code=130)
    assert list(pd.read_csv("plan/stress.csv").value) == [11, 67]


def test_place_and_evaluate_take_plants_and_a_horizon():
    rows = pd.DataFrame({"x": [1], "y": [0], "now": [2], "then": [4]})
    sites = pd.DataFrame({"id": ["A"], "x": [0], "y": [0]})
    supply = {"file": pd.DataFrame({"id": ["P"], "x": [3], "y": [4]}), "cost": Distance(metric="manhattan")}
    keys = {"crs": "planar", "weight": ["now", "then"], "sites": sites, "rate": 1, "unit_cost": 2, "opening_cost": 5}
    keys |= {"supply": supply | {"rate": 1}, "horizon": {"discount": 0.25}}
    plan = facilityclust.place(rows, **keys)
    assert plan.value == pytest.approx(5 + (2 + 4 / 1.25) * (1 + 2 + 7))
    assert facilityclust.evaluate(rows, plan, **keys).value == pytest.approx(plan.value)
