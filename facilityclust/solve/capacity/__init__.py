"""Facilities with a capacity, or a least load. The plan that ignores them is the start, and often a bound."""

from dataclasses import replace

import numpy as np

from facilityclust.arrays import sums_by
from facilityclust.errors import InfeasibleError
from facilityclust.search.budget import WORK_PER_SECOND, Budget
from facilityclust.solve.assign import assign
from facilityclust.solve.capacity.allocate import Allocation, allocate, loads_of
from facilityclust.solve.capacity.goals import Goals, Outcome
from facilityclust.solve.capacity.grow import grown, roomy
from facilityclust.solve.capacity.pack import resited
from facilityclust.solve.capacity.room import allowed_counts, rounded
from facilityclust.solve.choose.groups import HIGHEST, Choice
from facilityclust.solve.decide import Decision, decide
from facilityclust.solve.limits import most_facilities
from facilityclust.solve.method import Method
from facilityclust.solve.task import Layout, Lines, Task


def decide_within_loads(task: Task, method: Method | None, budget: Budget, rng: np.random.Generator) -> Decision:
    """As `decide`, with no facility over its capacity or under the least load."""
    level, (fewest, most, load) = task.level, allowed_counts(task)
    k_is_open, by_data = level.k_min != level.k_max, not level.priced and level.limit is None
    ks = fewest, max(most_facilities(task, most, shared=True), fewest)
    # Several facilities on one place are of use only for their room, so the plan without loads may have fewer.
    some = most_facilities(task, fewest)
    highest = min(most, max(HIGHEST, 2 * some)) if most and by_data and level.k_max is None else most
    relaxed = replace(level, k_min=some, k_max=some if some < fewest else highest, target=level.share_needed or None)
    free = replace(task, level=relaxed)
    first = decide(
        free, method, budget.part(min(0.15, 1e9 / (budget.size * (WORK_PER_SECOND if budget.timed else 1)))), rng
    )
    if some == fewest and _fits(task, first):
        again = decide(free, method, budget.part(0.7), rng)
        if _fits(task, again):
            return _explained(again, again.choice, level.k_min, fewest, k_is_open)
    goals, layout = Goals(task, rng, method is None and level.refine), first.layout
    counts = ks if level.priced and k_is_open else (max(len(layout), fewest),) * 2
    layout = roomy(task, layout, load, counts[1])
    if len(layout) < fewest:
        layout = grown(
            task, allocate(task, layout, goals.terms(layout), budget, rng, split=True), fewest - len(layout), rng
        )
    outcome = None
    if first.labels is not None and np.array_equal(layout.site, first.layout.site):
        terms = goals.terms(layout)
        kept = allocate(task, layout, terms, budget, rng, split=level.split, home=first.labels)
        outcome = None if goals.shortfall(kept) else Outcome(resited(task, kept, terms), None, 0.0)
    if outcome is None and k_is_open and not level.priced:
        layout = _fewest(goals, layout, ks[1], budget.part(0.6 if level.limit is not None else 0.1)).allocation.layout
        counts = (len(layout),) * 2
    same = counts[0] < counts[1] or len(layout) == len(first.layout)
    bound = first.bound if same else None
    outcome = outcome or goals.best(layout, counts, budget, bound)
    if outcome.shortfall and counts[0] < counts[1] and not budget.interrupted.is_set():
        outcome = _fewest(goals, outcome.allocation.layout, ks[1], _afresh(budget))
    if outcome.shortfall:
        if budget.interrupted.is_set():
            raise KeyboardInterrupt
        raise _refusal(goals, outcome.allocation, _afresh(budget))
    allocation, k = outcome.allocation, len(outcome.allocation.layout)
    bounds = [each for each in (bound, outcome.bound) if each is not None]
    if level.objective == "coverage" and bounds:
        bounds.append(_most_carried(task, k))
    reason = first.choice.reason if level.priced or k == len(first.layout) else _MORE
    decision = replace(
        first, layout=allocation.layout, labels=None, lines=_named(task, allocation),
        bound=(min if level.objective == "coverage" else max)(bounds, default=None),
    )  # fmt: skip
    if level.limit is not None and k_is_open and not level.priced and k > fewest and k > len(first.layout):
        reason = "These are the fewest facilities found that meet both the limit and the capacity."
    return _explained(decision, Choice(k, reason, {}), level.k_min, fewest, k_is_open)


_MORE = "These are the fewest facilities found that the rows fit into."


def _explained(decision: Decision, choice: Choice, asked: int, needed: int, k_is_open: bool) -> Decision:
    if not k_is_open:
        choice = replace(choice, reason="k was given.")
    elif choice.k == needed > asked:
        choice = replace(choice, reason="No fewer facilities have the capacity for the load.")
    return replace(decision, choice=choice)


