"""The serving costs, laid out for the kernels."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Bools
from facilityclust.solvers.connected_cover.instance import ServingCosts
from facilityclust.solvers.connected_cover.records import Indices, indices

BLOCK = 16
"""Rows, whose costs from one site fill a cache line."""
MOST_NEAR = 96
"""The cheapest sites that are listed for each row."""


class ServingTable(NamedTuple):
    """Flat arrays, which are empty where the rows pay nothing."""

    cost: ServingCosts
    """Sites × rows, which are padded to whole blocks. A last site has what a row pays with no facility: its most."""
    least: ServingCosts
    """Sites × blocks."""
    near: Indices
    """Rows × ranks: the cheapest sites first."""


def serving_table(costs: ServingCosts | None, may_serve: Bools) -> ServingTable:
    if costs is None or not costs.size:
        return ServingTable(np.empty(0, np.float32), np.empty(0, np.float32), np.empty(0, np.uint32))
    sites, rows = costs.shape
    cost = np.zeros((sites + 1, rows + -rows % BLOCK), np.float32)
    cost[:-1, :rows] = costs
    cost[-1, :rows] = costs.max(axis=0)
    # The padding pays nothing, so it must not make a site look cheap.
    least = np.minimum.reduceat(cost[:, :rows], np.arange(0, rows, BLOCK), axis=1)
    by_row = np.where(may_serve, np.ascontiguousarray(costs.T), np.inf)
    ranks = min(MOST_NEAR, sites)
    near = np.argpartition(by_row, ranks - 1, axis=1)[:, :ranks]
    near = np.take_along_axis(near, np.take_along_axis(by_row, near, axis=1).argsort(axis=1, kind="stable"), axis=1)
    return ServingTable(cost.ravel(), least.ravel(), indices(near.ravel()))
