from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from facilityclust import InfeasibleError, InputError, Places, place
from facilityclust.solve import dispatch
from facilityclust.solvers.aggregation import positions_in
from facilityclust.solvers.multilevel import enumeration, nearby, sweep

KEYS = {"crs": "planar", "weight": "w", "load": "l"}


def scatter(rng, n, prefix):
    ids = [f"{prefix}{i}" for i in range(n)]
    return pd.DataFrame({"id": ids, "x": rng.uniform(0, 100, n), "y": rng.uniform(0, 100, n)})


def customers(rng, n):
    return scatter(rng, n, "c").assign(w=rng.lognormal(0, 1, n), l=rng.integers(1, 6, n))


def distances(a, b):
    return cdist(a[["x", "y"]], b[["x", "y"]])


def level(plan, number):
    return plan.facilities[plan.facilities.level == number].set_index("id")


def audited(plan, demand, rates, limits=()):
    """Load is conserved from level to level, every link keeps its limit, and this is the money for the legs."""
    assignment = plan.assignments.drop(columns=["x", "y"]).join(demand.set_index("id"), on="id")
    below = level(plan, 1)
    cost = np.hypot(*(below.loc[assignment.facility, ["x", "y"]].to_numpy() - assignment[["x", "y"]].to_numpy()).T)
    money = (assignment.w * assignment.share) @ cost
    counted = assignment[assignment.covered.astype(bool)] if plan.summary["objective"] == "coverage" else assignment
    carried = (counted.l * counted.share).groupby(counted.facility).sum()
    for number, rate in enumerate(rates, 2):
        above, links = level(plan, number), plan.links[plan.links.level == number]
        np.testing.assert_allclose(below.load, carried.reindex(below.index, fill_value=0), atol=1e-9)
        np.testing.assert_allclose(links.load.groupby(links.facility).sum()[below.index], below.load, atol=1e-9)
        legs = np.hypot(
            *(above.loc[links.hub, ["x", "y"]].to_numpy() - below.loc[links.facility, ["x", "y"]].to_numpy()).T
        )
        assert not limits or (legs <= limits[number - 2] * (1 + 1e-12)).all()
        money, carried, below = money + rate * links.load @ legs, links.load.groupby(links.hub).sum(), above
    assert below.load.sum() == pytest.approx(counted.l @ counted.share)
    return money


def best_two_levels(demand, sites, tops, ks, rate, limit=np.inf, below=False):
    last, trunk, best = distances(sites, demand) * demand.w.to_numpy(), distances(tops, sites), np.inf
    for chosen, hubs in product(
        *(combinations(range(len(each)), k) for each, k in zip((sites, tops), ks, strict=True))
    ):
        legs = trunk[list(hubs)][:, list(chosen)].min(axis=0)
        if legs.max() <= limit and (not below or set(hubs) <= set(chosen)):
            best = min(best, (last[list(chosen)] + rate * legs[:, None] * demand.l.to_numpy()).min(axis=0).sum())
    return best


@pytest.fixture
def as_if_large(monkeypatch):
    """Leaves a small network to the tuned solvers unless it breaks a rule, as a large one is."""
    monkeypatch.setattr(dispatch, "DISPATCH", dispatch.DISPATCH._replace(general_rows=0))


@pytest.mark.parametrize("way", ["program", "enumerated", "shaken"])
@pytest.mark.parametrize("seed", range(6))
def test_two_levels_are_optimal_together(seed, way, monkeypatch, request):
    if way != "program":
        request.getfixturevalue("as_if_large")
    if way != "enumerated":
        monkeypatch.setattr(enumeration, "ENUMERATION", enumeration.ENUMERATION._replace(most_sets=0))
    rng, limit = np.random.default_rng(seed), 45.0 if seed % 2 else np.inf
    demand, sites, tops = customers(rng, 40), scatter(rng, 9, "s"), scatter(rng, 5, "h")
    hub = {"k": 2, "sites": tops, "rate": 0.3} | ({"limit": limit} if seed % 2 else {})
    plan = place(demand, k=4, sites=sites, hubs=[hub], seed=seed, **KEYS)
    best = best_two_levels(demand, sites, tops, (4, 2), 0.3, limit)
    assert plan.value == pytest.approx(audited(plan, demand, [0.3], [limit])) == pytest.approx(best)
    assert (plan.bound or 0) <= best * (1 + 1e-9) and (way == "shaken" or plan.bound == pytest.approx(best, rel=1e-4))


