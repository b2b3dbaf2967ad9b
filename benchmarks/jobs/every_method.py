"""The whole command on a million rows, with each method."""

from collections.abc import Iterator

from benchmarks.data import customers_file
from benchmarks.harness import Bench, Goal, Row, job

METHODS = ("kmeans", "isodata", "ga", "mst", "hierarchical", "birch", "cure", "nn")


@job
def every_method(bench: Bench) -> Iterator[Row]:
    words = "run", customers_file(bench, 1_000_000), "-k", 100, "--weight", "weight", "--out", "ours"
    for method in METHODS:
        measure = bench.command(*words, "--method", method)
        yield Row(f"the command, 1M rows, k = 100, `{method}`", Goal(seconds=12, megabytes=1500), measure)
