"""A whole supply chain: its time and its bound, beside the same model in HiGHS, and at ten times the customers."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from benchmarks.harness import Bench, Goal, Measure, Row, job
from benchmarks.supply_chain import PRODUCTS, SIZES, Answer, Study

if TYPE_CHECKING:
    from facilityclust import Plan

CUSTOMERS = 2500
PEER_LIMIT_S = 300.0
SAME_COST = 1e-6
"""Totals that differ by a smaller share differ by rounding alone."""

Progress = list[tuple[float, float]]
"""The seconds and the cost of each better plan."""


def _answer(study: Study, plan: "Plan") -> Answer:
    sites = pd.Index(study.sites.id)
    depots = plan.facilities[plan.facilities.level == 1]
    size = np.full(len(sites), -1)
    size[sites.get_indexer(depots.id)] = pd.Index([each["name"] for each in SIZES]).get_indexer(depots["size"])
    links = plan.links[plan.links.load > 0]
    plant = pd.Index(study.plants.id).get_indexer(links.hub)
    product = pd.Index(list(PRODUCTS)).get_indexer(links["product"])
    flow = np.zeros((len(study.plants), len(sites), len(PRODUCTS)))
    np.add.at(flow, (plant, sites.get_indexer(links.facility), product), links.load)
    return Answer(sites.get_indexer(plan.assignments.facility), size, flow)


def ours(study: Study, scenario: Path) -> Callable[[], Progress]:
    import facilityclust

    def progress() -> Progress:
        found = []
        started = time.perf_counter()
        plan = facilityclust.run(scenario, on_progress=lambda value, _: found.append((time.perf_counter(), value)))
        cost = study.cost(_answer(study, plan))
        if not np.isclose(cost, plan.value, SAME_COST):
            raise SystemExit(f"The plan reports {plan.value:,.2f}, but it costs {cost:,.2f}.")
        return [(moment - started, value) for moment, value in found]

    # Loads the kernels, or compiles them.
    progress()
    return progress


def highs(study: Study, time_limit: float) -> Callable[[], Progress]:
    from benchmarks.peers.whole_chain import solved_whole

    return lambda: [(seconds, study.cost(answer)) for seconds, answer in solved_whole(study, time_limit)]


def _lowest(measure: Measure) -> float:
    return min((cost for _, cost in measure.answer), default=np.inf)


def _on_reaching(measure: Measure, target: float) -> Measure:
    """With the seconds until it first had a plan at that cost; or those of its whole run, if it never had."""
    moments = (seconds for seconds, cost in measure.answer if cost <= target * (1 + SAME_COST))
    return replace(measure, seconds=next(moments, measure.seconds), cost=_lowest(measure))


def beside_highs(bench: Bench, study: Study, time_limit: float) -> Row:
    once = replace(bench, repeats=1)
    we = once.call(ours, study, study.written(bench.folder / "beside"))
    they = once.call(highs, study, time_limit)
    final = _lowest(they)
    title = f"{_customers(study)}, until HiGHS's final cost in {time_limit:g} s"
    if np.isinf(final):
        # Any plan beats none, and HiGHS needs more than its whole run.
        return Row(f"{title}: it found no plan", Goal(speedup=10), _on_reaching(we, final), they, "HiGHS")
    goal = Goal(speedup=10, cost=1 + SAME_COST)
    return Row(title, goal, _on_reaching(we, final), _on_reaching(they, final), "HiGHS")


def whole_run(bench: Bench, study: Study, goal: Goal) -> Row:
    out = bench.folder / "chain-plan"
    measure = bench.command("run", study.written(bench.folder / "chain"), "--out", out)
    gap = json.loads((out / "summary.json").read_bytes())["gap"]
    proof = "no bound" if gap is None else f"a gap of {gap:.2%}"
    return Row(f"the command, {_customers(study)}, {proof}", goal, measure)


def _customers(study: Study) -> str:
    return f"a supply chain of {study.rows.id.nunique():,} customers"


@job
def supply_chain(bench: Bench) -> Iterator[Row]:
    yield whole_run(bench, Study.of(CUSTOMERS), Goal(seconds=60))


@job
def supply_chain_highs(bench: Bench) -> Iterator[Row]:
    yield beside_highs(bench, Study.of(CUSTOMERS), PEER_LIMIT_S)


@job
def supply_chain_large(bench: Bench) -> Iterator[Row]:
    yield whole_run(bench, Study.of(10 * CUSTOMERS), Goal(seconds=180, megabytes=3000))
