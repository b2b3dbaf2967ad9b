"""The best of the given sites for each cluster's facility."""

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.cost.checked import Cost
from facilityclust.model.places import Places
from facilityclust.solve.anywhere import cluster_costs
from facilityclust.solve.summary import summarise_clusters
from facilityclust.space.medians import best_centres
from facilityclust.space.norms import Norm

PAIRS = 40_000_000
"""Past this many pairs of site and point, a cluster tries only the sites nearest its middle."""


def site_on(cost: Cost, sites: Places, points: Places, labels: Ints, k: int) -> Ints:
    """A different site for each of k clusters, none of them empty, at the least total cost."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    points, labels = summarise_clusters(points, labels, max(100_000, 20 * k))
    width = min(len(sites), max(32, PAIRS // len(points)))
    while True:
        choices = _choices(cost, sites, points, labels, k, width)
        totals = cluster_costs(cost, sites, choices, points, labels)
        best = choices[np.arange(k), totals.argmin(axis=1)]
        if len(np.unique(best)) == k:
            return best
        # The matching takes a weight of zero for no edge.
        edges = (totals + 1e-9 * (totals.max() or 1)).ravel(), choices.ravel(), np.arange(k + 1) * width
        try:
            return min_weight_full_bipartite_matching(csr_array(edges, (k, len(sites))))[1].astype(np.int64)
        except ValueError:
            if width == len(sites):
                raise
            width = min(len(sites), 4 * width)


def _choices(cost: Cost, sites: Places, points: Places, labels: Ints, k: int, width: int) -> Ints:
    if width == len(sites):
        return np.tile(np.arange(width), (k, 1))
    from scipy.spatial import KDTree

    middles = best_centres(cost.norm or Norm().on(points.earth), points.space, points.weight, labels, k, 30)
    return np.sort(KDTree(sites.space).query(middles, width)[1], axis=1)
