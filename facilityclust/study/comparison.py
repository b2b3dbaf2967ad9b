"""Several methods and variants of one scenario, timed alike and set side by side."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.method import Method
from facilityclust.geometry.earth import KM_PER_MILE
from facilityclust.model.changes import changes_between
from facilityclust.model.options import files_of
from facilityclust.model.places import Places
from facilityclust.model.score import Score
from facilityclust.model.solution import Solution
from facilityclust.model.trial import Trial
from facilityclust.registry.hooks import AUTO
from facilityclust.runtime.budget import clock
from facilityclust.runtime.errors import InfeasibleError, InputError
from facilityclust.runtime.parallel import WorkersError, in_turn, worker_count
from facilityclust.scenario.load import ScenarioFile
from facilityclust.study.job import Job
from facilityclust.study.plan import Interrupted, Plan
from facilityclust.write.lines import by_line
from facilityclust.write.tables import in_crs
from facilityclust.write.units import Units

WHERE = "--methods"
ALL = ("all",)
_WEIGHT_DIGITS = 10
"""Unserved weights that agree in so many digits tie, so that the order of a sum decides nothing."""


class _Entry(NamedTuple):
    job: Job | ValueError
    """Or why it could not be read."""
    method: str
    variant: str | None
    files: list[Path]
    """What its cost models will read."""


@dataclass
class Comparison:
    trials: list[Trial] = field(default_factory=list)
    """By variant, the scenario itself first. Within each the best comes first, and failures last."""
    best: Plan | None = None
    """The plan of the first trial that has one."""
    interrupted: bool = False


def compare(
    job: Job,
    methods: Sequence[str],
    variants: Mapping[str, Callable[[], Job]],
    keep: Callable[[Trial, Plan], object] = lambda trial, plan: None,
) -> Comparison:
    """A trial of each method on the job and on each variant, up to a Ctrl-C. `keep` sees every plan.

    No methods means each scenario's own, and under flows all methods means the only one that applies. If no trial
    succeeds, this raises the first failure.
    """
    every = [AUTO] if job.problem.flows else job.registry.names(Method)
    names = every if tuple(methods) == ALL else list(dict.fromkeys(methods))
    for name in names:
        if name != AUTO:
            job.registry.find(Method, name, WHERE)
    comparison = Comparison()
    groups: dict[str | None, list[Trial]] = {}
    try:
        for trial, plan in _outcomes(_entries(job, names, variants), several=len(names) > 1 or bool(variants)):
            bases = groups.get(None, []) if trial.variant else []
            base = next(
                (each for each in bases if each.facilities and (not names or each.method == trial.method)), None
            )
            trials = groups.setdefault(trial.variant, [])
            trials.append(_against(trial, base, plan.solution.problem.demand.crs) if plan and base else trial)
            trials.sort(key=_score)
            if plan:
                keep(trial, plan)
                leader = next(own[0] for own in groups.values() if own[0].value is not None)
                if (leader.variant, leader.method) == (trial.variant, trial.method):
                    comparison.best = plan
                if plan.solution.interrupted:
                    raise KeyboardInterrupt
    except KeyboardInterrupt:
        if comparison.best is None:
            raise
        comparison.interrupted = True
    comparison.trials = [trial for trials in groups.values() for trial in trials]
    if comparison.best is None:
        first = comparison.trials[0]
        raise (InfeasibleError if first.infeasible else InputError)(first.note)
    return comparison


def variant_names(names: Sequence[str], file: ScenarioFile) -> Sequence[str]:
    """These names or, for all, each of the file's variants that is not applied already."""
    if tuple(names) != ALL:
        return names
    if not file.variants:
        raise InputError(
            f"{file.source} has no variants. Add one as [variants.ten-depots], and under it facilities.k = 10."
        )
    return [name for name in file.variants if name not in file.applied]


def _score(trial: Trial) -> Score:
    """Serving more weight, and then more rows, ranks before any value. A failure ranks last."""
    if trial.value is None:
        return Score(violation=math.inf)
    value = -trial.value if trial.objective == "coverage" else trial.value
    return Score(unserved_weight=trial.unserved_weight, unserved_rows=math.ceil(trial.unserved or 0), value=value)


def _unserved_weight(solution: Solution) -> float:
    tier = solution.tiers[0]
    weight = by_line(tier, solution.problem.demand.places.weight)[tier.facility < 0].sum()
    return float(f"{weight:.{_WEIGHT_DIGITS}g}")


