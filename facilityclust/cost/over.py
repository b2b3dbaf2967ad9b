"""The base of a cost model that takes another as its option."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, WithJsonSchema

from facilityclust.cost.checked import Cost
from facilityclust.cost.distance import Distance
from facilityclust.cost.model import CostModel
from facilityclust.model.backdrop import Backdrop
from facilityclust.model.link import Link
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

    @property
    def inner(self) -> CostModel:
        """The other model, which is prepared once this one is."""
        return self._inner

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

    def note_sites(self, sites: Places, anywhere: bool, given: Places | None) -> None:
        self._inner.note_sites(sites, anywhere, given)

    def note_below(self, model: CostModel) -> None:
        self._inner.note_below(model)

    def roofs(self) -> Places | None:
        return self._inner.roofs()

    def figures(self, sites: Places, points: Places, costs: Floats) -> Mapping[str, ArrayLike]:
        """The other model's, at its own costs."""
        if type(self._inner).figures is CostModel.figures:
            return {}
        cost = self.measure(points.earth)
        keys = np.nan_to_num(np.column_stack([sites.x, sites.y, sites.row_numbers * (sites.records is not None)]))
        _, first, site = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return cost.figures(sites, points, cost.paired(sites, first[:, None], points, site.ravel())[:, 0])

    def heights_needed(self, sites: Places, points: Places, limit: float) -> ArrayLike | None:
        """A limit is in this model's unit, so only that of the other model is heeded."""
        return self.measure(points.earth).heights_needed(sites, points, self._inner.own_limit() or np.inf)

    def link(self, site: Places, point: Places) -> Link | None:
        """The other model's path and facts. Its terms are no parts of this cost, so their sum is one more fact."""
        link = self._inner.link(site, point)
        if link is None:
            return None
        own = float(np.asarray(self.matrix(site, point))[0, 0])
        measure = self.measure(point.earth)
        facts = {f"{self._inner.name} ({measure.unit})": float(measure.matrix(site, point)[0, 0]), **link.facts}
        finite = {name: value for name, value in facts.items() if np.isfinite(value)}
        return replace(link, terms={self.name: own} if np.isfinite(own) else {}, facts=finite)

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

    def dearness(self) -> float:
        return self._inner.dearness()

    def explain(self, points: Places) -> list[str] | None:
        return self._inner.explain(points)

    def backdrop(self) -> Backdrop | None:
        return self._inner.backdrop()

    def _state_units(self, distance: str | None, price: str) -> None:
        super()._state_units(distance, price)
        self._inner._state_units(distance, price)
