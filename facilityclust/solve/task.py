"""One level's problem as the solver works on it, and the plans that pass between its steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Floats, Ints
from facilityclust.cost.checked import Cost
from facilityclust.model.places import Places
from facilityclust.model.problem import Level

SLACK = 1e-12
"""The share by which sums of weights may differ through rounding alone."""


@dataclass(frozen=True, eq=False)
class Layout:
    """Open facilities. Where the level lets them stand anywhere, `places` are bare positions, all of them."""

    places: Places
    site: Ints
    """Which of the level's sites each is, or -1 for a position of the search's choosing, which may move."""

    @classmethod
    def free(cls, places: Places) -> "Layout":
        return cls(places, np.full(len(places), -1))

    def __len__(self) -> int:
        return len(self.site)

    def take(self, which: Ints) -> "Layout":
        return Layout(self.places.take(which), self.site[which])

    def beside(self, *others: "Layout") -> "Layout":
        """All of them together, as bare positions."""
        every = (self, *others)
        x, y = (np.concatenate([getattr(each.places, axis) for each in every]) for axis in "xy")
        places = Places.at(x, y, earth=self.places.earth, level=self.places.level)
        return Layout(places, np.concatenate([each.site for each in every]))


class Lines(NamedTuple):
    """One line for each part of a row, in the order of the rows. Facility -1 leaves that part out."""

    row: Ints
    facility: Ints
    share: Floats
    cost: Floats
    """For one unit of weight; infinite where there is no facility."""


class Cover(NamedTuple):
    """Rows that cost more than `limit` may weigh `spare` in all. With none to spare, every row with weight counts."""

    limit: float
    spare: float = 0.0

    def excess(self, paid: Floats, weight: Floats) -> float:
        """The weight beyond the limit that is over what is spared."""
        missed = float((weight * ~(paid <= self.limit)).sum())
        return max(missed - self.spare - (SLACK * weight.sum() if self.spare else 0), 0.0)


class Merit(NamedTuple):
    """How good a layout is. Lower is better: the cover comes first, then serving every row."""

    excess: float
    unserved: int
    total: float
    """Weight × cost, and fixed costs divided by the rate."""


@dataclass(frozen=True, eq=False)
class Task:
    """A level, its cost, and the demand that takes part in the search."""

    level: Level
    cost: Cost
    points: Places

    @cached_property
    def given(self) -> Layout:
        """Every given site, the existing ones first. There may be none."""
        level, points = self.level, self.points
        if level.sites is None:
            return Layout.free(Places.at(np.empty(0), 0, earth=points.earth, level=points.level + 1))
        every = Layout(level.sites, np.arange(len(level.sites)))
        return every.beside() if level.anywhere else every

    def on(self, points: Places) -> "Task":
        """The same task for other points, such as a summary."""
        return replace(self, points=points)

    def prices(self, layout: Layout) -> Floats:
        """Each facility's fixed cost, in weight × cost."""
        return self.level.fixed_costs(layout.site) / self.level.rate

    def merit(self, layout: Layout, cover: Cover | None = None, paid: Floats | None = None) -> Merit:
        """With each row at its cheapest facility, unless `paid` says what they pay."""
        weight = self.points.weight
        paid = self.cost.nearest(layout.places, self.points).cost[0] if paid is None else paid
        served = np.isfinite(paid)
        total = (np.where(served, paid, 0) * weight).sum() + self.prices(layout).sum()
        return Merit(cover.excess(paid, weight) if cover else 0.0, int((~served).sum()), float(total))
