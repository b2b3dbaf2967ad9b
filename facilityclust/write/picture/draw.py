"""A plan as a still map, on matplotlib's axes. On the Earth, those are in degrees of longitude and latitude."""

from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.path import Path

from facilityclust.runtime.arrays import Floats
from facilityclust.write.contents import Contents
from facilityclust.write.lines import by_line
from facilityclust.write.maps.longitudes import seamless
from facilityclust.write.maps.overlays import has_coverage
from facilityclust.write.maps.palette import BORDER, COLOURS, INK, MUTED, RED, facility_colours
from facilityclust.write.picture.backhaul import draw_backhaul
from facilityclust.write.picture.base_map import draw_base
from facilityclust.write.picture.labels import label_facilities, legible, scale_bar
from facilityclust.write.picture.overlays import draw_overlays
from facilityclust.write.picture.viewport import (
    BEYOND,
    FEW_LINES,
    UNSERVED,
    Viewport,
    closed_positions,
    dots,
    turns,
    viewport_of,
)
from facilityclust.write.shapes.links import link_shapes

_MARKERS = "osD^vP"
_PLANT_MARKER = "^"
_OVER_BANDS = COLOURS[1]
"""Orange, which no band is: for every facility there."""
_INK_DOT = 0.5
"""Over a ground in bands the dots have this share of their area, to hide less of it."""
_MOST_DIRECT_LANES = 2000


def draw(contents: Contents, ax: Axes | None = None) -> Axes:
    """Demand in its facility's colour, with areas, links and facilities. With no axes, on a new figure of pyplot's."""
    view = viewport_of(contents)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(10, 7), layout="constrained")[1]
    box = ax.get_window_extent()
    shown = view.filling(box.width / box.height)
    ax.set(xlim=(shown.west, shown.east), ylim=(shown.south, shown.north), aspect=view.aspect)
    ax.spines[:].set_color(BORDER)
    colours = to_rgba_array(COLOURS)[facility_colours(contents.solution.tiers[0].facilities)]
    draw_base(ax, shown, contents.by_model)
    in_bands = has_coverage(draw_overlays(ax, contents, shown))
    if in_bands:
        colours[:] = to_rgba_array(_OVER_BANDS)
    else:
        _draw_areas(ax, contents, view, colours)
    _draw_demand(ax, contents, view, colours, in_bands)
    _draw_direct_lanes(ax, contents, view)
    _draw_links(ax, contents, view.earth)
    _draw_facilities(ax, contents, view, colours)
    draw_backhaul(ax, contents, view)
    ax.ticklabel_format(useOffset=False, scilimits=(-6, 9))
    if view.earth:
        ax.set(xticks=[], yticks=[])
        scale_bar(ax, shown, contents.distance_unit)
    _draw_legend(ax, view.earth)
    label_facilities(ax, contents, view)
    return ax


def _draw_areas(ax: Axes, contents: Contents, view: Viewport, colours: Floats) -> None:
    if contents.areas is None:
        return
    whole = seamless(contents.areas, view.middle) if view.earth else contents.areas
    parts, owner = shapely.get_parts(whole, return_index=True)
    paths = [
        Path.make_compound_path(*(Path(shapely.get_coordinates(ring), closed=True) for ring in shapely.get_rings(part)))
        for part in parts
    ]
    look: dict[str, Any] = {
        "facecolors": colours[owner] * (1, 1, 1, 0.14),
        "edgecolors": colours[owner] * (1, 1, 1, 0.5),
    }
    for turn in turns(ax, view.earth):
        moved = [Path(path.vertices + np.array(turn), path.codes) for path in paths]
        ax.add_collection(PathCollection(moved, linewidths=0.6, zorder=1, **look))


def _draw_demand(ax: Axes, contents: Contents, view: Viewport, colours: Floats, in_bands: bool) -> None:
    x, y, owner = dots(contents, view)
    tier, label = contents.solution.tiers[0], "Demand"
    size = np.full(len(x), np.clip(2e4 / max(len(x), 1), 2, 24))
    if len(x) == len(tier.facility) <= FEW_LINES and np.ptp(weight := contents.solution.problem.demand.places.weight):
        weight, label = by_line(tier, weight), "Demand, sized by weight"
        size = np.maximum(weight * min(2 * size[0] / weight.mean(), 400 / weight.max()), 2.5)
    look: dict[str, Any] = {"linewidths": 0, "zorder": 2, "rasterized": len(x) > FEW_LINES, "alpha": 0.7}
    beyond: dict[str, Any] = look | {"c": MUTED}
    if in_bands:
        beyond = look | {"c": "white", "edgecolors": RED, "linewidths": 0.8, "alpha": 1}
    if (own := (owner >= 0) & ~np.isnan(x)).any():
        if in_bands:
            ax.scatter(x[own], y[own], _INK_DOT * size[own], INK, label=label, **look)
        else:
            ax.scatter(x[own], y[own], size[own], colours[owner[own]], label=label, **look)
    if (own := (owner == BEYOND) & ~np.isnan(x)).any():
        ax.scatter(x[own], y[own], size[own], label="Beyond the limit", **beyond)
    if (own := (owner == UNSERVED) & ~np.isnan(x)).any():
        ax.scatter(x[own], y[own], 16, RED, marker="x", linewidths=1, zorder=2, label="Unserved")


