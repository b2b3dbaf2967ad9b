"""Solve a problem: decide the facilities, then assign every row and compute every figure from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facilityclust.arrays import Floats, Ints
from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.join import with_new
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution, Tier
from facilityclust.progress import doing
from facilityclust.search.budget import Budget
from facilityclust.solve.assign import assign, reasons
from facilityclust.solve.cluster import check_method, filled
from facilityclust.solve.decide import Decision, decide
from facilityclust.solve.interrupt import interruptible
from facilityclust.solve.limits import check_k
from facilityclust.solve.method import Method
from facilityclust.solve.relocate import site
from facilityclust.solve.task import Layout, Task

WORK = 3e9
"""What the search may spend at an effort of 1: about three seconds of one core."""


@dataclass(frozen=True)
class Stage:
    """The plugins that solve one level. No method means the core's own search."""

    model: CostModel
    method: Method | None = None


def warm_up() -> None:
    """Load numba's runtime and the first kernels, which a caller can overlap with reading files."""
    Places.at([0.0], [0.0], earth=True).tree  # noqa: B018


def check(problem: Problem, stages: Sequence[Stage]) -> None:
    """Raise what `solve` would raise before its search."""
    _task(problem, stages)


def solve(problem: Problem, stages: Sequence[Stage]) -> Solution:
    """The plan for a problem, with a stage for each of its levels."""
    (stage,), (rows, task) = stages, _task(problem, stages)
    timed = problem.time_limit is not None
    budget = Budget(problem.time_limit or problem.effort * WORK, timed, effort=problem.effort)
    with interruptible(budget.interrupted):
        decision = decide(task, stage.method, budget, np.random.default_rng(problem.seed))
    doing(f"Assigning {len(task.points):,} rows")
    facility, paid = assign(task.cost, decision.layout.places, task.points, decision.labels)
    value, choice, clustering = _value(task, decision.layout, paid), decision.choice, decision.clustering
    tier = _tier(problem, rows, task, decision, facility, paid, stage.method.name if stage.method else "auto")

    def unrefined() -> float:
        if clustering is None or decision.labels is not None:
            return value
        labels = filled(clustering.labels, choice.k, task.points)
        layout = site(task, labels, choice.k)
        return _value(task, layout, assign(task.cost, layout.places, task.points, labels)[1])

    remarks = [clustering.remark] if clustering and clustering.remark else []
    curve = choice.curve_with(value) if task.level.objective == "total" else ((choice.k, value),)
    if dict(curve)[choice.k] != value:
        remarks.append(f"The curve is that of the core's quick plans, which cost less than those of {tier.method}.")
    bound = decision.bound
    if bound is not None:
        # Rounding can put a bound that meets the value a hair beyond it.
        bound = max(bound, value) if task.level.objective == "coverage" else min(bound, value)
    return Solution(
        problem, (tier,), task.level.objective, value, choice.reason, curve, unrefined, bound, tuple(remarks),
        budget.interrupted.is_set(),
    )  # fmt: skip


def _task(problem: Problem, stages: Sequence[Stage]) -> tuple[Ints | None, Task]:
    """The rows that take part, or None for all; and their task, once k fits and the model answers."""
    (level,), (stage,), points = problem.levels, stages, problem.demand.places
    rows = np.flatnonzero(~np.isnan(points.x)) if problem.demand.unplaced else None
    if problem.demand.load is not points.weight:
        points = points.weighted(points.weight, problem.demand.load)
    points = points if rows is None else points.take(rows)
    task = Task(level, Cost(stage.model, points.earth), points)
    check_k(task)
    with task.cost.blamed():
        stage.model.prepare(points, None if level.anywhere else level.sites)
    sample = points.take(slice(3))
    bare = Places.at(sample.x[:2], sample.y[:2], earth=points.earth, level=points.level + 1)
    task.cost.matrix(bare if level.anywhere else task.given.places.take(slice(2)), sample)
    if stage.method:
        check_method(stage.method, points, task.cost)
    return rows, task


def _value(task: Task, layout: Layout, paid: Floats) -> float:
    level, weight = task.level, task.points.weight
    if level.objective == "worst":
        return float(paid.max(initial=0, where=np.isfinite(paid) & (weight > 0)))
    if level.objective == "coverage" and level.limit is not None:
        return float((weight * (paid <= level.limit)).sum())
    return level.rate * task.merit(layout, None, paid).total


def _tier(
    problem: Problem,
    rows: Ints | None,
    task: Task,
    decision: Decision,
    facility: Ints,
    paid: Floats,
    method: str,
) -> Tier:
    size, layout, clustering, limit = (
        len(problem.demand.places),
        decision.layout,
        decision.clustering,
        task.level.limit,
    )
    lost = reasons(task.cost, task.points, np.flatnonzero(facility < 0))
    tier = Tier(
        facilities=_named(task, layout),
        site=layout.site,
        facility=_for_all(facility, rows, size, -1),
        cost=_for_all(np.where(facility < 0, np.nan, paid), rows, size, np.nan),
        cluster=_for_all(clustering.labels if clustering else facility, rows, size, -1),
        unit=task.cost.unit,
        description=task.cost.describe(),
        method=method,
        nearest=decision.labels is None and task.cost.by_distance,
        unserved={
            **problem.demand.unplaced,
            **{why: own if rows is None else rows[own] for why, own in lost.items()},
        },
        covered=None if limit is None else _for_all(paid <= limit, rows, size, False),
    )
    if clustering is None or (dendrogram := clustering.dendrogram) is None:
        return tier
    leaf = np.arange(len(task.points)) if dendrogram.leaf is None else dendrogram.leaf
    return replace(tier, linkage=dendrogram.linkage, leaf=_for_all(leaf, rows, size, -1))


def _named(task: Task, layout: Layout) -> Places:
    level = task.level
    if not level.anywhere:
        return layout.places
    return with_new(level.sites, layout.places, layout.site) if level.sites else replace(layout.places, rows=None)


def _for_all(values: NDArray, rows: Ints | None, size: int, missing: float) -> NDArray:
    if rows is None:
        return values
    whole = np.full(size, missing, values.dtype)
    whole[rows] = values
    return whole
