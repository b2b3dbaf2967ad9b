"""How well a plan keeps each promise, and what each costs."""

from collections.abc import Sequence

import numpy as np

from facilityclust.constraints.promise import KeepPromise
from facilityclust.model.promise import Alternative, Promise, PromiseKept
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import spread
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, evaluate_under
from facilityclust.solve.dispatch import search
from facilityclust.solve.general import search_generally, suits_general
from facilityclust.solve.params import PROMISE_EFFORT
from facilityclust.solvers.mip.solver import Searched
from facilityclust.solvers.multilevel.routing import Hierarchy


def promises_kept(network: Network) -> tuple[PromiseKept, ...]:
    first = network.levels[0]
    rules = [KeepPromise.of(promise, first.subproblem) for promise in first.subproblem.level.promises]
    return tuple(PromiseKept(rule.promise, rule.cost.unit, rule.share(first)) for rule in rules)


def promises_priced(
    subproblems: Sequence[Subproblem], network: Network, budget: Budget, rng: np.random.Generator, *, adopt: bool
) -> tuple[Network, tuple[PromiseKept, ...]]:
    """Each with the best plan that a short search from this one finds without it.

    Such a plan may keep the promise after all. It then takes this one's place, if it is better, under `adopt`.
    """
    first, *hubs = subproblems
    promises = first.level.promises
    if not promises or budget.interrupted.is_set():
        return network, promises_kept(network)
    doing("Pricing the promises")

    def without(lane: tuple[Promise, np.random.Generator]) -> Network:
        promise, own_rng = lane
        eased = [first.without(promise), *hubs]
        if eased[0].level.k_is_open and not (eased[0].level.wants_fewest or eased[0].level.priced):
            # Nothing else would decide k, so the plans are compared at this one.
            eased[0] = eased[0].with_k(network.k)
        start = evaluate_under(eased, network)
        own = budget.side(PROMISE_EFFORT)
        # Under loads or hubs, a short tuned search would not get back to where this plan is.
        slow_start = (hubs or first.level.loaded) and not any(each.level.sites_move for each in eased)
        if slow_start and suits_general(eased, own):
            return search_generally(Hierarchy(eased, own_rng), Searched(start, {}), own, insist=False).network
        return search(eased, [None] * len(eased), own, own_rng, insist=False, start=start).network

    others = spread(without, zip(promises, rng.spawn(len(promises)), strict=True))
    if adopt:
        network = min([network, *(evaluate_under(subproblems, each) for each in others)], key=by_score)
    others = [min(each, evaluate_under(each.subproblems, network), key=by_score) for each in others]
    kept = zip(promises_kept(network), others, strict=True)
    return network, tuple(each._replace(without=Alternative(other.k, other.value)) for each, other in kept)
