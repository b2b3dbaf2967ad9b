"""Rows placed by postcode and town, against positions from an atlas."""

import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from pyproj import Geod, Transformer
from reading import problem_of, refusal, save

from facilityclust import InputError, place
from facilityclust.atlas import download

BOSTON = (-71.07, 42.36)
CHICAGO = (-87.62, 41.89)
ZIP = {"postcode": "zip", "country": "US"}
TOWN = {"town": "town", "region": "region", "country": "country"}


@pytest.fixture(autouse=True)
def geonames(monkeypatch, tmp_path):
    """A server in GeoNames' place, with the files that a test gives it and a list of the requests that it gets."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.requestline + str(self.headers))
            content = server.files.get(self.path.rpartition("/")[2])
            self.send_response(404 if content is None else 200)
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {}
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(download, "POSTAL_FILES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "atlas_folder", lambda: tmp_path / "atlas")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def postal(country, *places):
    lines = (
        f"{country}\t{code}\t{town}\t{region}\t{region[:2].upper()}\t\t00\t{town}-{region}\t1\t{lat}\t{lon}\t4\n"
        for code, town, region, lon, lat in places
    )
    return "".join(lines)


def zipped(name, text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("readme.txt", "About these files")
        archive.writestr(name, text)
    return content.getvalue()


def assignments(rows, locate, **keys):
    return place(pd.DataFrame(rows), locate=locate, k=1, effort=0.01, **keys).assignments


def km_from(rows, position):
    return Geod(ellps="WGS84").inv(rows.x, rows.y, *(np.full(len(rows), each) for each in position))[2] / 1000


def test_a_zip_code_is_found_however_a_spreadsheet_left_it():
    spellings = ["02108", "2108", "2108.0", " 02108 ", "02108-1234", "2108-1234", "021081234", "21081234", "02108 1234"]
    rows = assignments({"zip": [*spellings, "US-02108"]}, ZIP)
    assert set(rows.located_by) == {"postcode"} and km_from(rows, BOSTON).max() < 2
    assert km_from(assignments({"zip": [2108.0, 21081234.0]}, ZIP), BOSTON).max() < 2


def test_a_row_that_is_not_found_stays_with_its_reason_and_is_counted():
    rows = pd.DataFrame({"zip": ["60601", "99999", "", "09001", "N/A"], "weight": [6, 1, 1, 1, 1]})
    plan = place(rows, locate=ZIP, k=1)
    unknown = "no position: the postcode is unknown"
    assert list(plan.assignments.note.fillna("")) == ["", unknown, "no position", unknown, "no position"]
    said = " ".join(plan.summary["notices"])
    assert "1 row located by postcode (60% of the weight), 4 rows not found (40% of the weight)" in said
    assert "'99999'; '09001'" in said


def test_prefixes_of_three_digits_are_not_put_in_puerto_rico():
    assert "no row has more than three digits" in refusal(pd.DataFrame({"zip": ["606", "100"]}), locate=ZIP)
    assert km_from(assignments({"zip": ["901"]}, ZIP), (-66.1, 18.47))[0] < 5


@pytest.mark.parametrize(
    ("town", "region", "country", "position"),
    [
        ("Portland", "Maine", "USA", (-70.26, 43.66)),
        ("portland", "or", "United States", (-122.68, 45.52)),
        ("Saint Louis", "MO", "US", (-90.2, 38.63)),
        ("New York", "NY", "US", (-74.0, 40.71)),
        ("Houston", "", "US", (-95.36, 29.76)),
        ("Paris, TX", "", "US", (-95.56, 33.66)),
        ("Paris, France", "", "", (2.35, 48.85)),
        ("Springfield", "IL", "", (-89.64, 39.8)),
        ("Perth", "TAS", "AU", (147.17, -41.57)),
        ("London", "Ontario", "Canada", (-81.23, 42.98)),
        ("London", "", "UK", (-0.13, 51.51)),
        ("LODZ", "", "Polska", (19.47, 51.77)),
        ("Muenchen", "Bayern", "Deutschland", (11.58, 48.14)),
        ("Wien", "", "AUT", (16.37, 48.21)),
        ("Windhoek", "", "NA", (17.08, -22.56)),
        ("東京", "", "日本", (139.69, 35.69)),
        ("Gackle", "North Dakota", "US", (-99.14, 46.63)),
    ],
)
def test_a_town_is_found_by_any_usual_spelling(town, region, country, position):
    rows = assignments({"town": [town], "region": [region], "country": [country]}, TOWN)
    assert rows.located_by[0] == "town" and km_from(rows, position)[0] < 15


@pytest.mark.parametrize(
    ("town", "region", "country", "reason"),
    [
        ("Springfield", "", "US", "several towns"),
        ("Portland", "", "US", "several towns"),
        ("Birmingham", "", "", "several towns"),
        ("Houston", "Misisipi", "US", "no such town"),
        ("Chicago", "TX", "US", "no such town"),
        ("Toronto", "ON", "US", "no such town"),
        ("?", "", "", "no such town"),
        ("1", "", "", "no such town"),
        ("Chicago", "", "Atlantis", "country is unknown"),
    ],
)
def test_no_town_is_guessed(town, region, country, reason):
    rows = assignments({"town": ["Chicago", town], "region": ["IL", region], "country": ["US", country]}, TOWN)
    assert pd.isna(rows.located_by[1]) and reason in rows.note[1]


@pytest.mark.parametrize(
    ("country", "listed", "written"),
    [
        ("DE", "01067", ["1067", "D-01067", "01067"]),
        ("GB", "LS1", ["LS1 4AP", "ls14ap", "LS1"]),
        ("CA", "K1A", ["K1A 0B1"]),
        ("NL", "1011", ["1011 AB", "NL-1011AB"]),
        ("SE", "111 22", ["11122", "SE-111 22"]),
        ("PL", "00-950", ["00950", "00-950"]),
        ("BR", "01000-000", ["01000-123", "1000123"]),
        ("LU", "L-1111", ["1111", "L-1111"]),
    ],
)
def test_a_postcode_matches_the_part_that_the_list_has(tmp_path, country, listed, written):
    lines = postal(country, (listed, "A", "R", 10, 50), (listed, "B", "R", 12, 52), ("77777", "C", "R", 1, 1))
    rows = assignments({"code": written}, {"postcode": "code", "gazetteer": str(save(tmp_path, lines, "list.txt"))})
    assert rows[["x", "y"]].to_numpy().tolist() == [[11, 51]] * len(written)


def test_a_postal_file_tells_towns_apart_by_regions_that_only_it_knows(tmp_path):
    places = ("45127", "Essen", "Nordrhein-Westfalen", 7.01, 51.46), ("49632", "Essen", "Niedersachsen", 7.93, 52.72)
    file = save(tmp_path, zipped("DE.txt", postal("DE", *places)), "DE.zip")
    rows = {"town": "Essen", "region": ["Niedersachsen", "NO", ""], "country": "DE"}
    assert list(assignments(rows, TOWN | {"gazetteer": str(file)}).x.fillna(0)) == [7.93, 7.01, 0]


def test_a_town_keeps_its_other_names_in_a_region_of_a_postal_file(tmp_path):
    file = save(
        tmp_path, postal("DE", ("80331", "München", "Bayern", 11.57, 48.14), ("1", "A", "Saar", 7, 49)), "l.txt"
    )
    rows = assignments(
        {"town": "Munich", "region": ["Bayern", "Saar"], "country": "DE"}, TOWN | {"gazetteer": str(file)}
    )
    assert list(rows.located_by.fillna("")) == ["town", ""]


def test_a_code_of_another_country_is_not_found(tmp_path):
    locate = {"postcode": "code", "gazetteer": str(save(tmp_path, postal("DE", ("01067", "A", "R", 13, 51)), "l.txt"))}
    assert list(assignments({"code": ["D-1067", "A-1067"]}, locate).located_by.fillna("")) == ["postcode", ""]


def test_a_postcode_outside_its_region_is_named():
    rows = pd.DataFrame({"zip": ["60601", "606"], "town": "Chicago", "region": ["Illinois", "IL"]})
    notices = place(rows, locate=ZIP | {"town": "town", "region": "region"}, k=1).summary["notices"]
    assert any("row 2: 'zip' is '606', which is not in its 'region'" in notice for notice in notices)


def test_another_file_is_not_taken_for_a_postal_one(tmp_path):
    locate = {"postcode": "zip", "gazetteer": str(save(tmp_path, "zip,lat,lon\n1,50,8\n"))}
    assert "is no postal file" in refusal(pd.DataFrame({"zip": [1]}), locate=locate)


def test_other_postcodes_are_fetched_once_and_no_row_is_sent(geonames):
    geonames.files["DE.zip"] = zipped("DE.txt", postal("DE", ("40999", "Ort", "Land", 6.78, 51.22)))
    rows = pd.DataFrame({"zip": ["40999", "60601"], "land": ["DE", "US"]})
    first, second = (place(rows, locate={"postcode": "zip", "country": "land"}, k=1) for _ in range(2))
    assert list(second.assignments.located_by) == ["postcode"] * 2 and second.assignments.x[0] == 6.78
    [request] = geonames.requests
    assert "/DE.zip" in request and "40999" not in request.partition("Host")[0]
    assert ["Fetched" in " ".join(plan.summary["notices"]) for plan in (first, second)] == [True, False]


def test_without_the_server_only_towns_can_stand_in(monkeypatch):
    rows = {"zip": ["40210"], "town": ["Düsseldorf"]}
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setattr(download, "POSTAL_FILES", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        assert "demand.locate.gazetteer" in refusal(pd.DataFrame(rows), locate=ZIP | {"country": "DE"})
        assert assignments(rows, ZIP | {"country": "DE", "town": "town"}).located_by[0] == "town"


def test_a_page_in_place_of_the_file_is_not_kept(geonames, tmp_path):
    geonames.files["DE.zip"] = b"<html>Please log in</html>"
    assert "could not be fetched" in refusal(pd.DataFrame({"zip": ["40210"]}), locate=ZIP | {"country": "DE"})
    assert not list(tmp_path.rglob("DE.zip"))


def test_lines_of_one_id_take_their_most_exact_position():
    rows = {"id": "a", "town": "Chicago", "zip": ["", "60601", "60601"], "lon": [None, None, -87.6], "lat": 41.9}
    summed = assignments(rows, ZIP | {"town": "town"}, repeats="sum")
    assert summed[["located_by", "x", "weight"]].to_numpy().tolist() == [["position", -87.6, 3]]
    two_places = pd.DataFrame({"id": "a", "zip": ["60601", "02108"]})
    assert "km from that on another line" in refusal(two_places, locate=ZIP, repeats="sum")
    far_town = two_places.assign(zip=["02108", ""], town="Chicago")
    assert "km from that on another line" in refusal(far_town, locate=ZIP | {"town": "town"}, repeats="sum")


def test_located_rows_are_written_in_the_grid_of_the_others():
    rows = assignments({"x": [440000, None], "y": 4640000, "zip": "60601"}, ZIP, crs="EPSG:32616")
    expected = Transformer.from_crs(4326, 32616, always_xy=True).transform(*CHICAGO)
    assert rows.x[0] == 440000 and np.hypot(rows.x[1] - expected[0], rows.y[1] - expected[1]) < 2000


def test_a_site_that_is_not_found_is_named(tmp_path):
    sites = {"file": str(save(tmp_path, "id,zip\na,60601\nb,99999\n")), "locate": ZIP}
    with pytest.raises(InputError, match="line 3: the site at '99999' has no position"):
        problem_of(pd.DataFrame({"lon": [-87], "lat": [41]}), sites)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, 'demand.locate = { postcode = "zip", country = "US" }'),
        ({"locate": {"postcode": "zip"}}, "Set country"),
        ({"locate": {"postcode": "zip", "country": "Lnad"}}, "is no column, and no ISO code"),
        ({"locate": {"postcode": "plz", "country": "US"}}, "demand.locate.postcode"),
        ({"locate": ZIP, "crs": "planar"}, "demand.crs"),
        ({"locate": {"town": "zip"}}, "places no row"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, cause):
    assert cause in refusal(pd.DataFrame({"zip": ["60601"], "kg": [1]}), **keys)
