"""`facilityclust run`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facilityclust.cli.request import Request, takes_request
from facilityclust.cli.session import INTERRUPTED

if TYPE_CHECKING:
    from facilityclust.study.job import Job
    from facilityclust.study.plan import Plan

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the plan.")]
Start = Annotated[Path | None, typer.Option("--from", metavar="DIR|FILE", help="A plan to start the search from.")]


@takes_request
def run(request: Request, out: Out = Path("plan"), start: Start = None) -> None:
    """Place the facilities, and write the plan to a folder."""

    def make(job: "Job", started: float) -> "Plan":
        if start is None:
            return job.solve(started)
        from facilityclust.study.evaluation.start import solve_from

        return solve_from(job, start, started)

    deliver(request, out, make)


def deliver(request: Request, out: Path, make: "Callable[[Job, float], Plan]") -> None:
    """Read the job, `make` its plan from it and the time of the start, then write and show that."""
    started = time.perf_counter()
    with request.session():
        from facilityclust.cli.report import show_plan
        from facilityclust.study.plan import Interrupted
        from facilityclust.write.folder import EXPORTS, check_folder

        job = request.read()
        check_folder(out, job.problem.inputs, [*job.files(), *(EXPORTS[name] for name in request.exports)])
        try:
            plan = make(job, started)
        except Interrupted as stop:
            plan = stop.plan
        written = plan.write(out, request.areas.value, request.exports)
    request.answer(plan.summary, lambda: show_plan(plan, out, written))
    if plan.solution.interrupted:
        raise typer.Exit(INTERRUPTED)
