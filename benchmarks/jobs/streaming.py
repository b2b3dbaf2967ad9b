"""More rows than the memory that the run is given."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Measure, Row, job

POSTCODES = "gb_postcodes_epsg27700.csv.gz"


def _file(bench: Bench, millions: int) -> Path:
    """A million customers, and copies of them that are each moved 20 km east of the last."""
    path, block = bench.folder / f"{millions}-million.parquet", customers(1_000_000)
    if not path.exists():
        with pq.ParquetWriter(path, pa.Table.from_pandas(block).schema) as file:
            for shift in range(millions):
                file.write_table(pa.Table.from_pandas(block.assign(x=block.x + 20 * shift)))
    return path


def _run(bench: Bench, millions: int, memory: str, method: str = "auto") -> Measure:
    flags = "-k", 100, "--weight", "weight", "--set", "demand.crs=planar", "--method", method, "--memory", memory
    measure = bench.command("run", _file(bench, millions), *flags, "--json", "--quiet")
    return measure.costing(json.loads(measure.answer)["value"])


@job
def streaming(bench: Bench) -> Iterator[Row]:
    few = _run(bench, 3, "1GB")
    yield Row("3M rows in 1GB, k = 100", Goal(megabytes=1000), few)
    for method in ("auto", "birch", "cure"):
        goal = Goal(seconds=min(60, round(11 * few.seconds)), megabytes=1000)
        yield Row(f"30M rows in 1GB, k = 100, `{method}`", goal, _run(bench, 30, "1GB", method))
    yield Row("5M rows in 1GB, k = 100", Goal(cost=1.002), _run(bench, 5, "1GB"), _run(bench, 5, "4GB"), "in memory")


@job
def postcodes(bench: Bench) -> Iterator[Row]:
    if not (bench.data and (path := bench.data / "demand" / POSTCODES).exists()):
        print(f"postcodes needs --data DIR, with DIR/demand/{POSTCODES}.")
        return
    flags = "-k", 1000, "--set", "demand.id=postcode", "--set", "demand.crs=EPSG:27700"
    yield Row(
        "1.74M British postcodes, k = 1,000", Goal(seconds=30, megabytes=1500), bench.command("run", path, *flags)
    )
