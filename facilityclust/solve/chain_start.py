"""A first network for a chain: the facilities of its classical problem, routed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.method import Method
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network
from facilityclust.solve.classical import chain_facilities, classical, unseen_costs, with_site_prices
from facilityclust.solve.decide import Decision
from facilityclust.solve.params import DISPATCH
from facilityclust.solve.start import first_plan, with_a_facility_for_each_hub, with_preferred_k
from facilityclust.solvers.chain.routing import route
from facilityclust.solvers.multilevel.routing import Hierarchy


class FirstChain(NamedTuple):
    hierarchy: Hierarchy
    """With any k that the classical plan has settled."""
    network: Network
    decisions: Sequence[Decision]
    bound: float | None
    """The classical plan's, where that holds for the chain too."""


def first_chain(
    subproblems: Sequence[Subproblem], methods: Sequence[Method | None], budget: Budget, rng: np.random.Generator
) -> FirstChain:
    level = subproblems[0].level
    eased = with_a_facility_for_each_hub(classical(subproblems))
    count = len(eased)
    many_sites = level.stands_anywhere or len(eased[0].given) > DISPATCH.chain_sites
    if many_sites and methods[0] is None:
        eased[0] = with_site_prices(eased[0], subproblems)
    unseen = unseen_costs(subproblems)
    share = DISPATCH.chain_start_share
    if many_sites or unseen is not None or level.objective != "total":
        share = DISPATCH.timed_share if budget.timed else 1
    plan = first_plan(Hierarchy(eased, rng), methods[:count], budget.part(share))

    hierarchy = Hierarchy([*with_preferred_k(subproblems[:count], plan), *subproblems[count:]], rng)
    clusters = None if all(each.level.refine for each in subproblems) else plan.levels[0].assignment
    network = route(hierarchy.subproblems, chain_facilities(subproblems, plan.levels), budget, clusters)
    bound = plan.decisions[0].result.bound
    if bound is None or unseen is None:
        return FirstChain(hierarchy, network, plan.decisions, None)
    return FirstChain(hierarchy, network, plan.decisions, bound + unseen * (level.objective == "total"))
