"""Which columns hold the positions. The header and the first rows decide."""

import numpy as np
import pyarrow.compute as pc

from facilityclust.read import numbers
from facilityclust.read.geometry.addresses import address_columns, locate_cure
from facilityclust.read.geometry.combined import holds_both
from facilityclust.read.geometry.crs import Crs
from facilityclust.read.geometry.names import (
    first_axis,
    is_lonlat,
    left_by_a_merge,
    may_be_sizes,
    names_both,
    names_shapes,
    pairs_in,
)
from facilityclust.read.geometry.shapes import points_of
from facilityclust.read.geometry.wkt import holds_wkt, read_wkt
from facilityclust.read.table import Table, blanks, folded
from facilityclust.runtime.arrow import to_numpy
from facilityclust.runtime.errors import InputError, excerpt, excerpts
from facilityclust.scenario.schema import Source


def position_columns(table: Table, keys: Source, told: Crs | None, optional: bool) -> tuple[str, ...]:
    """Those of x and y, or one of WKT or of both degrees. If positions are `optional`, there may be none."""
    section = table.section
    if keys.x and keys.y:
        named = table.find(keys.x, "x"), table.find(keys.y, "y")
        if named[0] == named[1] and not (holds_wkt(table, named[0]) or holds_both(table, named[0])):
            raise InputError(
                f"{table.source}: {section}.x and {section}.y are both '{named[0]}', which holds no WKT "
                "and no pairs of degrees. Set x to the longitude or easting, and y to the latitude or northing."
            )
        return tuple(dict.fromkeys(named))
    pairs = _pairs(table, told, optional)
    shapes = [name for name in table.names if (not pairs or names_shapes(name)) and holds_wkt(table, name)]
    if len(pairs) == 1:
        shapes = [name for name in shapes if not _repeats(table, name, pairs[0])]
    found: list[tuple[str, ...]] = [*pairs, *((name,) for name in shapes)]
    if not found:
        # Where positions are optional, a column of unknown order is not worth stopping for.
        likely = (name for name in table.names if names_both(name))
        sure = (name for name in likely if not optional or keys.order or first_axis(name) is not None)
        found = [(name,) for name in sure if holds_both(table, name)]
    cure = f"Set {section}.x and {section}.y to the columns to use{', or both to one of WKT' * bool(shapes)}."
    if len(found) > 1:
        raise InputError(f"{table.source} has positions in {', and in '.join(map(listed, found))}. {cure}")
    if not found and not optional:
        if len(table.names) == 1:
            cure = "Separate the columns with commas, semicolons or tabs."
        if address := address_columns(table.names):
            cure = locate_cure(section, address)
        if is_table_of_costs(table):
            cure = 'It looks like a table of costs. To plan on it, set cost.model = "matrix" and cost.file to it too.'
        names = excerpts(repr(name) if "," in name else name for name in table.names)
        raise InputError(
            f"{table.source} has no columns such as lon and lat, x and y, or WKT. "
            f"Its header holds: {names}.{table.header_advice} {cure}"
        )
    return tuple(table.find(name, key) for name, key in zip(found[0], "xy", strict=False)) if found else ()


def is_table_of_costs(table: Table) -> bool:
    """Whether most of the headers are the names in the first column, as in a square table of distances."""
    if not table.names:
        return False
    down = {folded(name) for name in table.head(len(table.names)).codes(table.names[0])[0]}
    across = set(map(folded, table.names[1:]))
    return len(across) > 1 and 2 * len(across & down) > len(across)


def listed(columns: tuple[str, ...]) -> str:
    return " and ".join(f"'{excerpt(column)}'" for column in columns)


def _pairs(table: Table, told: Crs | None, optional: bool) -> list[tuple[str, str]]:
    pairs = pairs_in([header.strip() for header in table.headers])
    if len(pairs) > 1 or optional:
        # Headers such as name_x and name_y are left by a join, and some exports have a pair that is never filled.
        filled = [pair for pair in pairs if all(_has_figures(table, table.matches(name)[0]) for name in pair)]
        pairs = filled or [pair for pair in pairs if is_lonlat(pair) or len(pair[0]) == 1]
    if told:
        pairs = [pair for pair in pairs if is_lonlat(pair) == told.angular] or pairs
    pairs = [pair for pair in pairs if not left_by_a_merge(pair)] or pairs
    return [pair for pair in pairs if not may_be_sizes(pair)] or pairs


def _has_figures(table: Table, column: str) -> bool:
    def starts_with_figures(part: Table) -> bool | None:
        cells = part.texts(column)
        if (blank := blanks(cells)).all():
            return None
        first = cells[int(blank.argmin()) :][: numbers.SAMPLE]
        return bool(to_numpy(pc.match_substring_regex(first, r"^\W*\pL? ?\d")).any())

    return bool(table.first(("figures", column), starts_with_figures))


def _repeats(table: Table, column: str, pair: tuple[str, str]) -> bool:
    """Whether a column of WKT says what a pair of columns does, to about 10 m."""
    head = table.head(numbers.SAMPLE)
    try:
        points = points_of(read_wkt(head, column), head)
        given = [head.numbers(head.matches(name)[0], grouped=False) for name in pair]
    except InputError:
        return False
    return np.allclose([points.x, points.y], given, rtol=1e-6, atol=1e-4, equal_nan=True)
