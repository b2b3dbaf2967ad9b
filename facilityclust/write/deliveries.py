"""The flows from the plants down to the demand, by product, each with its mean load over the periods."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.write.ledger import legs_of
from facilityclust.write.levels import lines_of_first_tier

DEMAND = -1


class Deliveries(NamedTuple):
    """From the top level down. Their ends are lines of facilities.csv."""

    source: Ints
    target: Ints
    """`DEMAND` stands for all the rows that the source serves."""
    product: Ints
    load: Floats


def deliveries(solution: Solution) -> Deliveries:
    starts = np.cumsum([0, *(tier.k for tier in solution.tiers)])
    lines = [lines_of_first_tier(solution), *map(np.arange, starts[1:-1], starts[2:])]
    levels = []
    for index in reversed(range(len(solution.tiers))):
        legs = legs_of(solution, index)
        used = (legs.facility >= 0) & (legs.load > 0)
        source = lines[index][legs.facility[used]]
        target = lines[index - 1][legs.below[used]] if index else np.full(len(source), DEMAND)
        keys, flow = np.unique([source, target, legs.product[used]], axis=1, return_inverse=True)
        levels.append((*keys, sums_by(flow.ravel(), legs.load[used]) / solution.problem.demand.period_count))
    return Deliveries._make(map(np.concatenate, zip(*levels, strict=True)))


def delivery_table(solution: Solution, facilities: pa.Table) -> pa.Table:
    """`facilities` is the table of facilities.csv. The demand is level 0, and has no id."""
    source, target, product, load = deliveries(solution)
    levels = np.append(facilities["level"].to_numpy(), 0)
    columns = {
        "from_level": from_numpy(levels[source]),
        "from": facilities["id"].take(from_numpy(source)),
        "to_level": from_numpy(levels[target]),
        "to": facilities["id"].take(from_numpy(target, target == DEMAND)),
    }
    if products := solution.problem.demand.places.products:
        columns["product"] = texts(products).take(from_numpy(product))
    return pa.table(columns | {"load": from_numpy(load)})
