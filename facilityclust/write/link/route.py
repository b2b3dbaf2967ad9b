"""A route over the roads that the cost model knows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from facilityclust.model.backdrop import Backdrop
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats
from facilityclust.write.maps.backdrop import pieces_in
from facilityclust.write.maps.palette import BLUE, BORDER, INK, LAND, MUTED, ROAD
from facilityclust.write.picture.labels import legible, scale_bar
from facilityclust.write.picture.viewport import Viewport

_MARGIN = 0.1
_LEAST_MARGIN = 0.002
"""In degrees, about a block: a very short route still has some roads round it."""
_MOST_PIECES = 100_000


def draw_route(
    ax: Axes,
    route: tuple[Floats, Floats],
    ends: Sequence[Places],
    names: Sequence[str],
    backdrop: Backdrop | None,
    distance_unit: str,
) -> None:
    earth = ends[0].earth
    x = np.unwrap(route[0], period=360) if earth else np.asarray(route[0])
    y = np.asarray(route[1])
    margin = max(_MARGIN * max(np.ptp(x), np.ptp(y)), _LEAST_MARGIN)
    box = ax.get_window_extent()
    view = Viewport(x.min() - margin, y.min() - margin, x.max() + margin, y.max() + margin, earth)
    view = view.filling(box.width / box.height)
    ax.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=view.aspect, facecolor=LAND)
    ax.spines[:].set_color(BORDER)
    if backdrop and backdrop.roads:
        road_x = view.across(backdrop.roads[0])
        road_y = backdrop.roads[1]
        kept = pieces_in(view[:4], road_x, road_y, backdrop.speeds)[:_MOST_PIECES]
        ax.add_collection(LineCollection(list(np.dstack([road_x[kept], road_y[kept]])), colors=ROAD, linewidths=0.6))
        ax.text(0.995, 0.01, legible(backdrop.credit), transform=ax.transAxes, ha="right", size=7, color=MUTED)
    ax.plot(x, y, color=BLUE, linewidth=2.2, label="Route")
    for end, name, marker, face in zip(ends, names, "so", (INK, "white"), strict=True):
        ax.scatter(view.across(end.x), end.y, 70, face, marker=marker, edgecolors=INK, zorder=3, label=name)
    if earth:
        ax.set(xticks=[], yticks=[])
        scale_bar(ax, view, distance_unit)
    ax.legend(loc="upper left", bbox_to_anchor=(0, 0 if earth else -0.04), ncols=3, frameon=False)
