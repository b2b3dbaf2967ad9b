"""Rounds of annealing runs side by side, short ones first, until the budget is spent or they stop gaining."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.draws import Stream, stream
from facilityclust.runtime.parallel import spread, thread_count
from facilityclust.solvers.connected_cover.anneal import anneal
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, ConnectedCover, Roles
from facilityclust.solvers.connected_cover.params import SearchParams
from facilityclust.solvers.connected_cover.plan import is_feasible, make_minimal, plan_from, roles_of
from facilityclust.solvers.connected_cover.presolve import ROUNDING, Presolved, positive_prices, presolved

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
    reduced = presolved(instance)
    if reduced is None:
        return None
    # No plan costs less than its locked sites.
    lower_bound = max(lower_bound, instance.facility_price[instance.locked].sum())
    search = _Search(instance, reduced, lower_bound * (1 + ROUNDING), params)
    best = search.improved(start, budget, rng)
    # Charged last, so that a large instance with a small budget is still searched.
    budget.spend(params.presolve_pair_work * search.pairs)
    return best


@dataclass(frozen=True)
class _Run:
    start: Roles | None
    budget: Budget
    draws: Stream
    temperatures: Floats
    """At the start, before the quench, and at the end."""


@dataclass(frozen=True)
class _Search:
    instance: ConnectedCover
    reduced: Presolved
    lower_bound: float
    params: SearchParams

    @property
    def pairs(self) -> int:
        return self.reduced.hops.nnz + self.reduced.by_site.nnz

    def improved(self, start: Roles | None, budget: Budget, rng: np.random.Generator) -> Roles | None:
        params = self.params
        best = self.minimal(start)
        if best is None:
            best = self.minimal(np.where(self.instance.locked, FACILITY, CLOSED).astype(np.int8))
        lanes = min(params.lanes, thread_count()) if budget.timed else params.lanes
        patience = params.idle_rounds * budget.effort * (params.timed_patience if budget.timed else 1)
        work = params.first_work + params.first_work_per_pair * self.pairs
        turns = count()
        idle = 0
        while not budget.over and self.price(best) > self.lower_bound and idle < patience:
            next_work = max(work, min(work * params.growth, self.ample_work(best)))
            left = budget.work_left if budget.timed else budget.work_left / lanes
            is_last = left < work + next_work / 2
            # Every other run starts afresh, perhaps in another part of the graph.
            starts = [None if next(turns) % 2 else start if best is None else best for _ in range(lanes)]
            allowed = left if is_last else work
            runs = [_Run(each, budget.aside(allowed), stream(rng), self.temperatures(best, each)) for each in starts]
            cheapest = min(spread(self.annealed, runs), key=self.price)
            budget.spend(sum(run.budget.spent for run in runs))
            idle += next_work == work
            if self.price(cheapest) < self.price(best) * (1 - ROUNDING):
                best = self.minimal(cheapest)
                idle = 0
            if is_last:
                break
            work = next_work
        return best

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

    def temperatures(self, best: Roles | None, start: Roles | None) -> Floats:
        """On the scale of the prices that the best plan chose to pay or, with none yet, of all."""
        params = self.params
        prices = np.concatenate([self.reduced.facility_price, self.reduced.relay_price])
        if best is not None:
            prices = np.where(best == FACILITY, self.instance.facility_price, self.instance.relay_price)
            prices = prices[(best != CLOSED) & ~self.instance.locked]
        prices = positive_prices(prices)
        first = params.hot if start is None else params.warm
        return np.array([first * prices.mean(), params.cold * prices.mean(), params.cold * prices.min()])

    def ample_work(self, best: Roles | None) -> float:
        sites = len(self.instance.locked)
        built = np.sqrt(sites) if best is None else np.count_nonzero(best)
        return self.params.ample_work * sites * built

    def annealed(self, run: _Run) -> Roles | None:
        params = self.params
        budget = run.budget
        plan = plan_from(self.instance, self.reduced, run.start, run.draws)
        totals = plan.network.totals[0]
        progress = plan.progress[0]
        shares = [0, 1 - params.quench_share, 1]
        work = min(params.slice_work, budget.work_left / params.stages)
        while not budget.over and progress.best_price > self.lower_bound:
            temperature = np.exp(np.interp(1 - budget.left / budget.size, shares, np.log(run.temperatures)))
            anneal(plan, params.moves, temperature, work, self.lower_bound)
            budget.spend(totals.work - budget.spent)
        return plan.best if progress.best_price < np.inf else None
