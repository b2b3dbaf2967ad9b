"""A start with facilities where the load is, for demand so dense in places that moving rows alone cannot fit it."""

import numpy as np

from facilityclust.arrays import Floats, Ints, sums_by
from facilityclust.solve.relocate import site
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Layout, Task

FEWEST = 30
"""With fewer facilities the search moves them itself, soon enough."""
CROWDED = 0.2
"""The share of the load that must lack room among the facilities of its own region."""
NEIGHBOURS = 6
"""The facilities of a region."""
FILL = 0.97


def balanced(task: Task, layout: Layout) -> Layout:
    """As many facilities, more of them where these are overloaded; or the same layout if few are."""
    level, k, rooms = task.level, len(layout), task.level.capacities(layout.site)
    plain = level.objective == "total" and level.limit is None and task.points.located
    if not plain or k < FEWEST or np.isinf(rooms).any() or (level.sites is not None and not level.sites.located):
        return layout
    points = summarise(task.points, 30 * k, real=True).points
    label, room = task.cost.nearest(layout.places, points).site[0], rooms.mean() * max(len(task.periods), 1)
    served = np.flatnonzero((label >= 0) & (points.loads > 0))
    carried = sums_by(label[served], points.loads[served], k)
    region = _equal_parts(layout.places.space, np.ones(k), k // NEIGHBOURS)
    if np.maximum(sums_by(region, carried - room), 0).sum() <= CROWDED * carried.sum():
        return layout
    share = (_deserved(carried / (FILL * room), k) / np.maximum(carried, 1e-300))[label[served]] * points.loads[served]
    # A row that deserves much of a facility comes in pieces, so that the cuts can fall evenly.
    pieces = np.ceil(8 * share).astype(int)
    rows, mass = served.repeat(pieces), (share / pieces).repeat(pieces)
    few = points.take(rows).weighted(points.weight[rows] / pieces.repeat(pieces))
    found = site(task.on(few), _equal_parts(few.space, mass, k), k, rough=True)
    return found if level.capacities(found.site).sum() >= FILL * rooms.sum() else layout


def _deserved(needed: Floats, k: int) -> Floats:
    """How many of k facilities each one's rows get: what their load needs, or an equal part of the rest if more."""
    needed = np.asarray(needed * min(1, k / needed.sum()))
    ranked = np.sort(needed)
    totals = ranked * np.arange(1, k + 1) + ranked.sum() - ranked.cumsum()
    return np.maximum(needed, np.interp(k, totals, ranked))


def _equal_parts(space: Floats, mass: Floats, k: int) -> Ints:
    """Labels of k compact parts of about equal mass, by cutting across the widest side again and again."""
    labels, waiting = np.empty(len(mass), np.int64), [(np.arange(len(mass)), 0, k)]
    while waiting:
        rows, first, count = waiting.pop()
        if count == 1:
            labels[rows] = first
            continue
        rows, half = rows[space[rows, space[rows].std(axis=0).argmax()].argsort(kind="stable")], count // 2
        before = mass[rows].cumsum() - mass[rows] / 2
        cut = np.clip(np.searchsorted(before, mass[rows].sum() * half / count), half, len(rows) - (count - half))
        waiting += [(rows[:cut], first, half), (rows[cut:], first + half, count - half)]
    return labels
