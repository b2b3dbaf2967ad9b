"""Rows whose positions are in range, and yet look wrong."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from facilityclust.arrays import Floats, Ints
from facilityclust.model.places import Places
from facilityclust.space.earth import to_space

SLIPS: dict[str, Callable[[Floats, Floats], tuple[Floats, Floats]]] = {
    "x and y look swapped": lambda x, y: (y, x),
    "the sign of x looks wrong": lambda x, y: (-x, y),
    "the sign of y looks wrong": lambda x, y: (x, -y),
    "both signs look wrong": lambda x, y: (-x, -y),
}
"""Each slip, and what undoes it."""
FAR = "far from all the rest"

_SAMPLE = 20_000
# More far rows than this share are a region of their own.
_STRAY_SHARE = 0.02


def misplaced(places: Places, demand: Places) -> dict[str, Ints]:
    """The places that lie well apart from the bulk of the demand, by the likely reason.

    The bulk's radius holds three quarters of its distinct positions. A place has slipped if it is over one radius from
    the bulk, and undoing the slip brings it ten times closer. Otherwise it is far at four radii.
    """
    known = np.flatnonzero(~np.isnan(demand.x))
    sample = np.unique(demand.space[known[:: len(known) // _SAMPLE + 1]], axis=0)
    if len(sample) < 4:
        return {}
    centre = np.median(sample, axis=0)
    reach = np.linalg.norm(sample - centre, axis=1)
    radius = np.quantile(reach, 0.75, method="lower")
    bulk = KDTree(sample[reach <= 2 * radius])
    rows = np.flatnonzero(np.linalg.norm(places.space - centre, axis=1) > 2 * radius)
    gap = bulk.query(places.space[rows])[0]
    rows, gap = rows[gap > radius], gap[gap > radius]
    found = {}
    # On a plane the origin means nothing, and a mirrored position fits only by chance.
    for slip, undo in SLIPS.items() if places.earth else ():
        x, y = undo(places.x[rows], places.y[rows])
        left = bulk.query(to_space(x, y, earth=True))[0]
        mended = (np.abs(y) <= 90) & (left < gap / 10) & (left < radius)
        found[slip], rows, gap = rows[mended], rows[~mended], gap[~mended]
    far = rows[gap > 4 * radius]
    if len(far) <= max(2, _STRAY_SHARE * len(places)):
        found[FAR] = far
    return {reason: rows for reason, rows in found.items() if len(rows)}
