"""A plan under stress: its facilities under each variant of the scenario, and with each of them lost."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from threading import Event

from facilityclust.model.listing import first_of
from facilityclust.model.rule import Rule
from facilityclust.model.solution import Solution
from facilityclust.model.stress_case import StressCase
from facilityclust.read.stored.plan import Stored
from facilityclust.runtime.errors import InfeasibleError, InputError, excerpt
from facilityclust.runtime.interrupt import interruptible
from facilityclust.runtime.parallel import WorkersError
from facilityclust.runtime.progress import hushed
from facilityclust.study.job import Job
from facilityclust.study.plan import Interrupted, Plan
from facilityclust.study.stress.given import GivenPlan
from facilityclust.study.stress.losses import Loss, cut_off, losses_of, with_its_relays, without
from facilityclust.study.stress.outcome import notes_on, nothing_served, outcome_of


@dataclass
class StressTest:
    plan: Plan
    """The facilities under the scenario itself."""
    cases: list[StressCase]
    """That plan, then the variants, then the losses from the lowest level up."""
    inputs: list[Path]
    """The files that were read, which no output may overwrite."""
    notices: list[str] = field(default_factory=list)
    interrupted: bool = False


def stress_test(job: Job, stored: Stored, variants: Mapping[str, Callable[[], Job]], *, lose: bool) -> StressTest:
    """Every case, up to a Ctrl-C. Only the first can fail: any other is then a line with the reason as its note."""
    given = GivenPlan.of(job, stored)
    with _stopping_afterwards():
        plan = given.job.plan_of(given.as_stored, time.perf_counter())
    first = StressCase(kept=outcome_of(plan.solution), notes=notes_on(plan.solution))
    test = StressTest(plan, [first], list(given.problem.inputs), list(plan.summary["notices"]))
    try:
        for name, read in variants.items():
            _add_variant(test, name, read, stored)
        prepared = with_its_relays(given.prepared(), plan.solution)
        for loss in losses_of(prepared) if lose else ():
            with _stopping_afterwards():
                test.cases.append(_loss_case(prepared, loss, plan.solution))
    except KeyboardInterrupt:
        test.interrupted = True
    return test


@contextmanager
def _stopping_afterwards() -> Iterator[None]:
    """The first Ctrl-C lets the case finish. Its solver might else take it for itself, and return a poor assignment."""
    interrupted = Event()
    with interruptible(interrupted):
        yield
    if interrupted.is_set():
        raise KeyboardInterrupt


@contextmanager
def _noting_failure(notes: list[str], lead: str) -> Iterator[None]:
    try:
        yield
    except WorkersError:
        raise
    except (InputError, InfeasibleError) as error:
        notes.append(f"{lead} {error}")


def _add_variant(test: StressTest, name: str, read: Callable[[], Job], stored: Stored) -> None:
    """The line is there before its fresh search starts, so a Ctrl-C in that search keeps it."""
    case = StressCase(name)
    job = None
    with _noting_failure(case.notes, "The variant cannot be read."):
        job = read()
    if job is None:
        test.cases.append(case)
        return
    test.inputs += job.problem.inputs
    test.notices += [f"For {name}: {notice}" for notice in job.notices if notice not in test.notices]
    with _noting_failure(case.notes, "The plan cannot be valued."), _stopping_afterwards(), hushed():
        solution = GivenPlan.of(job, stored).afresh()
        case = replace(case, kept=outcome_of(solution), notes=notes_on(solution))
    test.cases.append(case)
    with _noting_failure(case.notes, "The fresh search failed."), hushed():
        try:
            best = job.solve(time.perf_counter())
        except Interrupted as stop:
            case.notes.append("The fresh search was interrupted, so a better plan may exist.")
            test.cases[-1] = replace(case, best=outcome_of(stop.plan.solution))
            raise
        test.cases[-1] = replace(case, best=outcome_of(best.solution))


def _loss_case(given: GivenPlan, loss: Loss, whole: Solution) -> StressCase:
    case = StressCase(loss.name, notes=list(loss.notes), lost_level=loss.level + 1)
    rest = without(given, loss)
    if rest.serves_nobody:
        case.notes.append("It is the only one of its level, so nothing is served.")
        return replace(case, kept=nothing_served(whole))
    with _noting_failure(case.notes, "The rest cannot be valued."), hushed():
        solution = rest.afresh()
        if dark := cut_off(rest, solution):
            names = first_of([f"'{excerpt(each.id)}'" for each in dark], len(dark))
            case.notes.append(f"It leaves {names} with no path, and so out of service.")
            rest = reduce(without, dark, rest)
            if rest.serves_nobody:
                return replace(case, kept=nothing_served(whole))
            solution = rest.afresh()
        # Nobody chose the loss, so the rules on which sites open have no say. The first line has the plan's remarks.
        broken = tuple(each for each in solution.violations if not _counts_sites(each.source))
        remarks = tuple(remark for remark in solution.remarks if remark not in whole.remarks)
        case.notes.extend(notes_on(replace(solution, violations=broken, remarks=remarks)))
        return replace(case, kept=outcome_of(solution))
    return case


def _counts_sites(source: object) -> bool:
    return isinstance(source, Rule) and source.counts_sites
