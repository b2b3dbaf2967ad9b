"""One line of a stress test."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from facilityclust.model.trial import AS_WRITTEN

_SAME_WEIGHT = 1e-9
"""Unserved weights that differ by a smaller share differ by rounding alone."""


class CaseFigures(NamedTuple):
    """What some facilities are worth in one case."""

    value: float | None
    """None if no facility is left to serve."""
    objective: str
    unit: str
    k: int
    unserved_weight: float
    """Over all periods, without the rows that have no position."""
    unserved_share: float
    covered_share: float | None
    promise_shares: Mapping[str, float]
    """By each promise's name, in its worst period."""

    @property
    def is_partial(self) -> bool:
        """Whether the value looks better for what is unserved. Under coverage it looks worse."""
        return self.unserved_weight > 0 and self.objective != "coverage"

    def change_from(self, other: "CaseFigures | None") -> float | None:
        """By what share the value is above the other's; None if the two do not compare."""
        if other is None or self.value is None or not other.value:
            return None
        if (self.objective, self.unit) != (other.objective, other.unit):
            return None
        same_service = math.isclose(self.unserved_weight, other.unserved_weight, rel_tol=_SAME_WEIGHT)
        if (self.is_partial or other.is_partial) and not same_service:
            return None
        return self.value / other.value - 1


@dataclass(frozen=True, eq=False)
class StressCase:
    """A plan's facilities under the scenario itself, under a variant, or with one of them lost."""

    name: str = AS_WRITTEN
    kept: CaseFigures | None = None
    """With the plan's facilities; None if they could not be valued."""
    best: CaseFigures | None = None
    """For a variant: with those of a fresh search, if that found a plan."""
    notes: list[str] = field(default_factory=list)
    lost_level: int | None = None
    """For a loss: the facility's level, from 1."""

    @property
    def note(self) -> str:
        return " ".join(self.notes)
