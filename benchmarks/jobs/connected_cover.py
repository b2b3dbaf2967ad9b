"""The search for facilities and relays together: published connected dominating sets, and masts among hills."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Bench, Goal, Measure, Row, job

GRAPHS = "studies/connected_cover"
SMALL_NODES = 1000
SMALL_LIMIT_S = 10.0
LARGE_LIMIT_S = 35.0
LARGE_RATIO = 1.03
PEER_LIMIT_S = 120.0
SAME_COST = 1e-6


def _searched(instance: object, time_limit_s: float | None = None, lower_bound: float = 0.0) -> float:
    from facilityclust.runtime.budget import Budget
    from facilityclust.solvers.connected_cover.search import search_connected_cover

    budget = Budget(time_limit_s, timed=True) if time_limit_s else Budget.for_effort(1)
    roles = search_connected_cover(instance, None, budget, np.random.default_rng(0), lower_bound)
    return np.inf if roles is None else instance.price(roles)


def _load_kernels() -> None:
    from benchmarks.relay_chains import hills

    _searched(hills(places=30, rows=30))


def dominated(folder: Path, best_known: dict[str, int], time_limit_s: float) -> Callable[[], float]:
    """The worst ratio to the best known. Each search stops there, so the time is that to reach them all."""
    from benchmarks.relay_chains import dominating_sets

    graphs = dominating_sets(folder)
    _load_kernels()
    return lambda: max(_searched(graphs[name], time_limit_s, best) / best for name, best in best_known.items())


def ours(places: int, rows: int, area: float) -> Callable[[], float]:
    from benchmarks.relay_chains import hills

    instance = hills(places, rows, area=area)
    _load_kernels()
    return lambda: _searched(instance)


def highs(places: int, rows: int, area: float) -> Callable[[], float]:
    from benchmarks.peers.connected_cover import solved_whole
    from benchmarks.relay_chains import hills

    instance = hills(places, rows, area=area)
    return lambda: solved_whole(instance, PEER_LIMIT_S)[0]


def _priced(measure: Measure) -> Measure:
    return measure.costing(measure.answer)


@job
def connected_dominating_sets(bench: Bench) -> Iterator[Row]:
    """It needs the published graphs in the data folder."""
    if not bench.data or not (bench.data / GRAPHS).is_dir():
        return
    folder = bench.data / GRAPHS
    best_known = pd.read_csv(folder / "best_known.csv", index_col="instance").value
    nodes = pd.read_csv(folder / "instances.csv", index_col="instance").nodes[best_known.index]
    groups = [
        ("up to", best_known[nodes <= SMALL_NODES], SMALL_LIMIT_S, 1.0),
        ("over", best_known[nodes > SMALL_NODES], LARGE_LIMIT_S, LARGE_RATIO),
    ]
    for words, values, time_limit_s, ratio in groups:
        title = f"connected dominating sets of {words} {SMALL_NODES:,} nodes ({len(values)})"
        yield Row(title, Goal(ratio=(0, ratio)), _priced(bench.call(dominated, folder, values.to_dict(), time_limit_s)))


@job
def relay_chains(bench: Bench) -> Iterator[Row]:
    we, they = (_priced(bench.call(each, 100, 300, 1)) for each in (ours, highs))
    yield Row("100 places × 3 heights, 3 hops", Goal(cost=1 + SAME_COST, speedup=5), we, they, "HiGHS")
    yield Row("700 places × 3 heights, 2,000 rows", Goal(seconds=5), bench.call(ours, 700, 2000, 1))
    yield Row("ten times the land, places and rows", Goal(seconds=10, megabytes=800), bench.call(ours, 7000, 20000, 10))
