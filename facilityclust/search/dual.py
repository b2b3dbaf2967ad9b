"""A lower bound from Lagrangian prices, and the fractional plan that comes with it.

Each row offers a price for being served. A site's surplus is what the offers exceed its costs by, less its own
price. The offers, less the surplus of the best allowed set of sites, bound every plan from below. That function
has corners, so L-BFGS climbs a rounded copy of it, on a core of promising sites; the bound itself is always
taken exactly, over all sites.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Bools, Floats, Ints
from facilityclust.compiled import kernel, tight_kernel
from facilityclust.parallel import chunks, spread
from facilityclust.search.budget import Budget
from facilityclust.search.instance import Instance, Standing
from facilityclust.search.pairs import Lists
from facilityclust.search.rules import Rules
from facilityclust.search.state import State

MEMORY = 6
STEPS = 40
"""The steps of L-BFGS in one stage."""


class _Rounded(NamedTuple):
    """The rounded function on a core. Offers are counted in each row's `scale`."""

    lists: Lists
    rules: Rules
    least: Floats
    scale: Floats
    row_width: float
    site_width: float
    """How wide the corners are rounded."""
    anchor: Floats
    """The last fractional plan. Rounding toward it, as an augmented Lagrangian does, leaves no bias."""
    share: Floats
    """Out: how far each site is open."""


