"""Search on the summary, assign every row, and search again while rows that the summary hid break the plan."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from facilityclust.errors import InfeasibleError
from facilityclust.model.problem import Demand, Level, Problem
from facilityclust.model.solution import Baseline, Solution
from facilityclust.solve import pipeline
from facilityclust.solve.baseline import baselines
from facilityclust.solve.prepare import Stage
from facilityclust.stream.bundle import Bundle
from facilityclust.stream.exact import Exact, on_all_rows
from facilityclust.stream.source import Source
from facilityclust.stream.survey import Survey

ROUNDS, WORST_ROUNDS = 8, 3
"""The most searches: until a limit is met, and to lower the worst case."""
NEAR = 0.9
"""Rows that cost this share of what is allowed join the summary, since a slightly different plan may lose them."""


def solve_streamed(survey: Survey, problem: Problem, stages: Sequence[Stage]) -> Solution:
    """`problem` has the summary as its demand."""
    level, summary = problem.levels[0], survey.summary
    first = plan = pipeline.solve(problem, stages)
    asked, demand, best = level, problem.demand, None
    for turn in range(1, ROUNDS + 1):
        plan = replace(plan, problem=replace(plan.problem, levels=problem.levels), k_reason=first.k_reason)
        frozen = [stage.frozen() for stage in stages]
        exact = on_all_rows(survey.source, plan, frozen)
        if not exact.misses and (best is None or exact.solution.value < best.value):
            best = _finished(survey.source, plan, exact, frozen)
        hidden = level.objective == "worst" and exact.solution.value > 1.001 * plan.value and turn < WORST_ROUNDS
        if plan.interrupted or turn == ROUNDS or (best and not hidden):
            break
        if level.objective == "worst" or level.share_needed == 1:
            summary = _with_dear_rows(summary, exact.assigned, NEAR * min(level.limit or np.inf, exact.solution.value))
            demand = replace(survey.source.read(summary).demand, current=None)
        stricter = _stricter(asked, level, exact) if exact.misses else asked
        try:
            plan, asked = _search(problem, demand, stricter, stages), stricter
        except InfeasibleError:
            if stricter.limit == level.limit:
                break
            # There is no room for a margin, so the rows that joined must do.
            plan, asked = _search(problem, demand, level, stages), level
    if best:
        return replace(best, interrupted=plan.interrupted)
    if plan.interrupted:
        raise KeyboardInterrupt("No plan that meets the constraints had been found yet.")
    cure = "Set facilities.limit to that cost, " * (exact.highest < np.inf) + "facilities.target to that share"
    raise InfeasibleError(
        f"No plan was found that holds for all the rows. The last {exact.breach()} {cure}, or raise k."
    )


def _search(problem: Problem, demand: Demand, level: Level, stages: Sequence[Stage]) -> Solution:
    return pipeline.solve(replace(problem, demand=demand, levels=(level, *problem.levels[1:])), stages)


def _stricter(asked: Level, level: Level, exact: Exact) -> Level:
    """With a margin of somewhat more than the plan just missed by."""
    assert asked.limit is not None and level.limit is not None
    if level.share_needed < 1:
        return replace(asked, target=min(asked.share_needed + 1.5 * (level.share_needed - exact.share) + 1e-5, 1.0))
    over = exact.highest - level.limit
    # Where costs jump, a row that is far beyond the limit says nothing of the margin that others need.
    return replace(asked, limit=asked.limit - 1.5 * over) if over < 0.05 * level.limit else asked


def _with_dear_rows(summary: Bundle, assigned: Bundle, cost: float) -> Bundle:
    """They come with a trace of weight, since the summary holds theirs already."""
    dear = (assigned["cost"] >= cost) | ((assigned["facility"] < 0) & ~np.isnan(assigned["x"]))
    rows = np.flatnonzero(dear & (assigned["weight"] > 0) & ~np.isin(assigned["number"], summary["number"]))
    more, trace = assigned.take(rows), np.full(len(rows), 1e-9 * summary["weight"].mean())
    more = replace(more, figures={name: more[name] for name in summary.figures})
    return Bundle.joined([summary, more.having(weight=trace, load=0 * trace, count=0 * trace)])


def given_streamed(source: Source, plan: Solution, stages: Sequence[Stage]) -> Solution:
    """For facilities that are given: what is said of the limit is said of all the rows."""
    exact = on_all_rows(source, plan, stages)
    remarks = [remark for remark in plan.remarks if "facilities.limit" not in remark]
    remarks += [f"This plan {exact.breach()}"] if exact.misses else []
    return _finished(source, replace(plan, remarks=tuple(remarks)), exact, stages)


def _finished(source: Source, plan: Solution, exact: Exact, stages: Sequence[Stage]) -> Solution:
    """The exact solution, with what only the summary can give put in its terms. A bound would not hold."""
    solution, searched = exact.solution, len(plan.problem.demand.places)
    scale = solution.value / plan.value if plan.value else 1.0
    remark = (
        f"The {solution.problem.demand.rows:,} rows were streamed. The search saw a summary of {searched:,}; "
        "every row was then assigned, and the figures are exact."
    )
    return replace(
        solution,
        bound=None,
        curve=tuple((k, solution.value if value == plan.value else value * scale) for k, value in plan.curve),
        remarks=(*plan.remarks, remark),
        unrefined=lambda: plan.unrefined() * scale,
        runners_up=lambda: [replace(each, exact=False) for each in plan.runners_up()],
        baselines=cache(partial(baselines, plan, stages, partial(_baseline, source, solution, stages))),
    )


def _baseline(source: Source, plan: Solution, stages: Sequence[Stage], name: str, baseline: Solution) -> Baseline:
    current = source.keys.current if name == "today" else None
    exact = on_all_rows(source, baseline, stages, lines=False, current=current)
    own, theirs = _unserved(exact.solution), _unserved(plan)
    alike = plan.objective == "coverage" or bool(np.isclose(own, theirs, 1e-12, 0))
    unlike = f"It leaves a weight of {own:,.7g} unserved, and the plan {theirs:,.7g}, so their values do not compare."
    notes = [*[unlike] * (not alike), *([f"It {exact.breach()}"] if exact.misses else [])]
    return Baseline(exact.solution.value, alike, tuple(notes))


def _unserved(solution: Solution) -> float:
    return float(solution.problem.demand.places.weight[solution.tiers[0].facility < 0].sum())
