"""Which sites, rows and pairs a step frees. All else stays as in the incumbent."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.data import NOISE
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.solvers.mip.choices import LevelChoice, single_sourced
from facilityclust.solvers.mip.discrete import DiscretePlan, DiscreteProblem
from facilityclust.solvers.mip.params import NEIGHBOURHOOD, SEARCH
from facilityclust.solvers.mip.relay_offer import hop_count, relay_offer
from facilityclust.solvers.mip.restricted import Restriction


def whole(problem: DiscreteProblem, incumbent: DiscretePlan) -> Restriction:
    """Every candidate and every pair."""
    optional = _optional(problem, incumbent, np.empty(0, np.int64))
    offers: list[LevelChoice] = []
    for level in problem.levels:
        pairs = level.allowed if offers or problem.covers else level.allowed | (level.possible & optional)
        count = len(level.sites)
        offers.append(LevelChoice(np.arange(count), np.zeros(count, bool), pairs, relays=level.every_relay))
    return Restriction(with_loads(offers, incumbent), optional, hops=hop_count(problem.levels[0]))


def with_loads(offers: list[LevelChoice], incumbent: DiscretePlan) -> list[LevelChoice]:
    """Where a level has stock. Its offer must have all the incumbent's facilities."""
    loaded = []
    for offer, solution, opened in zip(offers, incumbent.network.levels, incumbent.opened, strict=True):
        if solution.subproblem.level.stock:
            loads = np.zeros((len(solution.loads), len(offer.sites)))
            loads[:, np.searchsorted(offer.sites, opened)] = solution.loads
            offer = offer._replace(loads=loads)
        loaded.append(offer)
    return loaded


