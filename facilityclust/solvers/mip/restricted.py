"""The formulation on some of the candidates and pairs, and the plan that a solution of it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints import takes_nearest
from facilityclust.formulation.data import NOISE, Pairs, Points
from facilityclust.formulation.mip import Matrix
from facilityclust.formulation.model import Formulation
from facilityclust.model.assignment import Assignment
from facilityclust.model.service_level import SLACK
from facilityclust.network.lanes import with_every_link
from facilityclust.network.solution import LevelSolution, subproblem_above
from facilityclust.objectives.objective import LinearObjective
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
from facilityclust.scoring.evaluator import evaluate
from facilityclust.solvers.mip.choices import LevelChoice, hosts_of, level_data, points_of
from facilityclust.solvers.mip.discrete import DiscretePlan, DiscreteProblem
from facilityclust.solvers.mip.groups import RowGroups
from facilityclust.solvers.mip.params import SEARCH


@dataclass(frozen=True, eq=False)
class Restriction:
    offers: Sequence[LevelChoice]
    optional: Bools
    """The rows that may be left without a facility."""
    split: bool = False
    """Whether single sourcing is relaxed at the first level, so that only the choice of sites is a plan."""
    used: Bools | None = None
    """The first level's pairs that the incumbent has, in the shape of its offer."""
    coarse: bool = True
    """Whether split rows that have a choice may be merged too."""
    only_bounds: bool = False
    """Whether it is stated for its linear relaxation alone."""
    hops: int = 0
    """Between the sites on offer, if that is all of them. Each weighs on the program as a pair does."""

    @property
    def size(self) -> int:
        return sum(int(offer.pairs.sum()) for offer in self.offers) + self.hops

    @property
    def free_rows(self) -> int:
        return int((self.offers[0].pairs.sum(axis=0) > 1).sum())


Held = Sequence[tuple[LinearObjective, float]]
"""The objectives that come first, each with the value that it may not pass."""


@dataclass(frozen=True)
class Goal:
    objective: LinearObjective | None
    """None asks only for a plan that keeps the rules."""
    held: Held = ()
    elastic: bool = False
    """Whether rules may be broken, and as little as possible is what is wanted."""

    def value(self, incumbent: DiscretePlan) -> float:
        """What a plan must be under to beat this one."""
        if self.elastic:
            return incumbent.score.violation
        if self.objective is None or not incumbent.network.feasible:
            return np.inf
        return self.objective.value(incumbent.network.levels)


