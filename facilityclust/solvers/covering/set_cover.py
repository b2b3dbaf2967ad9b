"""Location set covering (Toregas and others, 1971), also partial: the fewest facilities that meet the target.

From a plan that meets the target, some facilities are closed and the rest are moved until it is met again. Where the
sites cannot all be listed, that is done on pools of them, and then with moves through space.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.model.score import Score
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.solvers.covering.construction import completed
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.maximal_cover import meet
from facilityclust.solvers.covering.p_center import centred
from facilityclust.solvers.covering.pool import pool_around, with_count
from facilityclust.solvers.covering.problem import CoveringProblem, aggregated_size
from facilityclust.solvers.covering.relaxation import CoverRelaxation
from facilityclust.solvers.covering.search import CoverSearch
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.median.on_sites import opened_in


class SetCoverParams(NamedTuple):
    first_stride: float = 1 / 16
    """The share of the facilities that one trial closes, until a failure halves it."""
    trial_steps: int = 300
    trial_steps_each: int = 10
    """The tabu steps of such a trial, and more for each facility."""
    strides_share: float = 0.4
    trial_share: float = 0.2
    """Of the budget that is left, for all those trials and for one. The last facilities are the hardest to save."""
    trial_pair_work: float = 5
    trial_facility_work: float = 1e4
    """What setting up a trial costs for each pair, and for each facility."""
    bound_share: float = 0.2
    bisection_share: float = 0.4
    ascent_steps: int = 600
    """The bound's share; and the share and steps for one count. It gets little, as it makes no plan better."""
    first_drop: float = 0.1
    """The first count tried for the bound is this share below the plan's, since the relaxation tends to be tight."""
    pools_share: float = 0.7
    pool_share: float = 0.4
    idle_pools: int = 2
    """The share for all pools, and for one; and how many in a row may save no facility."""
    least_pair_work: float = 100
    """A pool gets this much work for each pair even from a spent budget, since making it has cost about as much."""
    pool_detail: int = 3
    """How many times the usual aggregated rows a pool has under a norm. A plan for all rows needs no repair."""
    moving_stride: float = 1 / 4
    moving_trial_share: float = 0.25
    last_trial_share: float = 0.6
    """For moves through space: the share of facilities closed at first, and the budget of such a trial, or of one
    that closes a single facility. These trials are dear, so they start with a long stride."""
    moving_row_work: float = 2e4
    """No such trial starts with less work left than this for each aggregated row, as it cannot be cut short."""


SET_COVER = SetCoverParams()


def fewest(problem: CoveringProblem, facilities: Facilities, enough: int, budget: Budget) -> tuple[Facilities, int]:
    """From a plan that meets the target, one with fewer facilities, down to `enough`; and a count that is needed."""
    if len(facilities) <= enough:
        return with_count(problem, facilities, enough), 1
    candidates = problem.complete(problem.limit, len(facilities))
    if not candidates:
        found = _on_pools(problem, facilities, enough, budget.part(SET_COVER.pools_share))
        stride = 1 if len(found) < len(facilities) else int(SET_COVER.moving_stride * len(found))
        return _by_moving(problem, found, enough, max(stride, 1), budget), 1
    covering = Covering.within(candidates, problem.limit)
    opened, needed = fewest_sites(covering, opened_in(candidates, facilities), enough, budget, problem.rng)
    return candidates.facilities(opened), needed


def fewest_sites(
    covering: Covering, opened: Ints, enough: int, budget: Budget, rng: np.random.Generator
) -> tuple[Ints, int]:
    """As `fewest`, on one covering."""
    search = _CountSearch(covering, opened, enough, rng)
    search.close_in_strides(budget.part(SET_COVER.strides_share))
    search.raise_bound(budget.part(SET_COVER.bound_share))
    search.close_singly(budget)
    return search.opened, search.needed


