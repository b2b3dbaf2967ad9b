"""The plan for streamed demand: the best that row generation finds, with its figures on all the rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from facilityclust.model.problem import Problem
from facilityclust.model.solution import Baseline, Solution
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.runtime.interrupt import interrupted_without_plan
from facilityclust.solve import pipeline
from facilityclust.solve.baseline import baselines
from facilityclust.solve.prepare import LevelPlugins
from facilityclust.stream.evaluation import evaluate_all_rows
from facilityclust.stream.refusal import measured_refusal, reason_for_k, refusal_after_last_round, summary_refusal
from facilityclust.stream.row_generation import Round, StreamedSearch, counted_facilities
from facilityclust.stream.source import DemandSource
from facilityclust.stream.survey import DemandSurvey

_WEIGHT_TOLERANCE = 1e-12
"""Sums of the same weights, taken in another order, differ by less than this share."""


def solve_streamed(survey: DemandSurvey, problem: Problem, level_plugins: Sequence[LevelPlugins]) -> Solution:
    """`problem` has the summary as its demand."""
    first = _first_search(survey.source, problem, level_plugins)
    best: Round | None = None
    interrupted = False
    try:
        for latest in StreamedSearch(survey, problem, level_plugins).rounds(first):
            interrupted = latest.plan.interrupted
            if not latest.evaluation.violates_limit and (best is None or _sort_key(latest) < _sort_key(best)):
                best = latest
    except InfeasibleError as error:
        if best is None:
            raise summary_refusal(error, survey.source, problem.levels[0]) from None
    except KeyboardInterrupt:
        if best is None:
            raise
        interrupted = True
    if best is None and interrupted:
        raise interrupted_without_plan()
    if best is None:
        raise refusal_after_last_round(latest.evaluation)
    k_reason = reason_for_k(first, best.plan, survey.source)
    return replace(_finished(survey.source, best), k_reason=k_reason, interrupted=interrupted)


def given_streamed(source: DemandSource, plan: Solution, level_plugins: Sequence[LevelPlugins]) -> Solution:
    """For facilities that are given: what is said of the limit is said of all the rows."""
    evaluation = evaluate_all_rows(source, plan, level_plugins)
    others = tuple(each for each in plan.violations if each.level or each.rule not in ("limit", "target"))
    remarks = list(plan.remarks)
    if evaluation.violates_limit:
        remarks.append(f"This plan {evaluation.describe_violation()}")
    return _finished(source, Round(replace(plan, remarks=tuple(remarks), violations=others), evaluation, level_plugins))


def _first_search(source: DemandSource, problem: Problem, level_plugins: Sequence[LevelPlugins]) -> Solution:
    level = problem.levels[0]
    try:
        return pipeline.solve(problem, level_plugins)
    except InfeasibleError as error:
        measured = None
        if "limit" in error.rules and level.limit is not None:
            measured = measured_refusal(source, problem, level_plugins)
        raise measured or summary_refusal(error, source, level) from None


def _sort_key(feasible: Round) -> tuple[int, float]:
    """The lower is the better."""
    solution = feasible.evaluation.solution
    cost = -solution.value if solution.objective == "coverage" else solution.value
    return counted_facilities(solution), cost


def _finished(source: DemandSource, chosen: Round) -> Solution:
    """The solution on all the rows. The bound, and the curve's other plans, hold only for the summary."""
    plan = chosen.plan
    solution = chosen.evaluation.solution
    scale = solution.value / plan.value if plan.value else 1.0
    k = len(plan.tiers[0].facilities)
    shares = {k: chosen.evaluation.covered_share} if plan.shares else {}
    remark = (
        f"The {solution.problem.demand.rows:,} rows were streamed. The search saw a summary of "
        f"{len(plan.problem.demand.places):,}; every row was then assigned, and the figures are exact."
    )
    baseline_on_all_rows = partial(_baseline, source, solution, chosen.level_plugins)
    return replace(
        solution,
        bound=None,
        curve=((k, solution.value),),
        shares=shares,
        remarks=(*plan.remarks, remark),
        unrefined=lambda: plan.unrefined() * scale,
        runners_up=lambda: [replace(each, exact=False) for each in plan.runners_up()],
        baselines=cache(partial(baselines, plan, chosen.level_plugins, baseline_on_all_rows)),
    )


def _baseline(
    source: DemandSource, plan: Solution, level_plugins: Sequence[LevelPlugins], name: str, baseline: Solution
) -> Baseline:
    """The summary's `baseline`, evaluated on all the rows and set beside the `plan`."""
    current = source.keys.current if name == "today" else None
    evaluation = evaluate_all_rows(source, baseline, level_plugins, keep_lines=False, current=current)
    unserved = _unserved_weight(evaluation.solution)
    unserved_in_plan = _unserved_weight(plan)
    serves_alike = bool(np.isclose(unserved, unserved_in_plan, rtol=_WEIGHT_TOLERANCE, atol=0))
    comparable = serves_alike or plan.objective == "coverage"
    notes = []
    if not comparable:
        notes.append(
            f"It leaves a weight of {unserved:,.7g} unserved, and the plan {unserved_in_plan:,.7g}, so their values "
            "do not compare."
        )
    if evaluation.violates_limit:
        notes.append(f"It {evaluation.describe_violation()}")
    return Baseline(evaluation.solution.value, comparable, tuple(notes))


def _unserved_weight(solution: Solution) -> float:
    return float(solution.problem.demand.places.weight[solution.tiers[0].facility < 0].sum())
