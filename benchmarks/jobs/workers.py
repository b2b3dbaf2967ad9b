"""Two Dask workers against one, each with one thread, where nearly all the work is path loss."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from scipy.ndimage import gaussian_filter, zoom

from benchmarks.harness import Bench, Goal, Row, job

CELLS, CELL_M, WEST, NORTH = 3750, 8, 500_000, 5_000_000
SITES, PHONES = 1000, 8000
SCENARIO = """\
demand = { file = "phones.csv", crs = "EPSG:32632" }
cost = { model = "signal", terrain = "hills.tif" }
facilities = { sites = "masts.csv", k = 8, limit = 125 }
"""


def write_scenario(folder: Path) -> Path:
    """Invented hills, 30 km square, with phones and sites scattered over them."""
    rng = np.random.default_rng(0)
    relief = zoom(gaussian_filter(rng.normal(size=(CELLS // 10, CELLS // 10)), 10), 10, order=1)
    corner = rasterio.Affine(CELL_M, 0, WEST, 0, -CELL_M, NORTH)
    with rasterio.open(folder / "hills.tif", "w", "GTiff", CELLS, CELLS, 1, "EPSG:32632", corner, "float32") as file:
        file.write((600 + 80 * relief / relief.std()).astype("float32"), 1)
    for name, count in ("phones.csv", PHONES), ("masts.csv", SITES):
        east, south = rng.uniform(0.02, 0.98, (2, count)) * CELLS * CELL_M
        pd.DataFrame({"x": WEST + east, "y": NORTH - south}).to_csv(folder / name, index_label="id")
    (scenario := folder / "hills.toml").write_text(SCENARIO, encoding="utf-8")
    return scenario


@job
def workers(bench: Bench) -> Iterator[Row]:
    scenario = write_scenario(bench.folder)
    two, one = (
        bench.command("run", scenario, "--scheduler", "local", "--threads", count, "--out", f"workers-{count}")
        for count in (2, 1)
    )
    if len({(bench.folder / f"workers-{count}" / "assignments.csv").read_bytes() for count in (1, 2)}) > 1:
        raise SystemExit("The plans of one worker and of two differ.")
    title = f"signal, {SITES:,} sites × {PHONES:,} phones, two workers"
    yield Row(title, Goal(speedup=1.7), two, one, "one worker")
