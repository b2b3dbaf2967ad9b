"""Free-space and delta-Bullington diffraction loss over one profile, by Recommendation ITU-R P.1812.

Lengths of paths are in km, heights in metres and frequencies in GHz. A sample's `share` is how far along
the path it stands, strictly between 0 and 1. The coefficients in the formulas are the Recommendation's.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facilityclust import tight_kernel
from facilityclust_plugins.signal.radio import LIGHT_SPEED, Radio
from facilityclust_plugins.signal.spherical import spherical_loss

Singles = NDArray[np.float32]

EARTH_KM = 6371.0
FIXED_POINT = 2.0**30
"""The scale at which sums over a profile are held as integers."""
OUT_OF_SIGHT_M = -1e6
"""So far below the line between the antennas that a sample has no effect."""
SHORTEST_KM = 1e-3
"""Nothing stands in the way of a shorter path."""
_LEAST_SLANT_KM2 = 1e-6
"""A metre, squared. The free-space loss has no limit as the distance shrinks."""
_NO_OBSTACLE = 1e30
"""A product of slopes that is above any real one, and finite in single precision."""


class Profile(NamedTuple):
    """The samples between the ends of a path: first the bare ground, and after it the tops of what stands on it."""

    share: Singles
    height: Singles
    ordered: int
    """How many of the first samples run in order from the transmitter. The smooth earth is fitted to these."""
    bare: int
    total: int


class Path(NamedTuple):
    """A path's length, the ground and the antenna above sea level at each end, and the share of it over sea."""

    km: float
    start_ground: float
    end_ground: float
    start: float
    end: float
    sea: float


class Horizons(NamedTuple):
    """How obstacles rise above the line between the antennas, as slopes in metres for the whole path."""

    ahead: float
    """The steepest rise seen from the start, and at least 0."""
    behind: float
    """The same from the end."""
    clear: float
    """The least product of one obstacle's two slopes, which counts if none reaches the line."""


def profile_losses(
    distance_km: ArrayLike, height_m: ArrayLike, clutter_m: ArrayLike, antennas_m: tuple[float, float], radio: Radio,
    sea_fraction: float = 0.0,
) -> tuple[float, float]:  # fmt: skip
    """The free-space loss Lbfs and the median diffraction loss Ld50, in dB, of a profile from the transmitter.

    The antennas stand on the bare ground at the two ends, where clutter does not count.
    """
    along = np.asarray(distance_km, float)
    ground = np.asarray(height_m, float)
    km = along[-1] - along[0]
    start_ground = ground[0]
    end_ground = ground[-1]
    share = (along[1:-1] - along[0]) / km
    inner = len(along) - 2
    shares = np.concatenate([share, share], dtype=np.float32)
    heights = np.concatenate([ground[1:-1], (ground + np.asarray(clutter_m))[1:-1]], dtype=np.float32)
    path = Path(
        km, start_ground, end_ground, start_ground + antennas_m[0], end_ground + antennas_m[1], float(sea_fraction)
    )
    profile = Profile(shares, heights, inner, inner, 2 * inner)
    horizons, smooth_db = delta_bullington(fitted(profile, path), profile, path, radio)
    return free_space(path, radio), bullington(horizons, km, radio) + smooth_db


@tight_kernel
def free_space(path: Path, radio: Radio) -> float:
    """Over the slant distance, taken as no less than a metre."""
    square = max(path.km**2 + ((path.start - path.end) / 1000) ** 2, _LEAST_SLANT_KM2)
    return 92.4 + 10 * math.log10(radio.ghz**2 * square)


@tight_kernel
def delta_bullington(line: tuple[float, float], profile: Profile, path: Path, radio: Radio) -> tuple[Horizons, float]:
    """The profile's horizons, and the dB that Bullington's method misses of the loss over a smooth earth.

    The diffraction loss is those dB plus `bullington` of the horizons. `line` is as `fitted` gives it.
    """
    km = path.km
    if km < SHORTEST_KM:
        return Horizons(0.0, 0.0, np.inf), 0.0
    share = profile.share[: profile.bare]
    height = profile.height[: profile.bare]
    bulge = earth_bulge(km, radio)
    horizons, highest, from_start, from_end = _scan(share, height, 1.0, path.start, path.end, bulge, 0.0)
    if profile.total > profile.bare:
        tops = slice(profile.bare, profile.total)
        horizons = merged(horizons, horizons_over(profile.share[tops], profile.height[tops], 0.0, 0.0, path, radio))

    low_start, low_end = line
    if highest > 0:
        low_start -= highest * from_start / (from_start + from_end)
        low_end -= highest * from_end / (from_start + from_end)
    start = path.start - min(low_start, path.start_ground)
    end = path.end - min(low_end, path.end_ground)
    spherical = spherical_loss(km, start, end, path.sea, radio)
    if spherical <= 0:
        return horizons, 0.0
    smooth = _scan(share, height, 0.0, start, end, bulge, 0.0)[0]
    return horizons, max(spherical - bullington(smooth, km, radio), 0.0)


