"""A finite set of sites facing the points that they might serve."""

from functools import cached_property

import numpy as np

from facilityclust.arrays import Floats, Ints
from facilityclust.cost.checked import BLOCK, Cost, rank
from facilityclust.model.places import Places
from facilityclust.parallel import chunks, spread
from facilityclust.search.pairs import Lists, joined, listed
from facilityclust.search.swap import descend
from facilityclust.space.nearest import Ranking
from facilityclust.space.norms import Norm

KEPT_PAIRS = 25_000_000
"""Up to this many pairs, a plugin's costs are computed once and kept: they may be dear."""


class Market:
    """Turns costs between places into the sparse lists that the search works on.

    Lists are built fastest when sites that are near each other stand together, as in a tree's order.
    """

    def __init__(self, cost: Cost, sites: Places, points: Places) -> None:
        self.cost, self.sites, self.points = cost, sites, points

    @cached_property
    def _kept(self) -> Floats | None:
        small = len(self.sites) * len(self.points) <= KEPT_PAIRS
        return self.cost.matrix(self.sites, self.points) if small and self.cost.norm is None else None

    def ranking(self, opened: Ints) -> Ranking:
        """Each point's two cheapest among these sites, as positions in `opened`."""
        if self._kept is not None:
            return rank(self._kept[opened], 2)
        return self.cost.nearest(self.sites.take(opened), self.points, 2)

    def reach(self, ranking: Ranking, margin: float = 0.4) -> Floats:
        """For each point, the cost up to which a site might matter to plans near the ranked one.

        That is its second cheapest, and `margin` of the usual step from first to second in its cluster.
        """
        label, (first, second) = ranking.site[0] + 1, ranking.cost
        both = np.isfinite(second)
        steps = np.bincount(label[both], second[both] - first[both], label.max() + 1)
        return second + margin * (steps / np.maximum(np.bincount(label), 1))[label]

    def lists(self, reach: Floats) -> Lists:
        """For each site, the points that it serves for at most their reach, with weighted costs."""
        norm, points, kept = self.cost.norm, self.points, self._kept
        everyone = np.arange(len(points))

        def build(part: slice) -> Lists:
            if norm is None:
                costs = self.cost.matrix(self.sites.take(part), points) if kept is None else kept[part]
                return listed(costs, everyone, reach, points.weight)
            own = self.sites.space[part]
            middle = (own.min(axis=0) + own.max(axis=0))[None] / 2
            radius = Norm().matrix(middle, own).max()
            chords = np.maximum(Norm().matrix(middle, points.space)[0] - radius, 0)
            rows = np.flatnonzero(norm.at_least(chords) <= reach)
            return listed(norm.matrix(own, points.space[rows]), rows, reach, points.weight)

        size = BLOCK // len(points) if norm is None else np.clip(30 * BLOCK // len(points), 8, 96)
        return joined(spread(build, chunks(len(self.sites), int(size))))

    def descend(self, opened: Ints) -> Ints:
        """The open sites after swapping, until no swap of one site helps."""
        ranking = self.ranking(opened)
        while True:
            reach = self.reach(ranking)
            lists = self.lists(reach)
            beyond = self._beyond(lists, reach)
            # Lists fit the plan that they were built around: one swap is priced exactly, many only nearly.
            for most_moves in (1 << 62, 1):
                found = descend(lists, beyond, opened, most_moves)
                if np.array_equal(found, opened):
                    return opened
                if standing(after := self.ranking(found), self.points) < standing(ranking, self.points):
                    opened, ranking = found, after
                    break
            else:
                return opened

    def _beyond(self, lists: Lists, reach: Floats) -> Floats:
        """What a point pays with no listed site open. If every site is listed, it is unserved."""
        bounded = np.isfinite(reach)
        beyond = 2 * self.points.weight * np.where(bounded, reach, 0)
        if not bounded.all():
            np.maximum.at(beyond, lists.other, lists.cost)
            beyond[~bounded] = 1 + 2 * beyond.sum()
        return beyond


def standing(ranking: Ranking, points: Places) -> tuple[int, float]:
    """The points unserved, then the total cost of the rest. Lower is better: serving a row comes first."""
    served = ranking.site[0] >= 0
    return int(len(served) - served.sum()), float((ranking.cost[0][served] * points.weight[served]).sum())
