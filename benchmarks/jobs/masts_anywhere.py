"""Masts anywhere over a town's buildings, where one path takes ten times as long as one over open terrain."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
import rasterio

from benchmarks.harness import Bench, Goal, Row, job
from benchmarks.jobs.path_loss import data_file

TERRAIN, BUILDINGS = "terrain/bilbao_dem.tif", "terrain/bilbao_building_heights.tif"
PHONES = 2000
EDGE_CELLS = 20
"""No phone is nearer than this to the raster's edge."""
SHAPES = {
    "5 masts cover the most": "k = 5, limit = 120",
    "5 masts at the least loss": "k = 5",
    "the fewest masts that cover 90%": "limit = 125, target = 0.9",
}


@job
def masts_over_bilbao(bench: Bench) -> Iterator[Row]:
    """The cost is the plan's value: the phones covered, or the sum of their losses."""
    if not (data_file(bench, TERRAIN) and data_file(bench, BUILDINGS)):
        return
    with rasterio.open(bench.data / BUILDINGS) as file:
        cells = np.random.default_rng(0).integers(EDGE_CELLS, np.array(file.shape) - EDGE_CELLS, (PHONES, 2))
        x, y = file.xy(*cells.T)
    pd.DataFrame({"x": x, "y": y}).to_csv(bench.folder / "bilbao.csv", index=False)
    terrain, buildings = (json.dumps(str(bench.data / name)) for name in (TERRAIN, BUILDINGS))
    for title, facilities in SHAPES.items():
        (bench.folder / "bilbao.toml").write_text(
            f'demand = {{ file = "bilbao.csv", crs = "EPSG:25830" }}\nfacilities = {{ {facilities} }}\n'
            f'[cost]\nmodel = "signal"\nterrain = {terrain}\nbuildings = {buildings}\n'
            "frequency_mhz = 1800\nmast_height = 5\n",
            encoding="utf-8",
        )
        measure = bench.command("run", "bilbao.toml", "--out", "bilbao")
        summary = json.loads((bench.folder / "bilbao" / "summary.json").read_text(encoding="utf-8"))
        title = f"{PHONES:,} phones in Bilbao, anywhere: {title} (k = {summary['k']})"
        yield Row(title, Goal(seconds=15), measure.costing(summary["value"]))
