"""The penalties on missed weight that steer a descent to a service level."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facilityclust.model.score import Score
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.median.instance import Instance
from facilityclust.solvers.median.interchange import descend_over
from facilityclust.solvers.median.params import WORK


class PenaltyParams(NamedTuple):
    share: float = 0.2
    """Of the search's budget. Trials are judged by the true service level, so rough penalties will do."""
    descents: int = 12
    """The most for one group. Several groups get twice as many, as each one's penalty upsets the others."""
    least_descents: int = 7
    """So many are made whatever the budget, unless a plan keeps the service level."""
    growth: int = 4
    """The factor between tries until a penalty is bracketed, since the first may be off by orders of magnitude."""
    precision: float = 1.2
    """The ratio of a bracket's ends at which bisection stops. Descents are too uneven to resolve more."""


PENALTY = PenaltyParams()


def least_penalties(instance: Instance, opened: Ints, budget: Budget, submit: Callable[[Ints], Score]) -> Floats:
    """About the least for each group at which a descent ends within the service level, by bisection.

    `submit` hears of each plan met, and returns the incumbent's score.
    """
    params = PENALTY
    groups = len(instance.quota.allowed)
    penalty = np.zeros(groups)
    low = np.zeros(groups)
    high = np.full(groups, np.inf)
    for descents in range(1, 1 + params.descents * min(groups, 2)):
        opened, work = descend_over(instance.penalised(penalty), opened)
        budget.spend(work + WORK.penalise_pair * len(instance.lists.cost))
        incumbent = submit(opened)

        too_low = instance.excesses(opened) > 0
        low[too_low] = penalty[too_low]
        high[~too_low] = penalty[~too_low]
        # What was enough for one group may not be, once another's penalty has risen.
        high[too_low & (high <= penalty)] = np.inf

        mean_cost = (incumbent.total or 1) / instance.quota.weight.sum()
        settled = high <= params.precision * low
        penalty = np.select(
            [settled, np.isinf(high), low > 0],
            [high, np.maximum(params.growth * low, mean_cost), (low + high) / 2],
            high / params.growth,
        )
        if settled.all() and not too_low.any():
            break
        if budget.over and (descents >= params.least_descents or not incumbent.violation):
            break
    return np.where(high <= 2 * low, high, penalty)
