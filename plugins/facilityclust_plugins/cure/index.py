"""A k-d tree of representatives that move and vanish.

A merged cluster draws its scattered points from those of its two halves, so no point is ever new. Each
keeps its slot in the tree, and the boxes above a slot are fitted again when it changes.
"""

from typing import NamedTuple

import numpy as np

from facilityclust import build_tree, kernel


class Index(NamedTuple):
    """Nodes are those of `facilityclust.Tree`."""

    points: np.ndarray
    owner: np.ndarray
    """The cluster of each slot, or -1 once it is vacant."""
    leaf: np.ndarray
    """The node that holds each slot."""
    links: np.ndarray
    """For each node: start, stop, left, parent."""
    box: np.ndarray

    @classmethod
    def over(cls, points: np.ndarray, owner: np.ndarray) -> tuple["Index", np.ndarray]:
        """The index, and which of the points each slot holds."""
        tree = build_tree(points, 12)
        inner, leaves = np.flatnonzero(tree.left >= 0), np.flatnonzero(tree.left < 0)
        parent = np.full(len(tree.left), -1)
        parent[tree.left[inner]] = parent[tree.left[inner] + 1] = inner
        leaves = leaves[np.argsort(tree.start[leaves])]
        leaf = np.repeat(leaves, (tree.stop - tree.start)[leaves])
        links = np.column_stack([tree.start, tree.stop, tree.left, parent])
        return cls(tree.points, owner[tree.order], leaf, links, tree.box), tree.order


@kernel
def refit(index: Index, node: int) -> None:
    """Fit a leaf's box to its occupied slots, and those above it. An empty box is inside out."""
    points, owner, _, links, box = index
    while node >= 0:
        left, changed = links[node, 2], False
        for axis in range(3):
            low, high = np.inf, -np.inf
            if left < 0:
                for slot in range(links[node, 0], links[node, 1]):
                    if owner[slot] >= 0:
                        low, high = min(low, points[slot, axis]), max(high, points[slot, axis])
            else:
                low = min(box[left, axis], box[left + 1, axis])
                high = max(box[left, axis + 3], box[left + 1, axis + 3])
            changed |= low != box[node, axis] or high != box[node, axis + 3]
            box[node, axis], box[node, axis + 3] = low, high
        node = links[node, 3] if changed else -1


@kernel
def nearest_other(index: Index, slot: int, least: float, found: int, stack: np.ndarray) -> tuple[float, int]:
    """The squared distance to the nearest other cluster, and that cluster, if it beats `least`."""
    points, owner, leaf, links, box = index
    x, y, z, own = points[slot, 0], points[slot, 1], points[slot, 2], owner[slot]
    # Start at the slot's own leaf and work outwards, so that the bound is tight early.
    above = leaf[slot]
    stack[0], top = above, 1
    while top or above:
        if top:
            top -= 1
            node = stack[top]
        else:
            parent = links[above, 3]
            node, above = 2 * links[parent, 2] + 1 - above, parent
        dx = max(max(box[node, 0] - x, x - box[node, 3]), 0.0)
        dy = max(max(box[node, 1] - y, y - box[node, 4]), 0.0)
        dz = max(max(box[node, 2] - z, z - box[node, 5]), 0.0)
        if dx * dx + dy * dy + dz * dz >= least:
            continue
        if links[node, 2] >= 0:
            stack[top], stack[top + 1] = links[node, 2], links[node, 2] + 1
            top += 2
            continue
        for other in range(links[node, 0], links[node, 1]):
            if owner[other] >= 0 and owner[other] != own:
                gap = (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 + (points[other, 2] - z) ** 2
                if gap < least:
                    least, found = gap, owner[other]
    return least, found
