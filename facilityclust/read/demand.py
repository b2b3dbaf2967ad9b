"""A table as demand: its weights, loads, periods and ids."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from facilityclust.model.places import Amounts, Places, Records
from facilityclust.model.problem import Demand
from facilityclust.read.amounts import amounts_in, of_lines
from facilityclust.read.columns import Columns
from facilityclust.read.figures import figure_column
from facilityclust.read.geometry.crs import PLANAR, WGS84, Crs
from facilityclust.read.geometry.positions import Positions
from facilityclust.read.ids import id_column, read_ids, read_products
from facilityclust.read.locate.tally import address_of
from facilityclust.read.periods import read_periods
from facilityclust.read.roles import Roles, position_roles
from facilityclust.read.stored.parts import RESULTS, SCHEDULE, is_written_by_us
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.errors import InputError, excerpt
from facilityclust.scenario.schema import DemandSection


class DemandRead(NamedTuple):
    table: Table
    positions: Positions
    demand: Demand
    lines: int | None = None
    """The rows of the file, where some were summed into one."""


def read_demand(table: Table, keys: DemandSection, positions: Positions, column: str | None) -> Demand:
    """All of the demand, or any part of it. `column` holds the ids.

    Rows with one id are not yet summed or shared, since others may be in other parts.
    """
    assert not isinstance(keys.load, list)
    weight = _weights(table, keys) * keys.scale
    load = _amounts(table, keys.load, "load", keys.blank) * keys.scale if keys.load else None
    if load is not None and keys.vehicle_capacity:
        weight = trips(load, keys.vehicle_capacity)
    periods = read_periods(table, keys)
    if keys.repeats and column is None:
        raise InputError(
            f'{table.source}: demand.repeats = "{keys.repeats}" goes by ids, but there is no column named id. '
            "Set demand.id to the column that says which rows belong together, or remove repeats."
        )
    product, products = read_products(table, keys.product)
    ids = None
    if column:
        required = bool(keys.id or keys.repeats or keys.product)
        ids = read_ids(table, column, required, periods, product, may_repeat=repeats_rule(table, keys) is not None)
    places = read_places(table, positions, positions.crs, column, ids)
    places = replace(places, weight=weight, load=load, level=0, period=periods.of_row if periods else None)
    places = with_amounts(replace(places, product=product, products=products), of_lines(table, keys.blank))
    if periods and periods.binned and ids is None:
        table.tell(
            f"{table.source}: each row counts in full, since no ids tell one phone from another. "
            "Set demand.id if rows are pings that should share a weight."
        )
    names = periods.names if periods else ()
    product_column = keys.product and table.find(keys.product, "product")
    return Demand(
        places,
        places.loads,
        positions.crs.name,
        positions.unplaced,
        names,
        product=product_column,
        order_doubt=periods.doubt if periods else "",
    )


def with_amounts(places: Places, amounts: Amounts | None) -> Places:
    """The places, which are all of their records, with their weights as the rows' own."""
    assert places.records is not None
    return replace(places, records=replace(places.records, weight=places.weight, amounts=amounts))


def with_rows(
    read: DemandRead, table: Table, positions: Positions, places: Places, ids: pa.Array, amounts: Amounts | None
) -> DemandRead:
    """Other rows, made from those that were read. Each has a record of its own."""
    assert places.records is not None
    records = replace(
        places.records,
        ids=ids,
        columns=Columns(table),
        native=positions.written if places.records.native else None,
        located_by=positions.located_by,
    )
    places = with_amounts(replace(places, records=records, rows=None), amounts)
    demand = replace(read.demand.at(places), unplaced=positions.unplaced)
    return DemandRead(table, positions, demand, lines=read.lines or read.table.length)


def weight_column(table: Table, keys: DemandSection) -> str | None:
    """None if each row counts once, or by its trips. The keys are those of one period."""
    assert not isinstance(keys.weight, list) and not isinstance(keys.load, list)
    if keys.weight:
        return table.find(keys.weight, "weight")
    if keys.vehicle_capacity:
        return None
    column = figure_column(table, "weight", keys.weight)
    if column is None:
        return None
    if keys.load and table.matches(keys.load) == [column] and not table.matches("weight"):
        # A weight in kg that is named as the load is cargo, and says nothing of what a row counts for.
        return None
    filled = table.first(("filled", column), lambda part: _has_cells(part, column) or None)
    return column if filled else None


