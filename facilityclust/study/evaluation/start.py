"""A search that starts from given facilities."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from facilityclust.model.places import Places
from facilityclust.model.solution import Solution
from facilityclust.read.geometry.crs import crs_named
from facilityclust.read.stored.plan import Stored
from facilityclust.read.stored.sites import read_facilities
from facilityclust.runtime.errors import InfeasibleError, InputError
from facilityclust.runtime.progress import hushed
from facilityclust.solve.given import solve_given
from facilityclust.study.evaluation import as_stored, with_given
from facilityclust.study.evaluation.assignment import Assigner
from facilityclust.study.job import Job
from facilityclust.study.plan import Plan

if TYPE_CHECKING:
    from pandas import DataFrame

WARM_EFFORT = 0.1
"""Unless the scenario says how long to search. A start is mostly near the answer, and someone is waiting."""
FULL_EFFORT_ROWS = 1000
"""With up to this many rows a full search is quick too."""


def solve_from(job: Job, plan: "Path | Plan | DataFrame | Stored", started: float) -> Plan:
    """The job's plan, searched for from these facilities."""
    if job.survey or job.problem.flows:
        other = "[flows]" if job.problem.flows else "demand that is streamed"
        raise InputError(f"{job.file.source}: a plan to start from cannot be combined with {other}. Remove it.")
    stored = as_stored(plan, {})
    with hushed():
        start = _as_plan(job, stored) or _as_places(job, stored)
    return _with_warm_effort(job).solve(started, start)


def _with_warm_effort(job: Job) -> Job:
    scenario = job.file.scenario
    keys = scenario.facilities
    if "effort" in keys.model_fields_set or keys.time_limit or job.problem.demand.rows <= FULL_EFFORT_ROWS:
        return job
    scenario = scenario.model_copy(update={"facilities": keys.model_copy(update={"effort": WARM_EFFORT})})
    return replace(job, file=replace(job.file, scenario=scenario), problem=replace(job.problem, effort=WARM_EFFORT))


def _as_places(job: Job, stored: Stored) -> list[Places | None]:
    levels = job.problem.levels
    crs = crs_named(job.problem.demand.crs, "demand.crs")
    given = read_facilities(stored, crs, [level.named_sites for level in levels])[0]
    return [given[number].places if number in given else None for number in range(1, len(levels) + 1)]


def _as_plan(job: Job, stored: Stored) -> Solution | None:
    """With the rows assigned whatever their loads, if those no longer fit. None if `evaluate` would refuse it."""
    try:
        problem, facilities, _, unchanged = with_given(job, stored)
    except InputError:
        return None
    # Each model is prepared once in its life, and that is left to the search.
    with suppress(InfeasibleError, InputError):
        return Assigner(job.with_copied_models(), problem, facilities, stored, unchanged).solve()[0]
    roomy = tuple(level.without_loads() for level in problem.levels)
    with suppress(InfeasibleError, InputError):
        return solve_given(replace(problem, levels=roomy), job.with_copied_models().stages, facilities)
    return None
