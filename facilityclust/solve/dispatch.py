"""Which solvers a problem goes to, and with what budget.

1. The tuned solvers place each level, and `solvers.multilevel` moves several levels together.
2. The general solver repairs that plan if it breaks a rule. Unless the problem is one of the classical ones, for which
   the tuned solvers were made, it then improves and bounds it.

Under a backhaul, facilities and relays are searched together between the two.
A chain starts from the plan for its nearest classical problem, and has its own search before the general solver.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from facilityclust.cluster.method import Method
from facilityclust.constraints import is_steered
from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives import stated_field
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network, by_score, evaluate, evaluate_under, report
from facilityclust.siting.alternate import Convergence, alternate
from facilityclust.solve.aggregated import coarse, search_aggregated
from facilityclust.solve.backhaul.search import with_cheapest_relays
from facilityclust.solve.backhaul.shares import after_annealing, general_budget, is_left_to_annealer, with_relays
from facilityclust.solve.chain_start import first_chain
from facilityclust.solve.decide import Decision
from facilityclust.solve.general import general_rows, is_capacitated_location, search_generally, suits_general
from facilityclust.solve.params import DISPATCH
from facilityclust.solve.start import (
    first_plan,
    least_hub_costs,
    with_a_facility_for_each_hub,
    with_preferred_k,
)
from facilityclust.solvers.connected_cover.solver import is_covering
from facilityclust.solvers.covering.served import leaves_out_reachable
from facilityclust.solvers.mip.discrete import most_pairs
from facilityclust.solvers.mip.params import SEARCH, SIZES
from facilityclust.solvers.mip.solver import Searched
from facilityclust.solvers.multilevel.relocation import relocated
from facilityclust.solvers.multilevel.routing import Hierarchy, remembering
from facilityclust.solvers.multilevel.search import search_levels


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the search found, with how it began."""

    searched: Searched
    start: Network
    """The levels as they were first placed."""
    decisions: Sequence[Decision]
    subproblems: Sequence[Subproblem]
    """As they were searched, with any k that was settled first."""

    @property
    def network(self) -> Network:
        return self.searched.network

    @property
    def bound(self) -> float | None:
        """In the unit of the plan's value. Rounding can put a bound that meets the value a hair beyond it."""
        objective = self.network.subproblems[0].level.objective
        bound = self.searched.bounds.get(stated_field(self.network.subproblems))
        if bound is None:
            return None
        sign = -1 if objective == "coverage" else 1
        lowest = sign * self.network.value
        if bound > lowest + DISPATCH.bound_rounding * abs(lowest):
            # It cannot be about plans like this one, so it proves nothing.
            return None
        return sign * min(bound, lowest) + 0.0

    @property
    def proved(self) -> bool:
        return self.bound is not None and math.isclose(self.bound, self.network.value, rel_tol=SEARCH.proved_gap)

    def improved_to(self, network: Network) -> "Outcome":
        return replace(self, searched=self.searched.improved_to(network))


