"""How much of the weight must be within a cost of its facility."""

from typing import NamedTuple

import numpy as np

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats, Ints, sums_by

SLACK = 1e-12
"""The share by which sums of weights may differ through rounding alone."""


class ServiceLevel(NamedTuple):
    """Rows that cost more than `limit` may weigh `spare` in all. With none to spare, every row with weight counts."""

    limit: float
    spare: float = 0.0
    each: Floats | None = None
    """What each period has to spare, where the target holds in each."""

    def excess(self, paid: Floats, weight: Floats, period: Ints | None = None) -> float:
        """The weight beyond the limit that is over what is spared."""
        return float(self.excesses(paid, weight, period).sum())

    def excesses(self, paid: Floats, weight: Floats, period: Ints | None = None) -> Floats:
        """That for each period, or else one for them all."""
        missed, slack = weight * ~(paid <= self.limit), SLACK * weight.sum() if self.spare else 0
        if self.each is None or period is None:
            return np.maximum([missed.sum() - self.spare - slack], 0)
        return np.maximum(sums_by(period, missed, len(self.each)) - self.each - slack, 0)

    def stricter(self, by: Floats) -> "ServiceLevel":
        """With less to spare, as `excesses` counts it; but still something."""
        if self.each is None:
            return self._replace(spare=max(self.spare - by.sum(), 1e-300))
        return self._replace(each=np.maximum(self.each - by, 1e-300))


def service_level(limit: float, target: float, points: Places, periods: int) -> ServiceLevel:
    """With this share of the points' weight within the limit, in each period."""
    spared = 1 - target
    if points.period is None or spared in (0, 1):
        return ServiceLevel(limit, spared * float(points.weight.sum()))
    each = spared * sums_by(points.period, points.weight, periods)
    return ServiceLevel(limit, float(each.sum()), each)
