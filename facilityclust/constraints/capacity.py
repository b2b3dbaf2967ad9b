"""`capacity`: load[j] ≤ capacity[j] × open[j], in every period."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.formulation.size_cuts import add_size_cuts
from facilityclust.model.problem import LOAD_TOLERANCE, fewest_holding
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Capacity(Constraint):
    capacity: Floats
    """Of each of the level's sites. The last entry serves a free position, whose site is -1."""

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        capacity = self.capacity[solution.facilities.site]
        over = np.where(solution.loads > capacity * (1 + LOAD_TOLERANCE), solution.loads - capacity, 0)
        if over.any():
            at_fault = np.flatnonzero(over.any(axis=0))
            places = solution.facilities.places.take(at_fault)
            rows = solution.rows_at(at_fault)
            period, worst = np.unravel_index(over.argmax(), over.shape)
            amount = over.sum() / solution.subproblem.load_unit
            when = solution.subproblem.period_name(int(period))
            found = solution.loads[period, worst]
            yield Violation("capacity", solution.index, amount, places, rows, capacity[worst], found, when)

    def add_to(self, model: LevelModel) -> None:
        candidate, site = model.sizes
        room = np.minimum(self.capacity[site] / model.load_unit, model.most_load[candidate])
        for load, is_open in zip(model.loads, model.open_as_in, strict=False):
            model.program.require(len(model.open), load, Term(candidate, is_open, -room), upper=0, soft=True)
        if model.program.elastic:
            return
        # Implied for whole facilities, but the relaxation would open a fraction of the last one.
        model.program.require(1, Term(0, model.open), lower=fewest_holding(np.sort(room)[::-1], model.least_load))
        if model.data.sizes is not None and isinstance(model, FirstLevel):
            add_size_cuts(model, room)

    def waived(self, subproblem: Subproblem) -> Subproblem:
        return replace(subproblem, level=replace(subproblem.level, capacity=np.inf, site_capacities=None))

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        in_column = solution.subproblem.level.site_capacities is not None and len(np.unique(self.capacity)) > 1
        highest = float(solution.loads.max())
        supply = solution.subproblem.level.supply
        yield Easing(solution.index, "capacity", highest, raised=True, in_column=in_column, supply=supply)
