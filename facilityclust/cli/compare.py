"""`facilityclust compare`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from facilityclust.cli.request import Request, listed, takes_request
from facilityclust.cli.session import BAD_INPUT, INFEASIBLE, INTERRUPTED, session, stop
from facilityclust.cli.stress import stress_plan
from facilityclust.cli.text import say, show_table
from facilityclust.runtime.errors import InputError
from facilityclust.write.words import figure

if TYPE_CHECKING:
    from facilityclust.model.trial import Trial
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
    plan: Annotated[
        Path | None, typer.Option(metavar="DIR|FILE", help="Keep this plan's facilities under each variant.")
    ] = None,
    lose: Annotated[bool, typer.Option("--lose", help="Try the plan without each facility in turn.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the comparison.")] = Path("plan"),
) -> None:
    """Run several methods or variants of one scenario, side by side; or put a plan under stress."""
    with session(quiet=True):
        names = listed("--variants", variants, "few,many")
        if methods is not None and (plan or lose):
            raise InputError(
                "--methods cannot be combined with --plan or --lose, which test one plan. "
                "Remove it, or choose the method of the fresh searches with --method."
            )
    if plan or lose:
        stress_plan(request, plan, names, out, lose=lose)
    else:
        _side_by_side(request, methods, names, out)


def _side_by_side(request: Request, methods: str | None, names: Sequence[str], out: Path) -> None:
    with request.session():
        from facilityclust.study import comparison
        from facilityclust.write.comparison import check_comparison, write_comparison
        from facilityclust.write.report import compare_page
        from facilityclust.write.sentences import value_name

        file = request.load()
        files = {name: request.load(name) for name in comparison.variant_names(names, file)}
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
