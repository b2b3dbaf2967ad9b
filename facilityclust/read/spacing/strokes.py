"""Lines joined end to end into strokes, each of which goes on as straight as it can at every junction."""

from typing import NamedTuple

import numpy as np

from facilityclust.geometry.earth import to_space
from facilityclust.read.spacing.points import MeasuredLines
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by

_MOST_ARMS = 8
"""At a junction, an end is compared with so many others. That is all of them, short of a star of lines."""


class Strokes(NamedTuple):
    """The longest is first. The arrays but `length_m` are over the lines, stroke after stroke."""

    length_m: Floats
    stroke: Ints
    line: Ints
    backward: Bools
    line_m: Floats

    @classmethod
    def of(cls, lines: MeasuredLines, earth: bool) -> "Strokes":
        stroke, entered = _walked(_partners(lines, earth))
        line_m = lines.line_m[entered // 2]
        length_m = sums_by(stroke, line_m)
        longest_first = np.argsort(-length_m, kind="stable")
        stroke = np.argsort(longest_first)[stroke]
        order = np.argsort(stroke, kind="stable")
        line, backward = np.divmod(entered[order], 2)
        return cls(length_m[longest_first], stroke[order], line, backward == 1, line_m[order])

    def of_lines(self) -> Ints:
        """The stroke that each line is in."""
        return self.stroke[np.argsort(self.line)]

    def on_lines(self, stroke: Ints, along_m: Floats) -> tuple[Ints, Floats]:
        """Places along strokes, as lines and the metres along those."""
        start_m = self.line_m.cumsum() - self.line_m
        at_m = start_m[np.searchsorted(self.stroke, stroke)] + along_m
        step = np.searchsorted(start_m, at_m, "right") - 1
        line_m = self.line_m[step]
        gone_m = np.minimum(at_m - start_m[step], line_m)
        return self.line[step], np.where(self.backward[step], line_m - gone_m, gone_m)


def _partners(lines: MeasuredLines, earth: bool) -> list[int]:
    """For each end, the end that continues it, or -1. Line i starts with end 2i, and stops with end 2i + 1."""
    edges = lines.edges
    first = lines.first_edge[:-1]
    last = lines.first_edge[1:] - 1
    tips = np.hstack([edges.start[first], edges.end[last]]).reshape(-1, 2)
    inner = np.hstack([edges.end[first], edges.start[last]]).reshape(-1, 2)
    heading = to_space(inner[:, 0], inner[:, 1], earth) - to_space(tips[:, 0], tips[:, 1], earth)
    heading /= np.maximum(np.linalg.norm(heading, axis=1, keepdims=True), np.finfo(float).tiny)

    order = np.lexsort(tips.T)
    pairs = np.vstack([np.column_stack([order[:-gap], order[gap:]]) for gap in range(1, _MOST_ARMS)])
    pairs = pairs[(tips[pairs[:, 0]] == tips[pairs[:, 1]]).all(axis=1)]
    cosine = (heading[pairs[:, 0]] * heading[pairs[:, 1]]).sum(axis=1)
    partner = [-1] * len(tips)
    for one, other in pairs[np.argsort(cosine, kind="stable")].tolist():
        if partner[one] < 0 and partner[other] < 0:
            partner[one] = other
            partner[other] = one
    return partner


def _walked(partner: list[int]) -> tuple[Ints, Ints]:
    """For each line in the order of the walk: its stroke, and the end that it is entered by. Rings come last."""
    ends = range(len(partner))
    seen = [False] * (len(partner) // 2)
    strokes = []
    entered = []
    count = 0
    for start in (*(end for end in ends if partner[end] < 0), *ends):
        if seen[start // 2]:
            continue
        end = start
        while end >= 0 and not seen[end // 2]:
            seen[end // 2] = True
            strokes.append(count)
            entered.append(end)
            end = partner[end ^ 1]
        count += 1
    return np.array(strokes, np.int64), np.array(entered, np.int64)
