"""The files of `--export`, read back with other libraries than those that wrote them, and `Plan.plot`."""

import io
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.image import imread
from plans import on_earth, plan_of

import facilityclust
from facilityclust.model.places import Places
from facilityclust.runtime.errors import InputError
from facilityclust.write.contents import Contents
from facilityclust.write.folder import EXPORTS
from facilityclust.write.geojson import write_geojson
from facilityclust.write.maps.palette import COLOURS

IDS = ["=1+1", "007", "http://example.org/", "{=A1}", '<r>"é"\\</r>', " $x^{$ "]
LON, LAT = [10, 10.1, 12, 12.1, 14, np.nan], [50, 50.1, 51, 51.1, 50, np.nan]


@pytest.fixture(scope="module")
def network():
    """Three facilities and a hub. The ids look like other things, and the last row has no position."""
    demand = pd.DataFrame({"id": IDS, "lon": LON, "lat": LAT})
    sites = pd.DataFrame({"id": ["=a", "$b^{$", "03"], "lon": [10, 12, 14], "lat": [50, 51, 50]})
    sites = sites.assign(fid=["p", "p", "q"], GEOM=["r", "s", "t"])
    return facilityclust.place(demand, k=3, sites=sites, name="=$x^{$", hubs=[{"k": 1, "sites": "below", "rate": 0.5}])


