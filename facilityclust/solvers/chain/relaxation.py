"""The Lagrangian relaxation of a chain, on all its rows and candidates.

Relaxed are the rows' assignment, the promises, the capacities for products, and those above the first level. What is
left parts into a knapsack for each site and period, and the linear program of the design, with the knapsacks' values
among its costs.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.highs import cost_unit, loaded
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.parallel import chunks, spread
from facilityclust.solvers.chain.design import DesignModel
from facilityclust.solvers.chain.dual import Prices, onward_costs
from facilityclust.solvers.chain.instance import CLOSED, ChainInstance, period_loads
from facilityclust.solvers.chain.knapsacks import Offers, Taken, take, value_sizes
from facilityclust.solvers.chain.params import VOLUME

TINY = np.finfo(float).eps


class Multipliers(NamedTuple):
    """Or their subgradients. All but those of the rows are 0 or more."""

    rows: Floats
    capacities: Floats
    """Periods × nodes × each product, and then all together."""
    promises: Floats
    """Periods × promises."""


class ChainRelaxation:
    def __init__(self, instance: ChainInstance, model: DesignModel, worth: Floats) -> None:
        rows, nodes, _ = self.instance = instance
        self.model = model
        self.worth = worth
        self.period = np.arange(len(worth)).repeat(np.diff(rows.start))
        """Of each row."""
        load = period_loads(instance)
        self.room = np.minimum(nodes.capacity, load[:, None])
        """Periods × sizes × each product, and then all together."""
        starts = model.first_size[:-1]
        most = np.maximum.reduceat(self.room, starts, axis=1)
        above = np.arange(len(starts)) >= nodes.start[1]
        self.is_priced = np.isfinite(np.minimum.reduceat(nodes.capacity, starts))
        self.is_priced[:, -1] = above

        handling = np.minimum.reduceat(nodes.unit_cost, starts)
        self.extra_handling = nodes.unit_cost - handling[model.node_of]
        # Above the first level, stock is taken along its chord.
        chord = above * nodes.stock_factor * np.maximum(most[..., -1], TINY) ** (nodes.stock_power - 1)
        handles = np.maximum.reduceat(nodes.capacity[:, :-1], starts) > 0
        self.unit = np.where(handles, (handling + chord)[..., None], np.inf)
        """Periods × nodes × products: the least money for a unit of load at each."""

        self.metric = Multipliers(
            np.maximum(rows.load, VOLUME.least_load * (rows.load.mean() or 1)),
            np.divide(self.is_priced, most, out=np.zeros(most.shape), where=most > 0),
            np.broadcast_to(1 / np.maximum(load[:, -1:], TINY), rows.needed.shape),
        )
        """A step changes each multiplier, for a unit of load, by the share by which its row is broken."""
        matrix = replace(model.matrix, integer=np.zeros(len(model.matrix.cost), bool))
        self._money = cost_unit(np.append(matrix.cost, instance.scales.smoothing * load.sum()))
        self._highs = loaded(matrix, self._money)

    def product(self, one: Multipliers, other: Multipliers) -> float:
        """Of two subgradients, in the metric."""
        rows, capacities, promises = (a * b * scale for a, b, scale in zip(one, other, self.metric, strict=True))
        return self._counted(rows, capacities.sum(axis=(1, 2)) + promises.sum(axis=1))

    def _counted(self, by_row: Floats, by_period: Floats) -> float:
        return float((self.worth * (sums_by(self.period, by_row, len(self.worth)) + by_period)).sum())

    def first_multipliers(self, design: Ints, prices: Prices) -> Multipliers:
        """Each row pays what it costs in this plan."""
        rows, nodes, _ = self.instance
        rewards = prices.price[:, -1, : len(rows.covered)]
        is_open = design != CLOSED
        opened = np.flatnonzero(is_open[:, : nodes.start[1]].any(axis=0))
        onward = onward_costs(self.instance, design, prices)[..., opened][self.period, rows.product]
        costs = rows.money[:, opened] + np.maximum(rows.load, TINY)[:, None] * onward
        for promise, covered in enumerate(rows.covered):
            costs -= rewards[self.period, promise, None] * covered[:, opened]
        capacities = prices.price[:, :-1, : len(self.is_priced.T)] * self.is_priced * is_open[..., None]
        return Multipliers(np.nan_to_num(costs.min(axis=1), posinf=0), capacities, rewards)

    def solved(self, at: Multipliers) -> tuple[float, Multipliers]:
        """The bound at these multipliers, and its subgradient."""
        rows = self.instance.rows
        onward, hub = self._onward(at.capacities)
        offers = [
            Offers(at.rows, rewards.copy(), own.T.copy(), self.model.first_size, self.extra_handling)
            for rewards, own in zip(at.promises, onward, strict=True)
        ]
        values, reach = self._knapsacks(offers)
        earned = (at.capacities[:, self.model.node_of] * self.room).sum(axis=2)
        value, is_open = self._design(values - earned)
        value += self._counted(at.rows, (at.promises * rows.needed).sum(axis=1))

        share = np.zeros(len(at.rows))
        load = np.zeros((len(offers), *offers[0].onward.shape))
        kept = np.zeros(rows.needed.shape)
        for period, own in enumerate(offers):
            sizes = np.flatnonzero(is_open[period] * reach[period])
            taken = Taken(share, load[period], kept[period])
            take(
                self.instance,
                period,
                own,
                self.model.node_of[sizes],
                reach[period, sizes],
                is_open[period, sizes],
                taken,
            )
        held = np.add.reduceat(self.room * is_open[..., None], self.model.first_size[:-1], axis=1)
        over = (self._sent_up(load.transpose(0, 2, 1), hub) - held) * self.is_priced
        return value, Multipliers(1 - share, over, rows.needed - kept)

    def _onward(self, prices: Floats) -> tuple[Floats, Ints]:
        """Periods × nodes × products: the cheapest way up through any candidates, and the next node on it."""
        nodes = self.instance.nodes
        onward = self.unit + prices[..., :-1] + prices[..., -1:]
        hub = np.zeros(onward.shape, np.int64)
        for index in range(len(nodes.start) - 3, -1, -1):
            below = slice(nodes.start[index], nodes.start[index + 1])
            above = nodes.start[index + 1]
            ways = nodes.lanes[:, below, above - nodes.start[1] :] + onward[:, above:].transpose(0, 2, 1)[:, :, None]
            hub[:, below] = above + ways.argmin(axis=3).transpose(0, 2, 1)
            onward[:, below] += ways.min(axis=3).transpose(0, 2, 1)
        return onward, hub

    def _sent_up(self, load: Floats, hub: Ints) -> Floats:
        """From the first level's loads, those of every node: by product, and then all together."""
        start = self.instance.nodes.start
        period, _, product = np.indices(load.shape)
        cell = np.ravel_multi_index((period, hub, product), load.shape)
        for index in range(len(start) - 2):
            below = slice(start[index], start[index + 1])
            load = load + sums_by(cell[:, below].ravel(), load[:, below].ravel(), load.size).reshape(load.shape)
        return np.dstack([load, load.sum(axis=2)])

    def _knapsacks(self, offers: list[Offers]) -> tuple[Floats, Floats]:
        """Periods × sizes: their values, and how far down the rows they reach."""
        values, reach = np.zeros((2, *self.room.shape[:2]))
        parts = chunks(int(self.instance.nodes.start[1]), VOLUME.sites_at_once)
        jobs = [(period, part) for period in range(len(offers)) for part in parts]

        def work(some: slice) -> None:
            for period, part in jobs[some]:
                value_sizes(self.instance, period, offers[period], part.start, part.stop, values[period], reach[period])

        spread(work, chunks(len(jobs), 1 + int(len(jobs) * VOLUME.threaded_pairs / self.instance.rows.money.size)))
        return values, reach

    def _design(self, more: Floats) -> tuple[float, Floats]:
        """The least cost with so much more for each size in each period, and how far each is then open."""
        from highspy import HighsModelStatus

        columns = self.model.open_as_in
        own = self.model.matrix.cost
        cost = own + sums_by(columns.ravel(), (self.worth[:, None] * more).ravel(), len(own))
        self._highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost / self._money)
        self._highs.run()
        if self._highs.getModelStatus() != HighsModelStatus.kOptimal:
            return -np.inf, np.zeros(columns.shape)
        values = np.array(self._highs.getSolution().col_value)
        return float((cost * values).sum()), values[columns].clip(0, 1)
