"""Simulated annealing of the open sites, priced by the transportation problem and screened by Benders cuts.

The multipliers u of any transportation problem bound every set S of sites from below:

    cost(S) ≥ Σ_i u_i + Σ_{j in S} (fixed_j − the most that Σ_i (u_i − c_ij) x_i can be within j's capacity).

A move toggles a few neighbouring sites. It is refused at once if the capacity would fall short, or if one of the latest
such cuts puts it above Metropolis's threshold, so only a small share of the moves needs the transportation problem.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.model.problem import fewest_holding
from facilityclust.network.sparse_costs import SparseCosts
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.compiled import kernel, tight_kernel
from facilityclust.runtime.draws import Stream, below, exponential, stream
from facilityclust.solvers.capacitated.search.incumbent import Incumbent, SitePlan
from facilityclust.solvers.capacitated.search.params import NOISE, OPEN_SETS
from facilityclust.solvers.median.instance import Instance
from facilityclust.solvers.median.site_rules import SiteRules

MOST_TOGGLED = 4
"""Two sites for two others: enough to change sizes and places together while the capacity stays about the same."""
TRIES = 20_000
"""Moves screened in one call, after which the temperature and the budget are looked at."""
TRY_WORK = 60
CUT_WORK = 6
"""What the budget is charged for drawing a move, and for checking it against a cut."""


class OpenSet(NamedTuple):
    total: float
    """With split rows."""
    opened: Ints


class _Screen(NamedTuple):
    """What a move is checked against, before it is priced."""

    by_row: SparseCosts
    rules: SiteRules
    capacity: Floats
    needed: float
    coefficients: Floats
    constants: Floats
    """Of the cuts, which are the columns. The first is the Lagrangian relaxation's; the rest are replaced in turn."""
    random: Stream


def open_sets_round(incumbent: Incumbent, turn: int, budget: Budget, rng: np.random.Generator) -> None:
    """For split rows: offer the best set that the annealing meets."""
    opened = annealed_open_sets(incumbent, turn, budget.part(OPEN_SETS.split_share), rng)[0].opened
    plan = SitePlan.split(incumbent.instance, opened, incumbent.relaxation.capacity_dual[opened])
    budget.spend(plan.allocation.work)
    incumbent.offer(plan)


def annealed_open_sets(incumbent: Incumbent, turn: int, budget: Budget, rng: np.random.Generator) -> list[OpenSet]:
    """Every set that a run priced, the cheapest first. Runs start from the relaxation and the best plan in turn."""
    allocation = incumbent.best.allocation
    served = float((incumbent.loads.load[allocation.row] * allocation.share)[allocation.served].sum())
    start = incumbent.best.opened if turn % 2 else _most_open(incumbent, served)
    size = int(OPEN_SETS.cores[turn % len(OPEN_SETS.cores)] * len(start)) + OPEN_SETS.core_extra
    sites = np.union1d(start, _ranked_sites(incumbent)[:size])
    run = _Run(incumbent, sites, start, served, rng)
    k = len(start)
    least, per_facility = OPEN_SETS.pricings
    work = min(budget.work_left, min(least + per_facility * k, len(sites) ** 2) * run.work)
    serving = (allocation.cost * allocation.share)[allocation.served].sum()
    mean_cost = (min(serving, incumbent.bound) + incumbent.instance.rules.price[start].sum()) / k
    first, last = OPEN_SETS.temperatures
    while run.work < work and not budget.over:
        before = run.work
        cooled = OPEN_SETS.coolings * run.work / work % 1
        run.step(mean_cost * first * (last / first) ** cooled)
        budget.spend(run.work - before)
    ranked = sorted(run.priced.items(), key=lambda item: item[1][0])
    return [OpenSet(total, sites[np.frombuffer(key, bool)]) for key, (total, _) in ranked]


def _ranked_sites(incumbent: Incumbent) -> Ints:
    """By how far the relaxation opens them, and then by reduced cost."""
    return np.lexsort((incumbent.relaxation.reduced_cost, -incumbent.relaxation.share))


