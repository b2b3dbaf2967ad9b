"""Evenly spaced points over a network of lines, however it is cut up, with no heaps where lines meet or run together.

Points go at equal steps along each stroke. One is dropped if it lies beside a longer stroke, as on a second
carriageway, or beside an earlier point, as in a hairpin bend. A stretch that is then far from all points gets one.
"""

import numpy as np
from scipy.spatial import KDTree

from facilityclust.geometry.earth import M_PER_KM, to_space
from facilityclust.read.spacing.points import MeasuredLines, middles
from facilityclust.read.spacing.strokes import Strokes
from facilityclust.runtime.arrays import Bools, Floats, Ints

_BESIDE = 0.25
"""Within this share of the spacing, a point adds nothing to its neighbour."""
_CARRIAGEWAYS_M = 40.0
"""The two halves of a road are seldom further apart. At a fine spacing, this much is beside too."""
_FAR = 0.6
"""Beyond this share of the spacing from every point lies a gap. It is over a half, which even steps leave."""
_PROBES = 10
"""The lines are sampled at so many places in each spacing."""


def over_network(lines: MeasuredLines, spacing_m: float, earth: bool) -> tuple[Ints, Floats]:
    """Each point's line and its metres along it, in that order."""

    def in_space(line: Ints, along_m: Floats) -> Floats:
        x, y, _ = lines.points(line, along_m)
        return to_space(x, y, earth)

    metre = 1 / M_PER_KM if earth else 1.0
    far = _FAR * spacing_m * metre
    beside = min(max(_BESIDE * spacing_m, _CARRIAGEWAYS_M) * metre, far)
    strokes = Strokes.of(lines, earth)
    probe_line, probe_m = middles(lines.line_m, np.ceil(lines.line_m * _PROBES / spacing_m))
    probes = in_space(probe_line, probe_m)

    stroke, at_m = middles(strokes.length_m, _counts(strokes.length_m / spacing_m))
    line, along_m = strokes.on_lines(stroke, at_m)
    even = in_space(line, along_m)
    apart = np.flatnonzero(~_beside_longer(even, stroke, probes, strokes.of_lines()[probe_line], beside))
    kept = apart[_thinned(even[apart], beside)]

    in_gap = np.flatnonzero(np.isinf(KDTree(even[kept]).query(probes, distance_upper_bound=far)[0]))
    added = in_gap[_thinned(probes[in_gap], far)]

    line = np.append(line[kept], probe_line[added])
    along_m = np.append(along_m[kept], probe_m[added])
    order = np.lexsort((along_m, line))
    return line[order], along_m[order]


def _counts(spacings: Floats) -> Floats:
    """The points on strokes of so many spacings. A short one has none, and no other is left with a gap."""
    rounded = np.round(spacings)
    return np.where(rounded > 0, np.maximum(rounded, np.ceil(spacings / (2 * _FAR))), 0)


def _beside_longer(space: Floats, stroke: Ints, probes: Floats, probe_stroke: Ints, radius: float) -> Bools:
    """Strokes are numbered from the longest."""
    pairs = KDTree(space).sparse_distance_matrix(KDTree(probes, balanced_tree=False), radius, output_type="ndarray")
    beside = np.zeros(len(space), bool)
    beside[pairs["i"][probe_stroke[pairs["j"]] < stroke[pairs["i"]]]] = True
    return beside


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
