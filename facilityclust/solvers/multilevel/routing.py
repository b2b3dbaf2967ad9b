"""The load routed up through given facilities, each level by the whole cost from there to the top."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.cost.checked import BLOCK, Cost, as_sites
from facilityclust.cost.derived import Remembered
from facilityclust.cost.restricted import unrestricted, with_model
from facilityclust.model.assignment import Assignment
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.legs import Onward, Priced, paid_loads
from facilityclust.network.solution import Levels, LevelSolution, subproblem_above
from facilityclust.network.subproblem import Subproblem, nearest_assignment
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import chunks
from facilityclust.scoring.evaluator import Network, by_score, evaluate
from facilityclust.solvers.capacitated.solver import assign_within_loads
from facilityclust.solvers.chain.routing import route
from facilityclust.solvers.median.candidates import KEPT_PAIRS
from facilityclust.solvers.multilevel.nearby import Nearby
from facilityclust.solvers.multilevel.params import ROUTING
from facilityclust.solvers.tuned import for_tuned_solvers


class Hierarchy:
    """The subproblems of all levels. Those above the first get their points from the plan below them."""

    def __init__(self, subproblems: Sequence[Subproblem], rng: np.random.Generator | None = None) -> None:
        self.subproblems = list(subproblems)
        self.rng = rng or np.random.default_rng(0)
        self.objective = subproblems[0].level.objective

    def on(self, points: Places) -> "Hierarchy":
        """For other demand, such as aggregated points."""
        return Hierarchy(remembering([self.subproblems[0].on(points), *self.subproblems[1:]]), self.rng)

    def above(self, levels: Levels) -> Subproblem:
        """The subproblem of the next level up."""
        return subproblem_above(self.subproblems[len(levels)], levels)

    def under(self, levels: Levels) -> list[LevelSolution]:
        """The same levels, each with its subproblem of this hierarchy."""
        own: list[LevelSolution] = []
        for solution in levels:
            own.append(replace(solution, subproblem=self.above(own)))
        return own

    def onward(self, index: int, hubs: Sequence[Places | None], duals: Sequence[Floats] | None = None) -> Onward | None:
        """What the sites of a level pay for the hubs above. A level with None costs nothing, nor any above it."""
        onward = None
        for above in range(len(self.subproblems) - 1, index, -1):
            places = hubs[above]
            if places is None:
                onward = None
                continue
            prices = np.zeros(len(places)) if onward is None else onward(places)
            if duals is not None and len(duals[above]) == len(places):
                prices = prices + np.maximum(duals[above], 0)
            subproblem = self.subproblems[above]
            onward = Onward(subproblem.cost, places, prices, subproblem.level.rate, subproblem.level.limit)
        return onward

    def priced(self, subproblem: Subproblem, onward: Onward | None) -> Subproblem:
        """One level as a problem of its own: its cost carries the onward legs, and its capacity fits the hubs."""
        subproblem = for_tuned_solvers(subproblem)
        points = subproblem.points
        level = self._fitted(subproblem).level
        if onward is None and not points.level:
            return subproblem if level is subproblem.level else replace(subproblem, level=level)
        worth = beyond = 0.0
        limit = None
        if onward is not None and (points.level or self.objective == "total"):
            worth = 1 / level.rate / max(len(subproblem.periods), 1)
            limit = level.limit
        if onward is not None and limit is not None:
            sites = as_sites(points) if level.anywhere else subproblem.given.places
            prices = onward(sites.take(np.arange(0, len(sites), 1 + len(sites) // ROUTING.price_samples)))
            dearest = limit + worth * paid_loads(points).max() * prices.max(initial=0, where=np.isfinite(prices))
            beyond = ROUTING.barrier * dearest or 1.0
            level = replace(level, limit=beyond / 2)
        model = Priced(subproblem.cost, onward, worth, limit, beyond)
        cost = Nearby(model, points.earth) if Nearby.suits(model) else Cost(model, points.earth)
        return replace(subproblem, level=level, cost=cost)

    def routed_level(
        self, subproblem: Subproblem, facilities: Facilities, onward: Onward | None, budget: Budget
    ) -> LevelSolution:
        priced = self.priced(subproblem, onward)
        dual = None
        if priced.level.loaded:
            result = assign_within_loads(priced, facilities, budget, self.rng)
            assert result.assignment is not None and result.capacity_dual is not None
            assignment = result.assignment
            dual = result.capacity_dual * subproblem.level.rate
        else:
            assignment = nearest_assignment(priced, facilities, None)
            if onward is not None and self.objective == "total":
                _route_weightless(subproblem, facilities, onward, assignment)
        budget.spend(ROUTING.work_per_pair * len(subproblem.points) * len(facilities) + ROUTING.work_per_level)
        return replace(LevelSolution.costed(subproblem, facilities, assignment), capacity_dual=dual)

    def routed(
        self, facilities: Sequence[Facilities], budget: Budget, duals: Sequence[Floats] | None = None
    ) -> Network:
        if self.subproblems[0].level.in_chain:
            return route(self.subproblems, facilities, budget)
        levels: list[LevelSolution] = []
        hubs = [each.places for each in facilities]
        for index, own in enumerate(facilities):
            levels.append(self.routed_level(self.above(levels), own, self.onward(index, hubs, duals), budget))
        return evaluate(levels)

    def balanced(self, facilities: Sequence[Facilities], budget: Budget) -> Network:
        """As `routed`, with scarce room at the hubs priced by the running mean of their duals."""
        best = self.routed(facilities, budget)
        duals = best.capacity_duals
        scarce = any(subproblem.level.loaded for subproblem in self.subproblems[1:])
        scarce = scarce and not self.subproblems[0].level.in_chain
        for turn in range(ROUTING.dual_rounds if scarce else 0):
            found = self.routed(facilities, budget, duals)
            duals = [old + (new - old) / (turn + 2) for old, new in zip(duals, found.capacity_duals, strict=True)]
            best = min(best, found, key=by_score)
        return best

    def _fitted(self, subproblem: Subproblem) -> Subproblem:
        """What goes whole to one hub is no more than the largest of them holds."""
        level = subproblem.level
        most = np.inf
        for above in self.subproblems[subproblem.points.level + 1 :]:
            if above.level.split:
                break
            most = min(most, above.level.offered_capacities.max())
        if most >= level.offered_capacities.max():
            return subproblem
        own = None if level.site_capacities is None else np.minimum(level.site_capacities, most)
        return replace(subproblem, level=replace(level, capacity=min(level.capacity, most), site_capacities=own))


def _route_weightless(subproblem: Subproblem, facilities: Facilities, onward: Onward, assignment: Assignment) -> None:
    """A row with a load but no weight pays only for the legs above, which a cost per unit of weight cannot show."""
    points = subproblem.points
    rows = np.flatnonzero((points.weight == 0) & (points.loads > 0) & (assignment.facility >= 0))
    for part in chunks(len(rows), BLOCK // len(facilities)):
        costs = subproblem.cost.matrix(facilities.places, points.take(rows[part]))
        prices = np.where(np.isfinite(costs), onward(facilities.places)[:, None], np.inf)
        assignment.facility[rows[part]] = np.lexsort((costs, prices), axis=0)[0]


def remembering(subproblems: Sequence[Subproblem]) -> list[Subproblem]:
    """With a plugin's costs at the first level computed once, for the many searches of that level."""
    first, *hubs = subproblems
    cost = unrestricted(first.cost)
    dear = cost.norm is None and not isinstance(cost.model, Remembered)
    if dear and not first.level.stands_anywhere and len(first.given) * len(first.points) <= KEPT_PAIRS:
        model = Remembered(cost, first.given.places, first.points)
        first = replace(first, cost=with_model(first.cost, model, first.points.earth))
    return [first, *hubs]
