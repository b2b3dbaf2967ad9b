"""Sizes that differ only in their capacity and fixed cost are one candidate, with one set of pairs.

That is the modular capacitated formulation. It is smaller, and any facility may change size while its rows stay.
"""

import numpy as np

from facilityclust.constraints.promise import KeepPromise
from facilityclust.cost.checked import BLOCK, Cost
from facilityclust.formulation.data import OfferedSizes
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.parallel import chunks


def first_sizes(subproblem: Subproblem) -> Ints:
    """For each given site, the entry of its first size. A site's sizes are listed together, under one id."""
    ids = subproblem.given.places.ids
    is_first = np.append(True, ids[1:] != ids[:-1])
    return np.flatnonzero(is_first)[is_first.cumsum() - 1]


def sizes_at(subproblem: Subproblem, first: Ints, candidates: Ints, points: Places) -> OfferedSizes | None:
    """The sizes of the candidates, which are entries of `first`. None if a size changes any cost."""
    site = np.flatnonzero(np.isin(first, candidates))
    promises = (KeepPromise.of(promise, subproblem) for promise in subproblem.level.promises)
    own = [(rule.cost, rule.points) for rule in promises if rule.promise.key in subproblem.promise_costs]
    places = subproblem.given.places
    later = site[first[site] != site]
    for cost, to in [(subproblem.cost, points), *own]:
        if not _same_costs(cost, places.take(later), places.take(first[later]), to):
            return None
    return OfferedSizes(np.searchsorted(candidates, first[site]), site)


def _same_costs(cost: Cost, sites: Places, others: Places, points: Places) -> bool:
    parts = chunks(len(sites), max(BLOCK // len(points), 1))
    return cost.norm is not None or all(
        np.array_equal(cost.matrix(sites.take(part), points), cost.matrix(others.take(part), points)) for part in parts
    )
