"""What OpenStreetMap's tags say about driving a car or a van, after the wiki's pages on each key."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

Tags = Mapping[str, str]

SPEEDS_KMH = {
    "motorway": 100.0, "motorway_link": 50.0, "trunk": 80.0, "trunk_link": 45.0, "primary": 60.0, "primary_link": 35.0,
    "secondary": 50.0, "secondary_link": 30.0, "tertiary": 40.0, "tertiary_link": 25.0, "unclassified": 30.0,
    "road": 25.0, "residential": 25.0, "service": 15.0, "living_street": 10.0,
}  # fmt: skip
BY_PERMISSION_KMH = {"track": 15.0, "pedestrian": 7.0}
"""Classes that are driven only where a tag lets vehicles in, or the scenario gives them a speed."""

_MODES = ("motorcar", "motor_vehicle", "vehicle", "access")
"""The most specific first, which overrules the rest."""
_OPEN = {"yes", "permissive", "designated", "official", "discouraged"}
_LOCAL = {"destination", "delivery", "customers"}
_CLOSED = {"no", "private", "permit", "agricultural", "forestry", "military", "emergency", "official_use", "psv", "bus"}
_SOLID = {
    "bollard", "block", "bus_trap", "chain", "cycle_barrier", "debris", "fence", "jersey_barrier", "kissing_gate",
    "log", "motorcycle_barrier", "planter", "stile", "sump_buster", "turnstile", "wall",
}  # fmt: skip

_KMH_IN = {"": 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": 1.609344, "knots": 1.852}
_NUMBER = re.compile(r"(?:[a-z]{2}:zone:?)?(\d+(?:\.\d+)?) *(km/h|kmh|kph|mph|knots|)")
_ZONES = {
    "walk": "7", "living_street": "7", "bicycle_road": "30", "urban": "50", "rural": "80", "motorway": "120",
    "nsl_restricted": "30 mph", "nsl_single": "60 mph", "nsl_dual": "70 mph",
    "at:rural": "100", "de:rural": "100", "it:rural": "90", "ro:rural": "90", "ru:rural": "90", "ua:rural": "90",
    "at:motorway": "130", "de:motorway": "none", "fr:motorway": "130", "it:motorway": "130", "ro:motorway": "130",
    "gb:motorway": "70 mph", "ru:motorway": "110", "ru:urban": "60",
}  # fmt: skip


class Driving(NamedTuple):
    """A way's speeds, along the order of its nodes and against it. Zero bars that direction."""

    forward_kmh: float
    backward_kmh: float
    local: bool
    """Closed to through traffic."""
    joinable: bool


def driving(
    tags: Tags, speeds: Mapping[str, float], top_kmh: float, not_joined: Collection[str] = ()
) -> Driving | None:
    """None for a way that cannot be driven. `speeds` are the scenario's own, by class."""
    kind = tags.get("highway", "")
    usual = speeds.get(kind, SPEEDS_KMH.get(kind))
    if usual is None and kind in BY_PERMISSION_KMH and _access(tags, _MODES[:-1]) in ("open", "local"):
        usual = BY_PERMISSION_KMH[kind]
    if not usual or tags.get("area") == "yes" or tags.get("service") == "emergency_access":
        return None
    found, local = [], True
    for side, allowed in zip((":forward", ":backward"), _directions(tags), strict=True):
        access = _access(tags, _MODES, side) if allowed else "closed"
        limit = limit_kmh(tags.get(f"maxspeed{side}", "")) or limit_kmh(tags.get("maxspeed", "")) or usual
        # The limit on a track is that of the open road, which its surface does not allow.
        limit = min(limit, usual) if kind in BY_PERMISSION_KMH else limit
        found.append(0.0 if access == "closed" else min(limit, top_kmh))
        local &= access in ("local", "closed")
    sealed = {"tunnel": tags.get("tunnel") == "yes", "motorway": kind in ("motorway", "motorway_link")}
    return Driving(found[0], found[1], local, not any(sealed[each] for each in not_joined)) if any(found) else None


def blocks(tags: Tags) -> bool:
    """Whether a node with a `barrier` tag stops a car."""
    access = _access(tags, _MODES)
    return access == "closed" or (access is None and tags.get("barrier") in _SOLID)


def limit_kmh(value: str) -> float | None:
    """A value of `maxspeed`: infinite for none, the lowest of several, and None if it gives no speed."""
    limits = []
    for part in value.lower().split(";"):
        part = part.strip()
        part = _ZONES.get(part) or _ZONES.get(part.partition(":")[2], part)
        if part == "none":
            limits.append(float("inf"))
        elif number := _NUMBER.fullmatch(part):
            limits.append(float(number[1]) * _KMH_IN["mph" if part.startswith("gb:") else number[2]])
    return min(filter(None, limits), default=None)


def _access(tags: Tags, modes: tuple[str, ...], side: str = "") -> str | None:
    for key in (key for mode in modes for key in (mode + side, mode) if key in tags):
        values = {value.strip() for value in tags[key].split(";")}
        for verdict, known in ("open", _OPEN), ("local", _LOCAL), ("closed", _CLOSED):
            if values & known:
                return verdict
    return None


def _directions(tags: Tags) -> tuple[bool, bool]:
    keys = (*(f"oneway:{mode}" for mode in _MODES[:-1]), "oneway")
    match next((tags[key] for key in keys if key in tags), None):
        case "yes" | "true" | "1":
            return True, False
        case "-1" | "reverse":
            return False, True
        case "no" | "false" | "0" | "alternating":
            return True, True
        case "reversible":
            # It runs one way for hours and then the other, so no trip can count on it.
            return False, False
    return True, not (tags.get("highway") == "motorway" or tags.get("junction") in ("roundabout", "circular"))
