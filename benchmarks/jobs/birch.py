"""BIRCH from Python, beside betulars with KMeans, and beside scikit-learn's."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job
from benchmarks.quality import squared_error

POINTS, K = 1_000_000, 100
# scikit-learn never raises its threshold. This radius leaves it a few thousand entries, as the others have.
RADIUS_KM = 5.0


def _table() -> pd.DataFrame:
    """Neither peer takes weights."""
    return customers(POINTS).assign(weight=1.0)


def _centroids(xy: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(labels, axis) for axis in xy.T]) / np.bincount(labels)[:, None]


def ours() -> Callable[[], np.ndarray]:
    from facilityclust import Cost, Places
    from facilityclust_plugins.birch import Birch

    x, y = _table()[["x", "y"]].to_numpy().T

    def labels() -> np.ndarray:
        return Birch().cluster(Places.at(x, y), K, Cost.in_space(False), np.random.default_rng(0)).labels

    labels()  # The first call loads the kernels, or compiles them.
    return labels


def betula() -> Callable[[], np.ndarray]:
    from betulars import Betula
    from sklearn.cluster import KMeans

    xy = np.ascontiguousarray(_table()[["x", "y"]])

    def labels() -> np.ndarray:
        leaves = Betula(xy).leaf_clusters
        centroids, sizes = np.array([leaf.centroid for leaf in leaves]), [leaf.size for leaf in leaves]
        return KMeans(K, n_init=1, random_state=0).fit(centroids, sample_weight=sizes).predict(xy)

    return labels


def scikit_learn() -> Callable[[], np.ndarray]:
    from sklearn.cluster import Birch

    xy = np.ascontiguousarray(_table()[["x", "y"]])
    return lambda: Birch(threshold=RADIUS_KM, n_clusters=K).fit(xy).labels_


def _beside(bench: Bench, peer: Callable[[], Callable[[], np.ndarray]], name: str, repeats: int) -> Row:
    table = _table()
    xy = table[["x", "y"]].to_numpy()
    results = bench.call(ours), replace(bench, repeats=repeats).call(peer)
    we, they = (each.costing(squared_error(table, _centroids(xy, each.answer))) for each in results)
    return Row("BIRCH in Python, 1M points, k = 100", Goal(speedup=1, cost=1), we, they, name)


@job
def birch(bench: Bench) -> Iterator[Row]:
    if find_spec("betulars") is None:
        print("Skipped birch: betulars is not installed.")
        return
    yield _beside(bench, betula, "betulars + KMeans", bench.repeats)


@job
def birch_scikit_learn(bench: Bench) -> Iterator[Row]:
    yield _beside(bench, scikit_learn, "scikit-learn", 1)
