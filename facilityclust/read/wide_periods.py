"""Demand with a column of weights or loads for each period, as a row for each id and period."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from facilityclust.read.amounts import shared
from facilityclust.read.demand import DemandRead, with_rows
from facilityclust.read.sums import summed_columns
from facilityclust.read.table import Table
from facilityclust.runtime.arrow import from_numpy
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import DemandSection


def period_names(table: Table, keys: DemandSection) -> tuple[str, ...]:
    """The headers of the weights' columns, or else of the loads'."""
    found = []
    for key, names in keys.listed().items():
        columns = tuple(table.find(name, key) for name in names)
        if repeated := [column for column in columns if columns.count(column) > 1]:
            raise InputError(
                f"{table.source}: demand.{key} lists the column '{repeated[0]}' twice. Give each period its own, "
                "or name one column without brackets for all periods."
            )
        found.append(columns)
    return found[0]


def stacked(periods: Sequence[DemandRead], keys: DemandSection, names: tuple[str, ...]) -> DemandRead:
    """The periods one after another. They have the same rows, and differ only in their weights and loads."""
    first = periods[0]
    places = first.demand.places
    records = places.records
    assert records is not None
    row = np.tile(np.arange(len(places)), len(periods))
    each = [period.demand.places for period in periods]

    table = first.table
    if first.lines is not None:
        # Its rows are sums or parts of the file's lines, so far only in the first period's columns.
        for own_keys, own in zip(keys.by_period(), each, strict=True):
            table = table.with_numbers(summed_columns(table, own_keys, own.weight, own.loads))
    table = table.take(row)
    positions = first.positions.take(row)
    ids = from_numpy(row + 1).cast(pa.string()) if records.ids is None else records.ids.take(from_numpy(row))
    places = replace(
        places.take(row),
        weight=np.concatenate([own.weight for own in each]),
        load=None if places.load is None else np.concatenate([own.loads for own in each]),
        period=np.arange(len(periods)).repeat(len(places)),
    )
    read = with_rows(first, table, positions, places, ids, shared(records.amounts, 1.0, row))
    return read._replace(demand=replace(read.demand, periods=names))
