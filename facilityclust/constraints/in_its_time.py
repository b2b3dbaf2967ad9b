"""Under `[horizon]`, a facility serves only in the periods in which it is open."""

from collections.abc import Iterator

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import LevelModel
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution


class InItsTime(Constraint):
    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        points = solution.subproblem.points
        if points.period is None:
            return
        row, facility, share, _ = solution.assignment
        early = (facility >= 0) & ~solution.is_open[points.period[row], facility]
        if solution.index:
            early &= points.loads[row] > 0
        if early.any():
            places = solution.facilities.places.take(np.unique(facility[early]))
            period = solution.subproblem.period_name(int(points.period[row[early]].min()))
            yield Violation("horizon", solution.index, share[early].sum(), places, np.unique(row[early]), period=period)

    def add_to(self, model: LevelModel) -> None:
        """The formulation itself holds each pair to the `open_in` of its period."""
