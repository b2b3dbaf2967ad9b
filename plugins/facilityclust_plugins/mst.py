"""Zahn's clustering: the minimum spanning tree, cut at its longest edges."""

import numpy as np

from facilityclust import Clustering, Cost, Method, Places, hookimpl, spanning_tree


class Mst(Method):
    """The exact minimum spanning tree, cut at its k − 1 longest edges."""

    name = "mst"

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        tree = spanning_tree(points, cost, k)
        dendrogram = tree.dendrogram()
        return Clustering(dendrogram.cut(k), dendrogram, tree.remark)


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [Mst]
