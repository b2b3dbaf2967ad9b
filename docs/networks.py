"""Draw post.png and backhaul.png from the examples: python docs/networks.py. It needs matplotlib."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from PIL import Image
from rasterio.plot import plotting_extent

import facilityclust

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "scenarios"


def draw(name, axes, marks):
    """The example's links and facilities, over what is on the axes. `marks` has a label, shape and colour a level."""
    plan = facilityclust.run(EXAMPLES / name / f"{name}.toml")
    places = plan.facilities.set_index(["level", "id"])[["x", "y"]]
    for link in plan.links.itertuples():
        ends = places.loc[[(link.level, link.hub), (link.level - 1, link.facility)]]
        axes.plot(ends.x, ends.y, color=marks[link.level - 1][2], linewidth=link.level - 0.8)
    for level, (label, shape, colour) in enumerate(marks, 1):
        own = places.loc[level]
        axes.scatter(own.x, own.y, 45 * level, colour, marker=shape, edgecolors="black", label=label, zorder=3)
    axes.set_aspect(1 / np.cos(np.radians(places.y.mean())))
    axes.set_axis_off()
    axes.figure.legend(loc="outside lower center", ncols=4, frameon=False)
    axes.figure.savefig(drawn := io.BytesIO(), dpi=90)
    Image.open(drawn).convert("RGB").quantize(96, Image.Quantize.FASTOCTREE).save(DOCS / f"{name}.png", optimize=True)


post, backhaul = (Figure(figsize=(6.4, 6), layout="constrained").add_subplot() for _ in range(2))

towns = pd.read_csv(EXAMPLES / "depots" / "towns.csv")
post.scatter(towns.lon, towns.lat, 3 + towns.population / 4000, "silver", linewidths=0)
draw("post", post, [("office", "o", "white"), ("sorting centre", "s", "tab:blue"), ("national hub", "D", "tab:red")])

with rasterio.open(EXAMPLES / "masts" / "terrain.tif") as file:
    shade = LightSource().hillshade(file.read(1).astype(float), dx=75, dy=92)
    backhaul.imshow(shade, "gray", vmin=-0.8, extent=plotting_extent(file))
phones, offered = pd.read_csv(EXAMPLES / "masts" / "phones.csv"), pd.read_csv(EXAMPLES / "backhaul" / "gateways.csv")
backhaul.scatter(phones.lon, phones.lat, 3, "black", linewidths=0, label="phone")
backhaul.scatter(offered.lon, offered.lat, 70, "white", marker="s", edgecolors="tab:red", label="site with fibre")
draw("backhaul", backhaul, [("relay", "^", "gold"), ("gateway", "s", "tab:red")])
