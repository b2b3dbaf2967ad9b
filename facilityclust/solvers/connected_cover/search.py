"""Runs of annealing side by side, each round longer than the last, until the budget is spent or they stop gaining."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.draws import Stream, stream
from facilityclust.runtime.parallel import spread, thread_count
from facilityclust.solvers.connected_cover.anneal import anneal
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, ConnectedCover, Roles
from facilityclust.solvers.connected_cover.params import SearchParams
from facilityclust.solvers.connected_cover.plan import is_feasible, make_minimal, plan_from, roles_of
from facilityclust.solvers.connected_cover.presolve import ROUNDING, Presolved, presolved

DEFAULT_PARAMS = SearchParams()


def search_connected_cover(
    instance: ConnectedCover,
    start: Roles | None,
    budget: Budget,
    rng: np.random.Generator,
    lower_bound: float = 0.0,
    params: SearchParams = DEFAULT_PARAMS,
) -> Roles | None:
    """The cheapest feasible roles found, or None. A start that is not feasible is only a hint.

    No site of the result can close, and none can take a cheaper role. Where both cost the same, a site that only relays
    may be marked a facility. Memory grows with the hops and the pairs of site and row.
    """
    pairs = len(instance.hop_site) + len(instance.cover_row)
    budget.spend(params.presolve_pair_work * pairs)
    reduced = presolved(instance)
    if reduced is None:
        return None
    search = _Search(instance, reduced, lower_bound * (1 + ROUNDING), params)
    best = search.minimal(start)
    if best is None:
        best = search.minimal(np.where(instance.locked, FACILITY, CLOSED).astype(np.int8))
    # No plan costs less than its locked sites.
    enough = max(search.lower_bound, instance.facility_price[instance.locked].sum() * (1 + ROUNDING))
    lanes = min(params.lanes, thread_count()) if budget.timed else params.lanes
    work = params.first_work + params.first_work_per_pair * pairs
    idle = 0
    while not budget.over and search.price(best) > enough:
        left = budget.work_left if budget.timed else budget.work_left / lanes
        is_last = left < work * (1 + params.growth / 2)
        # The first lane goes on from the best plan. The others start afresh, perhaps in another part of the graph.
        starts = [start if best is None else best] + [None] * (lanes - 1)
        runs = [_Run(roles, budget.aside(left if is_last else work), stream(rng)) for roles in starts]
        found = spread(partial(search.annealed, search.prices_paid(best)), runs)
        budget.spend(sum(run.budget.spent for run in runs))
        cheapest = min(found, key=search.price)
        idle += 1
        if search.price(cheapest) < search.price(best) * (1 - ROUNDING):
            best = cheapest
            idle = 0
        if is_last or (idle >= params.idle_runs and work >= search.ample_work(best, budget)):
            break
        work *= params.growth
    return best


@dataclass(frozen=True)
class _Run:
    start: Roles | None
    budget: Budget
    draws: Stream


@dataclass(frozen=True)
class _Search:
    instance: ConnectedCover
    reduced: Presolved
    lower_bound: float
    params: SearchParams

    def price(self, roles: Roles | None) -> float:
        return np.inf if roles is None else self.instance.price(roles)

    def minimal(self, roles: Roles | None) -> Roles | None:
        """The roles without what they can spare, or None if they are not feasible."""
        if roles is None:
            return None
        plan = plan_from(self.instance, self.reduced, roles, np.zeros(1, np.uint64))
        if not is_feasible(plan):
            return None
        make_minimal(plan)
        return roles_of(plan)

    def prices_paid(self, roles: Roles | None) -> Floats:
        """The positive prices of the sites that a plan chose or, with no plan, of all. They set the temperatures."""
        prices = np.concatenate([self.reduced.facility_price, self.reduced.relay_price])
        if roles is not None:
            prices = np.where(roles == FACILITY, self.instance.facility_price, self.instance.relay_price)
            prices = prices[(roles != CLOSED) & ~self.instance.locked]
        prices = prices[np.isfinite(prices) & (prices > 0)]
        return prices if len(prices) else np.ones(1)

    def ample_work(self, best: Roles | None, budget: Budget) -> float:
        sites = len(self.instance.locked)
        built = np.sqrt(sites) if best is None else np.count_nonzero(best)
        patience = self.params.timed_patience if budget.timed else 1
        return self.params.ample_work * sites * built * budget.effort * patience

    def annealed(self, prices: Floats, run: _Run) -> Roles | None:
        params = self.params
        budget = run.budget
        plan = plan_from(self.instance, self.reduced, run.start, run.draws)
        totals = plan.network.totals[0]
        progress = plan.progress[0]
        shares = [0, 1 - params.quench_share, 1]
        log_temperatures = np.log([params.hot * prices.mean(), params.cold * prices.mean(), params.cold * prices.min()])
        work = min(params.slice_work, budget.work_left / params.stages)
        while not budget.over and progress.best_price > self.lower_bound:
            temperature = np.exp(np.interp(1 - budget.left / budget.size, shares, log_temperatures))
            anneal(plan, params.moves, temperature, work, self.lower_bound)
            budget.spend(totals.work - budget.spent)
        return self.minimal(plan.best) if progress.best_price < np.inf else None
