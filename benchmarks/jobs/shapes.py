"""The whole command on demand of every shape, from small to large, beside the k-means script."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Goal, Row, job
from benchmarks.jobs.command import SCRIPT, ours, script
from benchmarks.shapes import SHAPES, shaped

SIZES = ((200, 2), (20_000, 500), (2_000_000, 100))
"""Rows, and k."""


@job
def shapes(bench: Bench) -> Iterator[Row]:
    for rows, k in SIZES:
        for name in SHAPES:
            file = bench.folder / "shaped.csv"
            shaped(name, rows).to_csv(file, index=False)
            task, title = (bench, file, "weight", k), f"{name}, {rows:,} rows, k = {k:,}"
            yield Row(title, Goal(cost=1.0001), ours(*task), script(*task), SCRIPT)
