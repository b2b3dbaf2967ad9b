"""Files as they are published give the rows of the clean one."""

import json
import zipfile

import geopandas as gpd
import pandas as pd
import pytest
from reading import places_of, refusal, rows_of, save

CLEAN = "id,lon,lat,weight\nA,8.5,50.25,1200\nB,9.75,50.5,30\n"
ROWS = [("A", 8.5, 50.25, 1200), ("B", 9.75, 50.5, 30)]
FRAME = pd.DataFrame(ROWS, columns=["id", "lon", "lat", "weight"])


def zipped(folder, **members):
    with zipfile.ZipFile(folder / "d.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return folder / "d.zip"


def test_the_table_in_a_zip_file_is_told_from_its_notes(tmp_path):
    assert rows_of(zipped(tmp_path, rows_csv=CLEAN, readme_txt="About")) == ROWS
    two = zipped(tmp_path, old_csv="lon,lat\n1,2\n", new_csv=CLEAN)
    assert "Set demand.layer" in refusal(two)
    assert rows_of(two, layer="new") == ROWS


@pytest.mark.parametrize(
    "text",
    [
        *(FRAME.to_json(orient=orient) for orient in ("records", "columns", "split", "index")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps({"count": 2, "result": {"rows": FRAME.to_dict("records")}}),
        json.dumps([{"id": name, "at": {"lon": x, "lat": y}, "weight": weight} for name, x, y, weight in ROWS]),
    ],
    ids=range(7),
)
def test_json_records_are_rows(tmp_path, text):
    assert rows_of(save(tmp_path, text, "d.json")) == ROWS


def test_a_gpx_track_is_points_or_under_a_spacing_a_line(tmp_path):
    points = '<trkpt lat="50" lon="8"/><trkpt lat="50.009" lon="8"/>'
    path = save(tmp_path, f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>', "d.gpx")
    assert list(places_of(path).y) == [50, 50.009]
    assert len(places_of(path, spacing_m=100)) == 10


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\n,-,–,-\n", 1),
        CLEAN.replace("1200", "\uff11\uff12\uff10\uff10"),
        CLEAN.replace("1200", '"$1,200"').replace("30", "$30.00"),
        CLEAN.replace("1200", "1.200 €").replace("30", "30 €"),
        FRAME.assign(code_x=[1, 2], code_y=[3, 4]).to_csv(index=False),
    ],
    ids=range(5),
)
def test_habits_of_spreadsheets_change_nothing(tmp_path, text):
    assert rows_of(save(tmp_path, text)) == ROWS


def test_what_could_be_misread_is_refused(tmp_path):
    assert "one currency" in refusal(save(tmp_path, CLEAN.replace("1200", "$12").replace("30", "€30")))
    assert "has positions in" in refusal(save(tmp_path, "lon_x,lat_x,lon_y,lat_y\n1,2,3,4\n"))
    assert "has positions in" in refusal(save(tmp_path, "lon,lat,utm_x,utm_y\n1,2,3,4\n"))


@pytest.mark.parametrize("row", ["5095584;37251", "5.095.584;3.725.100", "50,95;372510"])
def test_degrees_that_lost_their_decimal_mark_are_refused_for_that(tmp_path, row):
    assert "decimal mark" in refusal(save(tmp_path, f"lat;lon\n{row}\n"))


def test_the_sheet_with_the_weight_is_taken(tmp_path):
    with pd.ExcelWriter(tmp_path / "d.xlsx") as book:
        FRAME[["id", "lon", "lat"]][:1].to_excel(book, sheet_name="depots", index=False)
        FRAME.rename(columns={"weight": "trips"}).to_excel(book, sheet_name="customers", index=False)
    assert rows_of(tmp_path / "d.xlsx", weight="trips") == ROWS


def test_a_code_page_is_read_as_arcgis_names_it(tmp_path):
    layer = gpd.GeoDataFrame({"id": ["Łódź"]}, geometry=gpd.points_from_xy([19], [51]), crs=4326)
    layer.to_file(tmp_path / "d.shp", encoding="cp1250")
    save(tmp_path, "ANSI 1250", "d.cpg")
    assert list(places_of(tmp_path / "d.shp").ids) == ["Łódź"]
