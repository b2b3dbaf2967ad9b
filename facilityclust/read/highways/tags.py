"""How a vehicle travels along a way, and how long a node holds it up."""

from typing import NamedTuple

from facilityclust.read.highways.access import SIDES, Access, Tags, access, directions, permission
from facilityclust.read.highways.quantities import limit_kmh
from facilityclust.read.highways.vehicles import CYCLING_KMH, FOOTWAYS, PUSHING_KMH, RoutingProfile, Vehicle

SHARE_OF_LIMIT = 0.8
"""The average speed on a road with a mapped limit, as in OSRM."""
SIGN_DELAY_S = {"traffic_signals": 2.0, "stop": 2.0, "give_way": 1.0}
"""OSRM's, on top of the cost of the turn."""
GATE_DELAY_S = {"gate": 60.0, "lift_gate": 60.0}
"""OSRM's, for a gate with no tag on who may pass."""

KEYS = frozenset({
    "highway", "man_made", "route", "ferry", "duration", "area", "service", "junction", "tunnel", "bridge", "oneway",
    "cycleway", "motorroad", "access", "vehicle", "motor_vehicle", "motorcar", "goods", "hgv", "bicycle", "foot",
    "maxspeed", "surface", "tracktype", "smoothness", "impassable", "status", "maxweight", "maxweightrating",
    "maxheight", "maxwidth", "maxlength", "width", "est_width", "barrier", "direction", "traffic_signals",
})  # fmt: skip
"""The keys that bear on travel, up to their first colon."""
_IMPLICIT_LIMITS = ("maxspeed:type", "source:maxspeed", "zone:maxspeed")


class Driving(NamedTuple):
    """A way's speeds, along the order of its nodes and against it. Zero bars that direction."""

    forward_kmh: float
    backward_kmh: float
    local: bool
    """Closed to through traffic."""
    joinable: bool
    bridge: bool = False


def bears_on_travel(key: str) -> bool:
    return key.partition(":")[0] in KEYS or key in _IMPLICIT_LIMITS


def driving(tags: Tags, profile: RoutingProfile) -> Driving | None:
    """None for a way that the vehicle cannot use."""
    kind = tags.get("highway", "pier" if tags.get("man_made") == "pier" else "")
    usual_kmh = _class_kmh(tags, kind, profile)
    if not usual_kmh or _unusable(tags, profile.vehicle):
        return None
    forward_kmh, backward_kmh = (_kmh(tags, kind, usual_kmh, profile.vehicle, side) for side in SIDES)
    avoided = {"tunnel": tags.get("tunnel") == "yes", "motorway": kind in ("motorway", "motorway_link")}
    unrestricted = Driving(
        forward_kmh=forward_kmh * profile.speed_factor,
        backward_kmh=backward_kmh * profile.speed_factor,
        local=False,
        joinable=not any(avoided[each] for each in profile.not_joined),
        bridge=tags.get("bridge", "no") != "no",
    )
    return as_permitted(unrestricted, tags, profile.vehicle)


def as_permitted(way: Driving, tags: Tags, vehicle: Vehicle) -> Driving | None:
    """The way without the directions that are closed to the vehicle, or None if both are."""
    forward, backward = (
        access(tags, vehicle, side) if allowed else Access.CLOSED
        for side, allowed in zip(SIDES, directions(tags, vehicle), strict=True)
    )
    if forward is Access.CLOSED:
        way = way._replace(forward_kmh=0.0)
    if backward is Access.CLOSED:
        way = way._replace(backward_kmh=0.0)
    if not (way.forward_kmh or way.backward_kmh):
        return None
    return way._replace(local=Access.OPEN not in (forward, backward))


def delay_s(tags: Tags, vehicle: Vehicle) -> tuple[float, float]:
    """The time lost in passing a node, forward and backward along its way."""
    if vehicle.motor and tags.get("barrier") in GATE_DELAY_S and permission(tags, (*vehicle.modes, "access")) is None:
        return GATE_DELAY_S[tags["barrier"]], GATE_DELAY_S[tags["barrier"]]
    seconds = SIGN_DELAY_S.get(tags.get("highway", ""), 0.0)
    match tags.get("traffic_signals:direction", tags.get("direction")):
        case "forward":
            return seconds, 0.0
        case "backward":
            return 0.0, seconds
    return seconds, seconds


def _invited(tags: Tags, vehicle: Vehicle) -> bool:
    """Whether a tag lets this kind of vehicle in. A bare `access=yes` does not."""
    return any(permission(tags, vehicle.modes, side) in (Access.OPEN, Access.LOCAL) for side in SIDES)


def _class_kmh(tags: Tags, kind: str, profile: RoutingProfile) -> float | None:
    vehicle = profile.vehicle
    if kind in profile.speeds:
        return profile.speeds[kind]
    if kind in vehicle.by_permission_kmh and _invited(tags, vehicle):
        return vehicle.by_permission_kmh[kind]
    if vehicle.name == "bicycle" and kind in FOOTWAYS and _invited(tags, vehicle):
        return CYCLING_KMH
    return vehicle.class_kmh.get(kind)


def _unusable(tags: Tags, vehicle: Vehicle) -> bool:
    if tags.get("impassable") == "yes" or tags.get("status") == "impassable":
        return True
    if vehicle.motor:
        return tags.get("area") == "yes" or tags.get("service") == "emergency_access"
    return tags.get("motorroad") == "yes" and not _invited(tags, vehicle)


def _kmh(tags: Tags, kind: str, usual_kmh: float, vehicle: Vehicle, side: str) -> float:
    kmh = usual_kmh
    ceilings = [vehicle.top_kmh]
    if vehicle.motor:
        if limit := _limit_kmh(tags, ("maxspeed" + side, "maxspeed", *_IMPLICIT_LIMITS)):
            kmh = SHARE_OF_LIMIT * limit
        for key in "maxspeed:advisory", f"maxspeed:{vehicle.modes[0]}":
            if limit := _limit_kmh(tags, (key + side, key)):
                ceilings.append(SHARE_OF_LIMIT * limit)
    if kind in vehicle.by_permission_kmh:
        # The limit on a track is that of the open road, which its surface does not allow.
        ceilings.append(usual_kmh)
    if vehicle.name == "bicycle" and tags.get("bicycle") == "dismount":
        ceilings.append(PUSHING_KMH)
    for key, kmh_on in vehicle.surface_kmh.items():
        ceilings.append(kmh_on.get(tags.get(key, ""), kmh))
    return min(kmh, *ceilings)


def _limit_kmh(tags: Tags, keys: tuple[str, ...]) -> float | None:
    """By the first of these keys that gives a speed."""
    return next(filter(None, (limit_kmh(tags[key]) for key in keys if key in tags)), None)
