"""k-means from Python, beside scikit-learn's."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job
from benchmarks.quality import squared_error

POINTS = 1_000_000


def ours(k: int) -> Callable[[], np.ndarray]:
    import facilityclust

    table = customers(POINTS)

    def centres() -> np.ndarray:
        plan = facilityclust.place(table, k=k, weight="weight", crs="planar", metric="squared", method="kmeans")
        return plan.facilities[["x", "y"]].to_numpy()

    centres()  # The first call loads the kernels, or compiles them.
    return centres


def theirs(k: int) -> Callable[[], np.ndarray]:
    from sklearn.cluster import KMeans

    table = customers(POINTS)
    points, weight = np.ascontiguousarray(table[["x", "y"]]), table.weight.to_numpy()
    return lambda: KMeans(k, n_init=1, random_state=0).fit(points, sample_weight=weight).cluster_centers_


def _beside_scikit_learn(bench: Bench, k: int) -> Row:
    table = customers(POINTS)
    results = [bench.call(contender, k) for contender in (ours, theirs)]
    we, they = (each.costing(squared_error(table, each.answer)) for each in results)
    return Row(f"k-means in Python, 1M points, k = {k:,}", Goal(speedup=10, cost=1), we, they, "scikit-learn")


@job
def kmeans_100(bench: Bench) -> Iterator[Row]:
    yield _beside_scikit_learn(bench, 100)


@job
def kmeans_1000(bench: Bench) -> Iterator[Row]:
    yield _beside_scikit_learn(bench, 1000)
