"""The nodes of a CF tree, in a pool of fixed size, and insertion into them."""

from typing import NamedTuple

import numpy as np

from facilityclust import kernel
from facilityclust_plugins.birch.features import absorb, copy, squared_distance

DIAMETER = 3


class Nodes(NamedTuple):
    """Node i holds `held[i]` entries, in the rows from `i * width`. It has a row to overflow into."""

    entries: np.ndarray
    child: np.ndarray
    """The node that each entry sums up, or -1 in a leaf."""
    held: np.ndarray
    state: np.ndarray
    """The root, the levels above the leaves, and the number of nodes in use."""
    width: int
    branching: int
    leaf_size: int
    distance: int


@kernel
def insert(nodes: Nodes, features: np.ndarray, threshold: float, grow: bool, taken: np.ndarray) -> int:
    """Insert features in order until the pool is full, and return how many were dealt with.

    Unless `grow`, a feature goes in only if a leaf entry can absorb it. `taken` marks those that went in.
    """
    entries, child, held, state, width, _, leaf_size, distance = nodes
    path = np.empty(len(held), np.int64)
    for j in range(len(features)):
        if features[j, 0] == 0:
            continue
        node, levels, best = state[0], state[1], 0
        for level in range(levels + 1):
            first, least = node * width, np.inf
            best = first
            for i in range(first, first + held[node]):
                gap = squared_distance(distance, entries, np.uint64(i), features, np.uint64(j))
                best, least = i if gap < least else best, min(gap, least)
            path[level] = best
            if level < levels:
                node = child[best]
        if held[node] and squared_distance(DIAMETER, entries, best, features, j) <= threshold * threshold:
            levels += 1
        elif not grow:
            continue
        elif state[2] + levels + 2 > len(held):
            return j
        else:
            best = node * width + held[node]
            copy(entries, best, features, j)
            child[best] = -1
            held[node] += 1
        taken[j] = True
        for level in range(levels):
            absorb(entries, np.uint64(path[level]), features, np.uint64(j))
        if held[node] > leaf_size:
            _split_upwards(nodes, node, path)
    return len(features)


@kernel
def _split_upwards(nodes: Nodes, node: int, path: np.ndarray) -> None:
    """Split an overfull leaf, and each node above that overflows in turn. A split root adds a level."""
    entries, child, held, state, width, branching, _, _ = nodes
    for level in range(state[1] - 1, -2, -1):
        sibling = _split(nodes, node)
        if level < 0:
            state[0], state[1], state[2] = state[2], state[1] + 1, state[2] + 1
            held[state[0]] = 1
        own = path[level] if level >= 0 else state[0] * width
        parent = own // width
        for entry, below in ((own, node), (parent * width + held[parent], sibling)):
            child[entry] = below
            copy(entries, entry, entries, below * width)
            for i in range(1, held[below]):
                absorb(entries, entry, entries, below * width + i)
        held[parent] += 1
        if held[parent] <= branching:
            return
        node = parent


@kernel
def _split(nodes: Nodes, node: int) -> int:
    """Share a node's entries with a new node, each going to the nearer of the farthest pair."""
    entries, child, held, state, width, _, _, distance = nodes
    first, last, sibling = node * width, node * width + held[node], state[2]
    a, b, widest = first, first + 1, -1.0
    for i in range(first, last):
        for j in range(i + 1, last):
            gap = squared_distance(distance, entries, i, entries, j)
            if gap > widest:
                a, b, widest = i, j, gap
    seeds = np.empty((2, entries.shape[1]))
    for seed, i in enumerate((a, b)):
        copy(seeds, seed, entries, i)
    held[node], held[sibling], state[2] = 0, 0, sibling + 1
    for i in range(first, last):
        lead = 0.0
        for seed in range(2):
            lead = squared_distance(distance, entries, i, seeds, seed) - lead
        home = sibling if i == b or (i != a and lead < 0) else node
        entry = home * width + held[home]
        copy(entries, entry, entries, i)
        child[entry] = child[i]
        held[home] += 1
    return sibling


@kernel
def merging_thresholds(entries: np.ndarray, rows: np.ndarray, width: int, needed: np.ndarray) -> None:
    """For each leaf entry at `rows`, lower `needed` to the threshold that joins it to a leaf-mate."""
    for i in range(len(rows)):
        j = i + 1
        while j < len(rows) and rows[j] // width == rows[i] // width:
            diameter = squared_distance(DIAMETER, entries, rows[i], entries, rows[j]) ** 0.5
            needed[i], needed[j] = min(needed[i], diameter), min(needed[j], diameter)
            j += 1
