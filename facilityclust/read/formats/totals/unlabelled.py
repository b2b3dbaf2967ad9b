"""Subtotals that only their sums give away, as when a pivot table heads each group with its region's bare name."""

import numpy as np

from facilityclust.read.formats.totals.suspects import VARIED, ColumnProfile
from facilityclust.read.numbers import SAMPLE
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.errors import InputError, excerpt
from facilityclust.runtime.progress import tell

_FLOAT_ERROR = 1e-9
_SURE_ROWS = 20
"""A few rows of small counts fall into such groups by chance, about once in 200 tables."""


def check_unlabelled_subtotals(table: Table, profile: ColumnProfile) -> None:
    """Refuse, or for a few rows name, demand that all falls into groups, each with its sum over or under it.

    Only a table of fewer than `SAMPLE` rows is searched, since no more are at hand when a file is read in parts.
    """
    if table.section != "demand" or table.length >= SAMPLE:
        return
    for measure in profile.measures:
        values = np.nan_to_num(measure.values(table))
        if measure.column not in profile.telling or len(np.unique(values)) < VARIED or values.min() < 0:
            continue
        feet = [table.length - 1 - row for row in reversed(_heads(values[::-1]))]
        rows = _heads(values) or feet
        if rows and not np.isin(rows, profile.suspects(table)[0]).any():
            doubt = (
                f"{table.source}: {table.locate(rows[0])} and {table.locate(rows[1])} hold the sums of "
                f"'{excerpt(measure.column)}' in the rows beside them, and every row is in such a group."
            )
            if table.length >= _SURE_ROWS:
                raise InputError(f"{doubt} Delete the rows of subtotals, so that nothing counts twice.")
            tell(f"{doubt} They count like any other row. Delete them if they are subtotals.")
            return


def _heads(values: Floats) -> list[int]:
    """The rows that are each the sum of those down to the next. There are none unless two sum up several rows."""
    running = np.cumsum(values)
    slack = _FLOAT_ERROR * running[-1]
    heads = []
    row = 0
    while row < len(values):
        wanted = running[row] + values[row]
        end = int(np.searchsorted(running, wanted + slack, side="right"))
        if end == row + 1 or running[end - 1] < wanted - slack:
            return []
        heads.append(row)
        row = end
    members = np.diff([*heads, len(values)]) - 1
    return heads if np.count_nonzero(members > 1) > 1 else []
