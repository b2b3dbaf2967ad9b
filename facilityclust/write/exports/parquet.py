"""plan.parquet: the assignments as GeoParquet 1.1."""

import json
from collections.abc import Mapping
from itertools import chain
from typing import Any, BinaryIO

from pyarrow.parquet import ParquetWriter
from pyproj import CRS

from facilityclust.write.contents import Contents
from facilityclust.write.exports.wkb import wkb_points


def write(file: BinaryIO, contents: Contents, summary: Mapping[str, Any]) -> None:
    # A null CRS says that it is unknown. To leave the key out would say longitude and latitude.
    crs = CRS(4326).to_json_dict() if contents.solution.problem.demand.places.earth else None
    column = {"encoding": "WKB", "geometry_types": ["Point"], "crs": crs}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    tables = (table.append_column("geometry", wkb_points(x, y)) for table, x, y in contents.assignments())
    first = next(tables)
    with ParquetWriter(file, first.schema.with_metadata({"geo": json.dumps(geo)})) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
