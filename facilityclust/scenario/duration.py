"""Lengths of time, such as "15min" or "3mo"."""

import re
from typing import NamedTuple

MONTHS_A_YEAR = 12

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("w", "week", "weeks"), 604_800),
}
_MONTHS = {
    **dict.fromkeys(("mo", "mos", "month", "months"), 1),
    **dict.fromkeys(("q", "quarter", "quarters"), 3),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), MONTHS_A_YEAR),
}


class Length(NamedTuple):
    """One of the two is 0, since months differ in their seconds."""

    seconds: int
    months: int


def length_of(text: str) -> Length:
    """Raises ValueError for anything else. "m" is no unit, since it could be minutes or months."""
    found = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)\s*([a-z]+)", text.strip().lower())
    seconds, months = (
        round(float(found[1]) * each.get(found[2], 0), 6) if found else 0.0 for each in (_SECONDS, _MONTHS)
    )
    if seconds + months < 1 or not (seconds + months).is_integer():
        raise ValueError(
            'give whole seconds or months, as a number and one of s, min, h, d, w, mo and y, such as "15min" or "3mo".'
        )
    return Length(int(seconds), int(months))
