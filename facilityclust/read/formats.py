"""Which reader a file gets."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from facilityclust.errors import InputError
from facilityclust.progress import doing
from facilityclust.read.delimited import read_delimited
from facilityclust.read.frames import read_frame
from facilityclust.read.geojson import read_geojson
from facilityclust.read.table import Table
from facilityclust.read.text import read_utf8
from facilityclust.scenario.schema import Source

if TYPE_CHECKING:
    import pandas as pd

_UNREAD = {".xlsx", ".xlsm", ".xls", ".ods", ".gpkg", ".shp", ".dbf", ".kml", ".kmz", ".zip"}


def open_table(origin: "Path | pd.DataFrame", keys: Source, section: str, expected: Collection[str]) -> Table:
    """A table with at least one row. `expected` are names that its header is likely to hold."""
    if isinstance(origin, Path):
        doing(f"Reading {origin.name}")
        table = _read_file(origin, keys, section, expected)
    else:
        table = read_frame(origin, keys.file)
    if not table.length:
        raise InputError(f"{table.source} has no rows. Add at least one, or correct {section}.file.")
    return replace(table, section=section, decimal=keys.decimal)


def _read_file(path: Path, keys: Source, section: str, expected: Collection[str]) -> Table:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as CSV, Parquet or GeoJSON.")
    if suffix in (".parquet", ".geoparquet", ".pq"):
        from facilityclust.read.parquet import read_parquet

        return read_parquet(path)
    data = read_utf8(path, keys.encoding, section)
    if suffix in (".geojson", ".json"):
        return read_geojson(data, str(path))
    return read_delimited(data, str(path), expected)
