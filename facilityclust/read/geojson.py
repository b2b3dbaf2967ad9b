"""GeoJSON layers of points. Numbers are parsed as text, so that an id stays as it was written."""

import json
import math
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from facilityclust.arrow import texts
from facilityclust.errors import InputError
from facilityclust.read.shapes import not_a_point
from facilityclust.read.table import Geometry, Table, folded


def read_geojson(data: bytes, source: str) -> Table:
    """A column for each property. A feature's own id stands in for a property of that name."""
    try:
        layer = json.loads(data, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: not valid JSON ({error.msg}). Export it again.") from None
    try:
        features = [layer] if layer["type"] == "Feature" else layer["features"]
        rows = [dict(feature.get("properties") or {}) for feature in features]
        # RFC 7946 dropped this member, but GIS programs still write it for other CRSs.
        crs = str(layer["crs"]["properties"]["name"]) if layer.get("crs") else None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{source} is not a GeoJSON FeatureCollection. Export it as GeoJSON or CSV.") from None
    names = list(dict.fromkeys(name for row in rows for name in row))
    if "id" not in map(folded, names) and any("id" in feature for feature in features):
        names.insert(0, "id")
        for row, feature in zip(rows, features, strict=True):
            row["id"] = feature.get("id")

    @cache
    def fetch(index: int) -> pa.ChunkedArray:
        return pa.chunked_array([texts(_text(row.get(names[index])) for row in rows)])

    def geometry() -> Geometry:
        points = [_point(each.get("geometry"), source, number) for number, each in enumerate(features, 1)]
        x, y = np.array(points).T.copy()
        return Geometry(x, y, crs, lonlat=True)

    return Table(source, names, len(rows), fetch, lambda row: f"feature {row + 1}", geometry)


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _point(shape: Any, source: str, number: int) -> tuple[float, float]:
    try:
        position = shape and shape.get("coordinates", shape.get("geometries"))
        if not position:
            return math.nan, math.nan
        if shape["type"] == "MultiPoint" and len(position) == 1:
            position = position[0]
        elif shape["type"] != "Point":
            raise not_a_point(f"{source}, feature {number}", shape["type"])
        x, y = (math.nan if value in (None, "") else float(value) for value in position[:2])
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{source}, feature {number}: {_text(shape)} is no point. Give it a longitude and a latitude."
        ) from None
    return x, y
