"""The Euclidean minimum spanning tree, beside quitefastmst's and mlpack's. The cost is the tree's length."""

import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec

import numpy as np

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job

POINTS = 1_000_000


def _positions() -> np.ndarray:
    return np.ascontiguousarray(customers(POINTS)[["x", "y"]])


def ours() -> Callable[[], float]:
    from facilityclust import Cost, Places, spanning_tree

    x, y = _positions().T

    def length(rows: int = POINTS) -> float:
        return spanning_tree(Places.at(x[:rows], y[:rows]), Cost.in_space(False)).length.sum()

    length(1000)  # The first call loads the kernels, or compiles them.
    return length


def quitefastmst() -> Callable[[], float]:
    from quitefastmst import mst_euclid

    points = _positions()
    return lambda: mst_euclid(points)[0].sum()


def mlpack() -> Callable[[], float]:
    from mlpack import emst

    points = _positions()
    return lambda: emst(input_=points)["output"][:, 2].sum()


@job
def mst(bench: Bench) -> Iterator[Row]:
    we = bench.call(ours)
    for peer, speedup in ((mlpack, 3), (quitefastmst, None)):
        name = peer.__name__
        if find_spec(name) is None:
            print(f"Skipped {name}, which is not installed.", file=sys.stderr)
            continue
        they = bench.call(peer)
        goal = Goal(speedup=speedup, cost=1 + 1e-9)
        yield Row("MST, 1M points", goal, we.costing(we.answer), they.costing(they.answer), name)
