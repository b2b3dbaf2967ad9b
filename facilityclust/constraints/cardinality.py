"""`k`: fewest ≤ Σ_j open[j] ≤ most, in every stage."""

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


@dataclass(frozen=True)
class Cardinality(Constraint):
    fewest: int
    most: float
    steers_assignment = False
    on_sites_alone = True

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        counts = _counts(solution)
        nearest = np.clip(counts, self.fewest, self.most)
        off = np.abs(counts - nearest)
        if off.any():
            stage = int(off.argmax())
            places = solution.facilities.places
            rows = solution.assignment.row
            when = solution.subproblem.period_name(stage) if len(counts) > 1 else None
            yield Violation("k", solution.index, off.sum(), places, rows, nearest[stage], counts[stage], when)

    def add_to(self, model: LevelModel) -> None:
        for is_open in model.open_in[model.stages]:
            model.program.require(1, Term(0, is_open[~model.is_direct]), lower=self.fewest, upper=self.most)

    def waived(self, subproblem: Subproblem) -> Subproblem | None:
        """The nearest k that keeps the other rules, whatever the fixed costs. Few rules ask for a lower one."""
        level = subproblem.level
        if level.k_max is None or level.supply:
            return None
        fewest = max(level.kept, 1) if level.min_load or level.counts_sites else level.k_min
        free = replace(level.unpriced(), k_min=fewest, k_max=None, target=level.share_needed or None)
        if level.objective == "coverage" and not level.share_needed:
            free = replace(free, k_max=level.k_max)
        return replace(subproblem, level=free, preferred_k=level.k_max)

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        k = int(_counts(solution).max())
        if not self.fewest <= k <= self.most:
            yield Easing(solution.index, "k", k, raised=k > self.most)


def _counts(solution: LevelSolution) -> Ints:
    return solution.is_open[:, ~solution.is_direct].sum(axis=1)
