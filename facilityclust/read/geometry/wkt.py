"""A column of shapes in well-known text, such as POINT (8.5 50.25)."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.read import numbers
from facilityclust.read.table import Shapes, Table, blanks
from facilityclust.runtime.arrow import to_numpy

_START = r"(?i)^\s*(srid=\d+;\s*)?((multi)?(point|linestring|polygon)|geometrycollection)\s*(z?m?\s*\(|empty)"
_MOST_COLLECTIONS = 100
"""In one cell. GEOS reads collections by recursion, and crashes if thousands are nested."""


def is_wkt(cell: str) -> bool:
    return bool(re.match(_START, cell))


def holds_wkt(table: Table, column: str) -> bool:
    """Whether any of a column's first cells is a shape."""
    cells = table.cells(column)[: numbers.SAMPLE]
    text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    return bool(text and to_numpy(pc.match_substring_regex(cells, _START)).any())


def read_wkt(table: Table, column: str) -> Shapes:
    """PostGIS's prefix, as in SRID=4326;POINT (8 50), states the CRS. Without it, degrees are taken as such."""
    own = _read(table, column, None)
    if not table.whole:
        return own

    def filled(part: Table) -> Shapes | None:
        return None if blanks(numbers.tidied(part.texts(column))).all() else _read(part, column, None)

    first = table.first(("shapes", column), filled) or own
    if own.crs not in (None, first.crs):
        _read(table, column, (first.crs or "EPSG:none").removeprefix("EPSG:"))
    return Shapes(own.shapes, first.crs, first.lonlat)


def _read(table: Table, column: str, earlier: str | None) -> Shapes:
    """`earlier` is the SRID of the rows before these."""
    import shapely

    cells = numbers.tidied(table.texts(column))
    stated = pc.struct_field(pc.extract_regex(cells, r"(?i)^srid=(?P<code>[1-9]\d*);"), [0])
    codes = [*filter(None, [earlier]), *pc.unique(stated.drop_null()).to_pylist()]
    if len(codes) > 1:
        others = np.array([code not in (None, codes[0]) for code in stated.to_pylist()])
        raise table.fault(others, column, f"but earlier rows have SRID={codes[0]}. Export all rows in one CRS.")
    bare = pc.replace_substring_regex(cells, r"(?i)^srid=\d+;", "")
    bare = pc.replace_substring(bare, "\N{NO-BREAK SPACE}", " ")
    collections = to_numpy(pc.count_substring(bare, "collection", ignore_case=True))
    if (nested := collections > _MOST_COLLECTIONS).any():
        raise table.fault(nested, column, "which nests collections without end. Export it again.")
    with np.errstate(invalid="ignore"):
        shapes = shapely.from_wkt(np.array(bare.to_pylist(), dtype=object), on_invalid="fix")
    if (wrong := shapely.is_missing(shapes) & ~blanks(cells)).any():
        raise table.fault(wrong, column, "which is not WKT. Write it as POINT (8.5 50.25), with x first.")
    beyond = (np.abs(shapely.get_coordinates(shapes)) > (180, 90)).any(axis=1)
    return Shapes(shapes, f"EPSG:{codes[0]}" if codes else None, lonlat=2 * beyond.sum() < len(beyond))
