"""What the two kinds of file of buildings have in common."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from facilityclust import InputError
from facilityclust_plugins.signal.obstacles import NO_ROOFS, NO_WALLS
from facilityclust_plugins.signal.raster import Grid
from facilityclust_plugins.signal.sampling import Floats

WIDEST_BUILDING_M = 300.0
"""What is wider than this in every direction is taken for a wood. Only a handful of factories are."""


class Standing(NamedTuple):
    """What stands at some positions. Each array has the shape (n,)."""

    x: Floats
    y: Floats
    """The positions as `roofs` or `walls` has them."""
    roof: Floats
    """The building's height, or 0."""
    mark: Floats
    """What the kernels know the building by, or 0."""
    trees: Floats
    """The height of the trees, or 0."""


class Buildings:
    """None at all. The two kinds of file fill this in."""

    roofs = NO_ROOFS
    walls = NO_WALLS
    said = "no buildings"

    def locate(self, lon: Floats, lat: Floats) -> Standing:
        return Standing(*np.zeros((len(Standing._fields), len(lon))))

    def heights(self, lon: Floats, lat: Floats) -> Floats:
        """Of whatever stands at these positions, or 0."""
        standing = self.locate(lon, lat)
        return np.maximum(standing.roof, standing.trees)

    def tops(self) -> Floats:
        """Three rows: the longitude, latitude and height of points on roofs."""
        return np.zeros((3, 0))


def elsewhere(file: Path, terrain: Grid, section: str) -> InputError:
    return InputError(
        f"{file} has no buildings near the places, in {terrain.extent(terrain.inner)}. Check its CRS, or leave out "
        f"{section}.buildings."
    )
