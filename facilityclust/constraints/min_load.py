"""`min_load`: load[j] ≥ least × open[j], in every period."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.problem import LOAD_TOLERANCE
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats


@dataclass(frozen=True)
class MinLoad(Constraint):
    least: float

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        loads = _counted_loads(solution)
        under = np.where(loads < self.least * (1 - LOAD_TOLERANCE), self.least - loads, 0)
        if under.any():
            at_fault = np.flatnonzero(under.any(axis=0))
            places = solution.facilities.places.take(at_fault)
            rows = solution.rows_at(at_fault)
            amount = under.sum() / solution.subproblem.load_unit
            yield Violation("min_load", solution.index, amount, places, rows, self.least, loads.min())

    def add_to(self, model: LevelModel) -> None:
        each = np.arange(len(model.site))
        least = np.where(model.is_direct, 0, self.least / model.load_unit)
        for load, is_open in zip(model.loads, model.open_in, strict=False):
            model.program.require(len(each), load, Term(each, is_open, -least), lower=0, soft=True)

    def waived(self, subproblem: Subproblem) -> Subproblem:
        return replace(subproblem, level=replace(subproblem.level, min_load=0.0))

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        yield Easing(solution.index, "min_load", float(_counted_loads(solution).min()), raised=False)


def _counted_loads(solution: LevelSolution) -> Floats:
    """Infinite for a facility that is not open then, and for a plant."""
    return np.where(solution.is_open & ~solution.is_direct, solution.loads, np.inf)
