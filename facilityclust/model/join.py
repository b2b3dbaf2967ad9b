"""Existing facilities, joined with candidate sites or with new facilities."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust.model.columns import CachedColumns
from facilityclust.model.places import Places, Records
from facilityclust.runtime.arrays import Bools, Ints
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError

SAME_KM = 1e-3
"""Two files give one position if they agree this closely, which allows for rounding in different CRSs."""


def twins(existing: Places, sites: Places) -> Ints:
    """For each existing facility, the site that bears its id, or -1. Row numbers are not ids."""
    assert existing.records and sites.records
    if existing.records.ids is None or sites.records.ids is None:
        return np.full(len(existing), -1)
    index = dict(zip(sites.ids, range(len(sites)), strict=True))
    twin = np.array([index.get(name, -1) for name in existing.ids])
    apart = np.linalg.norm(existing.space - sites.space[twin], axis=1)
    allowed = SAME_KM if existing.earth else 1e-9 * np.abs(existing.space).max(axis=1)
    if (moved := (twin >= 0) & (apart > allowed)).any():
        own = int(moved.argmax())
        here, there = (f"{each.x[at]:.9g}, {each.y[at]:.9g}" for each, at in ((existing, own), (sites, twin[own])))
        raise InputError(
            f"The id {existing.describe(own)} is at {here} in {existing.records.source}, but at {there} in "
            f"{sites.records.source}. Give both the same position if they are one site, or else rename one."
        )
    return twin


def joined(existing: Places, sites: Places, twin: Ints, offered: Bools) -> Places:
    """The existing facilities, then the `offered` sites. A twin lends what its facility lacks."""
    first, second, rest = existing.records, sites.records, sites.take(offered)
    assert first and second
    names, others = existing.ids, rest.ids
    lent = np.isnan(existing.x) & (twin >= 0)
    existing = replace(
        existing, x=np.where(lent, sites.x[twin], existing.x), y=np.where(lent, sites.y[twin], existing.y)
    )
    if first.ids is None:
        names = _prefixed(names, "existing-", others)
    elif second.ids is None and not set(names).isdisjoint(others):
        others = _prefixed(others, "site-", names)
    native = None
    if first.native or second.native:
        pairs = zip(_native(existing), _native(rest), strict=True)
        east, north = (np.concatenate(pair) for pair in pairs)
        native = east, north
    records = Records(
        f"{first.source} with {second.source}",
        texts([*names, *others]),
        _Stacked(existing, sites, twin, offered),
        (*first.extras, *(name for name in second.extras if name not in first.columns)),
        native,
    )
    # Under a table of costs, an existing facility may be given by its id alone.
    lent = np.isnan(existing.x) & (twin >= 0)
    x = np.append(np.where(lent, sites.x[twin], existing.x), rest.x)
    y = np.append(np.where(lent, sites.y[twin], existing.y), rest.y)
    return replace(existing, x=x, y=y, weight=np.append(existing.weight, rest.weight), records=records, rows=None)


def stacked(first: Places, second: Places) -> Places:
    """Both, with their ids and columns."""
    if first.records is not second.records:
        first, second = (with_ids(each, each.ids) for each in (first, second))
        return joined(replace(first, load=None), second, np.full(len(first), -1), np.ones(len(second), bool))
    x, y, weight = (np.append(getattr(first, name), getattr(second, name)) for name in ("x", "y", "weight"))
    return Places(
        x, y, first.earth, weight, first.level, first.records, np.append(first.row_numbers, second.row_numbers)
    )


def with_ids(places: Places, ids: NDArray[np.object_]) -> Places:
    """With these ids written out, also where row numbers stood for them."""
    assert places.records is not None
    if places.records.ids is not None and (ids == places.ids).all():
        return places
    every = np.full(places.row_numbers.max() + 1, "", object)
    every[places.row_numbers] = ids
    return replace(places, records=replace(places.records, ids=texts(every)))


def with_new(existing: Places, facilities: Places, site: Ints) -> Places:
    """Bare facilities with records: those of the existing one that `site` names, or for -1 a new id and blanks."""
    records, new = existing.records, site < 0
    assert records is not None
    names = existing.ids[site]
    names[new] = _new_names(int(new.sum()), existing)
    columns = {name: existing.column_at(name, site) for name in records.extras}
    east, north = np.where(new, np.nan, _native(existing)[:, site])
    own = Records(records.source, texts(names), columns, records.extras, (east, north) if records.native else None)
    return replace(facilities, records=own, rows=None)


def renumbered(facilities: Places, new: Bools, existing: Places | None, prefix: str = "") -> Places:
    """With the ids that new facilities anywhere have, in place of those of the positions that they started from."""
    ids = facilities.ids.copy()
    kept = ids[~new]
    ids[new] = _new_names(int(new.sum()), existing, prefix)
    if not set(ids[new]).isdisjoint(kept):
        ids[new] = _prefixed(ids[new], "new-", kept)
    return with_ids(facilities, ids)


def with_copies(sites: Places, copied: Ints, places: Places, at: Ints) -> Places:
    """The sites, and then copies of some. Each copy stands `at` one of the places, and has that place's new id."""
    records = sites.records
    assert records is not None
    both = sites.take(np.append(np.arange(len(sites)), copied))
    ids = texts([*sites.ids, *_new_names(len(places), sites)[at]])
    east, north = np.hstack([_native(sites), np.full((2, len(at)), np.nan)])
    columns = Picked(records.columns, both.row_numbers, {})
    own = Records(records.source, ids, columns, records.extras, (east, north) if records.native else None)
    return replace(both, x=np.append(sites.x, places.x[at]), y=np.append(sites.y, places.y[at]), records=own, rows=None)


