"""Fewer rows, where a chain's would leave its table of costs no room for the candidates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints, sums_by
from facilityclust.solvers.mip.discrete import most_pairs
from facilityclust.solvers.mip.params import SIZES


def within_a_table(subproblems: Sequence[Subproblem], k: int) -> list[Subproblem]:
    """The levels as they are; or with a real row for each kind in each cell, which carries the others' amounts."""
    first, *hubs = subproblems
    points = first.points
    candidates = (
        k + SIZES.free_candidates if first.level.has_free_positions else min(len(first.given), SIZES.candidates)
    )
    rows = int(most_pairs(first) // max(candidates, 2 * k))
    if len(points) <= rows or not points.located:
        return [first, *hubs]
    kinds = first.period_count * first.product_count
    cell = cells_of(points, max(rows // kinds, k)) * kinds + first.kind
    heaviest_first = np.argsort(-points.weight, kind="stable")
    _, head = np.unique(cell[heaviest_first], return_index=True)
    group = np.unique(cell, return_inverse=True)[1]
    few = points.take(heaviest_first[head]).weighted(sums_by(group, points.weight), sums_by(group, points.loads))
    return [replace(first, points=few, aggregated=True), *hubs]


def cells_of(points: Places, count: int) -> Ints:
    """Which of about so many compact cells each point is in, whatever its period."""
    return summarise(Places.at(points.x, points.y, earth=points.earth, weight=points.weight), count, real=True).cell
