"""The base of a cost model that takes another as its option."""

from collections.abc import Sequence
from copy import copy
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, WithJsonSchema

from facilityclust.cost.checked import Cost
from facilityclust.cost.distance import Distance
from facilityclust.cost.model import CostModel
from facilityclust.model.backdrop import Backdrop
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats

OVER = "over"


class CostOver(CostModel):
    """A function of another model's cost, which `measured` gives. Only `name`, `unit` and `matrix` are required.

    The other model decides where facilities may stand, whether places need positions, and what the map shows.
    """

    over: Annotated[
        CostModel | None,
        WithJsonSchema({"type": "object"}),
        Field(description='Any cost model with its options, as in { model = "delivery" }. Left out, it is distance.'),
    ] = None

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._inner = copy(self.over) if self.over else Distance()
        vars(self).update(uses_positions=self._inner.uses_positions, rugged=self._inner.rugged)
        vars(self).update(uses_row_amounts=self.uses_row_amounts or self._inner.uses_row_amounts)

    def __copy__(self) -> Self:
        """Each copy is prepared for places of its own."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _inner=copy(self._inner))
        return other

    def options(self) -> dict[str, Any]:
        return super().options() | {OVER: {"model": self._inner.name} | self._inner.options()}

    def measure(self, earth: bool) -> Cost:
        """The other model as the scenario has it, with its calibration and in its units."""
        return Cost(self._inner, earth)

    def measured(self, sites: Places, points: Places) -> Floats:
        """Sites × points under the other model. A pair beyond a limit that its options imply is unreachable."""
        costs = self.measure(points.earth).matrix(sites, points)
        limit = self._inner.own_limit()
        return costs if limit is None else np.where(costs > limit, np.inf, costs)

    def prepare(self, demand: Places, sites: Places | None) -> None:
        # Workers are sent an attribute again only if it is a new object.
        self._inner = copy(self._inner)
        self._inner.prepare(demand, sites)

    def note_existing(self, existing: Places) -> None:
        self._inner.note_existing(existing)

    def site_ids(self) -> Sequence[str] | None:
        return self._inner.site_ids()

    def measures_between(self, points: Places) -> bool:
        return self._inner.measures_between(points)

    def candidates(self, demand: Places) -> Places | None:
        return self._inner.candidates(demand)

    @property
    def snaps(self) -> bool:
        return self._inner.snaps or type(self).snap is not CostOver.snap

    def snap(self, places: Places) -> Places:
        return self._inner.snap(places)

    def explain(self, points: Places) -> list[str] | None:
        return self._inner.explain(points)

    def backdrop(self) -> Backdrop | None:
        return self._inner.backdrop()

    def _state_units(self, distance: str | None, price: str) -> None:
        super()._state_units(distance, price)
        self._inner._state_units(distance, price)
