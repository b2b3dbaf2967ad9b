"""Supply chains on one line, where a unit of weight pays 1 for a unit of distance, worked by hand."""

from pathlib import Path

import pandas as pd
import pytest

import facilityclust
from facilityclust import InfeasibleError, InputError

YEARS = ["2027", "2028", "2029"]


def at(x, prefix, **columns):
    return pd.DataFrame({"id": [f"{prefix}{index}" for index in range(len(x))], "x": x, "y": 0, **columns})


def basket(x, **weights):
    return pd.DataFrame({"id": "c0", "x": x, "y": 0, "product": list(weights), "weight": list(weights.values())})


def place(demand, **keys):
    product = {"product": "product"} if "product" in demand else {}
    return facilityclust.place(demand, crs="planar", **({"rate": 1} | product | keys))


def over_years(x, weights, **keys):
    years = YEARS[: len(weights)]
    return place(at(x, "c", **dict(zip(years, weights, strict=True))), weight=years, **keys)


def paid(plan):
    assert sum(plan.summary["costs"].values()) == pytest.approx(plan.value)
    return pytest.approx({term: money for term, money in plan.summary["costs"].items() if money})


def timing(plan):
    return {each.id: (each.opens, each.closes) for each in plan.facilities.astype(object).fillna("").itertuples()}


def test_cheap_handling_draws_a_row_past_its_nearest_facility():
    plan = place(at([3, 10], "c", weight=[2, 0]), sites=at([0, 10], "s", unit_cost=[6, 1]), k=2)
    assert paid(plan) == {"serving": 14, "handling": 2}


@pytest.mark.parametrize("factor, costs", [(5, {"stock": 5 * (6 + 8)}), (40, {"stock": 400, "serving": 36})])
def test_stock_alone_decides_k(factor, costs):
    plan = place(at([0, 1], "c", weight=[36, 64]), sites=at([0, 1], "s"), stock={"factor": factor})
    assert paid(plan) == costs and plan.gap < 1e-6


def test_a_size_has_its_own_handling_opening_cost_and_products():
    sizes = [
        {"name": "manual", "unit_cost": 3, "opening_cost": 1},
        {"name": "robots", "unit_cost": 1, "opening_cost": 15},
        {"name": "shed", "unit_cost": 0, "capacity_cold": 0},
    ]
    plan = place(basket(0, dry=6, cold=4), sites=at([0], "s"), sizes=sizes)
    assert list(plan.facilities["size"]) == ["robots"] and paid(plan) == {"handling": 10, "opening": 15}


def test_a_forbidden_facility_pays_for_closing_and_a_locked_site_for_opening():
    keys = {"existing": at([0], "old"), "forbid": ["old0"], "open": ["s0"], "opening_cost": 7, "closing_cost": 5}
    assert paid(place(at([1], "c"), sites=at([3], "s"), **keys)) == {"serving": 2, "opening": 7, "closing": 5}


def test_a_facility_that_costs_more_to_close_than_to_keep_stays_idle():
    existing = at([0, 50], "old", closing_cost=[0, 9])
    plan = place(at([0], "c"), existing=existing, max_closures=1, sites=at([90], "s"), fixed_cost=4)
    assert list(plan.facilities.id) == ["old0", "old1"] and plan.bound == pytest.approx(8)


def test_each_product_takes_its_own_hub():
    hubs = [{"fixed_cost": 1, "sites": at([1, 5], "h", capacity_cold=[0, 9]), "rate": 0.5}]
    plan = place(basket(0, dry=6, cold=4), sites=at([0], "s"), k=1, hubs=hubs)
    assert plan.links.set_index("product").hub.to_dict() == {"dry": "h0", "cold": "h1"}
    assert paid(plan) == {"links": 0.5 * (6 + 4 * 5), "fixed": 2}


def test_a_product_named_like_a_unit_does_not_bound_the_others():
    plan = place(basket(0, boxes=2, crates=50), sites=at([0], "s", capacity_boxes=2), k=1)
    assert plan.summary["unserved"] == 0


def test_direct_lanes_use_up_the_plant_and_leave_k_alone():
    """p0 has room for c0, which is next door, and for 2 of c1's 5."""
    supply = {"file": at([0, 30], "p", capacity=[6, 9]), "rate": 0.1, "direct": True}
    plan = place(at([1, 10], "c", weight=[4, 5]), sites=at([10], "s"), k=1, supply=supply)
    assert plan.k == 1 and list(plan.assignments.facility) == ["p0", "s0"]
    assert paid(plan) == {"serving": 4, "links": 0.1 * (2 * 10 + 3 * 20)}


def test_a_depot_anywhere_stands_on_its_customers_while_the_plant_stays():
    supply = {"file": at([0], "p"), "rate": 0.1, "direct": True}
    plan = place(at([1, 20], "c", weight=[1, 5]), k=1, supply=supply)
    assert list(plan.facilities.x) == pytest.approx([20, 0], abs=1e-3) and plan.value == pytest.approx(11, rel=1e-3)


def test_a_closure_waits_until_the_demand_has_left():
    keys = {"existing": at([0], "old"), "max_closures": 1, "fixed_cost": 15, "closing_cost": 8, "opening_cost": 2}
    plan = over_years([0, 10], [[5, 1], [5, 4], [0, 4]], sites=at([10], "s"), horizon={"discount": 0.5}, **keys)
    assert timing(plan) == {"old0": ("", "2029"), "s0": ("2028", "")}
    late, later = 1 / 1.5, 1 / 1.5**2
    fixed = 15 * (1 + 2 * late + later)
    assert paid(plan) == {"serving": 10, "fixed": fixed, "opening": 2 * late, "closing": 8 * later}


