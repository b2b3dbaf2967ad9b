"""The chain's own search, with more rows than the general solver goes on from, against linear programs of its own."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint, milp
from scipy.spatial.distance import cdist

import facilityclust
from facilityclust.solve.params import DISPATCH
from facilityclust.solvers.mip import discrete

ROWS = DISPATCH.small_rows + 50
LANE_RATE = 0.3


def scattered(rng, count, prefix, **columns):
    x, y = rng.uniform(0, 100, (2, count))
    return pd.DataFrame({"id": [f"{prefix}{index}" for index in range(count)], "x": x, "y": y, **columns})


def km(one, other):
    return cdist(one[["x", "y"]], other[["x", "y"]])


def split_total(demand, sites, plants):
    """Of these sites, all open, with rows split: a transshipment problem."""
    weight, count = demand.weight.to_numpy(), len(sites)
    served = sparse.kron(np.ones((1, count)), sparse.eye(len(demand)))
    held = sparse.kron(sparse.eye(count), np.ones((1, len(demand))))
    received = sparse.kron(np.ones((1, len(plants))), sparse.eye(count))
    made = sparse.kron(sparse.eye(len(plants)), np.ones((1, count)))
    rows = sparse.bmat([[served, None], [held, None], [held, -received], [None, made]])
    lower = np.r_[weight, np.zeros(2 * count + len(plants))]
    upper = np.r_[weight, sites.capacity, np.zeros(count), plants.capacity]
    costs = np.r_[(km(sites, demand) + sites[["unit_cost"]].to_numpy()).ravel(), LANE_RATE * km(plants, sites).ravel()]
    found = milp(costs, constraints=LinearConstraint(rows, lower, upper))
    return np.inf if found.x is None else found.fun + sites.fixed_cost.sum()


@pytest.mark.parametrize("seed, split", [(0, True), (1, False)])
def test_the_plan_and_the_bound_enclose_the_best_set_of_sites(seed, split):
    rng = np.random.default_rng(seed)
    demand = scattered(rng, ROWS, "c", weight=rng.lognormal(0, 1, ROWS))
    load = demand.weight.sum()
    sites = scattered(rng, 6, "s", capacity=0.36 * load, fixed_cost=5 * load, unit_cost=rng.uniform(0, 9, 6))
    plants = scattered(rng, 2, "p", capacity=0.55 * load)
    best = min(split_total(demand, sites.iloc[list(own)], plants) for k in (3, 4) for own in combinations(range(6), k))
    supply = {"file": plants, "rate": LANE_RATE}
    plan = facilityclust.place(demand, crs="planar", sites=sites, k={"max": 4}, rate=1, split=split, supply=supply)
    assert plan.value == pytest.approx(best, rel=1e-6 if split else 1e-3)
    assert 0.95 * best < plan.bound <= best * (1 + 1e-7)
    assert (plan.facilities.load <= plan.facilities.capacity * (1 + 1e-9)).all()


def test_the_bound_has_the_true_curve_of_the_stock(rng):
    """All rows stand on one of two sites, so a plan has either site or both."""
    demand = pd.DataFrame({"x": np.arange(ROWS) % 2, "y": 0, "weight": rng.uniform(1, 3, ROWS)})
    sites = pd.DataFrame({"x": [0, 1], "y": 0})
    loads = demand.groupby("x").weight.sum().to_numpy()
    best = min(50 * np.sqrt(loads).sum(), 50 * np.sqrt(loads.sum()) + loads.min())
    plan = facilityclust.place(demand, crs="planar", sites=sites, rate=1, stock={"factor": 50})
    assert plan.value == pytest.approx(best) and 0.99 * best < plan.bound <= best * (1 + 1e-7)


def test_rows_that_do_not_fit_a_table_are_searched_in_cells_and_all_routed(rng, monkeypatch):
    demand = scattered(rng, 3000, "c", weight=1.0, product=rng.choice(["dry", "cold"], 3000))
    sites = scattered(rng, 12, "s", capacity_cold=500, unit_cost=rng.uniform(0, 9, 12))
    keys = {"crs": "planar", "product": "product", "sites": sites, "rate": 1, "fixed_cost": 5000, "effort": 0.3}
    whole = facilityclust.place(demand, **keys)
    monkeypatch.setattr(discrete, "SIZES", discrete.SIZES._replace(chain_table_pairs=6000))
    in_cells = facilityclust.place(demand, **keys)
    assert in_cells.bound is None and whole.bound <= in_cells.value <= 1.01 * whole.value
    assert in_cells.assignments.query("product == 'cold'").facility.value_counts().max() <= 500
