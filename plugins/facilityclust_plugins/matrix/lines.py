"""A table's costs as a line for each pair, before they are stored."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Table
from facilityclust_plugins.matrix.ids import Ids
from facilityclust_plugins.matrix.store import Codes, Costs, Floats, Ints, stored

ONE_LINE = "Keep one line for each pair."


@dataclass(frozen=True)
class Lines:
    table: Table
    column: str
    """That of the costs."""
    cost: Floats
    demand: Ids
    point: Codes
    sites: Ids
    site: Codes

    def take(self, which: NDArray[np.bool_]) -> "Lines":
        if which.all():
            return self
        table = self.table.take(which)
        return replace(self, table=table, cost=self.cost[which], point=self.point[which], site=self.site[which])

    def cells(self) -> Ints:
        """A number for each line, the same for the same pair."""
        return self.site.astype(np.int64) * len(self.demand.labels) + self.point

    def stored(self, cure: str) -> Costs:
        """`cure` ends the message for a pair that has two costs."""
        costs, clash = stored(self.site, self.point, self.cost, len(self.sites.labels), len(self.demand.labels))
        if clash is not None:
            raise self.clash(clash, cure)
        return costs

    def least(self) -> Costs:
        """The least cost that any line gives each pair."""
        _, first, pair = np.unique(self.cells(), return_index=True, return_inverse=True)
        least = np.full(len(first), np.inf)
        np.minimum.at(least, pair, self.cost)
        return stored(self.site[first], self.point[first], least, len(self.sites.labels), len(self.demand.labels))[0]

    def clash(self, line: int, cure: str, among: NDArray[np.bool_] | bool = True) -> InputError:
        """The error for a line whose pair has another cost `among` some of the lines."""
        site = self.site[line]
        point = self.point[line]
        twins = (self.site == site) & (self.point == point) & among
        first = int(twins.argmax())
        return self.table.fault(
            twins & (self.cost != self.cost[first]),
            self.column,
            f"but {self.table.locate(first)} gives another cost from site '{self.sites.labels[site]}' to "
            f"'{self.demand.labels[point]}'. {cure}",
        )
