"""Whether a vehicle may use a way or pass a node, after the OpenStreetMap wiki's pages on each key."""

import re
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum

from facilityclust.read.highways.quantities import metres, tonnes
from facilityclust.read.highways.vehicles import Vehicle

Tags = Mapping[str, str]

SIDES = (":forward", ":backward")
"""The suffixes of a key that holds along the order of a way's nodes, or against it."""


class Access(IntEnum):
    """In order of strictness."""

    OPEN = 0
    LOCAL = 1
    """Closed to through traffic."""
    CLOSED = 2


_VALUES = {
    Access.OPEN: {"yes", "permissive", "designated", "official", "discouraged", "dismount"},
    Access.LOCAL: {"destination", "delivery", "customers", "local"},
    Access.CLOSED: {
        "no", "private", "permit", "residents", "restricted", "agricultural", "forestry", "military", "emergency",
        "official_use", "psv", "bus", "taxi", "use_sidepath", "unsuitable",
    },
}  # fmt: skip
_EXCEPT_FOR_ACCESS = re.compile(r"(none|no) *@ *\(? *(destination|delivery)")


def first_of(tags: Tags, keys: Iterable[str]) -> str | None:
    return next((tags[key] for key in keys if key in tags), None)


def permission(tags: Tags, modes: Iterable[str], side: str = "") -> Access | None:
    """What the first of these keys with a known value says. Of several values, the most open counts."""
    for mode in modes:
        for key in mode + side, mode:
            values = {value.strip() for value in tags.get(key, "").split(";")}
            for verdict, known in _VALUES.items():
                if values & known:
                    return verdict
    return None


def access(tags: Tags, vehicle: Vehicle, side: str = "") -> Access:
    """By the law and by the vehicle's size."""
    legal = permission(tags, (*vehicle.modes, "access"), side) or Access.OPEN
    return max(legal, _clearance(tags, vehicle, side))


def blocks(tags: Tags, vehicle: Vehicle) -> bool:
    """Whether a node with a `barrier` tag stops the vehicle."""
    if access(tags, vehicle) is Access.CLOSED:
        return True
    return tags["barrier"] in vehicle.barriers and permission(tags, (*vehicle.modes, "access")) is None


def directions(tags: Tags, vehicle: Vehicle) -> tuple[bool, bool]:
    """Whether `oneway` lets the vehicle go forward, and backward."""
    oneway = first_of(tags, (f"oneway:{mode}" for mode in vehicle.modes))
    if oneway is None and not _exempt_from_oneway(tags, vehicle):
        implied = tags.get("highway") == "motorway" or tags.get("junction") in ("roundabout", "circular")
        oneway = tags.get("oneway", "yes" if implied else "no")
    match oneway:
        case "yes" | "true" | "1":
            return True, False
        case "-1" | "reverse":
            return False, True
        case "reversible":
            # It runs one way for hours and then the other, so no trip can count on it.
            return False, False
    return True, True


def _exempt_from_oneway(tags: Tags, vehicle: Vehicle) -> bool:
    if vehicle.name == "bicycle":
        return any(tags.get(key, "").startswith("opposite") for key in ("cycleway", "cycleway:left", "cycleway:right"))
    return vehicle.name == "foot"


def _clearance(tags: Tags, vehicle: Vehicle, side: str) -> Access:
    """The strictest verdict of the limits on weight, height, width and length."""
    size = vehicle.size
    if size is None:
        return Access.OPEN
    limits: list[tuple[tuple[str, ...], Callable[[str], float | None], float]] = [
        (("maxweight", "maxweightrating"), tonnes, size.tonnes),
        (("maxheight", "maxheight:physical"), metres, size.height_m),
        (("maxwidth", "maxwidth:physical", "width", "est_width"), metres, size.width_m),
        (("maxlength",), metres, size.length_m),
    ]
    verdict = Access.OPEN
    for keys, read, needed in limits:
        for key in keys:
            own = f"{key}:{vehicle.modes[0]}"
            limit = read(first_of(tags, (own + side, own, key + side, key)) or "")
            if limit is None or needed <= limit:
                continue
            condition = first_of(tags, (f"{own}:conditional", f"{key}:conditional"))
            if not _EXCEPT_FOR_ACCESS.search(condition or ""):
                return Access.CLOSED
            verdict = Access.LOCAL
    return verdict
