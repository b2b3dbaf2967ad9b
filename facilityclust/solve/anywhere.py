"""The best position for each cluster's facility, when it may stand anywhere."""

import numpy as np

from facilityclust.arrays import Floats, Ints
from facilityclust.cost.checked import Cost, members
from facilityclust.model.places import Places
from facilityclust.solve.summary import summarise_clusters
from facilityclust.space.earth import from_space
from facilityclust.space.medians import best_centres
from facilityclust.space.norms import Norm

STARTS = 32
"""How many of a cluster's own points are tried before the pattern search, which finds only a local best."""


def site_anywhere(cost: Cost, points: Places, labels: Ints, k: int, *, rough: bool = False) -> Places:
    """A facility for each of k clusters, none of them empty. `rough` is enough to start a search from."""
    level, euclidean = points.level + 1, cost.norm is not None and cost.norm.p == 2
    norm = cost.norm or Norm().on(points.earth)
    centres = best_centres(norm, points.space, points.weight, labels, k, 0 if rough else 500 if euclidean else 10)
    middles = Places.in_space(centres, points.earth, level=level)
    if euclidean:
        return middles
    points, labels = summarise_clusters(points, labels, max(50_000, 20 * k))
    own = np.array([rows[np.linspace(0, len(rows) - 1, STARTS).astype(int)] for rows in members(labels, k)])
    x, y = np.column_stack([middles.x, points.x[own]]), np.column_stack([middles.y, points.y[own]])
    best = np.arange(k), _best_trial(cost, x, y, points, labels)
    starts = Places.at(x[best], y[best], earth=points.earth, level=level)
    return move_anywhere(cost, starts, points, labels, 1e-2 if rough else 1e-6)


def move_anywhere(cost: Cost, facilities: Places, points: Places, labels: Ints, precision: float) -> Places:
    """Move each facility downhill under any cost, by a pattern search that needs no gradient.

    It ends once the step is `precision` of the cluster's radius. One ring of trials keeps to the axes and
    diagonals, the creases of the Manhattan and Chebyshev norms. The other turns, to slide along any edge.
    """
    k, earth = len(facilities), points.earth
    x, y, served = facilities.x.copy(), facilities.y.copy(), labels >= 0
    apart = np.linalg.norm(points.space[served] - facilities.space[labels[served]], axis=1)
    radius = np.bincount(labels[served], apart, k) / np.maximum(np.bincount(labels[served], minlength=k), 1)
    step = radius / 2
    for turn in range(200):
        moving = np.flatnonzero(step > precision * radius)
        if not len(moving):
            break
        ring = np.exp(2j * np.pi * np.arange(8) / 8)
        offsets = step[moving, None] * np.concatenate([ring, 0.4 * ring * np.exp(2.39996j * (turn + 1))])
        trial_x, trial_y = _shifted(Places.at(x[moving], y[moving], earth=earth), offsets)
        trial_x, trial_y = np.column_stack([x[moving], trial_x]), np.column_stack([y[moving], trial_y])
        slot = np.full(k + 1, -1)
        slot[moving] = np.arange(len(moving))
        rows = np.flatnonzero(slot[labels] >= 0)
        choice = _best_trial(cost, trial_x, trial_y, points.take(rows), slot[labels[rows]])
        best = np.arange(len(moving)), choice
        x[moving], y[moving] = trial_x[best], trial_y[best]
        step[moving] *= np.where(choice == 0, 0.2, np.where(choice > 8, 0.5, 1.0))
    return Places.at(x, y, earth=earth, level=facilities.level)


def _shifted(places: Places, offsets: np.ndarray) -> tuple[Floats, Floats]:
    """x and y of each place moved by each of its offsets: east + north × i, in km on Earth."""
    if not places.earth:
        return places.x[:, None] + offsets.real, places.y[:, None] + offsets.imag
    lon, lat = np.radians(places.x), np.radians(places.y)
    east = np.column_stack([-np.sin(lon), np.cos(lon), np.zeros(len(lon))])
    north = np.column_stack([-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)])
    space = places.space[:, None] + offsets.real[..., None] * east[:, None] + offsets.imag[..., None] * north[:, None]
    x, y = from_space(space.reshape(-1, 3), True)
    return x.reshape(offsets.shape), y.reshape(offsets.shape)


def _best_trial(cost: Cost, x: Floats, y: Floats, points: Places, labels: Ints) -> Ints:
    trials = Places.at(x.ravel(), y.ravel(), earth=points.earth, level=points.level + 1)
    return cluster_costs(cost, trials, np.arange(x.size).reshape(x.shape), points, labels).argmin(axis=1)


def cluster_costs(cost: Cost, sites: Places, choices: Ints, points: Places, labels: Ints) -> Floats:
    """Like `choices`, which has a row of sites for each cluster: what serving the cluster costs from each.

    Each point left unreached, beyond those that the row's best site leaves, costs more than any total.
    """
    k, width = choices.shape
    totals, missed = np.zeros((k, width)), np.zeros((k, width))
    served = np.flatnonzero(labels >= 0)
    served = served[np.argsort(labels[served], kind="stable")]
    for rows in np.array_split(served, 1 + len(served) * width // 2_000_000):
        costs = cost.paired(sites, choices, points.take(rows), labels[rows])
        present, starts = np.unique(labels[rows], return_index=True)
        if (lost := np.isinf(costs)).any():
            missed[present] += np.add.reduceat(lost, starts, dtype=float)
            costs[lost] = 0
        costs *= points.weight[rows, None]
        totals[present] += np.add.reduceat(costs, starts)
    return totals + (missed - missed.min(axis=1, keepdims=True)) * (1 + 2 * totals.max(axis=1).sum())
