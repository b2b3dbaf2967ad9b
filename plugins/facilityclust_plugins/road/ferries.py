"""Which ferries take a vehicle, and how fast they cross."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from facilityclust import highways
from facilityclust_plugins.road.arrays import Floats

BOARDING_MINUTES = 5.0
"""For getting on and off, half at either quay. The wait for a sailing is not counted."""
UNTIMED_KMH = ((2.0, 10.0), (8.0, 20.0), (float("inf"), 30.0))
"""For a crossing with no duration: under so many km, this speed. Longer routes have faster boats, as in Valhalla."""


class Leg(NamedTuple):
    """One way of a ferry's route."""

    way: int
    route: str
    """The way or the relation that `minutes` is for. The legs of a route share them by length."""
    minutes: float | None


def sailing(tags: highways.Tags, vehicle: highways.Vehicle) -> highways.Driving | None:
    """A ferry at 1 km/h in each direction in which it takes the vehicle, or None."""
    if vehicle.motor and highways.permission(tags, (*vehicle.modes, "access")) is None:
        # One that names only walkers or cyclists as its passengers takes no others.
        named = highways.Access.OPEN in (highways.permission(tags, ["foot"]), highways.permission(tags, ["bicycle"]))
        if named or tags.get("ferry") in ("footway", "path", "cycleway"):
            return None
    return highways.as_permitted(highways.Driving(1.0, 1.0, local=False, joinable=False), tags, vehicle)


def crossing_kmh(legs: Sequence[Leg], way_km: Floats) -> list[float]:
    route_km: dict[str, float] = defaultdict(float)
    for leg in legs:
        route_km[leg.route] += way_km[leg.way]
    speeds = []
    for leg in legs:
        km = route_km[leg.route]
        if leg.minutes and km:
            speeds.append(60 * km / leg.minutes)
        else:
            speeds.append(next(kmh for under_km, kmh in UNTIMED_KMH if km < under_km))
    return speeds
