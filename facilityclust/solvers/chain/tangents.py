"""Stock is concave, so the flows pay its tangent at each node's present load."""

from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.chain.flows import PricedFlows
from facilityclust.solvers.chain.instance import ChainInstance

LEAST_STOCK_SHARE = 1e-3
"""No tangent is taken at under this share of the period's load, since at no load the stock's slope is infinite."""


@kernel
def whole_load(instance: ChainInstance, period: int) -> float:
    return total_of(instance.rows.load[instance.rows.start[period] : instance.rows.start[period + 1]]) or 1.0


@kernel
def take_tangents(instance: ChainInstance, period: int, loads: Floats, flows: PricedFlows) -> None:
    nodes = instance.nodes
    least = LEAST_STOCK_SHARE * whole_load(instance, period)
    for at, node in enumerate(flows.node):
        load = max(min(loads[node], nodes.capacity[flows.size[at], -1]), least)
        slope = nodes.stock_factor[node] * nodes.stock_power[node] * load ** (nodes.stock_power[node] - 1)
        flows.marginal[at] = nodes.unit_cost[flows.size[at]] + slope


@kernel
def stock_gap(instance: ChainInstance, flows: PricedFlows, loads: Floats) -> float:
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
def total_of(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total
