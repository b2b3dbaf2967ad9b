"""To scikit-learn's rows and back. Two of the three estimators take no weights, and none suits a million rows."""

import numpy as np

from facilityclust import Places

SIZE = 2000


def sample(points: Places, rng: np.random.Generator) -> np.ndarray:
    """Up to SIZE positions, in km or the planar unit, each drawn as often as its weight deserves.

    The draws are evenly spaced through neighbouring rows, so a small input of equal weights is taken whole.
    """
    size, order = min(len(points), SIZE), points.tree.order
    total = points.weight[order].cumsum()
    marks = (np.arange(size) + rng.uniform(0.01, 0.99)) * total[-1] / size
    return points.space[np.sort(order[np.searchsorted(total, marks)])]


def neighbours(drawn: np.ndarray, share: float) -> tuple[int, np.ndarray]:
    """How many of the positions make up a share, and how far each must look to find them."""
    from scipy.spatial import KDTree

    count = min(max(round(share * len(drawn)), 5), len(drawn))
    return count, KDTree(drawn).query(drawn, [count])[0][:, 0]


def labels_near(points: Places, drawn: np.ndarray, labels: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
    """For each point, the label of the nearest position; or -1, if it is beyond the reach of that."""
    from scipy.spatial import KDTree

    if not len(drawn):
        return np.full(len(points), -1)
    apart, nearest = KDTree(drawn).query(points.space)
    return np.where(apart <= np.broadcast_to(reach, len(drawn))[nearest], labels[nearest], -1)