def test_a_product_that_starts_later_opens_its_site_only_then():
    demand = basket(0, dry=1, cold=1).assign(**{"2027": [5, 0], "2028": [5, 3]})
    keys = {"existing": at([0], "old", capacity_cold=0, fixed_cost=0), "sites": at([0], "s", fixed_cost=9)}
    plan = place(demand, weight=YEARS[:2], horizon={}, min_load=2, **keys)
    assert timing(plan)["s0"] == ("2028", "") and paid(plan) == {"fixed": 9}
    assert list(plan.assignments.facility.isna()) == [False, True, False, False]


def test_today_is_supplied_from_the_plants_as_well_as_its_own_loads_allow():
    """Today old1 has both rows, and needs 3 more than p1 makes."""
    demand = at([0, 10], "c", weight=[4, 5], depot="old1")
    supply = {"file": at([0, 10], "p", capacity=6), "rate": 0.5}
    today = place(demand, current="depot", existing=at([0, 10], "old"), k=2, supply=supply).summary["baseline"]
    assert today["today"] == pytest.approx(40 + 0.5 * 3 * 10) and not today["notes"]["today"]


def test_a_plant_sends_no_product_that_it_does_not_make_even_with_no_load():
    demand = basket(0, dry=1, cold=1).assign(load=[1, 0])
    supply = {"file": at([0], "p", capacity_cold=0), "rate": 0.1, "direct": True}
    plan = place(demand, load="load", sites=at([7], "s"), k=1, supply=supply)
    assert list(plan.assignments.facility) == ["p0", "s0"]


@pytest.mark.parametrize("header", ["Capacity (cold)", "cold capacity", "CapacityCold", "capacity_cold_kg"])
def test_the_capacity_for_a_product_is_known_however_it_is_headed(header):
    plan = place(basket(0, dry=6, cold=4), sites=at([0, 5], "s", **{header: [0, 9]}), fixed_cost=1)
    assert paid(plan) == {"serving": 20, "fixed": 2}


@pytest.mark.parametrize(
    "when, keys, said",
    [
        (["Q4 2027", "Q1 2028"], {}, "show no order"),
        (["2027-05-01", "2029-05-01"], {"period_length": "1y"}, "no row between '2027' and '2029'"),
    ],
)
def test_a_horizon_needs_periods_that_follow_one_another(when, keys, said):
    with pytest.raises(InputError, match=said):
        place(at([0, 1], "c", when=when), period="when", horizon={}, k=1, **keys)


def test_an_edited_timing_is_costed_as_it_stands(put):
    put("demand.csv", "id,x,y,2027,2028\nc0,10,0,3,3\n")
    put("old.csv", "id,x,y\nold0,0,0\n")
    put("sites.csv", "id,x,y\ns0,10,0\n")
    put("plan.csv", "id,opens\nold0,\ns0,2028\n")
    scenario = put(
        "s.toml",
        'demand = { file = "demand.csv", crs = "planar", weight = ["2027", "2028"] }\nhorizon = {}\n'
        'facilities = { existing = "old.csv", sites = "sites.csv", rate = 1, opening_cost = 4 }\n',
    )
    assert paid(facilityclust.evaluate(scenario, "plan.csv")) == {"serving": 30, "opening": 4}
    Path("plan.csv").write_text("id,closes\nold0,\ns0,2028\n")
    with pytest.raises(InputError, match="'s0' is new, and a new facility stays"):
        facilityclust.evaluate(scenario, "plan.csv")


def test_too_little_of_a_product_is_named_with_its_year_and_the_amount():
    demand = basket(1, dry=5, cold=8).assign(**{"2027": [5, 6], "2028": [5, 9]})
    supply = {"file": at([4, 9], "p", capacity_cold=[3, 4])}
    with pytest.raises(InfeasibleError, match=r"'cold' is 9 in the period '2028'.* make 7 .* by 2 in all") as refusal:
        place(demand, weight=YEARS[:2], sites=at([0], "s"), k=1, supply=supply, horizon={})
    assert refusal.value.proved


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"sites": at([0], "s", capacity_cold=0)}, "no site of facilities handles it.* capacity_cold of 8"),
        ({"supply": {"file": at([4], "p", capacity=10)}}, "the plants make 10 in all.* by 3 in all"),
    ],
)
def test_too_little_room_is_refused_in_the_words_of_the_chain(keys, said):
    with pytest.raises(InfeasibleError, match=said):
        place(basket(1, dry=5, cold=8), **({"sites": at([0], "s"), "k": 1} | keys))


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"sites": at([0], "s", capacity_clod=3)}, "'capacity_clod' bounds the product 'clod'.*'cold'"),
        ({"sizes": [{"name": "a", "capacity_wet": 1}]}, "sizes: 'capacity_wet' bounds the product 'wet'"),
        ({"sites": at([0, 1], "s", unit_cost=[1, None])}, "'unit_cost' is blank, but other sites have a unit cost"),
        ({"sites": at([0], "s", opening_cost=-1)}, "an opening cost must be a finite number of 0 or more"),
        ({"supply": {"file": at([4], "s"), "direct": True}}, "the plant 's0' has the id of a site"),
        ({"horizon": {}}, r"\[horizon\] needs demand for each period"),
        ({"horizon": {}, "objective": "worst"}, 'objective = "worst" cannot act'),
        ({"closing_cost": 3}, "closing_cost has nothing to close"),
        ({"stock": {"factor": 1, "power": 2}}, "stock.power"),
        ({"unit_cost": 2, "rate": None}, "facilities.unit_cost is money"),
    ],
)
def test_bad_input_names_its_key_or_column(keys, said):
    with pytest.raises(InputError, match=said):
        place(basket(1, dry=5, cold=8), **({"sites": at([0], "s"), "k": 1} | keys))
