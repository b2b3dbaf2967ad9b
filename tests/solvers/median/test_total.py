from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from facilityclust import CostModel, InfeasibleError, place
from facilityclust.solvers.median import candidates, discrete, on_sites
from facilityclust.solvers.median.params import PerFacility


class Table(CostModel):
    name = "table"

    def __init__(self, costs):
        self.costs = costs

    def matrix(self, sites, points):
        return self.costs[sites["n"]][:, points["n"]]


def scatter(rng, n, prefix):
    return pd.DataFrame(
        {"id": [f"{prefix}{i}" for i in range(n)], "n": range(n), "x": rng.random(n), "y": rng.random(n)}
    )


@pytest.mark.parametrize("sparse", [False, True], ids=["all-pairs", "short-lists"])
@pytest.mark.parametrize("seed", range(60))
def test_the_value_is_brute_forces_and_the_bound_never_excludes_it(seed, sparse, monkeypatch):
    if sparse:
        monkeypatch.setattr(candidates, "LISTS", candidates.LISTS._replace(complete_pairs=0))
        monkeypatch.setattr(discrete, "DISCRETE", discrete.DISCRETE._replace(few_facilities_pairs=0))
    rng, (m, n) = np.random.default_rng(seed), (9, 25)
    demand, sites = scatter(rng, n, "c"), scatter(rng, m, "s")
    demand["w"] = weight = np.append(rng.lognormal(0, 1, n - 1), 0)
    costs = 100 * cdist(sites[["x", "y"]], demand[["x", "y"]]) if seed % 2 else rng.uniform(0, 100, (m, n))
    costs[rng.random((m, n)) < rng.choice([0, 0, 0.6])] = np.inf
    keys, fixed, rate, old, kept = {"k": int(rng.integers(1, 6))}, np.zeros(m), 1.0, 0, 0
    if rng.random() < 0.5:
        sites["fixed_cost"] = fixed = rng.uniform(0, 600, m)
        keys = {"rate": (rate := 2.5)} | (keys if rng.random() < 0.3 else {})
    if rng.random() < 0.4:
        old, kept = 3, min(int(rng.integers(4)), keys.get("k", 3))
        keys |= {"existing": sites[:old], "max_closures": old - kept}
    if rng.random() < 0.5:
        keys |= {"limit": rng.uniform(30, 70), "target": rng.choice([1, 0.9, 0.7])}

    scores = []
    for chosen in (
        list(each) for k in ([keys["k"]] if "k" in keys else range(1, m + 1)) for each in combinations(range(m), k)
    ):
        paid = costs[chosen].min(axis=0)
        missed = weight @ (paid > keys.get("limit", np.inf))
        if sum(site < old for site in chosen) >= kept and missed <= (1 - keys.get("target", 1)) * weight.sum():
            total = rate * np.nan_to_num(paid, posinf=0) @ weight + fixed[chosen].sum()
            scores.append((weight[np.isinf(paid)].sum(), np.isinf(paid).sum(), total))

    def solve():
        return place(demand, crs="planar", weight="w", sites=sites[old:], cost=Table(costs), seed=seed, **keys)

    if not scores:
        with pytest.raises(InfeasibleError):
            solve()
        return
    plan, (unserved_weight, unserved, best) = solve(), min(scores)
    assert plan.summary["unserved"] == unserved and plan.value == pytest.approx(best)
    if plan.bound is None:
        # Only weighing the unserved rows as well as keeping a target may cost the bound.
        assert unserved_weight and "target" in keys
        return
    assert plan.bound <= best * (1 + 1e-9)
    assert sparse or plan.bound == pytest.approx(best, rel=1e-3)


def test_a_rival_plan_that_moves_many_rows_far_is_found():
    rng = np.random.default_rng(44)
    costs = dijkstra(rng.integers(1, 100, (300, 300)) * (rng.random((300, 300)) < 0.025), directed=False)
    nodes = scatter(rng, 300, "c")
    plan = place(nodes, crs="planar", sites=nodes, cost=Table(costs), k=5, effort=0.2)
    # On short lists the search ends at 6,666, with three other sites.
    assert plan.value <= costs[[55, 170, 235, 240, 250]].min(axis=0).sum() == 6658


