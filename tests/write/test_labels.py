"""Results that need no join: names, weights, positions, and what a facility is near."""

import pandas as pd
import pytest

from facilityclust import InputError, evaluate, place

ROWS = pd.DataFrame(
    {"lon": [21.0, 21.1, 19.94], "lat": [52.23, 52.3, 50.06], "kg": [9, 1, 4], "m3": [1, 2, 3]},
)


def test_assignments_repeat_what_a_planner_knows_a_row_by():
    rows = ROWS.assign(**{"Customer_ID": ["K7", "K8", "K9"], "Customer Name": ["Mill", "Barn", "Kiln"], "Phone ID": 1})
    plan = place(rows, weight="kg", load="m3", k=2)
    columns = ["x", "y", "weight", "load", "Customer_ID", "name"]
    assert plan.assignments[columns].to_numpy().tolist() == rows.iloc[:, :6].to_numpy().tolist()
    assert "Phone ID" not in plan.assignments
    assert 'demand.id = "Customer_ID"' in " ".join(plan.summary["notices"])


def test_a_facility_anywhere_is_near_a_named_row_or_else_a_town():
    def near(rows, **keys):
        return place(rows, weight="kg", k=2, **keys).facilities.sort_values("x").get("near")

    assert list(near(ROWS)) == ["Kraków", "Warsaw"]
    assert list(near(ROWS.assign(name=[" ", "Barn", "Kiln"]))) == ["Kiln", "Barn"]
    assert list(near(ROWS.assign(name=["", "", "Kiln"]))) == ["Kiln", "Warsaw"]
    assert near(ROWS, sites="demand") is None
    assert near(ROWS.rename(columns={"lon": "x", "lat": "y"}), crs="planar") is None


def test_chained_plans_keep_their_columns():
    sites = ROWS[["lon", "lat"]].assign(id=["a", "b", "c"], load=7, owner="us")
    headers = []
    for _ in range(3):
        sites = place(ROWS, k=2, sites={"file": sites, "crs": "EPSG:4326"}).facilities
        headers.append(list(sites))
    assert headers[0] == headers[2] and list(sites.site_load) == [7, 7]


def test_evaluate_takes_a_frame_with_the_keywords_of_place(example):
    plan = place(ROWS, weight="kg", k=2, cost="delivery")
    assert evaluate(ROWS, plan, weight="kg", cost="delivery").value == pytest.approx(plan.value)
    assert list(evaluate(ROWS, plan).facilities) == list(plan.facilities)
    with pytest.raises(InputError, match="Do not mix"):
        evaluate(example, plan, weight="kg")


def test_edited_assignments_are_matched_by_product_in_any_order(tmp_path):
    rows = pd.DataFrame({"id": "a", "x": [0, 6], "y": 0, "family": ["dry", "cold"], "weight": [1, 10]})
    keys = {"crs": "planar", "product": "family", "sites": pd.DataFrame({"id": ["s", "t"], "x": [1, 5], "y": 0})}
    place(rows, k=2, **keys).write(tmp_path)
    lines = pd.read_csv(tmp_path / "assignments.csv")[::-1]
    lines["facility"] = lines["product"].map({"cold": "s", "dry": "t"})
    lines.to_csv(tmp_path / "assignments.csv", index=False)
    assert evaluate(rows, tmp_path, **keys).value == 10 * 5 + 1 * 5