def _most_open(incumbent: Incumbent, load: float) -> Ints:
    """The sites that the relaxation opens furthest, as many as hold this load and the rules allow."""
    relaxation = incumbent.relaxation
    order = _ranked_sites(incumbent)
    holding = max(fewest_holding(incumbent.loads.room[order], load), 1)
    value = np.empty(len(order))
    value[order] = max(holding, round(relaxation.share.sum())) - np.arange(len(order))
    return incumbent.instance.rules.best(value)


class _Run:
    def __init__(self, incumbent: Incumbent, sites: Ints, start: Ints, served: float, rng: np.random.Generator) -> None:
        relaxation = incumbent.relaxation
        self.load = incumbent.loads.load
        self.is_open = np.isin(sites, start)
        self.instance = _pruned(incumbent.instance.among(sites), relaxation.capacity_dual[sites], self.is_open)
        capacity = np.minimum(incumbent.loads.room[sites], self.load.sum())
        self.screen = _Screen(
            by_row=self.instance.by_row(),
            rules=self.instance.rules,
            capacity=capacity,
            needed=float(min(served, capacity[self.is_open].sum()) * (1 - NOISE)),
            coefficients=np.zeros((len(sites), 1 + OPEN_SETS.cuts)),
            constants=np.full(1 + OPEN_SETS.cuts, -np.inf),
            random=stream(rng),
        )
        self._set_cut(0, relaxation.multipliers)
        self.work = 0.0
        self.priced: dict[bytes, tuple[float, Floats]] = {}
        """For each set: its total, and a capacity dual for every site."""
        self.total, self.capacity_dual = self._price(self.is_open, relaxation.capacity_dual[sites])

    def step(self, temperature: float) -> None:
        is_open = self.is_open.copy()
        threshold, work = _screened_move(self.screen, is_open, len(self.priced), self.total, temperature)
        self.work += OPEN_SETS.step_work + work
        total, capacity_dual = self.priced.get(is_open.tobytes()) or self._price(is_open, self.capacity_dual)
        if total < threshold:
            self.is_open = is_open
            self.total = total
            self.capacity_dual = capacity_dual

    def _price(self, is_open: Bools, guess: Floats) -> tuple[float, Floats]:
        opened = np.flatnonzero(is_open)
        plan = SitePlan.split(self.instance, opened, guess[opened])
        capacity_dual = self._set_cut(1 + len(self.priced) % OPEN_SETS.cuts, plan.allocation.multipliers(self.load))
        capacity_dual[opened] = plan.allocation.capacity_dual
        self.work += plan.allocation.work + OPEN_SETS.pricing_work + OPEN_SETS.pair_work * len(self.instance.lists.cost)
        self.priced[is_open.tobytes()] = (np.inf if plan.score.violation else plan.score.total, capacity_dual)
        return self.priced[is_open.tobytes()]

    def _set_cut(self, cut: int, multipliers: Floats) -> Floats:
        """Returns each site's capacity dual at these multipliers."""
        gain, capacity_dual = _knapsacks(self.instance.lists, multipliers, self.load, self.screen.capacity)
        self.screen.coefficients[:, cut] = self.instance.rules.price - gain
        self.screen.constants[cut] = multipliers.sum()
        return capacity_dual


def _pruned(instance: Instance, capacity_dual: Floats, is_open: Bools) -> Instance:
    """With each row's pairs of least reduced cost: about as many as hold a given number of open sites."""
    assert instance.loads is not None
    lists = instance.lists
    site = np.repeat(np.arange(lists.size), np.diff(lists.start))
    priced = lists.cost + capacity_dual[site] * instance.loads.load[lists.other]
    start, _, ranked = lists._replace(cost=priced).by_row(len(instance.beyond))
    last = np.minimum(start[:-1] + int(OPEN_SETS.open_choices / is_open.mean()), start[1:]) - 1
    kept = priced <= ranked[last[lists.other]]
    pruned = SparseCosts(np.searchsorted(site[kept], np.arange(lists.size + 1)), lists.other[kept], lists.cost[kept])
    return replace(instance, lists=pruned)


