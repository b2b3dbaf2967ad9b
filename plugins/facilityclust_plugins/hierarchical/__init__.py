"""Hierarchical clustering: merge from the bottom up under a linkage, or bisect from the top down."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from facilityclust import (
    Clustering,
    Cost,
    Dendrogram,
    Method,
    Places,
    agglomerate,
    hookimpl,
    spanning_tree,
    summarise,
)
from facilityclust_plugins.hierarchical.divisive import divide

ON_A_MATRIX = 4000
"""The most points that get a matrix of all their costs, unless k needs more."""


class Hierarchical(Method):
    """Weighted hierarchical clustering, cut at k clusters."""

    name = "hierarchical"

    linkage: Annotated[
        Literal["ward", "single", "complete", "average", "divisive"],
        Field(description="How far apart two clusters are; or divisive, to bisect from the top down."),
    ] = "ward"

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        if self.linkage == "single":
            spanning = spanning_tree(points, cost, k)
            tree = spanning.dendrogram()
            return Clustering(tree.cut(k), tree, spanning.remark)
        remarks = []
        if cost.norm is None and not cost.measures_between(points):
            cost = Cost.in_space(points.earth)
        elif self._needs_matrix(cost) and k > ON_A_MATRIX:
            cost = Cost.in_space(points.earth)
            remarks.append(f"For k above {ON_A_MATRIX:,}, the hierarchy is built on straight-line distance.")
        exact, size = self._limits(k, cost)
        summary = summarise(points, size if len(points) > exact else len(points), real=cost.norm is None)
        if len(summary.points) < len(points):
            remarks.append(
                f"The hierarchy is built on a weighted summary of {len(summary.points):,} points, "
                f"which stand for the {len(points):,} rows."
            )
        if self.linkage == "divisive":
            tree = divide(summary.points, k, cost, rng)
        else:
            tree = agglomerate(summary.points, self.linkage, cost)
        if summary.points is not points:
            tree = Dendrogram(tree.linkage, summary.cell if tree.leaf is None else tree.leaf[summary.cell])
        return Clustering(tree.cut(k), tree, " ".join(remarks) or None)

    def _needs_matrix(self, cost: Cost) -> bool:
        if cost.norm is None:
            return self.linkage != "divisive"
        return cost.norm.p != 2 and self.linkage == "ward"

    def _limits(self, k: int, cost: Cost) -> tuple[int, int]:
        """The most rows that are taken as they are, and the size of the summary of more."""
        if self._needs_matrix(cost):
            return (size := max(ON_A_MATRIX, k * 3 // 2)), size
        if self.linkage == "ward":
            return max(2_000_000, k), max(1_000_000, k)
        size = max(30_000 if self.linkage == "divisive" else 12_000, min(4 * k, 30_000), k)
        return max(30_000, size), size


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [Hierarchical]
