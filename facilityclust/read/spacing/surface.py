"""Lengths and areas in metres, on the Earth or on a plane."""

from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import Geod, Transformer

from facilityclust.atlas.sphere import KM_PER_DEGREE
from facilityclust.runtime.arrays import Floats

_EQUAL_AREA = "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad +step +proj=cea +ellps=WGS84 +over"


@dataclass(frozen=True)
class Surface:
    """Coordinates are longitude and latitude on the `earth`, and else metres."""

    earth: bool

    def lengths_m(self, start: Floats, end: Floats) -> Floats:
        """Of edges, whose ends have the shape (n, 2)."""
        if not self.earth:
            return np.hypot(*(end - start).T)
        # pyproj takes an array of one for a scalar, so there is always one more.
        ends = np.vstack([np.hstack([start, end]), np.zeros((2, 4))])
        return Geod(ellps="WGS84").inv(*ends.T)[2][: len(start)]

    def areas_m2(self, polygons: np.ndarray) -> Floats:
        if self.earth and len(polygons):
            polygons = shapely.transform(polygons, Transformer.from_pipeline(_EQUAL_AREA).transform, interleaved=False)
        return shapely.area(polygons)

    def north_step(self, metres: float) -> float:
        return metres / (1000 * KM_PER_DEGREE) if self.earth else metres

    def east_steps(self, metres: float, y: Floats) -> Floats:
        """At each of these latitudes."""
        shrinking = np.cos(np.radians(y)) if self.earth else np.ones(len(y))
        return self.north_step(metres) / shrinking