@pytest.fixture(scope="module")
def folder(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "plan! ü"
    network.write(folder, export=list(EXPORTS))
    return folder


def flat_plan(rows=7):
    return facilityclust.place(pd.DataFrame({"x": 1000.0 * np.arange(rows), "y": 0}), crs="planar", k=1)


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def test_the_workbook_keeps_text_as_text_and_blanks_as_blanks(network, folder):
    book = openpyxl.load_workbook(folder / "plan.xlsx")
    assert book.sheetnames[:4] == ["summary", "facilities", "assignments", "links"]
    sheet = book["assignments"]
    assert [cell.value for cell in sheet["A"]] == ["id", *IDS]
    assert [cell.value for cell in sheet["B"]][1:] == ["=a", "=a", "$b^{$", "$b^{$", "03", None]
    assert [cell.value for cell in sheet["C"]][1:] == pytest.approx([*network.assignments.cost[:5], None])
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", "A1:J7")
    assert not any(cell.data_type == "f" or cell.hyperlink for sheet in book for row in sheet for cell in row)
    said = {row[0]: row[1] for row in book["summary"].values}
    assert (said["Facilities"], said["Unserved rows"]) == (3, 1)
    assert said["Total cost of all levels"] == pytest.approx(network.value)
    assert "=$x^{$" in said


@pytest.mark.parametrize(("rows", "sheets"), [(6, 2), (7, 3)])
def test_rows_that_do_not_fit_go_on_to_further_sheets(tmp_path, monkeypatch, rows, sheets):
    monkeypatch.setattr("facilityclust.write.exports.xlsx.SHEET_ROWS", 4)
    monkeypatch.setattr("facilityclust.write.contents._CHUNK_LINES", 2)
    flat_plan(rows).write(tmp_path, export="xlsx")
    read = pd.read_excel(tmp_path / "plan.xlsx", sheet_name=None, dtype=str, engine="openpyxl")
    parts = [table for name, table in read.items() if name.startswith("assignments")]
    assert len(parts) == sheets
    assert list(pd.concat(parts).id) == [str(row + 1) for row in range(rows)]


@pytest.mark.parametrize("name", ["plan.gpkg", "plan.parquet", "assignments.geojson"])
def test_every_row_is_in_each_gis_file_at_its_position(network, tmp_path, monkeypatch, name):
    monkeypatch.setattr("facilityclust.write.contents._CHUNK_LINES", 4)
    network.write(tmp_path, export=[key for key, file in EXPORTS.items() if file == name])
    rows = (
        gpd.read_parquet(tmp_path / name) if "parquet" in name else gpd.read_file(tmp_path / name, layer="assignments")
    )
    assert rows.crs.to_epsg() == 4326
    assert list(rows.id) == IDS
    assert list(rows.geometry) == [*shapely.points(LON[:5], LAT[:5]), None]
    np.testing.assert_array_equal(rows.cost, network.assignments.cost)
    assert list(rows.note.notna()) == [False] * 5 + [True]


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's ogrinfo")
@pytest.mark.parametrize(
    ("name", "layer", "kind", "count"),
    [
        ("plan.gpkg", "facilities", "Point", 4),
        ("plan.gpkg", "service_areas", "Multi Polygon", 3),
        ("plan.gpkg", "links", "Multi Line String", 3),
        ("plan.gpkg", "assignments", "Point", 6),
        ("assignments.geojson", "assignments", "Point", 6),
    ],
)
def test_gdal_opens_the_layers_without_a_warning(folder, name, layer, kind, count):
    found = subprocess.run(["ogrinfo", "-ro", "-so", folder / name, layer], capture_output=True, text=True, check=True)
    assert not found.stderr
    assert {f"Geometry: {kind}", f"Feature Count: {count}"} <= set(found.stdout.splitlines())
    assert 'ID["EPSG",4326]' in found.stdout


def test_a_sites_columns_named_as_a_geopackages_own_keep_their_values(folder):
    rows = query(folder / "plan.gpkg", "SELECT id, fid, GEOM FROM facilities WHERE level = 1")
    assert sorted(rows) == [("$b^{$", "p", "s"), ("03", "q", "t"), ("=a", "p", "r")]


def test_columns_that_differ_only_by_case_are_both_kept(tmp_path, monkeypatch):
    table = pa.table({"Name": ["a"], "name": ["b"], "NAME_2": ["c"]})
    monkeypatch.setattr(Contents, "tables", {"extra": table})
    monkeypatch.setattr("facilityclust.write.files.plan_page", lambda *_: b"")
    flat_plan().write(tmp_path, export="gpkg")
    assert query(tmp_path / "plan.gpkg", "SELECT Name, name_3, NAME_2 FROM extra") == [("a", "b", "c")]


def test_planar_positions_are_not_taken_for_degrees(tmp_path):
    flat_plan().write(tmp_path, export="gpkg,parquet,png")
    # The GeoPackage standard keeps -1 for undefined Cartesian coordinates.
    assert query(tmp_path / "plan.gpkg", "SELECT DISTINCT srs_id FROM gpkg_geometry_columns") == [(-1,)]
    rows = gpd.read_parquet(tmp_path / "plan.parquet")
    assert rows.crs is None
    assert list(rows.geometry.x) == [0, 1000, 2000, 3000, 4000, 5000, 6000]


def test_an_interruption_while_gdal_reads_the_rows_leaves_no_short_file(tmp_path, monkeypatch):
    def cut_short(contents, whole=Contents.assignments):
        yield from whole(contents)
        raise KeyboardInterrupt

    monkeypatch.setattr(Contents, "assignments", cut_short)
    monkeypatch.setattr("facilityclust.write.files.plan_page", lambda *_: b"")
    with pytest.raises(KeyboardInterrupt):
        flat_plan().write(tmp_path, export="gpkg")
    assert not list(tmp_path.iterdir())


def test_geojson_holds_the_same_values_as_the_json_module_would():
    columns = {'a"b': ["x\ty", None, "\\"], "plain": ["é", "", None], "n": [1, None, -2], "ok": [True, False, None]}
    table, file = pa.table(columns | {"real": [2.0, np.inf, 1e-30]}), io.BytesIO()
    write_geojson(file, shapely.points([0, 1, 2], [0, 0, 0]), table)
    rows = [feature["properties"] for feature in json.loads(file.getvalue())["features"]]
    assert json.dumps(rows) == json.dumps(pa.table(columns | {"real": [2.0, None, 1e-30]}).to_pylist())


@pytest.mark.parametrize(
    ("export", "x", "message"),
    [
        ("xslx", 0, "Did you mean 'xlsx'"),
        ("geojson", 0, "Did you mean 'assignments'"),
        ("assignments", 0, "planar"),
        ("png", np.nan, "no positions"),
        ("gpkg", np.nan, "no positions"),
    ],
)
def test_a_format_that_cannot_be_made_is_refused(tmp_path, export, x, message):
    places = Places.at([x], [x], earth=False)
    with pytest.raises(InputError, match=message):
        plan_of(places, places, [0]).write(tmp_path, export=export)


def test_the_picture_is_a_slide_with_the_facilities_in_their_colours(folder):
    pixels = imread(folder / "plan.png")
    assert pixels.shape[:2] == (1440, 2560)
    # The hub covers the second facility.
    for colour in COLOURS[0], COLOURS[2]:
        assert (abs(pixels[200:1300] - to_rgba(colour)).max(axis=2) < 0.01).sum() > 100


def test_a_plot_names_the_facilities_as_they_are_written(network):
    ax = network.plot(Figure().add_subplot())
    # As mathematics, the second id would not parse.
    ax.figure.savefig(io.BytesIO())
    assert {"=a", "$b^{$", "03"} <= {text.get_text() for text in ax.texts}


def test_a_plot_marks_what_opens_and_what_closes():
    demand, today = pd.DataFrame({"x": [0, 10], "y": 0}), pd.DataFrame({"id": ["a", "b"], "x": [0, 90], "y": 0})
    plan = facilityclust.place(demand, crs="planar", k=2, existing=today, max_closures=1)
    ax = plan.plot(Figure().add_subplot())
    drawn = {each.get_label(): each.get_offsets().round(3).tolist() for each in ax.collections}
    assert (drawn["New"], drawn["Closed"]) == ([[10, 0]], [[90, 0]])
    assert ax.get_xlim()[1] > 90


def test_a_plot_keeps_the_pacific_in_one_piece():
    ax = plan_of(on_earth([178, 179, -179], [-17, -18, -17]), on_earth([-179.5], [-17])).plot(Figure().add_subplot())
    west, east = ax.get_xlim()
    assert 177 < west < 178 and 181 < east < 182
    assert ax.collections[-1].get_offsets().tolist() == [[180.5, -17]]


def test_a_plot_of_many_rows_thins_the_crowd_but_keeps_the_stray_and_the_unserved():
    x, y = np.random.default_rng(0).random((2, 50_000))
    x[-1] = 100
    plan = plan_of(Places.at(x, y, earth=False), Places.at([0], [0], earth=False), unserved={"cut off": [40_000]})
    drawn = {each.get_label(): each.get_offsets().tolist() for each in plan.plot(Figure().add_subplot()).collections}
    assert len(drawn["Demand"]) < 100
    assert [100, y[-1]] in drawn["Demand"]
    assert drawn["Unserved"] == [[x[40_000], y[40_000]]]


@pytest.mark.parametrize("name", ["a b#c?d;e", "x.zip", "now!"])
def test_a_geopackage_is_written_whatever_the_folder_is_called(tmp_path, name):
    flat_plan().write(tmp_path / name, export="gpkg")
    assert query(tmp_path / name / "plan.gpkg", "SELECT count(*) FROM assignments") == [(7,)]
    assert [path.name for path in tmp_path.iterdir()] == [name]
