"""Order lines: the rows of one id and period, added up into one row."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from facilityclust.model.join import SAME_KM
from facilityclust.model.places import LOCATED_BY, Amounts, Places
from facilityclust.read.demand import DemandRead, trips, weight_column, with_rows
from facilityclust.read.ids import hashes_of, id_column
from facilityclust.read.joined import loan_of
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.arrow import from_numpy, joined
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import DemandSection

_NO_CURRENT = 0
_SAME_TOWN_KM = 100.0
"""An address may be so far from the middle of its postcode or town, in the country or in a vast city."""
_SAME_ON_A_PLANE = 1e-9
"""A plane has no unit, so positions that differ by this share of their size are one. It allows for rounding alone."""


class OrderLines(NamedTuple):
    """Lines, or sums of lines with the position and current facility of the line that heads each."""

    weight: Floats
    load: Floats
    x: Floats
    y: Floats
    current: NDArray[np.uint64]
    """A hash of the facility's id, or 0 for none."""
    vagueness: NDArray[np.uint64]
    """Of the position: the line's own has the least, then a postcode's, then a town's, and the most is for none."""

    @classmethod
    def of(cls, read: DemandRead, keys: DemandSection) -> "OrderLines":
        table, places = read.table, read.demand.places
        current = np.full(len(places), _NO_CURRENT, np.uint64)
        if keys.current:
            column = table.find(keys.current, "current")
            filled = ~table.missing(column)
            current[filled] = hashes_of(joined(pc.utf8_trim_whitespace(table.texts(column))))[filled]
        located_by = read.positions.located_by
        vagueness = np.where(np.isnan(places.x), len(LOCATED_BY), 0 if located_by is None else located_by)
        return cls(places.weight, places.loads, places.x, places.y, current, vagueness.astype(np.uint64))

    def take(self, rows: Ints) -> "OrderLines":
        return OrderLines._make(values[rows] for values in self)

    def summed(self, group: Ints) -> tuple["OrderLines", Ints]:
        """The sum of each group, numbered from 0 with no gaps, and the line that heads it.

        That is the first of its fullest lines: an exact position counts for more than a current facility. Sums of
        consecutive parts add up to the same heads as the whole.
        """
        count = len(group)
        lacks = 2 * self.vagueness.astype(np.int64) + (self.current == _NO_CURRENT)
        best = np.full(group.max(initial=-1) + 1, np.iinfo(np.int64).max)
        np.minimum.at(best, group, lacks * count + np.arange(count))
        heads = best % max(count, 1)
        sums = self.take(heads)._replace(weight=sums_by(group, self.weight), load=sums_by(group, self.load))
        return sums, heads


def merged(
    read: DemandRead,
    keys: DemandSection,
    lines: OrderLines,
    sums: OrderLines,
    heads: Ints,
    amounts: Amounts | None = None,
) -> DemandRead:
    """Only the rows at `heads`, each with its sums, which `sums` has for every one of the `lines`.

    Raises InputError for a line that has another position or current facility than its head.
    """
    _require_agreement(read, keys, lines, sums)
    if len(heads) < read.table.length:
        _refuse_amounts_of_the_id(read.table, keys, summed_columns(read.table, keys, lines.weight, lines.load))
    sums = sums.take(heads)
    table = read.table.take(heads).with_numbers(summed_columns(read.table, keys, sums.weight, sums.load))
    positions = read.positions.take(heads)
    places = read.demand.places.take(heads)
    assert places.records is not None and places.records.ids is not None
    ids = places.records.ids.take(from_numpy(heads))
    weight = trips(sums.load, keys.vehicle_capacity) if keys.vehicle_capacity else sums.weight
    places = replace(places, weight=weight, load=sums.load if keys.load else None)
    return with_rows(read, table, positions, places, ids, amounts)


def summed_columns(table: Table, keys: DemandSection, weight: Floats, load: Floats) -> dict[str, Floats]:
    """The columns of weights and loads, as a plugin must see them once the lines are summed."""
    columns = {}
    if column := weight_column(table, keys):
        columns[column] = weight
    if isinstance(keys.load, str):
        columns[table.find(keys.load, "load")] = load
    return columns


def _refuse_amounts_of_the_id(table: Table, keys: DemandSection, columns: Iterable[str]) -> None:
    """A figure that is joined to every line of an id would count once for each."""
    ids = id_column(table, keys.id)
    assert ids is not None
    own = loan_of(table, ids)
    same_ids = {ids, *(own.by if own and own.is_key else ())}
    for column in columns:
        if (loan := loan_of(table, column)) and same_ids.issuperset(loan.by):
            raise InputError(
                f"{loan.lender.source} has one '{loan.column}' for each {loan.by[0]}, and demand.repeats would "
                f"count it once for each line of {table.source}. Set demand.weight and .load to the lines' own "
                "columns, or make that table the demand."
            )


def _require_agreement(read: DemandRead, keys: DemandSection, lines: OrderLines, sums: OrderLines) -> None:
    table, places = read.table, read.demand.places
    ids = id_column(table, keys.id)
    assert ids is not None
    other = f"another line of that id{' in the same period' if keys.period else ''}"
    rule = 'demand.repeats = "sum" makes them one row'
    apart = _distances(places, sums)
    apart[(lines.vagueness != sums.vagueness) & (apart < _SAME_TOWN_KM)] = 0
    if (moved := apart > 0).any():
        distance = f"{apart[moved.argmax()]:.3g}{' km' if places.earth else ''}"
        raise table.fault(
            moved,
            ids,
            f"but its position is {distance} from that on {other}, and {rule}. Give them one position; or, if they "
            "are different places, set demand.id to a column that tells them apart.",
        )
    if keys.current and (differs := (lines.current != _NO_CURRENT) & (lines.current != sums.current)).any():
        raise table.fault(
            differs,
            table.find(keys.current, "current"),
            f"unlike on {other}, and {rule}, with one current facility. Write the same on each, or give the lines "
            "of each facility an id of their own.",
        )


def _distances(places: Places, sums: OrderLines) -> Floats:
    """How far each line is from its head; 0 where that is only rounding, or the line has no position."""
    apart = np.zeros(len(places))
    rows = np.flatnonzero(((places.x != sums.x) | (places.y != sums.y)) & ~np.isnan(places.x))
    if len(rows):
        own = places.take(rows).space
        theirs = Places.at(sums.x[rows], sums.y[rows], earth=places.earth).space
        chord = np.linalg.norm(own - theirs, axis=1)
        allowed = SAME_KM if places.earth else _SAME_ON_A_PLANE * np.abs(own).max(axis=1)
        apart[rows] = np.where(chord > allowed, chord, 0)
    return apart