def _afresh(budget: Budget) -> Budget:
    """A little more work, for a search that has spent its own and has no plan to show."""
    return Budget(2e9, interrupted=budget.interrupted)


def _fits(task: Task, decision: Decision) -> bool:
    facility, paid = assign(task.cost, decision.layout.places, task.points, decision.labels)
    if task.level.objective == "coverage" and task.level.limit is not None:
        facility = np.where(paid <= task.level.limit, facility, -1)
    carried = sums_by(facility + 1, task.points.loads, len(decision.layout) + 1)[1:]
    return not loads_of(task, decision.layout).misfit(carried).any()


def _fewest(goals: Goals, layout: Layout, most: int, budget: Budget) -> Outcome:
    """Add facilities until every rule is kept, in growing steps; then halve the last step."""
    task, step = goals.task, 1

    def tried(start: Layout) -> Outcome:
        return goals.feasible(start, (len(start),) * 2, budget.part(0.3))

    failed = found = tried(layout)
    while found.shortfall and len(found.allocation.layout) < most and not budget.interrupted.is_set():
        failed, k = found, len(found.allocation.layout)
        found, step = tried(grown(task, failed.allocation, min(step + k // 20, most - k), goals.rng)), 2 * step
    while not found.shortfall and (gap := len(found.allocation.layout) - len(failed.allocation.layout)) > 1:
        between = tried(grown(task, failed.allocation, gap // 2, goals.rng))
        failed, found = (between, found) if between.shortfall else (failed, between)
    return found


def _refusal(goals: Goals, nearest: Allocation, budget: Budget) -> InfeasibleError:
    """Names the rules, the rows that do not fit, and a k or capacity of a plan that was really found."""
    task, level, k = goals.task, goals.level, len(nearest.layout)
    row, facility, share, _ = nearest.lines
    rules = ["the capacity"] * bool(np.isfinite(task.level.rooms(k)).any()) + ["facilities.min_load"] * bool(
        level.min_load
    )
    rules += [f"facilities.limit = {level.limit:g}"] * (level.limit is not None) if level.limit is not None else []
    said = f"No plan with k = {k:,} was found that keeps to {' and '.join(rules)}."
    if len(left := np.unique(row[nearest.crowded])):
        ids = ", ".join(map(task.points.describe, left[:3]))
        said += f" In the nearest, a load of {(share * task.points.loads[row])[nearest.crowded].sum():,.7g} does not fit: {ids}"
        said += f" and {len(left) - 3:,} more rows." if len(left) > 3 else "."
    elif (
        over := loads_of(task, nearest.layout).misfit(sums_by(facility + 1, share * task.points.loads[row], k + 1)[1:])
    ).any():
        said += f" In the nearest, a load of {abs(over).sum():,.7g} does not fit."
    cures = []
    most = most_facilities(task, 4 * k + 10, shared=True)
    if not level.min_load and k < most and not (more := _fewest(goals, nearest.layout, most, budget)).shortfall:
        cures.append(f"set k to {len(more.allocation.layout):,}")
    cheapest, paid = assign(task.cost, nearest.layout.places, task.points)
    facility = np.where(nearest.crowded, cheapest[row], facility)
    carried = sums_by(facility + 1, share * task.points.loads[row], k + 1)[1:]
    if (carried > level.capacities(nearest.layout.site)).any() and task.points.weight @ (
        paid > goals.limit
    ) <= goals.spare:
        cures.append(f"raise each capacity to {rounded(carried.max())}")
    if carried.min() < level.min_load:
        cures.append(f"lower min_load to {rounded(carried.min(), up=False)}")
    cures += ["set facilities.split = true"] * (not level.split and not cures and level.limit is None)
    cure = ", or ".join(cures or ["raise the limit or the capacity"])
    return InfeasibleError(f"{said} {cure[0].upper()}{cure[1:]}.")


def _most_carried(task: Task, k: int) -> float:
    """The most weight that k facilities have the room for."""
    weight, load = task.points.weight, task.points.loads
    order = np.argsort(load / np.maximum(weight, 1e-300))
    free = weight[load == 0].sum()
    order = order[load[order] > 0]
    return float(
        free
        + np.interp(task.level.rooms(k).sum(), np.append(0, load[order].cumsum()), np.append(0, weight[order].cumsum()))
    )


def _named(task: Task, allocation: Allocation) -> Lines:
    """The lines, where a row beyond the limit of every facility names its cheapest all the same."""
    row, facility, share, cost = allocation.lines
    if task.level.objective == "coverage" and len(far := np.flatnonzero((facility < 0) & ~allocation.crowded)):
        facility, cost = facility.copy(), cost.copy()
        facility[far], cost[far] = assign(task.cost, allocation.layout.places, task.points.take(row[far]))
    return Lines(row, facility, share, cost)
