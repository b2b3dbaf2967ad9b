"""`total`: the sum of the cost terms of all levels, in money."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facilityclust.formulation.mip import Expression
from facilityclust.formulation.model import Formulation
from facilityclust.network.solution import Levels
from facilityclust.objectives.objective import LinearObjective


@dataclass(frozen=True)
class Total(LinearObjective):
    terms: Sequence[LinearObjective]

    def value(self, levels: Levels) -> float:
        return sum(term.value(levels) for term in self.terms)

    def expression(self, model: Formulation) -> Expression:
        return [each for term in self.terms for each in term.expression(model)]


@dataclass(frozen=True)
class ServingCost(LinearObjective):
    """rate × Σ weight × cost at one level. To a hub, a facility weighs its mean load."""

    index: int
    rate: float

    def value(self, levels: Levels) -> float:
        own = levels[self.index]
        row, _, share, cost = own.assignment
        weight = own.weight
        if self.index and not own.subproblem.level.in_chain:
            weight = levels[self.index - 1].mean_loads[row] * share
        return self.rate * float((weight * np.where(own.carrier >= 0, cost, 0)).sum())

    def expression(self, model: Formulation) -> Expression:
        return [term.times(self.rate) for term in model.levels[self.index].serving_cost()]
