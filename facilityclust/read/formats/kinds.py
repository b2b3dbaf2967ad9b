"""The kinds of file, and the refusals that hold whether one is read whole or in parts."""

from pathlib import Path

from facilityclust.read.formats.folders import PARQUET, suffix_of
from facilityclust.read.formats.header import refuse_encoding
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Source

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LAYERS = (".gpkg", ".shp", ".dbf", ".fgb")
ARCHIVES = (".zip", ".kmz")
GEOJSON = (".geojson", ".json", ".geojsonl", ".geojsons", ".geojsonseq", ".jsonl", ".ndjson")
RASTERS = (".tif", ".tiff", ".asc", ".img", ".vrt")
EXTRACTS = (".pbf", ".osm")
NOT_STREAMED = (*WORKBOOKS, *LAYERS, *ARCHIVES, *GEOJSON, *RASTERS, *EXTRACTS, ".kml")


def no_rows(source: str, section: str) -> InputError:
    return InputError(f"{source} has no rows. Add at least one, or correct {section}.file.")


def refuse_idle_keys(path: Path, keys: Source, section: str) -> None:
    """Raise for a reading key that means nothing in the file's format."""
    suffix = suffix_of(path)
    for key, suffixes in (("sheet", WORKBOOKS), ("layer", (*LAYERS, *ARCHIVES, ".kml"))):
        if (name := getattr(keys, key)) and suffix not in suffixes:
            raise InputError(f'{keys.file} has no {key}s, so {section}.{key} = "{name}" cannot act. Remove the key.')
    if suffix in (*PARQUET, *WORKBOOKS):
        refuse_encoding(keys.encoding, path, section)
    if suffix in (*PARQUET, *NOT_STREAMED) and suffix not in WORKBOOKS:
        refuse_no_header(keys, section)


def refuse_no_header(keys: Source, section: str) -> None:
    """For a table that names its own columns."""
    if keys.header is False:
        raise InputError(f"{keys.file} names its own columns, so {section}.header = false cannot act. Remove the key.")
