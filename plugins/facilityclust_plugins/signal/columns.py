"""The options that are one value for all places, or a column of their file."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Places, tell
from facilityclust_plugins.signal.sampling import Floats
from facilityclust_plugins.signal.units import FOOT_M

LOWEST_M, HIGHEST_M = 0.1, 3000
HEIGHT_CURE = f"Give a height from {LOWEST_M} to {HIGHEST_M:,} m."
HEADER_UNITS = ("", "m", "metres", "meters", "ft", "feet")
"""What may follow the option's name in a header, as in "Mast height (ft)"."""
IN_FEET = re.compile(r"(?:^|[\W_]|height)(?:ft|feet)\W*$", re.IGNORECASE)
YES = ("yes", "y", "true", "t", "1", "1.0", "x", "indoor", "indoors", "inside")
NO = ("no", "n", "false", "f", "0", "0.0", "", "nan", "outdoor", "outdoors", "outside")


@dataclass(frozen=True)
class Figure:
    """An option that is a number or names a column. Unless it names one, the column is that with the option's name."""

    key: str
    given: float | str | None
    usual: float
    """For a place without a value, where the option is left out. NaN if there is no such figure."""
    section: str
    bounds: tuple[float, float] = LOWEST_M, HIGHEST_M
    cure: str = HEIGHT_CURE
    by_own_name: bool = True
    """False if only a column that is named counts."""

    @property
    def number(self) -> float | None:
        return None if isinstance(self.given, str) else self.given

    @property
    def named(self) -> str | None:
        return self.given if isinstance(self.given, str) else None

    @property
    def default(self) -> float:
        """For a place without a value. A column that is named must have one, so that is NaN."""
        if self.number is not None:
            return self.number
        return np.nan if self.named else self.usual

    def columns(self, places: Places | None) -> list[str]:
        """Those that count. Places from several files may have the option's name in several spellings."""
        if self.named is None:
            return columns_named(self.key, places) if self.by_own_name else []
        return [self.named] if places and places.records and self.named in places.records.columns else []

    def column(self, places: Places | None) -> str | None:
        return next(iter(self.columns(places)), None)

    def stated(self, places: Places) -> Floats:
        """NaN for a place without a value, and infinite for one that is no number or is out of range."""
        values = np.full(len(places), np.nan)
        for column in self.columns(places):
            np.copyto(values, self._in_column(places, column), where=np.isnan(values))
        return values

    def _in_column(self, places: Places, column: str) -> Floats:
        cells = places[column]
        values = _as_numbers(cells)
        if IN_FEET.search(column):
            values *= FOOT_M
        low, high = self.bounds
        return np.where(((values >= low) & (values <= high)) | _blank(cells), values, np.inf)

    def values(self, places: Places) -> Floats:
        """As `stated`, with the `default` for a place without a value."""
        stated = self.stated(places)
        return np.where(np.isnan(stated), self.default, stated)

    def check(self, places: Places, *, blanks: bool = False) -> None:
        """Raise for a value that is wrong, or missing unless `blanks` are allowed."""
        values = self.values(places)
        for column in self.columns(places):
            require(~(np.isinf(values) & np.isinf(self._in_column(places, column))), places, column, self.cure)
        if needed := self.named or self.column(places):
            require(blanks | ~np.isnan(values), places, needed, self.cure)

    def check_number(self) -> None:
        low, high = self.bounds
        if self.number is not None and not low <= self.number <= high:
            raise InputError(f"{self.section}.{self.key} = {self.number:g} is out of range. {self.cure}")

    def of(self, places: Places) -> Floats:
        """Checked values."""
        values = self.values(places)
        if not np.isfinite(values).all():
            self.check(places)
        return values

    def said(self, places: Places | None) -> str:
        """The heights of these places in words."""
        column = self.named or self.column(places)
        otherwise = self.number or self.usual
        if column is None:
            return f"at {otherwise:g} m"
        blanks = np.count_nonzero(np.isnan(self.stated(places))) if places and self.column(places) else 0
        rest = f" ({otherwise:g} m for the {blanks:,} where it is blank)" if blanks else ""
        return f"as high as the column '{column}'{rest}"


@dataclass(frozen=True)
class Indoor:
    """Which rows are said to be indoors. Left out, it is a column named indoor."""

    given: bool | str | None

    def column(self, places: Places) -> str | None:
        if isinstance(self.given, bool):
            return None
        return self.given or column_named("indoor", places)

    def of(self, places: Places) -> NDArray[np.bool_] | bool:
        column = self.column(places)
        if column is None:
            return bool(self.given)
        values = places[column]
        if values.dtype != object:
            yes = values == 1
            no = (values == 0) | np.isnan(values)
        else:
            words = np.strings.lower(np.strings.strip(values.astype(str)))
            yes = np.isin(words, YES)
            no = np.isin(words, NO)
        require(yes | no, places, column, "Write yes or no, true or false, or 1 or 0.")
        return yes


def columns_named(key: str, places: Places | None) -> list[str]:
    """The headers that are the option's name, in any case and spacing, and with or without a unit. Its own is first."""
    if places is None or places.records is None:
        return []
    wanted = [_plain(key) + unit for unit in HEADER_UNITS]
    headers = [header for header in places.records.columns if _plain(header) in wanted]
    return sorted(headers, key=lambda header: header != key)


def column_named(key: str, places: Places | None) -> str | None:
    return next(iter(columns_named(key, places)), None)


def tell_if_overruled(section: str, key: str, given: float | bool | str | None, places: Places | None) -> None:
    """Name a column that would be used if the option were left out."""
    column = column_named(key, places)
    if given is None or column is None or _plain(str(given)) == _plain(column):
        return
    assert places is not None and places.records is not None
    shown = f"{given:g}" if isinstance(given, float) else json.dumps(given, ensure_ascii=False)
    tell(
        f"{section}.{key} = {shown} acts, and the column '{column}' of {places.records.source} does not. Leave out "
        "the key to use that column."
    )


@cache
def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _as_numbers(values: NDArray[Any]) -> Floats:
    if values.dtype != object:
        return values.astype(float)
    import pandas as pd

    return pd.to_numeric(values, errors="coerce").astype(float)


def _blank(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype != object:
        return np.isnan(values)
    return np.isin(np.strings.strip(values.astype(str)), ("", "nan"))


def require(sound: NDArray[np.bool_], places: Places, column: str, cure: str) -> None:
    """Raise unless the places have the column, and all its cells are `sound`."""
    values = places[column]
    if sound.all():
        return
    assert places.records is not None
    index = int(sound.argmin())
    shown = "blank" if _blank(values)[index] else f"'{values[index]}'"
    raise InputError(f"{places.records.source}: {column} is {shown} for {places.describe(index)}. {cure}")
