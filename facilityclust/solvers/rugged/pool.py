"""Positions whose costs to every row are known, and the problem that has them as its sites."""

from dataclasses import replace

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.cost.derived import Derived
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.limits import memory_share
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.siting.candidates import with_sites
from facilityclust.solvers.aggregation import positions_in
from facilityclust.solvers.median.candidates import KEPT_PAIRS


class Pool:
    """The existing facilities, and then each distinct position that was added. A site keeps its number."""

    def __init__(self, subproblem: Subproblem) -> None:
        self.subproblem = subproblem
        self.sites = subproblem.given
        self.costs = subproblem.cost.matrix(self.sites.places, subproblem.points)
        """Sites × rows."""
        self._free: dict[tuple[float, float], int] = {}

    @property
    def is_full(self) -> bool:
        return self.costs.size > KEPT_PAIRS * memory_share()

    def add(self, places: Places) -> Ints:
        """Their numbers as sites. Only the new ones are costed."""
        spots = _spots(places)
        new: list[int] = []
        for at, spot in enumerate(spots):
            if spot not in self._free:
                self._free[spot] = len(self.sites) + len(new)
                new.append(at)
        known = len(self.sites)
        self.sites = self.sites.beside(Facilities.free(places.take(np.array(new, np.int64))))
        added = self.sites.places.take(slice(known, None))
        self.costs = np.vstack([self.costs, self.subproblem.cost.matrix(added, self.subproblem.points)])
        return np.array([self._free[spot] for spot in spots], np.int64)

    def numbers(self, facilities: Facilities) -> Ints:
        """Those of a plan anywhere, which join the pool. Two on one spot become one."""
        free = np.flatnonzero(facilities.site < 0)
        return np.union1d(facilities.site[facilities.site >= 0], self.add(facilities.places.take(free)))

    def on_sites(self) -> Subproblem:
        """The same problem on these sites alone, with a cost that asks nothing more of the model."""
        table = _KnownCosts(self.subproblem.cost, self.sites.places, self.subproblem.points, self.costs)
        cost = Cost(table, self.subproblem.points.earth)
        return replace(with_sites(self.subproblem, self.sites), cost=cost, start=None)


class _KnownCosts(Derived):
    """Costs between bare positions and real rows, looked up where they are known."""

    def __init__(self, cost: Cost, sites: Places, points: Places, costs: Floats) -> None:
        super().__init__(cost)
        self._numbers = {spot: number for number, spot in enumerate(_spots(sites))}
        self._points = points
        self._costs = costs

    def matrix(self, sites: Places, points: Places) -> Floats:
        numbers = np.array([self._numbers.get(spot, -1) for spot in _spots(sites)])
        if numbers.min() < 0 or points.records is not self._points.records:
            return self.cost.matrix(sites, points)
        return self._costs[np.ix_(numbers, positions_in(self._points, points))]


def _spots(places: Places) -> list[tuple[float, float]]:
    return list(zip(places.x.tolist(), places.y.tolist(), strict=True))
