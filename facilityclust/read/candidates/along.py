"""Candidate sites along roads, or along any layer of lines."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from facilityclust.atlas.sphere import wrapped
from facilityclust.geometry.earth import M_PER_KM
from facilityclust.read.candidates.size import MOST_SITES
from facilityclust.read.geometry.crs import PLANAR, WGS84, Crs
from facilityclust.read.geometry.land import crs_of_shapes, shapes_of
from facilityclust.read.geometry.wkt import holds_wkt
from facilityclust.read.spacing.network import over_network
from facilityclust.read.spacing.parts import LINE, ShapeParts, round_spacings
from facilityclust.read.spacing.points import MeasuredLines
from facilityclust.read.table import Geometry, Table
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import Layer

_STEPS_IN_AN_ID = 10
"""An id gives its metres finely enough to tell so many places apart within one spacing."""


def sites_along(table: Table, keys: Layer, spacing_m: float, demand_crs: Crs) -> Table:
    """Each site has the columns of its line."""
    layer = shapes_of(table, "lines")
    parts = ShapeParts.of(layer, table, crs_of_shapes(layer, table, keys, demand_crs))
    _require_lines(table, parts, spacing_m)
    drawn = parts.size > 0
    lines = MeasuredLines(parts.shapes[drawn], parts.surface)
    line, along_m = over_network(lines, spacing_m, parts.surface.earth)
    x, y, _ = lines.points(line, along_m)
    tell(
        f"{table.source}: {len(x):,} sites were made along {parts.size.sum() / M_PER_KM:,.1f} km of lines.", keep=False
    )

    row_of_line = parts.row[drawn]
    start_m = lines.line_m.cumsum() - lines.line_m
    earlier_parts_m = start_m - start_m[np.searchsorted(row_of_line, row_of_line)]
    row = row_of_line[line]
    ids = pa.chunked_array([texts(_ids(table, row, earlier_parts_m[line] + along_m, spacing_m))])
    replaced = table.matches("id") if table.shapes else [*table.matches("id"), *_columns_of_shapes(table)]
    names = [name for name in table.names if name not in replaced]
    taken = table.take(row)
    geometry = Geometry(wrapped(x), y, WGS84.name) if parts.surface.earth else Geometry(x, y, PLANAR.name)
    stored = taken.stored
    return replace(
        taken,
        headers=[*names, "id"],
        fetch=lambda index: taken.cells(names[index]) if index < len(names) else ids,
        stored=stored and (lambda index: stored(taken.names.index(names[index]))),
        geometry=lambda: geometry,
        shapes=None,
    )


def _columns_of_shapes(table: Table) -> list[str]:
    return [name for name in table.names if holds_wkt(table, name)]


def _require_lines(table: Table, parts: ShapeParts, spacing_m: float) -> None:
    section = table.section
    if (other := parts.dimension != LINE).any():
        part = int(other.argmax())
        raise InputError(
            f"{table.source}, {table.locate(int(parts.row[part]))}: the geometry is a {parts.shapes[part].geom_type}, "
            f"but {section}.along needs lines. Remove it, or keep only the lines with {section}.where."
        )
    length_m = float(parts.size.sum())
    if not length_m:
        raise InputError(f"{table.source} has no line with a length. Add one, or correct {section}.along.")
    least_m = length_m / MOST_SITES
    if spacing_m < least_m:
        enough_m = next(each for each in round_spacings(least_m) if each >= least_m)
        raise InputError(
            f"{table.source}: {section}.spacing_m = {spacing_m:g} would make about {length_m / spacing_m:,.0f} sites, "
            f"and the most is {MOST_SITES:,}. Set it to {enough_m:g} or more, or keep fewer lines with {section}.where."
        )


def _ids(table: Table, row: Ints, along_m: Floats, spacing_m: float) -> list[str]:
    """The line's id, then @ and the metres from its start, as in 4711@125. So an id means one place at any spacing."""
    decimals = max(0, math.ceil(math.log10(_STEPS_IN_AN_ID / spacing_m)))
    names = _line_ids(table)
    return [f"{names[line]}@{metres:.{decimals}f}" for line, metres in zip(row.tolist(), along_m.tolist(), strict=True)]


def _line_ids(table: Table) -> list[str]:
    """Those of the column `id` if each line has its own, and else the lines' numbers."""
    for column in table.matches("id")[:1]:
        written = table.codes(column)[0]
        if len(written) == table.length and not table.missing(column).any():
            return written
    return [str(number + 1) for number in range(table.length)]
