"""The rows of one id and period are summed, or share their weight, wherever in the input they stand.

One pass gives a tally for each visit of a part, where a visit is an id in a period. The tallies are added up on disk,
and every later pass gets its part's back, with the figures of the whole input.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from facilityclust.model.problem import Demand
from facilityclust.read.demand import DemandRead
from facilityclust.read.ids import REPEATS_CURE, id_column
from facilityclust.read.parts.ids import visit_hashes
from facilityclust.read.parts.runs import Hashes, Runs
from facilityclust.read.repeats import shared_out
from facilityclust.read.sums import OrderLines, merged, summed_columns
from facilityclust.runtime.arrays import Ints, sums_by
from facilityclust.runtime.arrow import from_numpy
from facilityclust.scenario.schema import DemandSection

# The columns of a tally. Every tally has the visit's hash, and counts its rows.
_HASH = 0
_ROWS = 1
# For pings: those of its rows that have a position.
_PLACED = 2
# For a sum: whether the line that heads it is in this part, and then the bits of its `OrderLines`.
_HEADS = 2
_SUMS = 3


def tally(read: DemandRead, keys: DemandSection) -> Hashes:
    """A line for each visit of a part, in the order of their hashes."""
    hashes, visit = _visits(read.demand)
    columns = [hashes, np.bincount(visit).astype(np.uint64)]
    if keys.repeats == "sum":
        sums, _ = OrderLines.of(read, keys).summed(visit)
        return np.column_stack([*columns, np.zeros_like(hashes), _bits(sums)])
    placed = np.bincount(visit, ~np.isnan(read.demand.places.x))
    return np.column_stack([*columns, placed.astype(np.uint64)])


def add_up(parts: Iterable[Hashes | None], keys: DemandSection) -> tuple[Runs, int]:
    """The same tallies for each part, with the figures of the whole input; and how many rows that has."""
    width = _SUMS + len(OrderLines._fields) if keys.repeats == "sum" else _PLACED + 1
    runs = Runs(width)
    for tallies in parts:
        runs.add(np.zeros((0, width), np.uint64) if tallies is None else tallies)
    rows = 0
    for tallies in runs.ranges(changed=True):
        if not len(tallies):
            continue
        rows += int(tallies[:, _ROWS].sum())
        _, visit = np.unique(tallies[:, _HASH], return_inverse=True)
        tallies[:, _ROWS] = sums_by(visit, tallies[:, _ROWS].astype(float))[visit]
        if keys.repeats == "sum":
            sums, heads = _sums_in(tallies).summed(visit)
            tallies[heads, _HEADS] = True
            tallies[:, _SUMS:] = _bits(sums)[visit]
        else:
            tallies[:, _PLACED] = sums_by(visit, tallies[:, _PLACED].astype(float))[visit]
    return runs, rows


def summed(raw: pa.Table, read: DemandRead, keys: DemandSection, tallies: Hashes) -> tuple[pa.Table, DemandRead]:
    """Only the rows of a part that head a sum, perhaps none, as the file has them and as demand."""
    _, visit = _visits(read.demand)
    lines = OrderLines.of(read, keys)
    _, own_heads = lines.summed(visit)
    heads = np.sort(own_heads[tallies[:, _HEADS] > 0])
    sums = _sums_in(tallies).take(visit)
    raw = raw.take(from_numpy(heads))
    for column, values in summed_columns(read.table, keys, sums.weight[heads], sums.load[heads]).items():
        header = read.table.headers[read.table.names.index(column)]
        if header in raw.column_names:
            raw = raw.set_column(raw.column_names.index(header), header, from_numpy(values))
        else:
            # It comes from a join.
            raw = raw.append_column(header, from_numpy(values))
    return raw, merged(read, keys, lines, sums, heads)


def shared(read: DemandRead, tallies: Hashes) -> DemandRead:
    """A part with the weights of its pings shared out."""
    demand = read.demand
    _, visit = _visits(demand)
    own = tallies[visit]
    places = shared_out(demand.places, ~np.isnan(demand.places.x), own[:, _ROWS], own[:, _PLACED])
    return read._replace(demand=demand.at(places))


def require_single(read: DemandRead, keys: DemandSection, tallies: Hashes) -> None:
    """Raise InputError for a row whose id returns in the same period, in any part."""
    _, visit = _visits(read.demand)
    again = tallies[visit, _ROWS] > 1
    if again.any():
        column = id_column(read.table, keys.id)
        assert column is not None
        raise read.table.fault(again, column, f"and that id returns in the same period. {REPEATS_CURE}")


def _visits(demand: Demand) -> tuple[Hashes, Ints]:
    """The distinct hashes in order, and which of them each row has."""
    records = demand.places.records
    assert records is not None
    return np.unique(visit_hashes(records.ids, demand.periods, demand.places.period), return_inverse=True)


def _bits(lines: OrderLines) -> Hashes:
    return np.column_stack([values.view(np.uint64) for values in lines])


def _sums_in(tallies: Hashes) -> OrderLines:
    weight, load, x, y, current, vagueness = tallies[:, _SUMS:].T.copy()
    return OrderLines(weight.view(float), load.view(float), x.view(float), y.view(float), current, vagueness)
