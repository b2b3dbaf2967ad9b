"""How long a newcomer waits."""

from collections.abc import Iterator

from benchmarks.harness import ROOT, Bench, Goal, Row, job

EXAMPLE = ROOT / "scenarios" / "depots" / "depots.toml"


@job
def example(bench: Bench) -> Iterator[Row]:
    yield Row("the example", Goal(seconds=3), bench.command("run", EXAMPLE))


@job
def first_run(bench: Bench) -> Iterator[Row]:
    measure = bench.command("run", EXAMPLE, cold=True)
    if "Compiling" not in measure.answer:
        raise SystemExit("The first run did not say that it was compiling.")
    yield Row("the example, compiling first", Goal(seconds=30), measure)


@job
def help_text(bench: Bench) -> Iterator[Row]:
    yield Row("`--help`", Goal(seconds=0.5), bench.command("--help"))
