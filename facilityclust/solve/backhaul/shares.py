"""How the search for facilities with their relays shares the budget with the general solver."""

from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network
from facilityclust.solve.backhaul.bound import relative_gap, with_relaxed_bound
from facilityclust.solve.backhaul.search import Relinked, is_all_in_the_cover, search_relays
from facilityclust.solve.general import search_generally
from facilityclust.solve.params import DISPATCH
from facilityclust.solvers.connected_cover.solver import is_covering, is_serving
from facilityclust.solvers.covering.served import leaves_out_reachable
from facilityclust.solvers.mip.params import SEARCH
from facilityclust.solvers.mip.relay_offer import has_many_hops
from facilityclust.solvers.mip.solver import Searched
from facilityclust.solvers.multilevel.routing import Hierarchy


def with_relays(hierarchy: Hierarchy, searched: Searched, budget: Budget, thorough: bool, prove: bool) -> Relinked:
    first = hierarchy.subproblems[0]
    if not first.chooses_relays or searched.infeasible or (searched.network.feasible and not thorough):
        return Relinked(searched)
    if budget.timed:
        mostly_cover = is_covering(first) or is_all_in_the_cover(hierarchy.subproblems)
        part = budget.part(DISPATCH.cover_share if mostly_cover else DISPATCH.timed_share)
    else:
        compared = not prove and is_serving(first)
        part = budget.extra(DISPATCH.compared_relay_work if compared else DISPATCH.relay_work)
    return search_relays(hierarchy, searched, part, prove=prove)


def is_left_to_annealer(network: Network, budget: Budget) -> bool:
    """With few hops the general solver proves the plan, and a time limit is there to be used."""
    hops = len(network.subproblems[0].relay_sites.graph.other)
    first = network.levels[0]
    missing = network.score.unserved_rows > 0 and leaves_out_reachable(first.subproblem, first.facilities)
    return hops > DISPATCH.provable_hops and not budget.timed and not missing


def after_annealing(hierarchy: Hierarchy, searched: Searched, budget: Budget) -> Searched:
    """The general solver's relaxation has its usual work. The rest of it runs briefly, if it may close the gap."""
    if relative_gap(searched) > SEARCH.proved_gap:
        bounding = budget.extra(DISPATCH.sole_work * SEARCH.relaxation_share)
        searched = with_relaxed_bound(hierarchy.subproblems, searched, bounding, hierarchy.rng)
    if relative_gap(searched) > DISPATCH.closable_gap:
        return searched
    return search_generally(hierarchy, searched, budget.extra(DISPATCH.after_cover_share))


def general_budget(network: Network, budget: Budget) -> Budget:
    """All of it, unless a covering on many hops has been searched with all its rules."""
    first = network.subproblems[0]
    searched = network.feasible and is_all_in_the_cover(network.subproblems) and is_covering(first)
    little_left = searched and not budget.timed and has_many_hops(first)
    return budget.extra(DISPATCH.after_cover_share) if little_left else budget
