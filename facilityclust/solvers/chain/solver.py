"""The search for a chain's design, with the best that it finds routed on all the rows."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import spread
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, report
from facilityclust.solvers.chain.aggregated import within_a_table
from facilityclust.solvers.chain.anneal import Annealer, Valued, by_rank
from facilityclust.solvers.chain.design import DesignModel, design_of, facilities_of
from facilityclust.solvers.chain.dual import Prices, priced
from facilityclust.solvers.chain.instance import instance_of
from facilityclust.solvers.chain.moves import Moves
from facilityclust.solvers.chain.params import ANNEAL
from facilityclust.solvers.chain.relaxation import ChainRelaxation
from facilityclust.solvers.chain.routing import route
from facilityclust.solvers.chain.volume import raised_bound
from facilityclust.solvers.mip.discrete import DiscreteProblem, discretised


def search_chain(
    subproblems: Sequence[Subproblem], start: Network, budget: Budget, rng: np.random.Generator
) -> Network:
    """No worse than the start."""
    doing("Searching the supply chain")
    problem, plan = discretised(within_a_table(subproblems, start.k), start, rng)
    k = max(start.k, 1)
    instance, _ = instance_of(problem, k, aggregate=True)
    if not len(instance.rows.load):
        return start
    annealer = Annealer(instance, DesignModel(problem, instance), subproblems[0].worth)
    first = Prices.first(instance, k)
    searching = budget.part(1 - ANNEAL.routing_share * budget.timed)
    own = design_of(problem, start.facilities, plan.opened)

    def begin(lane: tuple[Ints | None, Budget]) -> Valued:
        near, part = lane
        design = own if near is not None and not annealer.model.judged(own)[0] else annealer.model.cheapest(part, near)
        return annealer.valued(own if design is None else design, first, part)

    # Where the capacities are tight and the lanes alike, the cheapest sites that hold the load are nearly the answer.
    parts = [searching.aside(ANNEAL.start_share * searching.work_left) for _ in range(2)]
    starts = spread(begin, zip((own, None), parts, strict=True))
    searching.spend(max(part.spent for part in parts))
    found = _annealed(problem, annealer, min(starts, key=by_rank), searching, rng)
    return _best_routed(subproblems, problem, start, found, budget)


def _annealed(
    problem: DiscreteProblem, annealer: Annealer, start: Valued, budget: Budget, rng: np.random.Generator
) -> list[Valued]:
    """Two hot runs side by side, on any number of cores; and then two cool ones from the best that they found."""
    lanes = [Moves(problem, annealer.model, own) for own in rng.spawn(len(ANNEAL.first_heats))]

    def both(best: list[Valued], heats: Sequence[float], share: float, part: Budget) -> list[Valued]:
        parts = [part.aside(part.work_left / (1 if part.timed else len(lanes))) for _ in lanes]
        runs = spread(lambda lane: annealer.run(best[0], *lane), zip(lanes, heats, repeat(share), parts))
        part.spend(sum(each.spent for each in parts))
        found = {each.design.tobytes(): each for run in (best, *runs) for each in run}
        return sorted(found.values(), key=by_rank)[: ANNEAL.kept]

    hot_share = 1 - ANNEAL.cool_share
    # A run that cannot afford its moves would not get back from the full heat.
    afforded = min(budget.work_left / len(lanes) / annealer.usual_work(start.design), 1)
    heats = [max(afforded * each, ANNEAL.cool_heat) for each in ANNEAL.first_heats]
    best = both([start], heats, hot_share, budget.part(hot_share))
    return both(best, [ANNEAL.cool_heat] * len(lanes), ANNEAL.cool_share, budget)


def _best_routed(
    subproblems: Sequence[Subproblem], problem: DiscreteProblem, best: Network, found: Sequence[Valued], budget: Budget
) -> Network:
    """Whole rows may not fit where split ones do, so the next designs are tried while they could still win."""
    lead = None
    for each in found:
        if each.broken:
            break
        if lead is not None and best.feasible and (budget.out_of_time or each.total + lead > best.score.total):
            break
        network = route(subproblems, facilities_of(problem, each.design), budget)
        best = min(best, network, key=by_score)
        report(best)
        # What routing adds to the estimate is mostly the same for every design.
        lead = min(network.score.total - each.total, ANNEAL.close_gap * abs(each.total))
    return best


def chain_bound(
    subproblems: Sequence[Subproblem], plan: Network, budget: Budget, rng: np.random.Generator
) -> float | None:
    """On the total of any plan that serves every row in reach, as this one must. None without all the candidates."""
    if within_a_table(subproblems, plan.k)[0].aggregated or any(
        each.level.has_free_positions or each.level.sites_move for each in subproblems
    ):
        return None
    problem, discrete = discretised(subproblems, plan, rng)
    if not (problem.complete and plan.feasible) or plan.score.unserved_rows > problem.hopeless.sum():
        return None
    doing("Bounding the supply chain")
    k = max(plan.k, 1)
    instance, _ = instance_of(problem, k)
    if not len(instance.rows.load):
        return None
    design = design_of(problem, plan.facilities, discrete.opened)
    worth = subproblems[0].worth
    prices = Prices.first(instance, k)
    budget.spend(priced(instance, design, np.arange(len(design)), worth, prices)[1])
    relaxation = ChainRelaxation(instance, DesignModel(problem, instance), worth)
    return raised_bound(relaxation, relaxation.first_multipliers(design, prices), plan.score.total, budget)
