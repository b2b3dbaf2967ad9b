"""One pair of places, as a cost model explains it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from facilityclust.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Profile:
    """A radio path seen from the side, from the site onward. Heights are in metres above sea level."""

    km: Floats
    ground_m: Floats
    obstacles_m: Floats
    """The top of the buildings or clutter, or the ground where it is bare."""
    bulge_m: Floats
    """By how much the curve of the Earth lifts both above the chord between the two ends."""
    antennas_m: tuple[float, float]
    fresnel_m: Floats
    """The radius of the first Fresnel zone."""
    least_clearance: float | None = None
    """The share of that radius which must be clear, if any."""


@dataclass(frozen=True, eq=False)
class Link:
    terms: Mapping[str, float]
    """The parts of the model's own cost, which add up to it. For an unreachable pair, those that are known."""
    facts: Mapping[str, float] = field(default_factory=dict)
    """Other figures, each with its unit in its name, such as the mast height that would clear the path."""
    remarks: tuple[str, ...] = ()
    """Sentences, such as why the pair is unreachable."""
    profile: Profile | None = None
    route: tuple[Floats, Floats] | None = None
    """x and y along the way, as `Places` have them."""
