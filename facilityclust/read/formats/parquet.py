"""Parquet, and GeoParquet."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.read.geometry.shapes import from_wkb, with_shapes
from facilityclust.read.table import Geometry, Shapes, Table
from facilityclust.runtime.arrow import to_numpy
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile


def read_parquet(stream: BinaryIO, path: Path) -> Table:
    with _parquet_in(stream, path, in_parts=False) as file:
        # read_table would import pandas.
        return parquet_table(file.read(), str(path), lambda row: f"row {row + 1}")


@contextmanager
def parquet_file(path: Path, name: Path, in_parts: bool = False) -> Iterator["ParquetFile"]:
    """`name` is for messages. `in_parts` reads a page at a time, where Arrow would hold whole row groups."""
    with opened(path) as stream, _parquet_in(stream, name, in_parts) as file:
        yield file


@contextmanager
def _parquet_in(stream: BinaryIO, name: Path, in_parts: bool) -> Iterator["ParquetFile"]:
    from pyarrow.parquet import ParquetFile

    try:
        yield ParquetFile(stream, buffer_size=in_parts << 18, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error} Export it again.") from None


def stated_geometry(schema: pa.Schema) -> tuple[str, str, str | None] | None:
    """The column, encoding and CRS of the geometry."""
    geo = _geo(schema)
    about = geo["columns"].get(geo["primary_column"])
    return about and (geo["primary_column"], about["encoding"], _crs(about))


def parquet_table(table: pa.Table, source: str, locate: Callable[[int], str]) -> Table:
    geo = _geo(table.schema)
    fields = table.drop_columns([name for name in geo["columns"] if name in table.column_names])
    plain = Table(source, fields.column_names, table.num_rows, fields.column, locate)
    if (primary := geo["primary_column"]) not in table.column_names:
        return plain
    cells, about = table[primary], geo["columns"][primary]

    def shapes() -> Shapes:
        if about["encoding"] == "WKB":
            return Shapes(from_wkb(cells.to_pylist(), plain), _crs(about))
        import geopandas
        from pyarrow.parquet import write_table

        write_table(table, copy := io.BytesIO())
        return Shapes(geopandas.read_parquet(copy, columns=[primary]).geometry.to_numpy(), _crs(about))

    def points() -> Geometry:
        x, y = (np.array(to_numpy(pc.struct_field(cells, axis))) for axis in "xy")
        return Geometry(x, y, _crs(about))

    layer = with_shapes(plain, shapes)
    return replace(layer, geometry=points) if about["encoding"] == "point" else layer


def _geo(schema: pa.Schema) -> dict[str, Any]:
    stated = (schema.metadata or {}).get(b"geo")
    return json.loads(stated) if stated else {"columns": {}, "primary_column": None}


def _crs(about: dict[str, Any]) -> str | None:
    # In GeoParquet an absent CRS is longitude and latitude, and a null one is unknown.
    crs = about.get("crs", "OGC:CRS84")
    if isinstance(crs, dict):
        return "{authority}:{code}".format(**crs["id"]) if "id" in crs else json.dumps(crs)
    return crs
