"""Draw warehouses.png from the example: python docs/warehouses.py. It needs matplotlib."""

import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from PIL import Image
from shapely.plotting import patch_from_polygon

import facilityclust

example = Path(__file__).parents[1] / "scenarios" / "warehouses"
plan, towns = facilityclust.run(example / "warehouses.toml"), pd.read_csv(example / "customers.csv")
with tempfile.TemporaryDirectory() as folder:
    plan.write(folder)
    areas = json.loads(Path(folder, "service_areas.geojson").read_bytes())["features"]

figure = Figure(figsize=(6.4, 5.8))
axes = figure.add_axes((0, 0, 1, 1), aspect=1 / np.cos(np.radians(towns.lat.mean())))
axes.set_axis_off()
colours = np.array(colormaps["tab20"].colors)[np.r_[0:20:2, 1:20:2]]
for area, colour in zip(areas, colours, strict=False):
    site, shape = area["properties"], shapely.geometry.shape(area["geometry"])
    own = towns[plan.assignments.facility == site["id"]]
    axes.add_patch(patch_from_polygon(shape, facecolor=(*colour, 0.2), edgecolor="white"))
    axes.scatter(own.lon, own.lat, s=3 + own.pallets / 10, color=colour, linewidths=0)
    axes.plot(site["x"], site["y"], "s", color="black", markersize=5)
    axes.annotate(
        f"{site['id']} {site['utilisation']:.0%}", (site["x"], site["y"]), (0, 7), textcoords="offset points",
        ha="center", fontsize=9, path_effects=[withStroke(linewidth=2.5, foreground="white")],
    )  # fmt: skip
figure.savefig(drawn := io.BytesIO(), dpi=100)
Image.open(drawn).convert("RGB").quantize(128).save(Path(__file__).with_suffix(".png"), optimize=True)
