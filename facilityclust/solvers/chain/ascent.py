"""The best prices of one period, by projected L-BFGS (Nocedal 1980), scaled by the bend of each."""

import numpy as np

from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.compiled import kernel
from facilityclust.solvers.chain.flows import PricedFlows, flow
from facilityclust.solvers.chain.instance import ChainInstance
from facilityclust.solvers.chain.params import DualParams
from facilityclust.solvers.chain.tangents import stock_gap, whole_load

MEMORY = 6
"""The steps from which the curvature is estimated."""
REACH = 20.0
"""Where no row is in doubt, a step changes a price by this many times the smoothing for an excess of the whole load."""
ARMIJO = 1e-4
CUTS = 12
CUT = 3.0
"""A step must gain this share of what its slope promises, or is cut by this factor, up to so many times."""
FLAT = 0.1
"""A step that changes the slope along it by less than this share was far too short."""
BOOST = 4.0
"""The next is then this many times as long."""


@kernel
def ascend(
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
    least_bend = whole_load(instance, period) / (len(price) * REACH * smoothing)
    value = flow(instance, period, needed, price, flows)
    passes = 1
    known = 0
    boost = 1.0
    for _ in range(steps):
        if value + stock_gap(instance, flows, loads) > most:
            break
        for at in range(size):
            stuck = (point[at] <= 0 and slope[at] <= 0) or (point[at] >= ceiling and slope[at] >= 0)
            scale[at] = 0.0 if stuck else boost / (bend[at] + least_bend)
            last_point[at] = point[at]
            last_slope[at] = slope[at]
        _quasi_newton(slope, scale, moves, turns, known, direction)
        if dot(slope, direction) < params.tolerance * abs(value) / MEMORY:
            break
        stride = 1.0
        for _ in range(CUTS):
            promised = 0.0
            for at in range(size):
                point[at] = min(max(last_point[at] + stride * direction[at], 0.0), ceiling)
                promised += last_slope[at] * (point[at] - last_point[at])
            reached = flow(instance, period, needed, price, flows)
            passes += 1
            if reached >= value + ARMIJO * max(promised, 0.0):
                break
            stride /= CUT
        value = reached
        for at in range(size):
            moves[known % MEMORY, at] = point[at] - last_point[at]
            turns[known % MEMORY, at] = last_slope[at] - slope[at]
        if dot(moves[known % MEMORY], turns[known % MEMORY]) > FLAT * abs(promised):
            known += 1
            boost = max(boost * stride / 2, 1.0)
        else:
            known = 0
            boost *= BOOST
    else:
        # Out of steps, the value may be far too low. What the prices earn on broken rows shows by about how much.
        for at in range(size if steps else 0):
            value += abs(slope[at]) * max(point[at], REACH * smoothing * (slope[at] > 0))
    return value + stock_gap(instance, flows, loads), passes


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
            factors[slot] = dot(moves[slot], direction) / curvatures[slot]
            for at in range(size):
                direction[at] -= factors[slot] * turns[slot, at] if scale[at] else 0.0
    for at in range(size):
        direction[at] *= scale[at]
    for back in range(count - 1, -1, -1):
        slot = (known - 1 - back) % MEMORY
        if curvatures[slot] > 0:
            factor = factors[slot] - dot(turns[slot], direction) / curvatures[slot]
            for at in range(size):
                direction[at] += factor * moves[slot, at] if scale[at] else 0.0


@kernel
def dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total
