"""Timestamps, as programs, spreadsheets and people write them."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.read.numbers import plain_numbers
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.arrow import joined, to_numpy
from facilityclust.runtime.errors import InputError

DAY = 86_400

_CLOCK = ("hour", "minute", "second")

_PARTS = (
    r"(?i)^(?P<date>.*?)(?:(?:^|[T_,\s]+|\s+at\s+)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?)?)?$"
)
_DECORATION = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b")
_PLAIN_DATES = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %d %y")
_MONTHS = ("%Y %m", "%m %Y", "%Y %b", "%b %Y", "%B %Y", "%Y %B")
"""A month stands for its first day."""
_DATES_BY_ORDER = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_NO_TIME = (
    "which is not a time. Write it as in 2024-03-31 14:05:00, with any zone as in +02:00, or as Unix seconds; "
    "or remove demand.period_length to keep the column's values as labels."
)


class Times(NamedTuple):
    seconds: Ints
    """Whole seconds since 1970 began, on the clock that the file uses."""
    offsets: Floats | None = None
    """How many seconds each row's clock is ahead of UTC; None if the file does not say."""
    dated: bool = True
    """False for times of day alone."""

    @property
    def instants(self) -> Ints:
        return self.seconds if self.offsets is None else self.seconds - self.offsets.astype(np.int64)


def read_times(table: Table, column: str, order: str | None) -> Times:
    """A column with no blanks. `order` is that of day, month and year in dates such as 01/02/2024."""
    cells = table.cells(column)
    if pa.types.is_timestamp(cells.type) and cells.type.tz is None:
        return _typed(cells)
    cells = pc.utf8_trim_whitespace(table.texts(column))
    with suppress(pa.ArrowInvalid):
        return _typed(cells.cast(pa.timestamp("ns")))
    if (numbers := plain_numbers(cells)) is not None:
        # Seconds from 1973 and milliseconds from 2001. Other numbers could be anything, such as 20240331.
        for least, unit in ((1e8, 1), (1e12, 1000)):
            if (fits := (numbers >= least) & (numbers < 1e10 * unit)).all():
                return Times((numbers // unit).astype(np.int64), np.zeros(len(numbers)))
            if fits[0]:
                raise table.fault(~fits, column, "but other rows hold Unix time in another range. Correct it.")
    return _spelt(table, column, cells, order)


def _typed(cells: pa.ChunkedArray) -> Times:
    return Times(to_numpy(cells.cast(pa.int64())) // 1000 ** ("s", "ms", "us", "ns").index(cells.type.unit))


def _fields(cells: pa.ChunkedArray) -> pa.StructArray:
    """The groups of `_PARTS` in trimmed cells."""
    cells = pc.replace_substring_regex(cells, r"[\s\x{a0}\x{202f}]+", " ")
    cells = pc.replace_substring_regex(cells, r"^(\d{8})[T _]?(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
    return joined(pc.extract_regex(cells, _PARTS))


def _spelt(table: Table, column: str, cells: pa.ChunkedArray, order: str | None) -> Times:
    def refuse(rows: Bools, problem: str = _NO_TIME) -> None:
        if rows.any():
            raise table.fault(rows, column, problem)

    parts = _fields(cells)
    hour, minute, second = (_each(parts.field(name), lambda text: int(text or 0)) for name in _CLOCK)
    half = _each(parts.field("half"), lambda text: {"a": 0, "p": 12}.get(text.lower(), np.nan))
    twelve = ~np.isnan(half)
    refuse((hour > np.where(twelve, 12, 24)) | (minute > 59) | (second > 60) | ((hour == 24) & (minute + second > 0)))
    clock = np.where(twelve, hour % 12 + half, hour) * 3600 + minute * 60 + np.minimum(second, 59)
    dated = bool(to_numpy(pc.binary_length(parts.field("date"))).any())
    days = _days(table, column, parts.field("date"), order) if dated else 0
    offsets = _each(parts.field("zone"), _offset)
    refuse(np.abs(offsets) >= DAY)
    if (bare := np.isnan(offsets)).all():
        return Times((days * DAY + clock).astype(np.int64), None, dated)
    refuse(bare, "with no time zone, though other rows have one. Give every row its zone, or none.")
    return Times((days * DAY + clock).astype(np.int64), offsets, dated)


def _each(cells: pa.Array, convert: Callable[[str], float]) -> Floats:
    """Converts each different text only once."""
    encoded = cells.dictionary_encode()
    return np.array([convert(text) for text in encoded.dictionary.to_pylist()], float)[to_numpy(encoded.indices)]


def _offset(zone: str) -> float:
    if found := re.search(r"([+-])(\d\d?):?(\d\d)?$", zone):
        return int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60)
    return 0 if zone else np.nan


def _days(table: Table, column: str, dates: pa.Array, order: str | None) -> Floats:
    """Days since 1970, under the only order of day and month that fits every row."""
    readings = {each: _each(dates, partial(_day, order=each)) for each in ([order] if order else _DATES_BY_ORDER)}
    orders = _orders_of_whole(table, column) if table.whole and not order else readings
    fitting = {each: readings[each] for each in orders if not np.isnan(readings[each]).any()}
    if not fitting:
        raise _no_date(table, column, dates, {each: readings[each] for each in orders}, bool(order))
    first, *others = fitting.values()
    if others and (differ := (np.array(others) != first).any(axis=0)).any():
        choices = " or ".join(f'"{each}"' for each in fitting)
        problem = f"where the order of day, month and year is open. Set demand.date_order to {choices}."
        raise table.fault(differ, column, problem)
    return first


def _orders_of_whole(table: Table, column: str) -> list[str]:
    """Those that fit every part of the input; failing that, its first rows, so that a later part is refused."""

    def misfit(order: str, part: Table) -> bool | None:
        dates = _fields(pc.utf8_trim_whitespace(part.texts(column))).field("date")
        return bool(np.isnan(_each(dates, partial(_day, order=order))).any()) or None

    fitting = [each for each in _DATES_BY_ORDER if not table.first((each, column), partial(misfit, each))]
    return fitting or [next((each for each in _DATES_BY_ORDER if not misfit(each, table.top)), "dmy")]


def _no_date(table: Table, column: str, dates: pa.Array, readings: dict[str, Floats], told: bool) -> InputError:
    never = np.logical_and.reduce(np.isnan([_each(dates, partial(_day, order=each)) for each in _DATES_BY_ORDER]))
    if never.any():
        return table.fault(never, column, _NO_TIME)
    order = min(readings, key=lambda each: np.isnan(readings[each]).sum())
    reason = "demand.date_order says" if told else "other rows say"
    problem = f'but {reason} that dates are in the order "{order}". Write them all in one order.'
    return table.fault(np.isnan(readings[order]), column, problem)


def _day(text: str, order: str) -> float:
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
    words = " ".join(re.split(r"[-/., ]+", _DECORATION.sub("", text))).strip()
    for form in (*_PLAIN_DATES, *_DATES_BY_ORDER[order], *_MONTHS):
        with suppress(ValueError):
            return (datetime.strptime(words, form).date() - date(1970, 1, 1)).days
    return np.nan
