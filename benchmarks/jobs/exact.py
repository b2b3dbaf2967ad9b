"""The default search from Python, beside FasterPAM and beside spopt's exact models."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job

MEDOIDS = 20_000, 50
MODELS = {
    "PMedian": (300, {"k": 10, "weight": "weight"}),
    "PCenter": (100, {"k": 10, "objective": "worst"}),
    "MCLP": (2000, {"k": 20, "weight": "weight", "objective": "coverage", "limit": 50.0}),
    "LSCP": (2000, {"limit": 60.0}),
}


def ours(count: int, keys: dict) -> Callable[[], np.ndarray]:
    import facilityclust

    def sites(table=customers(count)) -> np.ndarray:  # noqa: B008
        plan = facilityclust.place(table, crs="planar", sites="demand", **keys)
        return plan.facilities.id.to_numpy(int) - 1

    sites()
    return sites


def faster_pam() -> Callable[[], np.ndarray]:
    import kmedoids

    xy = customers(MEDOIDS[0])[["x", "y"]].to_numpy()
    return lambda: kmedoids.fasterpam(cdist(xy, xy), MEDOIDS[1], random_state=0).medoids.astype(int)


def spopt(name: str) -> Callable[[], np.ndarray]:
    import pulp
    from spopt import locate

    count, keys = MODELS[name]
    table = customers(count)
    given = {"weights": table.weight.to_numpy()} if "weight" in keys else {}
    given |= {new: keys[old] for old, new in (("k", "p_facilities"), ("limit", "service_radius")) if old in keys}

    def sites() -> np.ndarray:
        model = getattr(locate, name).from_cost_matrix(cdist(table[["x", "y"]], table[["x", "y"]]), **given)
        model.solve(pulp.PULP_CBC_CMD(msg=False), results=False)
        return np.flatnonzero([site.value() > 0.5 for site in model.fac_vars])

    return sites


def _cost(count: int, keys: dict, sites: np.ndarray) -> float:
    """Lower is better, so coverage counts as the weight missed, and a set cover as its sites."""
    table = customers(count)
    paid = cdist(table[["x", "y"]].iloc[sites], table[["x", "y"]]).min(axis=0)
    weight = table.weight.to_numpy() if "weight" in keys else np.ones(count)
    if "k" not in keys:
        return len(sites) if paid.max() <= keys["limit"] else np.inf
    return weight @ (paid > keys["limit"]) if "limit" in keys else paid.max() if "objective" in keys else weight @ paid


@job
def medoids(bench: Bench) -> Iterator[Row]:
    if find_spec("kmedoids") is None:
        print("Skipped: kmedoids is not installed.")
        return
    count, keys = MEDOIDS[0], {"k": MEDOIDS[1]}
    we, they = (
        each.costing(_cost(count, keys, each.answer))
        for each in (bench.call(ours, count, keys), bench.call(faster_pam))
    )
    yield Row(
        "k-medoids, 20,000 points, k = 50",
        Goal(speedup=5, cost=1, megabytes=round(they.megabytes / 4)),
        we,
        they,
        "FasterPAM",
    )


@job
def exact_models(bench: Bench) -> Iterator[Row]:
    if find_spec("spopt") is None:
        print("Skipped: spopt is not installed.")
        return
    for name, (count, keys) in MODELS.items():
        results = bench.call(ours, count, keys), bench.call(spopt, name)
        we, they = (each.costing(round(_cost(count, keys, each.answer), 6)) for each in results)
        goal = Goal(speedup=10 if they.seconds > 5 else None, cost=1)
        yield Row(f"{name}, {count:,} × {count:,}", goal, we, they, "spopt with CBC")
