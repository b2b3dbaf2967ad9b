"""The problem that the search solves: open sites so that rows and sites together cost least."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Floats, Ints
from facilityclust.search.loads import Loads
from facilityclust.search.pairs import Lists
from facilityclust.search.rules import Rules


class Quota(NamedTuple):
    """A row is missed if it pays over its `edge`, or has no listed site. Missed `mass` must stay `allowed`."""

    edge: Floats
    mass: Floats
    allowed: float

    @classmethod
    def none(cls, rows: int) -> "Quota":
        return cls(np.full(rows, np.inf), np.zeros(rows), 0.0)


class Standing(NamedTuple):
    """How good a plan is. Lower is better: the quota comes first."""

    excess: float
    total: float


@dataclass(frozen=True, eq=False)
class Instance:
    """Each row pays for its cheapest open site. Costs are weighted."""

    lists: Lists
    """For each site, the rows that it might serve."""
    least: Floats
    """A row with no listed site open pays at least this, which is what a bound may count."""
    beyond: Floats
    """What the search charges it, to keep away from plans that the lists cannot price."""
    rules: Rules
    quota: Quota
    fine: float = 0.0
    """What the costs include for each unit of missed mass, to steer the search toward the quota."""
    loads: Loads | None = None
    """Where loads are bounded, a row no longer simply takes its cheapest open site."""

    def among(self, sites: Ints) -> "Instance":
        """The instance with only these sites."""
        loads = self.loads and self.loads.among(sites)
        return replace(self, lists=self.lists.among(sites), rules=self.rules.among(sites), loads=loads)

    def fined(self, fine: float) -> "Instance":
        """This unfined instance, with a fine on missed mass."""
        if fine == 0:
            return self
        (edge, mass, _), rows = self.quota, self.lists.other
        cost = self.lists.cost + (self.lists.cost > edge[rows]) * (fine * mass)[rows]
        least, beyond = self.least + (self.least >= edge) * fine * mass, self.beyond + fine * mass
        return replace(self, lists=self.lists._replace(cost=cost), least=least, beyond=beyond, fine=fine)

    def standing(self, opened: Ints) -> Standing:
        """Of a plan, without fines."""
        own, pays = self.lists.among(opened), np.full(len(self.beyond), np.inf)
        np.minimum.at(pays, own.other, own.cost)
        missed = float((self.quota.mass * ((pays > self.quota.edge) | np.isinf(pays))).sum())
        total = np.minimum(pays, self.beyond).sum() + self.rules.price[opened].sum() - self.fine * missed
        return Standing(max(missed - self.quota.allowed, 0.0), float(total))

    @cached_property
    def whole_numbers(self) -> bool:
        """Whether every plan costs a whole number, so that a bound may be rounded up."""
        parts = (self.lists.cost[:1000], self.rules.price, self.lists.cost)
        return all((part == np.rint(part)).all() for part in parts)
