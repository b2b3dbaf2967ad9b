"""Heights along a straight path over a grid. Positions are in cells, with a cell's centre at whole numbers.

The surface is made of triangles: each square of four centres is folded along its higher diagonal. A ridge whose
cells touch only at their corners then has no gaps.
"""

import math

import numpy as np
from numpy.typing import NDArray

from facilityclust import kernel, tight_kernel
from facilityclust_plugins.signal.p1812 import Singles
from facilityclust_plugins.signal.ridges import DIAGONAL, FALLING, FROM_COLUMN, RISING, TO_COLUMN, Relief, twist

Floats = NDArray[np.float64]
Spot = tuple[float, float]
"""A column and a row."""

END = 1e-6
"""A sample within this share of the path from an end is that end."""
UNIT = 2**32


@tight_kernel
def height_at(grid: Singles, column: float, row: float) -> float:
    """The surface between the four centres around a position, which must all be on the grid."""
    left = int(column)
    top = int(row)
    across = column - left
    down = row - top
    top_left = grid[top, left]
    plane = top_left + across * (grid[top, left + 1] - top_left) + down * (grid[top + 1, left] - top_left)
    fold = twist(grid, left, top)
    if fold > 0:
        return plane + fold * min(across, down)
    return plane + fold * max(across + down - 1, 0.0)


@tight_kernel
def bilinear(grid: Singles, column: float, row: float) -> float:
    """As `height_at`, without the fold. That would raise a crest in every twisted cell, ridge or not."""
    left = np.int64(column)
    top = np.int64(row)
    across = column - left
    # Unsigned indices are spared a test for wrapping round.
    cells = grid.flat
    above = np.uint64(top * grid.shape[1] + left)
    below = above + np.uint64(grid.shape[1])
    one = np.uint64(1)
    upper = cells[above] + across * (cells[above + one] - cells[above])
    lower = cells[below] + across * (cells[below + one] - cells[below])
    return upper + (row - top) * (lower - upper)


@tight_kernel
def nearest(grid: Singles, column: float, row: float) -> float:
    """The value of the cell that holds a position; NaN off the grid."""
    if -0.5 <= column < grid.shape[1] - 0.5 and -0.5 <= row < grid.shape[0] - 0.5:
        return np.float64(grid[int(row + 0.5), int(column + 0.5)])
    return np.nan


@kernel
def nearest_at(grid: Singles, columns: Floats, rows: Floats) -> Floats:
    values = np.empty(len(columns))
    for i in range(len(columns)):
        values[i] = nearest(grid, columns[i], rows[i])
    return values


@tight_kernel
def between(start: Spot, end: Spot, share: float) -> Spot:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


@kernel
def heights_at(grid: Singles, columns: Floats, rows: Floats) -> Floats:
    """NaN outside the grid's outermost cells, which are only a border."""
    heights = np.full(len(columns), np.nan)
    for i in range(len(columns)):
        if 0.499 <= columns[i] <= grid.shape[1] - 1.499 and 0.499 <= rows[i] <= grid.shape[0] - 1.499:
            heights[i] = height_at(grid, columns[i], rows[i])
    return heights


@tight_kernel
def sample(relief: Relief, start: Spot, end: Spot, share: Singles, height: Singles) -> tuple[int, int, int, int]:
    """Fill `share` and `height` with a path's crossings of the columns and rows of centres, and of diagonal ridges.

    They come in four runs, each in order along the path, and the result is where each run stops. The first is of
    the columns or the rows, whichever are crossed more often. There is room enough in `most_samples`.
    """
    grid = relief.heights
    width = grid.shape[1]
    columns = start[0], end[0]
    rows = start[1], end[1]
    if abs(end[0] - start[0]) >= abs(end[1] - start[1]):
        first = _crossings(grid, columns, rows, (1, width), 0, share, height)
        second = _crossings(grid, rows, columns, (width, 1), first, share, height)
    else:
        first = _crossings(grid, rows, columns, (width, 1), 0, share, height)
        second = _crossings(grid, columns, rows, (1, width), first, share, height)
    third = _ridge_crossings(relief, RISING, start, end, second, share, height)
    return first, second, third, _ridge_crossings(relief, FALLING, start, end, third, share, height)


@tight_kernel
def _ridge_crossings(
    relief: Relief, family: int, start: Spot, end: Spot, filled: int, share: Singles, height: Singles
) -> int:
    """Add a sample wherever a ridge of one family is crossed, to the `filled` ones. Returns the new number."""
    grid, ridges, before = relief
    if family == RISING:
        origin = start[1] + start[0]
        target = end[1] + end[0]
    else:
        origin = start[1] - start[0] + grid.shape[1]
        target = end[1] - end[0] + grid.shape[1]
    spanned = slice(before[family, math.floor(min(origin, target)) + 1], before[family, math.ceil(max(origin, target))])
    diagonals = ridges[DIAGONAL][spanned]
    lows = ridges[FROM_COLUMN][spanned]
    highs = ridges[TO_COLUMN][spanned]
    slope = (end[0] - start[0]) / (target - origin)
    # Most paths cross no ridge, and this loop finds that out in vectors.
    crossed = 0
    for i in range(len(diagonals)):
        column = start[0] + slope * (diagonals[i] - origin)
        crossed += (lows[i] <= column) & (column <= highs[i])
    if not crossed:
        return filled
    count = filled
    for i in range(len(diagonals)):
        column = start[0] + slope * (diagonals[i] - origin)
        if not (lows[i] <= column) & (column <= highs[i]):
            continue
        gone = (diagonals[i] - origin) / (target - origin)
        if END < gone < 1 - END:
            column, row = between(start, end, gone)
            share[count] = gone
            height[count] = height_at(grid, column, row)
            count += 1
    if target < origin:
        _reverse(share[filled:count])
        _reverse(height[filled:count])
    return count


@tight_kernel
def _reverse(values: Singles) -> None:
    for i in range(len(values) // 2):
        values[i], values[-1 - i] = values[-1 - i], values[i]


def most_samples(grid: Singles) -> int:
    return 3 * sum(grid.shape)


@tight_kernel
def _crossings(
    grid: Singles, along: Spot, across: Spot, strides: tuple[int, int], filled: int, share: Singles, height: Singles
) -> int:
    """Add a sample wherever the coordinate `along` is whole, to the `filled` ones. Returns the new number.

    Each coordinate is given at the start and the end, and `strides` are their steps in the flattened grid.
    """
    origin = along[0]
    span = along[1] - origin
    if abs(span) < END:
        return filled
    share = share[filled:]
    height = height[filled:]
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
    cells = grid.flat
    offset = line * strides[0]
    aside = np.uint64(strides[1])
    for i in range(count):
        at = np.uint64(offset + (place >> 32) * strides[1])
        low, high = cells[at], cells[at + aside]
        height[i] = low + np.float32(place & (UNIT - 1)) * np.float32(1 / UNIT) * (high - low)
        place += slope
        offset += sign * strides[0]
    return filled + count
