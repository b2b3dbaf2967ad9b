"""A column's values as codes, which are equal where a person would call the values the same."""

from collections.abc import Sequence
from hashlib import blake2b
from weakref import WeakKeyDictionary

import numpy as np

from facilityclust.model.places import Places, Records
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.spelling import plain_spelling

BLANK = 0

_KNOWN: WeakKeyDictionary[Records, dict[str, Ints]] = WeakKeyDictionary()


def codes_of(places: Places, column: str) -> Ints:
    """A code depends on the value's plain spelling alone, so those of two files compare."""
    assert places.records is not None
    known = _KNOWN.setdefault(places.records, {})
    if column not in known:
        values, which = np.unique(places.records.columns[column], return_inverse=True)
        known[column] = np.array([code_of(value) for value in values.tolist()], np.int64)[which]
    return known[column][places.row_numbers]


def code_of(value: object) -> int:
    text = plain_spelling(str(value))
    if not text or value != value:
        return BLANK
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def kinds_of(places: Places, columns: Sequence[str]) -> Ints:
    """A number for each row, the same for those that agree in the columns."""
    if not columns:
        return np.zeros(len(places), np.int64)
    codes = np.column_stack([codes_of(places, column) for column in columns])
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()
