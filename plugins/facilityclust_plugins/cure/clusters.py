"""Clusters as CURE knows them: a centroid, a mass and a few scattered points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facilityclust_plugins.cure.index import Index
from facilityclust_plugins.cure.merging import merge_down


@dataclass(frozen=True, eq=False)
class Clusters:
    """`centroid`, `mass` and `places` have a row for each cluster; the others for each scattered point."""

    centroid: np.ndarray
    mass: np.ndarray
    places: np.ndarray
    """How many of the sample's positions the cluster holds."""
    scattered: np.ndarray
    owner: np.ndarray

    @classmethod
    def of(cls, space: np.ndarray, mass: np.ndarray) -> "Clusters":
        """Each position on its own. Masses must be positive."""
        return cls(space, mass, np.ones(len(space), np.int64), space, np.arange(len(space)))

    @classmethod
    def joined(cls, parts: Sequence["Clusters"]) -> "Clusters":
        """The clusters of all the parts, side by side."""
        firsts = np.cumsum([0, *map(len, parts[:-1])])
        columns = [
            (part.centroid, part.mass, part.places, part.scattered, part.owner + first)
            for part, first in zip(parts, firsts, strict=True)
        ]
        return cls(*(np.concatenate(column) for column in zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.mass)

    def representatives(self, alpha: float) -> np.ndarray:
        """The scattered points, each moved the share `alpha` of the way to its centroid."""
        return self.scattered + alpha * (self.centroid[self.owner] - self.scattered)

    def merged(self, count: int, most: int, alpha: float) -> "Clusters":
        """Merge the closest pair until `count` clusters are left, each with up to `most` scattered points."""
        if len(self) <= count:
            return self
        index, order = Index.over(self.representatives(alpha), self.owner)
        centroid, mass, places = self.centroid.copy(), self.mass.copy(), self.places.copy()
        scattered = self.scattered[order]
        merge_down(index, scattered, centroid, mass, places, count, most, float(alpha))
        used = index.owner >= 0
        return Clusters(centroid, mass, places, scattered[used], index.owner[used])._only(places > 0)

    def without(self, outlier: np.ndarray, k: int) -> "Clusters":
        """Drop the marked clusters, but spare the heaviest of them if fewer than k would be left."""
        keep = ~outlier
        keep[np.lexsort((-self.mass, outlier))[:k]] = True
        return self._only(keep)

    def _only(self, keep: np.ndarray) -> "Clusters":
        theirs = keep[self.owner]
        owner = (np.cumsum(keep) - 1)[self.owner[theirs]]
        return Clusters(self.centroid[keep], self.mass[keep], self.places[keep], self.scattered[theirs], owner)
