"""A row that an open facility reaches is served: left[i] + open[j] ≤ 1, for each pair.

Too little room so breaks a rule, while a row that no facility reaches only worsens the score.
"""

from collections.abc import Iterator

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution


class Served(Constraint):
    steers_assignment = False

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        row, facility, share, _ = solution.assignment
        crowded = (facility < 0) & ~solution.unreached
        if crowded.any():
            subproblem = solution.subproblem
            load = (share * subproblem.points.loads[row])[crowded].sum()
            # One for each row as well, so that leaving one out is worse than overfilling a facility with it.
            amount = share[crowded].sum() + load / subproblem.load_unit
            rows = np.unique(row[crowded])
            yield Violation("served", solution.index, amount, subproblem.points.take(rows), rows, found=load)

    def add_to(self, model: LevelModel) -> None:
        assert isinstance(model, FirstLevel)
        site, point, _ = model.pairs
        own = np.broadcast_to(model.points.optional, model.point_count)[point]
        each = np.arange(own.sum())
        terms = Term(each, model.left[point[own]]), Term(each, model.open_in[model.period[point[own]], site[own]])
        model.program.require(len(each), *terms, upper=1, lazy=True)
