"""Rules and promises: double cover beside an exact model, a large study, and a search from the last plan."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w
from scipy.spatial.distance import cdist

from benchmarks.data import customers, customers_file
from benchmarks.harness import Bench, Goal, Row, job

COVER_ROWS = 2000
COVER_KM = 60.0
"""As in the set cover beside spopt."""
SITES = 200


def _near() -> np.ndarray:
    points = customers(COVER_ROWS)[["x", "y"]]
    return cdist(points, points) <= COVER_KM


def ours() -> Callable[[], np.ndarray]:
    import facilityclust

    table = customers(COVER_ROWS)[["x", "y"]]

    def sites() -> np.ndarray:
        plan = facilityclust.place(table, crs="planar", sites="demand", service=[{"limit": COVER_KM, "times": 2}])
        return plan.facilities.id.to_numpy(int) - 1

    sites()
    return sites


def highs() -> Callable[[], np.ndarray]:
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import csr_array

    def sites() -> np.ndarray:
        ones = np.ones(COVER_ROWS)
        twice = LinearConstraint(csr_array(_near().astype(float)), lb=2)
        return np.flatnonzero(milp(ones, constraints=twice, integrality=ones, bounds=(0, 1)).x > 0.5)

    return sites


@job
def double_cover(bench: Bench) -> Iterator[Row]:
    near = _near()
    results = map(bench.call, (ours, highs))
    we, they = (each.costing(len(each.answer) if near[each.answer].sum(0).min() >= 2 else np.inf) for each in results)
    yield Row("double cover, 2,000 × 2,000", Goal(speedup=10, cost=1), we, they, "HiGHS")


def _study(bench: Bench, rows: int, *, ruled: bool) -> tuple[Path, list[str]]:
    """A scenario on some of the customers as sites, with the first of them leased; and their ids."""
    file = customers_file(bench, rows)
    table = pd.read_csv(file)
    sites = table.head(SITES).drop(columns="weight")
    sites.to_csv(bench.folder / "sites.csv", index=False)
    load = float(table.weight.sum())
    facilities = {"sites": "sites.csv", "open": [sites.id[0]], "rate": 1}
    scenario = {"demand": {"file": file.name, "weight": "weight"}, "facilities": facilities}
    if ruled:
        facilities["sizes"] = [
            {"name": "small", "capacity": load / 25, "fixed_cost": load},
            {"name": "large", "capacity": load / 6, "fixed_cost": 2.5 * load},
        ]
        scenario["service"] = [{"limit": 50, "target": 0.8}, {"limit": 110, "target": 0.98}]
    else:
        facilities["k"] = 20
    path = bench.folder / "study.toml"
    path.write_text(tomli_w.dumps(scenario))
    return path, list(sites.id)


@job
def ruled_study(bench: Bench) -> Iterator[Row]:
    measure = bench.command("run", _study(bench, 100_000, ruled=True)[0])
    yield Row("the command, 100,000 rows, with a lock, two tiers and sizes", Goal(seconds=30, megabytes=1500), measure)


@job
def one_more_lock(bench: Bench) -> Iterator[Row]:
    import facilityclust

    scenario, ids = _study(bench, 10_000, ruled=False)
    last = facilityclust.run(scenario)
    last.write(bench.folder / "last")
    closed = next(each for each in ids if each not in set(last.facilities.id))
    lock = f'facilities.open=["{ids[0]}", "{closed}"]'
    measure = bench.command("run", scenario, "--from", bench.folder / "last", "--set", lock)
    yield Row("the command, 10,000 rows, one more lock from the last plan", Goal(seconds=2), measure)
