"""All levels together: sweeps until none helps, and then again from perturbed hubs."""

from dataclasses import replace

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.network.limits import most_facilities
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, report
from facilityclust.siting.candidates import candidate_positions
from facilityclust.solvers.iterated import iterated_search
from facilityclust.solvers.multilevel.enumeration import best_of_sets, hub_sets
from facilityclust.solvers.multilevel.params import DESCENT, PATIENCE, PERTURBATION
from facilityclust.solvers.multilevel.routing import Hierarchy
from facilityclust.solvers.multilevel.sweep import Sweep, swept


def search_levels(whole: Hierarchy, start: Network, budget: Budget, *, thorough: bool) -> Sweep:
    """A network no worse than `start`; with a bound on its value, if every set of hubs was tried on all the rows."""
    points = whole.subproblems[0].points
    hierarchy = whole.on(summarise(points, _rows(whole, start.k), real=True).points)
    found = hierarchy.routed(start.facilities, budget)
    found = _descended(hierarchy, found, budget.part(PERTURBATION.descent_share), thorough=thorough)
    bound = None
    if thorough or not found.feasible:
        if (sets := hub_sets(hierarchy, found)) is not None:
            found, bound = best_of_sets(hierarchy, found, sets, budget)
        else:
            found = _perturbed_search(hierarchy, found, budget)
    if hierarchy.subproblems[0].points is not points:
        found = whole.routed(found.facilities, budget, found.capacity_duals)
        bound = None
    best = min(start, found, key=by_score)
    # The sets were judged against the best that was found among them, at its number of facilities.
    comparable = found.feasible and found.score.question == best.score.question
    return Sweep(best, bound if comparable else None)


def _rows(hierarchy: Hierarchy, k: int) -> int:
    level = hierarchy.subproblems[0].level
    if level.anywhere and level.limit is None and level.objective == "total":
        return max(PERTURBATION.rows_anywhere, PERTURBATION.rows_each_anywhere * k)
    return PERTURBATION.rows


def _descended(hierarchy: Hierarchy, best: Network, budget: Budget, *, thorough: bool) -> Network:
    """Sweep while that helps. If `thorough`, the second sweep is a full search of each level."""
    for turn in range(DESCENT.sweeps):
        if budget.interrupted.is_set() or (turn and budget.over):
            break
        part = budget.part(DESCENT.sweep_share)
        found = swept(hierarchy, best.facilities, best.capacity_duals, part, thorough=thorough and turn == 1).network
        gained = found.score.beats(best.score, DESCENT.gain)
        best = min(best, found, key=by_score)
        report(best)
        doing(f"Placing all levels together: {best.value:,.7g}")
        if not gained and (turn or not thorough):
            break
    return best


def _perturbed_search(hierarchy: Hierarchy, start: Network, budget: Budget) -> Network:
    rng = hierarchy.rng

    def one_round(best: Network, _: int) -> Network:
        part = budget.portion(PERTURBATION.round_share)
        facilities = best.facilities
        for _ in range(2 if rng.random() < PERTURBATION.twice else 1):
            index = int(rng.integers(1, len(facilities)))
            facilities[index] = _perturbed(best, index, facilities[index], rng)
        found = swept(hierarchy, facilities, None, part, thorough=False).network
        if best.score.beats(found.score, PERTURBATION.hopeful):
            return found
        return _descended(hierarchy, found, part, thorough=False)

    return iterated_search(start, one_round, by_score, budget, PATIENCE)


def _perturbed(network: Network, index: int, hubs: Facilities, rng: np.random.Generator) -> Facilities:
    """One hub moved elsewhere; or, where fixed costs decide their number, perhaps one more or fewer."""
    subproblem = network.levels[index].subproblem
    level = subproblem.level
    first = network.levels[0].subproblem
    k = fewest = most = len(hubs)
    if level.costs_decide_k:
        fewest = max(level.k_min, level.kept)
        most = most_facilities(subproblem, level.k_max)
    on_any_site = level.below and not first.level.anywhere and subproblem.cost.model.uses_positions
    changed = hubs
    if level.anywhere:
        offered = candidate_positions(subproblem.on(first.points), PERTURBATION.positions)
    elif on_any_site and ((hubs.site < 0).all() or rng.random() < PERTURBATION.any_site):
        offered = first.given
        changed = replace(hubs, site=np.full(k, -1))
    else:
        offered = subproblem.given.take(np.setdiff1d(subproblem.given.site, hubs.site))
    kind = rng.random()
    if len(offered) and (kind > PERTURBATION.only_close or k == fewest):
        entering = offered.take(rng.integers(len(offered), size=1))
        if level.anywhere or (changed.site < 0).all():
            changed = changed.beside(Facilities.free(entering.places))
        else:
            changed = subproblem.given.take(np.append(changed.site, entering.site))
    existing = (changed.site >= 0) & (changed.site < level.existing)
    closable = np.flatnonzero(~existing[:k] | (existing.sum() > level.kept))
    closes = len(changed) > most or kind < 1 - PERTURBATION.only_open
    if closes and len(changed) > fewest and len(closable):
        changed = changed.take(np.delete(np.arange(len(changed)), rng.choice(closable)))
    return changed if len(changed) <= max(most, k) else hubs
