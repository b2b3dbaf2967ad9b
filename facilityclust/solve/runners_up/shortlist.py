"""Which sites are worth trying for each facility, where there are too many to try them all on every row."""

from typing import NamedTuple

import numpy as np

from facilityclust.cost.checked import Cost, members
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.parallel import spread
from facilityclust.solve.runners_up.swaps import Swaps


class ShortlistParams(NamedTuple):
    """How the allowed pairs of site and row are spent."""

    pairs_per_site: int = 1000
    """A facility tries one nearby site for each so many of its pairs, which leaves rows enough to tell them apart."""
    fewest_sites: int = 16
    """That a facility tries, so that the ranks are a choice among several."""
    most_sites: int = 200
    """That a facility tries. Farther ones are seldom its best replacements."""
    screening_share: float = 0.25
    """Of the pairs, for trying the nearby sites on a sample. The shortlist's figures need the rest."""
    exact_share: float = 0.5
    """The shortlist is tried on every row if that takes no more than this share of the pairs."""
    smallest_sample: int = 8
    """Rows. Fewer would rank the sites by chance."""
    unsampled_rows: int = 64
    """So few rows are quicker to try in full than to sample first."""
    distances: int = 5_000_000
    """The most that are measured from facilities to sites that are nearer to another facility."""
    threaded_rows: int = 5000
    """For a facility on average. Over fewer, threads only contend for the GIL."""


SHORTLIST = ShortlistParams()


def shortlisted(swaps: Swaps, sites: Ints, replaced: Ints, count: int, pairs: float) -> list[np.ndarray]:
    """The `count` best swaps found for each facility, the best first.

    The sites nearest to it are tried on a sample. The best of those are tried on all rows if `pairs` allows, else on
    its own rows and those whose second facility it is.
    """
    k = len(replaced)
    nearby = _nearby_sites(swaps, sites, replaced, pairs)
    near = members(swaps.rows.second, len(swaps.facilities))
    sizes = np.array([len(swaps.own[each]) + len(near[each]) for each in replaced])
    affordable_share = min(pairs / max(count * sizes.sum(), 1), 1)
    affordable_rows = np.maximum(sizes * affordable_share, SHORTLIST.unsampled_rows).astype(int)
    exact = count * k * len(swaps.points) <= SHORTLIST.exact_share * pairs

    def best_of(at: int) -> np.ndarray:
        facility = int(replaced[at])
        sample_size = max(int(SHORTLIST.screening_share * pairs / k / len(nearby[at])), SHORTLIST.smallest_sample)
        if sizes[at] <= SHORTLIST.unsampled_rows:
            sample_size = SHORTLIST.unsampled_rows
        best = np.sort(swaps.of_one(nearby[at], facility, near[facility], sample_size))[:count]
        if exact:
            return np.sort(swaps.of_all(best["site"], replaced[at : at + 1])[:, 0])
        if sizes[at] <= sample_size:
            return best
        attractable = _attractable(swaps, best["site"], facility, near[facility])
        return np.sort(swaps.of_one(best["site"], facility, attractable, affordable_rows[at]))

    if sizes.mean() > SHORTLIST.threaded_rows:
        return spread(best_of, range(k))
    return [best_of(at) for at in range(k)]


def _attractable(swaps: Swaps, sites: Ints, facility: int, near: Ints) -> Ints:
    """Those of the rows `near` that the sites might win. By the triangle inequality, none gains more than the move."""
    subproblem = swaps.subproblem
    norm = subproblem.cost.norm
    if norm is None or norm.squared or swaps.onward or subproblem.level.loaded:
        return near
    here = swaps.facilities.places.take(np.array([facility]))
    longest_move = subproblem.cost.matrix(subproblem.given.places.take(sites), here).max()
    return near[swaps.rows.second_paid[near] - swaps.rows.paid[near] <= longest_move]


def _nearby_sites(swaps: Swaps, sites: Ints, replaced: Ints, pairs: float) -> list[Ints]:
    """The sites that each facility tries: all of them, if they are few or have no positions."""
    places = swaps.subproblem.level.sites
    assert places is not None
    affordable = pairs // (SHORTLIST.pairs_per_site * len(replaced))
    size = int(np.clip(affordable, SHORTLIST.fewest_sites, SHORTLIST.most_sites))
    if not places.located or len(sites) <= size:
        return [sites] * len(replaced)
    return _nearest(places, sites, swaps.facilities.places.take(replaced), size)


def _nearest(places: Places, sites: Ints, facilities: Places, size: int) -> list[Ints]:
    """For each facility, the nearest among the sites of its Voronoi cell and an evenly spaced share of all."""
    k = len(facilities)
    stride = 1 + k * len(sites) // SHORTLIST.distances
    shared = sites[::stride]
    cells = [sites[:0]] * k
    if stride > 1:
        cell = np.full(len(places), -1)
        cell[sites] = Cost.in_space(places.earth).nearest(facilities, places).site[0][sites]
        cell[shared] = -1
        cells = members(cell, k)
    shared_space = places.space[shared]
    found = []
    for centre, own in zip(facilities.space, cells, strict=True):
        gaps = np.concatenate([shared_space, places.space[own]]) - centre
        nearest = np.argpartition(np.einsum("ij,ij->i", gaps, gaps), min(size, len(gaps)) - 1)[:size]
        found.append(np.append(shared, own)[nearest])
    return found
