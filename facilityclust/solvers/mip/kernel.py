"""The linear relaxation of the whole problem, and the kernel of sites and pairs that its reduced costs leave."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.relaxation import Relaxation
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.mip.choices import LevelChoice
from facilityclust.solvers.mip.discrete import DiscretePlan, DiscreteProblem
from facilityclust.solvers.mip.neighbourhoods import Guide, Neighbourhoods, cheapest, used_pairs, whole, with_loads
from facilityclust.solvers.mip.params import NEIGHBOURHOOD, SEARCH
from facilityclust.solvers.mip.restricted import Goal, RestrictedModel, Restriction


class Relaxed:
    """With rows merged it is far quicker and still a good guide, but it bounds nothing."""

    def __init__(
        self, problem: DiscreteProblem, incumbent: DiscretePlan, goal: Goal, budget: Budget, *, merge: bool = False
    ) -> None:
        self.problem = problem
        self.goal = goal
        level = problem.levels[0]
        used = np.zeros(level.costs.shape, bool)
        used[used_pairs(problem, incumbent, 0)] = True
        self.everything = whole(problem, incumbent)
        relaxed = replace(self.everything, split=True, used=used, only_bounds=True)
        restricted = RestrictedModel(problem, relaxed, goal, merge=merge)
        budget.spend(SEARCH.work_per_relaxed_entry * restricted.matrix.rows.nnz)
        site, row, _ = restricted.row_pairs
        groups = restricted.groups
        core = (used | cheapest(np.where(level.allowed, level.costs, np.inf), NEIGHBOURHOOD.choices))[site, row]
        serve = restricted.model.first.serve
        columns = np.ones(len(restricted.matrix.cost), bool)
        columns[serve] = core if groups is None else groups.of_pairs(core)
        relaxation = Relaxation(restricted.matrix, columns)
        relaxation.solve(budget)
        self.solved = relaxation.solved
        self.bound = relaxation.bound if groups is None else -np.inf
        reduced_cost = relaxation.reduced_cost.clip(min=0)
        pair_costs = [np.full(each.costs.shape, np.inf) for each in problem.levels]
        pair_costs[0][site, row] = reduced_cost[restricted.row_variables]
        for link_costs, hubs in zip(pair_costs[1:], restricted.model.hubs, strict=True):
            link = hubs.pairs.site, hubs.pairs.point * len(link_costs.T) // hubs.point_count
            np.minimum.at(link_costs, link, reduced_cost[[hubs.serve, *hubs.link_loads]].sum(axis=0))
        levels = restricted.model.levels
        site_costs = [_opening_costs(each, reduced_cost) for each in levels]
        sizes = [_opened_sizes(each, relaxation.values) for each in levels]
        self.guide = Guide([relaxation.values[each.open] for each in levels], site_costs, pair_costs, sizes)

    def kernel(self, incumbent: DiscretePlan, most_pairs: float, rng: np.random.Generator) -> tuple[Restriction, bool]:
        """All that could be part of a better plan, if that has few enough pairs; else less. And which of the two."""
        problem = self.problem
        value = self.goal.value(incumbent)
        gap = value - self.bound + SEARCH.proved_gap * abs(value)
        site_sets = [
            np.union1d(np.flatnonzero(costs <= gap), opened)
            for costs, opened in zip(self.guide.site_costs, incumbent.opened, strict=True)
        ]
        pairs = self.everything.offers[0].pairs.copy()
        pairs[np.setdiff1d(np.arange(len(pairs)), site_sets[0])] = False
        # A small share of a dear pair adds little, so split rows rule out sites but no pairs.
        if not problem.subproblems[0].level.split:
            pairs &= self.guide.pair_costs[0] + self.guide.site_costs[0][:, None] <= gap
        link_count = sum(len(below) * len(above) for below, above in pairwise(site_sets))
        if pairs.sum() + link_count + self.everything.hops > most_pairs or np.isinf(self.bound):
            return Neighbourhoods(problem, incumbent, rng, self.guide).disagreement(), False
        pairs[used_pairs(problem, incumbent, 0)] = True
        optional = self.everything.optional
        if not problem.covers:
            pairs[:, optional] = self.everything.offers[0].pairs[:, optional]
        none_forced = np.zeros(len(site_sets[0]), bool)
        offers = [LevelChoice(site_sets[0], none_forced, pairs[site_sets[0]], relays=problem.levels[0].every_relay)]
        for index in range(1, len(site_sets)):
            sites = site_sets[index]
            below = offers[-1].sites
            if problem.subproblems[index].level.below:
                sites = np.intersect1d(sites, below)
            links = self.everything.offers[index].pairs[np.ix_(sites, below)]
            offers.append(LevelChoice(sites, np.zeros(len(sites), bool), links))
        return Restriction(with_loads(offers, incumbent), optional), True


def _opening_costs(level: LevelModel, reduced_cost: Floats) -> Floats:
    """The reduced cost of opening each candidate, in its best size."""
    if level.data.sizes is None:
        return reduced_cost[level.open]
    best = np.full(len(level.open), np.inf)
    np.minimum.at(best, level.sizes.candidate, reduced_cost[level.open_as])
    return reduced_cost[level.open] + best


def _opened_sizes(level: LevelModel, values: Floats) -> dict[int, float]:
    if level.data.sizes is None:
        return {}
    return dict(zip(level.sizes.site.tolist(), values[level.open_as], strict=True))
