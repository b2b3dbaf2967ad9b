"""A table once its `where` and its `join` have acted."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facilityclust.read.formats.expected import columns_named, preparing_columns
from facilityclust.read.formats.opening import open_table
from facilityclust.read.join import joined_to
from facilityclust.read.table import Table
from facilityclust.read.where import Where, absent_values, chosen_rows, keeps_nothing
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InputError, suggest
from facilityclust.scenario.schema import DemandSection, Join, Layer, Source

if TYPE_CHECKING:
    import pandas as pd


def open_joins(keys: Layer, section: str, origins: "Sequence[Path | pd.DataFrame]") -> list[Table]:
    """The table of each join, from its origin."""
    joins = keys.join or ()
    sections = [f"{section}.join[{index}]" for index in range(len(joins))] if len(joins) > 1 else [f"{section}.join"]
    return [_open_join(join, keys, own, origin) for join, own, origin in zip(joins, sections, origins, strict=False)]


def prepared(table: Table, keys: Layer, others: Sequence[Table] = ()) -> tuple[Table, Ints]:
    """The table, and which of its rows are kept. `others` are the tables of the joins.

    Each column of `where` acts as soon as the table has it, so a row that it leaves out needs no later partner.
    """
    waiting = dict(keys.where or {})
    _require_columns(table, others, waiting)
    table, rows = _kept(table, np.arange(table.length), waiting)
    for join, other in zip(keys.join or (), others, strict=True):
        optional = join.optional
        if optional is None:
            optional = isinstance(keys, DemandSection) and keys.blank is not None
        table, rows = _kept(joined_to(table, other, join, optional), rows, waiting)
    for name in waiting:
        table.find(name, "where")
    chosen_by = tuple(column for name in preparing_columns(keys) for column in table.matches(name))
    return replace(table, chosen_by=chosen_by), rows


def _open_join(join: Join, keys: Layer, section: str, origin: "Path | pd.DataFrame") -> Table:
    source = Source(**join.model_dump(include=set(Source.model_fields)))
    expected = [*join.on.there, *(join.where or ()), *columns_named(keys, "weight", "load", "x", "y")]
    # A row of totals finds no partner, so none need be looked for.
    return prepared(open_table(origin, source, section, expected, as_written=True), source)[0]


def _require_columns(table: Table, others: Sequence[Table], where: Where) -> None:
    """A misspelt column must not be blamed on a join, which meets the rows that should have been left out."""
    for name in where:
        if others and not any(each.matches(name) or each.matches(name.partition(".")[2]) for each in (table, *others)):
            hint = suggest(name, [column for each in (table, *others) for column in each.names])
            raise InputError(f"{table.source} has no column '{name}' for {table.section}.where. {hint}")


def _kept(table: Table, rows: Ints, waiting: dict[str, list[str]]) -> tuple[Table, Ints]:
    """Applies those of the `waiting` columns that the table has, and takes them off the list."""
    where = {name: waiting.pop(name) for name in list(waiting) if table.matches(name)}
    if not where:
        return table, rows
    chosen = chosen_rows(table, where)
    if table.whole is None:
        if not chosen.any():
            raise keeps_nothing(table, where)
        for sentence in absent_values(table, where):
            table.tell(f"{table.section}.where: {sentence}")
    return table.take(chosen), rows[chosen]
