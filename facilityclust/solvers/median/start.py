"""A quick first plan for the full search: the centres of a k-means-like clustering, moved onto allowed sites."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.checked import filled
from facilityclust.cluster.grouping import Fit, Grouping
from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.parallel import farm
from facilityclust.siting.locate import locate_clusters
from facilityclust.solvers.median.discrete import seeded_to
from facilityclust.solvers.median.on_sites import candidate_set_for, opened_in
from facilityclust.solvers.median.params import PerFacility
from facilityclust.solvers.rugged.search import suits_pool_search
from facilityclust.solvers.solver import Counts


class StartParams(NamedTuple):
    """A start need only be good enough that lists built around it hold the best plan."""

    restarts: int = 2
    """Guards against one unlucky seeding."""
    tolerance: float = 1e-3
    """The share of the total that a round of locate-allocate must save. The search does the rest."""
    many_facilities: int = 2000
    """From this k the start would take much of the run, and is made rougher."""
    detail: int = 40
    """Aggregated rows for each facility."""
    rough_detail: int = 8
    """Likewise for many facilities."""
    moves: int = 10
    """Tries at moving a centre to another region, which locate-allocate cannot do."""
    rough_moves: int = 2
    """Likewise for many facilities, or under a plugin's costs, which may be dear."""
    siting_rows: PerFacility = PerFacility(10, at_least=5000)
    """The aggregated rows on which facilities anywhere are first placed."""
    worse_counts: int = 2
    """Values of k in a row that must be dearer before k stops growing, since one rough start may be unlucky."""


START = StartParams()


def quick_centres(subproblem: Subproblem, k: int, rng: np.random.Generator) -> Places:
    """k good positions, whatever the level's sites and rules."""
    many = k >= START.many_facilities
    detail = START.rough_detail if many else START.detail
    moves = START.rough_moves if many or subproblem.cost.norm is None else START.moves
    grouping = Grouping.of(subproblem.points, k, subproblem.cost, detail=detail)

    def fitted(rng: np.random.Generator) -> Fit:
        fit = grouping.settle(grouping.seed(k, rng), tolerance=START.tolerance)
        return grouping.improve(fit, moves, rng)

    best = min(farm(fitted, rng.spawn(START.restarts)), key=lambda fit: fit.total)
    return grouping.places(best.centres)


def quick_start(subproblem: Subproblem, k: int, rng: np.random.Generator, centres: Places | None = None) -> Facilities:
    """k facilities that keep the level's rules on sites, near these centres if any are given.

    Those of an earlier plan are kept, as far as they fit.
    """
    earlier = subproblem.start
    level = subproblem.level
    if (
        earlier is not None
        and len(earlier) == k
        and np.isin(np.arange(level.existing), earlier.site).sum() >= level.kept
    ):
        return earlier
    if suits_pool_search(subproblem):
        # That search makes little use of its start, which so need ask nothing of a dear cost.
        subproblem = replace(subproblem, cost=subproblem.cost.in_space(subproblem.points.earth))
    if level.anywhere:
        centres = earlier.places if earlier is not None and len(earlier) == k else centres
        few = summarise(subproblem.points, START.siting_rows.of(k), real=True).points
        centres = centres or quick_centres(subproblem, k, rng)
        labels = subproblem.cost.nearest(centres, few).site[0]
        return locate_clusters(subproblem.on(few), filled(labels, k, few), k, rough=True)
    candidates, _ = candidate_set_for(subproblem, earlier, (k, k), k)
    opened = np.empty(0, np.int64)
    if earlier is not None:
        opened = opened_in(candidates, earlier)
    elif subproblem.cost.norm is not None:
        centres = centres or quick_centres(subproblem, k, rng)
        nearest = subproblem.cost.nearest(candidates.sites, centres).site[0]
        opened = opened_in(candidates, candidates.facilities(nearest))
    return candidates.facilities(seeded_to(candidates, opened, k, rng))


def priced_start(subproblem: Subproblem, ks: Counts, rng: np.random.Generator) -> Facilities:
    """The cheapest of quick starts for k growing by halves, where fixed costs decide k."""
    k, most = ks
    best = quick_start(subproblem, k, rng)
    best_score = subproblem.score(best)
    worse = 0
    while k < most and worse < START.worse_counts:
        k = min(k + 1 + k // 2, most)
        facilities = quick_start(subproblem, k, rng)
        score = subproblem.score(facilities)
        worse += 1
        if score < best_score:
            best = facilities
            best_score = score
            worse = 0
    return best