def _entries(job: Job, names: Sequence[str], variants: Mapping[str, Callable[[], Job]]) -> Iterator[_Entry]:
    """Each variant is read only when its turn comes."""
    for variant, read in [(None, lambda: job), *variants.items()]:
        try:
            own: Job | ValueError = read()
        except WorkersError:
            raise
        except (InputError, InfeasibleError) as error:
            own = error
        stages = () if isinstance(own, ValueError) else own.stages
        files = [path for stage in stages for path in files_of(stage.model) if path.exists()]
        for name in names or [(job if isinstance(own, ValueError) else own).file.scenario.facilities.method]:
            yield _Entry(own, name, variant, files)


def _outcomes(entries: Iterator[_Entry], several: bool) -> Iterator[tuple[Trial, Plan | None]]:
    """Workers take a trial each. Threads share their cores, so there the trials take turns, and their times compare."""

    def travels(entry: _Entry) -> bool:
        # A streamed plan keeps its rows on this machine's disk, and its passes use the workers anyway.
        return several and worker_count() > 1 and not isinstance(entry.job, ValueError) and not entry.job.survey

    for afar, some in groupby(entries, travels):
        each = partial(in_turn, at_once=worker_count()) if afar else map
        yield from each(_outcome, some)


def _outcome(entry: _Entry) -> tuple[Trial, Plan | None]:
    job, name, variant, files = entry
    for path in files:
        # A file that only a worker lacks is the cluster's fault, and must not pass for the method's.
        path.stat()
    if isinstance(job, ValueError):
        return _failure(name, variant, job), None
    try:
        return _trial(job.with_method(name, WHERE), name, variant)
    except WorkersError:
        raise
    except (InputError, InfeasibleError) as error:
        return _failure(name, variant, error), None
    except MemoryError:
        cause = InputError(f"The method '{name}' ran out of memory. Leave it out of {WHERE}.")
        return _failure(name, variant, cause), None


def _failure(name: str, variant: str | None, error: Exception) -> Trial:
    return Trial(name, variant, note=str(error), infeasible=isinstance(error, InfeasibleError))


def _trial(job: Job, name: str, variant: str | None) -> tuple[Trial, Plan]:
    started = clock()
    try:
        plan = job.solve(time.perf_counter())
    except Interrupted as stop:
        plan = stop.plan
    seconds = clock() - started
    summary = plan.summary
    before = plan.solution.unrefined()
    trial = Trial(
        name,
        variant,
        k=plan.k,
        value=plan.value,
        value_before_refinement=None if math.isnan(before) else before,
        seconds=round(seconds, 3),
        note=" ".join(summary["remarks"]) or None,
        facilities=tuple(tier.facilities.take(slice(tier.k)) for tier in plan.solution.tiers),
        notices=tuple(summary["notices"]),
        unserved=summary["unserved"],
        unserved_weight=_unserved_weight(plan.solution),
        objective=summary["objective"],
        unit=summary["unit"],
        covered_share=summary["covered_share"],
        distance_unit=Units.of(summary).distance,
    )
    return trial, plan


def _against(trial: Trial, base: Trial, crs: str) -> Trial:
    """The trial with what it changes at each level. A line has the new position, or that of a facility that closed."""
    lines = []
    nowhere = Places.at(np.zeros(0), 0.0)
    for level, (before, after) in enumerate(zip_longest(base.facilities, trial.facilities, fillvalue=nowhere), 1):
        for change in changes_between(before, after):
            if change.after is None:
                one = before.take(np.array([change.before]))
            else:
                one = after.take(np.array([change.after]))
            # As bare positions, since the two plans may have been read in different CRSs.
            x, y = in_crs(Places.at(one.x, one.y, earth=one.earth and crs != "planar"), crs)
            distance = change.distance
            if distance is not None and one.earth and base.distance_unit == "mi":
                distance /= KM_PER_MILE
            lines.append(
                {
                    "level": level,
                    "change": change.kind,
                    "id": None if change.after is None else after.ids[change.after],
                    "was": None if change.before is None else before.ids[change.before],
                    "x": float(x[0]),
                    "y": float(y[0]),
                    "distance": distance,
                }
            )
    counts = Counter(line["change"] for line in lines)
    return replace(trial, changes=tuple(lines), opened=counts["opened"], closed=counts["closed"], moved=counts["moved"])
