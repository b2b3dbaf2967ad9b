"""Clustering features, kept as a weight, a mean and squared deviations (Lang and Schubert 2020).

The textbook sums LS and SS lose a small spread to rounding when coordinates are large.
A feature is a row of seven numbers: N, the mean's x, y and z, and the squared deviations on each axis.
"""

from typing import Any

import numpy as np

from facilityclust import kernel

WEIGHT, MEAN, DEVIATION, COLUMNS = 0, slice(1, 4), slice(4, 7), 7
DISTANCES = ("D0", "D1", "D2", "D3", "D4")
# The hot loop passes unsigned rows, which spare numba its test for a negative index.
Row = int | np.unsignedinteger[Any]


def features_of_runs(space: np.ndarray, weight: np.ndarray, radius: float) -> np.ndarray:
    """A feature for each run of points that lie within `radius` of its first. Those of no weight are left out."""
    features = np.empty((len(space), COLUMNS))
    return features[: _sum_runs(np.ascontiguousarray(space, float), np.array(weight, float), radius, features)]


@kernel
def _sum_runs(space: np.ndarray, weight: np.ndarray, radius: float, features: np.ndarray) -> int:
    count = i = 0
    while i < len(space):
        x, y, z = space[i, 0], space[i, 1], space[i, 2]
        mass = sx = sy = sz = sxx = syy = szz = 0.0
        while i < len(space):
            # Sums of offsets from the run's first point are small, and so lose nothing to rounding.
            dx, dy, dz, own = space[i, 0] - x, space[i, 1] - y, space[i, 2] - z, weight[i]
            if dx * dx + dy * dy + dz * dz > radius * radius:
                break
            mass, i = mass + own, i + 1
            sx, sy, sz = sx + own * dx, sy + own * dy, sz + own * dz
            sxx, syy, szz = sxx + own * dx * dx, syy + own * dy * dy, szz + own * dz * dz
        if mass > 0:
            features[count, 0] = mass
            for axis, origin, linear, square in ((1, x, sx, sxx), (2, y, sy, syy), (3, z, sz, szz)):
                features[count, axis] = origin + linear / mass
                features[count, axis + 3] = max(square - linear * linear / mass, 0.0)
            count += 1
    return count


def sums(feature: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The textbook form: N, and LS and SS on each axis."""
    weight, mean = feature[WEIGHT], feature[MEAN]
    return weight, weight * mean, feature[DEVIATION] + weight * mean**2


@kernel
def absorb(into: np.ndarray, i: Row, other: np.ndarray, j: Row) -> None:
    """Add the feature `other[j]` to `into[i]`."""
    before = into[i, 0]
    into[i, 0] = before + other[j, 0]
    share = other[j, 0] / into[i, 0]
    for axis in range(1, 4):
        step = other[j, axis] - into[i, axis]
        into[i, axis] += share * step
        into[i, axis + 3] += other[j, axis + 3] + before * share * step * step


@kernel
def copy(into: np.ndarray, i: Row, other: np.ndarray, j: Row) -> None:
    for column in range(COLUMNS):
        into[i, column] = other[j, column]


@kernel
def squared_distance(kind: int, a: np.ndarray, i: Row, b: np.ndarray, j: Row) -> float:
    """The square of D0 to D4, as `kind` says, between the features `a[i]` and `b[j]`.

    D3 averages over all N² pairs, not N (N − 1), which would be meaningless for fractional weights.
    It is then twice the squared radius of the union.
    """
    dx, dy, dz = a[i, 1] - b[j, 1], a[i, 2] - b[j, 2], a[i, 3] - b[j, 3]
    gap, weight_a, weight_b = dx * dx + dy * dy + dz * dz, a[i, 0], b[j, 0]
    error_a, error_b = a[i, 4] + a[i, 5] + a[i, 6], b[j, 4] + b[j, 5] + b[j, 6]
    if kind == 0:
        return gap
    if kind == 1:
        return (abs(dx) + abs(dy) + abs(dz)) ** 2
    if kind == 2:
        return gap + error_a / weight_a + error_b / weight_b
    added = gap * weight_a * weight_b / (weight_a + weight_b)
    return added if kind == 4 else 2 * (error_a + error_b + added) / (weight_a + weight_b)
