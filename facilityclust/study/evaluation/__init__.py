"""What given facilities cost under a scenario: those of a stored plan, or of a file."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from facilityclust.model.land import Land
from facilityclust.model.listing import some_of
from facilityclust.model.problem import Level, Problem
from facilityclust.model.solution import Solution
from facilityclust.read.chain import chained, with_direct_lanes, without_direct_lanes
from facilityclust.read.geometry.crs import crs_named
from facilityclust.read.stored.level import Placed, placed
from facilityclust.read.stored.parts import ASSIGNMENTS, FACILITIES, LINKS
from facilityclust.read.stored.plan import Stored, open_plan, plan_in_memory
from facilityclust.read.stored.schedule import with_schedule
from facilityclust.read.stored.sites import read_facilities
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import keeping
from facilityclust.solve.baseline import baselines
from facilityclust.stream.solve import given_streamed
from facilityclust.study.evaluation.assignment import AFRESH as AFRESH
from facilityclust.study.evaluation.assignment import KEPT as KEPT
from facilityclust.study.evaluation.assignment import Assigner
from facilityclust.study.evaluation.relays import with_given_relays, with_roles
from facilityclust.study.job import Job
from facilityclust.study.limits import with_sites_noted
from facilityclust.study.plan import Plan
from facilityclust.write.draft import restore

if TYPE_CHECKING:
    from pandas import DataFrame


def evaluate_job(
    job: Job,
    plan: "Path | Plan | DataFrame | Stored",
    started: float,
    reading: Mapping[str, Any] = MappingProxyType({}),
) -> Plan:
    """The plan in which just these facilities serve the job's demand. `reading` has a file's keys, such as crs."""
    with keeping(job.notices) as notices:
        stored = as_stored(plan, reading)
        problem, facilities, remarks, unchanged = with_given(job, stored)
        file, problem = with_sites_noted(job.file, problem, job.stages, facilities)
    job = replace(job, file=file, notices=tuple(notices))
    return job.plan_of(partial(_solution, Assigner(job, problem, facilities, stored, unchanged), remarks), started)


def as_stored(plan: "Path | Plan | DataFrame | Stored", reading: Mapping[str, Any]) -> Stored:
    if isinstance(plan, Plan):
        made = plan
        tables = {FACILITIES: lambda: made.facilities, ASSIGNMENTS: lambda: made.assignments}
        return plan_in_memory(made.summary, {**tables, LINKS: lambda: made.links})
    return plan if isinstance(plan, Stored) else stored_plan(plan, reading)


def _solution(assigner: Assigner, remarks: list[str]) -> Solution:
    job = assigner.job
    solution, how = assigner.solve()
    stages = [stage.frozen() for stage in job.stages]
    solution = replace(solution, baselines=cache(partial(baselines, solution, stages)))
    solution = given_streamed(job.survey.source, solution, stages) if job.survey else solution
    return replace(solution, remarks=(*how, *remarks, *solution.remarks))


def stored_plan(origin: "Path | DataFrame", reading: Mapping[str, Any]) -> Stored:
    """With its files put back first, if a run was killed while it replaced them."""
    if isinstance(origin, Path):
        restore(origin if origin.is_dir() else origin.parent)
    return open_plan(origin, reading)


def with_given(job: Job, stored: Stored) -> tuple[Problem, list[Ints | None], list[str], bool]:
    """The problem with the facilities among its sites, which of those they are, remarks, and if they are as stored."""
    problem, source = job.problem, stored.table.source
    crs = crs_named(problem.demand.crs, "demand.crs")
    given, remarks, unchanged = read_facilities(stored, crs, [level.named_sites for level in problem.levels])
    if (highest := max(given)) > len(problem.levels):
        raise InputError(
            f"{source} has facilities at level {highest}, but the levels of {job.file.source} end at "
            f"{len(problem.levels)}. Add [[hubs]] to the scenario, or remove those facilities."
        )
    scenario = job.file.scenario
    levels, facilities = [without_direct_lanes(level) for level in problem.levels], list[Ints | None]()
    is_relay = relays = None
    if 1 in given:
        given[1], is_relay, said = with_roles(levels[0], given[1], stored)
        remarks += said
    for index, (section, keys) in enumerate(scenario.levels().items()):
        if levels[index].supply:
            # The plants are all open, so they are the scenario's, whichever the plan had.
            facilities.append(np.arange(len(levels[index].sites or ())))
            continue
        if index + 1 not in given:
            remarks.append(f"{source} has no facilities at level {index + 1}, so the search placed those of {section}.")
            facilities.append(None)
            continue
        level = asked = levels[index].on_named_sites()
        if level.below and (under := facilities[-1]) is not None and (below := levels[index - 1].sites):
            level = replace(level, sites=replace(below.take(under), level=index + 1))
        found = placed(
            level,
            given[index + 1],
            stored,
            index,
            section,
            keys,
            job.stages[index].model,
            problem.demand.places.products,
        )
        if is_relay is not None and not index:
            relays = found.sites[is_relay]
            found = found._replace(sites=found.sites[~is_relay])
        if scenario.horizon:
            found = found._replace(
                level=with_schedule(found.level, found.sites, given[index + 1].places, problem.demand.periods)
            )
        remarks += [*found.remarks, *_departures(section, replace(asked, sites=level.sites), found)]
        levels[index] = found.level
        facilities.append(found.sites)
    levels = list(chained(levels, scenario, problem.demand))
    if relays is not None:
        levels[0] = with_given_relays(levels[0], relays)
    if scenario.supply and scenario.supply.direct:
        levels[0] = with_direct_lanes(levels[0], levels[-1])
        facilities[0] = None if facilities[0] is None else np.append(facilities[0], levels[0].direct_sites)
    return (
        replace(problem, levels=tuple(levels), inputs=(*problem.inputs, *stored.inputs)),
        facilities,
        remarks,
        unchanged,
    )


def _departures(section: str, asked: Level, found: Placed) -> Iterator[str]:
    """Where the facilities are not what the scenario would have let the search open."""
    assert found.level.sites is not None
    places, k, listed = found.level.sites.take(found.sites), len(found.sites), found.sites < len(asked.sites or ())
    counts = [k] if found.level.schedule is None else found.level.schedule[found.sites].sum(axis=0).tolist()
    if off := [count for count in counts if not asked.k_min <= count <= (asked.k_max or count)]:
        when = "" if found.level.schedule is None else " in some period"
        yield f"The number of facilities given is {off[0]:,}{when}, so {section}.k does not hold."
    if not asked.anywhere and not listed.all():
        allowed = "a facility of the level below" if asked.below else f"one of {section}.sites"
        yield f"Not on {allowed}: {some_of(places, np.flatnonzero(~listed))}."
    if isinstance(asked.land, Land) and (outside := ~listed & ~asked.land.admits(places.x, places.y)).any():
        yield f"Outside {section}.within: {some_of(places, np.flatnonzero(outside))}."
    staying = found.sites if found.level.schedule is None else found.sites[found.level.schedule[found.sites, -1]]
    if asked.sites and len(gone := np.setdiff1d(np.arange(asked.existing), staying)) > asked.max_closures:
        yield (
            f"This plan breaks {section}.max_closures = {asked.max_closures:,}: it closes or moves "
            f"{some_of(asked.sites, gone)}."
        )
