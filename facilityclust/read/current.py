"""Columns of the demand that name a site, such as the existing facility that serves each row today."""

from collections.abc import Iterable

import numpy as np

from facilityclust.model.problem import Level
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InputError, suggest


def read_current(table: Table, name: str, level: Level) -> Ints:
    """An index into the level's existing facilities for each row; -1 where the cell is blank."""
    if not level.existing or level.sites is None:
        raise InputError(
            f'demand.current = "{name}" names the facilities that serve the rows today, but there are none. '
            "Set facilities.existing to a file of them, or remove demand.current."
        )
    column = table.find(name, "current")
    ids = level.sites.take(slice(level.existing)).ids
    current = sites_named(table, column, ids, "facilities.existing", "Leave the cell blank for a new customer.")
    if count := int(table.missing(column).sum()):
        share = "some" if table.whole else f"{count:,} of {table.length:,}"
        table.tell(
            f"{table.source}: '{column}' is blank on {share} rows. "
            "They count as new customers, served from the best existing facility."
        )
    return current


def sites_named(table: Table, column: str, ids: Iterable[str], listed_in: str, otherwise: str) -> Ints:
    """Which of the ids each cell of a column holds; -1 for a blank. `otherwise` ends the message for any other."""
    known = {each: index for index, each in enumerate(ids)}
    texts, codes = table.codes(column)
    named = np.array([known.get(text, known.get(text.strip(), -1)) for text in texts], np.int64)[codes]
    if (unknown := (named < 0) & ~table.missing(column)).any():
        hint = suggest(texts[codes[unknown.argmax()]], list(known))
        raise table.fault(unknown, column, f"which is not an id in {listed_in}. {hint} {otherwise}")
    return named
