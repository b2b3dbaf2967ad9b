"""The limits that refuse a merge, and what each cluster must remember to test them."""

import math
from typing import NamedTuple

import numpy as np

from facilityclust import SpanningTree, Tree, kernel, root

EARTH_KM = 6371.0088


class Limits(NamedTuple):
    """A cluster may reach a limit, but not pass it."""

    max_distance: float = math.inf
    max_size: float = math.inf
    max_diameter: float = math.inf
    max_squared_error: float = math.inf


class _Clusters(NamedTuple):
    """Each cluster's figures stand at its root."""

    parent: np.ndarray
    weight: np.ndarray
    error: np.ndarray
    mean: np.ndarray
    box: np.ndarray
    places: np.ndarray
    ring: np.ndarray
    """The next place of the same cluster, round and round."""


class Rules:
    """Merges clusters in the forest `parent`, which at first joins only rows at one position."""

    def __init__(self, tree: SpanningTree, limits: Limits, parent: np.ndarray) -> None:
        points, n = tree.points, len(parent)
        while (parent[parent] != parent).any():
            parent[:] = parent[parent]
        self.tree, space = tree, points.space
        self.clusters = _Clusters(
            parent, np.bincount(parent, points.weight, n), np.zeros(n), space.copy(),
            np.hstack([space, space]), np.ones(n, np.int64), np.arange(n),
        )  # fmt: skip
        chord = limits.max_diameter
        if points.earth:
            half = chord / (2 * EARTH_KM)
            chord = 2 * EARTH_KM * math.sin(half) if half < math.pi / 2 else math.inf
        self.limits = Limits(*map(float, limits._replace(max_diameter=chord)))

    def merge(self, edges: np.ndarray, most: int, refused: np.ndarray) -> np.ndarray:
        """Try the edges in order until `most` have merged, and return those. Marks the others `refused`."""
        tree, points = self.tree, self.tree.points
        tried = _merge(
            self.clusters, self.limits, points.tree, points.space, tree.cost.by_distance,
            tree.a, tree.b, tree.length, edges, most, refused,
        )  # fmt: skip
        return edges[:tried][~refused[edges[:tried]]]


@kernel
def _merge(
    clusters: _Clusters, limits: Limits, tree: Tree, space: np.ndarray, twins_joined: bool,
    a: np.ndarray, b: np.ndarray, length: np.ndarray, edges: np.ndarray, most: int, refused: np.ndarray,
) -> int:  # fmt: skip
    parent, weight, error, mean, box, places, ring = clusters
    stack, widest = np.empty(tree.depth + 1, np.int64), limits.max_diameter**2
    for tried in range(len(edges)):
        if most == 0:
            return tried
        edge = edges[tried]
        big, small = root(parent, a[edge]), root(parent, b[edge])
        if places[big] < places[small]:
            big, small = small, big
        total = weight[big] + weight[small]
        share, apart, span = weight[small] / total if total > 0 else 0.0, 0.0, 0.0
        for axis in range(3):
            apart += (mean[small, axis] - mean[big, axis]) ** 2
            span += max(box[big, axis + 3] - box[small, axis], box[small, axis + 3] - box[big, axis]) ** 2
        joint = error[big] + error[small] + weight[big] * share * apart
        if (
            length[edge] > limits.max_distance
            or total > limits.max_size
            or joint > limits.max_squared_error
            or (span > widest and _too_wide(clusters, tree, space, twins_joined, big, small, widest, stack))
        ):
            refused[edge] = True
            continue
        for axis in range(3):
            mean[big, axis] += share * (mean[small, axis] - mean[big, axis])
            box[big, axis] = min(box[big, axis], box[small, axis])
            box[big, axis + 3] = max(box[big, axis + 3], box[small, axis + 3])
        parent[small], weight[big], error[big] = big, total, joint
        ring[big], ring[small] = ring[small], ring[big]
        places[big] += places[small]
        most -= 1
    return len(edges)


@kernel
def _too_wide(
    clusters: _Clusters, tree: Tree, space: np.ndarray, twins_joined: bool,
    big: int, small: int, widest: float, stack: np.ndarray,
) -> bool:  # fmt: skip
    """Whether any squared chord from one cluster to the other is over `widest`.

    From each place of the small cluster, only the far corners of the big one's box are searched.
    """
    box, place = clusters.box, small
    for _ in range(clusters.places[small]):
        stack[0], top = 0, 1
        while top:
            top -= 1
            node, farthest, overlaps, single = stack[top], 0.0, True, twins_joined
            for axis in range(3):
                low = max(tree.box[node, axis], box[big, axis])
                high = min(tree.box[node, axis + 3], box[big, axis + 3])
                farthest += max(high - space[place, axis], space[place, axis] - low) ** 2
                overlaps &= low <= high
                single &= tree.box[node, axis] == tree.box[node, axis + 3]
            if not overlaps or farthest <= widest:
                continue
            if tree.left[node] >= 0:
                stack[top], stack[top + 1] = tree.left[node], tree.left[node] + 1
                top += 2
                continue
            for j in range(tree.start[node], tree.start[node] + 1 if single else tree.stop[node]):
                chord2 = 0.0
                for axis in range(3):
                    chord2 += (tree.points[j, axis] - space[place, axis]) ** 2
                if chord2 > widest and root(clusters.parent, tree.order[j]) == big:
                    return True
        place = clusters.ring[place]
    return False
