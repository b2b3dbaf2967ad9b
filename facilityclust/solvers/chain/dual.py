"""What a design's flows cost: the dual function at its best prices, found by projected L-BFGS (Nocedal 1980).

Every step gives a value that the flows cannot beat, so a design that is too dear is dropped after the first few. Stock
is concave: it is replaced by its tangent at the present loads, which are then found again.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.chain.flows import PricedFlows, flow, shortfall
from facilityclust.solvers.chain.instance import CLOSED, ChainInstance
from facilityclust.solvers.chain.params import DUAL, DualParams

MEMORY = 6
"""The steps from which the curvature is estimated."""
TANGENTS = 4
"""The most rounds of new tangents to the stock."""
LEAST_STOCK_SHARE = 1e-3
"""No tangent is taken at under this share of the period's load, since at no load the stock's slope is infinite."""
REACH = 20.0
"""Where no row is in doubt, a step changes a price by this many times the smoothing for an excess of the whole load."""
ARMIJO = 1e-4
HALVINGS = 12
FLAT = 0.1
"""A step that changes the slope along it by less than this share was far too short."""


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
    most_short: float = np.inf,
    most_value: float = np.inf,
) -> tuple[bool, float]:
    """Bring the prices of these periods up to date, unless the design proves worse than is allowed; and the work."""
    passed, pairs = _priced(instance, design, periods, worth, prices, most_short, most_value, DUAL)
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
    most_short: float,
    most_value: float,
    params: DualParams,
) -> tuple[bool, float]:
    needed = np.empty((len(design), len(instance.rows.covered)))
    pairs = 0.0
    for period in periods:
        flows = _flows_of(instance, period, design[period], prices)
        prices.short[period] = shortfall(instance, period, flows, needed[period])
        pairs += _pairs(instance, period, flows) / 2
    short = _sum(prices.short)
    if short > most_short:
        return False, pairs
    if short < most_short - params.tolerance:
        most_value = np.inf
    # A first step in each period shows how much is left for the others.
    for steps in (0, params.steps):
        for period in periods:
            if steps or (len(periods) > 1 and most_value < np.inf):
                prices.value[period] = 0.0
                left = (most_value - _dot(worth, prices.value)) / worth[period] if steps else np.inf
                pairs += _in_period(instance, period, design[period], needed[period], prices, left, steps, params)
                if prices.value[period] > left:
                    return False, pairs
    return _sum(prices.short) <= most_short, pairs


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
    _take_tangents(instance, period, prices.load[period], flows)
    return flows


@kernel
def _whole_load(instance: ChainInstance, period: int) -> float:
    return _sum(instance.rows.load[instance.rows.start[period] : instance.rows.start[period + 1]]) or 1.0


@kernel
def _take_tangents(instance: ChainInstance, period: int, loads: Floats, flows: PricedFlows) -> None:
    nodes = instance.nodes
    least = LEAST_STOCK_SHARE * _whole_load(instance, period)
    for at, node in enumerate(flows.node):
        load = max(min(loads[node], nodes.capacity[flows.size[at], -1]), least)
        slope = nodes.stock_factor[node] * nodes.stock_power[node] * load ** (nodes.stock_power[node] - 1)
        flows.marginal[at] = nodes.unit_cost[flows.size[at]] + slope


@kernel
def _stock_gap(instance: ChainInstance, flows: PricedFlows, loads: Floats) -> float:
    """What the stock costs beyond the slopes of its tangents. It also notes each node's load."""
    nodes = instance.nodes
    gap = 0.0
    for at, node in enumerate(flows.node):
        load = 0.0
        for product in range(len(flows.load)):
            load += flows.load[product, at]
        loads[node] = load = min(load, nodes.capacity[flows.size[at], -1])
        if nodes.stock_factor[node]:
            slope = flows.marginal[at] - nodes.unit_cost[flows.size[at]]
            gap += nodes.stock_factor[node] * load ** nodes.stock_power[node] - slope * load
    return gap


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
        value, used = _ascend(instance, period, needed, price, flows, loads, most, steps, params)
        passes += used
        if not steps or value > most or not _sum(instance.nodes.stock_factor):
            break
        if before - value < params.tolerance * abs(value):
            break
        _take_tangents(instance, period, loads, flows)
    prices.value[period] = value
    for column in range(len(price[0])):
        for at in range(count + 1):
            prices.price[period, flows.node[at] if at < count else -1, column] = price[at, column]
            if steps and price[at, column] >= instance.scales.ceiling and flows.slope[at, column] > 0:
                prices.short[period] += flows.slope[at, column] / _whole_load(instance, period)
    return passes * _pairs(instance, period, flows)


