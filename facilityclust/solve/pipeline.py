"""Solve a problem: decide the facilities, then assign every row and compute every figure from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution
from facilityclust.progress import doing
from facilityclust.search.budget import Budget
from facilityclust.solve.assign import assign
from facilityclust.solve.capacity import decide_within_loads
from facilityclust.solve.capacity.room import allowed_counts
from facilityclust.solve.cluster import check_method, filled
from facilityclust.solve.fewer import fewer
from facilityclust.solve.ground import grounded
from facilityclust.solve.interrupt import interruptible
from facilityclust.solve.limits import check_k
from facilityclust.solve.method import Method
from facilityclust.solve.periods import decide_over_periods
from facilityclust.solve.relocate import site
from facilityclust.solve.summary import summarise
from facilityclust.solve.task import Layout, Lines, Task
from facilityclust.solve.tier import tier_of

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
    _, task = _task(problem, stages)
    if task.level.loaded:
        allowed_counts(task)


def solve(problem: Problem, stages: Sequence[Stage]) -> Solution:
    """The plan for a problem, with a stage for each of its levels."""
    (stage,), (rows, task) = stages, _task(problem, stages)
    timed = problem.time_limit is not None
    budget = Budget(problem.time_limit or problem.effort * WORK, timed, effort=problem.effort)
    with interruptible(budget.interrupted):
        decider = decide_within_loads if task.level.loaded else decide_over_periods
        decision = decider(task, stage.method, budget, rng := np.random.default_rng(problem.seed))
    doing(f"Assigning {len(task.points):,} rows")
    lines = decision.lines or _lines(task, decision.layout, decision.labels)
    if budget.interrupted.is_set() and _misses_target(task, lines):
        raise KeyboardInterrupt("No plan that meets the constraints had been found yet.")
    value, choice, clustering = _value(task, decision.layout, lines), decision.choice, decision.clustering
    tier = tier_of(problem, rows, task, decision, lines, stage.method.name if stage.method else "auto")

    def unrefined() -> float:
        if clustering is None or not task.level.refine:
            return value
        if task.level.loaded:
            level = replace(task.level, refine=False, k_min=choice.k, k_max=choice.k)
            return solve(replace(problem, levels=(level,)), stages).value
        labels = filled(clustering.labels, choice.k, task.points)
        layout = site(task, labels, choice.k)
        return _value(task, layout, _lines(task, layout, labels))

    remarks = [clustering.remark] if clustering and clustering.remark else []
    curve = choice.curve_with(value) if task.level.objective == "total" else ((choice.k, value),)
    if dict(curve)[choice.k] != value:
        remarks.append(f"The curve is that of the core's quick plans, which cost less than those of {tier.method}.")
    level, shares = task.level, dict[int, float]()
    if level.limit is not None and level.k_min != level.k_max and not (level.priced or level.loaded):
        others = [] if budget.interrupted.is_set() else fewer(task, decision.layout, budget, rng)
        curve, shares = _curve(task, decision.layout, lines, others)
    bound = decision.bound
    if bound is not None:
        # Rounding can put a bound that meets the value a hair beyond it.
        bound = max(bound, value) if task.level.objective == "coverage" else min(bound, value)
    return Solution(
        problem, (tier,), task.level.objective, value, choice.reason, curve, unrefined, bound, tuple(remarks),
        budget.interrupted.is_set(), shares=shares,
    )  # fmt: skip


def _task(problem: Problem, stages: Sequence[Stage]) -> tuple[Ints | None, Task]:
    """The rows that take part, or None for all; and their task, once k fits and the model answers."""
    (level,), (stage,), points = problem.levels, stages, problem.demand.places
    rows = np.flatnonzero(~np.isnan(points.x)) if problem.demand.unplaced else None
    periods = problem.demand.periods if len(problem.demand.periods) > 1 else ()
    if periods or problem.demand.load is not points.weight:
        # The value is the mean over the periods, while loads count in full within each.
        points = points.weighted(points.weight / max(len(periods), 1), problem.demand.load)
    if points.period is not None and not periods:
        points = replace(points, period=None)
    points = points if rows is None else points.take(rows)
    task = Task(level, Cost(stage.model, points.earth), points, periods)
    check_k(task)
    with task.cost.blamed():
        stage.model.prepare(points, None if level.anywhere else level.sites)
    sample = points.take(slice(3))
    bare = Places.at(sample.x[:2], sample.y[:2], earth=points.earth, level=points.level + 1)
    task.cost.matrix(bare if level.anywhere else task.given.places.take(slice(2)), sample)
    if stage.method:
        check_method(stage.method, points, task.cost)
    return rows, grounded(task)


def _curve(
    task: Task, layout: Layout, lines: Lines, others: Iterable[Layout]
) -> tuple[tuple[tuple[int, float], ...], dict[int, float]]:
    """The value, and the covered share of the worst period, of the plan and of those with fewer facilities."""
    few = task.on(summarise(task.points, 100_000 if task.cost.norm else 10_000, real=True).points)
    plans = chain([(task, layout, lines)], ((few, each, _lines(few, each, None)) for each in others))
    found = sorted(
        (len(each), _value(on, each, own), float(np.nanmin(on.covered_shares(own.cost)))) for on, each, own in plans
    )
    return tuple((k, value) for k, value, _ in found), {k: share for k, _, share in found}


def _misses_target(task: Task, lines: Lines) -> bool:
    weight = task.points.weight[lines.row] * lines.share
    period = None if task.points.period is None else task.points.period[lines.row]
    return task.cover is not None and task.cover.excess(lines.cost, weight, period) > 0


def _lines(task: Task, layout: Layout, labels: Ints | None) -> Lines:
    facility, paid = assign(task.cost, layout.places, task.points, labels)
    return Lines(np.arange(len(paid)), facility, np.ones(len(paid)), paid)


def _value(task: Task, layout: Layout, lines: Lines) -> float:
    level, paid, served = task.level, lines.cost, lines.facility >= 0
    weight = task.points.weight[lines.row] * lines.share
    if level.objective == "worst":
        return float(paid.max(initial=0, where=served & (weight > 0)))
    if level.objective == "coverage" and level.limit is not None:
        return float((weight * (paid <= level.limit)).sum())
    return level.rate * float((weight * np.where(served, paid, 0)).sum() + task.prices(layout).sum())
