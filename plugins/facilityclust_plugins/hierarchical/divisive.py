"""Top-down bisection: always split the cluster with the largest error, by 2-means under the cost."""

import heapq

import numpy as np
from numpy.typing import NDArray

from facilityclust import Cost, Dendrogram, Grouping, Places

STARTS = 3


def divide(points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Dendrogram:
    """A hierarchy whose leaves are k clusters, or two if k is 1. A height is the error of what was split."""
    leaf, rows = np.zeros(len(points), np.int64), [np.arange(len(points))]
    waiting: list[tuple[float, int, NDArray[np.bool_]]] = []
    parents: list[int] = []
    errors: list[float] = []

    def offer(cluster: int) -> None:
        error, side = _bisect(points.take(rows[cluster]), cost, rng)
        if side.any():
            heapq.heappush(waiting, (-error, cluster, side))

    offer(0)
    while waiting and len(rows) < max(k, 2):
        saved, cluster, side = heapq.heappop(waiting)
        parents.append(cluster)
        errors.append(-saved)
        leaf[rows[cluster][side]] = len(rows)
        rows.append(rows[cluster][side])
        rows[cluster] = rows[cluster][~side]
        offer(cluster)
        offer(len(rows) - 1)
    # Centres are found by search, so a part can seem to have a little more error than its whole.
    height = np.minimum.accumulate(np.array(errors))
    return Dendrogram.of(np.array(parents[::-1]), np.arange(len(parents), 0, -1), height[::-1], leaf)


def _bisect(points: Places, cost: Cost, rng: np.random.Generator) -> tuple[float, NDArray[np.bool_]]:
    """The weighted cost to the best single centre, and the points to split off: none if all are alike."""
    along = points.space[:, np.ptp(points.space, axis=0).argmax()]
    # Where weight or cost tells no two points apart, their positions still do.
    by_position = along > min(along.mean(), np.nextafter(along.max(), -np.inf))
    by_position &= along > along.min()
    if np.count_nonzero(points.weight) < 2 or (cost.norm is not None and not by_position.any()):
        return 0.0, by_position
    grouping = Grouping.of(points, 2, cost)
    error = grouping.settle(grouping.seed(1, rng)).total
    best = min((grouping.settle(grouping.seed(2, rng)) for _ in range(STARTS)), key=lambda fit: fit.total)
    side = grouping.labels(best.centres) == 1
    return error, side if side.any() and not side.all() else by_position
