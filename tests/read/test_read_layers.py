import zipfile

import geopandas as gpd
import numpy as np
import pytest
import shapely
from reading import places_of, problem_of, refusal, rows_of, save

from facilityclust.read.files import Files
from facilityclust.read.geometry.crs import WGS84
from facilityclust.scenario.load import scenario_of

POINTS = gpd.GeoDataFrame(
    {"id": ["007", "Köln"], "w": [1.2, 3]}, geometry=gpd.points_from_xy([8.5, 9.75], [50.25, 50.5]), crs=4326
)
ROWS = [("007", 8.5, 50.25, 1.2), ("Köln", 9.75, 50.5, 3)]
RING = shapely.box(10, 50, 13, 53).difference(shapely.box(11, 51, 12, 52))
AREAS = POINTS.set_geometry([shapely.Polygon([(8, 50), (11, 50), (8, 53)]), RING], crs=4326)
FORMS = ["gpkg", "shp", "zip", "kml", "kmz", "geojson", "parquet", "pq", "csv"]


def written(layer, folder, form):
    path = folder / f"d.{form}"
    if form in ("zip", "kmz"):
        inner = written(layer, folder, {"zip": "shp", "kmz": "kml"}[form])
        parts = list(folder.glob("d.*"))
        with zipfile.ZipFile(path, "w") as archive:
            for part in parts:
                archive.write(part, f"export/{part.name}")
            archive.writestr(f"__MACOSX/export/._{inner.name}", "")
    elif form in ("parquet", "pq"):
        layer.to_parquet(path, geometry_encoding="WKB" if form == "parquet" else "geoarrow")
    elif form == "csv":
        layer.to_wkt().to_csv(path, index=False)
    else:
        layer.to_file(path, driver="KML" if form == "kml" else None)
    return path


def land_of(path):
    return Files(scenario_of({"demand": {"file": "d"}}, "s"), {}, []).land(str(path), WGS84, "facilities.within")


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_rows(tmp_path, form):
    assert rows_of(written(POINTS, tmp_path, form), weight="w") == ROWS


@pytest.mark.parametrize("form", FORMS)
def test_polygons_are_a_point_inside_for_demand_and_whole_for_land(tmp_path, form):
    path = written(AREAS, tmp_path, form)
    places = places_of(path)
    assert (places.x[0], places.y[0]) == pytest.approx((9, 51))
    assert shapely.contains_xy(RING, places.x[1], places.y[1])
    land = land_of(path)
    assert list(land.admits(np.array([8.1, 12.5, 11.5]), np.array([50.1, 52.5, 51.5]))) == [True, True, False]


@pytest.mark.parametrize("form", ["gpkg", "zip"])
def test_a_layer_carries_its_crs(tmp_path, form):
    demand = problem_of(written(POINTS.to_crs(25832), tmp_path, form)).demand
    assert (demand.crs, demand.places.x[1]) == ("EPSG:25832", pytest.approx(9.75))


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("form", ["gpkg", "shp", "csv"])
def test_metres_with_no_crs_need_the_key(tmp_path, form):
    path = written(POINTS.to_crs(25832).set_crs(None, allow_override=True), tmp_path, form)
    assert "Set demand.crs" in refusal(path)
    assert places_of(path, crs=25832).x[1] == pytest.approx(9.75)


def test_a_layer_is_guessed_only_if_no_other_can_be_meant(tmp_path):
    path = tmp_path / "d.gpkg"
    POINTS.to_file(path, layer="homes")
    AREAS.set_geometry(AREAS.boundary).to_file(path, layer="roads")
    assert rows_of(path, weight="w") == ROWS
    AREAS.to_file(path, layer="zones")
    assert "'homes', 'roads', 'zones'. Set demand.layer" in refusal(path)
    assert rows_of(path, layer="Homes", weight="w") == ROWS
    assert "layer 'zones'" in land_of(path).source
    assert "demand.sheet" in refusal(path, sheet="homes")


def test_ids_may_be_a_geopackages_key_or_long_floats(tmp_path):
    POINTS.assign(id=[40, 70]).to_file(tmp_path / "d.gpkg", layer_options={"FID": "id"})
    assert list(places_of(tmp_path / "d.gpkg").ids) == ["40", "70"]
    path = written(POINTS.assign(id=[36061000100.0, 7.0]), tmp_path, "shp")
    assert list(places_of(path).ids) == ["36061000100", "7"]


def test_a_shapefile_that_lacks_a_part_says_what_to_do(tmp_path):
    path = tmp_path / "d.shp"
    POINTS.to_file(path, encoding="cp1252")
    path.with_suffix(".cpg").unlink()
    assert "demand.encoding" in refusal(path)
    assert rows_of(path, weight="w", encoding="cp1252") == ROWS
    path.with_suffix(".shx").unlink()
    assert ".shx" in refusal(path)


@pytest.mark.parametrize("form", ["gpkg", "shp", "zip", "kml", "kmz", "xlsx"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, form):
    assert f"d.{form}" in refusal(save(tmp_path, "nonsense", f"d.{form}"))


def test_kml_keeps_the_names_of_its_fields_and_has_folders_for_layers(tmp_path):
    def folder(name, trips, position):
        fields = {"NAME": name.upper(), "Trips a day": trips}
        data = "".join(f'<Data name="{key}"><value>{value}</value></Data>' for key, value in fields.items())
        mark = (
            f"<name>kml</name><ExtendedData>{data}</ExtendedData><Point><coordinates>{position}</coordinates></Point>"
        )
        return f"<Folder><name>{name}</name><Placemark>{mark}</Placemark></Folder>"

    text = f"<kml><Document>{folder('north', 2, '8, 51,0')}{folder('south', 3, '9,48')}</Document></kml>"
    path, keys = save(tmp_path, text, "d.kml"), {"id": "name", "weight": "Trips a day"}
    assert "'north', 'south'. Set demand.layer" in refusal(path)
    assert rows_of(path, layer="south", **keys) == [("SOUTH", 9, 48, 3)]
    latin = b'<?xml version="1.0" encoding="ISO-8859-1"?>' + text.replace("south", "süd").encode("latin-1")
    assert rows_of(save(tmp_path, latin, "e.kml"), layer="süd", **keys) == [("SOUTH", 9, 48, 3)]
    assert rows_of(path, layer="*", **keys) == [("NORTH", 8, 51, 2), ("SOUTH", 9, 48, 3)]


@pytest.mark.parametrize("form", ["gpkg", "parquet"])
def test_an_encoding_is_refused_where_the_format_settles_it(tmp_path, form):
    assert 'demand.encoding = "cp1252" cannot act' in refusal(written(POINTS, tmp_path, form), encoding="cp1252")
