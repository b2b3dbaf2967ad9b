"""The rows that `where` chooses."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Bools
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.runtime.spelling import plain_spelling, without_accents

Where = Mapping[str, Sequence[str]]
"""For each column, the values of which a row must have one."""

_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)[ T]00:00:00(\.0*)?$")
_SUGGESTED_VALUES = 10_000
"""A misspelt value is looked for among so many of a column's different values."""


def chosen_rows(table: Table, where: Where) -> Bools:
    chosen = np.ones(table.length, bool)
    for name, values in where.items():
        cells, codes = table.codes(table.find(name, "where"))
        wanted = set(map(_spelling, values))
        chosen &= np.array([_spelling(cell) in wanted for cell in cells], bool)[codes]
    return chosen


def absent_values(table: Table, where: Where) -> list[str]:
    """A sentence or two for each value that no row has."""
    sentences = []
    for name, values in where.items():
        column = table.find(name, "where")
        cells = table.codes(column)[0]
        present = set(map(_spelling, cells))
        for value in values:
            if _spelling(value) not in present:
                hint = suggest(value, filter(None, cells[:_SUGGESTED_VALUES]))
                sentences.append(f"No row of {table.source} has {excerpt(column)} = '{excerpt(value)}'. {hint}")
    return sentences


def keeps_nothing(table: Table, where: Where) -> InputError:
    absent = absent_values(table, where)
    cause = absent[0] if absent else f"No row of {table.source} has these values of {' and '.join(where)} together."
    return InputError(f"{table.section}.where keeps no row. {cause} Correct the key, or remove it.")


def _spelling(text: str) -> str:
    """A date that is held as a time is the same as the date."""
    return without_accents(plain_spelling(_MIDNIGHT.sub("", text)))
