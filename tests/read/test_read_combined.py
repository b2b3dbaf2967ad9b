import pytest
from reading import problem_of, refusal, rows_of, save

ROWS = [("a", -1.5, 53.75, 1), ("b", 0.25, 51.5, 1)]


@pytest.mark.parametrize(
    ("header", "first", "second", "keys"),
    [
        ("lat, lon", "53.75, -1.5", "51.5,0.25", {}),
        ("LngLat", "[-1.5, 53.75]", "0.25 51.5", {}),
        ("Breite/Länge", "53,75; -1,5", "51,5 0,25", {}),
        ("GPS", "53°45'N 1°30'W", "51° 30' N, 0° 15' E", {}),
        ("Position", "W 1°30' N 53°45'", "E0.25 N51.5", {}),
        ("Coordinates", "(53.75, -1.5)", "(51.5, 0.25)", {"order": "lat,lon"}),
        ("where", "-1.5, 53.75", "0.25, 51.5", {"x": "where", "y": "where", "order": "lon,lat"}),
    ],
)
def test_one_column_may_hold_both_degrees(tmp_path, header, first, second, keys):
    assert rows_of(save(tmp_path, f"id\t{header}\na\t{first}\nb\t{second}\n"), **keys) == ROWS


def test_a_title_may_stand_over_such_a_column_and_a_cell_may_be_blank(tmp_path):
    demand = problem_of(save(tmp_path, 'Shops,2026\nid,"lat, lon"\na,"53.75, -1.5"\nb,\n')).demand
    assert list(demand.places.ids) == ["a", "b"]
    assert list(demand.unplaced["no position"]) == [1]


@pytest.mark.parametrize(
    ("text", "keys", "said"),
    [
        ("id;Coordinates\na;53.75, -1.5\n", {}, "Set demand.order"),
        ("id;lat lon\na;53.75, -1.5\nb;51.5, 0.25\nc;51,5\n", {}, "line 4: 'lat lon' is '51,5', which is not a pair"),
        ("id;lat lon\na;53.75, -1.5\n", {"crs": "EPSG:27700"}, "look like longitude and latitude"),
        ("id;GPS\na;33.5, -112.1\n", {"order": "lon,lat"}, "check demand.order and .crs"),
        ("id;lat;lon\na;53.75;-1.5\n", {"order": "lat,lon"}, "demand.order cannot act"),
    ],
)
def test_doubt_about_such_a_column_stops_the_run(tmp_path, text, keys, said):
    assert said in refusal(save(tmp_path, text), **keys)
