"""Give clusters their facilities, and move facilities to where their rows want them."""

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.model.places import Places
from facilityclust.solve.anywhere import move_anywhere, site_anywhere
from facilityclust.solve.on_sites import site_on
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Cover, Layout, Task
from facilityclust.space.medians import settle
from facilityclust.space.nearest import Ranking


def site(task: Task, labels: Ints, k: int, *, rough: bool = False) -> Layout:
    """The best facility for each of k clusters, in their order, within the level's rules on sites."""
    if task.level.anywhere:
        return Layout.free(site_anywhere(task.cost, task.points, labels, k, rough=rough))
    return task.given.take(site_on(task.cost, task.given.places, task.points, labels, k))


def in_order_of(task: Task, layout: Layout, labels: Ints) -> Layout:
    """The same facilities, matched to the clusters at the least total cost."""
    return layout.take(site_on(task.cost, layout.places, task.points, labels, len(layout)))


def spots(task: Task, count: int) -> Layout:
    """About `count` allowed positions worth trying, each weighing what the demand around it does."""
    return Layout.free(summarise(task.points, count, real=True).points)


def settled(task: Task, layout: Layout, tolerance: float, cover: Cover | None = None) -> Layout:
    """Assign and move in turn, until a round saves less than `tolerance` of the total."""
    cost, points, facilities = task.cost, task.points, layout.places
    if not task.level.anywhere or cover:
        return layout
    if cost.norm is not None and cost.norm.p == 2:
        centres, ranking = facilities.space.copy(), Ranking.empty(1, len(points))
        settle(cost.norm, points.tree, points.space, points.weight, centres, 500, tolerance, ranking)
        return Layout.free(Places.in_space(centres, points.earth, level=facilities.level))
    (labels,), (paid,) = cost.nearest(facilities, points)
    for precision in (1e-2, max(tolerance, 1e-6)):
        changed = np.arange(len(facilities))
        for _ in range(30):
            before, former = task.merit(layout, None, paid), labels
            moving = np.where(np.isin(labels, changed), labels, -1)
            facilities = move_anywhere(cost, facilities, points, moving, precision)
            (labels,), (paid,) = cost.nearest(facilities, points)
            changed = np.union1d(former[labels != former], labels[labels != former])
            enough = before._replace(total=before.total * (1 - max(tolerance, precision**2)))
            if not len(changed) or task.merit(layout, None, paid) >= enough:
                break
    return Layout.free(facilities)
