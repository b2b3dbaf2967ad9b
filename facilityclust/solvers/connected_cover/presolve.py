"""An instance reduced to the sites that can be built and the rows that matter, as the kernels want it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
from facilityclust.solvers.connected_cover.instance import ConnectedCover
from facilityclust.solvers.connected_cover.serving_table import ServingTable, serving_table

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

ROUNDING = 1e-11
"""Sums that differ by a smaller share differ by rounding alone."""
EVERY_ROW = 0
"""The requirement that gathers the rows of which none can be spared. Each locked site has such a row of its own."""


class Presolved(NamedTuple):
    """Sites keep their numbers, and the fibre follows them as one more. Rows are sorted by requirement."""

    instance: ConnectedCover
    hops: "csr_array"
    least_depth: Ints
    """Hops from the fibre if every site were built; zero in a mesh."""
    facility_price: Floats
    relay_price: Floats
    by_site: "csr_array"
    by_row: "csc_array"
    times: Ints
    weight: Floats
    requirement: Ints
    spare: Floats
    """The weight that each requirement may leave uncovered."""
    serving: ServingTable

    @property
    def pairs(self) -> int:
        return self.hops.nnz + self.by_site.nnz + len(self.serving.least)


def presolved(instance: ConnectedCover) -> Presolved | None:
    """None if the instance plainly has no feasible plan."""
    from scipy.sparse import csr_array, vstack

    locked = instance.locked
    if locked.sum() > instance.most_facilities or len(np.unique(instance.group[locked])) < locked.sum():
        return None
    hops = _hops_with_fibre(instance)
    cover = _pattern(instance.cover_start, instance.cover_row, len(instance.weight))
    usable = np.isfinite(np.minimum(instance.facility_price, instance.relay_price))
    usable &= locked | ~np.isin(instance.group, instance.group[locked])
    if instance.mesh:
        least_depth = np.zeros(len(usable) + 1, np.int64)
        usable &= _in_sufficient_component(instance, hops, cover, usable)
    else:
        least_depth = _least_depths(hops, usable, instance.max_hops)
        usable &= least_depth[:-1] > 0
    facility_price = np.where(usable, instance.facility_price, np.inf)
    relay_price = np.where(usable & ~locked, instance.relay_price, np.inf)
    may_serve = np.isfinite(facility_price)
    if not may_serve[locked].all():
        return None
    if not may_serve.all():
        cover = csr_array(cover.multiply(may_serve[:, None]))
        cover.eliminate_zeros()

    reachable = np.bincount(cover.indices, minlength=cover.shape[1]) >= instance.times
    spare = _spare(instance, reachable)
    if (spare < 0).any():
        return None
    rows, requirement, spare = _rows_that_matter(instance, reachable, spare)
    own_rows = _pattern(np.arange(locked.sum() + 1), np.flatnonzero(locked), len(locked))
    by_row = vstack([own_rows, cover.T.tocsr()[rows]], format="csr").T
    ones = np.ones(locked.sum(), np.int64)
    return Presolved(
        instance=instance,
        hops=hops,
        least_depth=least_depth,
        facility_price=facility_price,
        relay_price=relay_price,
        by_site=by_row.tocsr(),
        by_row=by_row,
        times=np.concatenate([ones, instance.times[rows]]),
        weight=np.concatenate([ones, instance.weight[rows]]),
        requirement=np.concatenate([EVERY_ROW * ones, requirement]),
        spare=spare,
        serving=serving_table(instance.serving, may_serve),
    )


def positive_prices(prices: Floats) -> Floats:
    """Those that can set a scale. If all are free or barred, any scale will do."""
    prices = prices[np.isfinite(prices) & (prices > 0)]
    return prices if len(prices) else np.ones(1)


def _pattern(start: Ints, other: Ints, width: int) -> "csr_array":
    from scipy.sparse import csr_array

    index = np.int32 if len(other) <= np.iinfo(np.int32).max else np.int64
    return csr_array((np.ones(len(other), bool), other.astype(index), start.astype(index)), (len(start) - 1, width))


def _hops_with_fibre(instance: ConnectedCover) -> "csr_array":
    from scipy.sparse import block_array

    n = len(instance.locked)
    gates = np.empty(0, np.int64) if instance.mesh else np.flatnonzero(instance.gate)
    fibre = _pattern(np.array([0, len(gates)]), gates, n)
    between = _pattern(instance.hop_start, instance.hop_site, n)
    hops = block_array([[between, fibre.T], [fibre, None]], format="csr")
    # The comparison leaves out any hop from a site to itself.
    return hops > _pattern(np.arange(n + 2), np.arange(n + 1), n + 1)


def _least_depths(hops: "csr_array", usable: Bools, max_hops: int) -> Ints:
    """By breadth-first search from the fibre. Zero for a site that it does not reach."""
    depth = np.zeros(len(usable) + 1, np.int64)
    waiting = np.append(usable, False)
    layer = np.array([len(usable)])
    level = 0
    while len(layer) and level < max_hops:
        level += 1
        beyond = hops[layer].indices
        layer = np.unique(beyond[waiting[beyond]])
        waiting[layer] = False
        depth[layer] = level
    return depth


def _in_sufficient_component(instance: ConnectedCover, hops: "csr_array", cover: "csr_array", usable: Bools) -> Bools:
    """A mesh lies in one component of the graph, which must hold every locked site and cover enough."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    sites = np.flatnonzero(usable)
    count, label = connected_components(hops[sites][:, sites], directed=False)
    if count <= 1:
        return usable
    serving = np.isfinite(instance.facility_price[sites]).astype(np.int32)
    covering = (csr_array((serving, (label, sites)), (count, len(usable))) @ cover).tocoo()
    enough = covering.data >= instance.times[covering.col]
    rows = covering.col[enough]
    covered = np.zeros((count, len(instance.needed)))
    np.add.at(covered, (covering.row[enough], instance.requirement[rows]), instance.weight[rows])
    covered += sums_by(instance.requirement, instance.weight * (instance.times <= 0), len(instance.needed))
    sufficient = (covered >= instance.needed * (1 - ROUNDING)).all(axis=1)
    sufficient &= sums_by(label, instance.locked[sites].astype(float), count) == instance.locked.sum()
    kept = np.zeros(len(usable), bool)
    kept[sites] = sufficient[label]
    return kept


def _spare(instance: ConnectedCover, reachable: Bools) -> Floats:
    most = sums_by(instance.requirement, instance.weight * reachable, len(instance.needed))
    return most - instance.needed * (1 - ROUNDING)


def _rows_that_matter(instance: ConnectedCover, reachable: Bools, spare: Floats) -> tuple[Ints, Ints, Floats]:
    """The rows in their new order, the new requirement of each, and what each of those can spare."""
    matters = reachable & (instance.weight > 0) & (instance.times > 0) & (instance.needed[instance.requirement] > 0)
    rows = np.flatnonzero(matters)
    old = instance.requirement[rows]
    # A row that outweighs what can be spared must be covered.
    optional = instance.weight[rows] <= spare[old]
    shares, share = np.unique(old[optional], return_inverse=True)
    requirement = np.full(len(rows), EVERY_ROW)
    requirement[optional] = 1 + share
    order = np.argsort(requirement, kind="stable")
    return rows[order], requirement[order], np.append(0.0, spare[shares])
