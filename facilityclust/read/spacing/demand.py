"""Demand whose rows are polygons or lines, as rows that are points. No weight is lost or gained."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.geometry.earth import M_PER_KM
from facilityclust.read.amounts import shared
from facilityclust.read.demand import DemandRead, weight_column, with_rows
from facilityclust.read.geometry.crs import PLANAR, WGS84, from_lonlat
from facilityclust.read.spacing.parts import LINE, POINT, POLYGON, ShapeParts
from facilityclust.read.sums import summed_columns
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.memory import AT_REST, in_words, memory_budget
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import DemandSection

MOST_POINTS = 50_000_000
_BYTES_PER_POINT = 500
"""What a row takes in memory under any rules."""
_UNIT_OF = {LINE: "km", POLYGON: "km²"}


def spaced_out(read: DemandRead, keys: DemandSection) -> DemandRead:
    """`read` has a row for each shape. A row that has none stays as it is."""
    table = read.table
    assert table.shapes and keys.spacing_m
    parts = ShapeParts.of(table.shapes(), table, read.positions.crs)
    if (parts.dimension == POINT).all():
        raise InputError(f"{table.source} has no polygon or line, so {table.section}.spacing_m cannot act. Remove it.")
    _require_room(table, parts, keys.spacing_m)
    points = parts.points(keys.spacing_m)
    size = (parts.size / np.bincount(points.owner))[points.owner]

    shapeless = np.setdiff1d(np.arange(table.length), parts.row)
    row = np.concatenate([parts.row[points.owner], shapeless])
    order = np.argsort(row, kind="stable")
    row = row[order]
    x = np.concatenate([points.x, read.positions.x[shapeless]])[order]
    y = np.concatenate([points.y, read.positions.y[shapeless]])[order]
    size = np.concatenate([size, np.zeros(len(shapeless))])[order]

    places = read.demand.places
    share = _shares(row, size)
    if weight_column(table, keys) or keys.vehicle_capacity:
        weight = places.weight[row] * share
        meaning = "share its weight"
    else:
        dimension = _only_dimension(table, parts)
        weight = places.weight[row] * size / M_PER_KM**dimension
        meaning = f"weigh the {_UNIT_OF[dimension]} that they stand for"
    tell(
        f"{table.source}: the shapes became points about {keys.spacing_m:g} m apart, {len(points.x):,} in all. "
        f"Each shape's points {meaning}."
    )
    load = None if places.load is None else places.load[row] * share
    return _at_points(read, keys, row, (x, y), weight, load, share)


def _shares(row: Ints, size: Floats) -> Floats:
    """Each point's part of its row. Those of a row with no size have equal parts."""
    whole = sums_by(row, size)[row]
    return np.divide(size, whole, out=1 / np.bincount(row)[row], where=whole > 0)


def _only_dimension(table: Table, parts: ShapeParts) -> int:
    if (other := parts.dimension != parts.dimension[0]).any():
        first, second = (
            f"a {parts.shapes[part].geom_type} on {table.locate(int(parts.row[part]))}" for part in (0, other.argmax())
        )
        raise InputError(
            f"{table.source} has {first} and {second}, whose sizes cannot be added up as weights. "
            f"Set {table.section}.weight to a column, or keep one kind with {table.section}.where."
        )
    return int(parts.dimension[0])


def _require_room(table: Table, parts: ShapeParts, spacing_m: float) -> None:
    fitting = (memory_budget() - AT_REST) // _BYTES_PER_POINT
    most = min(MOST_POINTS, fitting)
    if (count := parts.count_at(spacing_m)) <= most:
        return
    room = f"{in_words(memory_budget())} of memory hold {most:,}" if fitting < MOST_POINTS else f"the most is {most:,}"
    cure = f"Keep fewer shapes with {table.section}.where, or give more --memory."
    if len(parts.shapes) < most:
        cure = f"Set it to {parts.spacing_for(most, least_m=spacing_m):g} or more."
    raise InputError(
        f"{table.source}: {table.section}.spacing_m = {spacing_m:g} would make about {count:,.0f} rows, "
        f"and {room}. {cure}"
    )


def _at_points(
    read: DemandRead,
    keys: DemandSection,
    row: Ints,
    xy: tuple[Floats, Floats],
    weight: Floats,
    load: Floats | None,
    share: Floats,
) -> DemandRead:
    """Each point has the columns of its `row`, and a `share` of its amounts."""
    x, y = xy
    places = read.demand.places
    assert places.records
    amounts = summed_columns(read.table, keys, weight, weight if load is None else load)
    table = replace(read.table.take(row), geometry=None, shapes=None).with_numbers(amounts)
    crs = read.positions.crs
    written = xy if crs in (PLANAR, WGS84) else from_lonlat(x, y, crs)
    positions = replace(read.positions.take(row), x=x, y=y, written=written)
    ids = _point_ids(places.records.ids, row)
    points = replace(places.take(row), x=x, y=y, weight=weight, load=load)
    return with_rows(read, table, positions, points, ids, shared(places.records.amounts, share, row))


def _point_ids(ids: pa.Array | None, row: Ints) -> pa.Array:
    """The row's id or number, then # and the point's number within it, as in 7#1 and 7#2."""
    own = from_numpy(row + 1).cast(pa.string()) if ids is None else ids.take(from_numpy(row))
    number = np.arange(len(row)) - np.searchsorted(row, row) + 1
    return pc.binary_join_element_wise(own, from_numpy(number).cast(pa.string()), texts(["#"])[0])
