"""Matching the table's ids with those of the places."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Places, tell

_UNSEEN = -2
# The apostrophe that `facilityclust costs` puts before text that a spreadsheet would run.
_DEFUSED = tuple(f"'{start}" for start in "=+-@\t\r")


class Ids:
    """The different ids along one side of the table. `locate` says where the one with a code first stands."""

    def __init__(self, labels: list[str], source: str, locate: Callable[[int], str]) -> None:
        self.labels, self.source, self.locate = labels, source, locate
        self._codes = {label[1:]: code for code, label in enumerate(labels) if label.startswith(_DEFUSED)}
        self._codes.update(zip(labels, range(len(labels)), strict=True))
        self._known: WeakKeyDictionary[object, NDArray[np.int64]] = WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        """A worker does its own look-ups."""
        return {key: value for key, value in vars(self).items() if key != "_known"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _known=WeakKeyDictionary())

    def restored(self) -> list[str]:
        """The ids without an apostrophe that was added for a spreadsheet's sake."""
        return [
            label[1:] if label.startswith(_DEFUSED) and self._codes[label[1:]] == code else label
            for code, label in enumerate(self.labels)
        ]

    def mention_lookalikes(self) -> None:
        """A slip in one line of the table would otherwise pass for one more site."""
        first: dict[str, str] = {}
        for code, label in enumerate(self.labels):
            if (other := first.setdefault(loosely(label), label)) != label:
                tell(
                    f"{self.source}, {self.locate(code)}: '{label}' and '{other}' count as two sites. "
                    "If they are one, write them alike."
                )
                return

    def find(self, places: Places) -> NDArray[np.int64]:
        """Each place's code, or -1. A file's row is looked up by its text only once."""
        if places.records is None:
            raise InputError(f"{self.source} has costs only between places with ids. Set facilities.sites.")
        rows, known = places.row_numbers, self._known.get(places.records, np.empty(0, np.int64))
        # Threads that race here only repeat a look-up.
        if (lacking := rows.max(initial=-1) + 1 - len(known)) > 0:
            known = self._known[places.records] = np.append(known, np.full(lacking, _UNSEEN))
        codes = known[rows]
        if codes.min(initial=0) == _UNSEEN:
            known[rows] = codes = np.array([self._codes.get(text, -1) for text in places.ids], np.int64)
        return codes


def no_ids(source: str, corner: str, section: str) -> InputError:
    """For a wide table whose first column stands under a number, as those of its sites do."""
    return InputError(
        f"{source}: its first column, '{corner}', holds none of the demand's ids. If it holds costs, and the lines "
        f"are in the demand's order, set {section}.demand = false. Else use the same ids in both files."
    )


def in_order_of(lines: Ids, demand: Places) -> Ids:
    """The lines of a table with no ids, as the rows of the demand."""
    assert demand.records is not None
    ids = list(dict.fromkeys(demand.ids))
    if len(ids) != len(lines.labels):
        raise InputError(
            f"{lines.source} has {len(lines.labels):,} lines, and {demand.records.source} has {len(ids):,} places, so "
            "they cannot be matched by their order. Give the table a column of ids."
        )
    return Ids(ids, lines.source, lines.locate)


def check_ids(rows: Ids, demand: Places, columns: Ids, sites: Places, turn_cure: str) -> None:
    """Refuse a table that was plainly meant to match and does not, and say what else is left over.

    `turn_cure` is what to do about one that is the wrong way round.
    """
    if rows.find(demand).max() < 0 and columns.find(demand).max() >= 0:
        raise InputError(
            f"{rows.source}, {rows.locate(0)}: the demand id '{rows.labels[0]}' matches no row of the demand, nor "
            f"does any other, but the table's site ids do. {turn_cure}"
        )
    _check(rows, demand, "demand")
    _check(columns, sites, "site")
    columns.mention_lookalikes()


def _check(ids: Ids, places: Places, word: str) -> None:
    assert places.records is not None
    codes, source = ids.find(places), places.records.source
    spare, absent = np.setdiff1d(np.arange(len(ids.labels)), codes), places.take(codes < 0).ids

    def unmatched(code: int) -> str:
        return f"{ids.source}, {ids.locate(code)}: the {word} id '{ids.labels[code]}' is not in {source}"

    if len(absent):
        loose = {loosely(text): text for text in absent}
        for code in spare:
            if alike := loose.get(loosely(ids.labels[code])):
                raise InputError(f"{unmatched(code)}, which has '{alike}'. Ids are text: write them alike in both.")
        # Where the sites are the table's, an existing facility's misspelt id leaves none of them spare.
        for code, label in enumerate(ids.labels if word == "site" else ()):
            if alike := loose.get(loosely(label)):
                raise InputError(
                    f"{ids.source}, {ids.locate(code)}: there is a site '{label}', but no '{alike}' as in {source}. "
                    "Ids are text: write them alike in both."
                )
    if len(absent) == len(places):
        raise InputError(
            f"{unmatched(0)}, nor is any other. Its ids are such as '{absent[0]}'. "
            "Use the same ids in both, or set that file's key id to the column that holds them."
        )
    if places.records.ids is None:
        tell(f"{source} has no ids, so the table's {word} ids are taken as its row numbers. Set its key id if not.")
    if len(spare):
        tell(f"{unmatched(spare[0])}. Such ids ({len(spare):,} in all) are left out.")
    if len(absent) and word == "site":
        tell(f"{ids.source} lacks {len(absent):,} of the sites, such as '{absent[0]}'. They can serve no row.")


def loosely(text: str) -> str:
    """An id without what spreadsheets change: spaces, letter case, the coding of accents, leading zeros and a .0."""
    return re.sub(r"^0+(?=.)|\.0+$", "", unicodedata.normalize("NFKC", text).strip().casefold())
