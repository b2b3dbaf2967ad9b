"""Facilities anywhere under a rugged cost, against optima that are plain from the cost's own shape."""

import numpy as np
import pandas as pd
import pytest

import facilityclust
from facilityclust import CostModel, Places
from facilityclust.solvers.rugged.sample import sample

TOWERS = np.array([[0.0, 0.0], [100.0, 0.0], [0.0, 100.0]])
TOWER_RADIUS = 0.3
BELOW = 30
asked = []


class Towers(CostModel):
    """The distance, and BELOW more from anywhere but a tower. It offers a point on each one's edge, among decoys."""

    name = "towers"
    rugged = True

    def matrix(self, sites, points):
        asked.append(len(sites) * len(points))
        on_tower = sites.distances(Places.at(*TOWERS.T)).min(axis=1) <= TOWER_RADIUS
        return sites.distances(points) + BELOW * ~on_tower[:, None]

    def candidates(self, demand):
        decoys = np.random.default_rng(0).uniform(-20, 120, (500, 2))
        return Places.at(*np.vstack([decoys, TOWERS + np.array([0.99 * TOWER_RADIUS, 0])]).T)


def villages(count):
    """Rings of radius 10 round the towers."""
    ring = 10 * np.exp(2j * np.pi * np.arange(count) / count)
    spots = (TOWERS @ [1, 1j] + ring[:, None]).ravel()
    return pd.DataFrame({"x": spots.real, "y": spots.imag})


@pytest.fixture
def solve(put):
    def solve(facilities, count=30, **keywords):
        put("d.csv", villages(count).to_csv(index=False))
        scenario = 'demand = { file = "d.csv", crs = "planar" }\ncost.model = "towers"\n'
        asked.clear()
        return facilityclust.run(
            put("s.toml", f"{scenario}[facilities]\neffort = 0.3\n{facilities}"), plugins=[Towers], **keywords
        )

    return solve


def from_towers(plan):
    spots = plan.facilities[["x", "y"]].to_numpy()
    return np.linalg.norm(spots[:, None] - TOWERS, axis=2).min(axis=0)


@pytest.mark.parametrize(
    "facilities",
    [
        "k = 3",
        "limit = 11",
        "fixed_cost = 200",
        'k = 3\nobjective = "worst"',
        'k = 3\nlimit = 11\nobjective = "coverage"',
    ],
)
def test_every_objective_finds_the_towers(solve, facilities):
    plan = solve(facilities)
    assert len(plan.facilities) == 3 and from_towers(plan).max() <= TOWER_RADIUS
    assert plan.summary["bound"] is None


def test_a_site_climbs_from_where_it_was_offered_until_the_limit_is_met(solve):
    """From a tower's edge the farthest row costs 10.3, so only positions that nobody offered cover a whole ring."""
    plan = solve("limit = 10.15")
    assert len(plan.facilities) == 3 and from_towers(plan).max() <= 0.16


def test_an_existing_facility_stays(solve, put):
    put("old.csv", "id,x,y\nold,50,50\n")
    plan = solve('k = 4\nexisting = "old.csv"')
    assert plan.facilities.set_index("id").loc["old", ["x", "y"]].tolist() == [50, 50]
    assert from_towers(plan).max() <= TOWER_RADIUS


def test_far_fewer_costs_are_asked_for_than_each_row_from_each_position(solve):
    plan = solve("k = 3", count=1000)
    assert from_towers(plan).max() <= TOWER_RADIUS
    assert sum(asked) < 3000**2 / 5


def test_threads_change_no_plan(solve):
    one, two = (solve("k = 4", threads=threads).facilities for threads in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_a_sample_estimates_a_sum_over_all_rows_without_bias(rng):
    points = Places.at(*rng.random((2, 200)), weight=rng.pareto(1.5, 200))
    odds = points.weight * rng.uniform(0.2, 1, 200)
    samples = [sample(points, odds, 20, rng) for _ in range(500)]
    assert max(len(each.rows) for each in samples) <= 20
    estimate = np.mean([each.weight @ points.x[each.rows] for each in samples])
    assert estimate == pytest.approx(points.weight @ points.x, rel=0.03)
