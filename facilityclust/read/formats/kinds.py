"""The kinds of file, and the refusals that hold whether one is read whole or in parts."""

from pathlib import Path

from facilityclust.read.formats.folders import PARQUET, suffix_of
from facilityclust.read.formats.header import refuse_encoding
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened
from facilityclust.scenario.schema import DemandSection, Source

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LAYERS = (".gpkg", ".shp", ".dbf", ".fgb", ".gpx")
ARCHIVES = (".zip", ".kmz")
GEOJSON = (".geojson", ".json", ".geojsonl", ".geojsons", ".geojsonseq", ".jsonl", ".ndjson")
RASTER_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".img": "HFA", ".asc": "AAIGrid"}
EXTRACTS = (".pbf", ".osm")
NOT_STREAMED = (*WORKBOOKS, *LAYERS, *ARCHIVES, *GEOJSON, *EXTRACTS, ".kml")
GEOMETRIES = ("Point", "LineString", "Polygon")
_GRID_START = b"ncols"


class ShapeKeys(Source):
    """The keys of a file of shapes that facilities stand on or near. Of an extract, those are a van's roads."""

    geometries: tuple[str, ...]


def wanted_geometries(keys: Source, areas: bool) -> tuple[str, ...]:
    """Those of a layer that can be meant, by the names that GeoJSON, KML and GDAL share."""
    if isinstance(keys, ShapeKeys):
        return keys.geometries
    if areas:
        return ("Polygon",)
    if getattr(keys, "spacing_m", None):
        return ("Polygon", "LineString")
    return ("Polygon", "Point")


def no_rows(source: str, section: str) -> InputError:
    return InputError(f"{source} has no rows. Add at least one, or correct {section}.file.")


def refuse_idle_keys(path: Path, keys: Source, section: str) -> None:
    """Raise for a reading key that means nothing in the file's format."""
    suffix = suffix_of(path)
    if suffix == ".zip":
        # What it holds decides.
        return
    for key, suffixes in (("sheet", WORKBOOKS), ("layer", (*LAYERS, *ARCHIVES, ".kml", ".json"))):
        if (name := getattr(keys, key)) and suffix not in suffixes:
            raise InputError(f'{keys.file} has no {key}s, so {section}.{key} = "{name}" cannot act. Remove the key.')
    if suffix in (*PARQUET, *WORKBOOKS):
        refuse_encoding(keys.encoding, path, section)
    if suffix in (*PARQUET, *NOT_STREAMED) and suffix not in WORKBOOKS:
        refuse_no_header(keys, section)


def is_raster(path: Path) -> bool:
    """Plain tables are also saved as .asc."""
    if path.suffix.lower() != ".asc":
        return path.suffix.lower() in RASTER_DRIVERS
    with opened(path) as file:
        return file.read(len(_GRID_START)).lower() == _GRID_START


def refuse_demand_only(path: Path, keys: Source, section: str) -> None:
    """Raise for a raster or an OpenStreetMap extract, unless the keys are of a kind that can take it."""
    is_extract = suffix_of(path) in EXTRACTS
    if isinstance(keys, DemandSection) or (is_extract and isinstance(keys, ShapeKeys)):
        return
    if is_extract and section.endswith(".sites"):
        raise InputError(
            f"{path} is no table, but roads. For sites along them, set "
            f'{section} = {{ along = "{keys.file}", spacing_m = 250 }}.'
        )
    if is_extract and section.endswith(".within"):
        raise InputError(f"{path} gives roads, which are lines. Set {section}.buffer_m to the metres beside them.")
    if is_extract or is_raster(path):
        raise InputError(
            f"{path} is no table: only demand can be a raster or an OpenStreetMap extract. "
            f"Name a table or a layer for {section}."
        )


def refuse_no_header(keys: Source, section: str) -> None:
    """For a table that names its own columns."""
    if keys.header is False:
        raise InputError(f"{keys.file} names its own columns, so {section}.header = false cannot act. Remove the key.")
