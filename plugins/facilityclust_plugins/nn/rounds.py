"""The rounds of merging. A cluster's nearest is always across an edge of the minimum spanning tree."""

import numpy as np

from facilityclust import SpanningTree, kernel, root
from facilityclust_plugins.nn.rules import Limits, Rules


def merge_order(tree: SpanningTree, k: int, limits: Limits) -> tuple[np.ndarray, int]:
    """All edges in the order of their merging, and the number of clusters where k or the limits stop it.

    The rounds then go on without limits, to complete the dendrogram.
    """
    parent, twins = np.arange(len(tree.points)), np.arange(tree.twins)
    # Rows at one position are one place, which no limit divides.
    _unite(tree.a, tree.b, twins, parent)
    rules = None if limits == Limits() else Rules(tree, limits, parent)
    first = np.concatenate([twins, *_rounds(tree, parent, k, rules)])
    return np.concatenate([first, *_rounds(tree, parent, 1, None)]), len(parent) - len(first)


def _rounds(tree: SpanningTree, parent: np.ndarray, k: int, rules: Rules | None) -> list[np.ndarray]:
    """The edges that merge in each round."""
    live = np.column_stack([np.arange(len(tree.a)), tree.a, tree.b])
    refused, seen = np.zeros(len(live), bool), np.zeros(len(parent), np.int64)
    pairs = np.empty(len(live), np.int64)
    merged: list[np.ndarray] = []
    while True:
        between, count = _nearest_pairs(live, parent, refused, seen, len(merged) + 1, pairs)
        if between < k or not count:
            return merged
        live, closer = live[:between], pairs[: (count + 1) // 2]
        # Never over half of the way to k. The pairs within towns then always suffice, however many
        # towns are already whole, with only another town for a neighbour.
        most = (between + 2 - k) // 2
        if rules:
            merged.append(rules.merge(closer, most, refused))
        else:
            merged.append(closer[:most].copy())
            _unite(tree.a, tree.b, merged[-1], parent)


@kernel
def _nearest_pairs(
    live: np.ndarray, parent: np.ndarray, refused: np.ndarray, seen: np.ndarray, turn: int, pairs: np.ndarray
) -> tuple[int, int]:
    """Move the edges between clusters to the front of `live`, and list those that are a cluster's shortest.

    A row of `live` is an edge and its ends, shortest first. Returns both counts.
    """
    between = count = 0
    for i in range(len(live)):
        edge, one, other = live[i, 0], root(parent, live[i, 1]), root(parent, live[i, 2])
        if one != other:
            live[between, 0], live[between, 1], live[between, 2] = edge, one, other
            between += 1
            if (seen[one] != turn or seen[other] != turn) and not refused[edge]:
                pairs[count] = edge
                count += 1
            seen[one] = seen[other] = turn
    return between, count


@kernel
def _unite(a: np.ndarray, b: np.ndarray, edges: np.ndarray, parent: np.ndarray) -> None:
    for edge in edges:
        one, other = root(parent, a[edge]), root(parent, b[edge])
        parent[max(one, other)] = min(one, other)
