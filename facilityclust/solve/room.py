"""How many facilities a level's loads call for, and how many they allow, by counting alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.model.problem import LOAD_TOLERANCE, fewest_holding
from facilityclust.network.limits import most_facilities
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats

PRICED_PAIRS = 2e8
"""Past this many rows × sites, only a sample of the sites is asked which rows it reaches."""
SAMPLED_SITES = 200


@dataclass(frozen=True, eq=False)
class Room:
    subproblem: Subproblem
    reached: Bools
    """The rows that need room."""
    sampled: bool = False
    """Whether other rows might be reached too, from places that were not asked."""

    @classmethod
    def of(cls, subproblem: Subproblem) -> "Room":
        """For the rows that some site could serve."""
        points = subproblem.points
        if subproblem.cost.norm is not None:
            return cls(subproblem, np.ones(len(points), bool))
        sites = Facilities.free(points).beside().places if subproblem.level.anywhere else subproblem.given.places
        sampled = subproblem.level.anywhere or len(sites) * len(points) > PRICED_PAIRS
        if sampled:
            sites = sites.take(np.arange(0, len(sites), 1 + len(sites) // SAMPLED_SITES))
        least = subproblem.cost.nearest(replace(sites, level=points.level + 1), points).cost[0]
        return cls(subproblem, np.isfinite(least), sampled)

    @cached_property
    def totals(self) -> Floats:
        """The load of each period."""
        return self.subproblem.carried(1, slice(None), np.where(self.reached, 0, -1))[:, 0]

    @cached_property
    def most_totals(self) -> Floats:
        """The most load that each period could have."""
        return Room(self.subproblem, np.ones_like(self.reached)).totals if self.sampled else self.totals

    @cached_property
    def filled(self) -> int | None:
        """The most facilities that the slackest period can give their least load; None if there is no least load."""
        least = self.subproblem.level.min_load
        return int(self.most_totals.min() * (1 + LOAD_TOLERANCE) // least) if least else None

    @cached_property
    def capacities(self) -> Floats:
        """Of the most facilities that may be open, with the most room."""
        level = self.subproblem.level
        most = most_facilities(self.subproblem, level.k_max, shared=True)
        if self.filled is None:
            return level.rooms(most)
        rooms = level.rooms(min(most, self.filled))
        return level.rooms(int((rooms >= level.min_load * (1 - LOAD_TOLERANCE)).sum()))

    @property
    def asked(self) -> int:
        """The fewest facilities that the scenario allows."""
        return max(self.subproblem.level.k_min, self.subproblem.level.kept)

    @property
    def most(self) -> int:
        return max(len(self.capacities), self.asked)

    @property
    def fewest(self) -> int:
        """That hold the load, or else the most allowed. Under coverage no load has to be held."""
        if self.subproblem.level.objective == "coverage":
            return self.asked
        needed = max(fewest_holding(self.capacities, self.totals.max()), 1)
        return min(max(needed, self.asked), self.most)


def without_remainders(subproblem: Subproblem) -> Subproblem:
    """Each capacity without the last fraction that whole rows of whole loads could never fill."""
    level = subproblem.level
    load = subproblem.points.loads
    if level.split or not 0 < load.max() < 2**53 or (load != np.rint(load)).any():
        return subproblem
    unit = float(np.gcd.reduce(load.astype(np.int64)))

    def floored(room: Floats) -> Floats:
        return np.minimum(np.floor(room * (1 + LOAD_TOLERANCE) / unit) * unit, room)

    rooms = None if level.site_capacities is None else floored(level.site_capacities)
    capacity = float(floored(np.array(level.capacity)))
    return (
        replace(subproblem, level=replace(level, capacity=capacity, site_capacities=rooms)) if capacity else subproblem
    )
