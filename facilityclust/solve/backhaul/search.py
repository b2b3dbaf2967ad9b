"""Facilities and relays searched together, from a plan that was placed without regard to its hops.

The tuned search for connected covers knows the sites' prices, the service levels and the serving costs. With anything
else, such as loads or hubs, its plan is then ruined and recreated: a part of the network stays, each site is charged
its cheapest path to that part, and the tuned solvers place the facilities at those prices.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.backhaul import Relays
from facilityclust.model.facilities import Facilities
from facilityclust.model.problem import Level
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives import stated_field
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, evaluate, report
from facilityclust.solve.start import first_plan
from facilityclust.solve.unpaid import TIE_SHARE
from facilityclust.solvers.connected_cover.solver import CoverProblem, cheapest_relays, is_covering, is_serving
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.mip.solver import Searched
from facilityclust.solvers.multilevel.routing import Hierarchy


class RelinkParams(NamedTuple):
    cover_share: float = 0.4
    """Of the budget, for the search for a cover where that is not the whole problem."""
    bound_share: float = 0.25
    """Of that, for its bound."""
    tie_share: float = 0.15
    """For the shortest trips among the covers of as many sites: on top of counted work, or of the time that is left."""
    round_share: float = 0.04
    """For each placing at new prices."""
    work_per_round: float = 2e7
    work_per_hop: float = 100
    """What a round costs beside that: finding the paths, and judging the plan."""
    patience: Patience = Patience(rounds=12, gain=1e-4)
    least_charged: float = 0.4
    """Facilities will share their paths, so each round charges only a random part of one, from this share up."""
    relay_share: float = 0.1
    """On top, for the cheapest relays of the final facilities."""


RELINK = RelinkParams()


class Relinked(NamedTuple):
    searched: Searched
    annealed: bool = False
    """Whether the search for a connected cover knew the whole problem, with its serving costs, and found a plan."""


def is_all_in_the_cover(subproblems: Sequence[Subproblem]) -> bool:
    """Whether the search for a connected cover knows the whole problem."""
    first, *hubs = subproblems
    return first.chooses_relays and (is_covering(first) or is_serving(first)) and not first.level.loaded and not hubs


def search_relays(hierarchy: Hierarchy, start: Searched, budget: Budget, *, prove: bool) -> Relinked:
    """No worse than the start. To `prove` is to bound a covering too."""
    first = hierarchy.subproblems[0]
    level = first.level
    doing("Choosing facilities and relays together")
    alone = is_all_in_the_cover(hierarchy.subproblems)
    covered = None
    covers = level.has_service_level and (level.wants_fewest or level.costs_decide_k)
    # Under `coverage` even free relays count before the trips.
    may_gain = _relays_count(level) or level.objective == "coverage" or not start.network.feasible
    if covers or (is_serving(first) and may_gain):
        covered = _covered(hierarchy, start, budget.part(1 if alone else RELINK.cover_share), prove=prove)
    searched = covered or start
    best = searched.network
    if alone and is_serving(first) and covered is not None and best.feasible:
        return Relinked(searched, annealed=True)
    if level.in_chain or (best.feasible and ((alone and is_covering(first)) or not _relays_count(level))):
        return Relinked(searched)

    def recreated(plan: Network, turn: int) -> Network:
        return _recreated(hierarchy, plan, turn, budget)

    return Relinked(searched.improved_to(iterated_search(best, recreated, by_score, budget, RELINK.patience)))


def _covered(hierarchy: Hierarchy, start: Searched, budget: Budget, *, prove: bool) -> Searched | None:
    """None if the search for a cover has no plan or, where rows pay, one that breaks a rule which the start keeps."""
    first = start.network.levels[0]
    level = first.subproblem.level
    problem = CoverProblem.of(first)
    if problem is None:
        return None
    field = "facilities" if level.wants_fewest else stated_field(hierarchy.subproblems)
    bound = start.bounds.get("facilities", 0.0) if level.wants_fewest else 0.0
    if prove and is_covering(first.subproblem) and field != "value":
        bound = max(bound, problem.bound(budget.part(RELINK.bound_share)))
    cover = problem.search(first, bound, budget, hierarchy.rng)
    if cover is None:
        return None
    found = _with_facilities(hierarchy, cover, start.network, budget)
    best = min(start.network, found, key=by_score)
    if start.network.feasible and not found.feasible and is_serving(first.subproblem):
        return None
    if prove and best.feasible and is_all_in_the_cover(hierarchy.subproblems):
        part = budget.portion(RELINK.tie_share) if budget.timed else budget.extra(RELINK.tie_share)
        shorter = problem.with_shorter_trips(best.levels[0], part, hierarchy.rng)
        if shorter is not None:
            best = min(best, _with_facilities(hierarchy, shorter, best, budget), key=by_score)
    report(best)
    # The bound is for plans that reach every row that a site can.
    holds = bound > 0 and best.feasible and best.score.unserved_rows <= found.score.unserved_rows
    return start.improved_to(best).bounded({field: bound} if holds else {})


def with_cheapest_relays(hierarchy: Hierarchy, network: Network, budget: Budget) -> Network:
    """For the same facilities, of which any that serves nobody becomes a relay or goes, if the rules allow."""
    if not network.subproblems[0].chooses_relays:
        return network
    best = _with_relays(network, network.levels[0].relays)
    if not best.feasible or budget.interrupted.is_set():
        return best
    best = min(_without_idle(best), best, key=by_score)
    first = best.levels[0]
    if not len(first.relays):
        return best
    relays = cheapest_relays(first, budget.side(RELINK.relay_share), hierarchy.rng)
    return min(_with_relays(best, relays), best, key=by_score)


def _relays_count(level: Level) -> bool:
    """Whether they weigh in the choice of facilities, and do not only break ties."""
    return level.wants_fewest or (level.has_relay_costs and (level.objective == "total" or level.costs_decide_k))


def _with_relays(network: Network, relays: Relays | None) -> Network:
    first, *above = network.levels
    return evaluate([replace(first, facilities=replace(first.facilities, relays=relays)), *above])


def _without_idle(network: Network) -> Network:
    first = network.levels[0]
    level = first.subproblem.level
    facility = first.assignment.facility
    stays = np.isin(np.arange(len(first.facilities)), facility) | (first.facilities.site < level.existing)
    if stays.all() or not stays.any() or len(network.levels) > 1:
        return network
    facilities = first.facilities.take(np.flatnonzero(stays))
    standing = np.append(first.relays.site, first.facilities.site[~stays])
    relays = first.subproblem.relay_sites.needed(facilities.site, standing)
    assignment = first.assignment._replace(facility=np.append(stays.cumsum() - 1, -1)[facility])
    return evaluate([LevelSolution(first.subproblem, replace(facilities, relays=relays), assignment)])


def _with_facilities(hierarchy: Hierarchy, facilities: Facilities, start: Network, budget: Budget) -> Network:
    first, *hubs = hierarchy.subproblems
    if not any(each.level.below for each in hubs):
        return hierarchy.balanced([facilities, *start.facilities[1:]], budget)
    if first.level.in_chain:
        return start
    plan = _placed(hierarchy, first.level.pinned_to(facilities.site), facilities.site, None, budget)
    return _with_relays(plan, facilities.relays)


def _recreated(hierarchy: Hierarchy, plan: Network, turn: int, budget: Budget) -> Network:
    rng = hierarchy.rng
    subproblem = hierarchy.subproblems[0]
    sites = subproblem.relay_sites
    now = plan.levels[0]
    budget.spend(RELINK.work_per_round + RELINK.work_per_hop * len(sites.graph.other))
    staying = rng.permutation(now.facilities.site)[: 1 + rng.integers(len(now.facilities))]
    if not turn and sites.rule.fibre is None and not plan.feasible:
        part = sites.graph.parts()
        staying = np.flatnonzero(part == np.bincount(part).argmax())[:1]
    relays = sites.relays_for(staying, now.relays.site).site
    paths = sites.paths_from(staying, relays)
    onward = np.where(np.isin(subproblem.given.site, np.append(staying, relays)), 0, paths.price - sites.prices)
    usable = np.flatnonzero(np.isfinite(paths.price) | (subproblem.given.site < subproblem.level.existing))
    if len(usable) < subproblem.level.k_min:
        return plan
    onward = np.nan_to_num(onward[usable], posinf=0).clip(min=0) * rng.uniform(RELINK.least_charged, 1)
    charged = _charged(subproblem.level.on_sites(usable), onward / sites.prices.max(), sites.prices.max(), plan)
    found = _placed(hierarchy, charged, usable, now.facilities.site, budget)
    own = found.levels[0]
    kept = sites.relays_for(own.facilities.site, np.setdiff1d(now.relays.site, own.facilities.site))
    found = min(found, _with_relays(found, kept), key=by_score)
    report(min(found, plan, key=by_score))
    return found


def _charged(level: Level, relays: Floats, price: float, plan: Network) -> Level:
    """With each site paying for so many relays at this price. Where sites are counted, each costs one."""
    if not _relays_count(level):
        return level
    if level.wants_fewest:
        rate = TIE_SHARE * level.rate / (plan.score.total or 1)
        return replace(level, site_costs=1 + relays, rate=rate)
    if level.k_is_open and not level.priced:
        level = level.with_key("k", min(plan.k, len(relays)))
    return replace(level, site_costs=level.fixed_costs(np.arange(len(relays))) + price * relays)


def _placed(hierarchy: Hierarchy, level: Level, sites: Ints, start: Ints | None, budget: Budget) -> Network:
    """By the tuned solvers, for a first level that has only these of the sites."""
    first, *hubs = hierarchy.subproblems
    eased = replace(first, level=replace(level, backhaul=None, refine=True), origin=None, start=None)
    if start is not None and len(kept := np.flatnonzero(np.isin(sites, start))):
        eased = replace(eased, start=eased.given.take(kept))
    part = budget.portion(RELINK.round_share)
    own, *above = first_plan(Hierarchy([eased, *hubs], hierarchy.rng), [None] * (1 + len(hubs)), part).levels
    return evaluate(hierarchy.under([replace(own, facilities=first.given.take(sites[own.facilities.site])), *above]))
