"""The rounds of solving on the pool and adding to it."""

from itertools import count

import numpy as np

from facilityclust.cost.checked import rank
from facilityclust.cost.derived import Derived
from facilityclust.model.facilities import Facilities
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints, sums_by
from facilityclust.runtime.budget import WORK_PER_EFFORT, Budget
from facilityclust.runtime.progress import doing
from facilityclust.solvers.rugged.params import POOL_SEARCH
from facilityclust.solvers.rugged.penalty import Penalty
from facilityclust.solvers.rugged.pool import Pool
from facilityclust.solvers.rugged.scout import Scout
from facilityclust.solvers.solver import Counts, Result, Solver


def suits_pool_search(subproblem: Subproblem) -> bool:
    """Not a hub level, nor a cost that stands in for other rules: those are steps that are solved many times."""
    level = subproblem.level
    model = subproblem.cost.model
    points = subproblem.points
    is_step = points.level > 0 or isinstance(model, Derived)
    fits = points.records is not None and len(points) <= POOL_SEARCH.most_rows
    return level.anywhere and level.k_min <= POOL_SEARCH.most_facilities and model.rugged and fits and not is_step


def search_on_pool(
    solver: Solver,
    subproblem: Subproblem,
    start: Facilities | None,
    ks: Counts,
    budget: Budget,
    rng: np.random.Generator,
) -> Result | None:
    """A plan no worse than `start`, by a solver for given sites; None if no pool that fits in memory holds a plan.

    That solver's bounds hold only for the pool, and are dropped.
    """
    pool = Pool(subproblem)
    first = None if start is None else pool.numbers(start)
    scout = Scout(pool, rng)
    scout.shortlist(ks[0])
    scout.bring_within_reach()
    if pool.is_full or len(pool.sites) < ks[0]:
        return None
    plan = _PoolSearch(solver, scout, ks, budget, rng).run(first)
    return Result(pool.sites.take(plan))


class _PoolSearch:
    """A plan is the rising numbers of its sites in the pool."""

    def __init__(self, solver: Solver, scout: Scout, ks: Counts, budget: Budget, rng: np.random.Generator) -> None:
        self.solver = solver
        self.scout = scout
        self.pool = scout.pool
        self.subproblem = scout.pool.subproblem
        self.ks = ks
        self.budget = budget
        self.rng = rng
        self._wants_fewest = ks[0] < ks[1] and not self.subproblem.level.priced
        self._charged_pairs = 0.0

    def run(self, start: Ints | None) -> Ints:
        """Where the fewest are wanted, most rounds are for `smaller`: the nearest plan with one facility less."""
        plan, smaller = self._fewest(self._solved(self._filled(start), self.ks))
        self._charge(len(plan))
        idle = 0
        # One round is run even with no work left, unless it is time that has run out.
        for turn in count(1):
            if self.budget.out_of_time:
                break
            doing(f"Searching: {len(plan):,} facilities among {len(self.pool.sites):,} positions")
            searched = plan if smaller is None else np.append(plan, smaller)
            if smaller is not None and turn % POOL_SEARCH.rounds_for_each_tie_break:
                self._grow_round(smaller)
                smaller = self._solved(smaller, (len(smaller), len(smaller)))
                if self._meets(smaller):
                    plan, smaller = self._fewest(smaller)
            else:
                self._grow_round(plan)
                plan = self._improved(plan, POOL_SEARCH.solve_share)
                if smaller is None:
                    plan, smaller = self._fewest(plan)
            self._charge(len(plan))
            idle += 1
            if not np.array_equal(searched, plan if smaller is None else np.append(plan, smaller)):
                idle = 0
            if self.budget.over or self.pool.is_full or idle >= POOL_SEARCH.idle_rounds * self.budget.effort:
                break
        plan, _ = self._fewest(plan)
        return self._improved(plan, POOL_SEARCH.final_share)

    def _filled(self, plan: Ints | None) -> Ints | None:
        """With any further sites, where facilities of the start stood on one spot."""
        if plan is None or len(plan) >= self.ks[0]:
            return plan
        unused = np.setdiff1d(np.arange(len(self.pool.sites)), plan)
        return np.union1d(plan, unused[: self.ks[0] - len(plan)])

    def _grow_round(self, plan: Ints) -> None:
        paid = self.pool.costs[plan].min(axis=0)
        penalty = Penalty.of(self.subproblem, paid, cover_first=not self._meets(plan))
        exploring = self.budget.left > POOL_SEARCH.polish_share * self.budget.size
        self.scout.improve(plan, penalty, POOL_SEARCH.round_pairs * POOL_SEARCH.growth(len(plan)), exploring=exploring)

    def _improved(self, plan: Ints, share: float) -> Ints:
        if not self._wants_fewest:
            return self._solved(plan, self.ks, share)
        if self._meets(plan) or len(plan) == self.ks[1]:
            return self._solved(plan, (len(plan), len(plan)), share)
        # New sites may reach rows that none did, which may take more facilities.
        return self._solved(None, self.ks, share)

    def _fewest(self, plan: Ints) -> tuple[Ints, Ints | None]:
        """Where the fewest are wanted: the smallest plan that meets the target, and the nearest with one less."""
        while self._wants_fewest and len(plan) > self.ks[0] and self._meets(plan):
            k = len(plan) - 1
            smaller = self._solved(self._without_least_needed(plan), (k, k))
            if not self._meets(smaller):
                return plan, smaller
            plan = smaller
        return plan, None

    def _without_least_needed(self, plan: Ints) -> Ints:
        level = self.subproblem.level
        assert level.limit is not None
        ranking = rank(self.pool.costs[plan], 2)
        first, second = ranking.cost <= level.limit
        alone = first & ~second
        needed = sums_by(ranking.site[0][alone], self.subproblem.points.weight[alone], len(plan))
        existing = plan < level.existing
        if existing.sum() <= level.kept:
            needed = np.where(existing, np.inf, needed)
        return np.delete(plan, needed.argmin())

    def _meets(self, plan: Ints) -> bool:
        paid = self.pool.costs[plan].min(axis=0)
        return not self.subproblem.score(self.pool.sites.take(plan), self.subproblem.service, paid).violation

    def _solved(self, plan: Ints | None, ks: Counts, share: float = POOL_SEARCH.solve_share) -> Ints:
        on_sites = self.pool.on_sites()
        start = None if plan is None else on_sites.given.take(plan)
        ks = ks[0], min(ks[1], len(self.pool.sites))
        budget = self.budget.overtime(share * WORK_PER_EFFORT) if self.budget.timed else self.budget.extra(share)
        found = self.solver.solve(on_sites, start, ks, budget, self.rng, thorough=True)
        return np.sort(found.facilities.site)

    def _charge(self, k: int) -> None:
        pairs = self.scout.pairs - self._charged_pairs
        self._charged_pairs += pairs
        # A shorter search for the fewest would cost whole facilities.
        work = POOL_SEARCH.pair_work * (1 if self._wants_fewest else self.subproblem.cost.model.dearness())
        self.budget.spend(pairs * work / POOL_SEARCH.growth(k))
