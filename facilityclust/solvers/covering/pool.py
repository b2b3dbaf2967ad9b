"""A pool of sites round a plan, for facilities that may stand anywhere or on too many sites to list."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import WORK_PER_SECOND, Budget
from facilityclust.siting.candidates import candidate_positions
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.greedy import resized
from facilityclust.solvers.covering.intersections import positions_between
from facilityclust.solvers.covering.problem import CoveringProblem, aggregated_size, listed_pairs
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.on_sites import opened_in


class PoolParams(NamedTuple):
    rugged_divisor: int = 10
    """A rugged cost gets so many times fewer positions between rows: its pairs are dear, and it offers its own."""
    work_for_a_pair: float = 1000
    least_pairs: int = 1_000_000
    """A pool has a pair for each so much work of the whole budget, or this many, as far as memory allows. A search
    makes a dozen pools, and passes over the pairs of each some tens of times before any step."""
    sample: int = 100
    """The rows from which each site's number of pairs is estimated."""
    base_work: float = 1e7
    plugin_pair_work: float = 5
    nearby_facilities: int = 10
    """What a pool costs in all, and for each pair. Under a norm, only the pairs of so many facilities' areas count."""
    move_work: float = 5e6
    norm_move_work: float = 3000
    plugin_move_work: float = 30_000
    """What a move through space costs in all, and for each row."""


POOL = PoolParams()


def pool_around(
    problem: CoveringProblem, facilities: Facilities, rows: Places, radius: float, k: int, size: int | None = None
) -> tuple[CandidateSet, Ints]:
    """Sites that suit the radius, against these rows, for k facilities; and which of them are the plan's.

    About `size` of them stand at rows, and the others between rows.
    """
    few = problem.subproblem.on(rows)
    size = size or aggregated_size(k)
    if problem.level.anywhere:
        free = facilities.take(np.flatnonzero(facilities.site < 0))
        positions = _thinned(problem, few, _positions(problem, few, facilities, radius, size), radius)
        candidates = CandidateSet(few, few.given.beside(free, positions), k, k)
        own = np.append(facilities.site[facilities.site >= 0], len(few.given) + np.arange(len(free)))
        opened = candidates.position[own]
    else:
        sites = _thinned(problem, few, _sites_near(problem, few, facilities, radius, size), radius).site
        needed = np.append(facilities.site, np.arange(max(k, problem.level.existing)))
        candidates = CandidateSet(few, few.given.take(np.union1d(sites, needed)), k, k)
        opened = opened_in(candidates, facilities)
    pair_work = min(1, POOL.nearby_facilities / k) if few.cost.norm else POOL.plugin_pair_work
    problem.budget.spend(POOL.base_work + len(rows) * len(candidates.sites) * pair_work)
    return candidates, opened


def with_count(problem: CoveringProblem, facilities: Facilities, k: int) -> Facilities:
    """The plan with k facilities: those that cover most added, or those that cover least closed."""
    if len(facilities) == k:
        return facilities
    candidates = problem.complete(problem.limit, k)
    if candidates:
        opened = opened_in(candidates, facilities)
    else:
        candidates, opened = pool_around(problem, facilities, problem.aggregated(k), problem.limit, k)
    return candidates.facilities(resized(Covering.within(candidates, problem.limit), opened))


def relocated(
    problem: CoveringProblem,
    facilities: Facilities,
    rows: Places,
    move: Callable[[Subproblem, Facilities], Facilities],
    budget: Budget,
) -> Facilities:
    """The plan after a move through space, where its pool held only some of the places allowed.

    Among many given sites the move ends on the nearest of them. It is a proposal, for the true cost to judge.
    """
    few = problem.subproblem.on(rows)
    level = problem.level
    if level.anywhere:
        budget.spend(POOL.move_work + len(rows) * (POOL.norm_move_work if few.cost.norm else POOL.plugin_move_work))
        return move(few, facilities)
    given = problem.subproblem.given
    if len(given) <= 2 * aggregated_size(len(facilities)) or not (given.places.located and rows.located):
        return facilities
    budget.spend(POOL.move_work + len(rows) * POOL.norm_move_work)
    cost = few.cost if few.cost.norm else few.cost.in_space(rows.earth)
    unbound = Subproblem(replace(level, anywhere=True, land=None), cost, rows, few.periods)
    existing_only = np.where(facilities.site < level.existing, facilities.site, -1)
    found = move(unbound, Facilities(facilities.beside().places, existing_only))
    sites = np.where(found.site < 0, problem.site_tree.query(found.places.space)[1], found.site)
    return given.take(sites) if len(np.unique(sites)) == len(sites) else facilities


def _positions(
    problem: CoveringProblem, few: Subproblem, facilities: Facilities, radius: float, size: int
) -> Facilities:
    count = min(size, aggregated_size(len(facilities)))
    if few.cost.model.rugged:
        count //= POOL.rugged_divisor
    between = positions_between(few, facilities, radius, count, problem.rng)
    return candidate_positions(few, size).beside(Facilities.free(between))


def _sites_near(
    problem: CoveringProblem, few: Subproblem, facilities: Facilities, radius: float, size: int
) -> Facilities:
    """The given sites, or if they are many, those nearest to the positions that would be offered anywhere."""
    given = problem.subproblem.given
    if len(given) <= 2 * size or not (given.places.located and few.points.located):
        return given
    at_rows = summarise(few.points, size, real=True).points
    between = positions_between(few, facilities, radius, size, problem.rng)
    _, nearest = problem.site_tree.query(np.concatenate([at_rows.space, between.space]))
    return given.take(np.unique(nearest))


def _thinned(problem: CoveringProblem, few: Subproblem, sites: Facilities, radius: float) -> Facilities:
    """Fewer sites where each has many rows within the radius, if their pairs would be too many for a covering."""
    rows = len(few.points)
    work = problem.budget.size * (WORK_PER_SECOND if problem.budget.timed else 1)
    room = min(listed_pairs(), max(work / POOL.work_for_a_pair, POOL.least_pairs))
    if rows * len(sites) <= 2 * room or not sites.places.located:
        return sites
    sample = few.points.take(few.points.order[:: 1 + rows // POOL.sample])
    order = sites.places.order
    lengths = rows * (few.cost.matrix(sites.places, sample) <= radius).mean(axis=1)[order]
    if lengths.sum() <= room:
        return sites
    # A site with a list longer than this stays in proportion, which leaves crowded rows about as many sites each.
    ranked = np.sort(lengths)
    longest = np.interp(room, ranked.cumsum() + ranked * np.arange(len(ranked))[::-1], ranked)
    staying = np.floor((longest / np.maximum(lengths, longest)).cumsum() + problem.rng.random())
    return sites.take(np.sort(order[np.diff(staying, prepend=0) > 0]))
