"""CURE from Python, beside pyclustering's C++ core, on the same sample with the same c and alpha."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job

K, REPRESENTATIVES, ALPHA = 100, 10, 0.3


def ours(size: int) -> Callable[[], object]:
    from facilityclust import Cost, Places
    from facilityclust_plugins.cure import Cure

    table = customers(size)
    options = {"sample": size, "representatives": REPRESENTATIVES, "alpha": ALPHA}

    def labels() -> object:
        points, cost = Places.at(table.x, table.y), Cost.in_space(False)
        return Cure(**options).cluster(points, K, cost, np.random.default_rng(0)).labels

    labels()  # The first call loads the kernels, or compiles them.
    return labels


def theirs(size: int) -> Callable[[], object]:
    from pyclustering.cluster.cure import cure as peer

    rows = customers(size)[["x", "y"]].to_numpy().tolist()
    return lambda: peer(rows, K, REPRESENTATIVES, ALPHA, ccore=True).process().get_clusters()


@job
def cure(bench: Bench) -> Iterator[Row]:
    if find_spec("pyclustering") is None:
        print("Skipped cure: pyclustering is not installed.")
        return
    for size, repeats in ((5000, bench.repeats), (20_000, 1)):
        we, they = bench.call(ours, size), replace(bench, repeats=repeats).call(theirs, size)
        yield Row(f"CURE in Python, a sample of {size:,}", Goal(speedup=5), we, they, "pyclustering")
