"""Columns that look as if they should act are named, and no others."""

import pandas as pd
import pytest

from facilityclust import CostModel, place

ROWS = pd.DataFrame({"id": list("abc"), "x": [0, 1, 9], "y": 0})
SITES = pd.DataFrame({"id": list("st"), "x": [0, 9], "y": 0})


class OwnRate(CostModel):
    name = "own_rate"

    def matrix(self, sites, points):
        return sites.distances(points) * sites["RATE"][:, None] + points["kg"]


def said(rows=ROWS, **keys):
    plan = place(rows, crs="planar", k=2, effort=0.01, **keys)
    return [notice for notice in plan.summary["notices"] if "no effect" in notice]


@pytest.mark.parametrize(
    ("column", "cure"),
    [
        ("Status", "facilities.open"),
        ("must_open", "facilities.open"),
        ("min_load", "facilities.min_load"),
        ("Min capacity", "facilities.min_load"),
        ("rate", "facilities.rate"),
        ("limit", "facilities.limit"),
        ("size", 'facilities.capacity = "size"'),
        ("max_capacity", 'facilities.capacity = "max_capacity"'),
        ("capacity_frozen", 'facilities.capacity = "capacity_frozen"'),
        ("Rent (€/yr)", 'facilities.fixed_cost = "Rent (€/yr)"'),
    ],
)
def test_a_sites_column_is_named_with_its_cure(column, cure):
    (notice,) = said(sites=SITES.assign(**{column: [1, 0]}))
    assert f"'{column}' has no effect" in notice and cure in notice


def test_existing_facilities_columns_are_named_though_new_ones_stand_anywhere():
    (notice,) = said(existing=SITES.assign(status=["open", "closed"]))
    assert "'status'" in notice and "count as open today" in notice


def test_amounts_are_named_while_each_row_counts_once():
    rows = ROWS.assign(population=[5, 6, 7], kg=3, order_id=[1, 2, 3], demand="high")
    (notice,) = said(rows)
    assert "'population', 'kg' have no effect" in notice and 'demand.weight = "population"' in notice
    assert said(rows, weight="kg") == said(rows, weight=False) == said(rows.assign(weight=2)) == []


def test_a_column_named_load_is_named_beside_a_weight():
    (notice,) = said(ROWS.assign(weight=2, load=3))
    assert 'demand.load = "load"' in notice


def test_a_second_capacity_is_named_until_the_key_chooses():
    sites = SITES.assign(capacity=5, capacity_kg=900, size=70)
    (notice,) = said(sites=sites)
    assert "the column 'capacity_kg' has" in notice
    assert said(sites=sites, capacity="capacity") == []


def test_columns_that_are_carried_along_or_blank_are_not_named():
    sites = SITES.assign(name="Plot", owner="Ann", state="TX", opening_hours="9-5", rent=None)
    assert said(ROWS.assign(status="active", size="L", zip=10001), sites=sites) == []


def test_columns_that_a_plugin_reads_are_not_named():
    (notice,) = said(ROWS.assign(kg=3), sites=SITES.assign(rate=2, limit=5), cost=OwnRate())
    assert "the column 'limit' has" in notice


def test_a_column_of_periods_is_named_only_if_it_has_several():
    assert not said(ROWS.assign(period="2027"), sites=SITES)
    assert said(ROWS.assign(period=["2027", "2027", "2028"]), sites=SITES)
