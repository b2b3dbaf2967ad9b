"""What a design's flows cost: the dual function at its best prices.

Every step gives a value that the flows cannot beat, so a design that is too dear is dropped after the first few. Stock
is concave: it is replaced by its tangent at the present loads, which are then found again.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.chain.ascent import ascend, dot
from facilityclust.solvers.chain.flows import PricedFlows, flow, shortfall
from facilityclust.solvers.chain.instance import CLOSED, ChainInstance
from facilityclust.solvers.chain.params import DUAL, DualParams
from facilityclust.solvers.chain.tangents import take_tangents, total_of, whole_load

TANGENTS = 4
"""The most rounds of new tangents to the stock."""


class Prices(NamedTuple):
    """The state of the ascent, from which the next starts. Each array has the periods first."""

    price: Floats
    """Nodes, and then the promises × each product, and then all together; or × each promise."""
    load: Floats
    """Of each node. A closed one has the load that it is expected to get."""
    value: Floats
    short: Floats
    """The share of the rows, promises or load that the design fails."""

    @classmethod
    def first(cls, instance: ChainInstance, k: int) -> "Prices":
        rows, nodes, _ = instance
        periods = len(rows.start) - 1
        width = max(nodes.capacity.shape[1], len(rows.covered))
        load = np.full((periods, nodes.start[-1]), rows.load.sum() / periods / k)
        return cls(np.zeros((periods, nodes.start[-1] + 1, width)), load, np.zeros(periods), np.zeros(periods))

    def copy(self) -> "Prices":
        return Prices._make(each.copy() for each in self)


def priced(
    instance: ChainInstance,
    design: Ints,
    periods: Ints,
    worth: Floats,
    prices: Prices,
    penalty: float = 0.0,
    most_value: float = np.inf,
    params: DualParams = DUAL,
) -> tuple[bool, float]:
    """Bring the prices of these periods up to date, and say whether the design is within `most_value`; and the work.

    That is with the `penalty` for each share by which it falls short. One that is not is left half priced.
    """
    passed, pairs = _priced(instance, design, periods, worth, prices, penalty, most_value, params)
    return passed, pairs * DUAL.work_per_pair


def onward_costs(instance: ChainInstance, design: Ints, prices: Prices) -> Floats:
    """Periods × products × nodes: the whole cost of a unit of load from each up; infinite if it can carry none."""
    costs = np.full((len(design), instance.nodes.capacity.shape[1] - 1, design.shape[1]), np.inf)
    for period, size in enumerate(design):
        flows = _flows_of(instance, period, size, prices)
        flow(instance, period, instance.rows.needed[period], prices.price[period, np.append(flows.node, -1)], flows)
        costs[period][:, flows.node] = flows.onward
    return costs


@kernel
def _priced(
    instance: ChainInstance,
    design: Ints,
    periods: Ints,
    worth: Floats,
    prices: Prices,
    penalty: float,
    most_value: float,
    params: DualParams,
) -> tuple[bool, float]:
    needed = np.empty((len(design), len(instance.rows.covered)))
    pairs = 0.0
    for period in periods:
        flows = _flows_of(instance, period, design[period], prices)
        prices.short[period] = shortfall(instance, period, flows, needed[period])
        pairs += _pairs(instance, period, flows) / 2
    allowed = most_value - penalty * total_of(prices.short)
    # A first step in each period shows how much is left for the others.
    for steps in (0, params.steps):
        for period in periods:
            if steps or (len(periods) > 1 and most_value < np.inf):
                prices.value[period] = 0.0
                left = (allowed - dot(worth, prices.value)) / worth[period] if steps else np.inf
                pairs += _in_period(instance, period, design[period], needed[period], prices, left, steps, params)
                if prices.value[period] > left:
                    return False, pairs
    return dot(worth, prices.value) + penalty * total_of(prices.short) <= most_value, pairs


@kernel
def _pairs(instance: ChainInstance, period: int, flows: PricedFlows) -> float:
    rows = instance.rows.start[period + 1] - instance.rows.start[period]
    return float(len(flows.node) * (rows + 2 * flows.load.size))


@kernel
def _flows_of(instance: ChainInstance, period: int, size: Ints, prices: Prices) -> PricedFlows:
    count = 0
    for each in size:
        count += each != CLOSED
    products = instance.nodes.capacity.shape[1] - 1
    shape = count + 1, prices.price.shape[2]
    flows = PricedFlows(
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count),
        np.empty((products, count)),
        np.empty((products, count)),
        np.empty(shape),
        np.empty(shape),
    )
    at = 0
    for node in range(len(size)):
        if size[node] != CLOSED:
            flows.node[at] = node
            flows.size[at] = size[node]
            at += 1
    take_tangents(instance, period, prices.load[period], flows)
    return flows


@kernel
def _in_period(
    instance: ChainInstance,
    period: int,
    size: Ints,
    needed: Floats,
    prices: Prices,
    most: float,
    steps: int,
    params: DualParams,
) -> float:
    """Returns the pairs that it visited."""
    flows = _flows_of(instance, period, size, prices)
    count = len(flows.node)
    price = np.zeros(flows.slope.shape)
    for column in range(len(price[0])):
        price[count, column] = prices.price[period, -1, column]
        for at in range(count):
            bounded = column <= len(flows.load) and instance.nodes.capacity[flows.size[at], column] < np.inf
            price[at, column] = prices.price[period, flows.node[at], column] if bounded else 0.0
    loads = prices.load[period]
    value = np.inf
    passes = 0
    for _ in range(TANGENTS):
        before = value
        value, used = ascend(instance, period, needed, price, flows, loads, most, steps, params)
        passes += used
        if not steps or value > most or not total_of(instance.nodes.stock_factor):
            break
        if before - value < params.tolerance * abs(value):
            break
        take_tangents(instance, period, loads, flows)
    prices.value[period] = value
    for column in range(len(price[0])):
        for at in range(count + 1):
            prices.price[period, flows.node[at] if at < count else -1, column] = price[at, column]
            if steps and price[at, column] >= instance.scales.ceiling and flows.slope[at, column] > 0:
                prices.short[period] += flows.slope[at, column] / whole_load(instance, period)
    return passes * _pairs(instance, period, flows)
