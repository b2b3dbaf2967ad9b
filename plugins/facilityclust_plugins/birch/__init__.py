"""BIRCH (Zhang, Ramakrishnan and Livny 1996): sum up the points in a CF tree, and cluster its leaves."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from facilityclust import (
    Clustering,
    Cost,
    Grouping,
    Method,
    Places,
    agglomerate,
    chunks,
    filled,
    hookimpl,
    spread,
)
from facilityclust_plugins.birch.features import MEAN, WEIGHT
from facilityclust_plugins.birch.tree import CFTree

# Fixed, so that the result does not depend on the number of threads.
MOST_TREES = 4
FEWEST_ROWS_PER_TREE = 125_000


class Birch(Method):
    """BIRCH: one pass into a tree of fixed memory, then Ward's method on its leaves and a refining pass."""

    name = "birch"
    needs_positions = True

    branching: Annotated[int, Field(ge=3, le=200, description="The most children of a node, B.")] = 8
    leaf_size: Annotated[int, Field(ge=2, le=200, description="The most entries in a leaf, L.")] = 8
    threshold: Annotated[
        float,
        Field(ge=0, allow_inf_nan=False, description="The first limit on a leaf entry's diameter, T."),
    ] = 0.0
    distance: Annotated[
        Literal["D0", "D1", "D2", "D3", "D4"], Field(description="How the closest entry is chosen.")
    ] = "D0"
    memory_kb: Annotated[
        int | None, Field(ge=1, le=2**22, description="The tree's budget; by default 1,024, or 4 k if more.")
    ] = None
    outlier_share: Annotated[
        float, Field(ge=0, lt=1, description="Set aside entries lighter than this share of the average.")
    ] = 0.25
    condense_to: Annotated[
        int, Field(ge=1, description="The most entries for global clustering; raised to 5 k if less.")
    ] = 2000
    linkage: Annotated[
        Literal["ward", "complete", "average", "single"], Field(description="The global clustering.")
    ] = "ward"
    settle_steps: Annotated[
        int, Field(ge=0, description="The most k-means steps on the leaf entries, after global clustering.")
    ] = 100
    passes: Annotated[int, Field(ge=1, description="Refining passes over all the rows.")] = 1

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        seeds = self.seeds(self._grown(points, k), k, points.earth)
        labels = self._refined(points, seeds if len(seeds) == k else _split(points, seeds, k, rng))
        remark = (
            f"The CF tree had only {len(seeds):,} entries, so clusters were split to reach k = {k:,}. "
            "If most rows have weight, lower threshold or raise memory_kb."
        )
        return Clustering(filled(labels, k, points), remark=remark if len(seeds) < k else None)

    def seeds(self, tree: CFTree, k: int, earth: bool) -> Places:
        """Condense a finished tree and cluster it: k centroids, or all its entries if they are fewer."""
        tree.reabsorb()
        fine = _places(np.concatenate([tree.leaves, tree.outliers]), earth)
        if len(fine) <= k:
            return fine
        tree.condense(max(self.condense_to, 5 * k))
        coarse = _places(tree.leaves, earth)
        if len(coarse) < k:
            coarse = fine
        centres = _centroids(coarse, agglomerate(coarse, self.linkage).cut(k))
        if self.settle_steps:
            grouping = Grouping.of(fine, k, Cost.in_space(earth, squared=True), detail=len(fine))
            return grouping.places(grouping.settle(centres.space, self.settle_steps).centres)
        return centres

    def _grown(self, points: Places, k: int) -> CFTree:
        """The CF tree of the points. Large demand is shared among trees that grow at once, and then merge."""
        memory_bytes = 1024 * (self.memory_kb or max(1024, 4 * k))
        # Taken in the order of the k-d tree, the rows give much the same CF tree however the file is sorted.
        space, order, weight = points.tree.points, points.tree.order, _weight(points)
        count = min(max(len(points) // FEWEST_ROWS_PER_TREE, 1), MOST_TREES)
        parts = chunks(len(points), -(-len(points) // count))

        def empty(memory: int) -> CFTree:
            return CFTree(memory, self.branching, self.leaf_size, self.threshold, self.distance, self.outlier_share)

        def grow(part: slice) -> CFTree:
            tree = empty(memory_bytes // len(parts))
            tree.add_points(space[part], weight.take(order[part]))
            return tree

        trees = spread(grow, parts)
        if len(trees) == 1:
            return trees[0]
        whole = empty(memory_bytes)
        for tree in trees:
            whole.merge(tree)
        return whole

    def _refined(self, points: Places, seeds: Places) -> np.ndarray:
        cost = Cost.in_space(points.earth, squared=True)
        labels = cost.nearest(seeds, points).site[0]
        for _ in range(self.passes - 1):
            before, labels = labels, cost.nearest(_centroids(points, labels), points).site[0]
            if np.array_equal(before, labels):
                break
        return labels


def _split(points: Places, seeds: Places, k: int, rng: np.random.Generator) -> Places:
    """k seeds from too few, by splitting the clusters with the largest error."""
    grouping = Grouping.of(points, k, Cost.in_space(points.earth, squared=True))
    fit = grouping.settle(seeds.space)
    while len(fit.centres) < k:
        fit = grouping.settle(grouping.split(fit, k - len(fit.centres), rng), tolerance=1e-2)
    return grouping.places(fit.centres)


def _weight(points: Places) -> np.ndarray:
    return points.weight if points.weight.any() else np.ones(len(points))


def _places(features: np.ndarray, earth: bool) -> Places:
    return Places.in_space(features[:, MEAN], earth, weight=features[:, WEIGHT])


def _centroids(points: Places, labels: np.ndarray) -> Places:
    """The centroid of each cluster that has weight."""
    weight = _weight(points)
    mass = np.bincount(labels, weight)
    moments = np.column_stack([np.bincount(labels, weight * axis) for axis in points.space.T])
    return Places.in_space(moments[mass > 0] / mass[mass > 0, None], points.earth)


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [Birch]
