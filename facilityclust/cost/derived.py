"""Costs that the solver makes from the scenario's own."""

from dataclasses import replace

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats


class Derived(CostModel):
    """A function of another cost, which keeps that model's habits."""

    def __init__(self, cost: Cost) -> None:
        self.cost, model = cost, cost.model
        shared = ("name", "uses_positions", "rugged", "candidates", "explain", "measures_between")
        vars(self).update({key: getattr(model, key) for key in shared})

    def unit_on(self, earth: bool) -> str:
        return self.cost.unit

    def describe(self) -> str | None:
        return self.cost.describe()

    def figures(self, sites: Places, points: Places, costs: Floats) -> dict[str, Floats]:
        return self.cost.figures(self.as_asked(sites), points, costs)

    def heights_needed(self, sites: Places, points: Places, limit: float) -> Floats | None:
        return self.cost.heights_needed(self.as_asked(sites), points, limit)

    def as_asked(self, sites: Places) -> Places:
        """The sites as the other cost gets them."""
        return sites


class AsSite(Derived):
    """The cost from any position, with the id and the columns of one site."""

    def __init__(self, cost: Cost, site: Places) -> None:
        super().__init__(cost)
        self.site = site

    def as_asked(self, sites: Places) -> Places:
        return replace(sites, records=self.site.records, rows=np.full(len(sites), self.site.row_numbers[0]))

    def matrix(self, sites: Places, points: Places) -> Floats:
        return self.cost.matrix(self.as_asked(sites), points)


class Remembered(Derived):
    """A cost whose values between these sites and points are computed once, for many searches."""

    def __init__(self, cost: Cost, sites: Places, points: Places) -> None:
        super().__init__(cost)
        self.known, self.table = (sites, points), cost.matrix(sites, points)
        self.slots = [np.full(each.row_numbers.max() + 2, -1) for each in self.known]
        for slots, each in zip(self.slots, self.known, strict=True):
            slots[each.row_numbers] = np.arange(len(each))

    def matrix(self, sites: Places, points: Places) -> Floats:
        asked = sites, points
        if all(one.records and one.records is other.records for one, other in zip(asked, self.known, strict=True)):
            down, across = (
                slots.take(each.row_numbers, mode="clip") for slots, each in zip(self.slots, asked, strict=True)
            )
            if down.min() >= 0 and across.min() >= 0:
                return self.table[np.ix_(down, across)]
        return self.cost.matrix(sites, points)
