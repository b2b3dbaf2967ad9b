"""The picture of a pair: its profile or its route if it has one, beside its terms."""

from collections.abc import Mapping
from textwrap import fill, shorten
from typing import Any, BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from facilityclust.cost.checked import Cost
from facilityclust.model.link import Link
from facilityclust.model.places import Places
from facilityclust.write.link.profile import draw_profile
from facilityclust.write.link.route import draw_route
from facilityclust.write.link.words import end_name, fact_cells, pair_name, term_cells, verdict
from facilityclust.write.maps.palette import BLUE, INK, MUTED, PALE, RED
from facilityclust.write.picture.labels import legible

# These are shares of the picture. A box is its left, bottom, width and height.
_LEFT = 0.06
_DRAWING_BOX = (_LEFT, 0.19, 0.62, 0.64)
_PANEL_LEFT = 0.71
_PANEL_RIGHT = 0.975
_PANEL_TOP = 0.83
_PANEL_HEIGHT = 0.7
_LINE_HEIGHT = 0.045
_LINE_HEIGHT_ALONE = 0.1
_NAMES_WIDTH = 0.125
_FIGURES_WIDTH = 0.045
_LETTERS_A_LINE = 150
_REMARK_LINES = 3


def write_picture(
    file: BinaryIO, summary: Mapping[str, Any], link: Link, ends: tuple[Places, Places], cost: Cost
) -> None:
    distance_unit = summary["distance_unit"]
    # The user's own matplotlibrc might ask for LaTeX, or for another size.
    with style.context(["default", {"text.parse_math": False, "text.color": INK}]):
        figure = Figure(figsize=(12.8, 7.2), dpi=150)
        FigureCanvasAgg(figure)
        title = shorten(legible(pair_name(summary), "One link"), 75, placeholder="…")
        figure.text(_LEFT, 0.935, title, size=20, weight="bold")
        answer = legible(verdict(summary))
        figure.text(_LEFT, 0.885, answer[:1].upper() + answer[1:], size=14, color=INK if summary["allowed"] else RED)
        names = tuple(legible(end_name(summary[key]), summary[key]["kind"]) for key in ("site", "other"))
        with cost.blamed(" to draw the pair"):
            if link.profile:
                draw_profile(figure.add_axes(_DRAWING_BOX), link.profile, names, distance_unit)
            elif link.route:
                draw_route(figure.add_axes(_DRAWING_BOX), link.route, ends, names, cost.model.backdrop(), distance_unit)
        _draw_panel(figure, summary, alone=not (link.profile or link.route))
        remarks = legible(" ".join(summary["remarks"]))
        figure.text(_LEFT, 0.015, fill(remarks, _LETTERS_A_LINE, max_lines=_REMARK_LINES), size=10, va="bottom")
        figure.savefig(file, format="png")


def _draw_panel(figure: Figure, summary: Mapping[str, Any], *, alone: bool) -> None:
    """The terms, and under them the facts."""
    terms = summary["terms"]
    facts = fact_cells(summary)
    bars = len(terms) + (summary["cost"] is not None)
    line_height = min(_LINE_HEIGHT_ALONE if alone else _LINE_HEIGHT, _PANEL_HEIGHT / (bars + len(facts) + 1))
    left = _LEFT if alone else _PANEL_LEFT
    if bars:
        width = _PANEL_RIGHT - _FIGURES_WIDTH - left - _NAMES_WIDTH
        height = bars * line_height
        _draw_terms(figure.add_axes((left + _NAMES_WIDTH, _PANEL_TOP - height, width, height)), summary, left)
    for line, (name, cell) in enumerate(facts.items(), bars + 1):
        y = _PANEL_TOP - line * line_height
        figure.text(left, y, legible(name), size=10, color=MUTED, va="center")
        figure.text(_PANEL_RIGHT, y, cell, size=10, ha="right", va="center")


def _draw_terms(ax: Axes, summary: Mapping[str, Any], left: float) -> None:
    """A waterfall: each bar starts where the last one ends."""
    names = [legible(name, "term") for name in summary["terms"]]
    values = list(summary["terms"].values())
    starts = np.cumsum([0.0, *values])[:-1].tolist()
    colours = [PALE] * len(values)
    if summary["cost"] is not None:
        names.append(legible(f"total, {summary['unit']}", "total"))
        values.append(summary["cost"])
        starts.append(0.0)
        colours.append(BLUE if summary["allowed"] else RED)
    lines = np.arange(len(values))
    ax.barh(lines, values, 0.6, starts, color=colours)
    reach = [*np.add(starts, values), 0.0, summary["limit"] or 0.0]
    if summary["limit"] is not None:
        ax.axvline(summary["limit"], color=INK, linewidth=0.8, linestyle="dashed")
        ax.text(summary["limit"], -0.6, "limit", size=8, color=MUTED, ha="center", va="bottom")
    ax.set(xlim=(min(reach), min(reach) + 1.01 * (np.ptp(reach) or 1)), ylim=(len(values) - 0.5, -0.5))
    ax.axis("off")
    across_picture = blended_transform_factory(ax.figure.transSubfigure, ax.transData)
    for line, name, cell in zip(lines.tolist(), names, term_cells(values), strict=True):
        look: dict[str, Any] = {"transform": across_picture, "size": 10, "va": "center"}
        ax.text(left, line, name, **look)
        ax.text(_PANEL_RIGHT, line, cell, ha="right", **look)
