"""The search for a connected cover, against enumeration and cases that can be worked by hand."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import threads
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, RELAY, ConnectedCover
from facilityclust.solvers.connected_cover.params import SERVING_PARAMS
from facilityclust.solvers.connected_cover.search import search_connected_cover


def instance_of(hops, covers, **fields):
    """From a square matrix and one of sites by rows. By default a mesh at unit prices that covers every row."""
    lists = ((each.indptr, each.indices) for each in map(csr_array, (hops, covers)))
    return ConnectedCover.unweighted(*lists, rows=covers.shape[1])._replace(**fields)


def dense(start, other, width):
    return csr_array((np.ones(len(other)), other, start), (len(start) - 1, width)).toarray()


def prices_of(instance, plans):
    """The price of each row of roles, or infinity where it breaks a rule."""
    sites = len(instance.locked)
    built = plans != CLOSED
    serving = plans == FACILITY
    counted = serving @ dense(instance.cover_start, instance.cover_row, len(instance.weight)) >= instance.times
    by_requirement = instance.requirement[:, None] == np.arange(len(instance.needed))
    feasible = ((counted * instance.weight) @ by_requirement >= instance.needed - 1e-9).all(axis=1)
    feasible &= serving[:, instance.locked].all(axis=1) & (serving.sum(axis=1) <= instance.most_facilities)
    feasible &= (built @ (instance.group[:, None] == instance.group).astype(float) <= 1).all(axis=1)
    hops = dense(instance.hop_start, instance.hop_site, sites)
    reached = built & (built.cumsum(axis=1) == 1 if instance.mesh else instance.gate)
    for _ in range(sites if instance.mesh else min(instance.max_hops, sites) - 1):
        reached |= built & (reached @ hops > 0)
    feasible &= (reached == built).all(axis=1)
    price = np.where(serving, instance.facility_price, np.where(built, instance.relay_price, 0)).sum(axis=1)
    if instance.serving is not None:
        price = price + np.where(serving[:, :, None], instance.serving, np.inf).min(axis=1).sum(axis=1, dtype=float)
    return np.where(feasible, price, np.inf)


def drawn(rng, sites):
    """Every variation, each with some chance."""
    rows = rng.choice([0, sites, 2 * sites], p=[0.15, 0.45, 0.4])
    hops = np.triu(rng.random((sites, sites)) < rng.uniform(1.8, 4) / sites, 1)
    covers = rng.random((sites, rows)) < rng.uniform(2, 4) / sites
    price = rng.choice([np.ones(sites), rng.integers(1, 10, sites), rng.lognormal(size=sites)])
    relay_price = rng.choice([price, price / 2, np.full(sites, 1e-4), rng.uniform(0, 2, sites) * price])
    times = rng.integers(1, rng.choice([2, 2, 3, 4]), rows)
    weight = rng.integers(0, 9, rows) * (covers.sum(axis=0) >= times) / 10
    requirements = rng.integers(1, 4)
    requirement = rng.integers(requirements, size=rows)
    return instance_of(
        hops | hops.T,
        covers,
        gate=rng.random(sites) < 0.3,
        mesh=bool(rng.random() < 0.4),
        max_hops=int(rng.choice([2, 3, 4, sites])),
        facility_price=np.where(rng.random(sites) < 0.05, np.inf, price),
        relay_price=np.where(rng.random(sites) < 0.1, np.inf, relay_price),
        locked=rng.random(sites) < (rng.choice([0, 1]) if rows else 3) / sites,
        group=rng.integers(2 * sites, size=sites) if rng.random() < 0.4 else np.arange(sites),
        times=times,
        weight=weight,
        requirement=requirement,
        needed=np.bincount(requirement, weight, requirements) * rng.choice([0.5, 0.8, 1], requirements),
        most_facilities=int(rng.choice([sites, sites, 2 + sites // 5])),
    )


def paying(instance, rng, rows):
    """With serving costs, of which many tie, and a fewest number of facilities that at times is also the most."""
    sites = len(instance.locked)
    fewest = int(rng.integers(1, 4))
    covers = csr_array(np.c_[dense(instance.cover_start, instance.cover_row, len(instance.weight)), np.ones(sites)])
    serving = (rng.integers(0, 8, (sites, rows)) * rng.choice([0.01, 0.3, 5])).astype(np.float32)
    return instance._replace(
        cover_start=covers.indptr.astype(np.int64),
        cover_row=covers.indices.astype(np.int64),
        times=np.append(instance.times, fewest),
        weight=np.append(instance.weight, 1.0),
        requirement=np.append(instance.requirement, len(instance.needed)),
        needed=np.append(instance.needed, 1.0),
        most_facilities=int(rng.choice([fewest, sites])),
        serving=serving,
        serving_scale=float(serving.mean(axis=0).sum()),
    )


def searched(instance, start=None, budget=None, **keys):
    return search_connected_cover(instance, start, budget or Budget.for_effort(1), np.random.default_rng(0), **keys)


def grid(side):
    """Each node of a square grid covers itself and its neighbours."""
    row, column = np.divmod(np.arange(side * side), side)
    steps = abs(row[:, None] - row) + abs(column[:, None] - column)
    return instance_of(steps == 1, steps <= 1)


def test_small_cases_reach_the_optimum_of_enumeration(sites=8):
    plans = np.array(list(product([CLOSED, RELAY, FACILITY], repeat=sites)), np.int8)
    solved = 0
    for seed in range(80):
        rng = np.random.default_rng(seed)
        instance = drawn(rng, sites)
        hint = rng.choice(plans) if seed % 2 else None
        roles = searched(instance, hint)
        optimum = prices_of(instance, plans).min()
        assert (roles is None) == (optimum == np.inf), seed
        if roles is not None:
            assert prices_of(instance, roles[None])[0] == pytest.approx(optimum), seed
            solved += 1
    assert solved > 20


def test_small_cases_with_serving_costs_reach_the_optimum_of_enumeration(sites=7):
    plans = np.array(list(product([CLOSED, RELAY, FACILITY], repeat=sites)), np.int8)
    solved = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        instance = paying(drawn(rng, sites), rng, rows=rng.choice([3, 16, 37]))
        roles = searched(instance, rng.choice(plans) if seed % 2 else None, Budget(1e7), params=SERVING_PARAMS)
        optimum = prices_of(instance, plans).min()
        assert (roles is None) == (optimum == np.inf), seed
        if roles is not None:
            assert prices_of(instance, roles[None])[0] == pytest.approx(optimum), seed
            solved += 1
    assert solved > 8


def test_a_hurried_result_is_feasible_and_minimal(sites=60):
    solved = 0
    for seed in range(40):
        instance = drawn(np.random.default_rng(seed), sites)
        roles = searched(instance, budget=Budget(2e6))
        if roles is None:
            continue
        solved += 1
        (price,) = prices_of(instance, roles[None])
        closures = np.where(np.eye(sites, dtype=bool), CLOSED, roles)[roles != CLOSED]
        exchanges = np.where(np.eye(sites, dtype=bool), FACILITY + RELAY - roles, roles)[roles != CLOSED]
        assert price < np.inf, seed
        assert (prices_of(instance, closures) == np.inf).all(), seed
        assert (prices_of(instance, exchanges) >= price - 1e-9).all(), seed
    assert solved > 5


@pytest.mark.parametrize(("max_hops", "expected"), [(4, [1, 1, 1, 0, 2]), (3, [0, 0, 0, 1, 2]), (1, None)])
def test_a_hop_limit_forces_the_dear_relay(max_hops, expected):
    hops = np.zeros((5, 5), bool)
    hops[[0, 1, 2, 3], [1, 2, 4, 4]] = True
    instance = instance_of(
        hops | hops.T,
        np.zeros((5, 0), bool),
        mesh=False,
        max_hops=max_hops,
        gate=np.array([True, False, False, True, False]),
        locked=np.arange(5) == 4,
        facility_price=np.full(5, 20.0),
        relay_price=np.array([1.0, 1, 1, 10, 1]),
    )
    roles = searched(instance)
    assert (roles if roles is None else list(roles)) == expected


def test_a_grid_of_six_by_six_needs_fourteen():
    """Two whole columns dominate the grid, and two more nodes join them."""
    instance = grid(6)
    assert prices_of(instance, searched(instance)[None]) == 14


def test_the_search_stops_at_the_lower_bound():
    free = Budget.for_effort(1)
    bounded = Budget.for_effort(1)
    searched(grid(6), budget=free)
    searched(grid(6), budget=bounded, lower_bound=14)
    assert bounded.spent < free.spent / 4 and free.spent < free.size / 4


def test_an_interrupted_search_returns_its_feasible_start_or_better():
    instance = grid(6)
    budget = Budget.for_effort(1)
    budget.interrupted.set()
    assert prices_of(instance, searched(instance, np.full(36, FACILITY, np.int8), budget)[None]) < 36
    assert searched(instance, None, budget) is None


def test_the_plan_is_the_same_on_any_number_of_threads():
    plans = []
    for count in (1, 2):
        with threads(count):
            plans.append(searched(grid(12), budget=Budget(3e7)))
    np.testing.assert_array_equal(*plans)
