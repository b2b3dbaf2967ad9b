"""Driving minutes on an OpenStreetMap extract, with no server."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from facilityclust import Backdrop, CostModel, InputError, Places, hookimpl, tell
from facilityclust_plugins.road.joins import Atlas, Joins, Register
from facilityclust_plugins.road.network import network_in
from facilityclust_plugins.road.router import Router
from facilityclust_plugins.road.tags import BY_PERMISSION_KMH, SPEEDS_KMH

Speed = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Road(CostModel):
    """Driving minutes by the quickest route on an OpenStreetMap extract."""

    name = "road"
    unit = "minutes"
    needs_rate = True

    network: Annotated[Path, Field(description="The extract: .osm.pbf or .osm.")]
    round_trip: Annotated[bool, Field(description="Count the way there and the way back.")] = False
    stop_minutes: Annotated[float, Field(ge=0, allow_inf_nan=False, description="Added once to each trip.")] = 0.0
    direction: Annotated[
        Literal["outbound", "inbound"], Field(description="outbound: from the facility. inbound: to it.")
    ] = "outbound"
    max_snap_km: Annotated[float, Field(gt=0, description="A place farther from every road is not reached.")] = 2.0
    snap_speed_kmh: Annotated[Speed, Field(description="On the straight line between a place and its road.")] = 15.0
    not_joined: Annotated[
        Sequence[Literal["tunnel", "motorway"]], Field(description="Roads that are driven, but that no place joins.")
    ] = ("tunnel",)
    speeds: Annotated[
        Mapping[str, float], Field(description="Km/h by highway class, where no limit is mapped; 0 closes a class.")
    ] = {}
    top_speed_kmh: Annotated[Speed, Field(description="The vehicle drives no faster, whatever the limit.")] = 130.0

    def prepare(self, demand: Places, sites: Places | None) -> None:
        self._check(demand)
        network = network_in(
            self.network, speeds=dict(self.speeds), top_kmh=self.top_speed_kmh, not_joined=self.not_joined
        )
        self._atlas, self._link_km = Atlas(network.pieces, network.links.km), network.links.km
        self._link_pace = network.links.pace
        ways = (True, False) if self.round_trip else (self.direction == "outbound",)
        self._routers = [Router(network.links, network.up, network.down, outbound=way) for way in ways]
        self._registers = [self._registered(demand, "demand rows")]
        if sites is not None:
            self._registers.append(register := self._registered(sites, "sites"))
            if len(far := np.flatnonzero(register.joins.off_km > self.max_snap_km)):
                tell(
                    f"{len(far):,} of the {len(sites):,} sites can serve no one, being {self._too_far()}. The first is "
                    f"{sites.describe(far[0])}, at {register.joins.off_km[far[0]]:,.3g} km."
                )

    def matrix(self, sites: Places, points: Places) -> NDArray[np.float64]:
        ends = self._joins(sites), self._joins(points), self.max_snap_km, 60 / self.snap_speed_kmh
        minutes = self._routers[0].minutes(*ends)
        if self.round_trip:
            minutes += self._routers[1].minutes(*ends)
        minutes += self.stop_minutes
        return minutes

    def snap(self, places: Places) -> Places:
        return self._atlas.snapped(places)

    def candidates(self, demand: Places) -> Places | None:
        """The junctions around the demand. Some best plan stands on junctions and joins alone (Hakimi, 1964)."""
        pieces, reached = self._atlas.pieces, self._joins(demand).off_km <= self.max_snap_km
        ends = (pieces.along_km == 0) | (pieces.along_km == self._link_km[pieces.link, None])
        spots = np.unique(pieces.lon[ends] + 1j * pieces.lat[ends])
        junctions, space = Places.at(spots.real, spots.imag, earth=True), demand.space[reached]
        if not len(space):
            return None
        middle = (space.min(axis=0) + space.max(axis=0)) / 2
        radius = 1.2 * np.linalg.norm(space - middle, axis=1).max()
        near = np.linalg.norm(junctions.space - middle, axis=1) <= radius
        return junctions.take(near) if near.any() else None

    def explain(self, points: Places) -> list[str]:
        reasons = "no route by road connects it with an open facility", f"it is {self._too_far()}"
        return [reasons[far] for far in (self._joins(points).off_km > self.max_snap_km).tolist()]

    def describe(self) -> str:
        way = f"one way {'from' if self.direction == 'outbound' else 'to'} the facility, without the return,"
        stop = f"a stop of {self.stop_minutes:g} min" if self.stop_minutes else "no stop"
        return (
            f"Minutes are {'there and back' if self.round_trip else way} on the roads of {self.network.name} "
            f"(© OpenStreetMap contributors) with no traffic, and include {stop}."
        )

    def backdrop(self) -> Backdrop:
        pieces, kmh = self._atlas.pieces, 60 / self._link_pace.min(axis=1)
        return Backdrop("Roads: © OpenStreetMap contributors", roads=(pieces.lon, pieces.lat), speeds=kmh[pieces.link])

    def _check(self, demand: Places) -> None:
        if not demand.earth:
            raise InputError(
                "The cost model 'road' needs positions on the Earth, but demand.crs is 'planar'. Set demand.crs to "
                "the file's real CRS, such as EPSG:25832, or use the model 'delivery'."
            )
        for kind in sorted(self.speeds.keys() - (classes := SPEEDS_KMH | BY_PERMISSION_KMH).keys()):
            raise InputError(f"cost.speeds names '{kind}', which is no class of road. Use one of {', '.join(classes)}.")
        for kind, speed in self.speeds.items():
            if not 0 <= speed < np.inf:
                raise InputError(f"cost.speeds.{kind} = {speed:g} is no speed. Give km/h, or 0 to close the class.")

    def _registered(self, places: Places, what: str) -> Register:
        register, pieces = Register(self._atlas, places), self._atlas.pieces
        off = register.joins.off_km
        if off.min() > self.max_snap_km:
            raise InputError(
                f"All {len(places):,} {what} are {self._too_far()}. The nearest is "
                f"{places.describe(int(off.argmin()))}, at {off.min():,.1f} km; the roads span longitude "
                f"{pieces.lon.min():.2f} to {pieces.lon.max():.2f} and latitude {pieces.lat.min():.2f} to "
                f"{pieces.lat.max():.2f}. Check the positions and their CRS, use an extract that covers them, or "
                "raise cost.max_snap_km."
            )
        return register

    def _too_far(self) -> str:
        return f"over {self.max_snap_km:g} km from any connected road in {self.network.name}"

    def _joins(self, places: Places) -> Joins:
        known = (register.find(places) for register in self._registers)
        return next(filter(None, known), None) or self._atlas.joins(places)


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Road]
