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


def without_totals(table: Table) -> Table:
    """The last row is dropped, with a notice, if it is labelled as a total and holds the sum of some column."""
    last = table.length - 1
    if last < 2 or not any(_LABEL.fullmatch(str(table.cells(name)[last]).strip()) for name in table.names):
        return table
    for name in table.names:
        with suppress(InputError):
            values = table.numbers(name)
            if np.count_nonzero(values[:last] > 0) > 1 and np.isclose(np.nansum(values[:last]), values[last], 1e-4, 0):
                tell(
                    f"{table.source}, {table.locate(last)} is left out: it is the total of '{name}' in the rows above."
                )
                return table.head(last)
    return table
