"""Distances good to half a percent, in plain numpy: the atlas compiles no kernel."""

import math

import numpy as np

from facilityclust.geometry.earth import MEAN_KM
from facilityclust.runtime.arrays import Floats, Ints

KM_PER_DEGREE = math.radians(MEAN_KM)
"""Of latitude."""


def km_between(lon: Floats, lat: Floats, other_lon: Floats | float, other_lat: Floats | float) -> Floats:
    """Along the great circle, by the haversine formula."""
    north = np.sin(np.radians(lat - other_lat) / 2) ** 2
    east = np.sin(np.radians(lon - other_lon) / 2) ** 2
    haversine = north + np.cos(np.radians(lat)) * np.cos(np.radians(other_lat)) * east
    return 2 * MEAN_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


def band(sorted_lat: Floats, lat: float, km: float) -> slice:
    """The places that lie at most this far north or south of a latitude."""
    degrees = km / KM_PER_DEGREE
    return slice(sorted_lat.searchsorted(lat - degrees), sorted_lat.searchsorted(lat + degrees, "right"))


def middles(lon: Floats, lat: Floats, group: Ints) -> tuple[Floats, Floats]:
    """The mean position of each group, numbered from 0 with no gaps. A group may lie across 180°."""
    count = np.bincount(group)
    anchor = np.empty(len(count))
    anchor[group] = lon
    east = np.bincount(group, wrapped(lon - anchor[group])) / count
    return wrapped(anchor + east), np.bincount(group, lat) / count


def wrapped(lon: Floats) -> Floats:
    """Within ±180°. Those that are stay the same to the bit."""
    return lon - 360 * np.round(lon / 360)