@tight_kernel
def horizons_over(share: Singles, height: Singles, lift: float, gap: float, path: Path, radio: Radio) -> Horizons:
    """Of samples raised by `lift` metres, without those that are within the share `gap` of an end."""
    return _scan(share, height, 1.0, path.start - lift, path.end - lift, earth_bulge(path.km, radio), gap)[0]


@tight_kernel
def with_edge(horizons: Horizons, share: float, top: float, path: Path, radio: Radio) -> Horizons:
    """The horizons with one more obstacle, whose top is this high above sea level."""
    left = 1 - share
    rise = top + earth_bulge(path.km, radio) * share * left - path.start * left - path.end * share
    return merged(horizons, Horizons(rise / share, rise / left, rise * rise / (share * left)))


@tight_kernel
def merged(one: Horizons, other: Horizons) -> Horizons:
    return Horizons(max(one.ahead, other.ahead), max(one.behind, other.behind), min(one.clear, other.clear))


@tight_kernel
def earth_bulge(km: float, radio: Radio) -> float:
    """At the share s of a path, the earth stands this × s × (1 - s) metres above the chord."""
    return 500 * km * km / radio.earth_km


@tight_kernel
def as_bits(value: Any) -> Any:
    """Positive floats sort as their bits do, and the compiler vectorises the extremes of integers only."""
    return np.float32(value).view(np.int32)


@tight_kernel
def from_bits(bits: Any) -> float:
    return np.float64(np.int32(bits).view(np.float32))


@tight_kernel
def _scan(
    share: Singles, height: Singles, relief: float, start: float, end: float, bulge: float, gap: float
) -> tuple[Horizons, float, float, float]:
    """How the samples, their heights times `relief`, rise above the line between the antennas.

    On the curved earth, their horizons. On a flat one: the highest rise, and the steepest from each end, all at
    least 0. Samples within the share `gap` of an end do not count.
    """
    least_product = np.float32(gap * (1 - gap))
    one = np.float32(1)
    scale = np.float32(relief)
    base = np.float32(start)
    climb = np.float32(end - start)
    curve = np.float32(bulge)
    ahead = np.int32(0)
    behind = np.int32(0)
    highest = np.int32(0)
    from_start = np.int32(0)
    from_end = np.int32(0)
    clear = as_bits(_NO_OBSTACLE)
    for i in range(len(share)):
        along = share[i]
        left = one - share[i]
        inverse = one / (along * left)
        rise = scale * height[i] - base - climb * along
        if along * left < least_product:
            rise = np.float32(OUT_OF_SIGHT_M)
        forward = rise * left * inverse
        backward = rise * along * inverse
        curved_forward = forward + curve * left
        curved_backward = backward + curve * along
        ahead = max(ahead, as_bits(curved_forward))
        behind = max(behind, as_bits(curved_backward))
        clear = min(clear, as_bits(abs(curved_forward * curved_backward)))
        highest = max(highest, as_bits(rise))
        from_start = max(from_start, as_bits(forward))
        from_end = max(from_end, as_bits(backward))
    horizons = Horizons(from_bits(ahead), from_bits(behind), from_bits(clear))
    return horizons, from_bits(highest), from_bits(from_start), from_bits(from_end)


@tight_kernel
def bullington(horizons: Horizons, km: float, radio: Radio) -> float:
    """The loss at one knife edge: where the two horizons meet, or else the sample nearest to blocking the path.

    With slopes measured from the line between the antennas, the Recommendation's two expressions for the
    diffraction parameter both reduce to the root of a product of slopes.
    """
    ahead, behind, clear = horizons
    scale = 0.002 * radio.ghz / (LIGHT_SPEED * km)
    obstructed = ahead > 0
    nu = math.sqrt(scale * ahead * behind) if obstructed else -math.sqrt(scale * clear)
    if nu <= -0.78:
        return 0.0
    edge = 6.9 + 20 * math.log10(math.sqrt((nu - 0.1) ** 2 + 1) + nu - 0.1)
    return edge + (1 - math.exp(-edge / 6)) * (10 + 0.02 * km)


@tight_kernel
def _moments(a: Any, b: Any, at_a: Any, at_b: Any) -> tuple[Any, Any]:
    """One stretch's terms of the sums v1 and v2, as integers: a sum of floats would not be vectorised."""
    width = (b - a) * np.float32(FIXED_POINT)
    return np.int64(width * (at_a + at_b)), np.int64(width * (at_b * (b + b + a) + at_a * (b + a + a)))


@tight_kernel
def fitted(profile: Profile, path: Path) -> tuple[float, float]:
    """The heights at the two ends of the least-squares line through the ground."""
    share = profile.share
    height = profile.height
    count = profile.ordered
    if not count:
        return path.start_ground, path.end_ground
    head = _moments(0.0, share[0], path.start_ground, height[0])
    tail = _moments(share[count - 1], 1.0, height[count - 1], path.end_ground)
    area = head[0] + tail[0]
    moment = head[1] + tail[1]
    for i in range(count - 1):
        terms = _moments(share[i], share[i + 1], height[i], height[i + 1])
        area += terms[0]
        moment += terms[1]
    return (2 * area - moment) / FIXED_POINT, (moment - area) / FIXED_POINT
