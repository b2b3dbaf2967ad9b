"""What each vehicle is, where it may go and how fast.

The speeds follow the car, bicycle and foot profiles of OSRM 26.10. They are averages of free-flowing travel between
junctions, in km/h.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class VehicleSize:
    tonnes: float
    height_m: float
    width_m: float
    length_m: float


@dataclass(frozen=True)
class Vehicle:
    name: str
    modes: tuple[str, ...]
    """The keys of OpenStreetMap's access hierarchy that bind it. The most specific is first, and overrules the rest."""
    class_kmh: Mapping[str, float]
    by_permission_kmh: Mapping[str, float]
    """Classes that it uses only where a tag lets it in, or the scenario gives them a speed."""
    top_kmh: float
    barriers: frozenset[str]
    """Those that stop it, unless a tag lets it through."""
    surface_kmh: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The most that each value of a key such as `surface` allows."""
    size: VehicleSize | None = None
    """None for what has no motor, and fits anywhere."""

    @property
    def motor(self) -> bool:
        return self.size is not None


WALKING_KMH = 5.0
CYCLING_KMH = 15.0
PUSHING_KMH = 4.0
"""Walking with a bicycle."""

_STREET_KMH = {
    "trunk": 85.0, "trunk_link": 40.0, "primary": 65.0, "primary_link": 30.0, "secondary": 55.0, "secondary_link": 25.0,
    "tertiary": 40.0, "tertiary_link": 20.0, "unclassified": 25.0, "road": 25.0, "residential": 25.0, "service": 15.0,
    "living_street": 10.0,
}  # fmt: skip
_MOTORWAY_KMH = {"motorway": 90.0, "motorway_link": 45.0}
FOOTWAYS = ("footway", "pedestrian", "platform", "corridor", "pier")

_MOTOR_SURFACES = {
    "surface": {
        **dict.fromkeys(("cement", "compacted", "fine_gravel"), 80.0),
        **dict.fromkeys(("paving_stones", "metal", "bricks"), 60.0),
        **dict.fromkeys(("sett", "wood", "unpaved", "gravel", "pebblestone", "ground", "dirt"), 40.0),
        **dict.fromkeys(("grass", "grass_paver"), 40.0),
        **dict.fromkeys(("cobblestone", "unhewn_cobblestone", "clay", "snow"), 30.0),
        **dict.fromkeys(("earth", "stone", "rock", "rocky", "sand", "ice"), 20.0),
        "laterite": 15.0,
        "mud": 10.0,
    },
    "tracktype": {"grade1": 60.0, "grade2": 40.0, "grade3": 30.0, "grade4": 25.0, "grade5": 20.0},
    "smoothness": {
        "intermediate": 80.0, "bad": 40.0, "very_bad": 20.0, "horrible": 10.0, "very_horrible": 5.0, "impassable": 0.0,
    },
}  # fmt: skip
_BICYCLE_SURFACES = {
    "surface": {
        **dict.fromkeys(("paving_stones", "compacted", "fine_gravel", "ground", "wood", "metal"), 10.0),
        "sett": 9.0,
        "dirt": 8.0,
        **dict.fromkeys(("cobblestone", "unhewn_cobblestone"), 7.0),
        **dict.fromkeys(("unpaved", "gravel", "pebblestone", "earth", "grass", "grass_paver"), 6.0),
        **dict.fromkeys(("mud", "sand", "woodchips"), 3.0),
    },
    "smoothness": {"impassable": 0.0},
}

_WALLS = frozenset({"fence", "wall"})
_STILES = _WALLS | {"kissing_gate", "stile", "turnstile", "full-height_turnstile"}
_BOLLARDS = _STILES | {
    "bollard", "block", "bus_trap", "chain", "cycle_barrier", "debris", "jersey_barrier", "log", "motorcycle_barrier",
    "planter", "sump_buster",
}  # fmt: skip

CAR = Vehicle(
    name="car",
    modes=("motorcar", "motor_vehicle", "vehicle"),
    class_kmh=_MOTORWAY_KMH | _STREET_KMH,
    by_permission_kmh={"track": 15.0, "pedestrian": 7.0},
    top_kmh=130.0,
    barriers=_BOLLARDS,
    surface_kmh=_MOTOR_SURFACES,
    size=VehicleSize(tonnes=2.0, height_m=2.0, width_m=1.9, length_m=4.8),
)
VAN = replace(
    CAR, name="van", modes=("goods", *CAR.modes), size=VehicleSize(tonnes=3.5, height_m=2.4, width_m=2.0, length_m=5.5)
)
# A road that is closed to cars is closed to lorries too, unless `hgv` says otherwise.
LORRY = replace(
    CAR,
    name="lorry",
    modes=("hgv", *CAR.modes),
    top_kmh=80.0,
    size=VehicleSize(tonnes=18.0, height_m=4.0, width_m=2.5, length_m=10.0),
)
BICYCLE = Vehicle(
    name="bicycle",
    modes=("bicycle", "vehicle"),
    class_kmh={
        **dict.fromkeys((*_STREET_KMH, "cycleway"), CYCLING_KMH),
        **dict.fromkeys(FOOTWAYS, PUSHING_KMH),
        "path": 13.0,
        "track": 12.0,
        "steps": 2.0,
    },
    by_permission_kmh=dict.fromkeys((*_MOTORWAY_KMH, "bridleway"), CYCLING_KMH),
    top_kmh=float("inf"),
    barriers=_STILES,
    surface_kmh=_BICYCLE_SURFACES,
)
FOOT = Vehicle(
    name="foot",
    modes=("foot",),
    class_kmh=dict.fromkeys((*_STREET_KMH, *FOOTWAYS, "path", "track", "steps"), WALKING_KMH),
    by_permission_kmh=dict.fromkeys((*_MOTORWAY_KMH, "cycleway", "bridleway"), WALKING_KMH),
    top_kmh=float("inf"),
    barriers=_WALLS,
)
VEHICLES = {vehicle.name: vehicle for vehicle in (VAN, CAR, LORRY, BICYCLE, FOOT)}


@dataclass(frozen=True)
class RoutingProfile:
    """A vehicle, with all of a scenario's options that shape its network."""

    vehicle: Vehicle = VAN
    speeds: Mapping[str, float] = field(default_factory=dict)
    speed_factor: float = 1.0
    ferries: bool = True
    not_joined: tuple[str, ...] = ()
    by_distance: bool = False
