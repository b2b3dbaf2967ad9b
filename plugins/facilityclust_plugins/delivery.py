"""Delivery minutes, estimated from straight-line distance."""

from typing import Annotated, Literal

from numpy.typing import ArrayLike
from pydantic import Field

from facilityclust import CostModel, InputError, Link, Norm, Places, hookimpl

_KM = {"km": 1.0, "m": 0.001, "mi": 1.609344}


class Delivery(CostModel):
    """Minutes for one trip: straight-line distance × detour / speed, doubled for a round trip, plus the stop."""

    name = "delivery"
    unit = "minutes"
    needs_rate = True

    detour: Annotated[
        float, Field(ge=1, allow_inf_nan=False, description="The length by road over the straight line, such as 1.3.")
    ] = 1.3
    speed_kmh: Annotated[float, Field(gt=0, allow_inf_nan=False, description="The mean speed on the road.")] = 50.0
    round_trip: Annotated[bool, Field(description="Whether the drive back counts too.")] = False
    stop_minutes: Annotated[
        float, Field(ge=0, allow_inf_nan=False, description="The time at the customer, once for each trip.")
    ] = 0.0
    planar_unit: Annotated[
        Literal["km", "m", "mi"] | None, Field(description="The unit of planar positions; km if it is left out.")
    ] = None

    _planar = False

    def prepare(self, demand: Places, sites: Places | None) -> None:
        if demand.earth and self.planar_unit:
            raise InputError(
                f'{self.options_section}.planar_unit = "{self.planar_unit}" cannot act: these positions are on the '
                "Earth, where their CRS gives the distances. Remove it."
            )
        self._planar = not demand.earth

    def matrix(self, sites: Places, points: Places) -> ArrayLike:
        norm = self.norm()
        return norm.offset + norm.scale * sites.distances(points)

    def norm(self) -> Norm:
        road_km = _KM[self.planar_unit or "km"] * self.detour * (2 if self.round_trip else 1)
        return Norm(scale=60 * road_km / self.speed_kmh, offset=self.stop_minutes)

    def link(self, site: Places, point: Places) -> Link:
        straight_km = float(site.distances(point)[0, 0]) * _KM[self.planar_unit or "km"]
        minutes = 60 * straight_km / self.speed_kmh
        terms = {"straight line": minutes, "detour": minutes * (self.detour - 1)}
        if self.stop_minutes:
            terms["stop"] = self.stop_minutes
        if self.round_trip:
            terms["way back"] = minutes * self.detour
        return Link(terms, {"straight_line_km": straight_km})

    def describe(self) -> str:
        way = "there and back" if self.round_trip else "one way, without the return,"
        stop = f"include a stop of {self.stop_minutes:g} min" if self.stop_minutes else "include no stop"
        sentence = f"Minutes are {way} at {self.speed_kmh:g} km/h over {self.detour:g} × the straight line, and {stop}"
        if not self._planar:
            return f"{sentence}."
        if self.planar_unit:
            return f"{sentence}; x and y are in {self.planar_unit}."
        return f"{sentence}; x and y are taken as km (see {self.options_section}.planar_unit)."


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Delivery]
