"""The fewest facilities that keep several promises, or one of back-up cover: set multicover.

The points of all the promises are the rows of one covering. Each promise, in each period, counts as a period of it.
"""

from dataclasses import replace

import numpy as np

from facilityclust.constraints.promise import KeepPromise
from facilityclust.cost.checked import BLOCK
from facilityclust.geometry.nearest import Ranking
from facilityclust.model.facilities import Facilities
from facilityclust.model.problem import Level
from facilityclust.model.promise import Promise
from facilityclust.model.score import Score
from facilityclust.model.service_level import SLACK
from facilityclust.network.sparse_costs import joined
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.greedy import greedy_add, resized
from facilityclust.solvers.covering.problem import CoveringProblem
from facilityclust.solvers.covering.set_cover import fewest_sites
from facilityclust.solvers.covering.target import Target
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.median.solver import lowest_total
from facilityclust.solvers.solver import Result

COUNT_SHARE = 0.65
"""Of the budget. The rest is for the total, which only breaks ties."""
BOUND_SHARE = 0.1
"""On top, for a bound on that total."""
ROW_WORK = 60
PAIR_WORK = 6
"""What a swap's steps cost for each row, and for each pair of a row and a site that might enter."""


def is_multicover(level: Level) -> bool:
    """Whether promises decide k on given sites, and are more than one `limit` could say."""
    promises = _with_limit(level)
    as_a_limit = len(promises) == 1 and promises[0].to_every_row and promises[0].times == 1
    plain = level.refine and level.objective == "total" and not (level.loaded or level.anywhere)
    return plain and level.wants_fewest and not as_a_limit


def _with_limit(level: Level) -> list[Promise]:
    own = [] if level.limit is None else [Promise("limit", "limit", level.limit, level.share_needed)]
    return [*level.promises, *own]


def fewest_for_promises(subproblem: Subproblem, budget: Budget, rng: np.random.Generator) -> Result | None:
    """None unless it is a multicover whose pairs can be listed, and a plan is found."""
    level = subproblem.level
    if not is_multicover(level):
        return None
    parts = []
    for rule in (KeepPromise.of(promise, subproblem) for promise in _with_limit(level)):
        own = replace(level, limit=rule.promise.limit, target=rule.promise.target)
        alone = replace(subproblem, level=own, cost=rule.cost, points=rule.points)
        candidates = CoveringProblem(alone, budget, rng).complete(rule.promise.limit, 1)
        if candidates is None:
            return None
        part = Covering.within(candidates, rule.promise.limit)
        parts.append(replace(part, times=rule.promise.times * part.times))
    covering = _stacked(parts)
    existing = np.flatnonzero(covering.rules.existing)
    opened = greedy_add(covering, existing, covering.by_site.size, covering.target.spare_by_period)
    if covering.uncovered(opened) > covering.target.spare:
        return None
    enough = max(level.k_min, level.kept)
    opened = resized(covering.for_count(max(len(opened), enough)), opened)
    opened, needed = fewest_sites(covering, opened, enough, budget.part(COUNT_SHARE), rng)
    if len(opened) > (level.k_max or len(opened)):
        return None
    assert candidates is not None
    opened = _with_lower_total(subproblem, candidates.offered, covering, opened, budget)
    facilities = candidates.facilities(opened)
    return Result(facilities, _bound_on_total(subproblem, facilities, budget, rng), needed=needed)


def _bound_on_total(
    subproblem: Subproblem, facilities: Facilities, budget: Budget, rng: np.random.Generator
) -> float | None:
    """That of the p-median, which ignores the promises. It holds only among plans that serve every row."""
    if subproblem.score(facilities).unserved_rows:
        return None
    k = len(facilities)
    free = replace(subproblem, level=replace(subproblem.level, promises=(), limit=None, target=None)).with_k(k)
    return lowest_total(free, facilities, (k, k), None, budget.extra(BOUND_SHARE), rng, False).bound


def _with_lower_total(
    subproblem: Subproblem, sites: Facilities, covering: Covering, start: Ints, budget: Budget
) -> Ints:
    """A descent by swaps that keep the covering's target: each facility in turn gives way to the best site."""
    points = subproblem.points
    rules = covering.rules

    def ranked(opened: Ints) -> Ranking:
        budget.spend(ROW_WORK * len(points))
        return subproblem.cost.nearest(sites.places.take(opened), points, 2)

    def score(opened: Ints) -> Score:
        return subproblem.score(sites.take(opened))

    def one_pass(best: Ints, _: int) -> Ints:
        opened = best.copy()
        ranking = ranked(opened)
        for slot in range(len(opened)):
            if budget.over:
                break
            others = np.delete(opened, slot)
            entering = _completing(covering, others)
            if rules.existing[others].sum() < rules.keep:
                entering = entering[rules.existing[entering]]
            entering = entering[:: 1 + len(entering) * len(points) // BLOCK]
            entering = np.append(opened[slot], entering)
            without = np.where(ranking.site[0] == slot, ranking.cost[1], ranking.cost[0])
            paid = np.minimum(subproblem.cost.matrix(sites.places.take(entering), points), without)
            budget.spend(PAIR_WORK * paid.size + ROW_WORK * len(covering.weight))
            unserved = np.isinf(paid)
            best_site = np.lexsort((np.where(unserved, 0, paid) @ points.weight, unserved @ points.weight))[0]
            if best_site:
                opened[slot] = entering[best_site]
                ranking = ranked(opened)
        return opened

    return iterated_search(start, one_pass, score, budget, Patience(rounds=1))


def _completing(covering: Covering, opened: Ints) -> Ints:
    """The closed sites of which any one brings these to the target."""
    target = covering.target
    lacking = covering.times - covering.counts(opened)
    meets = ~np.isin(np.arange(covering.by_site.size), opened)
    uncovered = target.by_period(covering.weight, lacking > 0)
    for period in np.flatnonzero(uncovered > target.spare_by_period):
        nearly = np.where((lacking == 1) & (target.period == period), covering.weight * covering.times, 0)
        meets &= uncovered[period] - covering.site_sums(nearly) <= target.spare_by_period[period] + SLACK / 4
    return np.flatnonzero(meets)


def _stacked(parts: list[Covering]) -> Covering:
    """One covering with the rows of all. Each has the same weight in all, so that none is searched for less."""
    by_row = joined((part.by_row for part in parts), sum(part.pair_count for part in parts))
    weight = np.concatenate([part.weight / part.weight.sum() for part in parts])
    spares = np.concatenate([part.target.spare_by_period / part.weight.sum() for part in parts])
    target = Target.pooled(len(weight))
    if spares.any():
        firsts = np.cumsum([0, *(len(part.target.scale) for part in parts)])
        period = np.concatenate([part.target.period + first for part, first in zip(parts, firsts, strict=False)])
        # Less than the lightest row is as good as nothing, and can be divided by.
        spares = np.where(spares > 0, spares, weight[weight > 0].min() / 2)
        target = Target(period, spares.sum() / spares, float(spares.sum()))
    times = np.concatenate([part.times for part in parts])
    return Covering(by_row.transposed(parts[0].by_site.size), by_row, weight, parts[0].rules, target, times)
