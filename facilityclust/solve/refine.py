"""Descend from a plan until no move or swap of one facility helps."""

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.cost.checked import Cost
from facilityclust.model.places import Places
from facilityclust.solve.anywhere import move_anywhere
from facilityclust.solve.market import KEPT_PAIRS, Market, standing
from facilityclust.solve.on_sites import site_on
from facilityclust.solve.summary import summarise
from facilityclust.space.medians import settle
from facilityclust.space.nearest import Ranking

LISTED_PAIRS = 12_000_000
"""The most pairs that the lists of one search should hold."""


def refine_anywhere(cost: Cost, points: Places, facilities: Places) -> Places:
    """Swap on a coarse summary, with its points as the sites; then move on a fine one."""
    k, real = len(facilities), cost.norm is None
    fine = summarise(points, max(25_000, 60 * k), real=real).points
    coarse = summarise(fine, max(1500, 12 * k), real=real).points
    with cost.blamed():
        offered = cost.model.candidates(points)
    spots = [coarse.take(coarse.tree.order), *([] if offered is None else [offered])]
    facilities = start = settled(cost, fine, facilities, 1e-5)
    for _ in range(20):
        x, y = (np.concatenate([getattr(each, axis) for each in (facilities, *spots)]) for axis in "xy")
        sites = Places.at(x, y, earth=points.earth, level=facilities.level)
        opened = Market(cost, sites, coarse).descend(np.arange(k))
        if opened.max() < k:
            break
        facilities = settled(cost, coarse, sites.take(opened), 1e-4)
    # What the coarse summary took for a gain may be none.
    facilities = min(facilities, start, key=lambda each: standing(cost.nearest(each, fine), fine))
    return settled(cost, fine, facilities, 1e-12 if fine is points else 3e-5)


def settled(cost: Cost, points: Places, facilities: Places, tolerance: float) -> Places:
    """Assign and move in turn, until a round saves less than `tolerance` of the total."""
    if cost.norm is not None and cost.norm.p == 2:
        centres, ranking = facilities.space.copy(), Ranking.empty(1, len(points))
        settle(cost.norm, points.tree, points.space, points.weight, centres, 500, tolerance, ranking)
        return Places.in_space(centres, points.earth, level=facilities.level)
    ranking = cost.nearest(facilities, points)
    for precision in (1e-2, max(tolerance, 1e-6)):
        changed = np.arange(len(facilities))
        for _ in range(30):
            labels, (missed, total) = ranking.site[0], standing(ranking, points)
            facilities = move_anywhere(
                cost, facilities, points, np.where(np.isin(labels, changed), labels, -1), precision
            )
            ranking = cost.nearest(facilities, points)
            moved = ranking.site[0] != labels
            changed = np.union1d(labels[moved], ranking.site[0][moved])
            if not len(changed) or standing(ranking, points) >= (
                missed,
                total * (1 - max(tolerance, precision**2)),
            ):
                break
    return facilities


def refine_on(cost: Cost, points: Places, sites: Places, opened: Ints) -> Ints:
    """Swap among the sites. If the pairs are too many, swap on summaries and then move among all sites."""
    k, n, m = len(opened), len(points), len(sites)
    pairs = LISTED_PAIRS * max(1, k / 4)
    if cost.norm is None:
        pairs = min(pairs, 16 * KEPT_PAIRS)
    if n * m <= pairs:
        return _swapped(cost, points, sites, sites.tree.order, opened)
    fine = summarise(points, max(100_000, 20 * k), real=True).points
    width = min(m, max(int((pairs / 8) ** 0.5), 3 * k))
    coarse = summarise(fine, max(int(pairs / 4 / width), 4 * k), real=True).points
    few = sites.tree.order
    if width < m:
        near = Cost.in_space(points.earth).nearest(sites, summarise(coarse, width, real=True).points).site[0]
        few = few[np.isin(few, np.append(near, opened))]
    best, swapped = (
        (standing(cost.nearest(sites.take(opened), fine), fine), opened),
        _swapped(cost, coarse, sites, few, opened),
    )
    for turn in range(10):
        ranking = cost.nearest(sites.take(swapped), fine)
        if standing(ranking, fine) < best[0]:
            best = standing(ranking, fine), swapped
        elif turn:
            break
        if len(np.unique(ranking.site[0][ranking.site[0] >= 0])) < k:
            break
        swapped = site_on(cost, sites, fine, ranking.site[0], k)
    return best[1]


def _swapped(cost: Cost, points: Places, sites: Places, among: Ints, opened: Ints) -> Ints:
    position = np.empty(len(sites), np.int64)
    position[among] = np.arange(len(among))
    return among[Market(cost, sites.take(among), points.take(points.tree.order)).descend(position[opened])]
