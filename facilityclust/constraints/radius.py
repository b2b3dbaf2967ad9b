"""No row with weight is served at more than a cost. It has no key: the search for the least worst case sets it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class Radius(Constraint):
    """Unlike a limit, it does not bind a row that no facility reaches."""

    radius: float
    steers_assignment = False

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        row, facility, share, cost = solution.assignment
        far = (facility >= 0) & ~self.allows(cost, solution.weight)
        if far.any():
            rows = np.unique(row[far])
            places = solution.subproblem.points.take(rows)
            yield Violation("radius", 0, share[far].sum(), places, rows, self.radius, cost[far].max())

    def add_to(self, model: LevelModel) -> None:
        assert isinstance(model, FirstLevel)
        far = ~self.allows(model.pairs.cost, model.points.weight[model.pairs.point])
        model.program.require(1, Term(0, model.serve[far]), upper=0, soft=True)

    def allows(self, costs: Floats, weight: Floats) -> Bools:
        return (costs <= self.radius) | (weight == 0)