@pytest.mark.parametrize("seed", range(6))
def test_hubs_below_stand_on_open_facilities_at_the_best_total(seed):
    rng = np.random.default_rng(seed)
    demand, sites = customers(rng, 40), scatter(rng, 8, "s")
    plan = place(demand, k=4, sites=sites, hubs=[{"k": 2, "sites": "below", "rate": 0.4}], **KEYS)
    assert set(level(plan, 2).index) <= set(level(plan, 1).index)
    best = best_two_levels(demand, sites, sites, (4, 2), 0.4, below=True)
    assert plan.bound <= plan.value == pytest.approx(audited(plan, demand, [0.4])) == pytest.approx(best)


def test_a_depot_leans_toward_its_hub():
    # Alone it would stand on the middle customer. A trunk leg pulls with 0.5 × 3, more than one customer's weight.
    demand = pd.DataFrame({"id": ["a", "b", "c"], "x": [0, 10, 20], "y": 0, "w": 1, "l": 1})
    hub = {"k": 1, "sites": pd.DataFrame({"id": ["h"], "x": [100], "y": [0]}), "rate": 0.5}
    plan = place(demand, k=1, hubs=[hub], **KEYS)
    assert level(plan, 1).x.iloc[0] == pytest.approx(20, abs=1e-3) and plan.value == pytest.approx(30 + 120, rel=1e-5)