class RestrictedModel:
    def __init__(self, problem: DiscreteProblem, restriction: Restriction, goal: Goal, *, merge: bool = False) -> None:
        """To `merge` rows makes a large program smaller, but its optimum then bounds nothing."""
        self.problem = problem
        self.offers = restriction.offers
        demand = problem.levels[0].subproblem.points
        points = points_of(problem, restriction.optional)
        levels = [
            level_data(problem, self.offers, index, restriction.split, goal.elastic)
            for index in range(len(self.offers))
        ]
        self.row_pairs = levels[0].pairs
        self.groups = None
        lumpy = _lumpy(problem) if restriction.split else np.zeros(len(demand), bool)
        levels[0] = replace(levels[0], whole=lumpy[self.row_pairs.point], only_bounds=restriction.only_bounds)
        if merge and len(demand) > SEARCH.whole_rows:
            self.groups = self._groups(points, restriction, lumpy)
            points = self.groups.points
            usable = self.groups.of_pairs(np.broadcast_to(levels[0].usable, len(self.row_pairs.site)))
            whole = self.groups.of_pairs(lumpy[self.row_pairs.point])
            levels[0] = replace(levels[0], pairs=self.groups.pairs, usable=usable, whole=whole)
        self.model = model = Formulation(points, levels, elastic=goal.elastic)
        for level, variables in zip(problem.levels, model.levels, strict=True):
            variables.serve  # noqa: B018 - a plan needs its assignment, whether or not a rule asks for it
            for constraint in level.constraints:
                constraint.add_to(variables)
        for objective, value in goal.held:
            terms = objective.expression(model)
            unit = max((float(np.abs(term.factor).max(initial=0)) for term in terms), default=0) or 1
            most = value + SLACK * abs(value)
            model.program.require(1, *(term.times(1 / unit) for term in terms), upper=most / unit)
        if goal.elastic:
            self.matrix: Matrix = model.program.minimising(model.program.slack)
        else:
            self.matrix = model.program.minimising(goal.objective.expression(model) if goal.objective else [])

    @property
    def work(self) -> float:
        return SEARCH.work_per_program + SEARCH.work_per_entry * self.matrix.rows.nnz

    def plan(self, values: Floats) -> DiscretePlan:
        levels: list[LevelSolution] = []
        opened: list[Ints] = []
        below = np.arange(len(self.problem.hopeless))
        for level, variables, offer in zip(self.problem.levels, self.model.levels, self.offers, strict=True):
            chosen = np.flatnonzero(values[variables.open] > 0.5)
            subproblem = subproblem_above(level.subproblem, levels)
            pairs = variables.pairs if levels else self.row_pairs
            shares = variables.shares(values) if levels else self.row_shares(values)
            kinds = subproblem.kinds
            points = (below[:, None] * kinds + np.arange(kinds)).ravel()
            assignment = _assignment(pairs, shares, chosen, points, subproblem.level.split)
            if not levels:
                assignment = self._named(assignment, level.costs[offer.sites[chosen]])
            if subproblem.level.below:
                facilities = subproblem.given.take(np.searchsorted(opened[-1], hosts_of(level, offer)[chosen]))
            elif level.sizes:
                facilities = subproblem.given.take(variables.sizes.site[values[variables.open_as] > 0.5])
            else:
                facilities = level.sites.take(offer.sites[chosen])
            if offer.relays is not None:
                relays = offer.relays[values[variables.relay] > 0.5]
                facilities = replace(facilities, relays=subproblem.relay_sites.needed(facilities.site, relays))
            if variables.points.staged:
                facilities = replace(facilities, open_in=values[variables.open_in[:, chosen]].T > 0.5)
            if levels and subproblem.level.in_chain:
                levels.append(with_every_link(subproblem, facilities, assignment))
            else:
                levels.append(LevelSolution(subproblem, facilities, assignment))
            opened.append(offer.sites[chosen])
            below = chosen
        return DiscretePlan(evaluate(levels, self.problem.extra), tuple(opened))

    @property
    def row_variables(self) -> Ints:
        """The `serve` of each of `row_pairs`."""
        serve = self.model.first.serve
        return serve if self.groups is None else serve[self.groups.merged_pair]

    def row_shares(self, values: Floats) -> Floats:
        """For each of `row_pairs`."""
        shares = self.model.first.shares(values)
        return shares if self.groups is None else shares[self.groups.merged_pair]

    def _groups(self, points: Points, restriction: Restriction, lumpy: Bools) -> RowGroups:
        level = self.problem.levels[0]
        offer = self.offers[0]
        site, row, cost = self.row_pairs
        costs = np.where(offer.pairs, level.costs[offer.sites], np.inf)
        limit = level.subproblem.level.limit
        allowed = level.allowed[offer.sites[site], row]
        traits = [allowed, cost <= (np.inf if limit is None else limit), cost == costs.min(axis=0)[row]]
        if restriction.used is not None:
            traits.append(restriction.used[site, row])
        kind = np.packbits(traits, axis=0, bitorder="little")[0].astype(np.int64)
        # Rows that may be left out are counted, and so is each that breaks a rule.
        plain = np.bincount(row[~allowed], minlength=len(points.weight)) == 0
        if not self.problem.covers:
            plain &= ~restriction.optional
        choiceless = (offer.pairs.sum(axis=0) <= 1) & ~restriction.optional
        keys = [each for rule in level.constraints if (each := rule.row_keys(offer.sites, offer.pairs)) is not None]
        mergeable = choiceless | (restriction.split and restriction.coarse)
        return RowGroups.of(points, self.row_pairs, kind, plain & mergeable & ~lumpy, keys)

    def _named(self, assignment: Assignment, costs: Floats) -> Assignment:
        """Each row at its cheapest facility where that is best; and under coverage, each row beyond the limit."""
        level = self.problem.levels[0].subproblem.level
        row, facility, share, cost = assignment
        least = costs.min(axis=0)[row]
        if takes_nearest(self.problem.subproblems):
            moves = np.isfinite(least)
        elif level.objective == "coverage" and level.limit is not None:
            moves = np.isfinite(least) & (least > level.limit)
        else:
            return assignment
        cheapest = costs.argmin(axis=0)[row]
        return Assignment(row, np.where(moves, cheapest, facility), share, np.where(moves, least, cost))


def _lumpy(problem: DiscreteProblem) -> Bools:
    """The rows that stay whole where the others are split, since sites chosen for a part of one may not hold it."""
    first = problem.levels[0].subproblem
    loads = first.points.loads
    if first.level.split or not first.level.sizes:
        return np.zeros(len(loads), bool)
    lightest = np.sort(loads)[-SEARCH.lumpy_rows :][0]
    return (loads > lightest) & (loads > SEARCH.lumpy_share * first.level.offered_capacities.min())


def _assignment(pairs: Pairs, shares: Floats, chosen: Ints, points: Ints, split: bool) -> Assignment:
    """Of these points to the chosen sites, both numbered afresh."""
    site, point, cost = pairs
    used = (shares > NOISE) & np.isin(site, chosen) & np.isin(point, points)
    row = np.searchsorted(points, point[used])
    left = 1 - sums_by(row, shares[used], len(points))
    unserved = np.flatnonzero(left > 10 * NOISE)
    row = np.append(row, unserved)
    facility = np.append(np.searchsorted(chosen, site[used]), np.full(len(unserved), -1))
    share = np.append(shares[used], left[unserved])
    cost = np.append(cost[used], np.full(len(unserved), np.inf))
    order = np.lexsort((-share, row))
    if split:
        share = share / sums_by(row, share)[row]
    else:
        order = order[np.diff(row[order], prepend=-1) != 0]
        share = np.ones(len(row))
    return Assignment(row[order], facility[order], share[order], cost[order])