def used_pairs(problem: DiscreteProblem, incumbent: DiscretePlan, index: int) -> tuple[Ints, Ints]:
    """The candidates and the columns of a level's table that the incumbent joins."""
    solution = incumbent.network.levels[index]
    served = solution.carrier >= 0
    row = solution.assignment.row[served]
    column = incumbent.opened[index - 1][row // solution.subproblem.kinds] if index else row
    return incumbent.opened[index][solution.carrier[served]], column


def cheapest(prices: Floats, count: int) -> Bools:
    """In each column, the `count` least that are finite."""
    chosen = np.isfinite(prices)
    if count < len(prices):
        dearer = np.argpartition(prices, count, axis=0)[count:]
        np.put_along_axis(chosen, dearer, False, axis=0)
    return chosen


class Guide(NamedTuple):
    """What the linear relaxation says."""

    fractional: list[Floats]
    """For each level: how far it opens each candidate."""
    site_costs: list[Floats]
    """The reduced costs of opening them."""
    pair_costs: list[Floats]
    """And of using each pair."""
    sizes: list[dict[int, float]]
    """How far it opens each size, by the level's site that stands for it. Empty for a level with none."""


class Neighbourhoods:
    """Those of one incumbent."""

    def __init__(
        self,
        problem: DiscreteProblem,
        incumbent: DiscretePlan,
        rng: np.random.Generator,
        guide: Guide | None = None,
    ) -> None:
        self.problem = problem
        self.incumbent = incumbent
        self.rng = rng
        self.guide = guide

    def reassignment(self, hint: tuple[Ints, Ints] | None = None) -> Restriction:
        """The same facilities, with every row and link free. `hint` are further pairs of the first level."""
        none = np.empty(0, np.int64)
        rows = np.ones(len(self.problem.hopeless), bool)
        return self._restriction([(none, none)] * len(self.problem.levels), rows, hint)

    def region(self, size: int) -> Restriction:
        """About `size` neighbouring facilities, their rows, closed sites that might replace them, and perhaps hubs."""
        seeds = [self._seed_row()]
        if self.rng.random() < NEIGHBOURHOOD.second_region_chance:
            seeds.append(int(self.rng.integers(len(self.problem.hopeless))))
        opened = self.incumbent.opened[0]
        costs = self.problem.levels[0].costs
        each = -(-size // len(seeds))
        leaving = np.unique([np.argsort(costs[opened, row], kind="stable")[:each] for row in seeds])
        leaving = np.union1d(leaving, self._idle_facilities()[:each])
        first = self.incumbent.network.levels[0]
        rows = np.zeros(costs.shape[1], bool)
        rows[first.assignment.row[np.isin(first.carrier, np.append(leaving, -1))]] = True
        rows[seeds] = True
        if rows.sum() > SEARCH.whole_rows or not single_sourced(self.problem, 0):
            # Split rows are cheap to free, and let a chain of them make room.
            rows[:] = True
        changes = [(opened[leaving], self._entering(0, leaving, seeds[0]))]
        for index in range(1, len(self.problem.levels)):
            count = 0
            if self.rng.random() < NEIGHBOURHOOD.hub_chance or not self.incumbent.network.feasible:
                count = size
            leaving = self.rng.permutation(len(self.incumbent.opened[index]))[:count]
            changes.append((self.incumbent.opened[index][leaving], self._entering(index, leaving, None)))
        if not self.incumbent.network.feasible:
            changes = [(out, np.union1d(new, self._wanted(index, size))) for index, (out, new) in enumerate(changes)]
        return self._restriction(changes, rows)

    def rounding(self) -> Restriction:
        """For one level: only what the relaxation leaves in doubt, whatever the incumbent has (RENS; Berthold 2014)."""
        assert self.guide is not None
        fractional = self.guide.fractional[0]
        sites = np.flatnonzero(fractional > NOISE)
        is_forced = fractional[sites] > 1 - NOISE
        reduced_costs = self.guide.pair_costs[0][sites]
        costs = np.where(self.problem.levels[0].allowed[sites], self.problem.levels[0].costs[sites], np.inf)
        pairs = cheapest(costs, NEIGHBOURHOOD.open_choices) | cheapest(reduced_costs, NEIGHBOURHOOD.open_choices)
        in_size = np.array([site for site, share in self.guide.sizes[0].items() if share > 1 - NOISE], np.int64)
        optional = _optional(self.problem, self.incumbent, sites[is_forced])
        offer = LevelChoice(sites, is_forced, pairs, in_size, relays=self._relays(sites, sites[is_forced]))
        return Restriction([offer], optional, True, cheapest(reduced_costs, 1))

    def _relays(self, sites: Ints, forced: Ints) -> Ints | None:
        return relay_offer(self.problem.levels[0], self.incumbent.network.levels[0], sites, forced, self.rng)

    def disagreement(self) -> Restriction:
        """Every site on which the incumbent and the relaxation disagree (RINS; Danna, Rothberg and Le Pape 2005)."""
        assert self.guide is not None
        changes = []
        for opened, fractional in zip(self.incumbent.opened, self._fractional(), strict=True):
            entering = np.setdiff1d(np.flatnonzero(fractional > NOISE), opened)
            entering = entering[np.argsort(-fractional[entering], kind="stable")]
            most = round(NEIGHBOURHOOD.entering_each * max(len(opened), NEIGHBOURHOOD.most_facilities))
            changes.append((opened[fractional[opened] < 1 - NOISE], entering[:most]))
        return self._restriction(changes, np.ones(len(self.problem.hopeless), bool))

    def doubts(self, size: int) -> Restriction:
        """Some sites of each level, wherever they stand, drawn by how far the relaxation disagrees; and every row."""
        assert self.guide is not None
        changes = []
        levels = zip(self.incumbent.opened, self._fractional(), self.guide.site_costs, strict=True)
        for opened, fractional, costs in levels:
            is_open = np.isin(np.arange(len(fractional)), opened)
            rank = np.where(is_open, 0, costs).argsort(kind="stable").argsort()
            doubt = np.abs(is_open - fractional) + NEIGHBOURHOOD.doubt * len(opened) / np.maximum(rank, len(opened))
            order = np.argsort(self.rng.exponential(size=len(doubt)) / doubt)
            entering = round(NEIGHBOURHOOD.entering_each * size)
            changes.append((order[is_open[order]][:size], order[~is_open[order]][:entering]))
        return self._restriction(changes, np.ones(len(self.problem.hopeless), bool))

    def _fractional(self) -> list[Floats]:
        """How far the relaxation opens each candidate: an open one, in the size that it has now."""
        assert self.guide is not None
        fractions = [each.copy() for each in self.guide.fractional]
        for index, sizes in enumerate(self.guide.sizes):
            if sizes:
                site = self.incumbent.network.levels[index].facilities.site
                fractions[index][self.incumbent.opened[index]] = [sizes[each] for each in site]
        return fractions

    def _seed_row(self) -> int:
        """A row that has a part in a violation, or that could be served and is not; else any."""
        network = self.incumbent.network
        first = network.levels[0]
        rows = np.empty(0, np.int64)
        if network.violations:
            violation = network.violations[self.rng.integers(len(network.violations))]
            rows = violation.rows
            for index in range(violation.level, 0, -1):
                rows = network.levels[index - 1].rows_at(rows // network.levels[index].subproblem.kinds)
        elif network.score.unserved_rows and self.rng.random() < 0.5:
            rows = first.assignment.row[first.unreached]
            rows = rows[~self.problem.hopeless[rows]]
        return int(self.rng.choice(rows) if len(rows) else self.rng.integers(len(self.problem.hopeless)))

    def _wanted(self, index: int, count: int) -> Ints:
        """Some of the closed candidates that a broken rule asks for."""
        opened = self.incumbent.opened[index]
        return np.concatenate([each.wanted(opened, count, self.rng) for each in self.problem.levels[index].constraints])

    def _idle_facilities(self) -> Ints:
        """No row leads to those that serve none."""
        first = self.incumbent.network.levels[0]
        return self.rng.permutation(np.setdiff1d(np.arange(len(first.facilities)), first.carrier))

    def _entering(self, index: int, leaving: Ints, seed_row: int | None) -> Ints:
        """Closed candidates, drawn from several rankings since each estimate is blind to something."""
        level = self.problem.levels[index]
        solution = self.incumbent.network.levels[index]
        closed = np.setdiff1d(np.arange(len(level.sites)), self.incumbent.opened[index])
        count = round(NEIGHBOURHOOD.entering_each * len(leaving))
        if len(closed) <= count or not count:
            return closed[:count]
        own = np.isin(solution.carrier, leaving)
        row = solution.assignment.row[own]
        column = self.incumbent.opened[index - 1][row // solution.subproblem.kinds] if index else row
        prices = self._prices(index, closed, column) * (solution.weight[own] if index else 1)
        fixed = level.subproblem.level.fixed_costs(level.sites.site[closed])
        # For each facility, what its rows would cost at each site, with one out of reach as dear as all the others.
        prices = np.where(np.isinf(prices), prices.sum(axis=1, where=np.isfinite(prices)).max(), prices)
        rankings = [fixed + prices[:, solution.carrier[own] == each].sum(axis=1) for each in leaving]
        # For a row, the sites that could split its cluster.
        rankings += [prices[:, each] for each in self.rng.permutation(len(row))[: len(leaving) // 2 + 1]]
        drawn = [self._drawn(ranking) for ranking in rankings]
        drawn = self.rng.permutation(drawn).tolist()
        if seed_row is not None and not self.incumbent.network.feasible:
            drawn.insert(0, self._drawn(level.costs[closed, seed_row]))
        return closed[list(dict.fromkeys(drawn))[:count]]

    def _drawn(self, ranking: Floats) -> int:
        """One of the lowest, by a geometric distribution of rank."""
        rank = (self.rng.geometric(1 / NEIGHBOURHOOD.spread) - 1) % len(ranking)
        return int(np.argsort(ranking, kind="stable")[rank])

    def _restriction(
        self, changes: list[tuple[Ints, Ints]], rows: Bools, hint: tuple[Ints, Ints] | None = None
    ) -> Restriction:
        """`changes` are each level's candidates that may close, and that may open."""
        site_sets = [
            np.union1d(opened, entering) for opened, (_, entering) in zip(self.incumbent.opened, changes, strict=True)
        ]
        forced_sets = [
            np.setdiff1d(opened, leaving) for opened, (leaving, _) in zip(self.incumbent.opened, changes, strict=True)
        ]
        for index in range(len(changes) - 1, 0, -1):
            if self.problem.levels[index].subproblem.level.below:
                site_sets[index - 1] = np.union1d(site_sets[index - 1], site_sets[index])
        optional = _optional(self.problem, self.incumbent, forced_sets[0])
        site, row = used_pairs(self.problem, self.incumbent, 0)
        used = np.zeros((len(site_sets[0]), len(rows)), bool)
        used[np.searchsorted(site_sets[0], site), row] = True
        offers = [self._first_offer(site_sets[0], forced_sets[0], used, rows, optional, hint)]
        for index in range(1, len(changes)):
            sites = site_sets[index]
            below = site_sets[index - 1]
            pairs = self._choices(index, sites, below)
            if self.problem.levels[index].lanes is not None:
                # The cheapest hub may lack a product, or not be open yet.
                pairs |= self.problem.levels[index].allowed[np.ix_(sites, below)]
            hub, column = used_pairs(self.problem, self.incumbent, index)
            pairs[np.searchsorted(sites, hub), np.searchsorted(below, column)] = True
            offers.append(LevelChoice(sites, np.isin(sites, forced_sets[index]), pairs))
        if len(rows) > SEARCH.whole_rows:
            # With every size free, a large program would not finish.
            for index, solution in enumerate(self.incumbent.network.levels):
                stays = np.isin(self.incumbent.opened[index], forced_sets[index])
                offers[index] = offers[index]._replace(in_size=solution.facilities.site[stays])
                if solution.facilities.open_in is not None:
                    timing = np.ones((len(solution.is_open), len(site_sets[index])), bool)
                    timing[:, np.searchsorted(site_sets[index], self.incumbent.opened[index])] = solution.is_open
                    offers[index] = offers[index]._replace(timing=timing)
        return Restriction(with_loads(offers, self.incumbent), optional, used=used)

    def _first_offer(
        self, sites: Ints, forced: Ints, used: Bools, rows: Bools, optional: Bools, hint: tuple[Ints, Ints] | None
    ) -> LevelChoice:
        level = self.problem.levels[0]
        prices = self._prices(0, sites, np.arange(len(rows)))
        paid = np.where(used, prices, np.inf).min(axis=0)
        is_forced = np.isin(sites, forced)
        # A row outside the region may go to a new site that is cheaper for it.
        pairs = used | (prices < paid) & ~np.isin(sites, self.incumbent.opened[0])[:, None]
        must_move = rows & (np.isinf(paid) | used[~is_forced].any(axis=0))
        free = np.flatnonzero(rows & ~must_move)
        room = max(NEIGHBOURHOOD.rows - int(must_move.sum()), NEIGHBOURHOOD.rows // 3)
        if len(free) > room:
            regret = np.where(used, np.inf, prices)[:, free].min(axis=0) - paid[free]
            per_load = regret / np.maximum(level.subproblem.points.loads[free], np.finfo(float).eps)
            free = free[np.argsort(per_load, kind="stable")[:room]]
        free = np.append(free, np.flatnonzero(must_move))
        pairs[:, free] |= self._choices(0, sites, free)
        if hint is not None:
            pairs[np.searchsorted(sites, hint[0]), hint[1]] = True
        if not self.problem.covers:
            pairs[:, optional] = level.possible[np.ix_(sites, optional)]
        return LevelChoice(sites, is_forced, pairs, relays=self._relays(sites, forced))

    def _choices(self, index: int, sites: Ints, columns: Ints) -> Bools:
        """Each column's cheapest sites by the whole cost up, and by its own leg alone, which a limit goes by."""
        level = self.problem.levels[index]
        prices = self._prices(index, sites, columns)
        block = np.ix_(sites, columns)
        costs = np.where(level.possible[block], level.costs[block], np.inf)
        is_open = np.isin(sites, self.incumbent.opened[index])
        pairs = cheapest(prices, NEIGHBOURHOOD.choices) | cheapest(costs, NEIGHBOURHOOD.open_choices)
        pairs[is_open] |= cheapest(costs[is_open], NEIGHBOURHOOD.open_choices)
        if self.guide is not None:
            # Only the relaxation's prices know which sites are full.
            reduced_costs = self.guide.pair_costs[index][block]
            pairs |= cheapest(reduced_costs, NEIGHBOURHOOD.open_choices)
            if index:
                pairs[is_open] |= cheapest(reduced_costs[is_open], NEIGHBOURHOOD.open_choices)
        return pairs

    def _prices(self, index: int, sites: Ints, columns: Ints) -> Floats:
        """The money up to the top for each row, or for a unit of load of each site below; infinite if not allowed."""
        level = self.problem.levels[index]
        block = np.ix_(sites, columns)
        allowed = level.allowed[block]
        prices = level.subproblem.level.rate * level.weight[columns] * np.where(allowed, level.costs[block], 0)
        load = 1.0 if index else self._mean_loads[columns]
        onward = self._onward[index][sites] + level.subproblem.level.figures.at(level.sites.site[sites]).unit_cost
        return np.where(allowed, prices + onward[:, None] * load, np.inf)

    @cached_property
    def _mean_loads(self) -> Floats:
        first = self.problem.levels[0].subproblem
        if first.level.discount is None:
            return first.points.loads / first.period_count
        return first.points.loads * first.worth[first.kind // first.product_count]

    @cached_property
    def _onward(self) -> list[Floats]:
        """For each level's candidates, what a unit of load costs up by the open hubs, whatever their limit."""
        onward = [np.zeros(len(self.problem.levels[-1].sites))]
        for level, opened in zip(self.problem.levels[:0:-1], self.incumbent.opened[:0:-1], strict=True):
            prices = (level.subproblem.level.rate * level.costs[opened] + onward[0][opened, None]).min(axis=0)
            onward.insert(0, np.nan_to_num(prices, posinf=prices.max(initial=0, where=np.isfinite(prices))))
        return onward


def _optional(problem: DiscreteProblem, incumbent: DiscretePlan, forced: Ints) -> Bools:
    """The rows that a plan may leave out if these sites stay open; no more, once a plan serves all that it can."""
    level = problem.levels[0]
    if problem.covers:
        return np.ones(len(problem.hopeless), bool)
    if incumbent.network.feasible and incumbent.score.unserved_rows <= problem.hopeless.sum():
        return problem.hopeless
    avoidable = (~level.possible).sum(axis=0) >= level.subproblem.level.k_min
    if level.subproblem.level.discount is not None:
        # A site that stays may still open later.
        forced = forced[:0]
    return problem.hopeless | (avoidable & ~level.possible[forced].any(axis=0))
