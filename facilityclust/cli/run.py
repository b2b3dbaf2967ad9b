"""`facilityclust run`."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facilityclust.cli.request import Request, takes_request
from facilityclust.cli.session import INTERRUPTED


class Areas(StrEnum):
    cells = "cells"
    hull = "hull"


@takes_request
def run(
    request: Request,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the plan.")] = Path("plan"),
    areas: Annotated[Areas, typer.Option(help="How service areas are drawn.")] = Areas.cells,
) -> None:
    """Place the facilities, and write the plan to a folder."""
    started = time.perf_counter()
    with request.session():
        from facilityclust.cli.report import show_plan
        from facilityclust.plan import Interrupted
        from facilityclust.write.folder import check_folder

        job = request.read()
        check_folder(out, job.problem.inputs, job.files())
        try:
            plan = job.solve(started)
        except Interrupted as stop:
            plan = stop.plan
        written = plan.write(out, areas=areas.value)
    request.answer(plan.summary, lambda: show_plan(plan, out, written))
    if plan.solution.interrupted:
        raise typer.Exit(INTERRUPTED)
