"""The flows of one period at given prices, with every choice a soft minimum, so that they are smooth in the prices.

A unit of load at a node costs its handling, its stock at the margin, the prices of the node's capacities, and the best
lane up with the same at its far end. Each row takes the best node by its own money, that cost, and the prices of the
promises that the pair keeps. The result is the Lagrangian dual function, with its gradient.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.chain.instance import ChainInstance

NEGLIGIBLE = 10.0
"""A choice that is dearer than the best by so many times the smoothing would get under 0.005% of the load."""
SHARPEST = 1e-12
"""Stands for the load of a row that has none."""


class PricedFlows(NamedTuple):
    """Of the open nodes. Prices, slopes and bends have a row for each and a last one for the promises."""

    node: Ints
    size: Ints
    marginal: Floats
    """The money for one more unit of load, before any price."""
    onward: Floats
    """Products × nodes: the whole cost of a unit from there up."""
    load: Floats
    """Products × nodes."""
    slope: Floats
    """By how much each capacity or promise is broken, which is the gradient."""
    bend: Floats
    """How fast that falls as its own price rises."""


@kernel
def flow(instance: ChainInstance, period: int, needed: Floats, prices: Floats, flows: PricedFlows) -> float:
    """Fill in the flows, and return the dual value."""
    products = len(flows.load)
    for product in range(products):
        _price_upward(instance, product, prices, flows)
    for line in range(len(prices)):
        for column in range(prices.shape[1]):
            flows.slope[line, column] = flows.bend[line, column] = 0.0
    value = _serve_rows(instance, period, prices[-1], flows)
    for product in range(products):
        _send_upward(instance, product, flows)
    for at in range(len(flows.node)):
        capacity = instance.nodes.capacity[flows.size[at]]
        for product in range(products):
            flows.slope[at, product] = flows.load[product, at]
            flows.slope[at, products] += flows.load[product, at]
            flows.bend[at, products] += flows.bend[at, product]
        for column in range(products + 1):
            if capacity[column] < np.inf:
                flows.slope[at, column] -= capacity[column]
                value -= prices[at, column] * capacity[column]
            else:
                flows.slope[at, column] = 0.0
    for promise in range(len(needed)):
        flows.slope[-1, promise] += needed[promise]
        value += prices[-1, promise] * needed[promise]
    return value


@kernel
def _soft_least(costs: Floats, count: int, smoothing: float) -> float:
    """The soft minimum of the first so many costs, which it turns into their shares. Infinite if all are."""
    least = np.inf
    for at in range(count):
        least = min(least, costs[at])
    if least == np.inf:
        return least
    total = 0.0
    for at in range(count):
        excess = costs[at] - least
        if excess > NEGLIGIBLE * smoothing:
            costs[at] = 0.0
        else:
            costs[at] = np.exp(-excess / smoothing) if excess > 0 else 1.0
            total += costs[at]
    if total == 1:
        return least
    for at in range(count):
        costs[at] /= total
    return least - smoothing * np.log(total)


@kernel
def _best_lane(instance: ChainInstance, product: int, at: int, flows: PricedFlows, shares: Floats) -> float:
    """The cost of a unit from a node up, with the share of each later node. Zero at the top."""
    nodes = instance.nodes
    node = flows.node
    if node[at] >= nodes.start[-2]:
        return 0.0
    lanes = nodes.lanes[product, node[at]]
    for hub in range(len(node)):
        above = hub > at and node[hub] >= nodes.start[1]
        shares[hub] = lanes[node[hub] - nodes.start[1]] + flows.onward[product, hub] if above else np.inf
    return _soft_least(shares, len(node), instance.scales.smoothing)


@kernel
def _price_upward(instance: ChainInstance, product: int, prices: Floats, flows: PricedFlows) -> None:
    shares = np.empty(len(flows.node))
    for at in range(len(flows.node) - 1, -1, -1):
        cost = flows.marginal[at] + prices[at, product] + prices[at, len(flows.load)]
        handled = instance.nodes.capacity[flows.size[at], product] > 0
        flows.onward[product, at] = cost + _best_lane(instance, product, at, flows, shares) if handled else np.inf
        flows.load[product, at] = 0.0


@kernel
def _serve_rows(instance: ChainInstance, period: int, rewards: Floats, flows: PricedFlows) -> float:
    """A row that no node can serve adds nothing here; `shortfall` counts it."""
    rows = instance.rows
    node = flows.node
    smoothing = instance.scales.smoothing
    count = 0
    while count < len(node) and node[count] < instance.nodes.start[1]:
        count += 1
    promises = len(rows.covered)
    shares = np.empty(count)
    value = 0.0
    for row in range(rows.start[period], rows.start[period + 1]):
        product = rows.product[row]
        load = max(rows.load[row], SHARPEST)
        for at in range(count):
            shares[at] = rows.money[row, node[at]] + load * flows.onward[product, at]
        for promise in range(promises):
            if rewards[promise] > 0:
                for at in range(count):
                    shares[at] -= rewards[promise] * rows.covered[promise, row, node[at]]
        least = _soft_least(shares, count, smoothing * load)
        if least == np.inf:
            continue
        value += least
        for at in range(count):
            if shares[at] > 0:
                flows.load[product, at] += load * shares[at]
                flows.bend[at, product] += load * shares[at] * (1 - shares[at]) / smoothing
        for promise in range(promises):
            mean = square = 0.0
            for at in range(count):
                if shares[at] > 0:
                    covered = np.float64(rows.covered[promise, row, node[at]])
                    mean += shares[at] * covered
                    square += shares[at] * covered * covered
            flows.slope[-1, promise] -= mean
            flows.bend[-1, promise] += max(square - mean * mean, 0.0) / (smoothing * load)
    return value


@kernel
def _send_upward(instance: ChainInstance, product: int, flows: PricedFlows) -> None:
    shares = np.empty(len(flows.node))
    for at in range(len(flows.node)):
        load = flows.load[product, at]
        if load > 0 and flows.node[at] < instance.nodes.start[-2]:
            _best_lane(instance, product, at, flows, shares)
            for hub in range(at + 1, len(flows.node)):
                flows.load[product, hub] += load * shares[hub]
                flows.bend[hub, product] += load * shares[hub] * (1 - shares[hub]) / instance.scales.smoothing


@kernel
def shortfall(instance: ChainInstance, period: int, flows: PricedFlows, needed: Floats) -> float:
    """The share of the rows that the open nodes cannot serve, and of the promises that they cannot keep.

    `needed` gets what can be kept of each promise, so that the prices need not rise without end.
    """
    rows = instance.rows
    products = len(flows.load)
    prices = np.zeros((len(flows.node) + 1, products + 1))
    for product in range(products):
        _price_upward(instance, product, prices, flows)
    short = load = 0.0
    for promise in range(len(needed)):
        needed[promise] = 0.0
    usable = np.empty(len(flows.node), np.int64)
    for row in range(rows.start[period], rows.start[period + 1]):
        load += rows.load[row]
        count = 0
        for at in range(len(flows.node)):
            node = flows.node[at]
            if node < instance.nodes.start[1] and rows.money[row, node] + flows.onward[rows.product[row], at] < np.inf:
                usable[count] = node
                count += 1
                if not len(needed):
                    break
        short += rows.share[row] * (count == 0)
        for promise in range(len(needed)):
            most = 0.0
            for at in range(count):
                most = max(most, rows.covered[promise, row, usable[at]])
            needed[promise] += most
    for promise in range(len(needed)):
        asked = rows.needed[period, promise]
        short += max(asked - needed[promise], 0.0) / max(load, asked, SHARPEST)
        needed[promise] = min(needed[promise], asked)
    return short
