"""Parquet, and GeoParquet."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from facilityclust.arrow import to_numpy
from facilityclust.errors import InputError
from facilityclust.files import opened
from facilityclust.read.shapes import from_wkb, with_shapes
from facilityclust.read.table import Geometry, Shapes, Table


def read_parquet(path: Path) -> Table:
    with opened(path) as stream:
        try:
            # read_table would import pandas.
            table = pyarrow.parquet.ParquetFile(stream).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error} Export it again.") from None
    stated = (table.schema.metadata or {}).get(b"geo")
    geo = json.loads(stated) if stated else {"columns": {}, "primary_column": None}
    fields = table.drop_columns([name for name in geo["columns"] if name in table.column_names])
    plain = Table(str(path), fields.column_names, table.num_rows, fields.column)
    if (primary := geo["primary_column"]) not in table.column_names:
        return plain
    cells, about = table[primary], geo["columns"][primary]

    def shapes() -> Shapes:
        if about["encoding"] == "WKB":
            return Shapes(from_wkb(cells.to_pylist(), plain), _crs(about))
        import geopandas

        return Shapes(geopandas.read_parquet(path, columns=[primary]).geometry.to_numpy(), _crs(about))

    def points() -> Geometry:
        x, y = (np.array(to_numpy(pc.struct_field(cells, axis))) for axis in "xy")
        return Geometry(x, y, _crs(about))

    layer = with_shapes(plain, shapes)
    return replace(layer, geometry=points) if about["encoding"] == "point" else layer


def _crs(about: dict[str, Any]) -> str | None:
    # In GeoParquet an absent CRS is longitude and latitude, and a null one is unknown.
    crs = about.get("crs", "OGC:CRS84")
    if isinstance(crs, dict):
        return "{authority}:{code}".format(**crs["id"]) if "id" in crs else json.dumps(crs)
    return crs
