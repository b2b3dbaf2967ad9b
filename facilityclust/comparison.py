"""Several methods on one input, timed alike and ranked."""

import time
from collections.abc import Sequence

from facilityclust.errors import InfeasibleError, InputError
from facilityclust.hooks import AUTO
from facilityclust.job import Job
from facilityclust.search.budget import clock
from facilityclust.solve.method import Method
from facilityclust.write.comparison import Trial

WHERE = "--methods"


def compare_methods(job: Job, names: Sequence[str] | None) -> list[Trial]:
    """A trial of each method, or of all for None: the best first, and those that failed last.

    If none succeeds, this raises the first failure.
    """
    for name in names or ():
        if name != AUTO:
            job.registry.find(Method, name, WHERE)
    done, failed = [], {}
    for name in dict.fromkeys(names or job.registry.names(Method)):
        try:
            done.append(_trial(job.with_method(name, WHERE), name))
        except (InputError, InfeasibleError) as error:
            # A bare copy, since the traceback would hold on to the method's arrays.
            failed[name] = type(error)(str(error))
        except MemoryError:
            failed[name] = InputError(f"The method '{name}' ran out of memory. Leave it out of {WHERE}.")
    if not done:
        raise next(iter(failed.values()))
    done.sort(key=lambda trial: trial.value or 0.0)
    return done + [Trial(name, note=str(error)) for name, error in failed.items()]


def _trial(job: Job, name: str) -> Trial:
    started = clock()
    plan = job.solve(time.perf_counter())
    seconds = clock() - started
    solution = plan.solution
    return Trial(
        name,
        k=plan.k,
        value=plan.value,
        value_before_refinement=solution.unrefined(),
        seconds=round(seconds, 3),
        unserved=plan.summary["unserved"],
        note=" ".join(solution.remarks) or None,
    )
