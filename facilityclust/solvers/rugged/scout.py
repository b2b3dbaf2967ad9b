"""New sites for the pool: the best of those on offer, and better positions near a plan's and their rivals."""

from dataclasses import replace

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.cost.checked import rank
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.parallel import farm
from facilityclust.siting.candidates import candidate_positions, feasible_at
from facilityclust.solvers.rugged.climb import Climb, Climber
from facilityclust.solvers.rugged.params import CLIMB, POLISH, POOL_SEARCH
from facilityclust.solvers.rugged.penalty import Penalty
from facilityclust.solvers.rugged.pool import Pool
from facilityclust.solvers.rugged.sample import sample

Start = tuple[int, Floats]
"""A site that is to climb, and what each row would pay without it."""


class Scout:
    """A plan is the numbers of its sites in the pool."""

    def __init__(self, pool: Pool, rng: np.random.Generator) -> None:
        subproblem = pool.subproblem
        self.pool = pool
        self.rng = rng
        self.offered = _offered(subproblem)
        # A judge for each period of each place would leave too few places.
        self._judges = summarise(replace(subproblem.points, period=None), POOL_SEARCH.judges, real=True)
        self._judged = subproblem.cost.matrix(self.offered, subproblem.points.take(self._judges.rows))
        self._waiting = np.ones(len(self.offered), bool)
        self._climbed = np.arange(len(subproblem.given))
        self._raced_pairs = float(self._judged.size)

    @property
    def pairs(self) -> float:
        """The costs asked for so far, as they are charged."""
        return self._raced_pairs + len(self.pool.sites) * self.charged_rows

    @property
    def charged_rows(self) -> int:
        return min(len(self.pool.subproblem.points), POOL_SEARCH.charged_rows)

    def shortlist(self, k: int) -> None:
        """Add the best on offer, enough for k facilities."""
        count = max(POOL_SEARCH.first_pairs // self.charged_rows, POOL_SEARCH.first_sites_each * k)
        self._admit(_by_reciprocal_rank(self._judged, self._judges.points.weight)[:count])
        level = self.pool.subproblem.level
        if level.limit is not None and level.share_needed >= POOL_SEARCH.nearly_all:
            self._add_for_hard_rows(level.limit)

    def bring_within_reach(self) -> None:
        """Add the positions of rows, until the pool as a whole reaches all that it can and meets the target."""
        subproblem = self.pool.subproblem
        points = subproblem.points
        service = subproblem.service
        untried = np.ones(len(points), bool)
        count = POOL_SEARCH.first_row_sites
        while not self.pool.is_full:
            least = self.pool.costs.min(axis=0)
            wanted = np.isinf(least)
            if service and service.excess(least, points.weight, points.period):
                wanted |= (least > service.limit) & (points.weight > 0)
            rows = self.rng.permutation(np.flatnonzero(wanted & untried))[:count]
            if not len(rows):
                return
            untried[rows] = False
            self.pool.add(feasible_at(subproblem, points.x[rows], points.y[rows]))
            count = min(2 * count, POOL_SEARCH.row_sites)

    def improve(self, plan: Ints, penalty: Penalty, pairs: float, *, exploring: bool) -> None:
        """Add sites that may serve this plan better, at about so many pairs for the climbs."""
        pool = self.pool
        points = pool.subproblem.points
        swaps = _Swaps(pool, plan, penalty)
        free = np.flatnonzero(pool.sites.site[plan] < 0)
        starts = [(plan[slot], swaps.without(slot)) for slot in free.tolist()]
        if exploring:
            count = max(POOL_SEARCH.newcomer_pairs // self.charged_rows, len(plan) // 2)
            self._add_promising(swaps, count)
            self._add_for_ill_served(swaps, count)
            self._climbed = np.union1d(self._climbed, plan)
            starts += self._rivals(swaps)
            for closed in np.array_split(self.rng.permutation(free), POOL_SEARCH.rebuilt_parts):
                starts += self._successors(np.delete(plan, closed), len(closed), penalty)
        if not starts:
            return
        climbers = [
            Climber(pool.sites.places.take(np.array([site])), pool.costs[site], others, rng)
            for (site, others), rng in zip(starts, self.rng.spawn(len(starts)), strict=True)
        ]
        params = CLIMB if exploring else POLISH
        ends = farm(Climb(pool.subproblem, penalty, self.offered, params, pairs / len(starts)), climbers)
        x, y = np.hstack([(end.x, end.y) for end in ends])
        self._climbed = np.union1d(self._climbed, pool.add(Places.at(x, y, earth=points.earth)))
        self._raced_pairs += pairs

    def _rivals(self, swaps: "_Swaps") -> list[Start]:
        """The sites that have not climbed yet, and come nearest to taking one facility's place."""
        points = self.pool.subproblem.points
        totals = swaps.totals(self.pool.costs, np.arange(len(points)), points.weight)
        order = np.argsort(totals.min(axis=1), kind="stable")
        rivals = order[~np.isin(order, self._climbed)][: POOL_SEARCH.rivals]
        self._climbed = np.union1d(self._climbed, rivals)
        return [(site, swaps.without(totals[site].argmin())) for site in rivals]

    def _successors(self, staying: Ints, count: int, penalty: Penalty) -> list[Start]:
        """Sites that have not climbed yet, added greedily to part of a plan. They may divide its rows anew."""
        costs = self.pool.costs
        weight = self.pool.subproblem.points.weight
        fresh = np.setdiff1d(np.arange(len(costs)), self._climbed)
        penalties = penalty(costs[fresh])
        paid = penalty(costs[staying].min(axis=0, initial=np.inf))
        chosen: list[int] = []
        for _ in range(min(count, len(fresh))):
            totals = (np.minimum(penalties, paid) * weight).sum(axis=1)
            totals[chosen] = np.inf
            chosen.append(int(totals.argmin()))
            paid = np.minimum(paid, penalties[chosen[-1]])
        added = fresh[chosen]
        self._climbed = np.union1d(self._climbed, added)
        plan = np.append(staying, added)
        return [(site, costs[plan[plan != site]].min(axis=0, initial=np.inf)) for site in added]

    def _admit(self, which: Ints) -> None:
        self._waiting[which] = False
        self.pool.add(self.offered.take(which))

    def _add_for_hard_rows(self, limit: float) -> None:
        """Those on offer that cover most of the rows that few sites do. These decide a cover of nearly all rows."""
        subproblem = self.pool.subproblem
        points = subproblem.points
        choices = np.where(points.weight > 0, (self.pool.costs <= limit).sum(axis=0), np.inf)
        hard = np.argsort(choices, kind="stable")[: POOL_SEARCH.hard_rows]
        waiting = np.flatnonzero(self._waiting)
        covers = subproblem.cost.matrix(self.offered.take(waiting), points.take(hard)) <= limit
        self._raced_pairs += covers.size
        worth = (covers / (1 + covers.sum(axis=0))).sum(axis=1)
        order = _by_reciprocal_rank(np.where(covers, -worth[:, None], np.inf), np.ones(len(hard)))
        self._admit(waiting[order[: POOL_SEARCH.hard_pairs // self.charged_rows]])

    def _add_promising(self, swaps: "_Swaps", count: int) -> None:
        """Those on offer whose best swap looks best to the judges."""
        estimates = swaps.totals(self._judged, self._judges.rows, self._judges.points.weight).min(axis=1)
        order = np.argsort(estimates, kind="stable")
        self._admit(order[self._waiting[order]][:count])

    def _add_for_ill_served(self, swaps: "_Swaps", count: int) -> None:
        """Those on offer that do most for a sample of the rows that pay much, and some of those rows' positions."""
        subproblem = self.pool.subproblem
        points = subproblem.points
        penalties = swaps.penalty(swaps.ranking.cost[0])
        odds = points.weight * (penalties - penalties.min())
        if not odds.any():
            return
        rows, weight = sample(points, odds, POOL_SEARCH.new_judges, self.rng)
        waiting = np.flatnonzero(self._waiting)
        costs = subproblem.cost.matrix(self.offered.take(waiting), points.take(rows))
        self._raced_pairs += costs.size
        estimates = (np.minimum(swaps.penalty(costs), penalties[rows]) * weight).sum(axis=1)
        self._admit(waiting[np.argsort(estimates, kind="stable")[:count]])
        rows = self.rng.permutation(rows)[: count // 2]
        self.pool.add(feasible_at(subproblem, points.x[rows], points.y[rows]))


def _offered(subproblem: Subproblem) -> Places:
    offered = candidate_positions(subproblem, POOL_SEARCH.row_sites, POOL_SEARCH.offered_sites)
    room = POOL_SEARCH.offered_sites - len(offered)
    if room > POOL_SEARCH.row_sites:
        offered = candidate_positions(subproblem, POOL_SEARCH.row_sites + room, POOL_SEARCH.offered_sites)
    return offered.places


def _by_reciprocal_rank(costs: Floats, weight: Floats) -> Ints:
    """An order of the sites, from sites × rows. It favours both a few rows' very best, and the good for many."""
    ranks = 1 + costs.argsort(axis=0, kind="stable").argsort(axis=0)
    return np.argsort(-(np.isfinite(costs) * weight / ranks).sum(axis=1), kind="stable")


class _Swaps:
    """A plan, and what it would come to with another site in the place of one facility."""

    def __init__(self, pool: Pool, plan: Ints, penalty: Penalty) -> None:
        level = pool.subproblem.level
        self.penalty = penalty
        self.ranking = rank(pool.costs[plan], 2)
        self._staying = (pool.sites.site[plan] >= 0) & (level.kept >= level.existing)

    def without(self, slot: int) -> Floats:
        """What each row pays if the facility in this slot closes."""
        first, second = self.ranking.cost
        return np.where(self.ranking.site[0] == slot, second, first)

    def totals(self, costs: Floats, rows: Ints, weight: Floats) -> Floats:
        """Sites × slots: the sum of the penalties, from `costs` of sites × these rows. Fast interchange (Whitaker)."""
        first, second = self.penalty(self.ranking.cost[:, rows])
        owner = self.ranking.site[0][rows]
        own = self.penalty(costs)
        beside = np.minimum(own, first)
        lost = (np.minimum(own, second) - beside) * weight
        totals = np.column_stack([lost[:, owner == slot].sum(axis=1) for slot in range(len(self._staying))])
        if not self._staying.all():
            totals[:, self._staying] = np.inf
        return totals + (beside * weight).sum(axis=1)[:, None]
