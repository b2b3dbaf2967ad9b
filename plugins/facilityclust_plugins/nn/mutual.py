"""Gowda and Krishna's mutual-neighbour distance: rank(a, b) + rank(b, a)."""

from dataclasses import replace

import numpy as np

from facilityclust import SpanningTree, kernel, root


def by_mutual_rank(tree: SpanningTree, count: int) -> SpanningTree:
    """The spanning tree, and its order of edges, when mutual rank comes before length.

    Pairs that are not among each other's `count` nearest come last, by length. Of those, only the edges
    of `tree` can matter.
    """
    rows, near, gap = tree.neighbours(count)
    rank = np.zeros(near.shape, np.uint8)
    _rank(near, rank)
    pairs = np.flatnonzero(rank)
    pairs = pairs[np.argsort(gap.ravel()[pairs])]
    pairs = pairs[np.argsort(rank.ravel()[pairs], kind="stable")]
    a = np.concatenate([tree.a[: tree.twins], rows[pairs // max(near.shape[1], 1)], tree.a[tree.twins :]])
    b = np.concatenate([tree.b[: tree.twins], rows[near.ravel()[pairs]], tree.b[tree.twins :]])
    kept = np.zeros(len(a), bool)
    _kruskal(a, b, np.arange(len(tree.points)), kept)
    a, b = a[kept], b[kept]
    return replace(tree, a=a, b=b, length=tree.lengths(a, b))


@kernel
def _rank(near: np.ndarray, rank: np.ndarray) -> None:
    """The distance of each mutual pair, at the lower point's entry for the higher."""
    for i in range(len(near)):
        for there in range(near.shape[1]):
            j = near[i, there]
            if j > i:
                for back in range(near.shape[1]):
                    if near[j, back] == i:
                        rank[i, there] = there + back + 2


@kernel
def _kruskal(a: np.ndarray, b: np.ndarray, parent: np.ndarray, kept: np.ndarray) -> None:
    for edge in range(len(a)):
        one, other = root(parent, a[edge]), root(parent, b[edge])
        if one != other:
            parent[max(one, other)], kept[edge] = min(one, other), True
