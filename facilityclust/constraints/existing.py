"""`existing` with `max_closures`: Σ open[j] ≥ kept, over the existing facilities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.mip import Term
from facilityclust.formulation.model import LevelModel
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class KeepExisting(Constraint):
    sites: Ints
    """The existing facilities, among the level's sites."""
    kept: int
    steers_assignment = False

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        closed = np.setdiff1d(self.sites, solution.facilities.site)
        allowed = len(self.sites) - self.kept
        if len(closed) > allowed:
            places = solution.subproblem.given.places.take(closed)
            yield Violation(
                "max_closures",
                solution.index,
                len(closed) - allowed,
                places,
                solution.assignment.row,
                allowed,
                len(closed),
            )

    def add_to(self, model: LevelModel) -> None:
        existing = np.isin(model.site, self.sites)
        model.program.require(1, Term(0, model.open[existing]), lower=self.kept)

    def waived(self, subproblem: Subproblem) -> Subproblem | None:
        """Only where a rule on sites may set them against each other, and no lock counts among them."""
        level = subproblem.level
        if not level.counts_sites or subproblem.origin is not None:
            return None
        return replace(subproblem, level=replace(level, max_closures=level.existing))

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        for violation in self.violations(solution):
            yield Easing(solution.index, "max_closures", violation.found, raised=True)
