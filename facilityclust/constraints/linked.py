"""Every facility has a hub, within the hub level's `limit`: serve[h, j] = 0 for any other pair."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class Linked(Constraint):
    limit: float
    steers_assignment = False

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        row, facility, share, cost = solution.assignment
        points = solution.subproblem.points
        if (lost := facility < 0).any():
            load = (share * points.loads[row])[lost].sum()
            amount = share[lost].sum() + load / solution.subproblem.load_unit
            rule = "link" if solution.unreached.any() else "served"
            rows = np.unique(row[lost])
            yield Violation(rule, solution.index, amount, points.take(rows), rows, found=load)
        if (far := ~lost & (cost > self.limit)).any():
            rows = np.unique(row[far])
            yield Violation(
                "limit",
                solution.index,
                share[far].sum(),
                points.take(rows),
                rows,
                self.limit,
                cost[far].max(),
                among=len(points),
            )

    def add_to(self, model: LevelModel) -> None:
        far = model.pairs.cost > self.limit
        model.program.require(1, Term(0, model.serve[far]), upper=0, soft=True)

    def allows(self, costs: Floats, weight: Floats) -> Bools:
        return costs <= self.limit

    def waived(self, subproblem: Subproblem) -> Subproblem | None:
        if subproblem.level.limit is None:
            return None
        return replace(subproblem, level=replace(subproblem.level, limit=None))

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        if np.isfinite(highest := float(solution.assignment.cost.max(initial=0))):
            yield Easing(solution.index, "limit", highest, raised=True)
