"""Several methods on one input, timed alike and ranked."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from facilityclust.errors import InfeasibleError, InputError
from facilityclust.hooks import AUTO
from facilityclust.job import Job
from facilityclust.plan import Interrupted
from facilityclust.search.budget import clock
from facilityclust.solve.method import Method
from facilityclust.write.comparison import Trial

WHERE = "--methods"


class Comparison(NamedTuple):
    trials: list[Trial]
    """The best first, and those that failed last. Serving more rows ranks before any value."""
    interrupted: bool


def compare_methods(job: Job, names: Sequence[str] | None) -> Comparison:
    """A trial of each method, or of all for None, up to a Ctrl-C.

    If none succeeds, this raises the first failure.
    """
    for name in names or ():
        if name != AUTO:
            job.registry.find(Method, name, WHERE)
    done, failed, interrupted = [], {}, False
    for name in dict.fromkeys(names or job.registry.names(Method)):
        try:
            trial, interrupted = _trial(job.with_method(name, WHERE), name)
            done.append(trial)
        except (InputError, InfeasibleError) as error:
            # A bare copy, since the traceback would hold on to the method's arrays.
            failed[name] = type(error)(str(error))
        except MemoryError:
            failed[name] = InputError(f"The method '{name}' ran out of memory. Leave it out of {WHERE}.")
        except KeyboardInterrupt:
            if not done:
                raise
            interrupted = True
        if interrupted:
            break
    if not done:
        raise next(iter(failed.values()))
    sign = -1 if job.problem.levels[0].objective == "coverage" else 1
    done.sort(key=lambda trial: (trial.unserved, sign * (trial.value or 0.0)))
    return Comparison(done + [Trial(name, note=str(error)) for name, error in failed.items()], interrupted)


def _trial(job: Job, name: str) -> tuple[Trial, bool]:
    """The method's line, and whether Ctrl-C cut it short."""
    started = clock()
    try:
        plan = job.solve(time.perf_counter())
    except Interrupted as stop:
        plan = stop.plan
    seconds = clock() - started
    solution = plan.solution
    before = solution.unrefined()
    trial = Trial(
        name,
        k=plan.k,
        value=plan.value,
        value_before_refinement=None if math.isnan(before) else before,
        seconds=round(seconds, 3),
        unserved=plan.summary["unserved"],
        note=" ".join(plan.summary["remarks"]) or None,
    )
    return trial, solution.interrupted
