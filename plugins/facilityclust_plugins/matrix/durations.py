"""Travel times as a map's site shows them: 1h 6 min, 45 mins or 1 hour 6 minutes."""

import re

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Table, tell

_SECONDS = {
    86_400: "d day days",
    3600: "h hr hrs hour hours std",
    60: "min mins minute minutes mn",
    1: "s sec secs second seconds",
}
_SECONDS_IN = {word: seconds for seconds, words in _SECONDS.items() for word in words.split()}
_PART = re.compile(r"(\d+(?:[.,]\d\d?)?) ?([a-z]+)\.?,? ?")
_BARE_MINUTES = re.compile(r"(\d ?h) ?(\d\d?) ?m?$")
"""As in 1h06 and 1h 6m. An m alone may be metres."""
_NO_TIME = re.compile(r"|-|#?n/?a|nan|null|none")
UNSTATED = "units"


def costs_as_numbers(table: Table, column: str, measured_in: str) -> NDArray[np.float64]:
    """Plain numbers; or times, in the unit that the costs are `measured_in`, or else in minutes. A blank is NaN."""
    try:
        return table.numbers(column)
    except InputError:
        written, codes = table.codes(column)
        seconds = [_seconds(text) for text in written]
        wrong = np.array([each is None for each in seconds])[codes]
        if wrong.sum() >= (np.array(seconds, float) > 0)[codes].sum():
            raise
    if wrong.any():
        raise table.fault(wrong, column, "but other costs are times with units, such as 1h 6 min. Write it so too.")
    unit_s = 60 if measured_in == UNSTATED else _SECONDS_IN.get(measured_in.lower())
    if unit_s is None:
        raise InputError(f'{table.source} holds times, but {table.section}.measured_in is "{measured_in}". Correct it.')
    if measured_in == UNSTATED:
        tell(f'{table.source}: the times are read as minutes. Set {table.section}.measured_in = "minutes" to say so.')
    return np.array(seconds, float)[codes] / unit_s


def _seconds(text: str) -> float | None:
    """NaN for a blank, and None for anything that is no time."""
    text = _BARE_MINUTES.sub(r"\1 \2 min", " ".join(text.lower().split()))
    if _NO_TIME.fullmatch(text):
        return np.nan
    if text == "0":
        return 0.0
    parts = _PART.findall(text)
    if _PART.sub("", text) or not all(unit in _SECONDS_IN for _, unit in parts):
        return None
    return sum(float(number.replace(",", ".")) * _SECONDS_IN[unit] for number, unit in parts)