def _draw_direct_lanes(ax: Axes, contents: Contents, view: Viewport) -> None:
    """Those of the heaviest rows, where there are many."""
    tier = contents.solution.tiers[0]
    points = contents.solution.problem.demand.places
    line = np.flatnonzero(tier.facility >= tier.k)
    if not len(line):
        return
    line = line[np.argsort(-by_line(tier, points.weight)[line], kind="stable")[:_MOST_DIRECT_LANES]]
    plants = tier.facilities.take(tier.facility[line])
    rows = points.take(line if tier.row is None else tier.row[line])
    ends = np.unique(np.column_stack([view.across(plants.x), plants.y, view.across(rows.x), rows.y]), axis=0)
    look: dict[str, Any] = {"colors": INK, "alpha": 0.4, "linewidths": 0.5, "linestyles": "dotted", "zorder": 1.5}
    ax.add_collection(LineCollection(list(ends.reshape(-1, 2, 2)), label="Direct lane", **look))


def _draw_links(ax: Axes, contents: Contents, earth: bool) -> None:
    if (links := contents.routes) is None:
        return
    parts, owner = shapely.get_parts(link_shapes(links, earth), return_index=True)
    if len(parts):
        load = links.table["load"].to_numpy()[owner]
        lines = [shapely.get_coordinates(part) + turn for turn in turns(ax, earth) for part in parts]
        widths = (0.6 + 3 * load / (load.max() or 1)).tolist()
        ax.add_collection(LineCollection(lines, colors=INK, alpha=0.6, linewidths=widths, zorder=3))
        ax.plot([], [], color=INK, alpha=0.6, linewidth=2, label="Link, by load")


def _draw_facilities(ax: Axes, contents: Contents, view: Viewport, colours: Floats) -> None:
    """A shape for each level. Beside existing facilities, a new one has a ring and a closed one is a cross."""
    solution = contents.solution
    base = float(np.clip(3000 / len(colours), 12, 110))
    for index, (tier, level) in enumerate(zip(solution.tiers, solution.problem.levels, strict=True)):
        x = view.across(tier.facilities.x[: tier.k])
        y = tier.facilities.y[: tier.k]
        site = tier.site[: tier.k]
        marker = _PLANT_MARKER if level.supply else _MARKERS[index % len(_MARKERS)]
        name = legible(level.name, f"Hub, level {index + 1}" if index else "Hub" if solution.traffic else "Facility")
        name = "Plant" if level.supply else name
        size = max(base, 50) * (1 + 0.5 * index) if index else base
        face, edge = (INK, "white") if index else (colours[: tier.k], INK)
        look: dict[str, Any] = {"linewidths": size**0.5 / 5, "zorder": 4 + index}
        ax.scatter(x, y, 2 * size, "white", marker=marker, linewidths=0, zorder=4 + index)
        # The space keeps a name that starts with an underscore in the legend.
        ax.scatter(x, y, size, face, marker=marker, edgecolors=edge, label=f" {name}", **look)
        if level.existing and (new := (site < 0) | (site >= level.existing)).any():
            ax.scatter(x[new], y[new], 2.8 * size, "none", edgecolors=INK, label="New", **look)
    x, y = closed_positions(solution)
    if len(x):
        # Under a horizon, the cross of one that closes later must show over its mark.
        zorder = 3.5 if solution.tiers[0].open_in is None else 4 + len(solution.tiers)
        ax.scatter(view.across(x), y, max(base, 50), "white", marker="X", edgecolors=INK, zorder=zorder, label="Closed")


def _draw_legend(ax: Axes, earth: bool) -> None:
    """Under the map, with one entry for each name."""
    entries = {label: handle for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 0 if earth else -0.04)}
    legend = ax.legend(entries.values(), entries, ncols=8, frameon=False, handletextpad=0.4, **place)
    for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
        text.set(text=text.get_text().strip(), parse_math=False, color=INK)
        if isinstance(handle, PathCollection):
            handle.set(sizes=[70 if handle.get_zorder() > 3 else 30], linewidth=1.2)
