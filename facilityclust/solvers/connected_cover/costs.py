"""What the rows of a level pay for service, as a table for the search for a connected cover."""

from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.solvers.connected_cover.instance import ConnectedCover

TABLE_PAIRS = 4e6
RUGGED_TABLE_PAIRS = 5e5
"""Demand is aggregated to a table of this size. A rugged model's pairs take far longer."""
ROWS_PER_FACILITY = 20
"""But to no fewer rows than this, or the facilities would follow the cells."""
MOST_TABLE_PAIRS = 3e7
TIE_SHARE = 1e-4
"""Under `coverage`, all the money counts as this share of the weight."""


class RowCosts(NamedTuple):
    """For the rows that have weight and that some site reaches, or for cells of them."""

    cost: Floats
    """Sites × rows, for a unit of weight. A pair that is out of reach has twice the highest cost."""
    reached: Bools
    """Under `coverage`, within the limit."""
    weight: Floats
    paid: Floats
    """The cost of each row in the start, or zero if that does not reach it."""

    @classmethod
    def of(cls, start: LevelSolution) -> "RowCosts | None":
        """None if no table is small enough, or no row pays."""
        subproblem = start.subproblem
        model = subproblem.cost
        sites = subproblem.given.places
        points = subproblem.points.take(subproblem.points.weight > 0)
        pairs = RUGGED_TABLE_PAIRS if model.model.rugged else TABLE_PAIRS
        count = max(int(pairs / len(sites)), ROWS_PER_FACILITY * len(start.facilities))
        points = summarise(points, count, real=model.norm is None).points
        if not 0 < len(sites) * len(points) <= MOST_TABLE_PAIRS:
            return None
        cost = model.matrix(sites, points)
        reached = np.isfinite(cost)
        rows = np.flatnonzero(reached.any(axis=0))
        if not len(rows):
            return None
        level = subproblem.level
        if level.objective == "coverage" and level.limit is not None:
            # A row beyond the limit pays as if it were at it, however far it is.
            reached = cost <= level.limit
            cost = np.minimum(cost, level.limit)
        now = cost[start.facilities.site][:, rows]
        # The rows of one facility of the start are neighbours, under any model.
        order = np.argsort(now.argmin(axis=0), kind="stable")
        rows = rows[order]
        cost = np.nan_to_num(cost[:, rows], posinf=2 * cost.max(where=reached, initial=0))
        return cls(cost, reached[:, rows], points.weight[rows], np.nan_to_num(now.min(axis=0)[order], posinf=0))

    def paid_in(self, instance: ConnectedCover, rate: float, *, banned: bool = False) -> ConnectedCover:
        """If pairs out of reach are `banned`, the lightest row pays more for one than any plan costs."""
        table = self.cost * (rate * self.weight)
        if banned:
            prices = np.nan_to_num(np.append(instance.facility_price, instance.relay_price), posinf=0)
            dearest = table.max(axis=0).sum() + prices.sum()
            table = np.where(self.reached, table, dearest * self.weight / self.weight.min())
        return _with_table(instance, table, rate * float(self.weight @ self.paid))

    def covered_in(self, instance: ConnectedCover, rate: float, limit: float, money: float) -> ConnectedCover:
        """Maximal cover: the weight beyond the limit comes first. `money` is about what the sites of a plan cost."""
        money += rate * float(self.weight @ self.paid)
        price = (money or 1) / (TIE_SHARE * self.weight.sum())
        table = (rate * self.cost + price * ~self.reached) * self.weight
        return _with_table(instance, table, price * float(self.weight[self.paid < limit].sum() or self.weight.mean()))


def _with_table(instance: ConnectedCover, table: Floats, scale: float) -> ConnectedCover:
    """What a row pays even at its cheapest site is left out, since it would only blur the rest."""
    table -= table.min(axis=0)
    return instance._replace(serving=table.astype(np.float32, order="C"), serving_scale=scale)