def search(
    subproblems: Sequence[Subproblem],
    methods: Sequence[Method | None],
    budget: Budget,
    rng: np.random.Generator,
    *,
    insist: bool = True,
    start: Network | None = None,
) -> Outcome:
    """The best network found, which is no worse than any `start`. It may break rules, and is then the nearest.

    To `insist` is to look for a plan that keeps them beyond the budget, as is due before a refusal. It is for
    the scenario's own plan, and only then is a chain bounded.
    """
    if subproblems[0].level.in_chain:
        return _search_chain(subproblems, methods, budget, rng, insist, start)
    refine = all(subproblem.level.refine for subproblem in subproblems)
    thorough = is_thorough(subproblems, methods)
    if thorough and len(subproblems) == 1 and (few := _coarse_start(subproblems[0])):
        return _from_coarse(subproblems[0], few, budget, rng, insist, start)
    # Under a backhaul its steps are too slow for a plan that is only there to compare with.
    general = thorough and suits_general(subproblems, budget) and (insist or not subproblems[0].chooses_relays)
    tuned_share = _tuned_share(subproblems, budget.timed) if general else 1.0
    if budget.timed and any(subproblem.level.needs_general_solver for subproblem in subproblems):
        tuned_share = min(tuned_share, DISPATCH.timed_share)
    if subproblems[0].chooses_relays and refine:
        tuned_share = DISPATCH.start_share if is_covering(subproblems[0]) else min(tuned_share, DISPATCH.unlinked_share)
    tuned = budget.part(tuned_share)
    several = len(subproblems) > 1
    hierarchy = Hierarchy(remembering(with_a_facility_for_each_hub(subproblems)) if several else subproblems, rng)

    plan = first_plan(hierarchy, methods, tuned.part(DISPATCH.first_plan_share if several and refine else 1))
    hierarchy = Hierarchy(with_preferred_k(hierarchy.subproblems, plan), rng)
    first = evaluate(hierarchy.under(plan.levels))
    searched = _first_claims(hierarchy, first, plan.decisions[0])
    if start is not None and (start := evaluate_under(hierarchy.subproblems, start)).score < first.score:
        searched = searched.improved_to(start)
    report(searched.network)
    feasible = searched.network.feasible
    left_to_general = _is_small_on_sites(subproblems) and (general or not feasible)
    if several and (refine or not feasible) and not (left_to_general or searched.infeasible):
        network, bound = search_levels(hierarchy, searched.network, tuned, thorough=thorough)
        searched = searched.improved_to(network).bounded(_bounds(subproblems, bound))
    searched, annealed = with_relays(hierarchy, searched, budget, thorough, insist)
    if general and annealed and is_left_to_annealer(searched.network, budget):
        searched = after_annealing(hierarchy, searched, budget)
        general = False
    # The covering solver counts facilities for the target alone, but reaching every row comes before that.
    may_reach_more = thorough and subproblems[0].level.wants_fewest and _leaves_out_reachable(searched.network)
    general = general or (may_reach_more and len(subproblems[0].points) <= DISPATCH.general_rows)
    if _breaks_unknown_rule(searched.network) and len(subproblems[0].points) > general_rows(subproblems[0].level):
        searched = search_aggregated(hierarchy, searched, budget, partial(search_generally, improve=refine))
    if general or (not searched.network.feasible and _worth_repairing(searched.network)):
        part = general_budget(searched.network, budget)
        searched = search_generally(hierarchy, searched, part, improve=refine, insist=insist)
    return Outcome(_finished(hierarchy, searched, budget), first, plan.decisions, hierarchy.subproblems)


def _search_chain(
    subproblems: Sequence[Subproblem],
    methods: Sequence[Method | None],
    budget: Budget,
    rng: np.random.Generator,
    insist: bool,
    start: Network | None,
) -> Outcome:
    refine = all(subproblem.level.refine for subproblem in subproblems)
    hierarchy, first, decisions, bound = first_chain(subproblems, methods, budget, rng)
    outcome = Outcome(Searched(first, _bounds(subproblems, bound)), first, decisions, hierarchy.subproblems)
    if start is not None:
        outcome = outcome.improved_to(min(first, evaluate_under(hierarchy.subproblems, start), key=by_score))
    report(outcome.network)
    outcome = replace(outcome, searched=with_relays(hierarchy, outcome.searched, budget, refine, insist).searched)
    searched = outcome.searched
    if not outcome.network.feasible or (refine and not outcome.proved and suits_general(subproblems, budget)):
        searched = search_generally(hierarchy, searched, budget, improve=refine, insist=insist)
    return replace(outcome, searched=_finished(hierarchy, searched, budget))


def _coarse_start(subproblem: Subproblem) -> Subproblem | None:
    """Where the tuned solver would be slow on all the rows, and blind to a rule: the same problem on few."""
    level = subproblem.level
    most = general_rows(level)
    if not (level.loaded and level.needs_general_solver) or len(subproblem.points) <= most:
        return None
    few = coarse(subproblem)
    return few if len(few.points) <= most else None


def _from_coarse(
    subproblem: Subproblem,
    few: Subproblem,
    budget: Budget,
    rng: np.random.Generator,
    insist: bool,
    start: Network | None,
) -> Outcome:
    """What is proved on aggregated demand says nothing of all the rows."""
    share = DISPATCH.coarse_share
    if start is not None and start.feasible:
        few = replace(few, start=start.facilities[0])
        share = DISPATCH.start_share
    first = search([few], [None], budget.part(share), rng, insist=False)
    hierarchy = Hierarchy([replace(subproblem, preferred_k=first.subproblems[0].preferred_k)], rng)
    plans = [hierarchy.balanced(first.network.facilities, budget)]
    if start is not None:
        plans.append(evaluate_under(hierarchy.subproblems, start))
    finer = budget.part(1) if budget.timed else budget.extra(DISPATCH.finer_share)
    searched = search_aggregated(hierarchy, Searched(min(plans, key=by_score), {}), finer, search_generally)
    if not searched.network.feasible:
        searched = search_generally(hierarchy, searched, budget, improve=False, insist=insist)
    return Outcome(_finished(hierarchy, searched, budget), first.start, first.decisions, hierarchy.subproblems)


