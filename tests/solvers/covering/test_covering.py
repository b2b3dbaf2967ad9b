import re
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from facilityclust import CostModel, InfeasibleError
from facilityclust.cost.checked import Cost
from facilityclust.cost.distance import Distance
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places, Records
from facilityclust.model.problem import Level
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.solve.pipeline import feasible_outcome
from facilityclust.solvers.covering import problem
from facilityclust.solvers.covering.solver import CoveringSolver, repaired


class Table(CostModel):
    name = "table"

    def __init__(self, costs):
        self.costs = costs

    def matrix(self, sites, points):
        return self.costs[np.ix_(sites.row_numbers, points.row_numbers)]


class Case:
    """A small table of costs with ties, gaps, rows of no weight and existing facilities."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        n, m = rng.integers(6, 25), rng.integers(4, 10)
        self.costs = rng.integers(0, 30, (m, n)) + (seed % 2) * rng.random((m, n))
        self.costs[rng.random((m, n)) < (0, 0, 0.5)[seed % 3]] = np.inf
        self.weight = (rng.integers(1, 9, n) + (seed % 4 == 1) * rng.random(n)) * (rng.random(n) > 0.15)
        self.weight[0] = 1
        self.k = int(rng.integers(1, min(m, 5)))
        self.existing = int(rng.integers(0, self.k + 1)) * (seed % 5 < 3)
        self.closures = int(rng.integers(0, self.existing + 1))

    def subproblem(self, **keys):
        m, n = self.costs.shape
        sites, points = Places.at(*self.rng.random((2, m)), level=1), Places.at(*self.rng.random((2, n)))
        keys = {"k_min": self.k, "k_max": self.k, "existing": self.existing, "max_closures": self.closures} | keys
        level = Level(sites=sites, anywhere=False, **keys)
        return Subproblem(level, Cost(Table(self.costs), False), points.weighted(self.weight))

    def allows(self, opened):
        return sum(site < self.existing for site in opened) >= self.existing - self.closures

    def plans(self, k):
        every = combinations(range(len(self.costs)), k)
        return [self.costs[list(opened)].min(axis=0) for opened in every if self.allows(opened)]

    def solved(self, **keys):
        outcome = feasible_outcome([self.subproblem(**keys)], [None], Budget(3e8), self.rng)
        opened = outcome.network.facilities[0].site
        assert len(set(opened)) == len(opened) and self.allows(opened)
        return self.costs[opened].min(axis=0), outcome

    def total(self, paid):
        return np.where(np.isinf(paid), 0, paid) @ self.weight

    def worst(self, paid):
        return self.unserved(paid), paid.max(initial=0, where=np.isfinite(paid) & (self.weight > 0))

    def unserved(self, paid):
        return round(self.weight @ np.isinf(paid), 9), np.isinf(paid).sum()

    def share(self, paid, limit):
        return self.weight @ (paid <= limit) / self.weight.sum()


@pytest.mark.parametrize("seed", range(45))
def test_the_worst_case_is_the_least_and_ties_go_to_the_lower_total(seed):
    case = Case(seed)
    best = min(case.plans(case.k), key=lambda paid: (case.worst(paid), case.total(paid)))
    paid, outcome = case.solved(objective="worst")
    assert case.worst(paid) == case.worst(best)
    assert outcome.bound == pytest.approx(case.worst(best)[1])
    assert case.total(paid) == pytest.approx(case.total(best))


@pytest.mark.parametrize("seed", range(45))
def test_the_coverage_is_the_most_and_ties_go_to_the_lower_total(seed):
    case, limit = Case(seed), 4 + seed % 11
    best = min(
        case.plans(case.k), key=lambda paid: (-round(case.share(paid, limit), 9), case.unserved(paid), case.total(paid))
    )
    paid, outcome = case.solved(objective="coverage", limit=limit)
    assert case.share(paid, limit) == pytest.approx(case.share(best, limit))
    assert outcome.bound == pytest.approx(case.weight @ (best <= limit), abs=1e-6)
    assert case.total(paid) == pytest.approx(case.total(best))


@pytest.mark.parametrize("seed", range(2, 120, 3))
def test_the_most_weight_is_served_then_the_most_rows_then_at_the_lowest_total(seed):
    case = Case(seed)
    best = min(case.plans(case.k), key=lambda paid: (case.unserved(paid), case.total(paid)))
    paid, outcome = case.solved()
    assert case.unserved(paid) == case.unserved(best) and case.total(paid) == pytest.approx(case.total(best))
    assert outcome.bound is None or outcome.bound <= case.total(best) + 1e-6


@pytest.mark.parametrize("objective", ["total", "worst"])
def test_one_heavy_row_is_served_before_two_light_ones(objective):
    case = Case(0)
    case.costs, case.weight = np.array([[1, 1, np.inf], [np.inf, np.inf, 9]]), np.array([1, 1, 1e6])
    case.k, case.existing, case.closures = 1, 0, 0
    assert list(case.solved(objective=objective)[1].network.facilities[0].site) == [1]


def check_cures(case, message, keys):
    cures = re.findall(r"facilities\.(\w+) = ([\d.]*\d)", message.partition(" Set ")[2])
    assert cures or "Add a site" in message
    for key, value in cures:
        cured = keys | ({"k_min": int(value), "k_max": int(value)} if key == "k" else {key: float(value)})
        assert case.share(case.solved(**cured)[0], cured["limit"]) >= (cured.get("target") or 1) - 1e-9


@pytest.mark.parametrize("seed", range(45))
def test_an_open_k_is_the_fewest_that_meet_the_target(seed):
    case, limit, target = Case(seed), 10 + seed % 13, (1, 0.8)[seed // 3 % 2]
    keys = {"k_min": 1, "k_max": None, "limit": limit, "target": target}
    counts = range(1, len(case.costs) + 1)
    reached = np.isfinite(case.costs).any(axis=0)

    def will_do(paid):
        return case.share(paid, limit) >= target - 1e-12 and np.isfinite(paid[reached]).all()

    enough = [k for k in counts if any(map(will_do, case.plans(k)))]
    if not enough:
        with pytest.raises(InfeasibleError, match="No site is within the limit") as caught:
            case.solved(**keys)
        check_cures(case, str(caught.value), keys)
        return
    paid, outcome = case.solved(**keys)
    assert outcome.network.k == enough[0] and case.share(paid, limit) >= target - 1e-12
    assert outcome.searched.bounds["facilities"] == enough[0]


@pytest.mark.parametrize("seed", range(45))
def test_a_limit_is_met_if_it_can_be_and_else_every_cure_works(seed):
    case, limit = Case(seed), 12 + seed % 13
    keys = {"limit": limit} | ({}, {"target": 0.85}, {"objective": "worst"})[seed // 3 % 3]
    allowed = [paid for paid in case.plans(case.k) if case.share(paid, limit) >= keys.get("target", 1) - 1e-12]
    if not allowed:
        with pytest.raises(InfeasibleError, match=r"No plan (with k = \d )?meets facilities.limit") as caught:
            case.solved(**keys)
        check_cures(case, str(caught.value), keys)
        return
    paid, _ = case.solved(**keys)
    assert case.share(paid, limit) >= keys.get("target", 1) - 1e-12
    if "objective" in keys:
        assert case.worst(paid) == min(map(case.worst, allowed))


@pytest.mark.parametrize("k_is_open", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_a_limit_out_of_reach_gives_the_plan_that_misses_least(seed, k_is_open):
    case = Case(seed)
    k = len(case.costs) if k_is_open else case.k
    subproblem = case.subproblem(limit=2, **({"k_min": 1, "k_max": None} if k_is_open else {}))
    start = None if k_is_open else subproblem.given.take(np.arange(k))
    result = CoveringSolver().solve(subproblem, start, (1 if k_is_open else k, k), Budget(3e8), case.rng, thorough=True)
    best = max(case.share(paid, 2) for paid in case.plans(k))
    assert case.share(case.costs[result.facilities.site].min(axis=0), 2) == pytest.approx(best)
    assert result.infeasible == (best < 1 - 1e-12)


@pytest.mark.parametrize("objective", ["worst", "coverage"])
@pytest.mark.parametrize("seed", [0, 1, 3, 4, 6, 7, 9, 10])
def test_a_descent_ends_where_no_swap_helps_and_has_a_true_bound(seed, objective):
    case = Case(seed)
    subproblem = case.subproblem(objective=objective, limit=8 if objective == "coverage" else None)
    start = subproblem.given.take(np.arange(case.k))
    result = CoveringSolver().solve(subproblem, start, (case.k, case.k), Budget(3e8), case.rng, thorough=False)

    def value(paid):
        return case.worst(paid)[1] if objective == "worst" else -case.weight @ (paid <= 8)

    opened = set(result.facilities.site)
    swaps = [opened - {out} | {new} for out in opened for new in set(range(len(case.costs))) - opened]
    own = value(case.costs[list(opened)].min(axis=0))
    assert all(value(case.costs[list(swap)].min(axis=0)) >= own - 1e-9 for swap in swaps if case.allows(swap))
    assert (result.bound if objective == "worst" else -result.bound) <= min(map(value, case.plans(case.k))) + 1e-9


def planar(x, y, k=None, weight=1.0, on_rows=False, **keys):
    points = Places.at(x, y, weight=weight)
    points = Places(points.x, points.y, False, points.weight, records=Records("rows.csv"))
    sites = {"sites": Places.at(x, y, level=1), "anywhere": False} if on_rows else {}
    return Subproblem(Level(k or 1, k, **sites, **keys), Cost(Distance(), False), points)


def solved_from_the_first_rows(subproblem, budget=None):
    k, points = subproblem.level.k_max, subproblem.points
    if subproblem.level.anywhere:
        start = k and Facilities.free(Places.at(points.x[:k], points.y[:k], level=1))
    else:
        start = k and subproblem.given.take(np.arange(k))
    ks, rng = (k or 1, k or len(points)), np.random.default_rng(0)
    result = CoveringSolver().solve(subproblem, start, ks, budget or Budget(5e8), rng, thorough=True)
    return result, cdist(result.facilities.places.space, points.space).min(axis=0)


@pytest.mark.parametrize("k", [1, None])
@pytest.mark.parametrize("limit", [6, 5])
def test_one_facility_between_two_rows_reaches_both(limit, k):
    result, paid = solved_from_the_first_rows(planar([0, 10], 0, k, limit=limit))
    assert len(result.facilities) == 1 and paid.max() <= limit


def test_a_search_anywhere_does_not_claim_that_no_plan_exists():
    with pytest.raises(InfeasibleError, match=r"was found.*leaves out.*k = 2.*limit = 5\b"):
        feasible_outcome([planar([0, 10], 0, 1, limit=4)], [None], Budget(5e8), np.random.default_rng(0))


def circles(xy):
    """The centre of every circle that one, two or three of the points define."""
    centres = [*xy, *((a + b) / 2 for a, b in combinations(xy, 2))]
    for a, b, c in combinations(xy, 3):
        centres.append(np.linalg.solve(2 * np.array([b - a, c - a]), [b @ b - a @ a, c @ c - a @ a]))
    return cdist(centres, xy)


@pytest.mark.parametrize("seed", range(6))
def test_two_facilities_anywhere_are_as_good_as_the_best_two_circles(seed):
    rng = np.random.default_rng(seed)
    xy, weight = rng.uniform(0, 100, (9, 2)), rng.integers(1, 9, 9)
    costs = circles(xy)
    paid = np.minimum(costs[:, None], costs[None])
    worst, own = solved_from_the_first_rows(planar(*xy.T, 2, weight, objective="worst"))
    assert own.max() == pytest.approx(paid.max(axis=2).min(), rel=1e-5) and worst.bound is None
    most, own = solved_from_the_first_rows(planar(*xy.T, 2, weight, objective="coverage", limit=22))
    assert weight @ (own <= 22) == ((paid <= 22) @ weight).max() and most.bound is None


@pytest.mark.parametrize("on_rows", [True, False])
@pytest.mark.parametrize(
    "keys", [{"k": 4, "objective": "worst"}, {"k": 4, "objective": "coverage", "limit": 0.25}, {"limit": 0.4}]
)
def test_a_search_on_aggregated_demand_holds_for_every_row(monkeypatch, rng, keys, on_rows):
    monkeypatch.setattr(problem, "SIZES", problem.SIZES._replace(pairs=10_000, least_rows=200))
    result, paid = solved_from_the_first_rows(planar(*rng.random((2, 3000)), on_rows=on_rows, **keys), Budget(1e9))
    # Four circles cover the unit square at a radius of √2 / 4, and π / 4 of it at a radius of 1 / 4.
    assert len(result.facilities) == 4
    if keys.get("objective") == "worst":
        assert paid.max() < 1.03 * 2**0.5 / 4 and (result.bound or 0) <= paid.max()
    elif "k" in keys:
        assert (paid <= 0.25).mean() > 0.98 * np.pi / 4
    else:
        assert paid.max() <= 0.4


@pytest.mark.parametrize("on_rows", [True, False])
@pytest.mark.parametrize("keys", [{"k": 9, "objective": "worst"}, {"k": 9, "limit": 0.01}, {"limit": 0.2}])
def test_an_interrupt_returns_a_plan_however_large_the_budget(rng, keys, on_rows):
    budget = Budget(1e18)
    budget.interrupted.set()
    result, _ = solved_from_the_first_rows(planar(*rng.random((2, 400)), on_rows=on_rows, **keys), budget)
    assert len(result.facilities) >= 9 and budget.spent < 1e8


class Surcharge(CostModel):
    name = "surcharge"

    def matrix(self, sites, points):
        return 7 + sites.distances(points)


def test_a_limit_under_every_cost_names_the_least_cost_as_the_cure(rng):
    subproblem = Subproblem(Level(1, None, limit=5), Cost(Surcharge(), False), planar([0, 10, 30], 0).points)
    with pytest.raises(InfeasibleError, match=r"3 rows: '1' \(cost \d+\).*Set facilities.limit = 7\.$"):
        feasible_outcome([subproblem], [None], Budget(1e8), rng)


def test_a_plan_that_cannot_be_repaired_gives_way_to_the_known_one(rng):
    # Only a position that no search would try is within the limit.
    class Hidden(Surcharge):
        def matrix(self, sites, points):
            return np.where(sites.x[:, None] == 123.456, 0, super().matrix(sites, points))

    subproblem = Subproblem(Level(1, 1, limit=5), Cost(Hidden(), False), planar([0, 10], 0).points)
    start, known = (Facilities.free(Places.at(x, 0, level=1)) for x in (0, 123.456))
    assert repaired(subproblem, start, known, Budget(1e8), rng) is known
