"""Draw masts.png from the example: python docs/masts.py. It needs matplotlib."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from PIL import Image
from rasterio.plot import plotting_extent

import facilityclust

example = Path(__file__).parents[1] / "scenarios" / "masts"
plan, phones = facilityclust.run(example / "masts.toml"), pd.read_csv(example / "phones.csv")
limit, covered = plan.summary["scenario"]["facilities"]["limit"], plan.assignments.covered

figure = Figure(figsize=(6.4, 6), layout="constrained")
axes = figure.add_subplot()
with rasterio.open(example / "terrain.tif") as file:
    shade = LightSource().hillshade(file.read(1).astype(float), dx=75, dy=92)
    axes.imshow(shade, "gray", vmin=-0.3, extent=plotting_extent(file))
with tempfile.TemporaryDirectory() as folder:
    plan.write(folder)
    with rasterio.open(Path(folder, "coverage.tif")) as file:
        loss = np.ma.masked_greater(file.read(1, masked=True), limit)
        image = axes.imshow(loss, "viridis_r", alpha=0.55, vmin=90, vmax=limit, extent=plotting_extent(file))
axes.scatter(phones.lon[covered], phones.lat[covered], 3, "black", linewidths=0, label="covered phone")
axes.scatter(phones.lon[~covered], phones.lat[~covered], 9, "red", linewidths=0, label="not covered")
axes.scatter(plan.facilities.x, plan.facilities.y, 90, "white", marker="^", edgecolors="black", label="mast")
axes.set_aspect(1 / np.cos(np.radians(phones.lat.mean())))
axes.set_axis_off()
figure.legend(loc="outside lower center", ncols=3, frameon=False)
figure.colorbar(image, shrink=0.6, extend="min", label="loss from the best mast, dB")
figure.savefig(drawn := io.BytesIO(), dpi=100)
Image.open(drawn).convert("RGB").quantize(200, Image.Quantize.FASTOCTREE).save(
    Path(__file__).with_suffix(".png"), optimize=True
)
