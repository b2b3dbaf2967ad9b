"""From a client's raw files to a plan: order lines with ZIP codes, a population raster, and areas."""

import json
from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
import zipcodes
from affine import Affine

from benchmarks.data import customers
from benchmarks.harness import Bench, Goal, Row, job

CUSTOMERS = 50_000
DEPOTS = 10
RASTER_SIDE = 5000
GRID = "EPSG:3035"
GRID_CORNER = np.array([4_000_000, 2_700_000])


def _order_lines(path: Path, count: int) -> Path:
    """A year's lines. Excel has eaten the codes' leading zeros, and a seventh are ZIP+4."""
    rng = np.random.default_rng(0)
    known = pd.DataFrame(zipcodes.list_all()).astype({"lat": float, "long": float})
    mainland = known[known.lat.between(24, 50) & known.long.between(-125, -66) & (known.zip_code_type == "STANDARD")]
    codes = rng.choice(mainland.zip_code, CUSTOMERS)
    typed = np.array(
        [f"{code}-{at % 10_000:04d}" if at % 7 == 0 else code.lstrip("0") for at, code in enumerate(codes)]
    )
    customer = rng.integers(CUSTOMERS, size=count)
    days = pd.date_range("2027-01-01", "2027-12-31").strftime("%Y-%m-%d")
    lines = {
        "order": np.arange(count) // 3,
        "date": rng.choice(days, count),
        "customer": np.char.add("C", customer.astype(str)),
        "zip": typed[customer],
        "article": rng.integers(10_000, 20_000, count),
        "kg": rng.lognormal(3, 1, count).round(1),
    }
    pd.DataFrame(lines).to_csv(path, index=False)
    return path


@job
def order_lines(bench: Bench) -> Iterator[Row]:
    keys = "demand.id=customer", "demand.repeats=sum", 'demand.locate={postcode="zip", country="US"}'
    flags = ["-k", DEPOTS, "--weight", "kg", "--json", "--quiet", *(word for key in keys for word in ("--set", key))]
    for millions, goal in (1, Goal(seconds=5, speedup=2, cost=1)), (10, Goal(speedup=2, cost=1)):
        path = _order_lines(bench.folder / "lines.csv", millions * 1_000_000)
        ours = bench.command("run", path, *flags)
        peer = bench.script("order_lines.py", path, DEPOTS, bench.folder / "peer")
        measures = ours.costing(json.loads(ours.answer)["value"]), peer.costing(float(peer.answer))
        yield Row(f"{millions}M order lines with ZIP codes, k = {DEPOTS}", goal, *measures, "pandas script")


def _population(path: Path) -> Path:
    """Cells of 100 m, every one of them with people, tiled and compressed as such grids are published."""
    rows = customers(1_000_000)
    cells = np.histogram2d(rows.y, rows.x, RASTER_SIDE, weights=rows.weight)[0].astype("float32")
    cells += np.random.default_rng(0).exponential(0.05, cells.shape) + 0.001
    west, south = GRID_CORNER
    place = Affine(100, 0, west, 0, -100, south + 100 * RASTER_SIDE)
    shape = RASTER_SIDE, RASTER_SIDE, 1
    with rasterio.open(path, "w", "GTiff", *shape, GRID, place, "float32", tiled=True, compress="deflate") as file:
        file.write(cells, 1)
    return path


@job
def population(bench: Bench) -> Iterator[Row]:
    path = _population(bench.folder / "people.tif")
    goal = Goal(seconds=30, megabytes=2000)
    yield Row("a raster of 25M cells, k = 100", goal, bench.command("run", path, "-k", 100))
    pooled = bench.command("run", path, "-k", 100, "--set", "demand.spacing_m=1000")
    yield Row("the same, pooled to 1 km", goal, pooled)


@job
def areas(bench: Bench) -> Iterator[Row]:
    seeds = GRID_CORNER + np.random.default_rng(0).uniform(0, 100_000, (10_000, 2))
    land = shapely.box(*GRID_CORNER, *GRID_CORNER + 100_000)
    districts = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds))), land)
    gpd.GeoDataFrame(geometry=districts, crs=GRID).to_file(path := bench.folder / "districts.gpkg")
    ours = bench.command("run", path, "-k", 100, "--set", "demand.spacing_m=100")
    yield Row("10,000 districts as 1M points, k = 100", Goal(seconds=10), ours)
