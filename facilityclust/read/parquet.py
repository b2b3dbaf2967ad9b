"""Parquet, and GeoParquet with points."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from facilityclust.arrow import to_numpy
from facilityclust.errors import InputError
from facilityclust.files import opened
from facilityclust.read.shapes import not_a_point, point_coordinates
from facilityclust.read.table import Geometry, Table


def read_parquet(path: Path) -> Table:
    with opened(path) as stream:
        try:
            # read_table would import pandas.
            table = pyarrow.parquet.ParquetFile(stream).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error} Export it again.") from None
    geometry = None
    if stated := (table.schema.metadata or {}).get(b"geo"):
        geo = json.loads(stated)
        if (primary := geo["primary_column"]) in table.column_names:
            geometry = partial(_geometry, table[primary], geo["columns"][primary], str(path))
        table = table.drop_columns([name for name in geo["columns"] if name in table.column_names])
    return Table(str(path), table.column_names, table.num_rows, table.column, geometry=geometry)


def _geometry(cells: pa.ChunkedArray, about: dict[str, Any], source: str) -> Geometry:
    if about["encoding"] == "WKB":
        import shapely

        try:
            shapes = shapely.from_wkb(np.array(cells.to_pylist(), dtype=object))
        except shapely.errors.ShapelyError as error:
            raise InputError(f"{source} has a broken geometry: {error}. Export it again.") from None
        x, y = point_coordinates(shapes, source)
    elif about["encoding"] == "point":
        x, y = (np.array(to_numpy(pc.struct_field(cells, axis))) for axis in "xy")
    else:
        raise not_a_point(source, about["encoding"])
    # In GeoParquet an absent CRS is longitude and latitude, and a null one is unknown.
    crs = about.get("crs", "OGC:CRS84")
    if isinstance(crs, dict):
        crs = "{authority}:{code}".format(**crs["id"]) if "id" in crs else json.dumps(crs)
    return Geometry(x, y, crs)
