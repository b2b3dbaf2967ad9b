"""A carrier's rate card: fares by bands of distance, with a minimum charge."""

from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from facilityclust import CostModel, CostOver, InputError, Places, hookimpl

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Band(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    up_to: Amount | None = Field(default=None, description="Its end, which it includes. The last band needs none.")
    per_weight: Amount = Field(default=0.0, description="The money for one unit of weight.")
    per_weight_distance: Amount = Field(default=0.0, description="The money for one unit of weight × distance.")

    @model_validator(mode="after")
    def _has_a_fare(self) -> Self:
        if not self.model_fields_set - {"up_to"}:
            raise ValueError("it has no fare. Add per_weight or per_weight_distance, with 0 if it is free.")
        return self

    @property
    def end(self) -> float:
        return np.inf if self.up_to is None else self.up_to


def _in_order(bands: list[Band]) -> list[Band]:
    if not bands:
        raise ValueError("it needs a band, as in [{ up_to = 100, per_weight = 0.08 }].")
    for index, (band, following) in enumerate(pairwise(bands)):
        if band.up_to is None:
            raise ValueError(f"bands[{index}] has no up_to, so no later band could apply. Add one, or move it last.")
        if following.end <= band.end:
            raise ValueError(
                f"bands[{index + 1}] ends at {following.end:g}, and the band before it at {band.end:g}. "
                "List them from near to far, each with an end of its own."
            )
    return bands


class Tariff(CostOver):
    """Money by a rate card: bands over any other cost, and a minimum for each shipment."""

    name = "tariff"
    unit = "money"

    bands: Annotated[
        list[Band],
        AfterValidator(_in_order),
        Field(description="From near to far, as in [{ up_to = 100, per_weight = 0.08, per_weight_distance = 0.001 }]."),
    ]
    minimum: Annotated[Amount, Field(description="The least money for one shipment.")] = 0.0
    shipments: Annotated[
        str | None, Field(min_length=1, description="The demand's column of shipments. Left out, a line is one.")
    ] = None

    def __init__(self, **options: object) -> None:
        super().__init__(**options)
        if self.minimum:
            vars(self).update(uses_row_amounts=True)

    def prepare(self, demand: Places, sites: Places | None) -> None:
        if self.minimum and demand.level > 0:
            raise InputError(
                f"{self.options_section}.minimum = {self.minimum:g} cannot act on the links to hubs or plants, whose "
                "loads depend on the plan. Give that level a cost of its own, with no minimum."
            )
        if self.shipments and demand.level == 0:
            self._shipments(demand)
        super().prepare(demand, sites)
        self._sites = sites
        self._earth = demand.earth

    def matrix(self, sites: Places, points: Places) -> NDArray[np.float64]:
        distance = self.measured(sites, points)
        band = np.searchsorted([each.end for each in self.bands], distance)
        # One more band holds all that lies beyond the last.
        fare = np.array([*(each.per_weight for each in self.bands), np.inf])[band]
        slope = np.array([*(each.per_weight_distance for each in self.bands), 0.0])[band]
        reached = np.isfinite(distance)
        fare += slope * np.where(reached, distance, 0.0)
        fare[~reached] = np.inf
        return np.maximum(fare, self._least_fare(points)) if self.minimum else fare

    def explain(self, points: Places) -> list[str] | None:
        end = self.bands[-1].up_to
        inner = super().explain(points)
        if end is None:
            return inner
        measure = self.measure(points.earth)
        last = f"the last band, which ends at {end:,.7g} {measure.unit}"
        reasons = [f"no open facility is within {last}"] * len(points)
        if self._sites is None:
            return reasons
        for row, distance in enumerate(measure.nearest(self._sites, points).cost[0]):
            if np.isinf(distance) and inner:
                reasons[row] = inner[row]
            elif end < distance < np.inf:
                reasons[row] = f"its nearest site is {distance:,.7g} {measure.unit} away, beyond {last}"
            elif distance <= end:
                reasons[row] += f"; a closed site is {distance:,.7g} {measure.unit} away"
        return reasons

    def describe(self) -> str:
        measure = self.measure(self._earth)
        count = len(self.bands)
        sentence = f"Fares go by {count} band{'s' * (count > 1)} of {measure.model.name} in {measure.unit}"
        if self.minimum:
            shipment = f"each of '{self.shipments}'" if self.shipments else "each line of the demand"
            sentence += f", with a minimum of {self.minimum:,.7g} for {shipment}"
        return " ".join(filter(None, [f"{sentence}.", measure.describe()]))

    def _shipments(self, points: Places) -> NDArray[np.float64]:
        return points.amounts(self.shipments, f"{self.options_section}.shipments")

    def _least_fare(self, points: Places) -> NDArray[np.float64]:
        """The minimum, for one unit of each row's weight. A row with none ships nothing."""
        weight = points.own_weight
        return np.divide(self.minimum * self._shipments(points), weight, out=np.zeros(len(points)), where=weight > 0)


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Tariff]
