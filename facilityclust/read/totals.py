"""The row of totals that a spreadsheet often ends with."""

import re
from contextlib import suppress

import numpy as np

from facilityclust.errors import InputError
from facilityclust.progress import tell
from facilityclust.read.table import Table

_LABEL = re.compile(
    r"(?i)(grand )?(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|ergebnis|suma|soma|razem|итого|合计|合計):?"
)
_NOTES = 10


def without_totals(table: Table) -> Table:
    """The last row is dropped, with a notice, if it is labelled as a total and holds the sum of some column.

    So are the notes under it, which fill one cell a row.
    """
    last = table.length - 1
    while last > max(table.length - _NOTES, 1) and len(_filled(table, last)) == 1:
        last -= 1
    if last < 2 or not any(map(_LABEL.fullmatch, _filled(table, last))):
        return table
    for name in table.names:
        with suppress(InputError):
            values = table.head(last + 1).numbers(name)
            if np.count_nonzero(values[:last] > 0) > 1 and np.isclose(np.nansum(values[:last]), values[last], 1e-4, 0):
                notes = " So are the notes under it." * (last + 1 < table.length)
                total = f"it is the total of '{name}' in the rows above"
                tell(f"{table.source}, {table.locate(last)} is left out: {total}.{notes}")
                return table.head(last)
    return table


def _filled(table: Table, row: int) -> list[str]:
    cells = (table.cells(name)[row].as_py() for name in table.names)
    return [text for cell in cells if cell is not None and (text := str(cell).strip())]
