"""Who serves whom in a stored plan's tables, in terms of the rows and facilities at hand."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from facilityclust.model.columns import LazyColumns
from facilityclust.model.listing import some_of
from facilityclust.model.places import Places
from facilityclust.model.problem import Demand
from facilityclust.read.stored.parts import ASSIGNMENTS, LINKS
from facilityclust.read.stored.plan import Stored
from facilityclust.read.stored.sites import unguarded
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.arrow import from_numpy, joined, texts, to_numpy
from facilityclust.runtime.errors import InputError

Lines = tuple[Ints, Ints, Floats]
"""The row, the facility or -1, and the share of each line, in the order of the rows."""

_SHARE_TOLERANCE = 1e-5
"""A spreadsheet may save shares with as few as six decimals."""
_TINY_LOAD = 1e-300
"""Stands for no load, so that a facility with none still has all of it on its link."""


def read_lines(
    stored: Stored, demand: Demand, facilities: Sequence[Places], in_chain: bool
) -> tuple[list[Lines], Floats]:
    """The lines of every level, and the cost that is written on each of the first level's.

    Raises InputError if a table is missing, or names other rows or facilities.
    """
    table = _table(stored, ASSIGNMENTS, ("id", "facility"))
    order, row, share = _by_row(table, demand)
    lines = [(row, _facilities(table, facilities[0])[order], share)]
    for index in range(1, len(facilities)):
        links = _table(stored, LINKS, ("level", "hub", "facility", "load"))
        links = links.take(links.numbers("level") == index + 1)
        row, hub = _ends(links, index + 1, facilities[index - 1], facilities[index])
        load = np.fmax(links.numbers("load"), _TINY_LOAD)
        if in_chain:
            lines.append(_by_kind(links, demand, (row, hub, load)))
        else:
            lines.append(_linked(links, facilities[index - 1], (row, hub, load)))
    costs = np.full(len(order), np.nan)
    if "cost" in table.names:
        # The costs are only evidence of an edit, so a note that was typed among them is no fault.
        with suppress(InputError):
            costs = table.numbers("cost")[order]
    return lines, costs


def shares_in(table: Table) -> Floats:
    """Each line's share of its row. It is all of it if none is given, or if it is 0, as for an unserved row."""
    if "share" not in table.names:
        return np.ones(table.length)
    share = np.nan_to_num(table.numbers("share"))
    share[share == 0] = 1
    return share


def names_in(table: Table, column: str) -> pa.Array:
    """A column of ids as they were before they were written."""
    return joined(unguarded(table.texts(column)))


def among(names: pa.Array, others: pa.Array) -> Ints:
    """Where each name first stands among the others, or -1."""
    # Arrow's fill_null would import pandas.
    return np.nan_to_num(to_numpy(pc.index_in(names, value_set=others.cast(names.type))), nan=-1).astype(np.int64)


def _table(stored: Stored, name: str, columns: Sequence[str]) -> Table:
    table = stored.part(name)
    if table is None:
        raise InputError(f"The plan has no {name}.")
    for column in columns:
        if column not in table.names:
            raise InputError(f"{table.source} has no column '{column}'.")
    return table


def _facilities(table: Table, facilities: Places) -> Ints:
    facility = among(names_in(table, "facility"), texts(facilities.ids))
    blank = table.missing("facility")
    if (unknown := (facility < 0) & ~blank).any():
        raise table.fault(unknown, "facility", "which is none of the plan's open facilities.")
    if "note" in table.names and (cleared := blank & table.missing("note")).any():
        raise table.fault(cleared, "facility", "with no note on why the row is unserved.")
    return facility


def _by_row(table: Table, demand: Demand) -> tuple[Ints, Ints, Floats]:
    """The table's lines in the order of the demand's rows, however they were sorted; and their rows and shares."""
    places = demand.places
    written = names_in(table, "id")
    wanted = texts(places.ids)
    if places.period is not None and "period" in table.names:
        written = _paired(written, names_in(table, "period"))
        wanted = _paired(wanted, texts(demand.periods).take(from_numpy(places.period)))
    if demand.product and "product" in table.names:
        assert places.records and isinstance(places.records.columns, LazyColumns)
        written = _paired(written, names_in(table, "product"))
        wanted = _paired(wanted, places.records.columns.texts(demand.product).take(from_numpy(places.row_numbers)))
    share = shares_in(table)
    if (wrong := (share < 0) | (share > 1)).any():
        raise table.fault(wrong, "share", "but a share lies between 0 and 1.")
    if written.equals(wanted) and (share == 1).all():
        return np.arange(len(share)), np.arange(len(share)), share
    line_keys = among(written, wanted)
    if (line_keys < 0).any():
        raise table.fault(line_keys < 0, "id", "which is no row of the demand.")
    # Rows that share an id take its lines in turn, each until the shares add up to 1.
    row_keys = among(wanted, wanted)
    excess = np.bincount(line_keys, share, len(places)) - np.bincount(row_keys, minlength=len(places))
    _require_whole(table, places, excess)
    by_key = np.argsort(line_keys, kind="stable")
    turn = np.floor(share[by_key].cumsum() - share[by_key] / 2).astype(np.int64)
    row = np.empty(len(share), np.int64)
    row[by_key] = np.argsort(row_keys, kind="stable").take(turn, mode="clip")
    _require_whole(table, places, np.bincount(row, share, len(places)) - 1)
    order = np.argsort(row, kind="stable")
    return order, row[order], share[order]


def _require_whole(table: Table, places: Places, excess: ArrayLike) -> None:
    if len(rows := np.flatnonzero(np.abs(excess) > _SHARE_TOLERANCE)):
        raise InputError(f"{table.source}: the lines of {some_of(places, rows)} are missing, or do not add up to 1.")


def _ends(table: Table, number: int, below: Places, hubs: Places) -> tuple[Ints, Ints]:
    row = among(names_in(table, "facility"), texts(below.ids))
    hub = among(names_in(table, "hub"), texts(hubs.ids))
    for column, found, level in (("facility", row, number - 1), ("hub", hub, number)):
        if (found < 0).any():
            raise table.fault(found < 0, column, f"which is not open at level {level}.")
    return row, hub


def _by_kind(table: Table, demand: Demand, links: Lines) -> Lines:
    """A chain has a point for each period and product. Without such a column, a link holds for all of them."""
    row, hub, load = links
    line = np.arange(len(row))
    for column, names in (("period", demand.periods), ("product", demand.places.products)):
        count = len(names) or 1
        if column in table.names and names:
            own = among(names_in(table, column), texts(names))
            if (unknown := (own < 0) & ~table.missing(column)).any():
                raise table.fault(unknown, column, f"which is no {column} of the demand.")
            row = row * count + own.clip(min=0)[line]
        else:
            row = (row[:, None] * count + np.arange(count)).ravel()
            line = line.repeat(count)
    return row, hub[line], load[line]


def _linked(table: Table, below: Places, links: Lines) -> Lines:
    row, hub, load = links
    if len(unlinked := np.setdiff1d(np.arange(len(below)), row)):
        raise InputError(f"{table.source} has no link for {some_of(below, unlinked)}.")
    share = load / np.bincount(row, load)[row]
    order = np.argsort(row, kind="stable")
    return row[order], hub[order], share[order]


def _paired(ids: pa.Array, kinds: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(ids, kinds, texts(["\n"])[0])
