"""Speeds, lengths, weights and durations, as OpenStreetMap's tags write them. None stands for no readable value."""

import re
from collections.abc import Mapping
from datetime import timedelta

from pydantic import TypeAdapter, ValidationError

UNLIMITED_KMH = 140.0
"""The limit that stands for `maxspeed=none`, as in OSRM."""

_KMH_IN = {"": 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": 1.609344, "knots": 1.852}
_METRES_IN = {
    **dict.fromkeys(("", "m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("'", "\N{PRIME}", "\N{RIGHT SINGLE QUOTATION MARK}", "ft", "feet"), 0.3048),
    **dict.fromkeys(('"', "''", "\N{DOUBLE PRIME}", "\N{RIGHT DOUBLE QUOTATION MARK}", "in"), 0.0254),
    "cm": 0.01,
}
_TONNES_IN = {
    **dict.fromkeys(("", "t", "tonne", "tonnes", "ton", "tons"), 1.0),
    **dict.fromkeys(("lb", "lbs"), 0.00045359237),
    "kg": 0.001,
    "st": 0.90718474,
    "lt": 1.0160469088,
    "cwt": 0.05080234544,
}
_MINUTES_IN = {
    **dict.fromkeys(("", "m", "min", "mins", "minute", "minutes"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 60.0),
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1 / 60),
    **dict.fromkeys(("d", "day", "days"), 24 * 60.0),
}
_ZONES = {
    "walk": "7", "living_street": "7", "bicycle_road": "30", "urban": "50", "rural": "80", "trunk": "100",
    "motorway": "120", "nsl_restricted": "30 mph", "nsl_single": "60 mph", "nsl_dual": "70 mph",
    "at:rural": "100", "de:rural": "100", "it:rural": "90", "ro:rural": "90", "ru:rural": "90", "ua:rural": "90",
    "at:motorway": "130", "de:motorway": "none", "fr:motorway": "130", "it:motorway": "130", "ro:motorway": "130",
    "gb:motorway": "70 mph", "ru:motorway": "110", "ru:urban": "60",
}  # fmt: skip

_SPEED = re.compile(r"(?:[a-z]{2}:(?:zone:?)?)?(\d+(?:\.\d+)?) *(km/h|kmh|kph|mph|knots|)")
_TERM = re.compile(r"(\d*\.?\d+) *([^\d\s.]*) *")
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3} *(?:kg|lb))")
_BARE_INCHES = re.compile(r"(?<=')( *\d+)$")
_CLOCK = re.compile(r"(\d+):(\d\d?)(?::(\d\d?))?")
_ISO_CLOCK = re.compile(r"PT(\d\d):?(\d\d):?(\d\d)")
_ISO_DURATION = TypeAdapter(timedelta)


def limit_kmh(value: str) -> float | None:
    """A value of `maxspeed`, or the lowest of several."""
    limits = []
    for written in value.lower().split(";"):
        part = written.strip()
        without_country = part.partition(":")[2]
        part = _ZONES.get(part) or _ZONES.get(without_country, part)
        if part == "none":
            limits.append(UNLIMITED_KMH)
        elif number := _SPEED.fullmatch(part):
            unit = "mph" if part.startswith("gb:") else number[2]
            limits.append(float(number[1]) * _KMH_IN[unit])
    return min(filter(None, limits), default=None)


def metres(value: str) -> float | None:
    """A value of `maxheight` or `width`, such as 3.5, 3,5 m or 12'6"."""
    return _lowest(_BARE_INCHES.sub(r'\1"', value), _METRES_IN)


def tonnes(value: str) -> float | None:
    """A value of `maxweight`, such as 7.5, 7500 kg or 10 st."""
    return _lowest(_THOUSANDS.sub("", value), _TONNES_IN)


def duration_minutes(value: str) -> float | None:
    """A value of `duration`: mm, hh:mm, hh:mm:ss, ISO 8601, or numbers with units."""
    value = value.strip().upper()
    if clock := _CLOCK.fullmatch(value) or _ISO_CLOCK.fullmatch(value):
        hours, minutes, seconds = map(float, clock.groups("0"))
        return 60 * hours + minutes + seconds / 60 or None
    if not value.startswith("P"):
        return _lowest(value, _MINUTES_IN)
    try:
        return _ISO_DURATION.validate_python(value).total_seconds() / 60 or None
    except ValidationError:
        return None


def _lowest(value: str, units: Mapping[str, float]) -> float | None:
    """Of values that are parted by semicolons, each a sum of numbers with units, such as "1 h 30 min"."""
    sums = []
    for written in value.lower().replace(",", ".").split(";"):
        part = written.strip()
        terms = _TERM.findall(part)
        nothing_else = not _TERM.sub("", part)
        if nothing_else and all(unit in units for _, unit in terms):
            sums.append(sum(float(number) * units[unit] for number, unit in terms))
    return min(filter(None, sums), default=None)