class _CountSearch:
    """On one covering: the fewest sites found that meet its target, and a count below which no plan does."""

    def __init__(self, covering: Covering, opened: Ints, enough: int, rng: np.random.Generator) -> None:
        self.covering = covering
        self.spare = covering.target.spare
        self.opened = opened
        self.enough = enough
        self.needed = max(covering.rules.keep, 1)
        self.rng = rng

    def close_in_strides(self, budget: Budget) -> None:
        stride = max(int(SET_COVER.first_stride * len(self.opened)), 1)
        while len(self.opened) > self.enough and stride and not budget.over:
            steps = SET_COVER.trial_steps + SET_COVER.trial_steps_each * len(self.opened)
            trial = self._trial(max(len(self.opened) - stride, self.enough), budget)
            if trial.tabu_search(self.spare, budget.part(SET_COVER.trial_share), steps):
                self.opened = trial.opened
            else:
                stride //= 2

    def close_singly(self, budget: Budget) -> None:
        while len(self.opened) > max(self.enough, self.needed) and not budget.interrupted.is_set():
            trial = self._trial(len(self.opened) - 1, budget)
            if not trial.meet(self.spare, budget):
                if trial.bound > self.spare:
                    self.needed = len(self.opened)
                return
            self.opened = trial.opened
            if budget.over:
                return

    def raise_bound(self, budget: Budget) -> None:
        """Bisect for the highest count that the relaxation rules out."""
        high = len(self.opened)
        relaxation = None
        drop = SET_COVER.first_drop
        while self.needed < high and len(self.opened) > self.enough and not budget.over:
            k = high - 1 - int(drop * (high - self.needed))
            drop = 1 / 2
            relaxation = CoverRelaxation(self.covering.for_count(k), relaxation)
            relaxation.ascend(self.spare, budget.part(SET_COVER.bisection_share), SET_COVER.ascent_steps)
            if relaxation.bound > self.spare:
                self.needed = k + 1
            else:
                high = k

    def _trial(self, k: int, budget: Budget) -> CoverSearch:
        count = len(self.opened)
        doing(f"Searching: {count:,} facilities meet the limit; at least {self.needed:,} are needed")
        budget.spend(SET_COVER.trial_pair_work * self.covering.pair_count + SET_COVER.trial_facility_work * count)
        return CoverSearch(self.covering.for_count(k), self.opened, self.rng)


def _on_pools(problem: CoveringProblem, start: Facilities, enough: int, budget: Budget) -> Facilities:
    """Solve the set cover on one pool after another. A plan for aggregated rows is then completed for all."""
    detail = SET_COVER.pool_detail if problem.subproblem.cost.norm else 1
    stalled = False

    def step(incumbent: Facilities, turn: int) -> Facilities:
        nonlocal stalled
        k = len(incumbent)
        rows = problem.aggregated(k, detail)
        candidates, opened = pool_around(problem, incumbent, rows, problem.limit, k, max(len(rows), aggregated_size(k)))
        search = _CountSearch(Covering.within(candidates, problem.limit), opened, enough, problem.rng)
        part = budget.part(SET_COVER.pool_share)
        least_work = SET_COVER.least_pair_work * search.covering.pair_count
        if part.work_left < least_work:
            part = Budget(least_work, False, budget.interrupted, budget)
        search.close_in_strides(part)
        found = candidates.facilities(search.opened)
        if rows is not problem.points:
            found = completed(problem, found if problem.target.spare else centred(problem, found))
            stalled = len(found) >= k
        return found if problem.is_met_by(found) else incumbent

    def score(facilities: Facilities) -> Score:
        return Score(facilities=len(facilities))

    def solved(facilities: Facilities) -> bool:
        return stalled or len(facilities) <= enough

    return iterated_search(start, step, score, budget, Patience(SET_COVER.idle_pools), solved)


def _by_moving(
    problem: CoveringProblem, facilities: Facilities, enough: int, stride: int, budget: Budget
) -> Facilities:
    """Close `stride` facilities and move the rest to meet the target. A failure halves the stride."""
    least_work = SET_COVER.moving_row_work * len(problem.aggregated(len(facilities)))
    while len(facilities) > enough and stride and budget.work_left > least_work:
        doing(f"Searching: {len(facilities):,} facilities meet the limit")
        k = max(len(facilities) - stride, enough)
        share = SET_COVER.moving_trial_share if stride > 1 else SET_COVER.last_trial_share
        cover = meet(problem, with_count(problem, facilities, k), budget.part(share))
        if cover.uncovered <= problem.target.spare:
            facilities = cover.facilities
            stride = max(min(2 * stride, int(SET_COVER.first_stride * k)), 1)
        else:
            stride = (len(facilities) - k) // 2
    return facilities
