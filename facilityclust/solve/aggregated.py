"""A reduction: the general solver on aggregated demand, for rules that no tuned solver knows.

Each plan is checked on all the rows. A promise that it misses there is raised by somewhat more, for the next round.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.constraints.promise import KeepPromise
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.model.promise import Promise
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network, by_score, report
from facilityclust.solvers.aggregation import AGGREGATION, RowGeneration
from facilityclust.solvers.mip.solver import Searched
from facilityclust.solvers.multilevel.routing import Hierarchy


class AggregatedParams(NamedTuple):
    rows: int = 1500
    rows_each: int = 10
    """The demand is aggregated to so many rows, or so many for each facility."""
    coarse_rows: int = 300
    coarse_rows_each: int = 5
    """The same for a first search under loads, which is then small enough for its relaxation to be solved."""
    least_margin: float = 1e-3
    """A target is raised by this much more, so that a near miss is not repeated."""
    later_share: float = 0.3
    """Of the budget, for each round after the first. It only repairs."""


AGGREGATED = AggregatedParams()


def coarse(subproblem: Subproblem) -> Subproblem:
    """For a level with loads."""
    level = subproblem.level
    load = float(subproblem.points.loads.sum()) / max(len(subproblem.periods), 1)
    k = max(level.k_min, level.fewest_to_hold(load) or 0)
    count = max(AGGREGATED.coarse_rows, AGGREGATED.coarse_rows_each * k)
    return _on_cells(subproblem, level, summarise(subproblem.points, count, real=True).points)


def _on_cells(subproblem: Subproblem, level: Level, cells: Places) -> Subproblem:
    """A cell is many rows, so it may be split."""
    return replace(subproblem, level=replace(level, split=level.loaded), points=cells, aggregated=True)


def search_aggregated(
    whole: Hierarchy, start: Searched, budget: Budget, search: Callable[[Hierarchy, Searched, Budget], Searched]
) -> Searched:
    first, *hubs = whole.subproblems
    count = max(AGGREGATED.rows, AGGREGATED.rows_each * start.network.k)
    aggregated = summarise(first.points, count, real=True).points
    generation = RowGeneration(first)
    asked = first.level
    best = latest = start.network
    for turn in range(AGGREGATION.rounds):
        few = _on_cells(first, asked, generation.with_violated(aggregated))
        hierarchy = Hierarchy([few, *hubs], whole.rng)
        part = budget.extra(AGGREGATED.later_share) if turn else budget
        found = search(hierarchy, Searched(hierarchy.routed(latest.facilities, part), {}), part).network
        latest = whole.balanced(found.facilities, part)
        report(latest)
        best = min(best, latest, key=by_score)
        if latest.feasible or not found.feasible or budget.interrupted.is_set():
            break
        asked = replace(asked, promises=tuple(_raised(each, latest, generation) for each in asked.promises))
        if asked.limit is not None and asked.share_needed == 1:
            _add_missed(generation, latest.levels[0], latest.levels[0].assignment.cost > asked.limit)
    return start.improved_to(best)


def _raised(asked: Promise, plan: Network, generation: RowGeneration) -> Promise:
    """A promise to every row cannot be raised, so the rows that it missed are added."""
    first = plan.levels[0]
    promise = next(each for each in first.subproblem.level.promises if each.key == asked.key)
    rule = KeepPromise.of(promise, first.subproblem)
    miss = promise.target - rule.share(first)
    if miss <= 0 or not rule.assigned:
        return asked
    target = min(asked.target + AGGREGATION.overshoot * miss + AGGREGATED.least_margin, 1)
    if target == 1:
        _add_missed(generation, first, rule.paid(first).beyond(promise.limit))
    return replace(asked, target=target)


def _add_missed(generation: RowGeneration, solution: LevelSolution, lines: Bools) -> None:
    row, _, _, cost = solution.assignment
    paid = np.full(len(solution.subproblem.points), -1.0)
    paid[row[lines]] = cost[lines]
    generation.add_violated(paid, -1.0, len(solution.facilities))
