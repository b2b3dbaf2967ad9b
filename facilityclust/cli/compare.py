"""`facilityclust compare`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from facilityclust.cli.request import Request, listed, takes_request
from facilityclust.cli.session import BAD_INPUT, INFEASIBLE, INTERRUPTED, stop
from facilityclust.cli.text import say, show_table
from facilityclust.runtime.errors import InputError
from facilityclust.write.words import figure

if TYPE_CHECKING:
    from facilityclust.model.trial import Trial
    from facilityclust.scenario.load import ScenarioFile
    from facilityclust.study.plan import Plan


@takes_request
def compare(
    request: Request,
    methods: Annotated[
        str | None, typer.Option(metavar="all|A,B", help="The methods to run; by default the scenario's.")
    ] = None,
    variants: Annotated[
        str | None, typer.Option(metavar="all|A,B", help="The variants to run beside the scenario itself.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the comparison.")] = Path("plan"),
) -> None:
    """Run several methods or variants of one scenario, side by side."""
    with request.session():
        from facilityclust.study import comparison
        from facilityclust.write.comparison import check_comparison, write_comparison
        from facilityclust.write.report import compare_page
        from facilityclust.write.sentences import value_name

        file = request.load()
        files = {name: request.load(name) for name in _variant_names(variants, file)}
        job = request.read(file)
        inputs = list(job.problem.inputs)
        check_comparison(out, inputs, bool(files))

        def keep(trial: "Trial", plan: "Plan") -> None:
            inputs.extend(plan.solution.problem.inputs)
            if request.exports:
                name = quote("-".join(filter(None, (trial.variant, trial.method))), safe=" ")
                plan.write(out / name, request.areas.value, request.exports)

        others = {name: partial(request.read, each) for name, each in files.items()}
        result = comparison.compare(job, listed("--methods", methods, "kmeans,birch"), others, keep)
        trials, best = result.trials, result.best
        assert best is not None
        heading = value_name(best.summary)
        page = compare_page(
            file.scenario.name or request.target.stem, heading, trials, best.contents(request.areas.value), best.summary
        )
        written = write_comparison(out, trials, page, inputs)
    facts = {"unit": best.unit, "interrupted": result.interrupted, "results": [trial.figures() for trial in trials]}
    request.answer(facts, lambda: _show(trials, heading, written, result.interrupted))
    if result.interrupted:
        raise typer.Exit(INTERRUPTED)
    if failed := [trial for trial in trials if trial.value is None]:
        lines = [f"{_name(trial, bool(files))}: {trial.note}" for trial in failed]
        told = f"Error: {len(failed)} of the {len(trials)} {'plans' if files else 'methods'} failed."
        raise stop("\n  ".join([told, *lines]), INFEASIBLE if all(each.infeasible for each in failed) else BAD_INPUT)


def _variant_names(text: str | None, file: "ScenarioFile") -> Sequence[str]:
    names = listed("--variants", text, "few,many")
    if names != ["all"]:
        return names
    if not file.variants:
        raise InputError(
            f"{file.source} has no variants. Add one as [variants.ten-depots], and under it facilities.k = 10."
        )
    return [name for name in file.variants if name not in file.applied]


def _name(trial: "Trial", varied: bool) -> str:
    return f"{trial.label}, {trial.method}" if varied else trial.method


def _show(trials: "Sequence[Trial]", heading: str, written: Sequence[Path], interrupted: bool) -> None:
    from facilityclust.write.sentences import excess

    done, varied = [trial for trial in trials if trial.value is not None], any(trial.variant for trial in trials)
    alike = len({(trial.objective, trial.unit) for trial in done}) == 1

    def column(key: str, digits: int = 7) -> list[str]:
        return ["-" if (value := getattr(trial, key)) is None else figure(value, digits) for trial in done]

    names = {"variant": [trial.label for trial in done]} if varied else {}
    names["method"] = [trial.method for trial in done]
    if not alike:
        names["objective"] = [f"{trial.objective}, {trial.unit}" for trial in done]
    figures = {"k": column("k"), heading if alike else "value": column("value")}
    figures["against the first" if varied else "against the best"] = [excess(trial, done[0]) for trial in done]
    if varied:
        figures |= {key: column(key) for key in ("opened", "closed", "moved")}
    else:
        figures["before refinement"] = column("value_before_refinement")
    figures["seconds"] = [f"{trial.seconds:.2f}" for trial in done]
    if any(trial.unserved for trial in done):
        figures["unserved rows"] = column("unserved")
    show_table(names | figures, figures=figures)
    say("", *(f"{_name(trial, varied)}: {trial.note}" for trial in done if trial.note))
    if len({trial.k for trial in done}) > 1 and not varied:
        say("The methods chose different k, and more facilities do better. Give -k to compare like with like.")
    if len({(trial.unserved_weight, trial.unserved) for trial in done}) > 1:
        say("An unserved row adds nothing to a cost, so plans that serve more weight, and then more rows, rank first.")
    if interrupted:
        say("The comparison was interrupted, so any later plans were not made.")
    say(f"Wrote {', '.join(map(str, written))}.")
