"""A plan's score and its violations, from its assignment alone, whichever solver made it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facilityclust.constraints import constraints_of
from facilityclust.constraints.constraint import Constraint
from facilityclust.model.facilities import Facilities
from facilityclust.model.score import Score
from facilityclust.model.violation import Violation
from facilityclust.network.solution import Levels, LevelSolution, subproblem_above
from facilityclust.network.subproblem import Subproblem, nearest_assignment, question_of
from facilityclust.objectives import objectives_of, stated_field, stated_objective
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.watch import found


@dataclass(frozen=True, eq=False)
class Network:
    """A plan for every level, evaluated."""

    levels: tuple[LevelSolution, ...]
    score: Score
    violations: tuple[Violation, ...]

    @property
    def feasible(self) -> bool:
        return not self.violations

    @property
    def k(self) -> int:
        return self.levels[0].k

    @cached_property
    def value(self) -> float:
        """By the scenario's objective, as the plan reports it."""
        if self.levels[0].subproblem.level.objective == "total":
            return getattr(self.score, stated_field(self.subproblems))
        return abs(stated_objective(self.subproblems).value(self.levels))

    @property
    def subproblems(self) -> list[Subproblem]:
        return [level.subproblem for level in self.levels]

    @property
    def facilities(self) -> list[Facilities]:
        return [level.facilities for level in self.levels]

    @property
    def capacity_duals(self) -> list[Floats]:
        return [
            np.zeros(len(level.facilities)) if level.capacity_dual is None else level.capacity_dual
            for level in self.levels
        ]


def evaluate(levels: Levels, extra: Sequence[Constraint] = ()) -> Network:
    """Each level is held to the rules of its own subproblem, and the first to any `extra` ones too."""
    violations = [violation for constraint in extra for violation in constraint.violations(levels[0])]
    violations += [violation for level in levels for violation in violations_of(level)]
    objectives = objectives_of([level.subproblem for level in levels])
    values = {field: objective.value(levels) for field, objective in objectives.items()}
    broken = float(sum(violation.amount for violation in violations))
    return Network(tuple(levels), Score(broken)._replace(**values), tuple(violations))  # type: ignore[arg-type]


def evaluate_nearest(subproblem: Subproblem, facilities: Facilities, labels: Ints | None = None) -> Network:
    """One level, with each row at the facility that its label names, or else at its cheapest."""
    return evaluate([LevelSolution(subproblem, facilities, nearest_assignment(subproblem, facilities, labels))])


def evaluate_under(subproblems: Sequence[Subproblem], plan: Network) -> Network:
    """The same plan, judged by other rules."""
    levels: list[LevelSolution] = []
    for subproblem, level in zip(subproblems, plan.levels, strict=True):
        levels.append(replace(level, subproblem=subproblem_above(subproblem, levels)))
    return evaluate(levels)


def report(network: Network, bound: float | None = None) -> None:
    """To the caller, if it follows the search for this very problem."""
    if network.feasible:
        found(question_of(network.subproblems), network.score, network.value, bound)


def violations_of(level: LevelSolution) -> list[Violation]:
    found = [violation for constraint in constraints_of(level.subproblem) for violation in constraint.violations(level)]
    return [replace(each, supply=True) for each in found] if level.subproblem.level.supply else found


def by_score(network: Network) -> Score:
    """The key for `min` and `sorted`."""
    return network.score
