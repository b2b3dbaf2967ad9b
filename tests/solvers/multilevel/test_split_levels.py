"""Several levels with bounded loads that may split, against scipy's milp."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import cdist

import facilityclust
from facilityclust.solvers.mip import minimise


def scattered(rng, count, **columns):
    return pd.DataFrame({"x": 100 * rng.random(count), "y": 100 * rng.random(count), **columns})


def case(seed, rows=14, sizes=None):
    """Demand, and each level's keys, with a mix of the rules."""
    rng = np.random.default_rng(seed)
    demand = scattered(rng, rows, weight=rng.integers(0, 9, rows) * 1.0, load=rng.integers(0, 30, rows) * 1.0)
    whole, levels = demand.load.sum(), []
    for count in sizes or [(6, 4), (6, 5, 4)][seed % 2]:
        sites = scattered(rng, count, capacity=whole * rng.uniform(0.35, 0.7, count))
        keys = {"sites": sites, "split": True, "rate": rng.choice([0.3, 1, 2])}
        if rng.random() < 0.7:
            sites["fixed_cost"] = rng.uniform(100, 2000, count)
        if "fixed_cost" not in sites or rng.random() < 0.3:
            keys["k"] = 3
        if rng.random() < 0.3:
            keys["min_load"] = 0.2 * whole
        if rng.random() < 0.3:
            keys["limit"] = 70.0
        levels.append(keys)
    if seed % 3 == 0:
        levels[-1] |= {"sites": levels[-1]["sites"].drop(columns="capacity"), "split": False, "min_load": 0}
        levels[-1] |= {"k": 2} if "k" in levels[-1] else {}
    return demand, levels


def distances(sites, below):
    return cdist(sites[["x", "y"]], below[["x", "y"]])


def optimum(demand, levels, forced=()):
    """Each level has a variable for each site, then one for each pair: a row's share, or above that a load."""
    belows = [demand, *(keys["sites"] for keys in levels)]
    width = sum(len(keys["sites"]) * (1 + len(below)) for keys, below in zip(levels, belows, strict=False))
    cost, upper, whole, rules, at = np.zeros(width), np.ones(width), np.zeros(width), [], 0
    unit, total, carried, open_below = np.eye(width), demand.load.sum(), None, None
    for keys, below in zip(levels, belows, strict=False):
        sites, far, first = keys["sites"], distances(keys["sites"], below), carried is None
        opens, flow = at + np.arange(len(sites)), at + len(sites) + np.arange(far.size).reshape(far.shape)
        at, weight = flow.max() + 1, demand.weight.to_numpy() if first else 1
        near, most = (far <= keys.get("limit", np.inf)) | (weight == 0), 1 if first else total
        cost[opens], cost[flow] = sites.get("fixed_cost", 0), keys["rate"] * far * weight
        whole[opens], upper[flow] = 1, near * most
        sent = unit[flow].sum(axis=0)
        rules.append((sent, 1, 1) if first else (sent - carried, 0, 0))
        if not first:
            rules.append((near.T @ unit[opens] - unit[open_below], 0, np.inf))
        carried = (unit[flow] * (demand.load.to_numpy()[:, None] if first else 1)).sum(axis=1)
        rules.append((carried - np.reshape(np.array(sites.get("capacity", total)), (-1, 1)) * unit[opens], -np.inf, 0))
        rules.append((carried - keys.get("min_load", 0) * unit[opens], 0, np.inf))
        rules.append(((unit[flow] - most * unit[opens, None]).reshape(-1, width), -np.inf, 0))
        rules.append((unit[opens].sum(axis=0), keys.get("k", 1), keys.get("k", np.inf)))
        open_below = opens
    rules += [(unit[site], 1, 1) for site in forced]
    rules = [LinearConstraint(*each) for each in rules]
    return milp(cost, constraints=rules, integrality=whole, bounds=Bounds(0, upper), options={"mip_rel_gap": 0}).fun


