"""From candidates to anywhere: free facilities move to the best places for their rows, under any rules."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.cost.derived import AsSite
from facilityclust.cost.restricted import unrestricted
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.problem import SIZE
from facilityclust.network.lanes import costed
from facilityclust.network.legs import Onward
from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.scoring.evaluator import Network, by_score, evaluate
from facilityclust.siting.aim import TOTAL, Aim
from facilityclust.siting.anywhere import repositioned
from facilityclust.siting.locate import located_once
from facilityclust.solvers.multilevel.routing import Hierarchy
from facilityclust.solvers.tuned import for_tuned_solvers


class MoveParams(NamedTuple):
    precision: float = 1e-6
    """Of a position, as a share of its cluster's radius. The cost near a best position is flat, so this is ample."""
    halvings: int = 6
    """A facility that moves alone finds how far the rules let it go to within two per cent of the way."""
    single_pairs: float = 2e6
    """The most rows × facilities at which each is tried alone, since every try evaluates the whole plan."""


MOVES = MoveParams()


def relocated(hierarchy: Hierarchy, network: Network) -> Network:
    """Level by level, with every assignment kept, so that no load changes. A move that does not help is undone."""
    free = [index for index, each in enumerate(hierarchy.subproblems) if each.level.stands_anywhere]
    if any(each.level.sites_move for each in hierarchy.subproblems[1:]):
        # A hub that starts on a facility holds it there, unless the two move together.
        together = network
        for index in free:
            together = _with_places(hierarchy, together, index, _best_places(hierarchy, together, index, None))
        network = min(network, together, key=by_score)
    for index in free:
        network = _level_moved(hierarchy, network, index)
    return network


def _level_moved(hierarchy: Hierarchy, network: Network, index: int) -> Network:
    solution = network.levels[index]
    onward = hierarchy.onward(index, [each.places for each in network.facilities])
    best = _best_places(hierarchy, network, index, onward)
    together = _with_places(hierarchy, network, index, best)
    affordable = len(solution.subproblem.points) * len(best) <= MOVES.single_pairs
    if together.feasible or not (network.feasible and affordable and solution.subproblem.level.needs_general_solver):
        return min(network, together, key=by_score)
    for at in np.flatnonzero((best.space != solution.facilities.places.space).any(axis=1)):
        network = _moved_alone(hierarchy, network, index, int(at), best.space[at])
    return network


def _moved_alone(hierarchy: Hierarchy, network: Network, index: int, at: int, goal: Floats) -> Network:
    """With one facility as far toward its best place as the rules allow, by bisection."""
    solution = network.levels[index]
    places = solution.facilities.places
    land = solution.subproblem.level.land
    way = 0.0
    for halving in range(MOVES.halvings + 1):
        tried = way + 2.0**-halving
        there = Places.in_space((places.space[at] + tried * (goal - places.space[at]))[None], places.earth)
        x, y = land.snapped(there.x, there.y) if land else (there.x, there.y)
        found = _with_places(hierarchy, network, index, repositioned(places, np.array([at]), x, y))
        if found.score < network.score:
            network = found
            way = tried
        if way == 1:
            break
    return network


def _best_places(hierarchy: Hierarchy, network: Network, index: int, onward: Onward | None) -> Places:
    """Of a level's facilities, each for its own rows. Only a limit is heeded."""
    solution = network.levels[index]
    level = solution.subproblem.level
    row, _, share, cost = solution.assignment
    points = solution.subproblem.points
    parts = solution.subproblem.on(points.take(row).weighted(solution.weight, points.loads[row] * share))
    eased = for_tuned_solvers(parts).level
    places = solution.facilities.places
    for moving, own_cost in _movers(solution):
        priced = hierarchy.priced(replace(parts, cost=own_cost), onward)
        aim = TOTAL
        if level.objective == "worst":
            aim = Aim(solution.weight > 0)
        elif eased.limit is not None and priced.level.limit is not None:
            needed = (solution.weight > 0) & (eased.share_needed == 1)
            aim = Aim(needed | (cost <= eased.limit), priced.level.limit)
        free = Facilities(places, np.where(moving, -1, solution.facilities.site.clip(min=0))).beside()
        anywhere = replace(priced, level=replace(priced.level, anywhere=True))
        found = located_once(anywhere, free, solution.carrier, aim, MOVES.precision).places
        places = replace(places, x=found.x, y=found.y)
    return places


def _movers(solution: LevelSolution) -> Iterator[tuple[Bools, Cost]]:
    """The facilities that may move, in sets that have one cost from any position."""
    level = solution.subproblem.level
    facilities = solution.facilities
    cost = unrestricted(solution.subproblem.cost)
    free = facilities.site >= level.existing if level.sites_move else facilities.site < 0
    free &= ~solution.is_direct
    if level.anywhere or cost.norm is not None:
        yield free, cost
        return
    size = facilities.places[SIZE] if level.sizes else np.zeros(len(free))
    for each in np.unique(size[free]):
        moving = free & (size == each)
        yield moving, Cost(AsSite(cost, facilities.places.take(moving)), facilities.places.earth)


def _with_places(hierarchy: Hierarchy, network: Network, index: int, places: Places) -> Network:
    levels = list(network.levels[:index])
    for old in network.levels[index:]:
        subproblem = hierarchy.above(levels)
        own = replace(old.facilities, places=places) if old.index == index else old.facilities
        if subproblem.level.below:
            own = replace(subproblem.given.take(own.site), open_in=own.open_in)
        levels.append(replace(costed(subproblem, own, old.assignment), capacity_dual=old.capacity_dual))
    return evaluate(levels)
