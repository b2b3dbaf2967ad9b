"""Locks, plots, sizes and matches, on two villages on a line."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

from facilityclust import Count, InfeasibleError, InputError, Rule, evaluate, place
from facilityclust.testing import check_plugin


def line(prefix, *x, **columns):
    return pd.DataFrame({"id": [f"{prefix}{at}" for at in range(len(x))], "x": x, "y": 0, **columns})


def scatter(prefix, count, rng, **columns):
    return line(prefix, *rng.uniform(0, 100, count), **columns).assign(y=rng.uniform(0, 100, count))


ROWS = line("c", 0, 1, 2, 10, 11, 12)
SITES = line("s", 1, 11, 6, 20)
"""With no rule, s0 and s1 serve the rows for 4. With s2 in place of either, it is 17."""
SIZES = [{"name": "small", "capacity": 3, "fixed_cost": 10}, {"name": "large", "capacity": 9, "fixed_cost": 15}]


def planned(rows=ROWS, sites=SITES, **keys):
    return place(rows, sites=sites, crs="planar", **keys)


def ids(plan):
    return sorted(plan.facilities.id)


class Apart(Rule):
    name = "apart"
    km: float = 50.0

    def counts(self, sites):
        for pair in np.argwhere(np.triu(sites.distances(sites) < self.km, 1)):
            yield Count(pair, most=1)


class Budgeted(Rule):
    name = "budgeted"
    most: float = 10.0

    def counts(self, sites):
        yield Count(np.ones(len(sites), bool), most=self.most, factor=sites["price"])


def test_an_open_site_is_paid_for_though_it_serves_nobody():
    plan = planned(open="s3", fixed_cost=5, rate=1)
    assert ids(plan) == ["s0", "s1", "s3"] and plan.value == plan.bound == 19


def test_a_lock_holds_beside_existing_facilities_of_which_only_some_may_close():
    plan = planned(k=2, existing=line("e", 1.5, 11.5), max_closures=1, open=["s3"])
    assert ids(plan) == ["e0", "s3"] and plan.value == pytest.approx(2.5 + 8.5 + 9 + 8)


def test_a_forbidden_existing_facility_closes_and_no_new_one_takes_its_id():
    existing = line("new-", 50, 1).assign(id=["new-1", "old"])
    plan = planned(sites=None, k=2, existing=existing, forbid=["new-1"])
    assert plan.value == pytest.approx(4) and ids(plan) == ["new-new-1", "old"]
    assert plan.summary["closed"] == [{"level": 1, "id": "new-1"}]
    assert "facilities.forbid" in plan.summary["baseline"]["notes"]["reassigned"][0]


def test_an_id_of_digits_needs_no_quotes():
    assert "3" in ids(planned(sites=SITES.assign(id=range(4)), k=2, open=[3]))


@pytest.mark.parametrize("keys", [{"open": "S3"}, {"forbid": "S3"}, {"assign": "must"}], ids=str)
def test_an_unknown_id_is_named_with_the_nearest(keys):
    with pytest.raises(InputError, match=r"'S3'.*Did you mean 's3'"):
        planned(ROWS.assign(must="S3"), k=2, **keys)


@pytest.mark.parametrize(
    ("keys", "rules", "said"),
    [
        ({"k": 2, "open": "s3", "forbid": "s3"}, {"open", "forbid"}, "'s3' must open"),
        ({"k": 1, "open": ["s0", "s1"]}, {"open"}, "Set k to 2"),
        ({"k": 3, "forbid": ["s0", "s1"]}, {"forbid"}, "Set k to 2"),
        ({"k": 2, "open": ["s0", "s1"], "exclusive": "plot"}, {"open", "exclusive"}, "exclusive at 's0', 's1'"),
        ({"k": 2, "open": "s3", "limit": 1}, {"open", "limit"}, "open by leaving out 's3'"),
        ({"k": 2, "assign": "must", "match": "plot"}, {"assign", "match"}, "no site that may serve 'c0'"),
    ],
    ids=["both", "too many", "too few", "plot", "limit", "pairs"],
)
def test_rules_that_conflict_are_named(keys, rules, said):
    rows = ROWS.assign(plot="a", must=["s3", *[None] * 5])
    with pytest.raises(InfeasibleError, match=said) as refusal:
        planned(rows, SITES.assign(plot=list("aabc")), **keys)
    assert refusal.value.proved and refusal.value.rules == rules


def test_values_match_as_a_person_reads_them_and_a_row_with_no_match_is_listed():
    rows = ROWS.assign(zone=["007", " North ", "x", "7", "7.0", "NORTH"])
    plan = planned(rows, SITES.assign(zone=["north", "7", "", ""]), k=2, match="Zone")
    assert list(plan.assignments.facility.fillna("")) == ["s1", "s0", "", "s1", "s1", "s0"]
    assert plan.summary["unserved_reasons"] == {"no site may serve it under facilities.match": 1}


def test_values_match_however_unicode_spells_their_letters():
    rows = ROWS.assign(zone=["Zu\u0308rich"] * 3 + ["\uff22\uff11"] * 3)
    plan = planned(rows, SITES.assign(zone=["B1", "Zürich", "Zurich", ""]), k=2, match="zone")
    assert list(plan.assignments.facility) == ["s1"] * 3 + ["s0"] * 3


def test_a_hub_on_the_same_spot_must_match_too():
    hubs = {"sites": line("h", 1, 30, side=["E", "W"]), "k": 1, "rate": 1, "match": "side"}
    plan = planned(ROWS[:3], SITES[:1].assign(side="W"), k=1, hubs=[hubs])
    assert list(plan.links.hub) == ["h1"] and plan.value == 2 + 3 * 29


def test_order_lines_that_a_rule_would_part_are_not_summed():
    lines = pd.concat([ROWS, ROWS[:1]]).assign(must=[*[None] * 6, "s3"])
    with pytest.raises(InputError, match="summed into one row"):
        planned(lines, k=2, repeats="sum", assign="must")


def test_today_is_valued_as_it_stands_though_it_breaks_a_match():
    existing = line("e", 1, 11, side=["W", "E"])
    rows = ROWS.assign(side=list("WWWEEE"), depot="e0")
    baseline = planned(rows, SITES.assign(side="W"), k=2, existing=existing, current="depot", match="side").summary[
        "baseline"
    ]
    assert (baseline["today"], baseline["reassigned"]) == (32, 4)
    assert baseline["notes"]["today"] == ["It breaks facilities.match at 'c3', 'c4', 'c5'."]


def test_a_stored_plan_keeps_its_sizes_and_no_other_size_is_a_runner_up(put):
    ROWS.assign(weight=[1, 1, 1, 3, 3, 3]).to_csv("rows.csv", index=False)
    SITES.to_csv("sites.csv", index=False)
    scenario = put("s.toml", '[demand]\nfile = "rows.csv"\ncrs = "planar"\n[facilities]\nsites = "sites.csv"\nrate = 1')
    plan = place("rows.csv", crs="planar", sites="sites.csv", sizes=SIZES, rate=1)
    plan.write("plan")
    assert dict(zip(plan.facilities.id, plan.facilities["size"], strict=True)) == {"s0": "small", "s1": "large"}
    assert set(pd.read_csv("plan/runners_up.csv").site) <= {"s2", "s3"}
    keys = {"facilities.sizes": SIZES}
    assert evaluate(scenario, "plan", keys).value == plan.value == 33
    assert evaluate(scenario, SITES[:2].assign(size="Large"), keys).value == 38
    with pytest.raises(InputError, match=r"'s0' has none of facilities\.sizes.*small, large"):
        evaluate(scenario, SITES[:2], keys)


def test_a_misspelt_key_of_a_size_is_not_taken_for_a_column():
    with pytest.raises(InputError, match="Write capacity"):
        planned(sizes=[{"name": "small", "capacty": 3}])


def test_at_rate_0_the_least_difference_in_fixed_costs_comes_before_the_legs():
    plan = planned(sites=SITES.assign(fixed_cost=[1e6, 1e6, 1e6, 1e6 - 1]), rate=0)
    assert ids(plan) == ["s3"] and plan.value == 1e6 - 1
    assert planned(k=2, fixed_cost=5, rate=0).assignments.cost.sum() == 4


@pytest.mark.parametrize("seed", range(4))
def test_a_planners_own_rules_give_the_best_plan_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    rows, sites = scatter("c", 40, rng), scatter("s", 12, rng, price=rng.integers(1, 6, 12) * 1e6)
    costs = cdist(sites[["x", "y"]], rows[["x", "y"]])
    allowed = [
        own
        for own in map(list, combinations(range(12), 3))
        if pdist(sites.loc[own, ["x", "y"]]).min() >= 45 and sites.price[own].sum() <= 9e6
    ]
    plan = planned(rows, sites, k=3, rules=[Apart(km=45), Budgeted(most=9e6)])
    assert (
        plan.value == pytest.approx(min(costs[own].min(axis=0).sum() for own in allowed)) == pytest.approx(plan.bound)
    )
    for found in plan.solution.runners_up():
        for facility, site in zip(found.facility, found.site, strict=True):
            assert sorted([*np.delete(plan.solution.tiers[0].site, facility), site]) in allowed


def test_a_rule_holds_for_facilities_anywhere_and_on_aggregated_demand(rng):
    plan = planned(scatter("c", 1500, rng), None, k=4, rules=[Apart(km=60)], effort=0.2)
    assert pdist(plan.facilities[["x", "y"]]).min() >= 60


def test_a_rule_that_raises_is_named():
    with pytest.raises(InputError, match=r"The rule 'budgeted' failed: .* no column 'price'"):
        planned(k=2, rules=[Budgeted()])


def test_the_checks_pass_sound_rules_and_fail_one_that_forgets_the_sites_it_is_not_shown():
    class OneInEach(Rule):
        name = "forgetful"

        def counts(self, sites):
            for region in np.unique(sites["region"]):
                yield Count(sites["region"] == region, least=1)

    check_plugin(Apart)
    check_plugin(Budgeted(most=30))
    with pytest.raises(AssertionError, match="any_few_sites"):
        check_plugin(OneInEach)


def test_a_size_that_is_edited_in_a_plans_table_brings_its_own_figures(put):
    ROWS.to_csv("rows.csv", index=False)
    SITES.to_csv("sites.csv", index=False)
    scenario = put("s.toml", '[demand]\nfile = "rows.csv"\ncrs = "planar"\n[facilities]\nsites = "sites.csv"\nrate = 1')
    place("rows.csv", crs="planar", sites="sites.csv", sizes=SIZES, rate=1).write("plan")
    pd.read_csv("plan/facilities.csv").assign(size="large").to_csv("edited.csv", index=False)
    edited = evaluate(scenario, "edited.csv", {"facilities.sizes": SIZES})
    assert edited.value == 4 + 2 * 15 and list(edited.facilities.capacity) == [9, 9]


def test_a_rule_sees_the_fixed_cost_of_each_size():
    class Thrifty(Rule):
        name = "thrifty"

        def counts(self, sites):
            yield Count(np.ones(len(sites), bool), most=19, factor=sites["fixed_cost"])

    plan = planned(sizes=SIZES, rate=1, rules=[Thrifty()])
    assert list(plan.facilities["size"]) == ["large"] and plan.value == 15 + 30


@pytest.mark.parametrize(
    ("sizes", "said"),
    [
        ([{"name": "m"}, {"name": "M"}], "two sizes are named"),
        ([{"name": "m", "min_load": 1}], "Move it out of sizes"),
        ([{"name": "m", "speed_kmh": 40}], "would overrule them"),
        ([{"name": "m", "speed_khm": 40}], "Write speed_kmh"),
    ],
)
def test_a_size_that_could_not_act_as_written_is_refused(sizes, said):
    with pytest.raises(InputError, match=said):
        planned(k=2, sizes=sizes, cost={"model": "delivery", "speed_kmh": 50})


def test_a_start_may_have_other_sizes_and_sites_that_are_gone():
    before = planned(sizes=SIZES, rate=1)
    assert planned(sites=SITES[1:], k=2, start=before).value == 17
    assert planned(sizes=[{"name": "new", "fixed_cost": 1}], rate=1, start=before).value == 6


def test_too_few_plots_are_cured_by_a_lower_k():
    with pytest.raises(InfeasibleError, match=r"Set facilities\.k = 2"):
        planned(sites=SITES.assign(plot=list("aabb")), k=3, exclusive="plot")
