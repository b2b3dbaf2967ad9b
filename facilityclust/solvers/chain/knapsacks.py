"""What a site of the first level gains from the rows, at a multiplier for each: a continuous knapsack.

Stock is concave in the load, so the best rows are a prefix of those sorted by their gain for a unit of load (Shen,
Coullard and Daskin 2003). No straight pieces stand in for it here.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.chain.flows import SHARPEST
from facilityclust.solvers.chain.instance import Instance


class Offers(NamedTuple):
    """Of one period."""

    multiplier: Floats
    """What each of the instance's rows pays for being served."""
    rewards: Floats
    onward: Floats
    """Products × nodes: the priced cost of a unit of load from each up, with its least handling."""
    first_size: Ints
    """Where each node's sizes begin."""
    extra_handling: Floats
    """Of each size, over its node's least."""


class Taken(NamedTuple):
    """What the sites take between them, each as far as it is open."""

    share: Floats
    """Of each row."""
    load: Floats
    """Products × nodes."""
    kept: Floats
    """Of each promise."""


@kernel
def fill(
    instance: Instance, period: int, offers: Offers, nodes: Ints, is_open: Floats, values: Floats, taken: Taken
) -> None:
    """Set the `values` of these nodes' sizes, which are 0 or less, and add what those that are open take."""
    rows = instance.rows
    first = rows.start[period]
    count = rows.start[period + 1] - first
    wanted = np.empty((len(nodes), count), np.int32)
    rates = np.empty((len(nodes), count))
    lengths = np.zeros(len(nodes), np.int64)
    for row in range(first, first + count):
        load = max(rows.load[row], SHARPEST)
        for at, node in enumerate(nodes):
            reduced = rows.money[row, node] + load * offers.onward[rows.product[row], node] - offers.multiplier[row]
            for promise in range(len(rows.covered)):
                reduced -= offers.rewards[promise] * rows.covered[promise, row, node]
            if reduced < 0:
                wanted[at, lengths[at]] = row
                rates[at, lengths[at]] = reduced / load
                lengths[at] += 1
    for at, node in enumerate(nodes):
        order = np.argsort(rates[at, : lengths[at]])
        for size in range(offers.first_size[node], offers.first_size[node + 1]):
            values[size], best_load = _best_prefix(instance, node, size, offers, wanted[at], rates[at], order)
            for each in order:
                if best_load <= 0 or not is_open[size]:
                    break
                row = wanted[at, each]
                load = max(rows.load[row], SHARPEST)
                share = is_open[size] * min(best_load / load, 1.0)
                best_load -= load
                taken.share[row] += share
                taken.load[rows.product[row], node] += share * load
                for promise in range(len(rows.covered)):
                    taken.kept[promise] += share * rows.covered[promise, row, node]


@kernel
def _best_prefix(
    instance: Instance, node: int, size: int, offers: Offers, wanted: np.ndarray, rates: Floats, order: Ints
) -> tuple[float, float]:
    """Its value and its load."""
    nodes = instance.nodes
    room = nodes.capacity[size, -1]
    factor = nodes.stock_factor[node]
    best = best_load = value = held = 0.0
    for each in order:
        load = min(max(instance.rows.load[wanted[each]], SHARPEST), max(room - held, SHARPEST))
        held += load
        value += load * (rates[each] + offers.extra_handling[size])
        total = value + (factor * held ** nodes.stock_power[node] if factor and value < best else 0.0)
        if total < best:
            best = total
            best_load = held
        if held >= room:
            break
    return best, best_load
