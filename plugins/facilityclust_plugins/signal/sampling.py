"""Heights along a straight path over a grid. Positions are in cells, with a cell's centre at whole numbers."""

import math

import numpy as np
from numpy.typing import NDArray

from facilityclust import kernel, tight_kernel
from facilityclust_plugins.signal.p1812 import Singles

Floats = NDArray[np.float64]
Spot = tuple[float, float]
"""A column and a row."""

END = 1e-6
"""A sample within this share of the path from an end is that end."""
UNIT = 2**32


@tight_kernel
def height_at(grid: Singles, column: float, row: float) -> float:
    """Interpolated between the four centres around a position, which must all be on the grid."""
    left, top = int(column), int(row)
    across, down = column - left, row - top
    upper = grid[top, left] + across * (grid[top, left + 1] - grid[top, left])
    lower = grid[top + 1, left] + across * (grid[top + 1, left + 1] - grid[top + 1, left])
    return upper + down * (lower - upper)


@kernel
def heights_at(grid: Singles, columns: Floats, rows: Floats) -> Floats:
    """NaN outside the grid's outermost cells, which are only a border."""
    heights = np.full(len(columns), np.nan)
    for i in range(len(columns)):
        if 0.499 <= columns[i] <= grid.shape[1] - 1.499 and 0.499 <= rows[i] <= grid.shape[0] - 1.499:
            heights[i] = height_at(grid, columns[i], rows[i])
    return heights


@tight_kernel
def sample(grid: Singles, start: Spot, end: Spot, share: Singles, height: Singles) -> tuple[int, int]:
    """Fill `share` and `height` with a path's crossings of the columns and the rows of centres.

    Those that it crosses more often come first, in order; returns their number, and that of all. A diagonal
    path could slip between two cells of a ridge that touch at a corner, so it is also sampled midway
    between the others. There is room enough in `most_samples`.
    """
    major, minor, strides = (start[0], end[0]), (start[1], end[1]), (1, grid.shape[1])
    if abs(end[0] - start[0]) < abs(end[1] - start[1]):
        major, minor, strides = minor, major, (grid.shape[1], 1)
    turned = strides[1], strides[0]
    ordered = _crossings(grid, major, minor, strides, False, share, height)
    count = ordered + _crossings(grid, minor, major, turned, False, share[ordered:], height[ordered:])
    return ordered, count + _crossings(grid, minor, major, turned, True, share[count:], height[count:])


def most_samples(grid: Singles) -> int:
    return 2 * sum(grid.shape)


@tight_kernel
def _crossings(
    grid: Singles, along: Spot, across: Spot, strides: tuple[int, int], midway: bool, share: Singles, height: Singles
) -> int:
    """Sample where one coordinate is whole, or with `midway` a half more. Each is given at the start and the end."""
    span, origin = along[1] - along[0], along[0] - 0.5 * midway
    if abs(span) < END:
        return 0
    sign = 1 if span > 0 else -1
    first = math.floor(sign * (origin + END * span)) + 1
    count = max(math.ceil(sign * (origin + (1 - END) * span)) - first, 0)
    line, step = sign * first, 1 / abs(span)
    begin = (line - origin) / span
    for i in range(count):
        share[i] = begin + step * i
    # Fixed point spares each sample a conversion to an index, and unsigned indices a test for wrapping round.
    place = np.int64((across[0] + begin * (across[1] - across[0])) * UNIT)
    slope = np.int64(step * (across[1] - across[0]) * UNIT)
    cells, offset, onward, aside = grid.flat, line * strides[0], np.uint64(strides[0]), np.uint64(strides[1])
    for i in range(count):
        at = np.uint64(offset + (place >> 32) * strides[1])
        low, high = cells[at], cells[at + aside]
        if midway:
            low, high = (
                np.float32(0.5) * (low + cells[at + onward]),
                np.float32(0.5) * (high + cells[at + onward + aside]),
            )
        height[i] = low + np.float32(place & (UNIT - 1)) * np.float32(1 / UNIT) * (high - low)
        place += slope
        offset += sign * strides[0]
    return count
