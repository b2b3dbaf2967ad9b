"""A lower bound on a chain's total: its relaxation, raised by the volume algorithm (Barahona and Anbil 2000)."""

import numpy as np

from facilityclust.runtime.budget import Budget
from facilityclust.solvers.chain.params import VOLUME
from facilityclust.solvers.chain.relaxation import ChainRelaxation, Multipliers


def raised_bound(relaxation: ChainRelaxation, best: Multipliers, total: float, budget: Budget) -> float:
    """From these multipliers. `total` is that of the best plan known."""
    bound, direction = relaxation.solved(best)
    stride = VOLUME.first_stride
    idle = 0
    for _ in range(VOLUME.steps):
        budget.spend(VOLUME.work_per_pair * relaxation.instance.rows.money.size + VOLUME.work_per_step)
        direction = _projected(direction, best)
        length = relaxation.product(direction, direction)
        if budget.over or not length or stride < VOLUME.last_stride or not VOLUME.gap * total < total - bound < np.inf:
            break
        tried = _moved(best, direction, relaxation.metric, stride * (total - bound) / length)
        value, slope = relaxation.solved(tried)
        idle += 1
        if value > bound:
            bound = value
            best = tried
            idle = 0
            if relaxation.product(slope, direction) > 0:
                stride *= VOLUME.growth
        elif idle % VOLUME.patience == 0:
            stride *= VOLUME.shrink
        both = zip(direction, slope, strict=True)
        direction = Multipliers._make(VOLUME.memory * old + (1 - VOLUME.memory) * new for old, new in both)
    return bound


def _projected(direction: Multipliers, at: Multipliers) -> Multipliers:
    """Without what would take a price below zero."""
    prices = (np.where((own > 0) | (each > 0), each, 0) for own, each in zip(at[1:], direction[1:], strict=True))
    return Multipliers(direction.rows, *prices)


def _moved(at: Multipliers, direction: Multipliers, metric: Multipliers, step: float) -> Multipliers:
    rows, *prices = (own + step * scale * each for own, each, scale in zip(at, direction, metric, strict=True))
    return Multipliers(rows, *(each.clip(min=0) for each in prices))