@kernel
def _ascend(
    instance: ChainInstance,
    period: int,
    needed: Floats,
    price: Floats,
    flows: PricedFlows,
    loads: Floats,
    most: float,
    steps: int,
    params: DualParams,
) -> tuple[float, int]:
    """The value with the true stock, and the passes over the rows."""
    smoothing, ceiling, _ = instance.scales
    point = price.reshape(price.size)
    slope = flows.slope.reshape(price.size)
    bend = flows.bend.reshape(price.size)
    size = len(point)
    moves = np.zeros((MEMORY, size))
    turns = np.zeros((MEMORY, size))
    scale = np.empty(size)
    direction = np.empty(size)
    last_point = np.empty(size)
    last_slope = np.empty(size)
    least_bend = _whole_load(instance, period) / (len(price) * REACH * smoothing)
    value = flow(instance, period, needed, price, flows)
    passes = 1
    known = 0
    boost = 1.0
    for _ in range(steps):
        if value + _stock_gap(instance, flows, loads) > most:
            break
        for at in range(size):
            stuck = (point[at] <= 0 and slope[at] <= 0) or (point[at] >= ceiling and slope[at] >= 0)
            scale[at] = 0.0 if stuck else boost / (bend[at] + least_bend)
            last_point[at] = point[at]
            last_slope[at] = slope[at]
        _quasi_newton(slope, scale, moves, turns, known, direction)
        if _dot(slope, direction) < params.tolerance * abs(value) / MEMORY:
            break
        stride = 1.0
        for _ in range(HALVINGS):
            promised = 0.0
            for at in range(size):
                point[at] = min(max(last_point[at] + stride * direction[at], 0.0), ceiling)
                promised += last_slope[at] * (point[at] - last_point[at])
            reached = flow(instance, period, needed, price, flows)
            passes += 1
            if reached >= value + ARMIJO * max(promised, 0.0):
                break
            stride /= 3
        value = reached
        for at in range(size):
            moves[known % MEMORY, at] = point[at] - last_point[at]
            turns[known % MEMORY, at] = last_slope[at] - slope[at]
        if _dot(moves[known % MEMORY], turns[known % MEMORY]) > FLAT * abs(promised):
            known += 1
            boost = max(boost * stride / 2, 1.0)
        else:
            known = 0
            boost *= 4
    else:
        # Out of steps, the value may be far too low. What the prices earn on broken rows shows by about how much.
        for at in range(size if steps else 0):
            value += abs(slope[at]) * max(point[at], REACH * smoothing * (slope[at] > 0))
    return value + _stock_gap(instance, flows, loads), passes


@kernel
def _quasi_newton(slope: Floats, scale: Floats, moves: Floats, turns: Floats, known: int, direction: Floats) -> None:
    """The two-loop recursion, on the prices whose `scale` is not zero."""
    size = len(slope)
    count = min(known, MEMORY)
    factors = np.zeros(MEMORY)
    curvatures = np.zeros(MEMORY)
    for at in range(size):
        direction[at] = slope[at] if scale[at] else 0.0
    for back in range(count):
        slot = (known - 1 - back) % MEMORY
        for at in range(size):
            curvatures[slot] += moves[slot, at] * turns[slot, at] if scale[at] else 0.0
        if curvatures[slot] > 0:
            factors[slot] = _dot(moves[slot], direction) / curvatures[slot]
            for at in range(size):
                direction[at] -= factors[slot] * turns[slot, at] if scale[at] else 0.0
    for at in range(size):
        direction[at] *= scale[at]
    for back in range(count - 1, -1, -1):
        slot = (known - 1 - back) % MEMORY
        if curvatures[slot] > 0:
            factor = factors[slot] - _dot(turns[slot], direction) / curvatures[slot]
            for at in range(size):
                direction[at] += factor * moves[slot, at] if scale[at] else 0.0


@kernel
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total


@kernel
def _sum(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total
