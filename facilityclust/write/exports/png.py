"""plan.png: the map, under the plan's name and main figures, in the shape of a slide."""

from collections.abc import Mapping
from textwrap import shorten
from typing import Any, BinaryIO

from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from facilityclust.write.contents import Contents
from facilityclust.write.exports.overview import caption
from facilityclust.write.maps.palette import INK
from facilityclust.write.picture.draw import draw
from facilityclust.write.picture.labels import legible


def write(file: BinaryIO, contents: Contents, summary: Mapping[str, Any]) -> None:
    # The user's own matplotlibrc might ask for LaTeX, or for another size.
    with style.context("default"):
        figure = Figure(figsize=(12.8, 7.2), dpi=200)
        # Without a canvas, each label would be measured on a new image of the full size.
        FigureCanvasAgg(figure)
        left = 0.025 if contents.solution.problem.demand.places.earth else 0.07
        draw(contents, figure.add_axes((left, 0.09, 0.975 - left, 0.78)))
        title = shorten(legible(summary["scenario"].get("name"), "Facility plan"), 75, placeholder="…")
        figure.text(left, 0.935, title, size=20, weight="bold", color=INK, parse_math=False)
        figure.text(left, 0.892, legible(caption(summary)), size=12, color=INK, parse_math=False)
        figure.savefig(file, format="png")
