"""DataFrames and GeoDataFrames in memory."""

from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from facilityclust.arrow import from_numpy
from facilityclust.read.shapes import point_coordinates
from facilityclust.read.table import Geometry, Table

if TYPE_CHECKING:
    import pandas as pd


def read_frame(frame: "pd.DataFrame", source: str) -> Table:
    """Columns are converted only when they are asked for. A named index counts as columns."""
    geometry = None
    if (active := getattr(frame, "active_geometry_name", None)) in frame.columns:
        geometry = partial(_geometry, frame[active], source)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name)) for name in levels]
    columns += [(name, values) for name, values in frame.items() if values.dtype.name != "geometry"]
    fetch = cache(lambda index: _cells(columns[index][1]))
    return Table(source, [str(name) for name, _ in columns], len(frame), fetch, geometry=geometry)


def _cells(values: Any) -> pa.ChunkedArray:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        return pa.chunked_array([from_numpy(values.to_numpy())])
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # A column of mixed types, such as 7 and "7a".
        cells = pa.array([str(value) for value in values], mask=np.asarray(values.isna()))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _geometry(shapes: Any, source: str) -> Geometry:
    x, y = point_coordinates(shapes.to_numpy(), source)
    return Geometry(x, y, shapes.crs.to_string() if shapes.crs else None)
