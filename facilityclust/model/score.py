"""The one order in which plans are compared."""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats

WEIGHT_DIGITS = 12
"""Sums of weights are rounded to so many digits, so that equal sums of different rows tie."""


class Score(NamedTuple):
    """Lexicographic, and lower is better. A step of the search leaves at zero whatever it does not judge."""

    violation: float = 0.0
    """How far the rules are broken, in load or weight. Zero for a feasible plan."""
    unserved_weight: float = 0.0
    unserved_rows: int = 0
    """The rows that no open facility reaches."""
    facilities: int = 0
    """Where no cost decides an open k: how far it is from the preferred one, or k itself if the fewest are wanted."""
    hubs: int = 0
    """The same, summed over the levels of hubs."""
    value: float = 0.0
    """The worst case, or minus the covered weight, where that is the objective."""
    money: float = 0.0
    """Where a level's rate is 0: the costs that count. The total then has that level's legs too."""
    relays: int = 0
    """Their number, where they cost nothing and the total only breaks ties."""
    total: float = 0.0
    """Serving and fixed costs: the objective, or else what breaks its ties."""

    @property
    def question(self) -> tuple[float, ...]:
        """What is settled before the value. A bound on the value holds only among plans that agree in this."""
        return self.unserved_weight, self.unserved_rows, self.facilities, self.hubs

    def beats(self, other: "Score", gain: float) -> bool:
        """Whether it is lower at the first place where the two differ by more than the share `gain`."""
        for own, theirs in zip(self, other, strict=True):
            margin = 0 if isinstance(theirs, int) else gain * abs(theirs)
            if own < theirs - margin:
                return True
            if own > theirs + margin:
                return False
        return False


def sum_of_weights(weight: Floats) -> float:
    return float(f"{weight.sum():.{WEIGHT_DIGITS}g}")


def unserved_in(paid: Floats, weight: Floats) -> Score:
    """The score of the rows that no facility reaches, which pay infinitely much."""
    unserved = ~np.isfinite(paid)
    return Score(unserved_weight=sum_of_weights(weight[unserved]), unserved_rows=int(unserved.sum()))
