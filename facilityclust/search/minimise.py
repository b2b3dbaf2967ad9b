"""The full search: prices point to a core of sites, local search works on it, and HiGHS proves what it can."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.search.budget import Budget
from facilityclust.search.dual import Dual
from facilityclust.search.exact import prove
from facilityclust.search.instance import Instance
from facilityclust.search.kicks import kicked
from facilityclust.search.swap import descend_over

MOST_STAGES = 45


class Found(NamedTuple):
    opened: Ints
    bound: float


def minimise(
    instance: Instance,
    opened: Ints,
    budget: Budget,
    rng: np.random.Generator,
    report: Callable[[float, float], None],
) -> Found:
    """A plan no worse than `opened`, and a bound. `report` hears both totals as they improve."""
    return _Search(instance, opened, budget, rng, report).run()


class _Search:
    def __init__(
        self,
        instance: Instance,
        opened: Ints,
        budget: Budget,
        rng: np.random.Generator,
        report: Callable[[float, float], None],
    ) -> None:
        self.instance, self.budget, self.rng, self.report = instance, budget, rng, report
        self.opened, self.best, self.bound = opened, instance.standing(opened), 0.0
        self.dual = Dual(instance, opened)

    def run(self) -> Found:
        self._climb(self.budget.part(0.6))
        turn, idle, tried = 0, 0, np.inf
        while not self.done and (self.budget.timed or idle < 8):
            before = self.best
            self._kick(turn)
            idle, turn = 0 if self.best < before else idle + 1, turn + 1
            gap = self.best.total - self.bound
            if idle >= 2 and gap < 0.5 * tried and not self.done:
                tried = gap if self._prove() else tried
        return Found(self.opened, min(self.bound, self.best.total))

    @property
    def proved(self) -> bool:
        return not self.best.excess and self.bound >= self.best.total * (1 - 1e-7)

    @property
    def done(self) -> bool:
        return self.proved or self.budget.over

    def _offer(self, opened: Ints, bound: float = 0.0) -> None:
        if (standing := self.instance.standing(opened)) <= self.best:
            self.opened, self.best = opened, standing
        if self.best.total - 1 < bound and self.instance.whole_numbers:
            bound = np.ceil(bound * (1 - 1e-9))
        self.bound = max(self.bound, bound)
        self.report(self.best.total, self.bound)

    def _climb(self, budget: Budget) -> None:
        dual = self.dual
        while dual.stage < MOST_STAGES and not self.proved and not budget.over:
            dual.climb(self.opened, budget)
            if dual.stage % 4 == 0 or budget.over:
                self._offer(self._descended(dual.rounded(self.rng, 0), self._core(4)))
            self._offer(self.opened, dual.bound)
            if dual.stage > 20 and dual.bound - dual.history[-5] < 0.03 * (self.best.total - dual.bound):
                break

    def _core(self, size: float) -> Ints:
        """The open sites, and about `size` times as many of the most promising."""
        dual, count = self.dual, int(size * len(self.opened)) + 30
        promise = dual.surplus + dual.worth * (dual.share + self.rng.random(len(dual.share)) * 0.01)
        return np.union1d(self.opened, np.argsort(-promise)[:count])

    def _descended(self, opened: Ints, core: Ints) -> Ints:
        core = np.union1d(core, opened)
        found, work = descend_over(self.instance.among(core), np.searchsorted(core, opened))
        self.budget.spend(work)
        return core[found]

    def _kick(self, turn: int) -> None:
        core, start = self._core((3, 6, 12, 4, 8, 24)[turn % 6]), self.opened
        if turn % 2 and turn > 2:
            start = self._descended(self.dual.rounded(self.rng, 0.7), core)
            core = np.union1d(core, start)
        part = self.budget.part(0.4 if turn < 2 else 0.3 if self.budget.left > 0.05 * self.budget.size else 1)
        found = core[kicked(self.instance.among(core), np.searchsorted(core, start), part, self.rng, 20)]
        self._offer(found)

    def _prove(self) -> bool:
        part = self.budget.part(0.5)
        outcome = prove(self.instance, self.dual, self.opened, part, min(3000 + part.work_left / 3e5, 60_000))
        if outcome:
            self._offer(*outcome)
        return outcome is not None
