"""A CF tree that stays in its memory budget, however much is added to it."""

import numpy as np

from facilityclust import chunks
from facilityclust_plugins.birch.features import COLUMNS, DISTANCES, MEAN, WEIGHT, features_of_runs
from facilityclust_plugins.birch.nodes import Nodes, insert, merging_thresholds

ENTRY_BYTES = 8 * (COLUMNS + 1)
FEWEST_NODES = 16
# Features of this many points fit in the processor's cache.
BATCH = 8192


class CFTree:
    """Takes points or features in any number of batches. No weight is lost: it is in `leaves` or `outliers`.

    `threshold` is the largest diameter that a leaf entry may reach by absorbing. A leaf entry lighter than
    `outlier_share` of the average is set aside at a rebuild, while a fifth as much memory again holds it.
    """

    def __init__(
        self,
        memory_bytes: int,
        branching: int = 8,
        leaf_size: int = 8,
        threshold: float = 0.0,
        distance: str = "D0",
        outlier_share: float = 0.25,
    ) -> None:
        width = max(branching, leaf_size) + 1
        pool = max(memory_bytes // (width * ENTRY_BYTES), FEWEST_NODES)
        self.threshold, self.outlier_share = float(threshold), outlier_share
        self.outliers = np.empty((0, COLUMNS))
        self.nodes = Nodes(
            np.empty((pool * width, COLUMNS)),
            np.empty(pool * width, np.int64),
            np.zeros(pool, np.int64),
            np.array([0, 0, 1]),
            width,
            branching,
            leaf_size,
            DISTANCES.index(distance),
        )

    @property
    def leaves(self) -> np.ndarray:
        """A copy of the features in the leaves."""
        return self.nodes.entries[self._leaf_rows()]

    def add_points(self, space: np.ndarray, weight: np.ndarray) -> None:
        """Insert positions of shape (n, 3). Those of no weight leave no trace.

        Neighbours that follow each other, and that one entry could hold, go in together.
        """
        for batch in chunks(len(space), BATCH):
            self.add(features_of_runs(space[batch], weight[batch], 0.7 * self.threshold))

    def add(self, features: np.ndarray) -> None:
        """Insert features, rebuilding whenever memory runs out."""
        while len(features := self._fill(features)):
            self._rebuild(0.5)

    def merge(self, other: "CFTree") -> None:
        """Take in all that another tree holds, under the higher of the two thresholds."""
        self.threshold = max(self.threshold, other.threshold)
        self.add(other.leaves)
        self.outliers = np.concatenate([self.outliers, other.outliers])

    def reabsorb(self) -> None:
        """Take back the outliers that a leaf entry can now absorb."""
        taken = np.zeros(len(self.outliers), bool)
        insert(self.nodes, self.outliers, self.threshold, False, taken)
        self.outliers = self.outliers[~taken]

    def condense(self, size: int) -> None:
        """Rebuild until the leaves hold at most `size` entries."""
        while (held := len(self._leaf_rows())) > size:
            self._rebuild(min(0.7, 1.1 - size / held))

    def _fill(self, features: np.ndarray) -> np.ndarray:
        """Insert what fits, and return the rest."""
        return features[insert(self.nodes, features, self.threshold, True, np.empty(len(features), bool)) :]

    def _leaf_rows(self) -> np.ndarray:
        nodes = self.nodes
        used = nodes.state[2]
        rows = np.flatnonzero(np.arange(nodes.width) < nodes.held[:used, None])
        return rows[nodes.child[rows] < 0]

    def _rebuild(self, share: float) -> None:
        """Start afresh from the leaf entries, with a threshold at which `share` of them could merge."""
        rest = np.empty((0, COLUMNS))
        while True:
            self.threshold = self._raised(share)
            features = self._set_aside(np.concatenate([self.leaves, rest]))
            self.nodes.state[:], self.nodes.held[0] = (0, 0, 1), 0
            if not len(rest := self._fill(features)):
                return self.reabsorb()

    def _raised(self, share: float) -> float:
        rows = self._leaf_rows()
        needed = np.full(len(rows), np.inf)
        merging_thresholds(self.nodes.entries, rows, self.nodes.width, needed)
        needed = needed[np.isfinite(needed) & (needed > 0)]
        if not len(needed):
            needed = np.ptp(self.nodes.entries[rows, MEAN], axis=0).max(keepdims=True) / len(rows)
        return max(float(np.quantile(needed, share)), 1.05 * self.threshold)

    def _set_aside(self, features: np.ndarray) -> np.ndarray:
        """Keep the lightest entries as outliers, old or new, and return the others."""
        light = self.outlier_share * features[:, WEIGHT].mean()
        features = np.concatenate([features, self.outliers])
        weight = features[:, WEIGHT]
        marked = np.flatnonzero(weight < light)
        aside = marked[np.argsort(weight[marked], kind="stable")[: len(self.nodes.entries) // 5]]
        self.outliers = features[aside]
        return np.delete(features, aside, axis=0)
