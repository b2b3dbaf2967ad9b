"""A first plan that meets the target, with as many facilities as that takes."""

from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.progress import doing
from facilityclust.siting.candidates import candidate_positions
from facilityclust.solvers.aggregation import positions_in
from facilityclust.solvers.covering.covering import Covering
from facilityclust.solvers.covering.greedy import greedy_add
from facilityclust.solvers.covering.lattice import hexagonal_cover
from facilityclust.solvers.covering.problem import CoveringProblem, aggregated_size
from facilityclust.solvers.median.candidates import CandidateSet
from facilityclust.solvers.median.on_sites import opened_in


class ConstructionParams(NamedTuple):
    lattice_from: int = 50
    """With fewer facilities no lattice is tried, since most of its cells would be on the edge."""
    least_rows_each: int = 4
    """A round whose aggregated rows are fewer than this for each facility added was too coarse: the next has twice."""
    most_rows: int = 60_000
    """Of one round, which costs up to the square of this."""


CONSTRUCTION = ConstructionParams()


def first_cover(problem: CoveringProblem) -> Facilities:
    """A greedy cover, or a lattice if that needs fewer facilities. It misses the target if no site is of more use."""
    level = problem.level
    norm = problem.subproblem.cost.norm
    existing = problem.subproblem.given.take(np.arange(level.existing))
    greedy = completed(problem, existing)
    if len(greedy) < CONSTRUCTION.lattice_from or not level.anywhere or level.land or norm is None or norm.p < 2:
        return greedy
    beyond = (problem.paid(existing) > problem.limit) & (problem.points.weight > 0)
    if not beyond.any():
        return greedy
    lattice = hexagonal_cover(problem.points.take(beyond), norm, problem.limit, problem.target.spare)
    if lattice is None:
        return greedy
    facilities = completed(problem, existing.beside(lattice)) if len(lattice) < len(greedy) else greedy
    return facilities if len(facilities) < len(greedy) and problem.is_met_by(facilities) else greedy


def completed(problem: CoveringProblem, facilities: Facilities) -> Facilities:
    """These facilities, and greedily more until the target is met or no site brings it nearer."""
    candidates = problem.complete(problem.limit, 1)
    if not candidates:
        return _completed_in_rounds(problem, facilities)
    covering = Covering.within(candidates, problem.limit)
    opened = opened_in(candidates, facilities)
    return candidates.facilities(greedy_add(covering, opened, len(candidates.sites), problem.target.spare_by_period))


def cheapest_sites(few: Subproblem) -> Facilities:
    """The cheapest place for a facility of each row."""
    if few.level.anywhere:
        return candidate_positions(few, len(few.points))
    cheapest = few.cost.nearest(few.given.places, few.points).site[0]
    return few.given.take(np.unique(np.maximum(cheapest, 0)))


def _completed_in_rounds(problem: CoveringProblem, facilities: Facilities) -> Facilities:
    """Each round covers an aggregate of the rows still uncovered, or gives some up as out of reach."""
    points = problem.points
    target = problem.target
    hopeless = np.zeros(len(points), bool)
    if problem.least_costs is not None:
        hopeless = problem.least_costs > problem.limit
    size = aggregated_size(0)
    while True:
        beyond = (problem.paid(facilities) > problem.limit) & (points.weight > 0)
        short = target.by_period(points.weight, beyond) > target.spare_by_period
        wanted = beyond & short[target.period] & ~hopeless
        if not wanted.any():
            return facilities
        spare = target.spare_by_period - target.by_period(points.weight, beyond & hopeless)
        few = problem.subproblem.on(summarise(points.take(wanted), size, real=True).points)
        candidates = CandidateSet(few, cheapest_sites(few), 1, 1)
        covering = Covering.within(candidates, problem.limit)
        added = candidates.facilities(greedy_add(covering, np.empty(0, np.int64), len(candidates.sites), spare))
        given_up = covering.coverable == 0
        if not len(added):
            if (spare < 0).any():
                return facilities
            given_up[:] = True
        hopeless[positions_in(points, candidates.points)[given_up]] = True
        facilities = _joined(problem.subproblem, facilities, added)
        if CONSTRUCTION.least_rows_each * (len(added) + given_up.sum()) > size:
            size = min(2 * size, CONSTRUCTION.most_rows)
        doing(f"Bringing rows within the limit: {len(facilities):,} facilities")


def _joined(subproblem: Subproblem, facilities: Facilities, added: Facilities) -> Facilities:
    if subproblem.level.anywhere:
        return facilities.beside(added)
    return subproblem.given.take(np.union1d(facilities.site, added.site))
