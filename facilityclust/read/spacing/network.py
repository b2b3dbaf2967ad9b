"""Evenly spaced points over a network of lines, however it is cut up, with no heaps where lines meet or run together.

Points go at equal steps along each stroke, the longest stroke first. One that falls near an earlier point is dropped,
and any stretch that this leaves far from all points gets another: a greedy maximal Poisson-disc sample.
"""

import numpy as np
from scipy.spatial import KDTree

from facilityclust.geometry.earth import to_space
from facilityclust.read.spacing.points import MeasuredLines, middles
from facilityclust.read.spacing.strokes import Strokes
from facilityclust.runtime.arrays import Floats, Ints

APART = 0.6
"""No two points are nearer than this share of the spacing. Being over a half, it leaves a second carriageway none."""
_PROBES = 10
"""Gaps are looked for at so many places in each spacing."""
_KM_PER_M = 1e-3


def over_network(lines: MeasuredLines, spacing_m: float, earth: bool) -> tuple[Ints, Floats]:
    """Each point's line and its metres along it, in that order."""

    def in_space(line: Ints, along_m: Floats) -> Floats:
        x, y, _ = lines.points(line, along_m)
        return to_space(x, y, earth)

    radius = APART * spacing_m * (_KM_PER_M if earth else 1)
    strokes = Strokes.of(lines, earth)
    spacings = strokes.length_m / spacing_m
    counts = np.maximum(np.round(spacings), np.ceil(spacings / (2 * APART)))
    line, along_m = strokes.on_lines(*middles(strokes.length_m, counts))
    even = in_space(line, along_m)
    kept = _thinned(even, radius)

    probe_line, probe_m = middles(lines.line_m, np.ceil(lines.line_m * _PROBES / spacing_m))
    probes = in_space(probe_line, probe_m)
    far = np.flatnonzero(np.isinf(KDTree(even[kept]).query(probes, distance_upper_bound=radius)[0]))
    added = far[_thinned(probes[far], radius)]

    line = np.append(line[kept], probe_line[added])
    along_m = np.append(along_m[kept], probe_m[added])
    order = np.lexsort((along_m, line))
    return line[order], along_m[order]


def _thinned(space: Floats, radius: float) -> Ints:
    """In order, each point that is beyond the radius of all that were kept before it."""
    tree = KDTree(space)
    dropped = np.zeros(len(space), bool)
    kept = []
    for index in range(len(space)):
        if not dropped[index]:
            kept.append(index)
            dropped[tree.query_ball_point(space[index], radius)] = True
    return np.array(kept, np.int64)
