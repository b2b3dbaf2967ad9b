"""Lengths of time, such as "15min"."""

import re

_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
    **dict.fromkeys(("w", "week", "weeks"), 604_800),
}


def seconds_in(length: str) -> int:
    """Raises ValueError for anything else. "m" is no unit, since it could be minutes or months."""
    found = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)\s*([a-z]+)", length.strip().lower())
    seconds = round(float(found[1]) * _SECONDS.get(found[2], 0), 6) if found else 0.0
    if seconds < 1 or not seconds.is_integer():
        raise ValueError('give whole seconds as a number and one of s, min, h, d and w, such as "15min" or "1h".')
    return int(seconds)
