"""`k`: fewest ≤ Σ_j open[j] ≤ most."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.mip import Term
from facilityclust.formulation.model import LevelModel
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem


@dataclass(frozen=True)
class Cardinality(Constraint):
    fewest: int
    most: float
    steers_assignment = False

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        k = len(solution.facilities)
        nearest = min(max(k, self.fewest), self.most)
        if k != nearest:
            yield Violation(
                "k", solution.index, abs(k - nearest), solution.facilities.places, solution.assignment.row, nearest, k
            )

    def add_to(self, model: LevelModel) -> None:
        model.program.require(1, Term(0, model.open), lower=self.fewest, upper=self.most)

    def waived(self, subproblem: Subproblem) -> Subproblem | None:
        """The nearest k that keeps the other rules, whatever the fixed costs. Few rules ask for a lower one."""
        level = subproblem.level
        if level.k_max is None:
            return None
        fewest = max(level.kept, 1) if level.min_load or level.counts_sites else level.k_min
        free = replace(
            level, k_min=fewest, k_max=None, fixed_cost=0.0, site_costs=None, target=level.share_needed or None
        )
        if level.objective == "coverage" and not level.share_needed:
            free = replace(free, k_max=level.k_max)
        return replace(subproblem, level=free, preferred_k=level.k_max)

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        k = len(solution.facilities)
        if not self.fewest <= k <= self.most:
            yield Easing(solution.index, "k", k, raised=k > self.most)
