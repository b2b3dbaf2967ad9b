"""Draw NAME.png for each method, or for those named: python docs/methods/pictures.py [NAME ...]

Each picture sets a method's own clusters, unrefined, beside a contrast on the same generated points.
It needs matplotlib.
"""

import io
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image

import facilityclust

COLOURS = np.array(colormaps["tab20"].colors)[np.r_[0:14:2, 16:20:2, 1:14:2, 17:20:2]]


def towns(rng):
    """Five round towns of different sizes."""
    sizes = [900, 600, 500, 300, 200]
    centres = np.repeat([(0, 0), (5, 1), (2, 4), (7.5, 4.5), (-2.5, 4)], sizes, axis=0)
    return rng.normal(centres, np.repeat([0.9, 0.7, 0.6, 0.5, 0.4], sizes)[:, None])


def grid(rng, columns=9, rows=7, size=60):
    """Many like groups, where a descent is apt to leave two centres in one and one between two."""
    centres = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2)
    return rng.normal(np.repeat(centres, size, axis=0), 0.15)


def spirals(rng):
    turn = np.tile(np.linspace(2, 9, 800), 3)
    angle = turn + np.repeat([0, 2 * np.pi / 3, 4 * np.pi / 3], 800)
    return rng.normal(np.column_stack([turn * np.cos(angle), turn * np.sin(angle)]), 0.12)


def shapes(rng):
    """A big disc, two small ones and two chained ellipses, among outliers."""
    ellipses = [
        ((0, 0), (1, 1), 10_000),
        ((1.6, 0.35), (0.2, 0.2), 1600),
        ((1.6, -0.35), (0.2, 0.2), 1600),
        ((-0.55, 1.75), (0.65, 0.25), 3200),
        ((1.25, 1.75), (0.65, 0.25), 3200),
    ]
    parts = [np.linspace((0.1, 1.75), (0.6, 1.75), 30), rng.uniform((-1.4, -1.2), (2.1, 2.2), (100, 2))]
    for centre, axes, count in ellipses:
        spot = np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
        parts.append(centre + np.column_stack([spot.real, spot.imag]) * axes)
    return rng.permutation(np.vstack(parts))


def panel(method, k, title=None, seeds=1, **options):
    """With several seeds, the worst result is drawn."""
    return title or method, seeds, {"method": method, "k": k, "options": options}


def descent(k):
    return panel("kmeans", k, "the worst of 5 k-means descents", seeds=5, restarts=1, moves=0)


PICTURES = {
    "kmeans": (towns, [panel("kmeans", 5, "k = 5"), panel("kmeans", 12, "k = 12")]),
    "isodata": (grid, [descent(63), panel("isodata", 63, "the worst of 5 isodata runs", seeds=5)]),
    "ga": (grid, [descent(63), panel("ga", 63, "the worst of 5 ga runs", seeds=5)]),
    "mst": (spirals, [panel("kmeans", 3), panel("mst", 3)]),
    "hierarchical": (
        towns,
        [panel("hierarchical", 5, linkage, linkage=linkage) for linkage in ("ward", "complete", "single")],
    ),
    "birch": (lambda rng: grid(rng, 6, 5, 1500), [panel("birch", 6, "k = 6"), panel("birch", 30, "k = 30")]),
    "cure": (shapes, [panel("birch", 5), panel("mst", 5), panel("cure", 5)]),
    "nn": (spirals, [panel("nn", k, f"k = {k}") for k in (60, 12, 3)]),
}


def colours_of(points, labels):
    """For each cluster in turn, the colour that is in use farthest away."""
    centres = points.groupby(labels).mean().loc[0:].to_numpy()
    apart, chosen = np.full((len(COLOURS), len(centres)), np.inf), []
    for cluster, centre in enumerate(centres):
        chosen.append(colour := apart[:, cluster].argmax())
        apart[colour] = np.minimum(apart[colour], np.linalg.norm(centres - centre, axis=1))
    return COLOURS[chosen]


def draw(name):
    make, panels = PICTURES[name]
    points = pd.DataFrame(make(np.random.default_rng(0)), columns=["x", "y"])
    figure = Figure((3 * len(panels), 2.9), layout="constrained")
    for axes, (title, seeds, keys) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        solve = partial(facilityclust.place, points, crs="planar", metric="squared", refine=False, **keys)
        plan = max((solve(seed=seed) for seed in range(seeds)), key=lambda plan: plan.value)
        labels = plan.assignments.cluster.to_numpy()
        colours = np.where(labels[:, None] < 0, 0.5, colours_of(points, labels)[labels])
        axes.scatter(points.x, points.y, s=4, c=colours, linewidths=0)
        axes.scatter(plan.facilities.x, plan.facilities.y, s=22, c="black", marker="+", linewidths=1)
        axes.set_title(f"{title}\nsquared error {plan.value:,.0f}", fontsize=9)
        axes.set_aspect("equal", "datalim")
        axes.set_axis_off()
    full = io.BytesIO()
    figure.savefig(full, dpi=100)
    small = Image.open(full).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)
    small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        draw(name)
