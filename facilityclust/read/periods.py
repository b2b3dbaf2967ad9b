"""Which period each demand row is in."""

import calendar
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from facilityclust.read.formats.folders import natural
from facilityclust.read.table import Table
from facilityclust.read.times import DAY, Times, read_times
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError, excerpts
from facilityclust.scenario.duration import MONTHS_A_YEAR, length_of
from facilityclust.scenario.schema import DemandSection

MOST_PERIODS = 10_000
_FIRST_MONDAY = 4 * DAY
_EPOCH_YEAR = 1970
_MONTHS_A_QUARTER = 3
_YEAR_DIGITS = 4


class Periods(NamedTuple):
    names: tuple[str, ...]
    of_row: Ints
    """Each row's place among the names."""
    binned: bool
    doubt: str = ""
    """As `Demand.order_doubt`."""


def read_periods(table: Table, keys: DemandSection) -> Periods | None:
    """Only periods that have a row. None if the scenario names no column."""
    if keys.period is None:
        return None
    column = table.find(keys.period, "period")
    if not table.length:
        return Periods((), np.empty(0, np.int64), binned=bool(keys.period_length))
    if (empty := table.missing(column)).any():
        raise table.fault(empty, column, "but every row needs a period. Fill it in, or remove the row.")
    if keys.period_length:
        return _binned(table, column, keys.period_length, keys.date_order)
    return labelled_periods(table, column, keys.date_order)


def period_labels(table: Table, column: str) -> tuple[list[str], NDArray[np.int32]]:
    """A column's labels, not all different, and which of them each row holds."""
    written, codes = table.codes(column)
    labels = [label.strip() for label in written]
    if pa.types.is_timestamp(table.cells(column).type):
        labels = [re.sub(r"\.0+(?!\d)", "", label) for label in labels]
    return labels, codes


def labelled_periods(table: Table, column: str, order: str | None) -> Periods:
    labels, codes = period_labels(table, column)
    _limit(table, column, len(set(labels)), 'If it holds timestamps, set demand.period_length, such as "1h".')
    names, sure = _in_order(set(labels), order)
    place = {name: at for at, name in enumerate(names)}
    doubt = (
        f"those of '{column}' in {table.source} show no order: {excerpts(names)}. "
        "Write the year first, as in 2027-Q4, or give each period a column of its own."
    )
    return Periods(tuple(names), np.array([place[label] for label in labels])[codes], False, "" if sure else doubt)


def _limit(table: Table, column: str, count: int, cure: str) -> None:
    if count > MOST_PERIODS:
        raise InputError(
            f"{table.source}: '{column}' makes {count:,} periods, and there may be at most {MOST_PERIODS:,}. {cure}"
        )


def _binned(table: Table, column: str, length: str, order: str | None) -> Periods:
    times = read_times(table, column, order)
    step, months = length_of(length)
    if months:
        return _by_calendar(table, column, times, length, months)
    seconds = times.seconds
    zone = ""

    def times_in(part: Table) -> Times:
        return times if part is table else read_times(part, column, order)

    top = table.first(("times", column, order), times_in) or times
    if (top.dated, top.offsets is None) != (times.dated, times.offsets is None):
        problem = "but the first rows differ from it in having a date or a time zone. Write all rows alike."
        raise table.fault(np.ones(table.length, dtype=bool), column, problem)
    if top.offsets is not None:
        ahead = int(top.offsets[0])
        if table.first(("offsets", column, order), lambda part: np.any(times_in(part).offsets != ahead) or None):
            table.tell(f"{table.source}: '{column}' has several offsets from UTC, so the periods follow UTC.")
            seconds, ahead = times.instants, 0
        zone = f"{'+' if ahead > 0 else '-'}{abs(ahead) // 3600:02}:{abs(ahead) // 60 % 60:02}" if ahead else "Z"
    starts, of_row = np.unique(seconds - (seconds - _FIRST_MONDAY * times.dated) % step, return_inverse=True)
    _limit(table, column, len(starts), f'Set demand.period_length to more than "{length}".')
    unit: Literal["s", "m", "D"] = "s" if step % 60 else "m" if step % DAY or not times.dated else "D"
    names = np.datetime_as_string(starts.astype("datetime64[s]"), unit).tolist()
    if not times.dated:
        names = [name.replace("1970-01-01T", "").replace("1970-01-02T00", "24") for name in names]
    names = [name if unit == "D" else name + zone for name in names]
    return Periods(tuple(names), of_row, True, _gap(table, names, starts, step))


def _by_calendar(table: Table, column: str, times: Times, length: str, step: int) -> Periods:
    """A row counts for the date that it shows, whatever its time zone. `step` is in months."""
    if not times.dated:
        problem = f'which has no date, but demand.period_length = "{length}" needs one. Choose a column of dates.'
        raise table.fault(np.ones(table.length, bool), column, problem)
    months = times.seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    months += _EPOCH_YEAR * MONTHS_A_YEAR
    starts, of_row = np.unique(months - months % step, return_inverse=True)
    _limit(table, column, len(starts), f'Set demand.period_length to more than "{length}".')
    names = [_calendar_name(start, step) for start in starts.tolist()]
    return Periods(tuple(names), of_row, True, _gap(table, names, starts, step))


def _gap(table: Table, names: Sequence[str], starts: Ints, step: int) -> str:
    if not len(gaps := np.flatnonzero(np.diff(starts) > step)):
        return ""
    ends = f"'{names[gaps[0]]}' and '{names[gaps[0] + 1]}'"
    return f"{table.source} has no row between {ends}. Add one for each period, with a weight of 0 if it has no demand."


def _calendar_name(start: int, step: int) -> str:
    """2027 for years, 2027-Q2 for quarters, and else the first month, as in 2027-04."""
    year, month = divmod(start, MONTHS_A_YEAR)
    if step % MONTHS_A_YEAR == 0:
        return f"{year:04}"
    if step == _MONTHS_A_QUARTER:
        return f"{year:04}-Q{month // step + 1}"
    return f"{year:04}-{month + 1:02}"


def _in_order(labels: Collection[str], order: str | None) -> tuple[list[str], bool]:
    """As numbers, times, weekdays or months, if all are of one kind; else with h2 before h10.

    And whether that order is sure.
    """
    names = sorted(labels, key=natural)
    with suppress(ValueError):
        return sorted(names, key=float), True
    for words in (calendar.day_name, calendar.day_abbr, calendar.month_name, calendar.month_abbr):
        place = {word.casefold(): at for at, word in enumerate(words[:])}
        with suppress(KeyError):
            return sorted(names, key=lambda name: place[name.casefold()]), True
    with suppress(InputError):
        alone = Table("", ["period"], len(names), lambda _: pa.chunked_array([texts(names)]))
        return [names[at] for at in np.argsort(read_times(alone, "period", order).instants, kind="stable")], True
    numbers = [re.findall(r"\d+", name) for name in names]
    alike = len({re.sub(r"\d+", "0", name).casefold() for name in names}) == 1
    changing = [place for place in zip(*numbers, strict=False) if len(set(place)) > 1]
    return names, alike and (len(changing) < 2 or len(changing[0][0]) == _YEAR_DIGITS)
