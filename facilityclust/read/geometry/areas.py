"""The notice for areas of demand, each of which counts as one point."""

import numpy as np

from facilityclust.model.places import Places
from facilityclust.read.geometry.crs import PLANAR, Crs, to_lonlat
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats


def tell_of_areas(table: Table, widest: Floats, crs: Crs) -> None:
    """`widest` is the west, south, east and north of the widest area. Its size tells a reader whether this matters."""
    x = widest[[0, 2]]
    y = widest[[1, 3]]
    earth = crs != PLANAR
    if earth:
        x, y, _ = to_lonlat(x, y, crs)
    corners = Places.at(x, y, earth=earth)
    span = np.format_float_positional(corners.distances(corners).max(), precision=3, fractional=False, trim="-")
    table.tell(
        f"{table.source}: each area counts as one point, its centroid, though one spans {span} "
        f"{'km' if earth else 'units'}. Costs and coverage are those of that point alone, and the rest of the area may "
        "be beyond any limit. Set demand.spacing_m to spread each over many points.",
        "areas",
    )
