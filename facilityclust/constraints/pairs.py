"""A `Rule`'s barred pairs. Its level's cost is infinite for them, so only an assignment that is given can use one."""

from collections.abc import Iterator

import numpy as np

from facilityclust.cost.checked import members
from facilityclust.cost.restricted import allowed_pairs
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution


def barred_pairs(solution: LevelSolution) -> Iterator[Violation]:
    subproblem = solution.subproblem
    row, facility, _, _ = solution.assignment
    for rule in (rule for rule in subproblem.level.rules if rule.bars_pairs):
        barred = np.zeros(len(row), bool)
        for at, lines in enumerate(members(facility, len(solution.facilities))):
            if len(lines):
                site = solution.facilities.places.take(np.array([at]))
                barred[lines] = ~allowed_pairs([rule], site, subproblem.points.take(row[lines]))[0]
        if len(rows := np.unique(row[barred])):
            yield Violation(rule.name, solution.index, len(rows), subproblem.points.take(rows), rows, source=rule)
