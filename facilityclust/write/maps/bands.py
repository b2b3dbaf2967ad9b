"""The bands in which a map shows the cost over the ground, such as the strength of a signal."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.write.maps.palette import BAND_COLOURS, NOT_COVERED
from facilityclust.write.words import figure, headed

UNKNOWN = -1
_ROUND_STEPS = np.array([1, 2, 5, 10])
_OUTER_SHARE = 0.05
"""The bands span what the rows pay, but for this share at each end."""
_DIGITS = 5


class Swatch(NamedTuple):
    label: str
    colour: str


@dataclass(frozen=True, eq=False)
class Bands:
    title: str
    edges: Floats
    """The highest cost of each band that is covered, rising."""
    key: list[Swatch]
    """One for each edge, and a last for the ground beyond them."""

    def of(self, costs: Floats) -> Ints:
        """Each cost's place in the key, or UNKNOWN. A cost at the limit is covered."""
        band = np.where(np.isinf(costs), len(self.edges), np.searchsorted(self.edges, costs))
        return np.where(np.isnan(costs), UNKNOWN, band)


def bands_for(paid: Floats, limit: float | None, unit: str, dbm_at_no_loss: float | None) -> Bands:
    """Of a round width that suits what the rows pay. They end at the limit; with none, the last is open."""
    count = len(BAND_COLOURS)
    paid = paid[np.isfinite(paid)]
    low, high = np.quantile(paid, [_OUTER_SHARE, 1 - _OUTER_SHARE]) if len(paid) else (0.0, 0.0)
    if limit is not None:
        high = limit
    # Where the rows tell nothing, the bands span the upper half of the costs.
    span = high - low if low < high else high / 2
    step = _round_step((span or 1.0) / (count - 1))
    if limit is None:
        last_but_one = max(np.round(high / step), count - 1) * step
        edges = np.append(last_but_one - step * np.arange(count - 1)[::-1], np.inf)
    else:
        edges = limit - step * np.arange(count)[::-1]
        edges = edges[(edges > 0) | (edges == limit)]
    if dbm_at_no_loss is None:
        title = headed("Loss" if unit == "dB" else "Cost", unit)
        labels = _labels(edges, "or less", "over")
    else:
        title = "Signal (dBm)"
        labels = _labels(dbm_at_no_loss - edges, "or more", "below")
    return Bands(title, edges, list(map(Swatch, labels, [*BAND_COLOURS[-len(edges) :], NOT_COVERED])))


def _round_step(step: float) -> float:
    """The nearest of 1, 2, 5, 10, 20 and so on, by ratio."""
    steps = 10 ** np.floor(np.log10(step)) * _ROUND_STEPS
    return float(steps[np.abs(np.log(steps / step)).argmin()])


def _labels(edges: Floats, better: str, worse: str) -> list[str]:
    texts = [figure(edge, _DIGITS).replace("-", "\N{MINUS SIGN}") for edge in edges[np.isfinite(edges)].tolist()]
    labels = [f"{texts[0]} {better}", *(f"{one} to {other}" for one, other in pairwise(texts))]
    if np.isfinite(edges[-1]):
        return [*labels, f"not covered: {worse} {texts[-1]}"]
    return [*labels, f"{worse} {texts[-1]}", "not reached"]
