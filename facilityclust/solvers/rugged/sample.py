"""A few rows that stand for all, drawn by how much each can matter."""

from typing import NamedTuple

import numpy as np

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats, Ints


class Sample(NamedTuple):
    rows: Ints
    weight: Floats
    """What each stands for, so that a sum over them estimates the sum over all rows."""


def sample(points: Places, odds: Floats, count: int, rng: np.random.Generator) -> Sample:
    """Up to `count` rows, by systematic sampling in an order of neighbours, which spreads them over the map."""
    chance = count * odds / odds.sum()
    marks = np.floor(np.minimum(chance, 1)[points.order].cumsum() - rng.random())
    rows = points.order[np.diff(marks, prepend=-1) > 0]
    return Sample(rows, points.weight[rows] / np.minimum(chance[rows], 1))
