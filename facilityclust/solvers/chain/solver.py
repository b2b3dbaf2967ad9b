"""The search for a chain's design, with the best that it finds routed on all the rows."""

from collections.abc import Sequence

import numpy as np

from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import spread
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, report
from facilityclust.solvers.chain.anneal import Annealer, Valued, by_rank
from facilityclust.solvers.chain.design import DesignModel, design_of, facilities_of
from facilityclust.solvers.chain.dual import Prices
from facilityclust.solvers.chain.instance import instance_of
from facilityclust.solvers.chain.moves import Moves
from facilityclust.solvers.chain.params import ANNEAL
from facilityclust.solvers.chain.routing import route
from facilityclust.solvers.mip.discrete import DiscreteProblem, discretised


def search_chain(
    subproblems: Sequence[Subproblem], start: Network, budget: Budget, rng: np.random.Generator
) -> Network:
    """No worse than the start."""
    doing("Searching the supply chain")
    problem, plan = discretised(subproblems, start, rng)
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
    parts = [searching.aside(ANNEAL.start_work) for _ in range(2)]
    starts = spread(begin, zip((own, None), parts, strict=True))
    searching.spend(max(part.spent for part in parts))
    found = _annealed(problem, annealer, sorted(starts, key=by_rank), searching, rng)
    return _best_routed(problem, start, found, budget)


def _annealed(
    problem: DiscreteProblem, annealer: Annealer, starts: list[Valued], budget: Budget, rng: np.random.Generator
) -> list[Valued]:
    """Two runs side by side, on any number of cores."""
    parts = [budget.aside(budget.work_left / (1 if budget.timed else len(starts))) for _ in starts]

    def run(lane: tuple[Budget, np.random.Generator]) -> list[Valued]:
        return annealer.run(starts[0], Moves(problem, annealer.model, lane[1]), lane[0])

    runs = spread(run, zip(parts, rng.spawn(len(parts)), strict=True))
    budget.spend(sum(part.spent for part in parts))
    found = {each.design.tobytes(): each for run in runs for each in run}
    return sorted(found.values(), key=by_rank)[: ANNEAL.kept]


def _best_routed(problem: DiscreteProblem, best: Network, found: Sequence[Valued], budget: Budget) -> Network:
    """Whole rows may not fit where split ones do, so the next designs are tried while they could still win."""
    lead = None
    for each in found:
        if each.broken and lead is not None:
            break
        if lead is not None and best.feasible and (budget.out_of_time or each.total + lead > best.score.total):
            break
        network = route(problem.subproblems, facilities_of(problem, each.design), budget)
        best = min(best, network, key=by_score)
        report(best)
        # What routing adds to the estimate is mostly the same for every design.
        lead = min(network.score.total - each.total, ANNEAL.close_gap * abs(each.total))
    return best
