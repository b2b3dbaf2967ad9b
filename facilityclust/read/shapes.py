"""Points out of shapely's geometries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust.arrays import Floats
from facilityclust.errors import InputError


def point_coordinates(shapes: NDArray[Any], source: str) -> tuple[Floats, Floats]:
    """x and y of each shape, which must be one point; NaN where it is missing or empty."""
    import shapely

    counts = shapely.get_num_coordinates(shapes)
    if (counts > 1).any():
        row = int((counts > 1).argmax())
        raise not_a_point(f"{source}, row {row + 1}", shapes[row].geom_type)
    x, y = np.full((2, len(shapes)), np.nan)
    x[counts == 1], y[counts == 1] = shapely.get_coordinates(shapes).T
    return x, y


def not_a_point(place: str, kind: str) -> InputError:
    return InputError(f"{place}: the geometry is a {kind}, not one point. Convert the layer to its centroids.")
