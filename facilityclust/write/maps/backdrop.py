"""A cost model's roads and terrain, as far as they lie in a box of left, bottom, right and top."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from facilityclust.runtime.arrays import Floats, Ints

Box = tuple[float, float, float, float]

_LOW_TINT, _HIGH_TINT = np.array([226, 231, 222]), np.array([230, 221, 210])


def pieces_in(box: Box, x: Floats, y: Floats, speeds: Floats | None) -> Ints:
    """The pieces of road whose bounds meet the box, the fastest first."""
    left, bottom, right, top = box
    across = (x.max(axis=1) > left) & (x.min(axis=1) < right)
    pieces = np.flatnonzero(across & (y.max(axis=1) > bottom) & (y.min(axis=1) < top))
    return pieces if speeds is None else pieces[np.argsort(-speeds[pieces], kind="stable")]


def pixel_centres(box: Box, width: int, height: int) -> tuple[Floats, Floats]:
    """x of each column of a picture of the box, and y of each row from the top."""
    left, bottom, right, top = box
    across, down = ((np.arange(count) + 0.5) / count for count in (width, height))
    return left + across * (right - left), top - down * (top - bottom)


def on_pixels(values: Callable[[Floats, Floats], Floats], x: Floats, y: Floats, earth: bool) -> Floats:
    """Rows × columns: what a cost model's function of x and y gives there."""
    x, y = np.meshgrid((x + 180) % 360 - 180 if earth else x, y)
    return np.asarray(values(x.ravel(), y.ravel()), float).reshape(x.shape)


def relief(heights: Callable[[Floats, Floats], Floats], x: Floats, y: Floats, earth: bool) -> NDArray[np.uint8] | None:
    """The ground at these columns and rows as RGBA, lit from the north-west; None if no height is known.

    Slopes are scaled so that gentle land shows too.
    """
    height = on_pixels(heights, x, y, earth)
    lit = np.add(*np.gradient(height))
    if not (known := np.isfinite(lit + height)).any():
        return None
    shade = np.tanh(np.where(known, lit, 0) / (2 * lit[known].std() or 1))
    high = np.where(known, height - height[known].min(), 0) / (np.ptp(height[known]) or 1)
    tint = _LOW_TINT + high[..., None] * (_HIGH_TINT - _LOW_TINT)
    colours = (tint * (0.97 + 0.17 * shade[..., None])).clip(0, 255)
    return np.dstack([colours, 255 * known]).astype(np.uint8)
