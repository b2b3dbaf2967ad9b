"""Rules that go by a site's id or columns, where new facilities stand anywhere."""

import numpy as np
import pandas as pd
import pytest

from facilityclust import CostModel, InputError, evaluate, place

SQUARE = np.array([[0, 0], [0, 2], [2, 0], [2, 2]])
ROWS = pd.DataFrame(np.vstack([SQUARE, np.add(SQUARE, [100, 0])]), columns=["x", "y"]).assign(weight=[1] * 4 + [3] * 4)
"""Two squares, each best served from its centre, which is on no row."""
HALF_DIAGONAL = 2**0.5
SIZES = [{"name": "small", "capacity": 4, "fixed_cost": 10}, {"name": "large", "capacity": 12, "fixed_cost": 15}]


def planned(rows=ROWS, **keys):
    return place(rows, crs="planar", effort=0.1, **keys)


class Masts(CostModel):
    name = "masts"

    def matrix(self, sites, points):
        return sites.distances(points) / sites["height"][:, None]


def test_each_facility_takes_its_size_and_moves_off_the_rows():
    plan = planned(sizes=SIZES, rate=1)
    found = plan.facilities.sort_values("x")
    assert sorted(found.id) == ["1", "2"] and list(found["size"]) == ["small", "large"]
    assert found[["x", "y"]].to_numpy() == pytest.approx(np.array([[1, 1], [101, 1]]), abs=1e-3)
    assert plan.value == pytest.approx(25 + 16 * HALF_DIAGONAL) and plan.bound is None
    assert not plan.solution.runners_up()


def test_a_facility_moves_under_the_cost_of_its_own_size():
    sizes = [{"name": "low", "height": 1, "fixed_cost": 1}, {"name": "tall", "height": 2, "fixed_cost": 6}]
    plan = planned(k=2, sizes=sizes, rate=1, cost=Masts())
    assert list(plan.facilities.sort_values("x")["size"]) == ["low", "tall"]
    assert plan.value == pytest.approx(7 + (4 + 12 / 2) * HALF_DIAGONAL, rel=1e-4)


def test_a_limit_is_kept_from_between_the_rows():
    plan = planned(ROWS[:4], k=1, limit=1.5, sizes=SIZES, rate=1)
    assert plan.assignments.cost.max() <= 1.5


def test_a_facility_serves_rows_of_one_kind():
    plan = planned(ROWS.assign(goods=["dry", "cold"] * 4), k=2, match="goods")
    served = plan.assignments.facility.map(plan.facilities.set_index("id").goods)
    assert list(served) == ["dry", "cold"] * 4


def test_a_row_goes_to_the_existing_facility_that_it_names_and_that_one_stays():
    existing = pd.DataFrame({"id": ["old"], "x": [50], "y": [0]})
    plan = planned(ROWS.assign(must=["old", *[None] * 7]), k=3, existing=existing, max_closures=1, assign="must")
    assert sorted(plan.facilities.id) == ["new-1", "new-2", "old"] and plan.assignments.facility[0] == "old"
    assert plan.facilities.set_index("id").x["old"] == 50


@pytest.mark.parametrize("keys", [{"open": "1"}, {"assign": "must"}, {"exclusive": "plot"}], ids=str)
def test_a_starting_position_has_no_name(keys):
    with pytest.raises(InputError, match="sites"):
        planned(ROWS.assign(must="1"), sizes=SIZES, rate=1, **keys)


def test_a_stored_plan_keeps_its_sizes_and_is_a_start(put):
    ROWS.to_csv("rows.csv", index=False)
    scenario = put("s.toml", '[demand]\nfile = "rows.csv"\ncrs = "planar"\n[facilities]\nrate = 1')
    plan = planned("rows.csv", sizes=SIZES, rate=1)
    plan.write("plan")
    assert evaluate(scenario, "plan", {"facilities.sizes": SIZES}).value == pytest.approx(plan.value)
    dearer = [size | {"fixed_cost": 2 * size["fixed_cost"]} for size in SIZES]
    assert evaluate(scenario, "plan", {"facilities.sizes": dearer}).value == pytest.approx(plan.value + 25)
    typed = pd.DataFrame({"x": [1, 101], "y": 1, "size": "large"})
    assert evaluate(scenario, typed, {"facilities.sizes": SIZES}).value == pytest.approx(30 + 16 * HALF_DIAGONAL)
    assert planned("rows.csv", sizes=SIZES, rate=1, start="plan").value <= plan.value * (1 + 1e-9)


def test_hubs_take_sizes_too():
    plan = planned(k=2, rate=1, hubs=[{"rate": 0.4, "sizes": SIZES}])
    assert sorted(plan.facilities.query("level == 2")["size"]) == ["large", "small"]
    assert plan.value == pytest.approx(25 + 16 * HALF_DIAGONAL, rel=1e-3)


def test_a_promise_to_other_places_draws_a_facility_to_them():
    road = pd.DataFrame({"x": [50], "y": [40]})
    for keys in {}, {"sizes": [{"name": "only"}]}:
        plan = planned(k=3, service=[{"limit": 1, "demand": road}], **keys)
        assert plan.summary["service"][0]["share"] == 1 and plan.value == pytest.approx(16 * HALF_DIAGONAL, rel=1e-3)


def test_a_back_up_may_stand_beside_the_first():
    assert planned(service=[{"limit": 1.5, "times": 2}]).k == 4


@pytest.mark.parametrize("keys", [{"sizes": [{"name": "only"}]}, {"match": "side"}], ids=["sizes", "match"])
def test_a_rule_that_does_not_bind_takes_no_more_facilities(keys):
    assert planned(ROWS.assign(side=["W"] * 4 + ["E"] * 4), limit=1.5, **keys).k == 2


def test_a_plan_from_before_a_rule_is_a_start_but_cannot_be_evaluated(put):
    rows = ROWS.assign(side=["W"] * 4 + ["E"] * 4)
    rows.to_csv("rows.csv", index=False)
    before = planned(rows, k=2)
    assert planned(rows, k=2, match="side", start=before).value == pytest.approx(before.value)
    assert planned(rows, sizes=SIZES, rate=1, start=before).value == pytest.approx(25 + before.value)
    scenario = put("s.toml", '[demand]\nfile = "rows.csv"\ncrs = "planar"\n[facilities]\nmatch = "side"')
    with pytest.raises(InputError, match="has no column 'side'"):
        evaluate(scenario, before)