class Dual:
    """The best offers found so far, and what they prove."""

    def __init__(self, instance: Instance, opened: Ints) -> None:
        self.instance, k, m = instance, len(opened), instance.lists.size
        own = instance.among(opened)
        state = State.of(own, own.lists.by_row(len(own.beyond)), np.arange(k))
        first, second = np.minimum(state.pays.T, instance.least)
        # A row with one choice has a penalty for its second, which says nothing of its scale.
        second = np.where(state.serves[:, 1] < k, second, np.minimum(second, 2 * first + first.mean()))
        self.scale = np.maximum(second, 1e-3 * second.mean() + 1e-300)
        self.scale *= max((second - first).sum() / self.scale.sum(), 1e-3)
        self.worth = max(float(self.scale.sum()) / k, 1e-300)
        self.trying = self.offers = first + 0.3 * np.minimum(second - first, 2 * self.scale)
        self.bound, self.surplus, self.share, self.stage = -np.inf, np.zeros(m), np.zeros(m), 0
        self.core = np.union1d(opened, np.arange(0, m, max(1, m // (10 * k + 100))))
        self.history: list[float] = []

    def climb(self, opened: Ints, budget: Budget) -> None:
        """One stage: climb on the core with sharper corners than before, then price every site."""
        instance, k = self.instance, len(opened)
        sharpness = max(0.8**self.stage, 0.01)
        core = np.union1d(self.core, opened)
        lists = instance.lists.among(core, self.trying + (0.3 + 2 * sharpness) * self.scale)
        least = np.minimum(instance.least, self.trying + (0.3 + 2 * sharpness) * self.scale)
        rounded = _Rounded(
            lists, instance.rules.among(core), least, self.scale, 0.5 * sharpness,
            0.1 * self.worth * max(sharpness, 0.1), self.share[core], np.empty(len(core)),
        )  # fmt: skip
        self.trying = self.trying.copy()
        calls = _climb(rounded, self.trying, STEPS)
        self.share[:] = 0
        self.share[core] = rounded.share
        surplus = self._price(self.trying)
        cut = min(surplus[core][rounded.share > 0].min(initial=np.inf), surplus[instance.rules.best(surplus)].min())
        wanting = np.flatnonzero(surplus > cut)
        ranked = np.argsort(-surplus)
        staying = core[np.argsort(-surplus[core])[: 14 * k + 200]]
        self.core = np.unique(
            np.concatenate(
                [
                    core[rounded.share > 0],
                    staying,
                    ranked[: 2 * k + 10],
                    wanting[self.stage % 2 :: 1 + len(wanting) // (4 * k + 50)],
                ]
            )
        )
        self.stage += 1
        budget.spend(
            calls * (len(lists.cost) + 15 * len(least) + 20 * len(core)) + 1.2 * len(instance.lists.cost) + 2e5
        )

    def _price(self, offers: Floats) -> Floats:
        instance, lists = self.instance, self.instance.lists
        offers, surplus = np.minimum(offers, instance.least), np.empty(lists.size)
        parts = chunks(lists.size, 1 + lists.size * 2_000_000 // (1 + len(lists.cost)))
        spread(lambda part: _surplus(lists, offers, part.start, part.stop, surplus), parts)
        surplus -= instance.rules.price
        bound = offers.sum() - surplus[instance.rules.best(surplus)].sum() - instance.fine * instance.quota.allowed
        if bound > self.bound:
            self.bound, self.offers, self.surplus = float(bound), offers, surplus
        self.history.append(self.bound)
        return surplus

    @property
    def cramped(self) -> float:
        """The share of the rows, by scale, that offer all that the lists allow."""
        return float(
            self.scale[(self.trying > self.instance.least) & (self.instance.least > 0)].sum() / self.scale.sum()
        )

    def rounded(self, rng: np.random.Generator, shake: float) -> Ints:
        """A plan from the fractional one: the most open sites first, passing over those whose rows are taken."""
        sites = np.flatnonzero(self.share > 0)
        sites = sites[np.argsort(-self.share[sites] * rng.uniform(1 - shake, 1, len(sites)))]
        fresh = np.zeros(len(sites), bool)
        _spread_out(self.instance.lists, sites, self.trying, fresh)
        worth = np.full(len(self.share), -3.0)
        worth[sites] = np.where(fresh, 2.0, -1.0) - np.arange(len(sites)) / len(sites)
        return self.instance.rules.best(worth)

    def hopeful(self, best: Standing) -> Ints:
        """The sites that could be part of a better plan; all of them, if most could."""
        sites = np.flatnonzero(self.handicaps() <= best.total - self.bound + 1e-9 * best.total)
        return np.arange(len(self.share)) if best.excess or 3 * len(sites) > len(self.share) else sites

    def handicaps(self) -> Floats:
        """For each site, how far the bound rises if it must be open."""
        rules = self.instance.rules
        chosen = rules.best(self.surplus)
        # Opening a site frees at best the least useful of those chosen.
        freed = self.surplus[chosen].min()
        return np.maximum((freed if len(chosen) == rules.most else min(freed, 0)) - self.surplus, 0)


@tight_kernel
def _surplus(lists: Lists, offers: Floats, first: int, last: int, surplus: Floats) -> None:
    for site in range(first, last):
        rows, costs = lists.other[lists.start[site] : lists.start[site + 1]], lists.cost[lists.start[site] :]
        total = 0.0
        for at in range(len(rows)):
            total += max(offers[rows[at]] - costs[at], 0.0)
        surplus[site] = total


@kernel
def _spread_out(lists: Lists, sites: Ints, offers: Floats, fresh: Bools) -> None:
    taken = np.zeros(len(offers))
    for rank, site in enumerate(sites):
        own = new = 0.0
        for at in range(lists.start[site], lists.start[site + 1]):
            excess = max(offers[lists.other[at]] - lists.cost[at], 0.0)
            own += excess
            new += max(excess - taken[lists.other[at]], 0.0)
        fresh[rank] = new >= 0.7 * own
        if fresh[rank]:
            for at in range(lists.start[site], lists.start[site + 1]):
                taken[lists.other[at]] = max(taken[lists.other[at]], offers[lists.other[at]] - lists.cost[at])


@kernel
def _climb(rounded: _Rounded, offers: Floats, steps: int) -> int:
    """L-BFGS with backtracking, preconditioned by the rows' scales. Returns the number of evaluations."""
    n, scale = len(offers), rounded.scale
    moves, changes, curves = np.zeros((MEMORY, n)), np.zeros((MEMORY, n)), np.zeros(MEMORY)
    alphas, rows, surplus = np.zeros(MEMORY), np.empty((n, 3)), np.empty(len(rounded.share))
    slope, new_slope, way, trial = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    value, calls, kept, stride = (
        _evaluate(rounded, offers, rows, surplus, slope),
        1,
        0,
        0.2 * rounded.row_width,
    )
    for _ in range(steps):
        for i in range(n):
            way[i] = slope[i]
        for back in range(kept - 1, max(kept - MEMORY, 0) - 1, -1):
            alphas[back % MEMORY] = _dot(moves[back % MEMORY], way) / curves[back % MEMORY]
            _add(way, -alphas[back % MEMORY], changes[back % MEMORY])
        for i in range(n):
            way[i] *= stride * scale[i]
        for back in range(max(kept - MEMORY, 0), kept):
            _add(
                way,
                alphas[back % MEMORY] - _dot(changes[back % MEMORY], way) / curves[back % MEMORY],
                moves[back % MEMORY],
            )
        rise, length = _dot(slope, way), 1.0
        if not rise > 1e-13 * abs(value):
            break
        while True:
            for i in range(n):
                trial[i] = offers[i] + length * way[i]
            new_value = _evaluate(rounded, trial, rows, surplus, new_slope)
            calls += 1
            if new_value >= value + 1e-4 * length * rise or length < 1e-4:
                break
            length *= 0.3
        curve = spread_of = 0.0
        for i in range(n):
            curve += length * way[i] * (slope[i] - new_slope[i])
            spread_of += scale[i] * (slope[i] - new_slope[i]) ** 2
        if curve > 1e-9 * length * rise:
            for i in range(n):
                moves[kept % MEMORY, i], changes[kept % MEMORY, i] = length * way[i], slope[i] - new_slope[i]
            curves[kept % MEMORY], stride = curve, curve / spread_of
            kept += 1
        else:
            stride *= 2
        offers, value = offers, new_value
        for i in range(n):
            offers[i], slope[i] = trial[i], new_slope[i]
    return calls


@tight_kernel
def _dot(a: Floats, b: Floats) -> float:
    first = second = third = fourth = 0.0
    whole = len(a) // 4 * 4
    for i in range(0, whole, 4):
        first, second = first + a[i] * b[i], second + a[i + 1] * b[i + 1]
        third, fourth = third + a[i + 2] * b[i + 2], fourth + a[i + 3] * b[i + 3]
    for i in range(whole, len(a)):
        first += a[i] * b[i]
    return first + second + third + fourth


@tight_kernel
def _add(a: Floats, times: float, b: Floats) -> None:
    for i in range(len(a)):
        a[i] += times * b[i]


@tight_kernel
def _evaluate(rounded: _Rounded, offers: Floats, rows: Floats, surplus: Floats, slope: Floats) -> float:
    (start, row, cost), rules, share = rounded.lists, rounded.rules, rounded.share
    value = 0.0
    for i in range(len(offers)):
        width = rounded.row_width * rounded.scale[i]
        rows[i, 0], rows[i, 1], rows[i, 2] = offers[i] + width / 2, 1 / width, width
        over = (rows[i, 0] - rounded.least[i]) / width
        part = min(max(over, 0.0), 1.0)
        value += offers[i] - width * part * (over - part / 2)
        slope[i] = 1 - part
    for site in range(len(share)):
        own, costs = row[start[site] : start[site + 1]], cost[start[site] :]
        total = 0.0
        for at in range(len(own)):
            excess = max(rows[own[at], 0] - costs[at], 0.0)
            inside = min(excess, rows[own[at], 2])
            total += inside * rows[own[at], 1] * (excess - inside / 2)
        surplus[site] = total - rules.price[site]
    # The standing sites get a level of their own if too few of them would stay open.
    _fill(rounded, surplus, True, True, rules.fewest, rules.most)
    if rules.keep and _open_among(rounded, surplus, True, False, np.nan)[0] < rules.keep:
        _fill(rounded, surplus, True, False, rules.keep, rules.keep)
        _fill(rounded, surplus, False, True, rules.fewest - rules.keep, rules.most - rules.keep)
    for site in range(len(share)):
        value += rounded.site_width / 2 * (share[site] - rounded.anchor[site]) ** 2 - share[site] * surplus[site]
        if share[site] > 0:
            own, costs = row[start[site] : start[site + 1]], cost[start[site] :]
            for at in range(len(own)):
                i = own[at]
                slope[i] -= share[site] * min(max((rows[i, 0] - costs[at]) * rows[i, 1], 0.0), 1.0)
    return value


@tight_kernel
def _open_among(rounded: _Rounded, surplus: Floats, standing: bool, new: bool, level: float) -> tuple[float, int]:
    """Open the sites of these kinds by their surplus over a level, unless it is NaN. How far, and how many partly."""
    total, partly = 0.0, 0
    for site in range(len(surplus)):
        if standing if rounded.rules.standing[site] else new:
            if level == level:
                share = rounded.anchor[site] + (surplus[site] - level) / rounded.site_width
                rounded.share[site] = min(max(share, 0.0), 1.0)
            total += rounded.share[site]
            partly += 0 < rounded.share[site] < 1
    return total, partly


@tight_kernel
def _fill(rounded: _Rounded, surplus: Floats, standing: bool, new: bool, fewest: int, most: int) -> None:
    """Find the level at which an allowed number of sites is open, by Newton's steps within a bracket."""
    total, partly = _open_among(rounded, surplus, standing, new, 0.0)
    wanted, low, high, level, weight = min(max(total, fewest), most), np.inf, -np.inf, 0.0, 1e-300
    for site in range(len(surplus)):
        low, high = (
            min(low, surplus[site] - rounded.site_width),
            max(high, surplus[site] + rounded.site_width),
        )
        level, weight = level + rounded.anchor[site] * surplus[site], weight + rounded.anchor[site]
    level /= weight
    for _ in range(100):
        if abs(total - wanted) < 1e-9:
            return
        level = level if low < level < high else (low + high) / 2
        total, partly = _open_among(rounded, surplus, standing, new, level)
        low, high = (level, high) if total > wanted else (low, level)
        level += (total - wanted) * rounded.site_width / partly if partly else np.inf
