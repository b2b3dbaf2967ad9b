"""Exact hierarchical clustering from Python, beside fastcluster's."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job


def ours(linkage: str, count: int) -> Callable[[], float]:
    from facilityclust import Places, agglomerate

    table = customers(count)

    def heights(rows: int = count) -> float:
        return agglomerate(Places.at(table.x[:rows], table.y[:rows]), linkage).linkage[:, 2].sum()

    heights(3000)  # The first call loads the kernels, or compiles them.
    return heights


def theirs(linkage: str, count: int) -> Callable[[], float]:
    import fastcluster

    points = np.ascontiguousarray(customers(count)[["x", "y"]])
    merge = fastcluster.linkage_vector if linkage == "ward" else fastcluster.linkage
    return lambda: merge(points, linkage)[:, 2].sum()


def _beside_fastcluster(bench: Bench, linkage: str, count: int, speedup: float) -> Iterator[Row]:
    """The cost is the sum of the heights, which two exact answers share."""
    if find_spec("fastcluster") is None:
        print(f"Skipped {linkage} linkage: fastcluster is not installed.")
        return
    we, they = bench.call(ours, linkage, count), replace(bench, repeats=1).call(theirs, linkage, count)
    goal = Goal(speedup=speedup, cost=1 + 1e-9, megabytes=None if linkage == "ward" else they.megabytes // 4)
    title = f"{linkage} linkage, exact, {count:,} points"
    yield Row(title, goal, we.costing(we.answer), they.costing(they.answer), "fastcluster")


@job
def ward(bench: Bench) -> Iterator[Row]:
    yield from _beside_fastcluster(bench, "ward", 100_000, 10)


@job
def complete_and_average(bench: Bench) -> Iterator[Row]:
    for linkage in ("complete", "average"):
        yield from _beside_fastcluster(bench, linkage, 20_000, 2)
