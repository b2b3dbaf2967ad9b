"""Assign-and-relocate: what the methods that move centres have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust.arrays import Floats, Ints, sums_by
from facilityclust.cost.checked import Cost, as_sites, members, rank
from facilityclust.model.places import Places
from facilityclust.solve.summary import summarise
from facilityclust.space.medians import settle
from facilityclust.space.nearest import Ranking, nearest
from facilityclust.space.norms import Norm
from facilityclust.space.seeding import seed_rows, trials_for

Centres = NDArray[Any]
"""One centre along the first axis. Index and concatenate them; what each holds is the grouping's affair."""


@dataclass(frozen=True, eq=False)
class Fit:
    """Centres, with the cluster and the weighted cost of each of the grouping's points."""

    centres: Centres
    labels: Ints
    costs: Floats
    total: float

    @property
    def errors(self) -> Floats:
        """The weighted cost within each cluster."""
        return sums_by(self.labels, self.costs, len(self.centres))


class Grouping(ABC):
    """Centres that move under a cost, on a weighted summary of the points. Safe to share among threads.

    Under a formula of distance, centres are positions and the loops are compiled. Under any other cost,
    centres stand on summary points.
    """

    everyone: Places
    points: Places
    """The summary."""

    @staticmethod
    def of(points: Places, k: int, cost: Cost, detail: int = 40) -> "Grouping":
        """A grouping fine enough for k centres: about `detail` summary points to each."""
        if cost.norm is None and k <= 2000 and cost.measures_between(points):
            return _OnPoints(points, min(max(1500, detail * k // 4), 6000), cost)
        return _InSpace(points, max(100, k) * detail, cost.norm or Norm().on(points.earth))

    @abstractmethod
    def at(self, rows: Ints) -> Centres:
        """Centres that stand on these summary points."""

    @abstractmethod
    def places(self, centres: Centres) -> Places:
        """Where the centres stand."""

    @abstractmethod
    def seed(self, k: int, rng: np.random.Generator) -> Centres:
        """Greedy k-means++."""

    @abstractmethod
    def settle(self, centres: Centres, steps: int = 100, tolerance: float = 1e-4) -> Fit:
        """Assign and relocate, until a step saves less than `tolerance` of the total."""

    @abstractmethod
    def ranking(self, centres: Centres) -> Ranking:
        """The two cheapest centres of each summary point."""

    @abstractmethod
    def labels(self, centres: Centres) -> Ints:
        """The cheapest centre of each original point."""

    def split(self, fit: Fit, count: int, rng: np.random.Generator) -> Centres:
        """The centres, and one more in each of the `count` clusters with the largest error."""
        # The last of a cluster in this order is a draw from its points, by their costs.
        order = np.argsort(fit.costs / rng.exponential(size=len(fit.costs)))
        drawn = np.zeros(len(fit.centres), np.int64)
        drawn[fit.labels[order]] = order
        return np.concatenate([fit.centres, self.at(drawn[np.argsort(-fit.errors, kind="stable")[:count]])])

    def prune(self, centres: Centres, count: int) -> Centres:
        """The centres without the `count` least useful, sparing the heir of each that goes."""
        (first, second), cost = self.ranking(centres)
        loss = np.bincount(first, self.points.weight * (cost[1] - cost[0]), len(centres))
        order = np.argsort(-cost[0])
        heir = np.arange(len(centres))
        heir[first[order]] = second[order]
        gone: list[int] = []
        spared, barred = [], set()
        for centre in np.argsort(loss, kind="stable").tolist():
            if len(gone) == count:
                break
            if centre in barred:
                spared.append(centre)
            else:
                gone.append(centre)
                barred.add(int(heir[centre]))
        return np.delete(centres, (gone + spared)[:count], axis=0)

    def improve(self, fit: Fit, moves: int, rng: np.random.Generator, tolerance: float = 1e-3) -> Fit:
        """Try `moves` times to move the least useful centres into the worst clusters, keeping what helps.

        New centres settle before the old go, as in Fritzke's breathing k-means. Many move at first,
        and fewer after each failure.
        """
        k = len(fit.centres)
        count = max(k // 8, min(k // 2, 4))
        for _ in range(moves if count and fit.total > 0 else 0):
            grown = self.settle(self.split(fit, count, rng), tolerance=3 * tolerance)
            moved = self.settle(self.prune(grown.centres, count), tolerance=tolerance)
            if moved.total > fit.total * (1 - tolerance):
                count = max(1, count * 2 // 3)
            fit = min(fit, moved, key=lambda each: each.total)
        return fit


class _InSpace(Grouping):
    def __init__(self, points: Places, size: int, norm: Norm) -> None:
        self.everyone, self.points = points, summarise(points, size, real=False).points
        self.norm, self.tree = norm._replace(offset=0.0), self.points.tree

    def at(self, rows: Ints) -> Centres:
        return self.points.space[rows]

    def places(self, centres: Centres) -> Places:
        return Places.in_space(centres, self.points.earth, level=self.points.level + 1)

    def seed(self, k: int, rng: np.random.Generator) -> Centres:
        return self.at(seed_rows(self.tree, self.points.weight, k, self.norm.squared, rng))

    def settle(self, centres: Centres, steps: int = 100, tolerance: float = 1e-4) -> Fit:
        centres, points, ranking = (
            np.array(centres, order="C"),
            self.points,
            Ranking.empty(1, len(self.points)),
        )
        total = settle(
            self.norm, self.tree, points.space, points.weight, centres, steps, float(tolerance), ranking
        )
        return Fit(centres, ranking.site[0], ranking.cost[0] * points.weight, total)

    def ranking(self, centres: Centres) -> Ranking:
        return nearest(self.norm, self.tree, centres, 2)

    def labels(self, centres: Centres) -> Ints:
        return nearest(self.norm, self.everyone.tree, centres).site[0]


class _OnPoints(Grouping):
    def __init__(self, points: Places, size: int, cost: Cost) -> None:
        self.summary = summarise(points, size, real=True)
        self.everyone, self.points, self.cost = points, self.summary.points, cost
        self.sites = as_sites(self.points)
        costs = cost.matrix(self.sites, self.points)
        reached = np.isfinite(costs)
        self.costs = np.where(reached, costs, len(costs) * (1 + costs.max(initial=0, where=reached)))

    def at(self, rows: Ints) -> Centres:
        return np.asarray(rows)

    def places(self, centres: Centres) -> Places:
        return self.sites.take(centres)

    def seed(self, k: int, rng: np.random.Generator) -> Centres:
        weight, chosen = self.points.weight, np.empty(k, np.int64)
        cheapest, floor = np.full(len(weight), self.costs.max() + 1), self.costs.min(axis=0)
        for centre in range(k):
            odds = weight * (cheapest - floor) + 1e-300
            odds[chosen[:centre]] = 0
            trials = rng.choice(len(odds), trials_for(k), p=odds / odds.sum())
            chosen[centre] = trials[(np.minimum(self.costs[trials], cheapest) @ weight).argmin()]
            cheapest = np.minimum(cheapest, self.costs[chosen[centre]])
        return chosen

    def settle(self, centres: Centres, steps: int = 100, tolerance: float = 1e-4) -> Fit:
        centres, weight, before = centres.copy(), self.points.weight, np.inf
        former = np.full(len(weight), -1)
        for step in range(steps + 1):
            (labels,), (cost,) = rank(self.costs[centres], 1)
            fit = Fit(centres.copy(), labels, cost * weight, float(cost @ weight))
            if step == steps or before - fit.total <= tolerance * fit.total:
                break
            changed, groups = labels != former, members(labels, len(centres))
            for centre in np.union1d(labels[changed], former[changed & (former >= 0)]):
                rows = groups[centre]
                choices = np.append(centres[centre], rows)
                centres[centre] = choices[(self.costs[np.ix_(choices, rows)] @ weight[rows]).argmin()]
            before, former = fit.total, labels
        return fit

    def ranking(self, centres: Centres) -> Ranking:
        return rank(self.costs[centres], 2)

    def labels(self, centres: Centres) -> Ints:
        return self.cost.nearest(self.places(centres), self.everyone).site[0]
