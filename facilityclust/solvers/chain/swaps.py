"""What a chain would cost more with another site in the place of one facility, by the dual value of each design."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from facilityclust.network.solution import Levels
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import evaluate
from facilityclust.solvers.chain.aggregated import within_a_table
from facilityclust.solvers.chain.anneal import Annealer
from facilityclust.solvers.chain.design import DesignModel, design_of
from facilityclust.solvers.chain.dual import Prices
from facilityclust.solvers.chain.instance import CLOSED, instance_of
from facilityclust.solvers.chain.moves import Moves
from facilityclust.solvers.chain.params import ANNEAL, DUAL
from facilityclust.solvers.mip.discrete import discretised


class ChainSwap(NamedTuple):
    level: int
    facility: int
    extra: float
    site: int


def chain_swaps(subproblems: Sequence[Subproblem], levels: Levels) -> Iterator[ChainSwap]:
    """Those that keep the rules, as far as split rows show. The nearest sites come first, while the work lasts."""
    network = evaluate(levels)
    problem, plan = discretised(within_a_table(subproblems, network.k), network, np.random.default_rng(0))
    instance, _ = instance_of(problem, network.k, aggregate=True)
    if not len(instance.rows.load):
        return
    model = DesignModel(problem, instance)
    annealer = Annealer(instance, model, subproblems[0].worth)
    moves = Moves(problem, model, np.random.default_rng(0))
    budget = Budget(ANNEAL.swaps_work)
    now = annealer.valued(
        design_of(problem, network.facilities, plan.opened), Prices.first(instance, network.k), budget
    )
    is_closed = (now.design == CLOSED).all(axis=0)
    sites = np.concatenate([level.every_size.site for level in problem.levels])
    tries = [
        (rank, index, facility, node, other)
        for index, (opened, subproblem) in enumerate(zip(plan.opened, subproblems, strict=True))
        if not (subproblem.level.stands_anywhere or subproblem.level.below)
        for facility, node in enumerate(opened + model.start[index])
        if moves.free[node]
        for rank, other in enumerate(moves.nearest[node][is_closed[moves.nearest[node]]][: ANNEAL.swaps_each])
    ]
    for _, index, facility, node, other in sorted(tries):
        if budget.over:
            return
        design = moves.replaced(now.design, node, other)
        if model.judged(design)[0] > now.broken:
            continue
        prices = now.prices.copy()
        prices.load[:, other] = prices.load[:, node]
        found = annealer.valued(design, prices, budget)
        if found.short <= now.short + DUAL.tolerance:
            yield ChainSwap(index, facility, found.total - now.total, int(sites[design[:, other].max()]))