def is_thorough(subproblems: Sequence[Subproblem], methods: Sequence[Method | None]) -> bool:
    """Whether the full search runs. A method's clusters are only refined."""
    return all(subproblem.level.refine for subproblem in subproblems) and not any(methods)


def _finished(hierarchy: Hierarchy, searched: Searched, budget: Budget) -> Searched:
    """What is proved on starting positions says nothing of other places."""
    searched = searched.improved_to(with_cheapest_relays(hierarchy, searched.network, budget))
    if not any(subproblem.level.sites_move for subproblem in hierarchy.subproblems):
        return searched
    return Searched(_moved(hierarchy, searched.network, budget), {})


def _moved(hierarchy: Hierarchy, network: Network, budget: Budget) -> Network:
    """Locate-allocate, in which each facility keeps its site's size and columns."""

    def locate(plan: Network) -> Network | None:
        moved = relocated(hierarchy, plan)
        return None if moved is plan else moved

    def allocate(plan: Network) -> Network:
        return min(plan, hierarchy.balanced(plan.facilities, budget), key=by_score)

    if budget.interrupted.is_set():
        return network
    return alternate(network, locate, allocate, by_score, Convergence(DISPATCH.moves, DISPATCH.relocation_gain))


def _breaks_unknown_rule(network: Network) -> bool:
    """One that the tuned solvers do not know."""
    return any(violation.source for violation in network.violations)


def _leaves_out_reachable(network: Network) -> bool:
    first = network.levels[0]
    return network.score.unserved_rows > 0 and leaves_out_reachable(first.subproblem, first.facilities)


def _worth_repairing(network: Network) -> bool:
    """A large covering is searched better by its tuned solver, which has tried."""
    first = network.subproblems[0]
    plain = len(network.levels) == 1 and not first.level.loaded and not first.level.needs_general_solver
    return not plain or len(first.points) <= DISPATCH.general_rows


def _is_small_on_sites(subproblems: Sequence[Subproblem]) -> bool:
    """Whether the general solver sees all of the problem in each few steps."""
    if any(each.level.has_free_positions or len(each.given) > SIZES.candidates for each in subproblems):
        return False
    first = subproblems[0]
    return len(first.points) <= DISPATCH.small_rows and len(first.points) * len(first.given) <= most_pairs(first)


def _tuned_share(subproblems: Sequence[Subproblem], timed: bool) -> float:
    """Where the general solver follows."""
    first = subproblems[0]
    if len(subproblems) == 1 and not first.level.loaded:
        return 1.0
    if len(subproblems) == 1 and is_capacitated_location(first) and not first.level.needs_general_solver:
        return 1.0
    if _is_small_on_sites(subproblems) or (len(subproblems) == 1 and first.level.needs_general_solver):
        return DISPATCH.start_share
    return DISPATCH.timed_share if timed else 1.0


def _first_claims(hierarchy: Hierarchy, start: Network, first: Decision) -> Searched:
    """What the first level's solver has proved of the whole problem."""
    bound = first.result.bound
    if bound is not None and hierarchy.objective == "total":
        bound += least_hub_costs(hierarchy.subproblems)
    if is_steered(hierarchy.subproblems) and _leaves_out_reachable(start):
        # Its bound may be for plans that serve more.
        bound = None
    bounds = _bounds(hierarchy.subproblems, bound)
    level = hierarchy.subproblems[0].level
    if level.wants_fewest:
        bounds["facilities"] = max(first.result.needed, level.k_min, level.kept)
    return Searched(start, bounds, first.result.infeasible and not start.feasible)


def _bounds(subproblems: Sequence[Subproblem], bound: float | None) -> dict[str, float]:
    """From a tuned solver's, unless that was on a total with ties in it, or for a k that costs may still change."""
    level = subproblems[0].level
    field = stated_field(subproblems)
    if bound is None or field == "money" or (field == "value" and level.promises and level.costs_decide_k):
        return {}
    if level.backhaul and level.wants_fewest:
        # It was for so many facilities, and a plan with as many sites in all may have more.
        return {}
    return {field: -bound if level.objective == "coverage" else bound}
