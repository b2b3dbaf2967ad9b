"""The two steps of reading demand that `spacing_m` changes. Between them, ids, periods and repeats go by shapes."""

from dataclasses import replace
from functools import cache

from facilityclust.read.demand import DemandRead
from facilityclust.read.geometry.crs import Crs
from facilityclust.read.geometry.positions import Positions, read_positions
from facilityclust.read.geometry.shapes import mean_corners
from facilityclust.read.geometry.wkt import holds_wkt, read_wkt
from facilityclust.read.table import Table
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import DemandSection


def placed(table: Table, keys: DemandSection, fallback: Crs | None, optional: bool) -> tuple[Table, Positions]:
    """As `read_positions`. Under `spacing_m` the table comes back as a layer, with one position for each shape."""
    if not keys.spacing_m or table.pooled:
        return table, read_positions(table, keys, fallback, optional=optional)
    columns: tuple[str, ...] = ()
    shapes = table.shapes
    if keys.x or not shapes:
        columns = (_column_of_shapes(table, keys),)
        shapes = cache(lambda: read_wkt(table, columns[0]))
    layer = replace(table, shapes=shapes, geometry=lambda: mean_corners(shapes()))
    positions = read_positions(layer, keys.model_copy(update={"x": None, "y": None}), fallback, optional=optional)
    return layer, replace(positions, columns=columns)


def spaced(read: DemandRead, keys: DemandSection) -> DemandRead:
    """With a row for each point."""
    if not keys.spacing_m or read.table.pooled:
        return read
    from facilityclust.read.spacing.demand import spaced_out

    return spaced_out(read, keys)


def _column_of_shapes(table: Table, keys: DemandSection) -> str:
    section = table.section
    columns = [name for name in ([table.find(keys.x, "x")] if keys.x else table.names) if holds_wkt(table, name)]
    if len(columns) > 1:
        raise InputError(f"{table.source} has shapes in {len(columns)} columns. Set {section}.x and .y both to one.")
    if not columns:
        where = f" in '{keys.x}'" if keys.x else ""
        raise InputError(f"{table.source} has no polygon or line{where}, so {section}.spacing_m cannot act. Remove it.")
    return columns[0]
