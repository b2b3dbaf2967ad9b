"""A method that finds its own number of groups, and still serves a scenario that needs another."""

import numpy as np

from facilityclust import Clustering, Cost, Grouping, Method, Places, filled
from facilityclust_sklearn.sample import SIZE


class FindsGroups(Method):
    """A subclass defines `groups`. With k open they are the clusters; otherwise they are joined or divided."""

    needs_positions = True

    def groups(self, points: Places, rng: np.random.Generator) -> np.ndarray:
        """A label from 0 for each of two or more points, or -1 for noise."""
        raise NotImplementedError

    def discover(self, points: Places, cost: Cost, rng: np.random.Generator) -> Clustering:
        labels = self.groups(points, rng) if len(points) > 1 else np.zeros(1, int)
        noise = labels < 0
        labels[~noise] = np.unique(labels[~noise], return_inverse=True)[1]
        remarks = [f"{self.name} ran on {SIZE:,} rows, drawn by weight."] if len(points) > SIZE else []
        if noise.any():
            remarks.append(f"Rows in no group, which go to their cheapest facility: {noise.sum():,}.")
        return Clustering(labels, remark=" ".join(remarks) or None)

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        found = self.discover(points, cost, rng)
        labels, count = found.labels, found.labels.max() + 1
        if count in (0, k):
            return found
        members = [np.flatnonzero(labels == group) for group in range(count)]
        parts = [points.take(rows) for rows in members]
        centres = np.array([np.average(part.space, axis=0, weights=part.weight + 1e-300) for part in parts])
        if count > k:
            whole = Places.in_space(centres, points.earth, weight=[part.weight.sum() for part in parts])
            labels = np.append(_kmeans(whole, k, rng), -1)[labels]
        else:
            shares = _shares(parts, centres, k)
            for rows, part, share, first in zip(members, parts, shares, shares.cumsum() - shares, strict=True):
                labels[rows] = first + _kmeans(part, share, rng)
        change = f"The {count:,} found by {self.name} became {k:,} groups, by {'joining' if count > k else 'dividing'}."
        return Clustering(filled(labels, k, points), remark=f"{change} {found.remark or ''}".strip())


def _shares(parts: list[Places], centres: np.ndarray, k: int) -> np.ndarray:
    """How many clusters each group becomes. On a plane, n facilities cut a group's distances by √n."""
    room = np.array([len(np.unique(part.x + 1j * part.y)) for part in parts])
    far = np.array([p.weight @ np.linalg.norm(p.space - at, axis=1) for p, at in zip(parts, centres, strict=True)])
    shares = np.ones(len(parts), int)
    for _ in range(min(k, room.sum()) - len(parts)):
        shares[np.where(shares < room, far * (shares**-0.5 - (shares + 1) ** -0.5), -1).argmax()] += 1
    return shares


def _kmeans(points: Places, k: int, rng: np.random.Generator) -> np.ndarray:
    grouping = Grouping.of(points, k, Cost.in_space(points.earth))
    return grouping.labels(grouping.settle(grouping.seed(k, rng)).centres)
