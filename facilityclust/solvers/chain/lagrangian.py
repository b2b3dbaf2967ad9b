"""A lower bound on a chain's total, on all its rows and candidates.

Relaxed are the rows' assignment, the promises, the capacities for products, and those above the first level. What is
left parts into a knapsack for each site and period, and the linear program of the design, with the knapsacks' values
among its costs. The multipliers start from the plan's prices, and rise by the volume algorithm.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.highs import cost_unit, loaded
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import chunks, spread
from facilityclust.solvers.chain.design import DesignModel
from facilityclust.solvers.chain.dual import Prices, onward_costs
from facilityclust.solvers.chain.instance import Instance
from facilityclust.solvers.chain.knapsacks import Offers, Taken, fill
from facilityclust.solvers.chain.params import BOUND


class Multipliers(NamedTuple):
    """Or their subgradients. All but those of the rows are 0 or more."""

    rows: Floats
    capacities: Floats
    """Periods × nodes × each product, and then all together."""
    promises: Floats
    """Periods × promises."""


def lagrangian_bound(
    instance: Instance, model: DesignModel, worth: Floats, design: Ints, prices: Prices, total: float, budget: Budget
) -> float:
    """`design`, with its `prices` and `total`, is the best plan known."""
    relaxed = _Relaxation(instance, model, worth)
    best = relaxed.first_multipliers(design, prices)
    bound, direction = relaxed.solved(best, budget)
    stride = BOUND.first_stride
    idle = 0
    for _ in range(BOUND.steps):
        direction = Multipliers(
            direction.rows,
            *(np.where((own > 0) | (each > 0), each, 0) for own, each in zip(best[1:], direction[1:], strict=True)),
        )
        length = relaxed.product(direction, direction)
        if budget.over or total - bound <= BOUND.gap * abs(total) or not length or stride < BOUND.last_stride:
            break
        step = stride * (total - bound) / length
        moved = [own + step * scale * each for own, each, scale in zip(best, direction, relaxed.metric, strict=True)]
        tried = Multipliers(moved[0], *(each.clip(min=0) for each in moved[1:]))
        value, slope = relaxed.solved(tried, budget)
        idle += 1
        if value > bound:
            bound = value
            best = tried
            idle = 0
            stride *= BOUND.growth if relaxed.product(slope, direction) > 0 else 1
        elif idle % BOUND.patience == 0:
            stride *= BOUND.shrink
        direction = Multipliers._make(
            old + (1 - BOUND.memory) * (new - old) for old, new in zip(direction, slope, strict=True)
        )
    return bound


class _Relaxation:
    def __init__(self, instance: Instance, model: DesignModel, worth: Floats) -> None:
        rows, nodes, _ = self.instance = instance
        self.model = model
        self.worth = worth
        self.period = np.arange(len(worth)).repeat(np.diff(rows.start))
        products = nodes.capacity.shape[1] - 1
        load = sums_by(self.period * products + rows.product, rows.load, len(worth) * products).reshape(len(worth), -1)
        load = np.column_stack([load, load.sum(axis=1)])
        self.room = np.minimum(nodes.capacity, load[:, None])
        """Periods × sizes × each product, and then all together."""
        self.first_size = np.searchsorted(model.node_of, np.arange(nodes.start[-1] + 1))
        starts = self.first_size[:-1]
        most = np.maximum.reduceat(self.room, starts, axis=1)
        above = np.arange(len(starts)) >= nodes.start[1]
        self.is_priced = np.isfinite(np.minimum.reduceat(nodes.capacity, starts))
        self.is_priced[:, -1] = above
        handling = np.minimum.reduceat(nodes.unit_cost, starts)
        self.extra_handling = nodes.unit_cost - handling[model.node_of]
        # Above the first level, stock is taken along its chord.
        chord = above * nodes.stock_factor * np.maximum(most[..., -1], np.finfo(float).eps) ** (nodes.stock_power - 1)
        handles = np.maximum.reduceat(nodes.capacity[:, :-1], starts) > 0
        self.unit = np.where(handles, (handling + chord)[..., None], np.inf)
        """Periods × nodes × products."""
        whole = load[:, -1:].clip(min=np.finfo(float).eps)
        self.metric = Multipliers(
            np.maximum(rows.load, BOUND.least_load * (rows.load.mean() or 1)),
            np.divide(self.is_priced, most, out=np.zeros(most.shape), where=most > 0),
            np.broadcast_to(1 / whole, rows.needed.shape),
        )
        """A step changes each multiplier, for a unit of load, by the share by which its row is broken."""
        matrix = replace(model.matrix, integer=np.zeros(len(model.matrix.cost), bool))
        self._money = cost_unit(np.append(matrix.cost, instance.scales.smoothing * load.sum()))
        self._highs = loaded(matrix, self._money)

    def product(self, one: Multipliers, other: Multipliers) -> float:
        rows, capacities, promises = (a * b * scale for a, b, scale in zip(one, other, self.metric, strict=True))
        return float(self.worth[self.period] @ rows + self.worth @ (capacities.sum(axis=(1, 2)) + promises.sum(axis=1)))

    def first_multipliers(self, design: Ints, prices: Prices) -> Multipliers:
        """Each row pays what it costs in the plan."""
        rows, nodes, _ = self.instance
        rewards = prices.price[:, -1, : len(rows.covered)]
        opened = np.flatnonzero((design[:, : nodes.start[1]] >= 0).any(axis=0))
        onward = onward_costs(self.instance, design, prices)[..., opened][self.period, rows.product]
        costs = rows.money[:, opened] + np.where(
            np.isinf(onward), np.inf, rows.load[:, None] * np.nan_to_num(onward, posinf=0)
        )
        for promise, covered in enumerate(rows.covered):
            costs -= rewards[self.period, promise, None] * covered[:, opened]
        capacities = prices.price[:, :-1, : nodes.capacity.shape[1]] * self.is_priced * (design >= 0)[..., None]
        return Multipliers(np.nan_to_num(costs.min(axis=1), posinf=0), capacities, rewards)

    def solved(self, at: Multipliers, budget: Budget) -> tuple[float, Multipliers]:
        """The bound at these multipliers, and its subgradient."""
        rows, nodes, _ = self.instance
        onward, hub = self._onward(at.capacities)
        periods = range(len(self.worth))
        offers = [
            Offers(at.rows, at.promises[each].copy(), onward[each].T.copy(), self.first_size, self.extra_handling)
            for each in periods
        ]
        values = np.zeros(self.room.shape[:2])
        taken = [
            Taken(np.zeros(len(at.rows)), np.zeros(each.onward.shape), np.zeros(len(rows.covered))) for each in offers
        ]
        every = np.arange(nodes.start[1])
        jobs = [(period, every[part]) for period in periods for part in chunks(len(every), BOUND.sites_at_once)]
        closed = np.zeros(len(self.extra_handling))
        each_job = spread if rows.money.size > BOUND.threaded_pairs else lambda work, items: list(map(work, items))
        each_job(
            lambda job: fill(self.instance, job[0], offers[job[0]], job[1], closed, values[job[0]], taken[job[0]]), jobs
        )
        paid = values - (at.capacities[:, self.model.node_of] * self.room).sum(axis=2)
        value, is_open = self._design(paid)
        value += float(self.worth[self.period] @ at.rows + self.worth @ (at.promises * rows.needed).sum(axis=1))
        for period in periods:
            used = np.unique(self.model.node_of[is_open[period] > 0])
            fill(
                self.instance,
                period,
                offers[period],
                used[used < len(every)],
                is_open[period],
                values[period],
                taken[period],
            )
        budget.spend(BOUND.work_per_pair * rows.money.size + BOUND.work_per_step)

        load = np.array([each.load.T for each in taken])
        for index in range(len(nodes.start) - 2):
            below = slice(nodes.start[index], nodes.start[index + 1])
            when, _, product = np.indices(load[:, below].shape)
            load += sums_by(
                np.ravel_multi_index((when, hub[:, below], product), load.shape).ravel(),
                load[:, below].ravel(),
                load.size,
            ).reshape(load.shape)
        held = np.add.reduceat(self.room * is_open[..., None], self.first_size[:-1], axis=1)
        over = (np.dstack([load, load.sum(axis=2)]) - held) * self.is_priced
        short = rows.needed - np.array([each.kept for each in taken])
        return value, Multipliers(1 - np.sum([each.share for each in taken], axis=0), over, short)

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

    def _design(self, paid: Floats) -> tuple[float, Floats]:
        """The least cost with so much more for each size in each period, and how far each is then open."""
        from highspy import HighsModelStatus

        columns = self.model.open_as_in
        cost = self.model.matrix.cost + sums_by(
            columns.ravel(), (self.worth[:, None] * paid).ravel(), len(self.model.matrix.cost)
        )
        self._highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost / self._money)
        self._highs.run()
        if self._highs.getModelStatus() != HighsModelStatus.kOptimal:
            return -np.inf, np.zeros(columns.shape)
        values = np.array(self._highs.getSolution().col_value)
        return float(cost @ values), values[columns].clip(0, 1)
