"""Where places join the roads: the nearest point of the nearest piece."""

from typing import NamedTuple

import numpy as np

from facilityclust import Places, kernel
from facilityclust_plugins.road.graph import Floats, Ints, Pieces

SAME_KM = 0.001
"""Points of a road this close count as one, so that rounding never sends a trip round a one-way block."""
ON_ROAD_KM = 1e-6
LEAF = 8


class Joins(NamedTuple):
    link: Ints
    along_km: Floats
    off_km: Floats
    """From the place to the road."""


class Atlas:
    """The pieces, in a binary tree of boxes whose node i has the children 2i and 2i + 1."""

    def __init__(self, pieces: Pieces, link_km: Floats) -> None:
        space = Places.at(pieces.lon.ravel(), pieces.lat.ravel(), earth=True).space.reshape(-1, 2, 3)
        self.pieces, self._link_km = pieces, link_km
        self._order, self._boxes = _tree(space)
        self._space = space[self._order]

    def joins(self, places: Places) -> Joins:
        return self._nearest(places)[0]

    def snapped(self, places: Places) -> Places:
        """The nearest points of the roads. A place that is on one stays exactly as it is."""
        joins, piece, share = self._nearest(places)
        lon, lat = (pair[piece, 0] * (1 - share) + pair[piece, 1] * share for pair in self.pieces[2:])
        stays = (joins.off_km == 0) & (share > 0) & (share < 1)
        lon = np.where(stays, places.x, lon - 360 * np.round(lon / 360))
        return Places.at(lon, np.where(stays, places.y, lat), earth=True, level=places.level)

    def _nearest(self, places: Places) -> tuple[Joins, Ints, Floats]:
        link, along, off, piece, share = _joins(
            places.space, self._space, self._boxes, self._order, self.pieces.link, self.pieces.along_km, self._link_km
        )
        return Joins(link, along, off), piece, share


class Register:
    """The joins of some places, found once and looked up by row for any part of them."""

    def __init__(self, atlas: Atlas, places: Places) -> None:
        self.joins, self._places = atlas.joins(places), places
        self._index = np.zeros(places.row_numbers.max() + 1, np.int64)
        self._index[places.row_numbers] = np.arange(len(places))

    def find(self, some: Places) -> Joins | None:
        if some.records is not self._places.records:
            return None
        index = self._index.take(some.row_numbers, mode="clip")
        if (self._places.x[index] != some.x).any() or (self._places.y[index] != some.y).any():
            return None
        return Joins(self.joins.link[index], self.joins.along_km[index], self.joins.off_km[index])


def _tree(space: Floats) -> tuple[Ints, Floats]:
    """An order of the pieces, and for each node the lowest and the highest corner. Leaves hold LEAF pieces."""
    leaves = 1 << int(np.ceil(np.log2(max(len(space) / LEAF, 1))))
    order = _halved(space[:, 0] + space[:, 1], leaves * LEAF)
    boxes, starts = np.full((2 * leaves, 2, 3), np.inf), np.arange(0, len(space), LEAF)
    boxes[:, 1] = -np.inf
    for corner, pick in enumerate((np.minimum, np.maximum)):
        boxes[leaves : leaves + len(starts), corner] = pick.reduceat(pick(space[:, 0], space[:, 1])[order], starts)
        for width in leaves >> np.arange(1, leaves.bit_length()):
            below = boxes[2 * width : 4 * width, corner]
            boxes[width : 2 * width, corner] = pick(below[::2], below[1::2])
    return order, boxes


@kernel
def _halved(middles: Floats, width: int) -> Ints:
    """The order in which every aligned run, from `width` down to LEAF, is split across its longest side."""
    order = np.arange(len(middles))
    while width > LEAF:
        half = width // 2
        for start in range(0, len(order) - half, width):
            run = order[start : start + width]
            axis, longest = 0, -1.0
            for each in range(3):
                low, high = np.inf, -np.inf
                for index in run[:: 1 + len(run) // 64]:
                    low, high = min(low, middles[index, each]), max(high, middles[index, each])
                if high - low > longest:
                    axis, longest = each, high - low
            # Hoare's selection, which numba compiles much sooner than numpy's.
            left, right = 0, len(run) - 1
            while left < right:
                pivot, i, j = middles[run[half], axis], left, right
                while i <= j:
                    while middles[run[i], axis] < pivot:
                        i += 1
                    while middles[run[j], axis] > pivot:
                        j -= 1
                    if i <= j:
                        run[i], run[j] = run[j], run[i]
                        i, j = i + 1, j - 1
                left, right = i if j < half else left, j if half < i else right
        width = half
    return order


@kernel
def _joins(
    points: Floats, space: Floats, boxes: Floats, order: Ints, link_of: Ints, along_km: Floats, link_km: Floats
) -> tuple[Ints, Floats, Floats, Ints, Floats]:
    """The fields of Joins; and each point's piece, with how far along that it joins, from 0 to 1."""
    count, leaves = len(points), len(boxes) // 2
    link, piece = np.empty(count, np.int64), np.zeros(count, np.int64)
    along, off, share = np.empty(count), np.empty(count), np.zeros(count)
    stack, gaps = np.empty(64, np.int64), np.empty(64)
    for p in range(count):
        least, top, stack[0], gaps[0] = np.inf, 1, 1, 0.0
        while top:
            top -= 1
            node = stack[top]
            if gaps[top] >= least:
                continue
            if node < leaves:
                left = right = 0.0
                for axis in range(3):
                    at = points[p, axis]
                    left += max(boxes[2 * node, 0, axis] - at, at - boxes[2 * node, 1, axis], 0.0) ** 2
                    right += max(boxes[2 * node + 1, 0, axis] - at, at - boxes[2 * node + 1, 1, axis], 0.0) ** 2
                stack[top], gaps[top] = 2 * node + (left < right), max(left, right)
                stack[top + 1], gaps[top + 1] = 2 * node + (left >= right), min(left, right)
                top += 2
                continue
            for i in range((node - leaves) * LEAF, min((node - leaves + 1) * LEAF, len(space))):
                dot = length = square = 0.0
                for axis in range(3):
                    step = space[i, 1, axis] - space[i, 0, axis]
                    dot, length = dot + step * (points[p, axis] - space[i, 0, axis]), length + step * step
                part = min(max(dot / length, 0.0), 1.0) if length else 0.0
                for axis in range(3):
                    square += (space[i, 0, axis] * (1 - part) + space[i, 1, axis] * part - points[p, axis]) ** 2
                if square < least:
                    least, piece[p], share[p] = square, order[i], part
        link[p], start, end = link_of[piece[p]], along_km[piece[p], 0], along_km[piece[p], 1]
        along[p], whole = start + share[p] * (end - start), link_km[link[p]]
        if along[p] <= min(SAME_KM, whole / 2):
            along[p], share[p] = 0.0, 0.0 if start == 0 else share[p]
        elif along[p] >= whole - SAME_KM:
            along[p], share[p] = whole, 1.0 if end == whole else share[p]
        off[p] = np.sqrt(least) if least > ON_ROAD_KM**2 else 0.0
    return link, along, off, piece, share
