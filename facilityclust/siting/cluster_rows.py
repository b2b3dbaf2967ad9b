"""Rows grouped by cluster, on which trial sites are judged for all the clusters at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.siting.aim import Aim, Criteria
from facilityclust.siting.params import BLOCKS


def cluster_sizes(labels: Ints, k: int) -> Ints:
    """The number of rows in each cluster. Label -1 is in none."""
    return np.bincount(labels + 1, minlength=k + 1)[1:]


@dataclass(frozen=True, eq=False)
class ClusterRows:
    """Rows in the order of their k clusters, some of which may be empty, with the aim for them."""

    cost: Cost
    points: Places
    labels: Ints
    k: int
    aim: Aim

    @classmethod
    def of(cls, cost: Cost, points: Places, labels: Ints, k: int, aim: Aim) -> "ClusterRows":
        """Rows labelled -1 are left out."""
        rows = np.flatnonzero(labels >= 0)
        rows = rows[np.argsort(labels[rows], kind="stable")]
        return cls(cost, points, labels, k, aim)._take(rows, labels[rows], k)

    @cached_property
    def starts(self) -> Ints:
        """Where each cluster's rows start."""
        return np.searchsorted(self.labels, np.arange(self.k))

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.labels))

    def only(self, which: Ints) -> "ClusterRows":
        """Some of the clusters, given in rising order, numbered afresh."""
        if len(which) == self.k:
            return self
        slot = np.full(self.k, -1)
        slot[which] = np.arange(len(which))
        rows = np.flatnonzero(slot[self.labels] >= 0)
        return self._take(rows, slot[self.labels[rows]], len(which))

    def chords(self, places: Places) -> Floats:
        """The straight line through space from each row to its cluster's place."""
        return np.linalg.norm(self.points.space - places.space[self.labels], axis=1)

    def criteria(self, sites: Places, choices: Ints) -> Criteria:
        """For `choices`, which has a row of sites for each cluster."""
        criteria = Criteria.zeros(choices.shape)
        size = max(BLOCKS.most_pairs // choices.shape[1], 1)
        if size >= len(self.labels) > 0:
            self._add_to(criteria, sites, choices)
            return criteria
        for start in range(0, len(self.labels), size):
            rows = slice(start, start + size)
            self._take(rows, self.labels[rows], self.k)._add_to(criteria, sites, choices)
        return criteria

    def _add_to(self, criteria: Criteria, sites: Places, choices: Ints) -> None:
        aim = self.aim
        costs = self._costs(sites, choices)
        weight = self.points.weight[:, None]
        starts = np.flatnonzero(np.diff(self.labels, prepend=-1))
        present = self.labels[starts]
        if aim.cover_limit is not None:
            beyond = costs > aim.cover_limit
            criteria.uncovered[present] += np.add.reduceat(beyond * weight, starts)
            if aim.smoothed:
                costs = np.sqrt(1 - np.divide(aim.cover_limit, costs, out=np.ones_like(costs), where=beyond))
        unreached = np.isinf(costs)
        if unreached.any():
            criteria.unserved_weight[present] += np.add.reduceat(unreached * weight, starts)
            criteria.unserved_rows[present] += np.add.reduceat(unreached, starts, dtype=float)
            costs[unreached] = 0
        if aim.capped is not None:
            highest = np.maximum.reduceat(costs * aim.capped[:, None], starts)
            criteria.highest[present] = np.maximum(criteria.highest[present], highest)
        costs *= weight
        criteria.total[present] += np.add.reduceat(costs, starts)

    def _costs(self, sites: Places, choices: Ints) -> Floats:
        """Rows × choices. Small clusters share a call of a plugin, unless the costs so thrown away are dear."""
        k, width = choices.shape
        size = len(self.points)
        batch = min(int((BLOCKS.batch_pairs * k / (width * size)) ** 0.5), k)
        if self.cost.norm is not None or self.cost.model.rugged or batch < 2:
            return self.cost.paired(sites, choices, self.points, self.labels)
        together = np.resize(choices, (ceil(k / batch), batch * width))
        costs = self.cost.paired(sites, together, self.points, self.labels // batch)
        return costs.reshape(-1, batch, width)[np.arange(size), self.labels % batch]

    def _take(self, rows: Ints | slice, labels: Ints, k: int) -> "ClusterRows":
        aim = self.aim
        if aim.capped is not None:
            aim = aim._replace(capped=aim.capped[rows])
        return replace(self, points=self.points.take(rows), labels=labels, k=k, aim=aim)
