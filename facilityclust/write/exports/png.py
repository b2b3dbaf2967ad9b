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
from facilityclust.write.picture.panels import draw_costs, draw_timeline
from facilityclust.write.timeline import has_horizon

# These are shares of the picture. A box is its left, bottom, width and height.
_MAP_RIGHT = 0.975
_MAP_RIGHT_OF_PANELS = 0.7
_COSTS_BOX = (0.72, 0.6, 0.255, 0.24)
_TIMELINE_BOX = (0.79, 0.09, 0.185, 0.39)


def write(file: BinaryIO, contents: Contents, summary: Mapping[str, Any]) -> None:
    # The user's own matplotlibrc might ask for LaTeX, or for another size.
    with style.context("default"):
        figure = Figure(figsize=(12.8, 7.2), dpi=200)
        # Without a canvas, each label would be measured on a new image of the full size.
        FigureCanvasAgg(figure)
        left = 0.025 if contents.solution.problem.demand.places.earth else 0.07
        right = _MAP_RIGHT_OF_PANELS if _draw_panels(figure, contents, summary) else _MAP_RIGHT
        draw(contents, figure.add_axes((left, 0.09, right - left, 0.78)))
        title = shorten(legible(summary["scenario"].get("name"), "Facility plan"), 75, placeholder="…")
        figure.text(left, 0.935, title, size=20, weight="bold", color=INK, parse_math=False)
        figure.text(left, 0.892, legible(caption(summary)), size=12, color=INK, parse_math=False)
        figure.savefig(file, format="png")


def _draw_panels(figure: Figure, contents: Contents, summary: Mapping[str, Any]) -> bool:
    """Whether there are any: only a supply chain has them."""
    if not contents.solution.problem.levels[0].in_chain:
        return False
    draw_costs(figure.add_axes(_COSTS_BOX), summary)
    if has_horizon(summary):
        draw_timeline(figure.add_axes(_TIMELINE_BOX), contents.solution)
    return True
