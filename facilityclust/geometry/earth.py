"""Positions on the WGS 84 ellipsoid, held as Earth-centred coordinates in km."""

import math

import numpy as np

from facilityclust.geometry.coordinates import AXES, Vector
from facilityclust.geometry.params import JOB_SIZES
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.compiled import kernel
from facilityclust.runtime.parallel import chunks, spread

EQUATOR_KM = 6378.137
FLATTENING = 1 / 298.257223563
POLE_KM = EQUATOR_KM * (1 - FLATTENING)
M_PER_KM = 1000.0
KM_PER_MILE = 1.609344
MEAN_KM = 6371.0088
LONGEST_KM = 20003.9315
"""The geodesic between antipodes: half a meridian."""
NEAR_KM = 1000.0
"""Up to this chord, one mean curvature gives the geodesic to a part in 70,000."""
NORMAL_Z = 1 / (1 - FLATTENING) ** 2
"""Scaling z by this turns a position on the surface into the direction straight up."""
_ANTIPODAL = 1e-18
"""Two points are antipodes if the sum of their unit vectors has a square under this, which is rounding alone."""


def to_space(x: Floats, y: Floats, earth: bool) -> Floats:
    """Shape (n, 3): Earth-centred km from longitude and latitude, or else x, y and zero."""
    space = np.zeros((len(x), AXES))

    def fill(rows: slice) -> None:
        _earth_centred(np.array(x[rows]), np.array(y[rows]), space[rows])

    if earth:
        spread(fill, chunks(len(x), JOB_SIZES.projection))
    else:
        space[:, 0] = x
        space[:, 1] = y
    return space


def from_space(space: Floats, earth: bool) -> tuple[Floats, Floats]:
    """The inverse of `to_space`. A position off the surface gives the place above or below it."""
    x, y, z = space.T
    if not earth:
        return x.copy(), y.copy()
    lon = np.arctan2(y, x)
    lat = np.arctan2(z, np.hypot(x, y) * (1 - FLATTENING) ** 2)
    return np.degrees(lon), np.degrees(lat)


@kernel
def _earth_centred(lon: Floats, lat: Floats, space: Floats) -> None:
    axis_ratio2 = (1 - FLATTENING) ** 2
    for i in range(len(lon)):
        east = math.radians(lon[i])
        north = math.radians(lat[i])
        sine = math.sin(north)
        cosine = math.cos(north)
        prime_vertical_km = EQUATOR_KM / math.sqrt(1 - (1 - axis_ratio2) * sine * sine)
        space[i, 0] = prime_vertical_km * cosine * math.cos(east)
        space[i, 1] = prime_vertical_km * cosine * math.sin(east)
        space[i, 2] = prime_vertical_km * axis_ratio2 * sine


@kernel
def onto_surface(point: Vector) -> Vector:
    """The point of the surface on the ray from the Earth's centre through a position."""
    x, y, z = point
    radii = math.sqrt((x * x + y * y) / EQUATOR_KM**2 + z * z / POLE_KM**2)
    if radii == 0:
        return EQUATOR_KM, 0.0, 0.0
    return x / radii, y / radii, z / radii


@kernel
def short_arc(chord2: float) -> float:
    """The geodesic over a chord of at most NEAR_KM, by the series of the arcsine."""
    angle2 = chord2 * (1 / MEAN_KM**2)
    return math.sqrt(chord2) * (1 + angle2 * (1 / 24 + angle2 * (3 / 640)))


@kernel
def long_arc(a: Vector, b: Vector) -> float:
    """The geodesic between two distinct points by Lambert's formula: within 0.06% even at antipodes."""
    ax, ay, az = a
    bx, by, bz = b
    # The squares of the difference and of the sum of the two points, on the unit sphere.
    difference_z = ((az - bz) / POLE_KM) ** 2
    sum_z = ((az + bz) / POLE_KM) ** 2
    difference2 = ((ax - bx) ** 2 + (ay - by) ** 2) / EQUATOR_KM**2 + difference_z
    sum2 = ((ax + bx) ** 2 + (ay + by) ** 2) / EQUATOR_KM**2 + sum_z
    if sum2 < _ANTIPODAL:
        return LONGEST_KM
    angle = 2 * math.atan(math.sqrt(difference2 / sum2))
    sine = math.sqrt(difference2 * sum2) / 2
    shortening = (angle - sine) * sum_z / sum2 + (angle + sine) * difference_z / difference2
    return min(EQUATOR_KM * (angle - FLATTENING / 2 * shortening), LONGEST_KM)
