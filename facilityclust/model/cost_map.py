"""A plan's cost over the ground, for the maps."""

from collections.abc import Callable
from dataclasses import dataclass

from facilityclust.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class CostMap:
    """The maps draw it in bands, and mark the ground beyond the limit."""

    costs: Callable[[Floats, Floats], Floats]
    """From x and y to the cost from the best facility, in the plan's unit: infinite if none reaches, NaN if unknown."""
    dbm_at_no_loss: float | None = None
    """Under a link budget: the signal's strength is this less the cost, and the key is then in dBm."""
