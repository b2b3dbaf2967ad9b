"""Shapes and their columns as a GeoJSON layer, after RFC 7946."""

import json
import math
from typing import Any, BinaryIO

import pyarrow as pa
import shapely

from facilityclust.write.globe import Shapes


def write_geojson(file: BinaryIO, shapes: Shapes, table: pa.Table) -> None:
    """One feature a line. A row whose shape is None or empty has no feature."""
    drawn = shapely.is_geometry(shapes) & ~shapely.is_empty(shapes)
    features = [
        f'{{"type":"Feature","properties":{_properties(row)},"geometry":{geometry}}}'
        for row, geometry, wanted in zip(table.to_pylist(), shapely.to_geojson(shapes), drawn, strict=True)
        if wanted
    ]
    file.write(b'{"type":"FeatureCollection","features":[\n' + ",\n".join(features).encode() + b"\n]}\n")


def _properties(row: dict[str, Any]) -> str:
    finite = {
        name: None if isinstance(value, float) and not math.isfinite(value) else value for name, value in row.items()
    }
    return json.dumps(finite, ensure_ascii=False, separators=(",", ":"))
