"""One run of annealing, from hot to cold within its budget."""

from dataclasses import dataclass

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.draws import Stream
from facilityclust.solvers.connected_cover.anneal import anneal
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, Roles
from facilityclust.solvers.connected_cover.params import ConnectedParams
from facilityclust.solvers.connected_cover.plan import plan_from
from facilityclust.solvers.connected_cover.presolve import Presolved, positive_prices


@dataclass(frozen=True)
class AnnealingRun:
    reduced: Presolved
    """Of the whole instance, or of some of its sites."""
    sites: Ints
    """Their numbers in the whole, for which `start` and the result have their roles."""
    start: Roles
    temperatures: Floats
    """At the start, before the quench, and at the end."""
    budget: Budget
    draws: Stream
    lower_bound: float
    params: ConnectedParams

    def annealed(self) -> Roles | None:
        """The cheapest feasible plan that the run passes, if any."""
        params = self.params
        budget = self.budget
        plan = plan_from(self.reduced, self.start[self.sites], self.draws)
        totals = plan.network.totals[0]
        progress = plan.progress[0]
        shares = [0, 1 - params.quench_share, 1]
        work = min(params.slice_work, budget.work_left / params.stages)
        while not budget.over and progress.best_price > self.lower_bound:
            temperature = np.exp(np.interp(1 - budget.left / budget.size, shares, np.log(self.temperatures)))
            anneal(plan, params.moves, temperature, work, self.lower_bound)
            budget.spend(totals.work - budget.spent)
        if progress.best_price == np.inf:
            return None
        roles = np.full_like(self.start, CLOSED)
        roles[self.sites] = plan.best
        return roles


def temperatures(reduced: Presolved, best: Roles | None, is_warm: bool, params: ConnectedParams) -> Floats:
    """On the scale of the serving costs, and of the prices that the best plan chose to pay or, with none, of all."""
    prices = np.concatenate([reduced.facility_price, reduced.relay_price])
    built = np.sqrt(len(reduced.facility_price))
    if best is not None:
        built = max(np.count_nonzero(best), 1)
        prices = np.where(best == FACILITY, reduced.facility_price, reduced.relay_price)
        prices = prices[(best != CLOSED) & ~reduced.instance.locked]
    prices = positive_prices(prices)
    first = params.warm if is_warm else params.hot
    serving = reduced.instance.serving_scale / built
    mean = prices.mean() + serving
    least = min(prices.min(), params.serving_quench * serving) if serving else prices.min()
    return np.array([first * mean, params.cold * mean, params.cold * least])
