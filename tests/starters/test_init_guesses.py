"""The reading keys that `init` writes from what it sees."""

import tomllib
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from facilityclust import run

PLACES = pd.DataFrame({"ID": ["a", "b", "d"], "lon": [8, 9, 10], "lat": 50, "Type": ["Customer", "Customer", "Depot"]})


@pytest.fixture
def init(cli):
    def call(file, *flags):
        said = cli("init", file, *flags).output
        weights = run("scenario.toml", {"facilities.k": 1}).assignments.set_index("id").weight.to_dict()
        return tomllib.loads(Path("scenario.toml").read_text("utf-8")), weights, said

    return call


def workbook(**sheets):
    with pd.ExcelWriter("book.xlsx") as book:
        for name, sheet in sheets.items():
            sheet.to_excel(book, sheet_name=name, index=False)
    return "book.xlsx"


def test_order_lines_with_zip_codes(init, put):
    lines = "Order ID,Customer,Ship-to ZIP,Weight (kg)\n1,K1,2108,5\n2,K2,60601,1\n3,K1,2108,2\n"
    keys, weights, said = init(put("lines.csv", lines))
    assert weights == {"K1": 7, "K2": 1}
    assert keys["demand"]["locate"] == {"postcode": "Ship-to ZIP", "country": "US"}
    assert keys["units"] == {"load": "kg"}
    assert "taken to be US" in said


def test_a_network_workbook_is_joined_and_its_depots_are_left_out(init):
    _, weights, said = init(workbook(Places=PLACES, Volumes=pd.DataFrame({"Customer": ["b", "a"], "Tonnes": [5, 2]})))
    assert weights == {"a": 2, "b": 5}
    assert "facilities.sites" in said


def test_order_lines_take_their_places_from_another_sheet(init):
    orders = pd.DataFrame({"Order No": [1, 2, 3], "Customer": ["a", "b", "a"], "Kg": [1, 2, 4]})
    notes = pd.DataFrame({"About": ["Exported in May"]})
    keys, weights, _ = init(workbook(Notes=notes, Orders=orders, Customers=PLACES[:2], Depots=PLACES[2:]))
    assert weights == {"a": 5, "b": 2}
    assert keys["demand"]["join"]["sheet"] == "Customers"


def test_shapes_get_a_spacing(init):
    gpd.GeoDataFrame(geometry=[shapely.box(5e5, 5.6e6, 5e5 + 100, 5.6e6 + 100)], crs=32632).to_file("a.gpkg")
    keys, weights, _ = init("a.gpkg")
    assert keys["demand"]["spacing_m"] == 1
    assert sum(weights.values()) == pytest.approx(0.01, rel=0.01)


def test_a_table_of_costs_is_planned_on(init, put):
    keys, weights, _ = init(put("km.csv", ",Ash,Elm\nAsh,0,31\nElm,31,0\n"))
    assert keys["cost"] == {"model": "matrix", "file": "km.csv"} and list(weights) == ["Ash", "Elm"]


def test_a_key_that_is_given_stays(init, put):
    file = put("d.csv", "Customer,lon,lat,kg\na,8,50,1\na,8,50,3\n")
    _, weights, _ = init(file, "--set", "demand.id=Customer", "--set", "demand.repeats=share")
    assert weights == {"a": 0.5}


def test_the_country_of_postcodes_is_not_guessed(cli, put):
    assert "which country" in cli("init", put("d.csv", "PLZ,kg\n10115,1\n60311,2\n"), code=2).output
    assert not Path("scenario.toml").exists()


@pytest.mark.parametrize(
    ("towns", "country"),
    [
        ("Amsterdam Brussels Berlin Madrid Rotterdam Munich Copenhagen", None),
        ("London Manchester Leeds Bristol Glasgow Liverpool Toronto Sydney", None),
        ("Warszawa Kraków Gdańsk Poznań", "PL"),
        ("Chicago Seattle Denver Phoenix Birmingham", "US"),
    ],
)
def test_a_country_is_set_only_if_the_towns_show_it(init, put, towns, country):
    keys, _, _ = init(put("d.csv", "City,weight\n" + "".join(f"{town},1\n" for town in towns.split())))
    assert keys["demand"]["locate"].get("country") == country


def test_lines_are_weighed_by_their_own_amounts(init):
    orders = pd.DataFrame({"Customer": ["a", "b", "a"], "Kg": [1, 2, 4]})
    assert init(workbook(Orders=orders, Places=PLACES[:2].assign(Weight=100)))[1] == {"a": 5, "b": 2}


def test_a_construction_site_is_a_customer(init, put):
    rows = PLACES.assign(Type=["Store", "Construction site", "Depot"])
    assert list(init(put("d.csv", rows.to_csv(index=False)))[1]) == ["a", "b"]


def test_a_customer_is_at_one_place_by_its_whole_address(init, put):
    assert init(put("d.csv", "Customer,ZIP,Kg\na,75201,1\na,75201-1234,2\nb,2108,4\n"))[1] == {"a": 3, "b": 4}
    Path("scenario.toml").unlink()
    _, weights, said = init(put("d.csv", "Store,City,State,Kg\n1,Portland,OR,1\n1,Portland,ME,-2\n2,Chicago,IL,1\n"))
    assert len(weights) == 3 and "several places" in said and "below 0" in said
