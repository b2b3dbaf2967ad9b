"""A random sample of the demand, in which a weight counts as repeated rows."""

import numpy as np

from facilityclust import Places


def draw(points: Places, size: int, k: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Distinct positions in space, at least k if there are that many, and the mass that each stands for.

    Demand of at most `size` rows is taken whole.
    """
    rows = np.flatnonzero(points.weight)
    if len(rows) > size:
        # One draw from each equal slice of the weight, along the tree's order, leaves no chance holes.
        order = points.tree.order
        running = np.cumsum(points.weight[order])
        marks = (np.arange(size) + rng.random(size)) / size * running[-1]
        rows, mass = order[np.searchsorted(running[:-1], marks, side="right")], np.ones(size)
    else:
        mass = points.weight[rows]
    rows, mass = _distinct(points, rows, mass)
    if len(rows) < k:
        # A few heavy places took every draw. The heaviest of the others make up the number.
        others, weight = _distinct(points, np.arange(len(points)), points.weight)
        weight[np.isin(_keys(points, others), _keys(points, rows))] = -1
        spare = others[np.argsort(-weight, kind="stable")[: k - len(rows)]]
        rows, mass = np.append(rows, spare), np.append(mass, np.full(len(spare), mass.min(initial=1)))
    return points.space[rows], mass


def _keys(points: Places, rows: np.ndarray) -> np.ndarray:
    return points.x[rows] + 1j * points.y[rows]


def _distinct(points: Places, rows: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, first, place = np.unique(_keys(points, rows), return_index=True, return_inverse=True)
    return rows[first], np.bincount(place, mass)
