"""Make terrain.tif, sites.csv and phones.csv beside this script: python make_data.py. It needs matplotlib."""

from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from matplotlib.cbook import get_sample_data
from scipy.ndimage import maximum_filter

PHONES, VILLAGES = 600, 14
here, rng = Path(__file__).parent, np.random.default_rng(0)

model = get_sample_data("jacksboro_fault_dem.npz")
heights = model["elevation"]
# The file calls its northern edge ymin: that is where the first row lies.
grid = rasterio.Affine(float(model["dx"]), 0, float(model["xmin"]), 0, -float(model["dy"]), float(model["ymin"]))
with rasterio.open(
    here / "terrain.tif", "w", "GTiff", *heights.shape[::-1], count=1, crs="EPSG:4326", transform=grid,
    dtype=heights.dtype, compress="deflate", predictor=2,
) as file:  # fmt: skip
    file.write(heights, 1)

row, column = np.nonzero(heights == maximum_filter(heights, 17))
lon, lat = rasterio.transform.xy(grid, row, column)
sites = pd.DataFrame({"id": [f"H{n:03}" for n in range(len(row))], "lon": lon, "lat": lat})
sites.assign(ground_m=heights[row, column]).round(5).to_csv(here / "sites.csv", index=False)

# Villages lie on low ground, away from the edge. Positions are rows and columns of the grid.
inland = np.argwhere(np.pad(np.ones(np.subtract(heights.shape, 60), bool), 30))
appeal = np.exp(-heights[*inland.T] / 150)
villages = rng.choice(inland, VILLAGES, replace=False, p=appeal / appeal.sum())
home = rng.normal(rng.choice(villages, PHONES), 7)
work = rng.normal(rng.choice(villages[:3], PHONES), 4)
outing = rng.choice(inland, PHONES)


def seen(period: str, away: np.ndarray, share_away: float, share_on: float) -> pd.DataFrame:
    spots = np.where(rng.random((PHONES, 1)) < share_away, away, home).clip(2, np.subtract(heights.shape, 2))
    lon, lat = rasterio.transform.xy(grid, *spots.T)
    table = pd.DataFrame({"id": [f"P{n:03}" for n in range(PHONES)], "period": period, "lon": lon, "lat": lat})
    return table[rng.random(PHONES) < share_on]


periods = [seen("night", home, 0, 0.6), seen("workday", work, 0.7, 1), seen("weekend", outing, 0.35, 0.85)]
pd.concat(periods).round(5).to_csv(here / "phones.csv", index=False)
