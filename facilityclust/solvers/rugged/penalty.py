"""What a cost counts for at one row, as a guide to new positions. The solver on the pool has the true objective."""

from typing import NamedTuple

import numpy as np

from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.solvers.rugged.params import PENALTY


class Penalty(NamedTuple):
    """It rises with the cost: along a line, and in a soft step at the limit."""

    spread: float
    ceiling: float
    limit: float
    slope: float
    step: float

    @classmethod
    def of(cls, subproblem: Subproblem, paid: Floats, *, cover_first: bool) -> "Penalty":
        """For a plan in which the rows pay this."""
        level = subproblem.level
        reached = paid[np.isfinite(paid) & (subproblem.points.weight > 0)]
        highest = float(reached.max(initial=0))
        spread = float(reached.std() if len(reached) else 0) or highest or 1.0
        ceiling = max(highest, level.limit or 0) + PENALTY.unreached * spread
        if level.limit is not None and (cover_first or level.objective == "coverage"):
            return cls(spread, ceiling, level.limit, PENALTY.tie_weight, 1.0)
        if level.objective == "worst":
            return cls(spread, ceiling, highest, PENALTY.tie_weight, 1.0)
        if level.limit is None:
            return cls(spread, ceiling, 0.0, 1.0, 0.0)
        return cls(spread, ceiling, level.limit, 1.0, PENALTY.limit_weight)

    def __call__(self, costs: Floats) -> Floats:
        spreads = (np.minimum(costs, self.ceiling) - self.limit) / self.spread
        return self.slope * spreads + self.step * np.tanh(spreads / (2 * PENALTY.softness)) / 2
