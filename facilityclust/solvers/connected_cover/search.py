"""Rounds of annealing runs side by side, short ones first, until the budget is spent or they stop gaining.

Runs that start afresh each get some districts right. So others search only the **core**: the places that the latest
plans built on. It is small enough for a short run to put their best parts together.
"""

from collections import deque
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.draws import stream
from facilityclust.runtime.parallel import spread, thread_count
from facilityclust.solvers.connected_cover.instance import CLOSED, FACILITY, ConnectedCover, Roles
from facilityclust.solvers.connected_cover.params import ConnectedParams
from facilityclust.solvers.connected_cover.plan import minimal
from facilityclust.solvers.connected_cover.presolve import ROUNDING, Presolved, presolved
from facilityclust.solvers.connected_cover.run import AnnealingRun, temperatures


class RunKind(NamedTuple):
    is_warm: bool
    """The run goes on from the best plan."""
    in_core: bool


WARM = RunKind(is_warm=True, in_core=False)
FRESH = RunKind(is_warm=False, in_core=False)
WARM_CORE = RunKind(is_warm=True, in_core=True)
FRESH_CORE = RunKind(is_warm=False, in_core=True)
TURNS = WARM, FRESH, FRESH, FRESH, WARM_CORE, FRESH_CORE
LAST_TURNS = WARM, WARM_CORE
"""No later run could build on a fresh plan."""
DEFAULT_PARAMS = ConnectedParams()


def search_connected_cover(
    instance: ConnectedCover,
    start: Roles | None,
    budget: Budget,
    rng: np.random.Generator,
    lower_bound: float = 0.0,
    params: ConnectedParams = DEFAULT_PARAMS,
) -> Roles | None:
    """The cheapest feasible roles found, or None. A start that is not feasible is only a hint.

    No site of the result gains by closing or by a cheaper role. Where both cost the same, a site that only relays may
    be marked a facility. Memory grows with the hops and the pairs of site and row.
    """
    reduced = presolved(instance)
    if reduced is None:
        return None
    # No plan costs less than its locked sites.
    lower_bound = max(lower_bound, instance.facility_price[instance.locked].sum())
    search = _ConnectedSearch(reduced, start, rng, lower_bound * (1 + ROUNDING), params)
    search.improve(budget)
    # Charged last, so that a large instance with a small budget is still searched.
    budget.spend(params.presolve_pair_work * reduced.pairs)
    return search.best


class _ConnectedSearch:
    def __init__(
        self,
        whole: Presolved,
        start: Roles | None,
        rng: np.random.Generator,
        lower_bound: float,
        params: ConnectedParams,
    ) -> None:
        self.whole = whole
        self.rng = rng
        self.lower_bound = lower_bound
        self.params = params
        self.locked_alone = np.where(whole.instance.locked, FACILITY, CLOSED).astype(np.int8)
        self.hint = self.locked_alone if start is None else start
        self.best = minimal(whole, self.hint)
        self.latest = deque[Roles](maxlen=params.core_plans)

    def improve(self, budget: Budget) -> None:
        params = self.params
        lanes = min(params.lanes, thread_count()) if budget.timed else params.lanes
        patience = params.idle_rounds * budget.effort * (params.timed_patience if budget.timed else 1)
        work = params.first_work + params.first_work_per_pair * self.whole.pairs
        turns = cycle(TURNS)
        idle = 0
        while not budget.over and self._price(self.best) > self.lower_bound and idle < patience:
            next_work = max(work, min(work * params.growth, self._ample_work()))
            left = budget.work_left if budget.timed else budget.work_left / lanes
            if left < work + next_work / 2:
                self._round(list(islice(cycle(LAST_TURNS), lanes)), budget, left)
                return
            gained = self._round(list(islice(turns, lanes)), budget, work)
            idle = 0 if gained else idle + (next_work == work)
            work = next_work

    def _round(self, kinds: list[RunKind], budget: Budget, work: float) -> bool:
        """Make a run of each kind with this much work. Returns whether they found a cheaper plan."""
        runs = [self._run(kind, budget, work) for kind in kinds]
        found = spread(AnnealingRun.annealed, runs)
        budget.spend(sum(run.budget.spent for run in runs))
        before = self._price(self.best)
        for kind, roles in zip(kinds, found, strict=True):
            if roles is not None and not kind.in_core:
                self.latest.append(roles)
        # A tie replaces the best plan, so that warm runs do not all start from one.
        cheapest = min(reversed(found), key=self._price)
        if cheapest is not None and self._price(cheapest) <= before:
            self.best = min(minimal(self.whole, cheapest), self.best, key=self._price)
        return self._price(self.best) < before * (1 - ROUNDING)

    def _run(self, kind: RunKind, budget: Budget, work: float) -> AnnealingRun:
        reduced, sites = self._scope(kind)
        start = self.locked_alone
        if kind.is_warm:
            start = self.hint if self.best is None else self.best
        heat = temperatures(self.whole, self.best, kind.is_warm and self.best is not None, self.params)
        return AnnealingRun(
            reduced, sites, start, heat, budget.aside(work), stream(self.rng), self.lower_bound, self.params
        )

    def _scope(self, kind: RunKind) -> tuple[Presolved, Ints]:
        """What a run searches, and the numbers of its sites. All of them stand in for a core while there is none."""
        instance = self.whole.instance
        if kind.in_core and self.best is not None and len(self.latest) >= self.params.least_core_plans:
            built = np.any([self.best, *self.latest], axis=0)
            sites = np.flatnonzero(np.isin(instance.group, instance.group[built]))
            if core := presolved(instance.among(sites)):
                return core, sites
        return self.whole, np.arange(len(instance.group))

    def _price(self, roles: Roles | None) -> float:
        return np.inf if roles is None else self.whole.instance.price(roles)

    def _ample_work(self) -> float:
        sites = len(self.locked_alone)
        built = np.sqrt(sites) if self.best is None else np.count_nonzero(self.best)
        return self.params.ample_work * sites * built
