"""Figures and names as a reader meets them, in the terminal and in the report."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

_WHOLE_FROM = 10_000
"""A table with a figure of this size is shown in whole units."""
_CELL_DIGITS = 6


def figure(value: float, digits: int = 4) -> str:
    """A number with all of its whole part, and decimals up to `digits` significant digits."""
    if math.isnan(value):
        return "-"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{value:,.0f}"


def figure_cells(columns: Mapping[str, Sequence[Any]]) -> dict[str, list[str]]:
    """The columns that hold numbers, as text. Beside large sums, none has decimals."""
    numeric = {header: values for header, values in columns.items() if not isinstance(values[0], str)}
    largest = max(abs(value) for values in numeric.values() for value in values)
    if largest >= _WHOLE_FROM:
        return {header: [f"{value:z,.0f}" for value in values] for header, values in numeric.items()}
    return {header: [figure(value, _CELL_DIGITS) for value in values] for header, values in numeric.items()}


def percent(share: float, digits: int, *, up: bool) -> str:
    """Rounded to the side that claims less."""
    if share == 0:
        return "0%"
    step = 10.0 ** (math.floor(math.log10(100 * share)) - digits + 1)
    steps = round(100 * share / step, 9)
    return f"{figure((math.ceil(steps) if up else math.floor(steps)) * step, digits + 1)}%"


def span(values: Collection[float]) -> str:
    """Such as "5 to 20", "5 to unlimited" or "5"."""
    ends = (min(values), max(values))
    return " to ".join(dict.fromkeys(figure(end, 7) if math.isfinite(end) else "unlimited" for end in ends))


def counted(count: float, one: str, many: str = "") -> str:
    return f"{figure(count, 7)} {one if count == 1 else many or one + 's'}"


def weight_name(scenario: Mapping[str, Any]) -> str | None:
    """What a unit of weight is called; None if each row counts once."""
    if scenario.get("flows"):
        return "volume"
    demand = scenario.get("demand", {})
    if demand.get("vehicle_capacity"):
        return "trips"
    weight = demand.get("weight")
    return "weight" if isinstance(weight, list) else weight or None


def headed(header: str, unit: str) -> str:
    return f"{header} ({unit})" if unit else header


def label(name: object, identifier: object, near: object = None) -> str:
    """As in "Mill (7)", "near Warsaw (7)" or "7"."""
    if isinstance(name, str) and name not in ("", identifier):
        return f"{name} ({identifier})"
    return f"near {near} ({identifier})" if near else str(identifier)


def level_noun(level: Mapping[str, Any]) -> str:
    """What one facility is called above the first level, given that level's entry in summary.json."""
    return "plant" if level["supply"] else "hub"


def some_names(names: Sequence[str], most: int) -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def level_name(number: int, name: str | None) -> str:
    return name or ("facilities" if number == 1 else "hubs" if number == 2 else f"level {number} hubs")
