"""Nearest-neighbour clustering: rounds in which the closer half of all nearest pairs merge."""

from typing import Annotated

import numpy as np
from pydantic import Field

from facilityclust import Clustering, Cost, Dendrogram, InputError, Method, Places, hookimpl, spanning_tree
from facilityclust_plugins.nn.mutual import by_mutual_rank
from facilityclust_plugins.nn.rounds import merge_order
from facilityclust_plugins.nn.rules import Limits


class NearestNeighbour(Method):
    """In rounds, every cluster finds its nearest, and the closer half of those pairs merge."""

    name = "nn"

    max_distance: Annotated[
        float | None, Field(ge=0, description="The widest gap that a merge may cross, in the cost's unit.")
    ] = None
    max_size: Annotated[float | None, Field(gt=0, description="The most weight in a cluster.")] = None
    max_diameter: Annotated[
        float | None,
        Field(ge=0, description="The longest straight line within a cluster, in km or the planar unit."),
    ] = None
    max_squared_error: Annotated[
        float | None,
        Field(ge=0, description="The most weight × squared distance to the mean, summed over a cluster."),
    ] = None
    mutual: Annotated[bool, Field(description="Measure by the mutual-neighbour distance, rank(a, b) + rank(b, a).")] = (
        False
    )
    neighbours: Annotated[int, Field(ge=1, le=16, description="With mutual: how many neighbours each point ranks.")] = 8

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        clustering, left = self._merge(points, k, cost)
        if left > k:
            rules = " and ".join(f"{key} = {value:g}" for key, value in self._rules().items())
            raise InputError(
                f"The method 'nn' stops at {left:,} clusters under the options {rules}, but k is {k:,}. "
                'Loosen the options, raise k, or set k to "auto" to let them decide.'
            )
        return clustering

    def discover(self, points: Places, cost: Cost, rng: np.random.Generator) -> Clustering | None:
        return self._merge(points, 1, cost)[0] if self._rules() else None

    def _rules(self) -> dict[str, float]:
        return {key: value for key in Limits._fields if (value := getattr(self, key)) is not None}

    def _merge(self, points: Places, k: int, cost: Cost) -> tuple[Clustering, int]:
        """The clusters where k or the rules stop the rounds, and their number."""
        tree = spanning_tree(points, cost, k)
        if self.mutual:
            tree = by_mutual_rank(tree, self.neighbours)
        order, left = merge_order(tree, k, Limits(**self._rules()))
        dendrogram = Dendrogram.of(tree.a[order], tree.b[order], tree.length[order], tree.leaf)
        return Clustering(dendrogram.cut(max(left, k)), dendrogram, tree.remark), left


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [NearestNeighbour]
