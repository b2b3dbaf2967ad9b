"""The colours of every map and chart."""

import numpy as np

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Ints

INK, MUTED, RULE, BLUE, PALE, RED = "#1b2733", "#5d6b79", "#e6eaee", "#2468a8", "#a9c3dc", "#c8372d"
LAND, SEA, BORDER, ROAD = "#f8f7f3", "#dde8f0", "#b4bcc4", "#9aa2aa"
COLOURS = ("#2f74b5", "#e58a1f", "#2f9a6b", "#8b62b8", "#d1608f", "#1fa6b8", "#9a6b45", "#93a329", "#4f55a8", "#cfa600")
"""For facilities. Red is kept for what must stand out."""
TERM_COLOURS = {
    "serving": "#2468a8",
    "links": "#7fb0dc",
    "fixed": "#e58a1f",
    "relays": "#c2503a",
    "handling": "#2f9a6b",
    "stock": "#8b62b8",
    "opening": "#cfa600",
    "closing": "#9a6b45",
}
BAND_COLOURS = ("#2a62c2a6", "#2f9bd0a6", "#62cbcbb3", "#bbe6c0b3", "#fdf6b0b3")
"""For the cost over the ground, from the lowest. They rise in lightness, and let the terrain show through."""
NOT_COVERED, BUILDING, HOP = "#d9707073", "#1b273366", "#6a1b9a"
STATUS_COLOURS = {"kept": PALE, "new": BLUE, "closed": MUTED}
MOST_COLOURED = 2000
"""Above this, colours are dealt in turn."""


def facility_colours(facilities: Places) -> Ints:
    """For each, an index into COLOURS: the one whose nearest holder so far is farthest."""
    colours = np.arange(len(facilities)) % len(COLOURS)
    if len(colours) <= MOST_COLOURED and facilities.located:
        space, nearest = facilities.space.T.copy(), np.full((len(COLOURS), len(colours)), np.inf)
        for at in range(len(colours)):
            colours[at] = colour = nearest[:, at].argmax()
            nearest[colour] = np.minimum(nearest[colour], ((space - space[:, at, None]) ** 2).sum(axis=0))
    return colours
