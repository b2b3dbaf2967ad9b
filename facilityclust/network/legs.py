"""The cost of a level as its search sees it: its own legs, and what its sites pay onward to the hubs."""

from dataclasses import dataclass

import numpy as np

from facilityclust.cost.checked import BLOCK, Cost
from facilityclust.cost.derived import Derived
from facilityclust.cost.restricted import Restricted, allowed_pairs
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.parallel import chunks


def leg_costs(cost: Cost, hubs: Places, below: Places) -> Floats:
    """Hubs × the facilities below. A leg costs nothing where both stand on one spot."""
    costs = cost.matrix(hubs, below)
    if cost.model.uses_positions:
        free = (hubs.x[:, None] == below.x) & (hubs.y[:, None] == below.y)
    elif hubs.records is below.records:
        free = hubs.row_numbers[:, None] == below.row_numbers
    else:
        return costs
    if isinstance(cost.model, Restricted) and free.any():
        free &= allowed_pairs(cost.model.rules, hubs, below)
    return np.where(free, 0.0, costs)


def allowed(costs: Floats, level: Level) -> Bools:
    """Which of these pairs exist, and keep the level's limit."""
    return np.isfinite(costs) if level.limit is None else costs <= level.limit


def is_straight(cost: Cost) -> bool:
    """Whether the cost is the straight-line distance, or that scaled and shifted."""
    return cost.norm is not None and cost.norm.p == 2 and not cost.norm.squared and cost.norm.scale > 0


def load_per_weight(points: Places) -> Floats:
    """Zero for a point of no weight."""
    return np.divide(points.loads, points.weight, out=np.zeros(len(points)), where=points.weight > 0)


def paid_loads(points: Places) -> Floats:
    """The load that pays for the onward legs, for a unit of each point's weight. A facility weighs just that load."""
    if points.level:
        return np.ones(len(points))
    return load_per_weight(points)


@dataclass(frozen=True, eq=False)
class Onward:
    """The open hubs of a level, and the money that a unit of load costs from each of them up."""

    cost: Cost
    hubs: Places
    prices: Floats
    rate: float
    limit: float | None

    def __call__(self, sites: Places) -> Floats:
        """For each site below, the money for a unit of load by its best hub; infinite if none is within the limit."""
        if len(sites) > (size := max(8 * BLOCK // max(len(self.hubs), 1), 1)):
            return np.concatenate([self(sites.take(part)) for part in chunks(len(sites), size)])
        return self.by_hub(sites).min(axis=0)

    def by_hub(self, sites: Places) -> Floats:
        """Hubs × sites: that money by way of each hub."""
        costs = leg_costs(self.cost, self.hubs, sites)
        if self.limit is not None:
            costs = np.where(costs <= self.limit, costs, np.inf)
        return self.rate * costs + self.prices[:, None]


class Priced(Derived):
    """A level's cost for a unit of weight, plus its share of the load × the site's onward price.

    A pair over the `limit` costs `beyond` more, which is more than any other does. A limit of half that then
    tells the same pairs apart as the true one.
    """

    def __init__(self, cost: Cost, onward: Onward | None, worth: float, limit: float | None, beyond: float) -> None:
        """`worth` turns money into the cost's unit; at zero, the onward legs need only exist."""
        super().__init__(cost)
        self.onward, self.worth, self.limit, self.beyond = onward, worth, limit, beyond

    def matrix(self, sites: Places, points: Places) -> Floats:
        costs = leg_costs(self.cost, sites, points) if points.level else self.cost.matrix(sites, points)
        priced = costs if self.limit is None else costs + self.beyond * (costs > self.limit)
        if self.onward is None:
            return priced
        prices = self.onward(sites)
        priced = priced + np.where(np.isfinite(prices), self.worth * prices, 0)[:, None] * paid_loads(points)
        priced[np.isinf(prices)] = np.inf
        return priced
