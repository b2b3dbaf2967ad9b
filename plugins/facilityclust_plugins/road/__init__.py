"""Driving minutes or km on an OpenStreetMap extract, with no server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from facilityclust import Backdrop, CostModel, InputError, Link, Places, highways, hookimpl, tell
from facilityclust_plugins.road.arrays import Bools, Floats
from facilityclust_plugins.road.cache import network_in, roads_in
from facilityclust_plugins.road.ferries import BOARDING_MINUTES
from facilityclust_plugins.road.joins import Atlas, Joins, Register
from facilityclust_plugins.road.route import Route, RouteFinder
from facilityclust_plugins.road.router import Router

CREDIT = "© OpenStreetMap contributors, ODbL"
SNAP_KMH = 15.0
"""The way from a place to its road is taken as a service road."""
CANDIDATE_RADIUS = 1.2
"""Junctions are tried within so many times the demand's own radius."""
SWAP_SAMPLE = 100
"""So many places show whether the columns are swapped."""
ROUNDING = 1e-6
"""A smaller part of a route's cost is none."""

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Road(CostModel):
    """Driving minutes or km by the quickest route on an OpenStreetMap extract."""

    name = "road"
    unit = "minutes"
    needs_rate = True
    follows_units = True

    network: Annotated[Path, Field(description="The extract: .osm.pbf or .osm.")]
    vehicle: Annotated[
        Literal["van", "car", "lorry", "bicycle", "foot"], Field(description="Decides the ways and the speeds.")
    ] = "van"
    tonnes: Annotated[Positive | None, Field(description="Laden weight: a lorry's 18, a van's 3.5, a car's 2.")] = None
    height_m: Annotated[Positive | None, Field(description="A lorry's 4, a van's 2.4, a car's 2.")] = None
    measure: Annotated[
        Literal["minutes", "distance"], Field(description="distance: km along the quickest route.")
    ] = "minutes"  # fmt: skip
    round_trip: Annotated[bool, Field(description="Count the way there and the way back.")] = False
    stop_minutes: Annotated[float, Field(ge=0, allow_inf_nan=False, description="Added once to each trip.")] = 0.0
    direction: Annotated[
        Literal["outbound", "inbound"], Field(description="outbound: from the facility. inbound: to it.")
    ] = "outbound"
    speed_factor: Annotated[
        float, Field(ge=0.01, le=100, description="Multiplies every speed on land, for traffic.")
    ] = 1.0
    ferries: Annotated[bool, Field(description="Take the ferries that carry the vehicle.")] = True
    max_snap_km: Annotated[float, Field(gt=0, description="A place farther from every road is not reached.")] = 2.0
    snap_speed_kmh: Annotated[
        Positive | None, Field(description="On the straight line between a place and its road: 15, or 5 on foot.")
    ] = None
    not_joined: Annotated[
        Sequence[Literal["tunnel", "motorway"]], Field(description="Roads that are driven, but that no place joins.")
    ] = ("tunnel",)
    speeds: Annotated[
        Mapping[str, float], Field(description="Km/h by highway class, where no limit is mapped; 0 closes a class.")
    ] = {}
    top_speed_kmh: Annotated[
        Positive | None, Field(description="No road is driven faster, before speed_factor: 130, or a lorry's 80.")
    ] = None

    def unit_on(self, earth: bool) -> str:
        return "km" if self.measure == "distance" else self.unit

    def prepare(self, demand: Places, sites: Places | None) -> None:
        self._check(demand)
        network = network_in(self.network, self._profile(), self.options_section)
        self._links = network.links
        self._ferries = network.ferries
        self._atlas = Atlas(network.pieces, network.links.km, network.shores, self.max_snap_km)
        directions = (True, False) if self.round_trip else (self.direction == "outbound",)
        self._routers = [
            Router(network.links, network.up, network.down, network.scale, outbound=outbound) for outbound in directions
        ]
        self._registers = [self._registered(demand, "demand rows")]
        if sites is None:
            return
        register = self._registered(sites, "sites")
        self._registers.append(register)
        if len(far := np.flatnonzero(~self._reached(register.joins))):
            tell(
                f"{len(far):,} of the {len(sites):,} sites can serve no one, being {self._too_far()}. The first is "
                f"{sites.describe(far[0])}, {_how_far(register.joins.off_km[far[0]])}."
            )

    def matrix(self, sites: Places, points: Places) -> Floats:
        trips = self._joins(sites), self._joins(points), self.max_snap_km, self._off_road_rate()
        costs = self._routers[0].costs(*trips)
        if self.round_trip:
            costs += self._routers[1].costs(*trips)
        costs += self.stop_minutes
        return costs

    def snap(self, places: Places) -> Places:
        return self._atlas.snapped(places)

    def candidates(self, demand: Places) -> Places | None:
        """The junctions around the demand. Some best plan stands on junctions and joins alone (Hakimi, 1964)."""
        space = demand.space[self._reached(self._joins(demand))]
        if not len(space):
            return None
        pieces = self._atlas.pieces
        ends = (pieces.along_km == 0) | (pieces.along_km == self._links.km[pieces.link, None])
        spots = np.unique(pieces.lon[ends] + 1j * pieces.lat[ends])
        junctions = Places.at(spots.real, spots.imag, earth=True)
        middle = (space.min(axis=0) + space.max(axis=0)) / 2
        radius = CANDIDATE_RADIUS * np.linalg.norm(space - middle, axis=1).max()
        near = np.linalg.norm(junctions.space - middle, axis=1) <= radius
        return junctions.take(near) if near.any() else None

    def explain(self, points: Places) -> list[str]:
        off_km = self._joins(points).off_km
        reasons = (
            "no route by road connects it with an open facility",
            f"it is {self._too_far()}",
            f"open water parts it from every road within {self.max_snap_km:g} km",
        )
        reason = np.select([np.isinf(off_km), off_km > self.max_snap_km], [2, 1])
        return [reasons[each] for each in reason.tolist()]

    def link(self, site: Places, point: Places) -> Link:
        ends = {"site": self._joins(site), "other end": self._joins(point)}
        facts = {"straight_line_km": float(site.distances(point)[0, 0])}
        if far := [name for name, joins in ends.items() if not self._reached(joins)[0]]:
            remarks = (f"The {name} is {self._too_far()}, {_how_far(ends[name].off_km[0])}." for name in far)
            return Link({}, facts, tuple(remarks))
        finder = RouteFinder(roads_in(self.network, self._profile(), self.options_section))
        trip = [(site, ends["site"]), (point, ends["other end"])]
        if self.direction == "inbound" and not self.round_trip:
            trip.reverse()
        (start, start_joins), (end, end_joins) = trip
        routes = [finder.between(start_joins, end_joins)]
        if self.round_trip:
            routes.append(finder.between(end_joins, start_joins))
        found = [route for route in routes if route]
        if len(found) < len(routes):
            way = "back" if routes[0] else "there"
            return Link({}, facts, (f"No route leads {way} {self._traveller()} on the roads of {self.network.name}.",))
        facts["there_and_back_km" if self.round_trip else "by_road_km"] = sum(route.km for route in found)
        stops = [start, end, start]
        x = np.concatenate([start.x, *(np.append(route.lon, stops[leg].x) for leg, route in enumerate(found, 1))])
        y = np.concatenate([start.y, *(np.append(route.lat, stops[leg].y) for leg, route in enumerate(found, 1))])
        return Link(self._terms(found, start_joins, end_joins), facts, route=(x, y))

    def _terms(self, routes: Sequence[Route], start: Joins, end: Joins) -> dict[str, float]:
        """`routes` are the way there, and any way back."""
        there = routes[0]
        same_place = all(np.array_equal(one, other) for one, other in zip(start, end, strict=True))
        off_rate = 0.0 if same_place else self._off_road_rate()
        to_road = float(start.off_km[0]) * off_rate
        from_road = float(end.off_km[0]) * off_rate
        on_land = {"foot": "walking", "bicycle": "cycling"}.get(self.vehicle, "driving")
        terms = {"to the road": to_road, on_land: there.on_land}
        optional = {"ferry": there.by_ferry}
        if self.measure == "minutes":
            optional["turns and signals"] = there.measure - there.on_land - there.by_ferry
        terms |= {name: value for name, value in optional.items() if value > ROUNDING}
        terms["from the road"] = from_road
        if self.stop_minutes:
            terms["stop"] = self.stop_minutes
        if self.round_trip:
            terms["way back"] = from_road + routes[1].measure + to_road
        return terms

    def describe(self) -> str:
        trip = "there and back"
        if not self.round_trip:
            trip = f"one way {'from' if self.direction == 'outbound' else 'to'} the facility, without the return,"
        route = f"{trip} {self._traveller()} on the roads of {self.network.name} ({CREDIT})"
        if self.measure == "distance":
            return f"Distances are {route}, along the quickest route.{self._ferry_sentence()}"
        traffic = "with no traffic"
        if self.speed_factor != 1:
            traffic = f"at {self.speed_factor:g} × the speeds of empty roads"
        if self.top_speed_kmh:
            traffic += f" and a top speed of {self.top_speed_kmh:g} km/h"
        stop = f"a stop of {self.stop_minutes:g} min" if self.stop_minutes else "no stop"
        turns = "" if self.vehicle == "foot" else " Turns and signals take time, and turn restrictions hold."
        return f"Minutes are {route} {traffic}, and include {stop}.{turns}{self._ferry_sentence()}"

    def backdrop(self) -> Backdrop:
        pieces = self._atlas.pieces
        kmh = 60 / self._links.pace.min(axis=1)
        return Backdrop(f"Roads: {CREDIT}", roads=(pieces.lon, pieces.lat), speeds=kmh[pieces.link])

    def _check(self, demand: Places) -> None:
        section = self.options_section
        if not demand.earth:
            raise InputError(
                "The cost model 'road' needs positions on the Earth, but demand.crs is 'planar'. Set demand.crs to "
                "the file's real CRS, such as EPSG:25832, or use the model 'delivery'."
            )
        vehicle = highways.VEHICLES[self.vehicle]
        classes = [*vehicle.class_kmh, *vehicle.by_permission_kmh]
        for kind, speed in self.speeds.items():
            if kind not in classes:
                raise InputError(
                    f"{section}.speeds names '{kind}', which is no class of road for "
                    f'{section}.vehicle = "{self.vehicle}". Use one of {", ".join(classes)}.'
                )
            if not 0 <= speed < np.inf:
                raise InputError(
                    f"{section}.speeds.{kind} = {speed:g} is no speed. Give km/h, or 0 to close the class."
                )
        if not vehicle.motor:
            self._refuse_with("vehicle", "which no limit on size binds", "tonnes", "height_m")
        if self.measure == "distance":
            self._refuse_with("measure", "which counts km", "stop_minutes", "speed_factor", "snap_speed_kmh")

    def _refuse_with(self, setting: str, reason: str, *idle_keys: str) -> None:
        section = self.options_section
        for key in idle_keys:
            if getattr(self, key) != getattr(Road, key):
                raise InputError(
                    f'{section}.{key} cannot act with {section}.{setting} = "{getattr(self, setting)}", {reason}. '
                    "Remove one of the two."
                )

    def _profile(self) -> highways.RoutingProfile:
        vehicle = highways.VEHICLES[self.vehicle]
        size = vehicle.size
        if size:
            size = replace(size, tonnes=self.tonnes or size.tonnes, height_m=self.height_m or size.height_m)
        return highways.RoutingProfile(
            vehicle=replace(vehicle, size=size, top_kmh=self.top_speed_kmh or vehicle.top_kmh),
            speeds=dict(self.speeds),
            speed_factor=self.speed_factor,
            ferries=self.ferries,
            not_joined=tuple(self.not_joined),
            by_distance=self.measure == "distance",
        )

    def _off_road_rate(self) -> float:
        """The cost of a km between a place and its road."""
        if self.measure == "distance":
            return 1.0
        usual_kmh = highways.WALKING_KMH if self.vehicle == "foot" else SNAP_KMH
        return 60 / (self.snap_speed_kmh or usual_kmh) / self.speed_factor

    def _traveller(self) -> str:
        if self.vehicle == "foot":
            return "on foot"
        size = self._profile().vehicle.size
        if size and (self.vehicle == "lorry" or self.tonnes or self.height_m):
            return f"by a {self.vehicle} of {size.tonnes:g} t and {size.height_m:g} m"
        return f"by {self.vehicle}"

    def _ferry_sentence(self) -> str:
        if not self.ferries:
            return " No ferry is taken."
        if not self._ferries.sailed:
            return ""
        if self.measure == "distance":
            return " A ferry's crossing counts."
        sentence = f" A ferry takes its duration and {BOARDING_MINUTES:g} min to board, with no wait for a sailing"
        if self._ferries.untimed:
            sentence += f"; for {self._ferries.untimed:,} with no mapped duration it is estimated from the length"
        return sentence + "."

    def _registered(self, places: Places, what: str) -> Register:
        register = Register(self._atlas, places)
        if self._reached(register.joins).any():
            return register
        pieces = self._atlas.pieces
        off_km = register.joins.off_km
        if self._lie_on_roads_if_swapped(places):
            raise InputError(
                f"All {len(places):,} {what} are {self._too_far()}, but with longitude and latitude swapped they lie "
                "on its roads. Swap the file's two headers, or name its columns the other way round as x and y."
            )
        raise InputError(
            f"All {len(places):,} {what} are {self._too_far()}. The nearest is "
            f"{places.describe(int(off_km.argmin()))}, {_how_far(off_km.min())}; the roads span longitude "
            f"{pieces.lon.min():.2f} to {pieces.lon.max():.2f} and latitude {pieces.lat.min():.2f} to "
            f"{pieces.lat.max():.2f}. Check the positions and their CRS, use an extract that covers them, or "
            f"raise {self.options_section}.max_snap_km."
        )

    def _lie_on_roads_if_swapped(self, places: Places) -> bool:
        some = places.take(slice(SWAP_SAMPLE))
        if (np.abs(some.x) > 90).any():
            return False
        reached = self._reached(self._atlas.joins(Places.at(some.y, some.x, earth=True)))
        return bool(2 * reached.sum() > len(some))

    def _reached(self, joins: Joins) -> Bools:
        return np.isfinite(joins.off_km) & (joins.off_km <= self.max_snap_km)

    def _too_far(self) -> str:
        return f"over {self.max_snap_km:g} km from any connected road in {self.network.name}"

    def _joins(self, places: Places) -> Joins:
        known = (register.find(places) for register in self._registers)
        return next(filter(None, known), None) or self._atlas.joins(places)


def _how_far(off_km: float) -> str:
    if np.isinf(off_km):
        return "whose nearer roads are across open water"
    return f"at {off_km:,.1f} km"


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Road]
