"""The row of totals that a spreadsheet often ends with."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

import numpy as np

from facilityclust.arrays import Floats
from facilityclust.errors import InputError
from facilityclust.progress import tell
from facilityclust.read.table import Table

_LABEL = re.compile(
    r"(?i)(grand )?(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|ergebnis|suma|soma|razem|итого|合计|合計):?"
)
NOTES = 10


def without_totals(table: Table) -> Table:
    """The last row is dropped, with a notice, if it is labelled as a total and holds the sum of some column.

    So are the notes under it, which fill one cell a row.
    """
    count = rows_of_totals(lambda: [table])
    return table.head(table.length - count) if count else table


def may_end_in_totals(tail: str) -> bool:
    """A quick test of a file's last lines."""
    return bool(_LABEL.search(tail))


def rows_of_totals(parts: Callable[[], Iterable[Table]]) -> int:
    """How many rows to drop from the end of a table, whose `parts` end with one that holds them all."""
    [(before, table)] = deque(enumerate(parts()), maxlen=1)
    last = table.length - 1
    while last > max(table.length - NOTES, 1) and len(_filled(table, last)) == 1:
        last -= 1
    if last < 2 or not any(map(_LABEL.fullmatch, _filled(table, last))):
        return 0
    sums = {name: np.zeros(2) for name in table.names}
    for part in islice(parts(), before):
        for name in list(sums):
            try:
                sums[name] += _sum_and_count(part.numbers(name))
            except InputError:
                del sums[name]
    for name, above in sums.items():
        with suppress(InputError):
            values = table.head(last + 1).numbers(name)
            total, count = above + _sum_and_count(values[:last])
            if count > 1 and np.isclose(total, values[last], 1e-4, 0):
                notes = " So are the notes under it." * (last + 1 < table.length)
                reason = f"it is the total of '{name}' in the rows above"
                tell(f"{table.source}, {table.locate(last)} is left out: {reason}.{notes}")
                return table.length - last
    return 0


def _sum_and_count(values: Floats) -> Floats:
    return np.array([np.nansum(values), np.count_nonzero(values > 0)])


def _filled(table: Table, row: int) -> list[str]:
    cells = (table.cells(name)[row].as_py() for name in table.names)
    return [text for cell in cells if cell is not None and (text := str(cell).strip())]
