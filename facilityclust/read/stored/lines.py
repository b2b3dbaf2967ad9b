"""Who served whom in a stored plan, if its rows and facilities are those at hand."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.arrays import Floats, Ints
from facilityclust.arrow import from_numpy, joined, texts, to_numpy
from facilityclust.model.places import Places
from facilityclust.model.problem import Demand
from facilityclust.read.stored.plan import Stored
from facilityclust.read.stored.sites import unguarded
from facilityclust.read.table import Table

Lines = tuple[Ints, Ints, Floats]
"""The row, the facility or -1, and the share of each line, in the order of the rows."""


def read_lines(stored: Stored, demand: Demand, facilities: Sequence[Places]) -> list[Lines] | None:
    """Those of every level; or None if a table is missing, or names other rows or facilities."""
    table, links = stored.part("assignments.csv"), stored.part("links.csv") if facilities[1:] else None
    if table is None or not {"id", "facility", "share"} <= set(table.names):
        return None
    found = [_assigned(table, demand, facilities[0])]
    for index in range(1, len(facilities)):
        usable = links is not None and {"level", "hub", "facility", "load"} <= set(links.names)
        found.append(_linked(links, index + 1, *facilities[index - 1 : index + 1]) if links and usable else None)
    lines = [each for each in found if each is not None]
    return lines if len(lines) == len(found) else None


def _assigned(table: Table, demand: Demand, facilities: Places) -> Lines | None:
    places, facility = demand.places, _among(_names(table, "facility"), texts(facilities.ids))
    share = np.nan_to_num(table.numbers("share"))
    share[share == 0] = 1
    # The parts of a row stand together and add up to 1.
    row = np.floor(share.cumsum() - share / 2).astype(np.int64)
    whole = share.min() > 0 and row[-1] + 1 == len(places) and np.allclose(np.bincount(row, share), 1)
    if not whole or ((facility < 0) & ~table.missing("facility")).any():
        return None
    was, now = _names(table, "id").take(from_numpy(np.flatnonzero(np.diff(row, prepend=-1)))), texts(places.ids)
    if places.period is not None and "period" in table.names:
        periods = _names(table, "period").take(from_numpy(np.flatnonzero(np.diff(row, prepend=-1))))
        was, now = _paired(was, periods), _paired(now, texts(demand.periods).take(from_numpy(places.period)))
    if was.equals(now):
        return row, facility, share
    moved = _among(was, now)
    if moved.min() < 0 or len(np.unique(moved)) < len(moved):
        return None
    order = np.argsort(moved[row], kind="stable")
    return moved[row][order], facility[order], share[order]


def _linked(table: Table, number: int, below: Places, hubs: Places) -> Lines | None:
    own = table.numbers("level") == number
    row, hub = (_among(_names(table, name), texts(of.ids))[own] for name, of in (("facility", below), ("hub", hubs)))
    if not np.array_equal(np.unique(row), np.arange(len(below))) or hub.min() < 0:
        return None
    load, order = np.fmax(table.numbers("load")[own], 1e-300), np.argsort(row, kind="stable")
    return row[order], hub[order], (load / np.bincount(row, load)[row])[order]


def _names(table: Table, column: str) -> pa.Array:
    return joined(unguarded(table.texts(column)))


def _among(names: pa.Array, others: pa.Array) -> Ints:
    return to_numpy(pc.index_in(names, value_set=others.cast(names.type)).fill_null(-1)).astype(np.int64)


def _paired(ids: pa.Array, periods: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(ids, periods, texts(["\n"])[0])
