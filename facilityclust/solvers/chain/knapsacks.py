"""What a site of the first level gains from the rows, at a multiplier for each: a continuous knapsack.

Stock is concave in the load, so the best rows are a prefix of those sorted by their gain for a unit of load (Shen,
Coullard and Daskin 2003). No straight pieces stand in for it here. The rows are not sorted, but counted into narrow
buckets, and the value allows for the most that their order within a bucket could add.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.chain.flows import SHARPEST
from facilityclust.solvers.chain.instance import ChainInstance

BUCKETS = 1024
DROPPED_BITS = 18
"""A gain's bucket is the rest of its bits as a float32. That makes 32 to an octave, down from the ceiling of prices."""
LOAD, GAIN, LEAST, MOST = range(4)
"""What a bucket holds: two sums, and the range of its gains for a unit of load."""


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
def _gains(instance: ChainInstance, offers: Offers, row: int, first: int, gains: Floats) -> None:
    """What a row is worth to each of the nodes from the first on."""
    rows = instance.rows
    load = max(rows.load[row], SHARPEST)
    money = rows.money[row, first:]
    onward = offers.onward[rows.product[row], first:]
    for at in range(len(gains)):
        gains[at] = offers.multiplier[row] - money[at] - load * onward[at]
    for promise in range(len(rows.covered)):
        covered = rows.covered[promise, row, first:]
        for at in range(len(gains)):
            gains[at] += offers.rewards[promise] * covered[at]


@kernel
def _bucket(instance: ChainInstance, rate: float) -> int:
    """From 0 for the highest gains."""
    top = np.float32(instance.scales.ceiling).view(np.int32) >> DROPPED_BITS
    return min(max(int(top - (np.float32(rate).view(np.int32) >> DROPPED_BITS)), 0), BUCKETS - 1)


@kernel
def value_sizes(
    instance: ChainInstance, period: int, offers: Offers, first: int, end: int, values: Floats, reach: Floats
) -> None:
    """For the sizes of these nodes: their `values`, which are 0 or less, and how many buckets they take for that."""
    rows = instance.rows
    gains = np.empty(end - first)
    buckets = np.zeros((end - first, BUCKETS, MOST + 1))
    for row in range(rows.start[period], rows.start[period + 1]):
        _gains(instance, offers, row, first, gains)
        load = max(rows.load[row], SHARPEST)
        for at in range(len(gains)):
            if gains[at] > 0:
                rate = gains[at] / load
                bucket = _bucket(instance, rate)
                is_first = not buckets[at, bucket, LOAD]
                buckets[at, bucket, LEAST] = rate if is_first else min(buckets[at, bucket, LEAST], rate)
                buckets[at, bucket, MOST] = max(buckets[at, bucket, MOST], rate)
                buckets[at, bucket, LOAD] += load
                buckets[at, bucket, GAIN] += gains[at]
    for node in range(first, end):
        for size in range(offers.first_size[node], offers.first_size[node + 1]):
            values[size], reach[size] = _best_prefix(instance, node, size, offers, buckets[node - first])


@kernel
def _best_prefix(instance: ChainInstance, node: int, size: int, offers: Offers, buckets: Floats) -> tuple[float, float]:
    nodes = instance.nodes
    room = max(nodes.capacity[size, -1], SHARPEST)
    factor = nodes.stock_factor[node]
    bound = best = reach = paid = held = total = 0.0
    for bucket in range(BUCKETS):
        load = buckets[bucket, LOAD]
        if not load:
            continue
        share = min((room - held) / load, 1.0)
        held += share * load
        paid += share * (load * offers.extra_handling[size] - buckets[bucket, GAIN])
        before = total
        total = paid + (factor * held ** nodes.stock_power[node] if factor else 0.0)
        # Taken in order, part of a bucket gains no more than this over its share of the whole.
        mean = buckets[bucket, GAIN] / load
        order_gain = load * min(buckets[bucket, MOST] - mean, mean - buckets[bucket, LEAST])
        takes_all = share == 1 and not factor and not offers.extra_handling[size]
        bound = min(bound, min(before, total) - (0.0 if takes_all else max(order_gain, 0.0)))
        if total < best:
            best = total
            reach = bucket + share
        if share < 1:
            break
    return bound, reach


@kernel
def take(
    instance: ChainInstance, period: int, offers: Offers, node: Ints, reach: Floats, is_open: Floats, taken: Taken
) -> None:
    """Add what some sizes take, each of a `node`, with its `reach` and as far as it `is_open`."""
    rows = instance.rows
    gains = np.empty(instance.nodes.start[1])
    for row in range(rows.start[period], rows.start[period + 1]):
        _gains(instance, offers, row, 0, gains)
        load = max(rows.load[row], SHARPEST)
        for at, own in enumerate(node):
            if gains[own] > 0:
                share = is_open[at] * min(max(reach[at] - _bucket(instance, gains[own] / load), 0.0), 1.0)
                taken.share[row] += share
                taken.load[rows.product[row], own] += share * load
                for promise in range(len(rows.covered)):
                    taken.kept[promise] += share * rows.covered[promise, row, own]
