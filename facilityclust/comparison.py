"""Several methods and variants of one scenario, timed alike and set side by side."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest

import numpy as np

from facilityclust.errors import InfeasibleError, InputError
from facilityclust.hooks import AUTO
from facilityclust.job import Job
from facilityclust.model.changes import changes_between
from facilityclust.model.places import Places
from facilityclust.model.trial import Trial
from facilityclust.plan import Interrupted, Plan
from facilityclust.search.budget import clock
from facilityclust.solve.method import Method
from facilityclust.write.tables import in_crs

WHERE = "--methods"
ALL = ("all",)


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

    No methods means each scenario's own. If no trial succeeds, this raises the first failure.
    """
    names = job.registry.names(Method) if tuple(methods) == ALL else list(dict.fromkeys(methods))
    for name in names:
        if name != AUTO:
            job.registry.find(Method, name, WHERE)
    comparison, bases = Comparison(), list[Trial]()
    for variant, read in [(None, lambda: job), *variants.items()]:
        trials, shown = list[Trial](), comparison.best
        try:
            own = read()
            for trial, plan in _trials(own, names or [own.file.scenario.facilities.method], variant):
                base = next(
                    (each for each in bases if each.facilities and (not names or each.method == trial.method)), None
                )
                trials.append(_against(trial, base, own.problem.demand.crs) if plan and base else trial)
                trials.sort(key=_rank)
                if plan:
                    keep(trial, plan)
                    comparison.best = plan if shown is None and trials[0].method == trial.method else comparison.best
                    if plan.solution.interrupted:
                        raise KeyboardInterrupt
        except (InputError, InfeasibleError) as error:
            if trials:
                raise
            trials = [_failure(name, variant, error) for name in names or [job.file.scenario.facilities.method]]
        except KeyboardInterrupt:
            if comparison.best is None:
                raise
            comparison.interrupted = True
        comparison.trials += trials
        bases = bases or trials
        if comparison.interrupted:
            break
    if comparison.best is None:
        first = comparison.trials[0]
        raise (InfeasibleError if first.infeasible else InputError)(first.note)
    return comparison


def _rank(trial: Trial) -> tuple[float, float]:
    """Serving more rows ranks before any value."""
    if trial.value is None:
        return math.inf, 0.0
    return trial.unserved or 0, -trial.value if trial.objective == "coverage" else trial.value


def _trials(job: Job, names: Sequence[str], variant: str | None) -> Iterator[tuple[Trial, Plan | None]]:
    failed = partial(_failure, variant=variant)
    for name in names:
        try:
            outcome: tuple[Trial, Plan | None] = _trial(job.with_method(name, WHERE), name, variant)
        except (InputError, InfeasibleError) as error:
            outcome = failed(name, error=error), None
        except MemoryError:
            cause = InputError(f"The method '{name}' ran out of memory. Leave it out of {WHERE}.")
            outcome = failed(name, error=cause), None
        yield outcome


def _failure(name: str, variant: str | None, error: Exception) -> Trial:
    return Trial(name, variant, note=str(error), infeasible=isinstance(error, InfeasibleError))


def _trial(job: Job, name: str, variant: str | None) -> tuple[Trial, Plan]:
    started = clock()
    try:
        plan = job.solve(time.perf_counter())
    except Interrupted as stop:
        plan = stop.plan
    seconds, summary = clock() - started, plan.summary
    before = plan.solution.unrefined()
    trial = Trial(
        name,
        variant,
        k=plan.k,
        value=plan.value,
        value_before_refinement=None if math.isnan(before) else before,
        seconds=round(seconds, 3),
        note=" ".join(summary["remarks"]) or None,
        facilities=tuple(tier.facilities for tier in plan.solution.tiers),
        **{key: summary[key] for key in ("unserved", "objective", "unit", "covered_share")},
    )
    return trial, plan


def _against(trial: Trial, base: Trial, crs: str) -> Trial:
    """The trial with what it changes at each level. A line has the new position, or that of a facility that closed."""
    lines, nowhere = [], Places.at(np.zeros(0), 0.0)
    for level, (before, after) in enumerate(zip_longest(base.facilities, trial.facilities, fillvalue=nowhere), 1):
        for change in changes_between(before, after):
            one = (
                before.take(np.array([change.before])) if change.after is None else after.take(np.array([change.after]))
            )
            # As bare positions, since the two plans may have been read in different CRSs.
            x, y = in_crs(Places.at(one.x, one.y, earth=one.earth and crs != "planar"), crs)
            lines.append(
                {
                    "level": level,
                    "change": change.kind,
                    "id": None if change.after is None else after.ids[change.after],
                    "was": None if change.before is None else before.ids[change.before],
                    "x": float(x[0]),
                    "y": float(y[0]),
                    "distance": change.distance,
                }
            )
    counts = Counter(line["change"] for line in lines)
    return replace(trial, changes=tuple(lines), opened=counts["opened"], closed=counts["closed"], moved=counts["moved"])