@pytest.mark.parametrize("seed", range(24))
def test_load_is_conserved_and_every_rule_is_kept_at_any_depth(seed):
    rng = np.random.default_rng(seed)
    demand, ks = customers(rng, 120), [7, 3, 2, 1][: 2 + seed % 3]
    levels = []
    for index, k in enumerate(ks):
        keys = {"k": k} | ({"rate": 0.5**index} if index else {})
        if sites := rng.choice([None, "file", "below" if index else "file"]):
            keys["sites"] = "below" if sites == "below" else scatter(rng, k + 4, f"s{index}-")
        if rng.random() < 0.3:
            keys |= {"capacity": np.ceil(1.4 * demand.l.sum() / k), "split": bool(rng.random() < 0.5)}
        if rng.random() < 0.2:
            keys["method"] = "kmeans"
        levels.append(keys)
    goal = [{}, {}, {"objective": "worst"}, {"objective": "coverage", "limit": 25.0}][seed % 4]
    plan = place(demand, hubs=levels[1:], effort=0.05, **levels[0], **goal, **KEYS)
    money = audited(plan, demand, [each["rate"] for each in levels[1:]]) if plan.summary["unserved"] == 0 else None
    assert goal or plan.value == pytest.approx(money)
    for number, keys in enumerate(levels, 1):
        assert len(level(plan, number)) == keys["k"]
        assert level(plan, number).load.max() <= keys.get("capacity", np.inf) * (1 + 1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_relays_cover_the_most_that_can_reach_a_gateway(seed):
    rng = np.random.default_rng(seed)
    demand, sites, gateways = customers(rng, 60), scatter(rng, 10, "s"), scatter(rng, 4, "g")
    covers, reaches = distances(sites, demand) <= 22, distances(gateways, sites) <= 45
    best = max(
        covers[list(chosen)].any(axis=0) @ demand.w
        for chosen in combinations(range(10), 3)
        if reaches[:, list(chosen)].all(axis=1).any()
    )
    hub = {"k": 1, "sites": gateways, "limit": 45.0}
    plan = place(demand, k=3, sites=sites, objective="coverage", limit=22.0, hubs=[hub], **KEYS)
    audited(plan, demand, [1], [45])
    assert plan.value == pytest.approx(best) and plan.bound >= best * (1 - 1e-9)


def test_fixed_costs_decide_how_many_hubs():
    # One hub between the two depots costs 100 + 1 × 50 × 2 in all; two cost 200, which is less at a rate of 3.
    demand = pd.DataFrame({"id": ["a", "b"], "x": [0, 50], "y": 0, "w": 100, "l": [1, 1]})
    for rate, hubs, value in ((1, 1, 150), (3, 2, 200)):
        plan = place(
            demand, k=2, sites="demand", rate=1, hubs=[{"sites": "below", "fixed_cost": 100, "rate": rate}], **KEYS
        )
        assert len(level(plan, 2)) == hubs and plan.value == pytest.approx(value)


def test_a_hub_out_of_every_facilitys_reach_is_refused():
    demand = customers(np.random.default_rng(0), 10)
    hub = {"k": 1, "sites": pd.DataFrame({"id": ["far"], "x": [900], "y": [0]}), "rate": 1, "limit": 50}
    with pytest.raises(InfeasibleError, match=r"hubs\[0\].*limit"):
        place(demand, k=2, sites="demand", hubs=[hub], effort=0.05, **KEYS)
    with pytest.raises(InputError, match=r"hubs\[0\]"):
        place(demand, k=2, hubs=[{"k": 3, "sites": "below", "rate": 1}], **KEYS)


def test_threads_do_not_change_a_network():
    demand, hubs = customers(np.random.default_rng(0), 400), [{"k": 2, "rate": 0.4}]
    one, many = (place(demand, k=8, hubs=hubs, effort=0.1, threads=count, **KEYS) for count in (1, 3))
    pd.testing.assert_frame_equal(one.facilities, many.facilities, check_exact=True)


def test_an_open_k_leaves_room_for_the_hubs_that_stand_on_it():
    demand = customers(np.random.default_rng(0), 30)
    plan = place(demand, limit=500.0, hubs=[{"k": 3, "sites": "below", "rate": 0.5}], effort=0.05, **KEYS)
    assert len(level(plan, 1)) == len(level(plan, 2)) == 3


def test_no_facility_outgrows_the_hub_that_it_must_go_to_whole():
    demand = pd.DataFrame({"id": list("abcd"), "x": [0, 1, 2, 90], "y": 0, "w": 1, "l": 1})
    plan = place(demand, k=2, sites="demand", hubs=[{"k": 2, "capacity": 2, "rate": 0.1}], effort=0.05, **KEYS)
    assert list(level(plan, 1).load) == list(level(plan, 2).load) == [2, 2]


def test_a_limit_that_the_first_level_cannot_meet_is_named_as_it_was_given():
    demand = pd.DataFrame({"id": ["a", "b"], "x": [0, 90], "y": 0, "w": 1, "l": 1})
    hub = {"k": 1, "sites": demand[["id", "x", "y"]], "rate": 1}
    with pytest.raises(InfeasibleError, match=r"facilities.limit = 7\b.*facilities.limit = 90\b"):
        place(demand, k=1, sites="demand", limit=7, hubs=[hub], effort=0.05, **KEYS)


def test_an_open_k_grows_until_the_relays_that_reach_the_gateway_meet_the_target():
    # p and s alone would cover 9 of 13, but no gateway reaches both.
    demand = pd.DataFrame({"id": list("abcde"), "x": [0, 0, 10, 20, 90], "y": 0, "w": [2, 2, 2, 2, 5], "l": 1})
    sites = pd.DataFrame({"id": list("pqrs"), "x": [0, 10, 20, 90], "y": 0})
    hub = {"k": 1, "sites": pd.DataFrame({"id": ["west", "east"], "x": [10, 90], "y": 0}), "limit": 15}
    plan = place(demand, sites=sites, objective="coverage", limit=1, target=0.6, hubs=[hub], effort=0.05, **KEYS)
    assert set(level(plan, 1).index) == set("pqr") and plan.value == 8
    assert plan.summary["k_reason"].startswith("No fewer facilities can")


def on_line(prefix, *x):
    return pd.DataFrame({"id": [f"{prefix}{each}" for each in x], "x": x, "y": 0})


def test_an_open_k_in_the_middle_grows_for_a_limit_further_up(as_if_large):
    # m50 reaches both depots, and the top site t50 reaches m50; but the one top hub must be the existing one.
    demand = on_line("c", 0, 100).assign(w=1, l=1)
    middle = {"sites": on_line("m", 0, 50, 100).assign(y=[40, -20, 40]), "limit": 55, "rate": 1}
    top = {"k": 1, "sites": on_line("t", 50).assign(y=-30), "existing": on_line("e", 50).assign(y=60), "limit": 55}
    plan = place(demand, k=2, sites="demand", hubs=[middle, top | {"rate": 1}], effort=0.05, **KEYS)
    assert set(level(plan, 2).index) == {"m0", "m100"}


def test_a_hub_has_room_for_the_load_of_every_period():
    # Both depots are nearer to h0, which could hold their mean load of 8, but not the 12 of the day.
    rows = pd.concat([on_line("c", 0, 10).assign(w=1, l=load, when=when) for when, load in (("day", 6), ("night", 2))])
    hub = {"k": 2, "sites": on_line("h", 0, 50), "capacity": 9, "rate": 1}
    plan = place(rows, period="when", k=2, sites="demand", hubs=[hub], effort=0.05, **KEYS)
    assert list(level(plan, 1).parent) == ["h0", "h50"]
    # By night the far row goes to the near depot, which leaves a mean load of 3 on the long leg.
    assert plan.value == 3 * 40 + 10 / 2


def test_the_curve_of_an_open_k_counts_the_legs_to_the_hubs():
    demand, hub = on_line("c", 0, 10, 100).assign(w=1, l=1), {"k": 1, "sites": on_line("h", 10), "rate": 0.5}
    plan = place(demand, sites="demand", fixed_cost=20, rate=1, hubs=[hub], effort=0.05, **KEYS)
    curve = {each["k"]: each["value"] for each in plan.summary["curve"]}
    assert curve == pytest.approx({1: 20 + 100, 2: 40 + 10 + 45, 3: 60 + 5 + 45}) and plan.k == 2


def test_check_refuses_hubs_with_too_little_room(cli, put):
    put("rows.csv", "id,lon,lat\na,1,1\nb,2,1\nc,3,1\n")
    put("case.toml", 'demand.file = "rows.csv"\nhubs = [{ k = 1, capacity = 2, rate = 1 }]')
    assert "hubs[0].capacity to 3 " in cli("check", "case.toml", code=3).output


def test_check_refuses_a_method_for_hubs_that_have_no_positions(cli, put):
    put("rows.csv", "id\na\nb\n")
    put("costs.csv", "demand,site,cost\na,s,1\nb,t,1\n")
    put("legs.csv", "demand,site,cost\ns,h,1\nt,h,1\n")
    hubs = 'hubs = [{ k = 1, method = "birch", cost = { model = "matrix", file = "legs.csv" } }]'
    put("case.toml", f'demand.file = "rows.csv"\ncost = {{ model = "matrix", file = "costs.csv" }}\n{hubs}')
    assert 'hubs[0].method = "auto"' in cli("check", "case.toml", code=2).output


def test_a_fault_in_the_cost_of_hubs_names_their_own_key(put):
    hub = {"k": 1, "cost": {"model": "road", "network": put("empty.osm", '<osm version="0.6"></osm>')}}
    with pytest.raises(InputError, match=r"Set hubs\[0\].cost.network"):
        place(pd.DataFrame({"lon": [1, 2], "lat": 1}), k=2, hubs=[hub])


def test_rows_take_their_cheapest_way_up_though_far_facilities_are_not_priced(rng, monkeypatch):
    monkeypatch.setattr(nearby, "CELL_PAIRS", 1000)
    demand, sites, top = customers(rng, 3000), scatter(rng, 60, "s"), scatter(rng, 1, "h")
    demand["l"] = demand.w * rng.uniform(0.5, 2, len(demand))
    plan = place(demand, k=60, sites=sites, hubs=[{"k": 1, "sites": top, "rate": 0.4}], effort=0.02, **KEYS)
    ways = distances(sites, demand) * demand.w.to_numpy() + 0.4 * distances(sites, top) * demand.l.to_numpy()
    assert list(plan.assignments.facility) == list(sites.id[ways.argmin(axis=0)])


def test_each_of_many_depots_stands_at_the_median_of_its_rows_and_its_hub(rng, monkeypatch, as_if_large):
    monkeypatch.setattr(sweep, "DESCENT", sweep.DESCENT._replace(many_pairs=0, swap_work=np.inf))
    demand, top = customers(rng, 60), scatter(rng, 1, "h")
    plan = place(demand, k=4, hubs=[{"k": 1, "sites": top, "rate": 0.2}], effort=0.05, **KEYS)

    def least(rows):
        ends, pull = pd.concat([rows, top])[["x", "y"]], np.append(rows.w, 0.2 * rows.l.sum())
        return minimize(lambda at: cdist([at], ends)[0] @ pull, ends.mean(), method="Nelder-Mead").fun

    assert plan.value == pytest.approx(sum(least(rows) for _, rows in demand.groupby(plan.assignments.facility)), 1e-3)


def test_a_refusal_offers_hubs_no_target():
    demand = pd.DataFrame({"id": ["a", "b"], "x": [0, 90], "y": 0, "w": 1, "l": 1})
    hub = {"k": 1, "sites": "below", "rate": 1, "limit": 10}
    with pytest.raises(InfeasibleError, match=r"hubs\[0\].limit = 90") as refusal:
        place(demand, k=2, sites="demand", hubs=[hub], effort=0.05, **KEYS)
    assert "target" not in str(refusal.value)


def test_a_hub_under_its_least_load_is_refused_though_every_link_keeps_the_limit():
    demand = pd.DataFrame({"id": ["a", "b"], "x": [0, 90], "y": 0, "w": 1, "l": [9, 1]})
    hub = {"k": 2, "sites": "demand", "rate": 1, "limit": 10, "min_load": 3}
    with pytest.raises(InfeasibleError, match="min_load"):
        place(demand, k=2, sites="demand", hubs=[hub], effort=0.05, **KEYS)


def test_facilities_below_are_found_again_in_any_order():
    below = Places.at(np.arange(9), 0).take(np.array([7, 2, 8, 0]))
    assert list(positions_in(below, below.take(np.array([3, 0, 1])))) == [3, 0, 1]
