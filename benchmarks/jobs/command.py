"""The whole command, from a CSV to a plan folder, beside a script that does the same."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.data import customers_file, towns_file
from benchmarks.harness import Bench, Goal, Measure, Row, job
from benchmarks.quality import geodesic_cost

ROWS = 1_000_000
SCRIPT = "k-means script"


def ours(bench: Bench, file: Path, weight: str, k: int, *flags: str, power: int = 1) -> Measure:
    measure = bench.command("run", file, "-k", k, "--weight", weight, "--out", "ours", *flags)
    return measure.costing(geodesic_cost(file, weight, bench.folder / "ours", power))


def script(bench: Bench, file: Path, weight: str, k: int, *, restarts: int = 1, power: int = 1) -> Measure:
    measure = bench.script("projected_kmeans.py", file, weight, k, restarts, "theirs")
    return measure.costing(geodesic_cost(file, weight, bench.folder / "theirs", power))


@job
def million_kmeans(bench: Bench) -> Iterator[Row]:
    task = bench, customers_file(bench, ROWS), "weight", 100
    own = ours(*task, "--method", "kmeans", "--set", "cost.metric=squared", power=2)
    title = "the command, 1M rows, k = 100, `kmeans`, squared km"
    yield Row(title, Goal(speedup=2, cost=1), own, script(*task, power=2), SCRIPT)


@job
def million_default(bench: Bench) -> Iterator[Row]:
    task = bench, customers_file(bench, ROWS), "weight", 100
    goal = Goal(seconds=10, megabytes=1000)
    yield Row("the command, 1M rows, k = 100, defaults", goal, ours(*task), script(*task), SCRIPT)


@job
def germany(bench: Bench) -> Iterator[Row]:
    task = bench, towns_file(bench, "cities500_de.csv", "DE"), "population", 12
    goal, peer = Goal(seconds=5, cost=0.98), f"{SCRIPT}, 10 restarts"
    yield Row("Germany's towns, k = 12", goal, ours(*task), script(*task, restarts=10), peer)


@job
def world(bench: Bench) -> Iterator[Row]:
    file = towns_file(bench, "cities500_world.csv.gz")
    measure = bench.command("run", file, "-k", 20, "--weight", "population", "--out", "ours")
    yield Row("the world's towns, k = 20", Goal(seconds=15), measure)
