"""The paths that dense demand and many facilities take, under a capacity."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from facilityclust import InfeasibleError, place
from facilityclust.cost.checked import Cost
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.network.subproblem import Subproblem
from facilityclust.solvers.capacitated.allocation import shortlist
from facilityclust.solvers.capacitated.balance import balanced
from facilityclust.solvers.capacitated.penalties import Penalties
from facilityclust.solvers.capacitated.search import anneal


def subproblem_of(xy, level, earth=False):
    return Subproblem(level, Cost.in_space(earth), Places.at(*xy.T, earth=earth))


def free(xy):
    return Facilities.free(Places.at(*xy.T, level=1))


@pytest.mark.parametrize(
    "penalties", [Penalties(), Penalties(0.1), Penalties(0.1, beyond_limit=3), Penalties(0.1, uncovered=5)]
)
def test_pruned_shortlists_are_the_cheapest_of_all_facilities(monkeypatch, rng, penalties):
    monkeypatch.setattr(shortlist, "PRICING", shortlist.PRICING._replace(pruned_pairs=0))
    xy, spots, capacity_dual = rng.random((6000, 2)), rng.random((150, 2)), rng.normal(0, 0.03, 150)
    weight, load = rng.uniform(0.5, 2, (2, 6000))
    subproblem = subproblem_of(xy, Level(150, 150))
    found = shortlist.Shortlister(
        subproblem.on(subproblem.points.weighted(weight, load)), free(spots), penalties, None
    ).at(capacity_dual, 5)
    priced = penalties.charged(cdist(spots, xy), weight).T + load[:, None] * capacity_dual
    np.testing.assert_allclose(
        found.cost + load[:, None] * capacity_dual[found.facility], np.sort(priced)[:, :5], atol=1e-12
    )


def test_a_crowded_town_gets_the_facilities_that_its_load_needs(rng):
    xy, spots = np.vstack([rng.random((1800, 2)), rng.uniform(5, 100, (200, 2))]), rng.uniform(0, 100, (40, 2))
    facilities = balanced(subproblem_of(xy, Level(40, 40, capacity=62.0)), free(spots))
    # 1,800 rows need 30 facilities of 62.
    assert len(facilities) == 40 and 29 <= (facilities.places.x < 1).sum() <= 31


def test_rows_fit_when_the_annealing_shortens_their_lists(monkeypatch, rng):
    monkeypatch.setattr(anneal, "SCHEDULE", anneal.SCHEDULE._replace(table_cells=0))
    rows = pd.DataFrame(rng.random((150, 2)), columns=["x", "y"]).assign(w=rng.integers(1, 9, 150))
    plan = place(rows, crs="planar", sites="demand", weight="w", k=12, capacity=rows.w.sum() / 11.5, effort=0.05)
    assert plan.assignments.facility.notna().all()
    assert rows.w.groupby(plan.assignments.facility).sum().max() <= rows.w.sum() / 11.5


def test_the_fraction_of_a_capacity_that_no_row_fits_is_no_room():
    rows = pd.DataFrame({"x": np.arange(10.0), "y": 0.0, "w": 3})
    plan = place(rows, crs="planar", weight="w", k={"min": 1, "max": 5}, capacity=8.9, effort=0.05)
    assert len(plan.facilities) == 5
    assert plan.summary["k_reason"] == "No fewer facilities have the capacity for the load."


def test_a_missed_limit_names_one_that_works_within_the_capacity():
    # Without a capacity, 1 and 100 serve all within 1. With two rows each, 2 must share a facility with 100.
    rows = pd.DataFrame({"x": [0.0, 1, 2, 100], "y": 0.0})
    keys = {"crs": "planar", "sites": "demand", "k": 2, "capacity": 2, "effort": 0.05}
    with pytest.raises(InfeasibleError) as refusal:
        place(rows, limit=0.5, **keys)
    limit = float(re.search(r"Set .*facilities.limit = ([\d.]*\d)", str(refusal.value))[1])
    assert 98 <= limit < 102 and place(rows, limit=limit, **keys).assignments.cost.max() == 98


def test_a_limit_and_a_crowded_town_each_get_the_facilities_that_they_need():
    # Each of 30 farms needs its own facility, and the 400 rows of the town need 40.
    xy = np.vstack([np.indices((20, 20)).reshape(2, -1).T / 20, [(100 * i, 0) for i in range(1, 31)]])
    plan = place(pd.DataFrame(xy, columns=["x", "y"]), crs="planar", limit=5, capacity=10, effort=0.02)
    assert len(plan.facilities) == 70 and plan.facilities.load.max() == 10 and plan.assignments.cost.max() <= 5
