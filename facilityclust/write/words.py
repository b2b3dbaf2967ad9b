"""Figures and names as a reader meets them, in the terminal and in the report."""

import math
from collections.abc import Mapping
from typing import Any


def figure(value: float, digits: int = 4) -> str:
    """A number with all of its whole part, and decimals up to `digits` significant digits."""
    if math.isnan(value):
        return "-"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{value:,.0f}"


def percent(share: float, digits: int, *, up: bool) -> str:
    """Rounded to the side that claims less."""
    if share == 0:
        return "0%"
    step = 10.0 ** (math.floor(math.log10(100 * share)) - digits + 1)
    steps = round(100 * share / step, 9)
    return f"{figure((math.ceil(steps) if up else math.floor(steps)) * step, digits + 1)}%"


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


def level_name(number: int, name: str | None) -> str:
    return name or ("facilities" if number == 1 else "hubs" if number == 2 else f"level {number} hubs")
