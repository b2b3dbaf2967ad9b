"""`where` and `join`, against pandas and against figures worked by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from reading import places_of, problem_of, refusal, rows_of, save

from facilityclust import InputError
from facilityclust.read.problem import read_problem
from facilityclust.runtime.progress import keeping
from facilityclust.scenario.load import scenario_of

PLACES = "id,lon,lat,type,town\na,8,50,Customer,Köln\nb,9,51,depot,Bonn\nc,10,52, customer ,Bonn\n"


@pytest.fixture
def places(tmp_path):
    return save(tmp_path, PLACES)


def join(folder, content, on="id", name="other.csv", **keys):
    return {"file": str(save(folder, content, name)), "on": on, **keys}


@pytest.mark.parametrize(
    "where, kept",
    [
        ({"TYPE": "customer"}, "ac"),
        ({"town": "KOLN"}, "a"),
        ({"town": ["Köln", "Bonn"], "type": "customer"}, "ac"),
        ({"lon": [9, 10.0]}, "bc"),
    ],
)
def test_where_keeps_the_rows_with_one_of_the_values_in_every_column(places, where, kept):
    assert "".join(places_of(places, where=where).ids) == kept


def test_where_takes_blanks_and_truth_values(tmp_path):
    path = save(tmp_path, "id,lon,lat,closed,active\na,8,50,,TRUE\nb,9,51,2020,TRUE\nc,9,52,,FALSE\n")
    assert list(places_of(path, where={"closed": "", "active": True}).ids) == ["a"]


def test_a_value_that_no_row_has_is_told(places):
    with keeping() as notices:
        assert list(places_of(places, where={"town": ["Köln", "Bon"]}).ids) == ["a"]
    assert "town = 'Bon'. Did you mean 'Bonn'?" in notices[0]


@pytest.mark.parametrize(
    "where, cause",
    [
        ({"type": "custmer"}, "type = 'custmer'. Did you mean"),
        ({"type": "depot", "town": "Köln"}, "type and town together"),
        ({"kind": "depot"}, "no column 'kind' for demand.where"),
    ],
)
def test_a_where_that_keeps_nothing_names_the_cause(places, where, cause):
    assert cause in refusal(places, where=where)


def test_a_row_that_where_leaves_out_may_be_faulty_and_the_others_keep_their_lines(tmp_path):
    path = save(tmp_path, "id,lon,lat,type,weight\nb,9,951,depot,x\na,8,50,shop,1\nc,8,51,shop,-2\n")
    assert "line 4: 'weight' is '-2'" in refusal(path, where={"type": "shop"})


@pytest.mark.parametrize("seed", range(5))
def test_joins_and_sums_agree_with_pandas(tmp_path, seed):
    rng = np.random.default_rng(seed)
    customers = pd.DataFrame({"no": rng.permutation(40), "lon": rng.random(40), "lat": 50 + rng.random(40)})
    customers["state"] = rng.choice(["TX", "OK", "KS"], 40)
    kilos = pd.DataFrame({"article": list("aabb"), "size": list("SLSL"), "kg": rng.integers(1, 99, 4)})
    orders = kilos[["article", "size"]].sample(300, replace=True, random_state=seed)
    orders["id"] = rng.integers(35, size=300)
    joins = [
        join(tmp_path, customers.to_csv(index=False), {"here": "id", "there": "no"}),
        join(tmp_path, kilos.to_csv(index=False), ["article", "size"], "kilos.csv"),
    ]
    found = rows_of(orders, join=joins, where={"state": ["TX", "KS"], "size": "L"}, weight="kg", repeats="sum")
    lines = orders.merge(customers, left_on="id", right_on="no").merge(kilos).query("state != 'OK' and size == 'L'")
    expected = lines.groupby(["id", "lon", "lat"]).kg.sum()
    assert sorted((int(name), *rest) for name, *rest in found) == [(*key, kg) for key, kg in expected.items()]


def test_ids_match_despite_case_spaces_and_the_zeros_that_a_spreadsheet_drops(tmp_path):
    path = save(tmp_path, "id,lon,lat\n007,8,50\nk1,9,51\nK2,9,52\nk2,9,53\n")
    other = join(tmp_path, "id,weight\n K1 ,2\n7,1\nk2,4\nK2,3\n")
    assert list(places_of(path, join=other).weight) == [1, 2, 3, 4]


def test_each_table_keeps_its_own_decimal_mark(tmp_path):
    path = save(tmp_path, "id,lon,lat,kg\na,8,50,1.200\nb,9,51,3.000\n")
    other = join(tmp_path, "id;m3;note\na;1.500;0,5\nb;2.000;0,25\n")
    found = places_of(path, join=other, weight="kg", load="m3")
    assert list(found.weight) == [1.2, 3]
    assert list(found.load) == [1500, 2000]


def test_a_fault_in_a_joined_cell_is_named_in_its_own_file_and_an_unused_row_may_have_one(places, tmp_path):
    assert "other.csv, line 2: 'weight' is '-1'" in refusal(places, join=join(tmp_path, "id,weight\nc,-1\na,1\nb,2\n"))
    with keeping() as notices:
        found = places_of(places, join=join(tmp_path, "id,weight\nc,3\na,1\nb,2\nTotal,six\n"))
    assert list(found.weight) == [1, 2, 3]
    assert "1 of its 4 rows: 'Total'" in notices[0]


def test_a_join_that_would_drop_rows_stops_with_their_ids(places, tmp_path):
    message = refusal(places, join=join(tmp_path, "id,weight\nb,2\n"))
    assert "d.csv, line 2" in message
    assert "no row for the id 'a', 'c'" in message


def test_a_join_that_would_multiply_rows_stops_with_their_ids(places, tmp_path):
    message = refusal(places, join=join(tmp_path, "id,weight\na,1\nb,2\nb ,3\nc,4\nz,5\nz,6\n"))
    assert "several rows for the id 'b', so demand.join would multiply" in message


def test_a_blank_id_matches_nothing(tmp_path):
    path = save(tmp_path, "lon,lat,code\n8,50,a\n9,51,\n")
    assert "the code a blank" in refusal(path, join=join(tmp_path, "code,weight\na,1\n,2\n", "code"))


def test_a_join_chooses_among_its_own_rows(places, tmp_path):
    other = join(tmp_path, "id,year,weight\na,2026,9\na,2027,1\nb,2027,2\nc,2027,3\n", where={"year": 2027})
    assert list(places_of(places, join=other).weight) == [1, 2, 3]


def test_blank_stands_in_for_a_missing_partner_unless_the_join_says_otherwise(places, tmp_path):
    other = join(tmp_path, "id,weight\nb,2\n")
    with keeping() as notices:
        assert list(places_of(places, join=other, blank=5).weight) == [5, 2, 5]
    assert "'a', 'c'" in notices[0]
    assert "'a', 'c'" in refusal(places, join=other | {"optional": False}, blank=5)


def test_a_join_that_matches_nothing_stops_though_partners_are_optional(places, tmp_path):
    assert "demand.join.on" in refusal(places, join=join(tmp_path, "id,weight\nz,2\n"), blank=1)


def test_a_column_that_both_tables_have_is_kept_twice(places, tmp_path):
    found = places_of(places, join=join(tmp_path, "id,Town\na,X\nb,Y\nc,Z\n"))
    assert list(found["town"]) == ["Köln", "Bonn", "Bonn"]
    assert list(found["other.Town"]) == ["X", "Y", "Z"]


def test_a_misspelt_where_is_not_blamed_on_the_join(places, tmp_path):
    other = join(tmp_path, "id,weight\na,1\nc,3\n")
    assert "Did you mean 'type'?" in refusal(places, join=other, where={"typ": "customer"})


def test_a_table_takes_the_shapes_of_a_joined_layer_only_if_it_has_no_positions(places, tmp_path):
    layer = gpd.GeoDataFrame({"id": list("cba")}, geometry=shapely.points([3, 2, 1], 40), crs=4326)
    layer.to_file(tmp_path / "layer.gpkg")
    other = {"file": str(tmp_path / "layer.gpkg"), "on": "id"}
    assert list(places_of(places, join=other).x) == [8, 9, 10]
    orders = save(tmp_path, "id,weight\nb,1\nq,2\na,3\n", "orders.csv")
    np.testing.assert_array_equal(places_of(orders, join=other | {"optional": True}).x, [2, np.nan, 1])


def test_sites_and_land_are_prepared_as_the_demand_is(places, tmp_path):
    rents = join(tmp_path, "id,fixed_cost\nb,70\n")
    level = problem_of(places, sites={"file": str(places), "where": {"type": "depot"}, "join": rents}).levels[0]
    assert list(level.sites.ids) == ["b"]
    assert list(level.sites["fixed_cost"]) == [70]
    zones = save(tmp_path, 'zone,wkt\nin,"POLYGON((0 0,1 0,1 1,0 0))"\nout,"POLYGON((5 5,6 5,6 6,5 5))"\n', "z.csv")
    within = {"file": zones, "where": {"zone": "in"}}
    problem = read_problem(scenario_of({"demand": {"file": places}, "facilities": {"within": within}}, "s"))
    assert list(problem.levels[0].land.admits(np.array([0.9, 5.9]), np.array([0.1, 5.1]))) == [True, False]


def test_a_joined_file_counts_among_the_inputs(places, tmp_path):
    assert tmp_path / "other.csv" in problem_of(places, join=join(tmp_path, "id,n\na,1\nb,1\nc,1\n")).inputs


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"file": "o.csv"}, "demand.join.on is missing"),
        ({"file": "o.csv", "on": "id", "shet": "A"}, "demand.join.shet is not a known key. Did you mean 'sheet'?"),
        ({"file": "o.csv", "on": {"here": ["a", "b"], "there": "a"}}, "here has 2 columns and there has 1"),
        ([{"file": "o.csv", "on": "id"}, {"on": "id"}], r"demand.join\[1\].file is missing"),
    ],
)
def test_a_faulty_join_names_its_key(places, keys, cause):
    with pytest.raises(InputError, match=cause):
        problem_of(places, join=keys)


def test_blank_acts_before_scale_and_scale_before_trips(tmp_path):
    path = save(tmp_path, "lon,lat,kg\n8,50,\n9,51,30\n")
    found = places_of(path, load="kg", blank=4, scale=2, vehicle_capacity=25)
    assert list(found.load) == [8, 60]
    assert list(found.weight) == [1, 3]
    assert "demand.blank = 0" in refusal(path, load="kg")


def test_an_id_has_a_row_for_each_product(tmp_path):
    path = save(tmp_path, "id,lon,lat,weight,family\na,8,50,1,dry\na,8,50,2,cold\na,8,50,4,Dry \n")
    assert list(places_of(path, product="family", repeats="sum").weight) == [5, 2]
    assert "line 4: 'id' is 'a', which repeats the id on line 2 for the same product" in refusal(path, product="family")


def test_a_customers_own_figure_is_not_summed_over_its_lines(tmp_path):
    lines = save(tmp_path, "customer,kg\na,1\na,2\n")
    places = save(tmp_path, "ID,lon,lat,people\na,8,50,100\n", "places.csv")
    join = {"file": places, "on": {"here": "customer", "there": "ID"}}
    for ids in "customer", "ID":
        assert "once for each line" in refusal(lines, join=join, id=ids, repeats="sum", weight="people")
    assert "d.csv, line 3" in refusal(lines, join=join, id="ID")


def test_rows_that_are_left_over_are_told_with_their_share(tmp_path, caplog):
    caplog.set_level("INFO", "facilityclust")
    join = {"file": save(tmp_path, "id,kg\na,1\nbx,3\n", "kg.csv"), "on": "id"}
    places_of(save(tmp_path, "id,lon,lat\na,8,50\nb,9,50\n"), join=join, weight="kg", blank=0)
    assert "'bx'. They hold 75% of its 'kg'." in caplog.text


def test_where_takes_a_date_for_a_column_of_times():
    rows = pd.DataFrame({"lon": [8, 9], "lat": 50, "day": pd.to_datetime(["2027-01-01", "2027-01-02"])})
    assert list(places_of(rows, where={"day": "2027-01-02"}).x) == [9]
