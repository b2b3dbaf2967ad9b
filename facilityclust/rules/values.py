"""A column's values as codes, which are equal where a person would call the values the same."""

import re
import unicodedata
from collections.abc import Sequence
from hashlib import blake2b
from weakref import WeakKeyDictionary

import numpy as np

from facilityclust.model.places import Places, Records
from facilityclust.runtime.arrays import Ints

BLANK = 0

_WHOLE_NUMBER = re.compile(r"0*(\d+)(\.0*)?")
_KNOWN: WeakKeyDictionary[Records, dict[str, Ints]] = WeakKeyDictionary()


def codes_of(places: Places, column: str) -> Ints:
    """Letter case, spacing, how Unicode spells a letter, and zeros that a spreadsheet drops or adds do not count.

    A code depends on the value alone, so those of two files compare.
    """
    assert places.records is not None
    known = _KNOWN.setdefault(places.records, {})
    if column not in known:
        values, which = np.unique(places.records.columns[column], return_inverse=True)
        known[column] = np.array([code_of(value) for value in values.tolist()], np.int64)[which]
    return known[column][places.row_numbers]


def code_of(value: object) -> int:
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold()
    if not text or value != value:
        return BLANK
    if number := _WHOLE_NUMBER.fullmatch(text):
        text = number[1]
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def kinds_of(places: Places, columns: Sequence[str]) -> Ints:
    """A number for each row, the same for those that agree in the columns."""
    if not columns:
        return np.zeros(len(places), np.int64)
    codes = np.column_stack([codes_of(places, column) for column in columns])
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()
