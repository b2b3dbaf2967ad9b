"""A layer of features in the form of GeoJSON, whose properties and numbers are text."""

import json
import math
import reprlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from facilityclust.read.geometry.shapes import broken, points_of
from facilityclust.read.table import Geometry, Shapes, Table, folded
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError, excerpt


def table_of_features(features: Sequence[dict[str, Any]], source: str, crs: str | None = None) -> Table:
    """A column for each property. A feature's own id stands in for a property of that name."""
    rows = [dict(feature.get("properties") or {}) for feature in features]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if "id" not in map(folded, names) and any("id" in feature for feature in features):
        names.insert(0, "id")
        for row, feature in zip(rows, features, strict=True):
            row["id"] = feature.get("id")
    table = table_of_rows(rows, names, source, "feature")

    def shapes() -> Shapes:
        made = [_shape(feature.get("geometry"), table, row) for row, feature in enumerate(features)]
        return Shapes(np.array(made, dtype=object), crs, lonlat=True)

    def geometry() -> Geometry:
        drawn = [feature.get("geometry") for feature in features]
        if any(isinstance(shape, dict) and shape.get("type") != "Point" for shape in drawn):
            return points_of(shapes(), table)
        x, y = np.array([_point(shape, table, row) for row, shape in enumerate(drawn)]).T.copy()
        return Geometry(x, y, crs, lonlat=True)

    return replace(table, geometry=geometry, shapes=shapes)


def table_of_rows(rows: Sequence[dict[str, Any]], names: Sequence[str], source: str, noun: str) -> Table:
    """A column of text for each of the names. Messages call a row by the `noun`."""

    @cache
    def fetch(index: int) -> pa.ChunkedArray:
        try:
            return pa.chunked_array([texts(_text(row.get(names[index])) for row in rows)])
        except RecursionError:
            raise too_deep(source) from None
        except UnicodeEncodeError:
            raise InputError(f"{source}: '{excerpt(names[index])}' holds half of a letter. Export it again.") from None

    return Table(source, names, len(rows), fetch, lambda row: f"{noun} {row + 1}")


def too_deep(source: str) -> InputError:
    return InputError(f"{source} is nested hundreds of levels deep, as no map or table is. Export it again.")


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _point(shape: Any, table: Table, row: int) -> tuple[float, float]:
    try:
        position = (shape and shape.get("coordinates")) or (None, None)
        x, y = (math.nan if value in (None, "") else float(value) for value in position[:2])
    except (AttributeError, KeyError, TypeError, ValueError):
        shown = excerpt(reprlib.repr(shape))
        raise InputError(
            f"{table.source}, {table.locate(row)}: {shown} is no point. Give it a longitude and a latitude."
        ) from None
    return x, y


def _shape(shape: Any, table: Table, row: int) -> Any:
    import shapely.geometry

    try:
        if not shape:
            return None
        if shape["type"] == "GeometryCollection":
            return shapely.GeometryCollection([_shape(part, table, row) for part in shape["geometries"]])
        if shape["type"] == "Point":
            return shapely.Point(_point(shape, table, row))
        with np.errstate(invalid="ignore"):
            return shapely.geometry.shape({"type": shape["type"], "coordinates": _floats(shape["coordinates"])})
    except InputError:
        raise
    except RecursionError:
        raise too_deep(table.source) from None
    except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
        raise broken(table, row, excerpt(str(error))) from None


def _floats(nested: list[Any]) -> list[Any]:
    """The coordinates as numbers, without heights."""
    return [*map(_floats, nested)] if nested and isinstance(nested[0], list) else [*map(float, nested[:2])]
