"""`facilityclust compare --plan` and `--lose`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from facilityclust.cli.request import Request
from facilityclust.cli.session import INTERRUPTED
from facilityclust.cli.text import say, show_table

if TYPE_CHECKING:
    from facilityclust.study.stress import StressTest


def stress_plan(request: Request, plan: Path | None, variants: Sequence[str], out: Path, *, lose: bool) -> None:
    """With no `plan`, that of a fresh search is tested."""
    request = replace(request, other_file="plan") if plan else request
    with request.session():
        from facilityclust.study.comparison import variant_names
        from facilityclust.study.evaluation import as_stored
        from facilityclust.study.stress import stress_test
        from facilityclust.write.report import stress_page
        from facilityclust.write.stress import check_stress, stress_lines, write_stress

        file = request.load()
        others = {name: partial(request.read, request.load(name)) for name in variant_names(variants, file)}
        job = request.read(file)
        check_stress(out, job.problem.inputs, request.exports)
        tested = plan or job.with_copied_models().solve(time.perf_counter())
        stored = as_stored(tested, request.reading_keys())
        check_stress(out, stored.inputs, request.exports)
        test = stress_test(job, stored, others, lose=lose)
        title = file.scenario.name or request.target.stem
        contents = test.plan.contents(request.areas.value)
        page = partial(stress_page, title, test.cases, contents, test.plan.summary, test.notices)
        written = write_stress(out, test.cases, page, test.inputs, workbook=bool(request.exports))
    facts = {
        "unit": test.plan.unit,
        "interrupted": test.interrupted,
        "notices": test.notices,
        "results": stress_lines(test.cases),
    }
    request.answer(facts, lambda: _show(test, written, fresh=plan is None))
    if test.interrupted:
        raise typer.Exit(INTERRUPTED)


def _show(test: "StressTest", written: Sequence[Path], *, fresh: bool) -> None:
    from facilityclust.write.sentences import value_name
    from facilityclust.write.stress_words import LOST_COSTS_NOTHING, PARTIAL, figure_columns, has_partial_value

    cases = test.cases
    figures = figure_columns(cases, value_name(test.plan.summary))
    show_table({"case": [case.name for case in cases]} | figures, figures=figures)
    if notes := [f"{case.name}: {case.note}" for case in cases if case.notes]:
        say("", *notes)
    say("")
    if has_partial_value(cases):
        say(PARTIAL)
    if test.plan.summary["fixed_cost"] and any(case.lost_level for case in cases):
        say(LOST_COSTS_NOTHING)
    if fresh:
        say("No --plan was given, so the plan that was tested is the one that `run` would make.")
    if len(cases) == 1 and not test.interrupted:
        say("For more cases, add --variants all or --lose.")
    if test.interrupted:
        say("The stress test was interrupted, so any later cases were not tried.")
    say(f"Wrote {', '.join(map(str, written))}.")