def towns(n, seed=0):
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, 100, (40, 2))[rng.integers(40, size=n)] + rng.normal(0, 3, (n, 2))
    return pd.DataFrame(xy, columns=["x", "y"])


def test_a_few_hundred_points_are_solved_to_a_tight_bound_and_no_method_does_better():
    demand = towns(600)
    plan = place(demand, crs="planar", k=25, sites="demand", effort=0.2)
    other = place(demand, crs="planar", k=25, sites="demand", method="mst", effort=0.2)
    assert plan.value == pytest.approx(cdist(plan.facilities[["x", "y"]], demand).min(axis=0).sum())
    assert 0.998 * plan.value <= plan.bound <= plan.value <= other.value
    assert 0.99 * plan.value <= other.bound <= plan.value


def test_nothing_is_proved_where_facilities_go_anywhere_and_they_beat_sites():
    demand = towns(300)
    plan = place(demand, crs="planar", k=6, effort=0.2)
    assert plan.bound is None and plan.value < place(demand, crs="planar", k=6, sites="demand").value


def test_fixed_costs_decide_k_anywhere():
    # One facility between two pairs costs 100 + 2 × 20; two cost 200 + 2 × 1.
    demand = pd.DataFrame({"x": [0, 1, 20, 21.0], "y": 0})
    assert place(demand, crs="planar", fixed_cost=100, rate=1).value == pytest.approx(140)
    assert place(demand, crs="planar", fixed_cost=100, rate=10).value == pytest.approx(220)


@pytest.mark.parametrize("target", [1, 0.9])
@pytest.mark.parametrize("sites", [None, "demand"])
def test_a_limit_holds_on_every_row_of_a_summarised_input(target, sites):
    demand = towns(40_000)
    plan = place(demand, crs="planar", k=8, limit=27 if target == 1 else 19, target=target, sites=sites, effort=0.1)
    paid = cdist(plan.facilities[["x", "y"]], demand).min(axis=0)
    assert np.mean(paid <= (27 if target == 1 else 19) + 1e-9) >= target and plan.value == pytest.approx(paid.sum())


@pytest.mark.parametrize("rules", [{}, {"capacity": 9}])
def test_under_fixed_costs_the_curve_shows_the_dearer_plans_on_either_side(rules):
    rows = pd.DataFrame({"x": [0, 1, 2, 50, 51, 52, 100, 101, 102], "y": 0})
    plan = place(rows, crs="planar", sites="demand", fixed_cost=10, rate=1, **rules)
    curve = {step["k"]: step["value"] for step in plan.summary["curve"]}
    assert list(curve) == [1, 2, 3, 4, 5] and min(curve, key=curve.get) == plan.k == 3
    assert curve[3] == 30 + 6 and curve[4] >= 40 + 5 and curve[1] >= 10 + 302


def test_a_city_that_one_facility_serves_does_not_list_every_pair(monkeypatch):
    rng, longest = np.random.default_rng(0), []
    x, y = np.vstack([rng.normal(0, 0.1, (900, 2)), rng.uniform(-100, 100, (100, 2))]).T
    monkeypatch.setattr(on_sites, "LISTED_PAIRS", 100_000)
    monkeypatch.setattr(candidates.CandidateSet, "instance", counting(candidates.CandidateSet.instance, longest))
    plan = place(pd.DataFrame({"x": x, "y": y}), crs="planar", sites="demand", limit=10, effort=0.02)
    assert plan.assignments.cost.max() <= 10 and 0 < max(longest) < 900 * 900 / 2


def counting(instance, lengths):
    def counted(*arguments):
        lengths.append(len((found := instance(*arguments)).lists.cost))
        return found

    return counted


def test_a_limit_is_met_where_the_rows_are_summarised_but_the_sites_are_few(monkeypatch):
    rng = np.random.default_rng(0)
    rows, sites = (pd.DataFrame(rng.uniform(0, 100, (count, 2)), columns=["x", "y"]) for count in (6000, 120))
    few_rows = on_sites.SITES._replace(most_rows=PerFacility(20, at_least=300), most_aggregated_rows=100)
    monkeypatch.setattr(on_sites, "SITES", few_rows)
    plan = place(rows, crs="planar", sites=sites, limit=22, effort=0.02)
    assert cdist(rows, plan.facilities[["x", "y"]]).min(axis=1).max() <= 22
