"""What each level is offered, in the terms that the formulation takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.constraints import is_steered
from facilityclust.formulation.data import DiscreteLevel, OfferedSizes, Pairs, Points
from facilityclust.formulation.model import Formulation
from facilityclust.model.site_figures import NO_PLANT
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.solvers.mip.discrete import CandidateLevel, DiscreteProblem


class LevelChoice(NamedTuple):
    """What one level may choose from."""

    sites: Ints
    """Ascending candidates."""
    forced: Bools
    """Those of them that stay open."""
    pairs: Bools
    """These sites × the demand, or × the sites that are offered below."""
    in_size: Ints | None = None
    """Where a candidate has several sizes: the level's sites of the facilities that keep theirs."""
    timing: Bools | None = None
    """Under a horizon, periods × these sites: when the forced ones are open, if they keep to that."""
    loads: Floats | None = None
    """Periods × these sites: those of a plan in hand."""
    relays: Ints | None = None
    """Where relays are chosen: the level's sites that may be, in ascending order."""


def level_data(
    problem: DiscreteProblem, offers: Sequence[LevelChoice], index: int, split: bool, elastic: bool
) -> DiscreteLevel:
    candidates = problem.levels[index]
    level = candidates.subproblem.level
    offer = offers[index]
    site, point = np.nonzero(offer.pairs)
    column = offers[index - 1].sites[point] if index else point
    own = offer.sites[site], column
    sites = np.full(len(offer.sites), -1) if level.below else candidates.sites.site[offer.sites]
    data = DiscreteLevel(
        site=sites,
        pairs=Pairs(site, point, candidates.costs[own]),
        single_source=single_sourced(problem, index) and not (split and index == 0),
        forced=offer.forced,
        among=offer.sites,
        relay_sites=offer.relays,
        sizes=candidates.sizes and _offered_sizes(candidates.sizes, offer),
    )
    if level.below:
        data = replace(data, host=np.searchsorted(offers[index - 1].sites, hosts_of(candidates, offer)))
    usable: Bools | bool = candidates.allowed[own]
    if level.in_chain:
        data = _in_chain(problem, data, offer, index, column)
        usable = True if index else usable
    if elastic:
        return data
    capacity = level.capacities(sites)
    if data.sizes:
        np.maximum.at(capacity, data.sizes.candidate, level.capacities(data.sizes.site))
    return replace(data, usable=usable, capacity=capacity)


def _in_chain(
    problem: DiscreteProblem, data: DiscreteLevel, offer: LevelChoice, index: int, column: Ints
) -> DiscreteLevel:
    """Above the first level each link becomes a lane for every kind of load."""
    candidates = problem.levels[index]
    level = candidates.subproblem.level
    figures = level.figures.at(data.site)
    forced = offer.forced | (figures.plant != NO_PLANT)
    timing = offer.timing
    if level.schedule is not None:
        forced = np.ones(len(forced), bool)
        timing = level.schedule[data.site].T
    data = replace(
        data,
        in_chain=True,
        forced=forced,
        stands_today=figures.stands_today,
        plant=figures.plant,
        timing=timing,
        loads=offer.loads,
    )
    if candidates.lanes is None:
        return data
    hub, below, _ = data.pairs
    costs = np.tile(candidates.lanes[offer.sites[hub], column], problem.levels[0].subproblem.period_count)
    link, kind = np.nonzero(np.isfinite(costs))
    return replace(data, pairs=Pairs(hub[link], below[link] * costs.shape[1] + kind, costs[link, kind]))


def hosts_of(level: CandidateLevel, offer: LevelChoice) -> Ints:
    """The candidates below that these hubs stand on. Unless the hubs are given, there is one on each."""
    site = level.sites.site[offer.sites]
    return np.where(site < 0, offer.sites, site)


def points_of(problem: DiscreteProblem, optional: Bools) -> Points:
    first = problem.levels[0].subproblem
    demand = first.points
    points = Points(demand.weight, demand.loads, demand.period, first.period_count, optional)
    if not first.level.in_chain:
        return points
    return replace(points, product=demand.product, products=first.product_count, discount=first.level.discount)


def sites_only(problem: DiscreteProblem) -> Formulation:
    """The formulation with every candidate and no pair, under the rules that only say which sites are open."""
    offers = [
        LevelChoice(np.arange(len(each.sites)), np.zeros(len(each.sites), bool), np.zeros((len(each.sites), 0), bool))
        for each in problem.levels
    ]
    levels = [level_data(problem, offers, index, False, False) for index in range(len(offers))]
    model = Formulation(points_of(problem, problem.hopeless), levels)
    for level, variables in zip(problem.levels, model.levels, strict=True):
        for constraint in level.constraints:
            if constraint.on_sites_alone:
                constraint.add_to(variables)
    return model


def single_sourced(problem: DiscreteProblem, index: int) -> bool:
    """Whether a level may not split, although a split could pay: to fit a load, or to meet a target on the way up."""
    levels = [subproblem.level for subproblem in problem.subproblems]
    if levels[index].split:
        return False
    targets = [levels[0].share_needed, *(promise.target for promise in levels[0].promises)]
    if index == 0 and len(levels) > 1 and any(0 < target < 1 for target in targets):
        return True
    return is_steered(problem.subproblems[index:])


def _offered_sizes(sizes: OfferedSizes, offer: LevelChoice) -> OfferedSizes:
    candidate, site = sizes.among(offer.sites)
    if offer.in_size is None:
        return OfferedSizes(candidate, site)
    kept = np.isin(site, offer.in_size)
    offered = kept | ~np.isin(candidate, candidate[kept])
    return OfferedSizes(candidate[offered], site[offered])
