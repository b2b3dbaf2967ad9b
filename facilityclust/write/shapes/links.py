"""The lines that draw a plan's links, on the Earth or on a plane."""

import numpy as np
import shapely

from facilityclust.write.links import Links
from facilityclust.write.shapes.globe import Shapes, arcs


def link_shapes(links: Links, earth: bool) -> Shapes:
    """A MultiLineString for each link; None where its ends coincide, or one has no position."""
    if earth:
        return arcs(links.start, links.end)
    shapes, drawn = np.full(len(links.start), None), np.linalg.norm(links.end - links.start, axis=1) > 0
    shapes[drawn] = [shapely.MultiLineString([ends]) for ends in zip(links.start[drawn], links.end[drawn], strict=True)]
    return shapes
