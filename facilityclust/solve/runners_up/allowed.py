"""A site that the rules on sites keep out of a facility's place is no runner-up. One that breaks a promise is noted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from facilityclust.constraints.promise import KeepPromise
from facilityclust.network.solution import Levels, LevelSolution
from facilityclust.network.subproblem import Subproblem, nearest_assignment
from facilityclust.rules.count_table import CountTable
from facilityclust.runtime.arrays import Bools, Ints


def keeps_site_rules(solution: LevelSolution, facility: Ints, site: Ints) -> Bools:
    """For each swap of one of the facilities for one of the sites."""
    subproblem = solution.subproblem
    level = subproblem.level
    opened = solution.facilities.site
    existing = opened < level.existing
    keeps = ~(existing[facility] & (site >= level.existing) & (existing.sum() <= level.kept))
    if level.sizes:
        keeps &= subproblem.given.places.take(site).ids != solution.facilities.places.ids[facility]
    rules = [rule for rule in level.rules if rule.counts_sites]
    if not rules:
        return keeps
    from scipy.sparse import csc_array

    entering, column = np.unique(site, return_inverse=True)
    places = subproblem.given.places.take(np.append(opened, entering))
    for rule in rules:
        table = CountTable.of(rule, places)
        sums = table.sums((np.arange(len(places)) < len(opened)).astype(float))
        matrix = csc_array((table.factor, (table.row, table.site)), shape=(len(sums), len(places)))
        changes = (matrix[:, len(opened) + column] - matrix[:, facility]).tocoo()
        after = table._replace(least=table.least[changes.row], most=table.most[changes.row])
        keeps[changes.col[after.excesses(sums[changes.row] + changes.data) != 0]] = False
    return keeps


def broken_promises(
    subproblems: Sequence[Subproblem], levels: Levels, facility: Ints, site: Ints, pairs: float
) -> Iterator[str]:
    """For each swap, a note. Each row is tried at its best facility in the promise's own cost."""
    first = subproblems[0]
    opened = levels[0].facilities.site
    affordable = pairs // (len(first.points) * (1 if first.cost.norm else len(opened)))
    rules = [KeepPromise.of(promise, first) for promise in first.level.promises]
    for turn, (leaving, entering) in enumerate(zip(facility, site, strict=True)):
        if turn >= affordable:
            yield "the promises were not checked"
            continue
        facilities = first.given.take(np.append(np.delete(opened, leaving), entering))
        names = []
        for rule in rules:
            own = replace(first, cost=rule.cost) if rule.steers_assignment else first
            if any(rule.violations(LevelSolution(first, facilities, nearest_assignment(own, facilities, None)))):
                names.append(f"'{rule.promise.name}'")
        yield f"it breaks the promise {' and '.join(names)}" if names else ""
