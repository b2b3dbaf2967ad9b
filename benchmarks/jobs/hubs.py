"""A postal network with its levels placed together, beside the same search taking them one by one."""

from collections.abc import Callable, Iterator

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job

ROWS = 50_000
LEVELS = (80, 1.0), (12, 0.5), (2, 0.25)
KEYS = {"crs": "planar", "weight": "weight"}


def together() -> Callable[[], float]:
    import facilityclust

    table, hubs = customers(ROWS), [{"k": k, "rate": rate, "sites": "below"} for k, rate in LEVELS[1:]]
    facilityclust.place(table[:500], k=15, hubs=hubs, effort=0.05, **KEYS)
    return lambda: facilityclust.place(table, k=LEVELS[0][0], hubs=hubs, **KEYS).value


def one_by_one() -> Callable[[], float]:
    import facilityclust

    def total(table=customers(ROWS)) -> float:  # noqa: B008
        value = 0.0
        for index, (k, rate) in enumerate(LEVELS):
            plan = facilityclust.place(table, k=k, sites="demand" if index else None, **KEYS)
            value, table = value + rate * plan.value, plan.facilities[["x", "y", "weight"]]
        return value

    total(customers(500))
    return total


@job
def postal_network(bench: Bench) -> Iterator[Row]:
    we, they = (each.costing(each.answer) for each in map(bench.call, (together, one_by_one)))
    yield Row("50,000 customers, 80 → 12 → 2", Goal(cost=0.97, seconds=30), we, they, "level by level")
