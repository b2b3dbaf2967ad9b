"""Runs inside a larger program: from an earlier plan, followed, stopped, side by side, and pickled."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pandas as pd
import pytest

from facilityclust import place, run


def scatter(prefix, count, seed):
    x, y = np.random.default_rng(seed).uniform(0, 100, (2, count))
    return pd.DataFrame({"id": [f"{prefix}{at}" for at in range(count)], "x": x, "y": y})


ROWS, SITES = scatter("c", 600, 0), scatter("s", 150, 1)
KINDS = {
    "sites": {"sites": SITES},
    "anywhere": {},
    "capacity": {"sites": SITES, "capacity": 52},
    "worst": {"sites": SITES, "objective": "worst"},
    "hubs": {"sites": SITES, "hubs": [{"k": 2, "rate": 0.4, "sites": "below"}]},
}


def planned(**keys):
    return place(ROWS, **{"crs": "planar", "k": 12, "effort": 0.05} | keys)


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_from_a_plan_is_no_worse_than_it(kind):
    first = planned(**KINDS[kind])
    assert planned(**KINDS[kind], start=first, effort=1e-4, seed=5).value <= first.value * (1 + 1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_a_start_that_breaks_the_rules_is_repaired(kind):
    first = planned(**KINDS[kind])
    keys = {"k": 13} | ({"forbid": first.facilities.id[0]} if "sites" in KINDS[kind] else {})
    plan = planned(**KINDS[kind], **keys, start=first)
    assert plan.k == 13 and keys.get("forbid") not in set(plan.facilities.id)
    assert plan.value <= 1.05 * planned(**KINDS[kind], **keys).value


def test_a_run_may_start_from_the_folder_that_it_writes(cli, example):
    cli("run", example, "--set", "facilities.effort=0.02")
    cli("run", example, "--set", "facilities.effort=0.02", "--from", "plan", "-k", 9)
    assert len(pd.read_csv("plan/facilities.csv")) == 9


@pytest.mark.parametrize("kind", KINDS)
def test_progress_never_worsens_and_ends_with_the_plan(kind):
    said = []
    plan = planned(**KINDS[kind], on_progress=lambda *figures: said.append(figures))
    values = np.array([value for value, _ in said])
    assert said[-1] == (plan.value, plan.bound) and (np.diff(values) <= 1e-9 * plan.value).all()
    assert all(bound is None or bound <= plan.value * (1 + 1e-9) for _, bound in said)
    assert plan.value == planned(**KINDS[kind]).value


def test_a_run_on_another_thread_returns_its_best_plan_when_stopped():
    stop = Event()
    keys = {"effort": 1, "time_limit": 600, "stop": stop, "on_progress": lambda *_: stop.set()}
    with ThreadPoolExecutor(1) as pool:
        plan = pool.submit(planned, **keys).result(timeout=120)
    assert plan.k == 12 and plan.summary["interrupted"]


def test_two_runs_at_once_give_the_plans_that_they_give_alone():
    kinds = [KINDS["capacity"], KINDS["hubs"]]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda keys: planned(**keys), kinds))
    for keys, plan in zip(kinds, together, strict=True):
        pd.testing.assert_frame_equal(plan.assignments, planned(**keys).assignments)


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickled_plan_writes_the_same_files(kind, tmp_path):
    plan = planned(**KINDS[kind], existing=scatter("e", 2, 2))
    written = pickle.loads(pickle.dumps(plan)).write(tmp_path / "copy")
    tables = [path for path in plan.write(tmp_path / "plan") if path.suffix == ".csv"]
    assert len(tables) >= 2 and {path.name for path in tables} <= {path.name for path in written}
    assert all(path.read_bytes() == (tmp_path / "copy" / path.name).read_bytes() for path in tables)


def test_a_plan_under_a_plugin_file_opens_in_another_process(put, doc_code, example):
    keys = {"cost.model": "river", "cost.longitude": 19, "facilities.effort": 0.01}
    plan = run(example, keys, plugins=put("river.py", doc_code("plugins.md")[0]))
    opening = "import pickle, sys; plan = pickle.load(sys.stdin.buffer); plan.write('plan'); print(plan.value)"
    said = subprocess.run([sys.executable, "-c", opening], input=pickle.dumps(plan), capture_output=True, check=True)
    assert float(said.stdout) == plan.value
