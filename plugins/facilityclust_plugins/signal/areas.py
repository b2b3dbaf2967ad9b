"""Service areas that follow the shadows: where each mast is the best server, within the limit."""

import math
from typing import TYPE_CHECKING

import numpy as np

from facilityclust import Service
from facilityclust_plugins.signal.coverage import Coverage
from facilityclust_plugins.signal.sampling import Floats

if TYPE_CHECKING:
    from shapely import Geometry

MOST_CELLS = 300_000
SPECK_CELLS = 8
"""A smaller patch joins its neighbour, unless a row stands on it."""


def shadowed_areas(coverage: Coverage, service: Service) -> "list[Geometry]":
    """One shape for each mast, in longitude and latitude."""
    import shapely
    from rasterio import features
    from shapely.affinity import translate

    step = math.ceil(math.sqrt(coverage.loss.size / MOST_CELLS))
    within = coverage.loss <= (np.inf if service.limit is None else service.limit)
    owner = np.where(within, coverage.server + 1, 0)[::step, ::step].astype(np.int32)
    if owner.size > SPECK_CELLS:
        owner = features.sieve(owner, SPECK_CELLS)
    # The assignment overrules the map: a phone is not at its cell's centre, and a full mast passes it to another.
    spots = np.array(coverage.cells(service.points.x, service.points.y))[::-1] / step
    row, column = spots.round().astype(int).clip(0, np.array(owner.shape)[:, None] - 1)
    owner[row, column] = 0
    np.maximum.at(owner, (row, column), service.facility + 1)

    patches: list[list[Geometry]] = [[] for _ in range(len(service.facilities))]
    for outline, value in features.shapes(owner, owner > 0):
        patches[int(value) - 1].append(shapely.geometry.shape(outline))
    middle = coverage.positions(*np.array([coverage.loss.shape[::-1]]).T / 2)[0]

    def on_earth(corners: Floats) -> Floats:
        lon, lat = coverage.positions(*((corners.T - 0.5) * step))
        return np.column_stack([lon - 360 * np.round((lon - middle) / 360), lat])

    areas = []
    for own in patches:
        # A long straight edge of a projected grid is a curve in degrees.
        area = shapely.transform(shapely.segmentize(shapely.MultiPolygon(own), 32), on_earth)
        if area.bounds[0] < -180 or area.bounds[2] > 180:
            parts = shapely.get_parts(area)
            area = shapely.MultiPolygon([translate(part, turn) for part in parts for turn in (-360, 0, 360)])
        areas.append(area)
    return areas