@kernel
def _knapsacks(lists: SparseCosts, multipliers: Floats, load: Floats, capacity: Floats) -> tuple[Floats, Floats]:
    """For each site, the continuous knapsack of the rows' gains: its value, and the dual of its capacity."""
    start, row, cost = lists
    value = np.zeros(len(capacity))
    dual = np.zeros(len(capacity))
    ratio = np.empty(len(load))
    size = np.empty(len(load))
    for j in range(len(capacity)):
        count = 0
        for pair in range(start[j], start[j + 1]):
            gain = multipliers[row[pair]] - cost[pair]
            if gain > 0 and load[row[pair]] == 0:
                value[j] += gain
            elif gain > 0:
                size[count] = load[row[pair]]
                ratio[count] = gain / size[count]
                count += 1
        left = capacity[j]
        while count and left >= 0:
            # A knapsack holds few of the rows, so selecting them one by one beats sorting.
            best = np.argmax(ratio[:count])
            value[j] += ratio[best] * min(size[best], left)
            left -= size[best]
            dual[j] = ratio[best] if left < 0 else 0.0
            count -= 1
            ratio[best] = ratio[count]
            size[best] = size[count]
    return value, dual


@kernel
def _screened_move(
    screen: _Screen, is_open: Bools, pricings: int, total: float, temperature: float
) -> tuple[float, int]:
    """Make the first random move that passes the screen, if one is found. Returns its threshold, and the work."""
    rules = screen.rules
    bounds = screen.constants.copy()
    spare = -screen.needed
    opened = existing = 0
    for j in range(len(is_open)):
        if is_open[j]:
            spare += screen.capacity[j]
            opened += 1
            existing += rules.existing[j]
            for cut in range(len(bounds)):
                bounds[cut] += screen.coefficients[j, cut]
    work = opened * len(bounds)
    drawn = np.empty(MOST_TOGGLED, np.int64)
    for _ in range(TRIES):
        work += TRY_WORK
        toggled = drawn[: _draw_sites(screen, drawn)]
        new_spare = spare
        new_opened = opened
        new_existing = existing
        for j in toggled:
            sign = -1 if is_open[j] else 1
            new_spare += sign * screen.capacity[j]
            new_opened += sign
            new_existing += sign * rules.existing[j]
        allowed = max(rules.fewest, 1) <= new_opened <= rules.most and new_existing >= rules.keep
        if not (len(toggled) and allowed and new_spare >= 0):
            continue
        threshold = total + temperature * exponential(screen.random)
        passed = _cuts_passed(screen.coefficients, bounds, pricings, is_open, toggled, threshold)
        work += passed * CUT_WORK
        if passed == len(bounds):
            for j in toggled:
                is_open[j] = not is_open[j]
            return threshold, work
    return total, work


@tight_kernel
def _draw_sites(screen: _Screen, toggled: Ints) -> int:
    """A few distinct sites among the cheaper ones of a random row. Returns their number."""
    start, site, _ = screen.by_row
    i = below(screen.random, len(start) - 1)
    if start[i] == start[i + 1]:
        return 0
    reach = 1 + below(screen.random, start[i + 1] - start[i])
    count = 0
    for _draw in range(2 + below(screen.random, len(toggled) - 1)):
        toggled[count] = site[start[i] + below(screen.random, reach)]
        fresh = True
        for earlier in toggled[:count]:
            fresh &= earlier != toggled[count]
        count += fresh
    return count


@tight_kernel
def _cuts_passed(
    coefficients: Floats, bounds: Floats, pricings: int, is_open: Bools, toggled: Ints, threshold: float
) -> int:
    """How many cuts leave the move below the threshold, before one does not.

    The relaxation's refuses most, and then the newest, which are from the most similar sets.
    """
    cut = 0
    for passed in range(len(bounds)):
        bound = bounds[cut]
        for j in toggled:
            bound += -coefficients[j, cut] if is_open[j] else coefficients[j, cut]
        if bound >= threshold:
            return passed
        cut = cut - 1 if passed else pricings % (len(bounds) - 1)
        cut = cut or len(bounds) - 1
    return len(bounds)