def repeats_rule(table: Table, keys: DemandSection) -> Literal["sum", "share"] | None:
    """What becomes of rows with one id and period; None if they are an error.

    Timestamps with no amounts are pings. With amounts they could as well be order lines, so the scenario must say.
    """
    if keys.repeats:
        return keys.repeats
    if keys.period_length and not keys.load and weight_column(table, keys) is None:
        return "share"
    return None


def demand_roles(read: DemandRead, keys: DemandSection) -> Roles:
    table, records = read.table, read.demand.places.records
    assert records is not None
    named = {key: getattr(keys, key) for key in ("load", "period", "product", "current", "assign")}
    roles = {
        "id": None if records.ids is None else id_column(table, keys.id),
        **position_roles(read.positions),
        "weight": weight_column(table, keys.by_period()[0]),
        **{key: table.find(name, key) for key, name in named.items() if isinstance(name, str)},
    }
    for key, names in keys.listed().items():
        roles[key] = None
        roles |= {f"{key}[{index}]": table.find(name, key) for index, name in enumerate(names)}
    return roles


def require_something_to_serve(read: DemandRead, keys: DemandSection) -> None:
    source, served = read.table.source, served_rows(read.positions)
    if not served.any() and keys.locate:
        reason, rows = max(read.positions.unplaced.items(), key=lambda each: len(each[1]))
        raise InputError(
            f"{source}: demand.locate places no row. On {read.table.locate(int(rows[0]))}, "
            f"'{excerpt(address_of(read.table, read.positions, int(rows[0])))}' has {reason}. "
            "Check its columns and its country."
        )
    if not served.any():
        raise InputError(
            f"{source}: no row has a position. Fill them in, or set demand.x and demand.y to the "
            "columns that hold them."
        )
    if not read.demand.places.weight.any(where=served):
        periods = keys.by_period()
        weight = weight_column(read.table, periods[0])
        columns = dict.fromkeys(f"'{weight_column(read.table, own) or own.load}'" for own in periods)
        cure = "weight to another column, or to false to count each row once" if weight else "load to another"
        raise InputError(
            f"{source}: {', '.join(columns)} {'are' if len(columns) > 1 else 'is'} 0 on every row with a position: "
            f"nothing needs serving. Set demand.{cure}."
        )


def read_places(
    table: Table, positions: Positions, demand_crs: Crs, column: str | None, ids: pa.Array | None
) -> Places:
    """The rows as sites, each of weight 1. `column` is that of the ids."""
    # An earlier plan's results say nothing of its facilities in this one.
    stale = (*RESULTS, *SCHEDULE) if is_written_by_us(table) else ()
    records = Records(
        source=table.source,
        ids=ids,
        columns=Columns(table),
        extras=tuple(name for name in table.names if name not in (column, *positions.columns, *stale)),
        native=positions.written if positions.crs == demand_crs != WGS84 else None,
        located_by=positions.located_by,
    )
    return Places(positions.x, positions.y, positions.crs != PLANAR, np.ones(table.length), 1, records)


def served_rows(positions: Positions) -> Bools:
    """Which rows have a position, or need none."""
    served = np.ones(len(positions.x), bool)
    for rows in positions.unplaced.values():
        served[rows] = False
    return served


def _has_cells(table: Table, column: str) -> bool:
    """Whether any cell of a column is filled. Mostly the first tells."""
    return not (table.head(1).missing(column).all() and table.missing(column).all())


def _weights(table: Table, keys: DemandSection) -> Floats:
    column = weight_column(table, keys)
    if column is None:
        return np.ones(table.length)
    try:
        return _amounts(table, column, "weight", keys.blank)
    except InputError as error:
        if keys.weight:
            raise
        raise InputError(f"{error} If this column is not the weight, set {table.section}.weight = false.") from None


def trips(load: Floats, vehicle_capacity: float) -> Floats:
    """Each load's trips, rounded up."""
    # In floating point 2.1 / 0.3 is a hair over 7, which must not cost an eighth trip.
    return np.ceil(load / vehicle_capacity * (1 - 1e-12))


def _amounts(table: Table, name: str, key: str, blank: float | None) -> Floats:
    return amounts_in(table, table.find(name, key), f"a {key}", blank)
