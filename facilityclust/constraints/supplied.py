"""In a chain, the load of each product and period has a hub that is open then, within the hub level's `limit`.

A facility that carries nothing still needs a hub in reach, but no plant.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.linked import Linked
from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.assignment import Assignment
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.lanes import cheapest_lines
from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import sums_by


@dataclass(frozen=True)
class Supplied(Linked):
    by_plants: bool

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        subproblem = solution.subproblem
        for violation in super().violations(self._needed(solution)):
            below = np.unique(violation.rows // subproblem.kinds, return_index=True)[1]
            among = violation.among // subproblem.kinds
            yield replace(violation, places=violation.places.take(below), among=among)

    def add_to(self, model: LevelModel) -> None:
        super().add_to(model)
        if self.by_plants:
            return
        below = model.below_level
        hub, point, cost = model.pairs
        near = cost <= self.limit
        site, hub = np.unique([point[near] // model.kinds, hub[near]], axis=1)
        needs = Term(np.arange(len(below.open)), below.open, ~below.is_direct).times(-1.0)
        model.program.require(len(below.open), Term(site, model.open[hub]), needs, lower=0, soft=True)

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        return super().relaxations(self._needed(solution))

    def _needed(self, solution: LevelSolution) -> LevelSolution:
        """With only the lines that have load, and the cheapest of each facility that has none."""
        subproblem = solution.subproblem
        row, _, _, cost = solution.assignment
        load = subproblem.points.loads[row]
        below = row // subproblem.kinds
        needed = load > 0
        if not self.by_plants:
            idle = (sums_by(below, load) == 0) & ~subproblem.direct_below
            needed[cheapest_lines(below, cost)[idle]] = True
        return replace(solution, assignment=Assignment._make(each[needed] for each in solution.assignment))
