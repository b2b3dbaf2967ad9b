"""Small inputs at the edges of what the rules allow."""

import signal
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from facilityclust import CostModel, InputError, place
from facilityclust.solve import pipeline


def along(*x, prefix="c"):
    return pd.DataFrame({"id": [f"{prefix}{i}" for i in range(len(x))], "x": x, "y": 0.0})


def by_table(costs, weight, **keys):
    rows = pd.DataFrame({"id": [f"c{i}" for i in range(len(weight))], "w": weight})
    table = pd.DataFrame(costs.T).add_prefix("s").assign(demand=rows.id)
    return place(rows, cost={"model": "matrix", "file": table}, weight="w", **keys)


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("method", ["auto", "kmeans", "isodata", "ga", "mst", "hierarchical", "nn", "birch", "cure"])
def test_existing_facilities_may_bring_k_above_the_rows(method, refine):
    existing = along(1, 50, prefix="e")
    plan = place(along(0, 10), crs="planar", existing=existing, k=3, method=method, refine=refine)
    assert sorted(plan.facilities.x) == [1, 10, 50] and plan.value == 1


@pytest.mark.parametrize("seed", range(40))
def test_a_tie_on_the_worst_case_goes_to_the_lower_total_though_rows_stay_unserved(seed):
    rng = np.random.default_rng(seed)
    costs, weight = np.where(rng.random((8, 12)) < 0.6, np.inf, rng.integers(0, 4, (8, 12))), rng.integers(1, 30, 12)

    def rank(opened):
        paid = costs[list(opened)].min(axis=0)
        served = np.isfinite(paid)
        return -weight[served].sum(), -served.sum(), paid[served].max(initial=0), paid[served] @ weight[served]

    plan = by_table(costs, weight, k=2, objective="worst")
    assert rank(int(name[1:]) for name in plan.facilities.id) == min(map(rank, combinations(range(8), 2)))


def test_with_no_limit_fixed_costs_choose_k_and_the_worst_case_chooses_the_sites():
    rows = along(0, 1, 2, 100, 101, 102, 200, 203, 206).assign(w=[1, 1, 1, 1, 1, 1, 9, 1, 1])
    plan = place(rows, crs="planar", weight="w", sites="demand", objective="worst", fixed_cost=30, rate=1)
    assert sorted(plan.facilities.x) == [1, 101, 203] and plan.value == plan.summary["bound"] == 3


def test_ctrl_c_writes_no_plan_that_breaks_the_limit(cli, put, monkeypatch, foreground):
    search = pipeline.search

    def interrupted(*given, **keywords):
        signal.raise_signal(signal.SIGINT)
        return search(*given, **keywords)

    monkeypatch.setattr(pipeline, "search", interrupted)
    flags = put("d.csv", "lon,lat\n1,1\n2,1\n3,1\n"), "-k", 1, "--set"
    assert "No plan that meets" in cli("run", *flags, "facilities.limit=5", code=130).stderr
    assert not Path("plan/summary.json").exists()
    cli("run", *flags, "facilities.limit=500", code=130)
    assert Path("plan/summary.json").exists()


@pytest.mark.parametrize("method", ["birch", "cure"])
def test_check_refuses_a_method_that_needs_positions(cli, put, method):
    table = put("t.csv", "demand,a,b\na,0,1\nb,1,0\n")
    flags = "--method", method, "--set", "cost.model=matrix", "--set", f"cost.file={table}"
    assert "needs a position" in cli("check", put("d.csv", "id\na\nb\n"), *flags, code=2).stderr


def test_a_header_may_have_a_space_for_an_underscore():
    sites = along(0, 1, prefix="s").assign(**{"Fixed Cost": [100, 7]})
    assert place(along(0), crs="planar", sites=sites, k=1, rate=1).value == 8


@pytest.mark.parametrize("sites", [{}, {"sites": "demand"}])
def test_the_curve_counts_the_rate_and_the_existing_facilities(sites):
    rows, far = along(0, 1, 2, 100, 101, 102, 200, 201, 202), along(-1000, prefix="e")
    summary = place(rows, crs="planar", existing=far, rate=10, k={"min": 1, "max": 4}, **sites).summary
    curve = {point["k"]: point["value"] for point in summary["curve"]}
    assert curve[1] == pytest.approx(99_090) and curve[4] == pytest.approx(60) and not summary["remarks"]


class Marked(CostModel):
    """Writes a huge figure, and not infinity, where there is no route."""

    name = "marked"

    def matrix(self, sites, points):
        rng = np.random.default_rng(2)
        costs = np.where(rng.random((7, 20)) < 0.3, 1e21, rng.random((7, 20)))
        return costs[np.ix_(sites.x.astype(int), points.x.astype(int))]


def test_the_descent_ends_though_huge_costs_spoil_its_sums():
    plan = place(along(*range(20)), crs="planar", sites=along(*range(7), prefix="s"), cost=Marked(), k=4, effort=0.05)
    assert plan.value < 20


def test_marks_for_missing_data_are_refused():
    with pytest.raises(InputError, match="out of range"):
        place(along(0, 1, -3.4e38), crs="planar", k=1)
    with pytest.raises(InputError, match="a weight must be"):
        place(along(0, 1).assign(w=[1, 1.7e308]), crs="planar", weight="w", k=1)


def test_a_mark_among_a_tables_costs_is_no_cost():
    plan = by_table(np.array([[1, 2.0**63]]), [1, 1], k=1)
    assert (plan.value, plan.summary["unserved"]) == (1, 1)
