"""Inequalities that make the relaxation pay for the size that a site's points need.

A site that is a tenth large and nine tenths small holds more than a small one, at nearly its price. But no size holds
more of a set of points T than there is of it:

    Σ_{i in T} load[i] × serve[j, i]  ≤  Σ_s min(load(T), capacity[s]) × open_as[s]

This cuts deepest where T is what the site serves. So each site gets a few nested sets of the points that prefer it.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.formulation.levels import FirstLevel
from facilityclust.formulation.mip import Term
from facilityclust.runtime.arrays import Floats, Ints, sums_by


class SizeCutParams(NamedTuple):
    growth: float = 1.5
    """Each set has this many times the load of the last, from the smallest size up. Closer ones add little but time."""
    sets: int = 6


SIZE_CUTS = SizeCutParams()


def add_size_cuts(model: FirstLevel, room: Floats) -> None:
    """`room` is the capacity of each of the model's sizes, in its unit of load."""
    site, point, _ = model.pairs
    candidate = model.sizes.candidate
    count = len(model.open)
    smallest, largest = np.full(count, np.inf), np.zeros(count)
    np.minimum.at(smallest, candidate, room)
    np.maximum.at(largest, candidate, room)
    ranked = np.lexsort((_regret(model), site))
    ranked = ranked[np.broadcast_to(model.data.usable, len(site))[ranked]]
    for period in range(model.points.periods):
        pairs = ranked[model.period[point[ranked]] == period]
        load = model.load[point[pairs]]
        before = _load_before(site[pairs], load)
        last = smallest
        for step in range(1, SIZE_CUTS.sets + 1):
            inside = before < smallest[site[pairs]] * SIZE_CUTS.growth**step
            total = sums_by(site[pairs[inside]], load[inside], count)
            cuts = (total > last) & (total < largest)
            last = np.maximum(last, total)
            row = cuts.cumsum() - 1
            inside &= cuts[site[pairs]]
            served = Term(row[site[pairs[inside]]], model.serve[pairs[inside]], load[inside])
            own = cuts[candidate]
            held = Term(row[candidate[own]], model.open_as_in[period, own], np.minimum(room, total[candidate])[own])
            model.program.require(int(cuts.sum()), served, held.times(-1), upper=0, lazy=True)


def _regret(model: FirstLevel) -> Floats:
    """For each pair, how much dearer it is than its point's best other pair."""
    _, point, cost = model.pairs
    ranked = np.lexsort((cost, point))
    is_best = np.zeros(len(cost), bool)
    is_best[ranked] = np.diff(point[ranked], prepend=-1) != 0
    best, second = np.full((2, model.point_count), np.inf)
    best[point[is_best]] = cost[is_best]
    np.minimum.at(second, point[~is_best], cost[~is_best])
    return cost - np.where(is_best, second[point], best[point])


def _load_before(site: Ints, load: Floats) -> Floats:
    """For pairs in the order of their sites: the load of the same site's earlier ones."""
    before = load.cumsum() - load
    return before - before[np.searchsorted(site, site)]
