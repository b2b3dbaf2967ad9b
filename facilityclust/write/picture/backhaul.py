"""The hops, the relays and the fibre on a still map."""

from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from facilityclust.write.contents import Contents
from facilityclust.write.maps.palette import HOP
from facilityclust.write.picture.viewport import Viewport, turns
from facilityclust.write.shapes.links import link_shapes


def draw_backhaul(ax: Axes, contents: Contents, view: Viewport) -> None:
    backhaul = contents.solution.backhaul
    if backhaul is None or contents.hops is None:
        return
    parts = shapely.get_parts(link_shapes(contents.hops, view.earth))
    if len(parts):
        lines = [shapely.get_coordinates(part) + turn for turn in turns(ax, view.earth) for part in parts]
        edge = withStroke(linewidth=3.2, foreground="white")
        ax.add_collection(LineCollection(lines, colors=HOP, linewidths=1.5, path_effects=[edge], zorder=3, label="Hop"))
    relay: dict[str, Any] = {"s": 70, "c": HOP, "marker": "D", "edgecolors": "white", "linewidths": 1.2, "zorder": 3.9}
    fibre: dict[str, Any] = {"s": 130, "c": "white", "marker": "s", "edgecolors": HOP, "linewidths": 2.2, "zorder": 3.8}
    for name, places, look in ("Relay", backhaul.relays.places, relay), ("Fibre", backhaul.fibre, fibre):
        if places and not np.isnan(places.x).all():
            ax.scatter(view.across(places.x), places.y, label=name, **look)
