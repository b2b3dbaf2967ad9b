"""Where no plan reaches every row, the most weight is served, and then the most rows."""

from dataclasses import dataclass

import numpy as np

from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.model.score import sum_of_weights
from facilityclust.network.solution import Levels
from facilityclust.objectives.objective import LinearObjective

WEIGHTLESS = 0.1
"""Left out, a row of no weight counts as this share of a typical one."""


class UnservedWeight(LinearObjective):
    def value(self, levels: Levels) -> float:
        return sum_of_weights(levels[0].weight[levels[0].unreached])

    def expression(self, model: Formulation) -> Expression:
        return [Term(0, model.first.left, model.first.points.weight)]


class LeftOutWeight(UnservedWeight):
    """With the rows that find no room too. It is for a plan under stress, which may leave them out."""

    def value(self, levels: Levels) -> float:
        return sum_of_weights(levels[0].weight[levels[0].assignment.facility < 0])


@dataclass(frozen=True)
class LeftOutCost(LinearObjective):
    """The same as a term of the total, for a program too large to be solved twice. It is never a plan's own cost."""

    price: float
    """For a unit of weight, beyond that of the row's dearest pair."""
    rate: float

    def value(self, levels: Levels) -> float:
        return self.price * LeftOutWeight().value(levels)

    def expression(self, model: Formulation) -> Expression:
        first = model.first
        weight = first.points.weight
        dearest = np.zeros(len(weight))
        np.maximum.at(dearest, first.pairs.point, self.rate * first.pairs.cost)
        counted = np.where(weight > 0, weight, WEIGHTLESS * first.points.unit(weight))
        return [Term(0, first.left, counted * (self.price + dearest))]


class UnservedRows(LinearObjective):
    whole = True

    def value(self, levels: Levels) -> int:
        return int(levels[0].unreached.sum())

    def expression(self, model: Formulation) -> Expression:
        return [Term(0, model.first.left)]
