"""Which period each demand row is in."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facilityclust.arrays import Ints
from facilityclust.errors import InputError
from facilityclust.read.table import Table, blanks
from facilityclust.scenario.schema import DemandSection

MOST_PERIODS = 10_000


class Periods(NamedTuple):
    names: tuple[str, ...]
    index: Ints
    """Each row's place among the names."""
    binned: bool


def read_periods(table: Table, keys: DemandSection) -> Periods | None:
    if keys.period is None:
        return None
    column = table.find(keys.period, "period")
    empty = blanks(table.texts(column))
    if pa.types.is_floating(table.cells(column).type):
        empty |= np.isnan(table.numbers(column))
    if empty.any():
        raise table.fault(empty, column, "but every row needs a period. Fill it in, or remove the row.")
    written, codes = table.codes(column)
    labels = [label.strip() for label in written]
    if (count := len(set(labels))) > MOST_PERIODS:
        raise InputError(f"{table.source}: '{column}' makes {count:,} periods.")
    names = sorted(set(labels), key=_natural)
    place = {name: at for at, name in enumerate(names)}
    return Periods(tuple(names), np.array([place[label] for label in labels])[codes], binned=False)


def _natural(label: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,30})", label.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], label