def placed(demand, levels, **keys):
    first, *hubs = ({key: value for key, value in each.items() if value is not False} for each in levels)
    return facilityclust.place(demand, crs="planar", weight="weight", load="load", hubs=hubs, **first, **keys)


def check_loads(plan, demand, levels):
    """All of the load reaches every level, within each site's bounds and each limit."""
    load = demand.load.to_numpy()
    for index, (tier, keys) in enumerate(zip(plan.solution.tiers, levels, strict=True)):
        row = np.arange(len(load)) if tier.row is None else tier.row
        share = np.ones(len(row)) if tier.share is None else tier.share
        np.testing.assert_allclose(np.bincount(row, share), np.ones(len(load)))
        assert keys["split"] or len(row) == len(load)
        assert not index or (tier.cost <= keys.get("limit", np.inf)).all()
        load = np.bincount(tier.facility, share * load[row], len(tier.facilities))
        assert load.sum() == pytest.approx(demand.load.sum())
        assert (load >= keys.get("min_load", 0) - 1e-7).all()
        if "capacity" in keys["sites"]:
            assert (load <= keys["sites"].capacity.to_numpy()[tier.site] + 1e-7).all()


@pytest.mark.parametrize("seed", range(16))
def test_small_cases_are_optimal_and_proved_and_conserve_load(seed):
    demand, levels = case(seed)
    if (best := optimum(demand, levels)) is None:
        with pytest.raises(facilityclust.InfeasibleError):
            placed(demand, levels, effort=0.1)
        return
    plan = placed(demand, levels)
    assert plan.value == pytest.approx(best) and plan.bound == pytest.approx(best)
    check_loads(plan, demand, levels)


@pytest.mark.parametrize("seed", range(20, 26))
def test_the_search_alone_finds_the_optimum_under_a_true_bound(seed, monkeypatch):
    monkeypatch.setattr(minimise, "_ways", lambda *_: ())
    demand, levels = case(seed, 20, (12, 9))
    plan, best = placed(demand, levels), optimum(demand, levels)
    assert plan.value == pytest.approx(best) and 0.7 * best < plan.bound <= best * (1 + 1e-9)
    check_loads(plan, demand, levels)


def test_an_existing_site_stays_open():
    demand, levels = case(1)
    sites = levels[0]["sites"]
    shut = np.setdiff1d(sites.index, placed(demand, levels).solution.tiers[0].site)[0]
    moved = levels[0] | {"sites": sites.drop(index=shut), "existing": sites.loc[[shut]]}
    assert placed(demand, [moved, *levels[1:]]).value == pytest.approx(optimum(demand, levels, [shut]))


def test_counted_work_repeats_whatever_the_threads_and_the_unit_of_money():
    demand, levels = case(21, 20, (12, 9))
    scale = 2.0**-30
    scaled = [keys | {"rate": keys["rate"] * scale, "sites": keys["sites"].copy()} for keys in levels]
    for keys in scaled:
        if "fixed_cost" in keys["sites"]:
            keys["sites"]["fixed_cost"] *= scale
    one, other = placed(demand, levels, effort=0.05, threads=2), placed(demand, scaled, effort=0.05, threads=1)
    assert one.value == pytest.approx(other.value / scale, rel=1e-9)
    assert list(one.facilities.id) == list(other.facilities.id)


def test_the_search_links_to_far_plants_where_the_near_ones_are_full(monkeypatch):
    monkeypatch.setattr(minimise, "_ways", lambda *_: ())
    rng = np.random.default_rng(0)
    demand = scattered(rng, 30, weight=1.0, load=rng.integers(5, 30, 30) * 1.0)
    whole = demand.load.sum()
    depots = scattered(rng, 18, capacity=whole / 15.5, fixed_cost=300.0)
    # All far to the east, so that every depot ranks them alike.
    plants = scattered(rng, 16, capacity=whole / 15.5).assign(x=100.0 + 30 * np.arange(16))
    levels = [{"sites": depots, "split": True, "rate": 1}, {"sites": plants, "split": True, "rate": 1, "k": 16}]
    assert placed(demand, levels).value == pytest.approx(optimum(demand, levels))