def _new_names(count: int, existing: Places | None, prefix: str = "") -> NDArray[np.object_]:
    numbers = np.arange(1, count + 1).astype(str).astype(object)
    return prefix + numbers if existing is None else _prefixed(numbers, prefix or "new-", existing.ids)


def _prefixed(names: NDArray[np.object_], prefix: str, taken: NDArray[np.object_]) -> NDArray[np.object_]:
    names = prefix + names
    return names if set(names).isdisjoint(taken) else _prefixed(names, prefix, taken)


def _native(places: Places) -> NDArray[np.float64]:
    """Shape (2, n); NaN for places that were not written in the demand's CRS."""
    native = places.records and places.records.native
    return np.array(native)[:, places.row_numbers] if native else np.full((2, len(places)), np.nan)


class _Stacked(CachedColumns):
    """The columns of both files, blank where one lacks them."""

    def __init__(self, existing: Places, sites: Places, twin: Ints, offered: Bools) -> None:
        assert existing.records and sites.records
        self._existing, self._sites, self._twin, self._offered = existing, sites, twin, offered
        self._first, self._second = existing.records.columns, sites.records.columns
        self._names = [*self._first, *(name for name in self._second if name not in self._first)]
        super().__init__()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._first or name in self._second

    def _column(self, name: str) -> NDArray[Any]:
        if name not in self._second:
            return self._existing.column_at(name, np.r_[: len(self._twin), np.full(self._offered.sum(), -1)])
        if name not in self._first:
            return self._sites.column_at(name, np.append(self._twin, np.flatnonzero(self._offered)))
        return stacked_column(self._existing[name], self._sites[name][self._offered])


class Picked(CachedColumns):
    """Some rows of other columns. In the columns of `picks`, the first of its arrays take the rows of the second."""

    def __init__(self, columns: Mapping[str, NDArray[Any]], rows: Ints, picks: Mapping[str, tuple[Ints, Ints]]) -> None:
        self._columns, self._rows, self._picks = columns, rows, {name.casefold(): at for name, at in picks.items()}
        super().__init__()

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def _column(self, name: str) -> NDArray[Any]:
        rows = self._rows.copy()
        if name.casefold() in self._picks:
            np.put(rows, *self._picks[name.casefold()])
        return self._columns[name][rows]


def stacked_column(*parts: NDArray[Any]) -> NDArray[Any]:
    """Numbers if each part is numbers or wholly blank; else text."""
    blank = [part.dtype == object and not part.any() for part in parts]
    if not all(blank) and all(part.dtype != object or empty for part, empty in zip(parts, blank, strict=True)):
        return np.concatenate([np.full(len(p), np.nan) if empty else p for p, empty in zip(parts, blank, strict=True)])
    return np.array([_text(cell) for part in parts for cell in part.tolist()], object)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else str(cell).removesuffix(".0")
    return str(cell)
