"""Candidate positions between rows, from which one facility covers two rows that it could not cover from either.

Under plain distance some optimal plan stands only on rows and on the points where two rows' circles intersect
(Church, 1984). They are only offered: what they cost is for the cost model to say.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.geometry.norms import Norm
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.solvers.median.params import TINY

HUGE = 1e100
"""Stands for an infinite length, and still has a finite square."""
RADIUS_MARGIN = 1e-9
"""The share of the radius by which a position stays inside, to survive the trip through longitude and latitude."""
BISECTIONS = 30
"""They find an intersection to within that margin."""


class IntersectionParams(NamedTuple):
    pairs_each: int = 3
    """The pairs drawn for each position wanted, since many prove too far apart."""
    all_pairs_each: int = 4
    """With no more pairs than this for each position wanted, all are taken."""
    midpoint_every: int = 4
    """One pair in so many also gives its midpoint, which suits a smaller radius too."""
    rim_power: int = 4
    least_odds: float = 0.02
    """A row is drawn by this power of its cost over the radius, plus this: a facility's circle rests on its rim."""
    neighbour_share: float = 0.3
    """Of the pairs, those that join a row to one of its second facility, which lets rows change hands."""
    isolated_neighbours: int = 16
    """A row with fewer others within a diameter is paired with them all. There each intersection covers other rows
    than the next, and a draw round the plan would miss most."""


INTERSECTIONS = IntersectionParams()


def positions_between(
    subproblem: Subproblem, facilities: Facilities, radius: float, count: int, rng: np.random.Generator
) -> Places:
    """About `count` allowed positions: midpoints and, where the cost is a norm, points at the radius from two rows."""
    points = subproblem.points
    norm = subproblem.cost.norm
    pairs = _pairs(subproblem, facilities, radius, count, rng)
    if norm is None or not np.isfinite(radius):
        space = points.space[pairs[:, : INTERSECTIONS.pairs_each * count]].mean(axis=0)
    else:
        isolated = _isolated_pairs(points, 2 * length_at(norm, radius), count, rng)
        one, other = points.space[np.concatenate([isolated, pairs], axis=1)]
        space = (one + other) / 2
        near = np.flatnonzero(_higher_cost(norm, space, one, other) <= radius)[: count + isolated.shape[1]]
        midpoints = space[near[-max(count // INTERSECTIONS.midpoint_every, 1) :]]
        space = np.concatenate([midpoints, _intersections(norm, one[near], other[near], radius)])
    found = Places.in_space(space, points.earth, level=points.level + 1)
    land = subproblem.level.land
    if land is None or not len(found):
        return found
    return Places.at(*land.snapped(found.x, found.y), earth=points.earth, level=found.level)


def length_at(norm: Norm, cost: float) -> float:
    """The distance that costs this much."""
    length = max(cost - norm.offset, 0) / max(norm.scale, TINY)
    if norm.squared:
        length **= 1 / 2
    return float(min(length, HUGE))


def _pairs(subproblem: Subproblem, facilities: Facilities, radius: float, count: int, rng: np.random.Generator) -> Ints:
    """Shape (2, n): every pair of rows if they are few, else pairs that share a facility or border on one."""
    rows = np.flatnonzero(subproblem.points.weight > 0)
    most_pairs = INTERSECTIONS.all_pairs_each * count
    if len(rows) * (len(rows) - 1) <= 2 * most_pairs or not len(facilities):
        rows = rows[: int(np.sqrt(2 * most_pairs)) + 2]
        return rng.permutation(rows[np.array(np.triu_indices(len(rows), 1))], axis=1)
    ranking = subproblem.cost.nearest(facilities.places, subproblem.points.take(rows), 2)
    first, second = ranking.site
    towards_rim = np.minimum(ranking.cost[0] / np.clip(radius, TINY, HUGE), 1)
    odds = INTERSECTIONS.least_odds + towards_rim**INTERSECTIONS.rim_power
    one, partners = rng.choice(len(rows), (2, INTERSECTIONS.pairs_each * count), p=odds / odds.sum())
    partners = partners[np.argsort(first[partners], kind="stable")]
    crossing = (rng.random(len(one)) < INTERSECTIONS.neighbour_share) & (second[one] >= 0)
    facility = np.where(crossing, second[one], first[one])
    low = np.searchsorted(first[partners], facility, "left")
    high = np.searchsorted(first[partners], facility, "right")
    drawn = low + (rng.random(len(one)) * (high - low)).astype(int)
    other = partners[np.minimum(drawn, len(partners) - 1)]
    return rows[np.stack([one, other])[:, one != other]]


def _isolated_pairs(points: Places, diameter: float, most: int, rng: np.random.Generator) -> Ints:
    """Shape (2, n): up to `most` of the pairs within a diameter, of which one row has few such neighbours."""
    from scipy.spatial import KDTree

    rows = np.flatnonzero(points.weight > 0)
    space = points.space[rows]
    count = INTERSECTIONS.isolated_neighbours + 1
    distance, neighbour = KDTree(space).query(space, count, distance_upper_bound=diameter)
    isolated = np.isinf(distance[:, -1])
    one, rank = np.nonzero(isolated[:, None] & np.isfinite(distance) & (distance > 0))
    other = neighbour[one, rank]
    once = np.flatnonzero((one < other) | ~isolated[other])
    chosen = rng.permutation(once)[:most]
    return rows[np.stack([one[chosen], other[chosen]])]


def _intersections(norm: Norm, one: Floats, other: Floats, radius: float) -> Floats:
    """On each side of each pair, the farthest point of its bisector that has both rows within the radius."""
    left = np.concatenate([one, other])
    right = np.concatenate([other, one])
    found = (left + right) / 2
    upward = found if norm.earth else np.array([0.0, 0.0, 1.0])
    across = np.cross(right - left, upward)
    across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), TINY)
    step = length_at(norm, radius)
    for _ in range(BISECTIONS):
        farther = found + step * across
        within = _higher_cost(norm, farther, left, right) <= radius * (1 - RADIUS_MARGIN)
        found = np.where(within[:, None], farther, found)
        step /= 2
    return found


def _higher_cost(norm: Norm, space: Floats, one: Floats, other: Floats) -> Floats:
    """From each position, the cost to the dearer of its two rows."""
    if norm.earth:
        space = Places.in_space(space, norm.earth).space
    own = np.arange(len(space))[:, None]
    return np.maximum(norm.paired(space, own, one), norm.paired(space, own, other))[:, 0]
