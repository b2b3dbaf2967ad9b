"""`existing` with `max_closures`: Σ open[j] ≥ kept, over the existing facilities, in every stage."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Term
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
    on_sites_alone = True

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        closed = np.setdiff1d(self.sites, solution.facilities.site[solution.is_open.all(axis=0)])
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
        # One that a lock keeps may be new, and is open throughout only if it is in the first stage.
        today = np.broadcast_to(model.data.stands_today, len(existing))
        throughout = np.where(today, model.open_in[-1], model.open_in[0])
        model.program.require(1, Term(0, throughout[existing]), lower=self.kept)

    def waived(self, subproblem: Subproblem) -> Subproblem | None:
        """Only where a rule on sites may set them against each other, and no lock counts among them."""
        level = subproblem.level
        if not level.counts_sites or subproblem.origin is not None:
            return None
        return replace(subproblem, level=replace(level, max_closures=level.existing))

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        for violation in self.violations(solution):
            yield Easing(solution.index, "max_closures", violation.found, raised=True)
