"""ISODATA from Python, beside breathing k-means."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job
from benchmarks.quality import squared_error

POINTS, K = 100_000, 100


def ours() -> Callable[[], np.ndarray]:
    import facilityclust

    table = customers(POINTS)

    def centres() -> np.ndarray:
        plan = facilityclust.place(table, k=K, crs="planar", metric="squared", method="isodata", refine=False)
        return plan.facilities[["x", "y"]].to_numpy()

    centres()
    return centres


def theirs() -> Callable[[], np.ndarray]:
    from bkmeans import BKMeans

    points = np.ascontiguousarray(customers(POINTS)[["x", "y"]])
    return lambda: BKMeans(n_clusters=K, random_state=0).fit(points).cluster_centers_


@job
def isodata(bench: Bench) -> Iterator[Row]:
    table = customers(POINTS).assign(weight=1.0)
    we, they = (each.costing(squared_error(table, each.answer)) for each in map(bench.call, (ours, theirs)))
    yield Row("`isodata`, 100,000 points, k = 100", Goal(speedup=2, cost=1), we, they, "bkmeans")
