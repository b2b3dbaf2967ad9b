"""`facilityclust compare`."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facilityclust.cli.request import Request, takes_request
from facilityclust.cli.session import INTERRUPTED, session
from facilityclust.cli.text import figure, say, show_table
from facilityclust.errors import InputError

if TYPE_CHECKING:
    from facilityclust.write.comparison import Trial


@takes_request
def compare(
    request: Request,
    methods: Annotated[
        str | None, typer.Option(metavar="all|A,B", help="The methods to run; by default the scenario's.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for compare.csv.")] = Path("plan"),
) -> None:
    """Run several methods on one scenario, and rank them."""
    with request.session():
        from facilityclust.cli.headlines import value_name
        from facilityclust.comparison import compare_methods
        from facilityclust.write.comparison import check_comparison, write_comparison

        job = request.read()
        check_comparison(out, job.problem.inputs)
        names = [job.file.scenario.facilities.method] if methods is None else _names(methods)
        trials, interrupted = compare_methods(job, names)
        path = write_comparison(out, trials, job.problem.inputs)
    unit = job.stages[0].model.unit_on(job.problem.demand.places.earth)
    facts = {"unit": unit, "interrupted": interrupted, "results": list(map(asdict, trials))}
    request.answer(facts, lambda: _show(trials, value_name(job.resolved(), unit), path, interrupted))
    if interrupted:
        raise typer.Exit(INTERRUPTED)
    if failed := [f"{trial.method}: {trial.note}" for trial in trials if trial.value is None]:
        with session(quiet=True):
            raise InputError("\n  ".join([f"{len(failed)} of the {len(trials)} methods failed.", *failed]))


def _names(text: str) -> list[str] | None:
    names = [name.strip() for name in text.split(",")]
    if not all(names):
        raise InputError(f"--methods '{text}': give all, or names with commas between, such as kmeans,birch.")
    return None if names == ["all"] else names


def _show(trials: "Sequence[Trial]", heading: str, path: Path, interrupted: bool) -> None:
    done = [trial for trial in trials if trial.value is not None]

    def column(key: str, digits: int = 7) -> list[str]:
        return ["-" if (value := getattr(trial, key)) is None else figure(value, digits) for trial in done]

    figures = {
        "k": column("k"),
        heading: column("value"),
        "against the best": [_excess(trial.value or 0, done[0].value or 0) for trial in done],
        "before refinement": column("value_before_refinement"),
        "seconds": [f"{trial.seconds:.2f}" for trial in done],
    }
    if any(trial.unserved for trial in done):
        figures["unserved rows"] = column("unserved")
    show_table({"method": [trial.method for trial in done]} | figures, figures=figures)
    say("", *(f"{trial.method}: {trial.note}" for trial in done if trial.note))
    if len({trial.k for trial in done}) > 1:
        say("The methods chose different k, and more facilities do better. Give -k to compare like with like.")
    if len({trial.unserved for trial in done}) > 1:
        say("Plans that serve more rows rank first: an unserved row adds nothing to a cost.")
    if interrupted:
        say("The comparison was interrupted, so any later methods did not run.")
    say(f"Wrote {path}.")


def _excess(value: float, best: float) -> str:
    return f"{value / best - 1:+.2%}" if 0 < best < math.inf else "-"
