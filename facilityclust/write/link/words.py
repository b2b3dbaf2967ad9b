"""The words for an explained pair, in the terminal and in its picture."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from facilityclust.geometry.earth import KM_PER_MILE
from facilityclust.write.words import figure

_DIGITS = 4
_MOST_DECIMALS = 6
_UNITS = {
    "km": "km",
    "m": "m",
    "db": "dB",
    "dbm": "dBm",
    "dbi": "dBi",
    "mhz": "MHz",
    "minutes": "minutes",
    "radii": "Fresnel radii",
    "degrees": "°",
}
_IN_FULL = {"km": "distance_km", "dbm": "signal_dbm", "clearance": "clearance_radii"}
"""Facts that are named as the plan's columns are."""
_WITH_UNIT = re.compile(rf"(.+)_({'|'.join(_UNITS)})")


def end_name(end: Mapping[str, Any]) -> str:
    """As in "site s3 (tall)"."""
    return f"{end['kind']} {end['id']}" + (f" ({end['size']})" if end["size"] else "")


def pair_name(summary: Mapping[str, Any]) -> str:
    return f"From {end_name(summary['site'])} to {end_name(summary['other'])}"


def verdict(summary: Mapping[str, Any]) -> str:
    """The cost, against any limit."""
    cost = summary["cost"]
    limit = summary["limit"]
    if cost is None:
        return "unreachable"
    words = f"{figure(cost, _DIGITS)} {summary['unit']}"
    over = limit is not None and cost > limit
    if limit is not None:
        words += f", {figure(abs(cost - limit), 3)} {'over' if over else 'under'} the limit of {figure(limit, 7)}"
    return words if summary["allowed"] or over else f"{words}, but not allowed"


def term_cells(values: Collection[float]) -> list[str]:
    """With the same decimals, so that they can be added up by eye."""
    largest = max(map(abs, values), default=0) or 1
    decimals = min(max(_DIGITS - 1 - math.floor(math.log10(largest)), 0), _MOST_DECIMALS)
    return [f"{value:z,.{decimals}f}" for value in values]


def fact_cells(summary: Mapping[str, Any]) -> dict[str, str]:
    """The unit moves from the name to the figure: mast_height_m = 32 is "mast height" and "32 m"."""
    cells = {}
    for key, value in summary["facts"].items():
        named = _WITH_UNIT.fullmatch(_IN_FULL.get(key, key))
        name = (named[1] if named else key).replace("_", " ")
        unit = f" {_UNITS[named[2]]}" if named else ""
        cell = "none"
        if value is not None:
            in_miles = unit == " km" and summary["distance_unit"] == "mi"
            cell = f"{figure(value / KM_PER_MILE, _DIGITS)} mi" if in_miles else f"{figure(value, _DIGITS)}{unit}"
        cells[key if name in cells else name] = cell
    return cells
