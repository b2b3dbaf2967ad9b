"""The general solver in the pipeline: when it is worth its time, and how it alternates with moving facilities."""

from collections.abc import Sequence

from facilityclust.constraints import is_steered
from facilityclust.model.problem import Level
from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives import stated_field
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network, by_score
from facilityclust.siting.alternate import Convergence, alternate
from facilityclust.solve.params import DISPATCH
from facilityclust.solvers.chain.solver import chain_bound, search_chain
from facilityclust.solvers.covering.promises import is_multicover
from facilityclust.solvers.mip.solver import Searched, can_state, search_formulation
from facilityclust.solvers.multilevel.relocation import relocated
from facilityclust.solvers.multilevel.routing import Hierarchy


def suits_general(subproblems: Sequence[Subproblem], budget: Budget) -> bool:
    """Whether the general solver is likely to improve on the tuned ones, within this budget."""
    first = subproblems[0]
    level = first.level
    rows = len(first.points)
    if level.in_chain and level.objective == "total":
        return True
    classical = len(subproblems) == 1 and not level.needs_general_solver
    if classical and not level.loaded:
        return _trades_off(first) and rows <= DISPATCH.small_rows and not first.cost.model.rugged
    if len(subproblems) == 1 and is_multicover(level) and not level.counts_sites:
        return rows <= DISPATCH.small_rows
    if classical and is_capacitated_location(first):
        return not level.has_free_positions and rows * len(first.given) <= DISPATCH.classical_pairs
    most = general_rows(level)
    return rows <= max(most * min(budget.work_left / DISPATCH.full_work, 1), min(most, DISPATCH.small_rows))


def search_generally(
    hierarchy: Hierarchy, start: Searched, budget: Budget, *, improve: bool = True, insist: bool = True
) -> Searched:
    """On the given sites; or on candidates, in turn with moving the facilities that may stand anywhere."""
    subproblems = hierarchy.subproblems
    as_chain = improve and subproblems[0].level.in_chain and hierarchy.objective == "total"
    if budget.interrupted.is_set() or not (as_chain or can_state(start.network)):
        return start
    if not budget.timed:
        alone = len(subproblems[0].points) > DISPATCH.small_rows and subproblems[0].level.needs_general_solver
        multiple = DISPATCH.sole_work if alone else DISPATCH.general_work
        multiple = DISPATCH.chain_work if alone and as_chain else multiple
        budget = Budget(multiple * budget.size, interrupted=budget.interrupted, effort=budget.effort)
    anywhere = improve and any(subproblem.level.has_free_positions for subproblem in subproblems)

    def allocate(searched: Searched, last_word: float = 0.0) -> Searched:
        part = budget.part(DISPATCH.relocation_share if anywhere else 1)
        if as_chain:
            return _on_chain(hierarchy, searched, part, last_word, prove=insist)
        return search_formulation(subproblems, searched, part, hierarchy.rng, improve=improve, last_word=last_word)

    def locate(searched: Searched) -> Searched | None:
        network = relocated(hierarchy, searched.network)
        return None if network is searched.network else searched.improved_to(network)

    searched = allocate(start, DISPATCH.last_word if insist else 0.0)
    if anywhere:
        convergence = Convergence(DISPATCH.relocations, DISPATCH.relocation_gain)
        searched = alternate(searched, locate, allocate, lambda each: each.network.score, convergence, budget)
        searched = locate(searched) or searched
    if searched.network is start.network or not searched.network.feasible:
        return searched
    return searched.improved_to(_rerouted(hierarchy, searched.network, budget))


def _on_chain(hierarchy: Hierarchy, searched: Searched, budget: Budget, last_word: float, *, prove: bool) -> Searched:
    """The chain's own search. The formulation then repairs its plan, or improves on it if whole rows are large."""
    subproblems = hierarchy.subproblems
    rng = hierarchy.rng
    polish = prove and len(subproblems[0].points) <= DISPATCH.small_rows
    own = budget.part(DISPATCH.small_chain_share if polish else DISPATCH.chain_share)
    searched = searched.improved_to(search_chain(subproblems, searched.network, own, rng))
    if not searched.network.feasible and can_state(searched.network):
        searched = search_formulation(subproblems, searched, budget, rng, improve=False, last_word=last_word)
    if not (prove and searched.network.feasible):
        return searched
    bounding = budget.part(DISPATCH.small_chain_share) if polish else budget.at_least(DISPATCH.bound_work)
    bound = chain_bound(subproblems, searched.network, bounding, rng)
    if bound is not None and bound > 0 and stated_field(subproblems) == "total":
        searched = searched.bounded({"total": bound})
    if not polish:
        return searched
    return search_formulation(subproblems, searched, budget.part(1 if budget.timed else DISPATCH.polishing_share), rng)


def general_rows(level: Level) -> int:
    return DISPATCH.general_rows_anywhere if level.has_free_positions else DISPATCH.general_rows


def _rerouted(hierarchy: Hierarchy, network: Network, budget: Budget) -> Network:
    """The plan, or its facilities with the rows routed afresh where the program may have assigned them worse."""
    level = hierarchy.subproblems[0].level
    if level.objective == "coverage" and level.costs_decide_k:
        # The costs chose the facilities, but are no reason to leave out a row that they cover.
        routed = hierarchy.balanced(network.facilities, budget)
        return routed if routed.feasible and routed.value > network.value else network
    if not is_steered(hierarchy.subproblems):
        # Its steps stop within a gap, and a move keeps each row's facility, so a row may have a cheaper one.
        return min(network, hierarchy.routed(network.facilities, budget), key=by_score)
    return network


def _trades_off(subproblem: Subproblem) -> bool:
    """Whether a covering on given sites has a target, which its tuned solver only meets by penalties."""
    level = subproblem.level
    if level.anywhere or level.limit is None or (level.objective == "coverage" and level.costs_decide_k):
        return False
    return 0 < level.share_needed < 1


def is_capacitated_location(subproblem: Subproblem) -> bool:
    level = subproblem.level
    return level.objective == "total" and level.limit is None and not level.min_load and not subproblem.periods
