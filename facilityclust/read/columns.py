"""A table's columns as numpy arrays, for plugins and for the output."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facilityclust.model.columns import LazyColumns
from facilityclust.read.table import Table, blanks, holds_numbers
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.arrow import from_numpy, joined, to_numpy
from facilityclust.runtime.errors import InputError


class Columns(LazyColumns):
    """Converts a column when it is first asked for, by its name in any letter case and spacing.

    A column is numbers if every cell that is not blank is one, and none is a code such as 007.
    Whole numbers are int64 if none is blank. Anything else is text, with "" for an empty cell.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.asked: set[str] = set()
        """The columns that have been converted, by the table's names for them."""
        super().__init__()

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.names)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self.table.matches(name))

    def _column(self, name: str) -> NDArray[Any]:
        column = self.table.matches(name)[0]
        self.asked.add(column)
        values = _as_numbers(self.table, column)
        if values is None:
            return np.array([cell or "" for cell in self.table.texts(column).to_pylist()], dtype=object)
        return values

    def texts(self, name: str) -> pa.Array:
        return joined(self.table.texts(self.table.matches(name)[0]))

    def texts_at(self, name: str, rows: Ints) -> list[str | None]:
        return self.table.texts(self.table.matches(name)[0]).take(from_numpy(rows)).to_pylist()


def _as_numbers(table: Table, column: str) -> NDArray[Any] | None:
    cells = table.cells(column)
    if holds_numbers(cells) or pa.types.is_boolean(cells.type):
        values = to_numpy(cells)
        return values.astype({"f": float, "i": np.int64}.get(values.dtype.kind, values.dtype))
    cells = table.texts(column)
    empty = blanks(cells)
    if empty.all() or to_numpy(pc.match_substring_regex(cells, r"^\s*[-+]?0\d")).any():
        return None
    with suppress(pa.ArrowInvalid):
        if not empty.any() and not to_numpy(pc.match_substring(cells, "x", ignore_case=True)).any():
            return to_numpy(cells.cast(pa.int64()))
    try:
        values = table.numbers(column)
    except InputError:
        return None
    # A float would round a long code, and words such as NA or inf are text.
    if to_numpy(pc.match_substring_regex(cells, r"^\s*\d{16,}\s*$")).any() or not np.isfinite(values[~empty]).all():
        return None
    whole = (values == np.round(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if whole else values
