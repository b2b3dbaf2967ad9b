"""The rows that may be totals, and the columns of figures that can tell."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust.read import numbers
from facilityclust.read.formats.expected import columns_named
from facilityclust.read.formats.totals.labels import holds_text, labels_in
from facilityclust.read.geometry.names import pairs_in
from facilityclust.read.table import Table, blanks, folded, holds_numbers
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.scenario.schema import DemandSection, Source

_MOST_COLUMNS = 200
"""A wider table is a matrix, whose first columns tell as much as all."""
_IDS = ("id", "fid", "no", "no.", "nr", "nr.", "#")
_USUALLY = 0.9
_WINDOW = 5
"""The rows that are looked at from either end."""
VARIED = 5
"""Among this many different values, a row that equals all others together is no coincidence."""


class Figures(NamedTuple):
    """A column, read with one decimal mark."""

    column: str
    mark: str

    def values(self, table: Table) -> Floats:
        """NaN for any cell that is no finite number."""
        if holds_numbers(table.cells(self.column)):
            values = table.numbers(self.column)
        else:
            values = numbers.numbers_or_nan(table.texts(self.column), self.mark)
            if table.stored:
                stored = table.stored(table.names.index(self.column))
                values = np.where(np.isnan(stored), values, stored)
        return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True)
class ColumnProfile:
    """What the first rows show of a table's ordinary rows. It holds for all parts of the table."""

    columns: tuple[str, ...]
    """Those of text or numbers."""
    measures: tuple[Figures, ...]
    """The figures that a total may add up."""
    usual: tuple[str, ...]
    """The columns that nearly every row fills."""
    descriptive: tuple[str, ...]
    """Those of them that name or place a row. If there is no name among them, this is empty."""
    floors: tuple[tuple[Figures, float], ...]
    """For demand: the least that a total of all rows can be, in each measure with varied values."""
    telling: frozenset[str]
    """The measures in which a total must show: the demand's weight and load, or else all."""

    @classmethod
    def of(cls, table: Table, keys: Source) -> "ColumnProfile":
        head = table.head(numbers.SAMPLE)
        first_columns = {name: head.cells(name) for name in head.names[:_MOST_COLUMNS]}
        columns = tuple(name for name, cells in first_columns.items() if holds_text(cells) or holds_numbers(cells))
        head = head.take(labels_in(head, columns) == 0)
        ids = {folded(name) for name in (*_IDS, keys.id) if name}
        axes = {folded(name) for pair in (*pairs_in(columns), (keys.x, keys.y)) for name in pair if name}
        figures = [each for name in columns if folded(name) not in ids for each in _readings(head, name)]
        amounts = [each for each in figures if folded(each.column) not in axes]
        # Rows that hold nothing but amounts may be totals with no label, and so do not show what is usual.
        words = [name for name in columns if name not in {each.column for each in amounts}]
        filled = {name: ~blanks(head.texts(name)) for name in columns}
        described = np.any([filled[name] for name in words], axis=0) if words else np.ones(head.length, bool)
        usual = tuple(name for name in columns if described.any() and filled[name][described].mean() >= _USUALLY)
        descriptive = tuple(name for name in words if name in usual)
        named = any(folded(name) not in axes for name in descriptive)
        floors = []
        for each in amounts if table.section == "demand" else ():
            inner = np.nan_to_num(each.values(head)[1:-1])
            if len(np.unique(inner)) >= VARIED and inner.min() >= 0:
                floors.append((each, float(inner.sum())))
        measures = tuple(amounts or figures)
        measured = frozenset(each.column for each in measures)
        telling = measured.intersection(_demand_amounts(head, keys)) or measured
        return cls(columns, measures, usual, descriptive if named else (), tuple(floors), telling)

    def suspects(self, table: Table) -> tuple[Ints, NDArray[np.int8]]:
        """The rows that may be totals, and their labels.

        With no label, they are those with nothing but amounts, and a first or last row that outweighs the first rows.
        """
        labels = labels_in(table, self.columns)
        suspect = (labels > 0) | self._nameless(table)
        if table.length:
            window = np.arange(min(_WINDOW, table.length))
            suspect[0] |= self._outweighs(table.take(window))
            suspect[-1] |= self._outweighs(table.take(table.length - 1 - window))
        rows = np.flatnonzero(suspect)
        return rows, labels[rows]

    def with_gaps(self, table: Table) -> Bools:
        """Which rows leave blank what others fill, such as a position."""
        gaps = np.zeros(table.length, bool)
        for column in self.usual:
            gaps |= blanks(table.texts(column))
        return gaps

    def contents(self, table: Table) -> list[tuple[str | None, ...]]:
        """Each row's cells."""
        return list(zip(*(table.texts(column).to_pylist() for column in self.columns), strict=True))

    def _outweighs(self, window: Table) -> bool:
        """Whether the first of these rows may be the sum of all others, and not just the top of a counter."""
        for figures, floor in self.floors:
            edge, *neighbours = np.nan_to_num(figures.values(window))
            if edge >= floor and (window.length < _WINDOW or edge >= 2 * min(neighbours)):
                return True
        return False

    def _nameless(self, table: Table) -> Bools:
        nameless = np.full(table.length, bool(self.descriptive))
        for column in self.descriptive:
            if nameless.any():
                nameless &= table.missing(column)
        return nameless


def _demand_amounts(head: Table, keys: Source) -> list[str]:
    if not isinstance(keys, DemandSection):
        return []
    names = [*(columns_named(keys, "weight") or ["weight"]), *columns_named(keys, "load")]
    return [column for name in names for column in head.matches(name)]


def _readings(head: Table, column: str) -> list[Figures]:
    """The column under each decimal mark by which most of its filled cells are numbers."""
    marks = (head.decimal,) if head.decimal else numbers.MARKS
    if holds_numbers(head.cells(column)):
        marks = marks[:1]
    filled = np.count_nonzero(~blanks(head.texts(column)))
    readings = [Figures(column, mark) for mark in marks]
    return [each for each in readings if 2 * np.count_nonzero(~np.isnan(each.values(head))) > filled]
