"""Radio path loss over terrain and buildings.

Once prepared, `matrix(masts, Places.at(lon, lat, earth=True))` is the loss to phones at any positions, and infinite
off the terrain. `scene.terrain` is the grid: `heights`, `transform` and `crs`, whose outermost cells are only a
border (`inner` is the rest), and `positions(columns, rows)` for the longitude and latitude of cells.
"""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from facilityclust import Backdrop, CostModel, InputError, Places, Service, hookimpl
from facilityclust_plugins.signal.areas import shadowed_areas
from facilityclust_plugins.signal.buildings import read_buildings
from facilityclust_plugins.signal.candidates import vantage_points
from facilityclust_plugins.signal.coverage import Coverage, best_server
from facilityclust_plugins.signal.p1812 import EARTH_KM, Radio
from facilityclust_plugins.signal.paths import GROUND, losses
from facilityclust_plugins.signal.raster import Tiles
from facilityclust_plugins.signal.sampling import Floats
from facilityclust_plugins.signal.scene import Scene
from facilityclust_plugins.signal.terrain import gap, outside, read_terrain

if TYPE_CHECKING:
    from shapely import Geometry

Finite = Annotated[float, Field(allow_inf_nan=False)]
LOWEST_M, HIGHEST_M = 0.1, 3000
_WIDENING = Lock()


class Signal(CostModel):
    """Radio path loss over terrain and buildings: free space plus diffraction, by ITU-R P.1812."""

    name = "signal"
    unit = "dB"
    needs_rate = True
    rugged = True
    objective_with_limit = "coverage"

    terrain: Annotated[Path | list[Path], Field(description="A raster of heights in metres, or a list of tiles.")]
    buildings: Annotated[Path | None, Field(description="Footprints, or a raster of heights above ground.")] = None
    frequency_mhz: Annotated[float, Field(ge=30, le=6000, description="From 30 to 6,000.")] = 900.0
    mast_height: Annotated[float | str, Field(description="Metres above ground or roof, or a column of sites.")] = 30.0
    phone_height: Annotated[float | str, Field(description="Metres above ground, or a column of the demand.")] = 1.5
    polarisation: Annotated[Literal["vertical", "horizontal"], Field(description="Of the antennas.")] = "vertical"
    earth_radius_factor: Annotated[Finite, Field(ge=0.1, le=1000, description="For refraction.")] = 4 / 3
    indoor_loss_db: Annotated[Finite, Field(ge=0, description="Added for a phone inside a building.")] = 11.0
    building_height: Annotated[Finite, Field(ge=0, description="Metres, without height or levels.")] = 10.0
    level_height: Annotated[Finite, Field(gt=0, description="Metres for each of a footprint's levels.")] = 3.0
    power_dbm: Annotated[Finite | None, Field(description="Link budget: the transmitter's power.")] = None
    sensitivity_dbm: Annotated[Finite | None, Field(description="Link budget: the weakest usable signal.")] = None
    mast_gain_dbi: Annotated[Finite, Field(description="Link budget: the mast's antenna, less its cables.")] = 0.0
    phone_gain_dbi: Annotated[Finite, Field(description="Link budget: the phone's antenna.")] = 0.0
    margin_db: Annotated[Finite, Field(ge=0, description="Link budget: kept in hand for fading.")] = 0.0

    def link_budget_db(self) -> float | None:
        """The most loss that a link can bear, or None if the options give no budget."""
        gains = self.mast_gain_dbi + self.phone_gain_dbi - self.margin_db
        if self.power_dbm is None or self.sensitivity_dbm is None:
            if (self.power_dbm, self.sensitivity_dbm) != (None, None) or gains or self.margin_db:
                raise InputError(
                    "A link budget needs both cost.power_dbm and cost.sensitivity_dbm, such as 43 and -95. Give both, "
                    "or leave out the whole budget and set facilities.limit."
                )
            return None
        if (budget := self.power_dbm + gains - self.sensitivity_dbm) <= 0:
            raise InputError(
                f"The link budget allows a loss of {budget:g} dB, which no path meets. Check the sign of "
                f"cost.sensitivity_dbm = {self.sensitivity_dbm:g}: a receiver's is negative, such as -95."
            )
        return budget

    def own_limit(self) -> float | None:
        return self.link_budget_db()

    def prepare(self, demand: Places, sites: Places | None) -> None:
        if not demand.earth:
            raise InputError(
                "The cost model 'signal' needs positions on the Earth, but demand.crs is 'planar'. Set demand.crs to "
                "the file's real CRS, such as EPSG:25832."
            )
        if not self.terrain:
            raise InputError("cost.terrain is an empty list. Name at least one raster of heights.")
        self.link_budget_db()
        known = [demand] if sites is None else [demand, sites]
        self._usual_phone_m = 0.0
        self._usual_phone_m = float(np.median(self._heights(demand)))
        if sites is not None:
            self._heights(sites)
        vertical = self.polarisation == "vertical"
        self._radio = Radio(self.frequency_mhz / 1000, vertical, EARTH_KM * self.earth_radius_factor)
        self._tiles = Tiles(self.terrain if isinstance(self.terrain, list) else [self.terrain])
        self._candidates: Places | None = None
        self._mapped: tuple[Places, Coverage] | None = None
        self.scene = self._scene_of(known)

    def matrix(self, sites: Places, points: Places) -> Floats:
        scene = self.scene
        masts, ends = (scene.ends(each, self._heights(each), self.indoor_loss_db) for each in (sites, points))
        for places, own in (sites, masts), (points, ends):
            if places.records is not None and np.isnan(own[:, GROUND]).any():
                # An existing mast is not among the places that `prepare` is given.
                with _WIDENING:
                    if self.scene is scene:
                        self.scene = self._scene_of([*scene.known, places])
                return self.matrix(sites, points)
        loss = losses(scene.surface, masts, ends, np.ascontiguousarray(sites.distances(points)), self._radio)
        if (unknown := np.isnan(loss)).any():
            if sites.records is not None and points.records is not None:
                site, point = np.argwhere(unknown)[0, :, None]
                raise gap(self._tiles, scene.terrain, sites.take(site), points.take(point))
            loss[unknown] = np.inf
        return loss

    def snap(self, places: Places) -> Places:
        return self.scene.snapped(places)

    def candidates(self, demand: Places) -> Places:
        """Summits, ridges and roofs around all the demand, whichever part of it is asked about."""
        if self._candidates is None:
            self._candidates = vantage_points(self.scene, self.scene.known[0], self.matrix)
        return self._candidates

    def explain(self, points: Places) -> list[str]:
        return [f"the path from every mast leaves the terrain {self._tiles.name}"] * len(points)

    def describe(self) -> str:
        voids = f" ({self.scene.voids:,} void cells filled)" if self.scene.voids else ""
        mast, phone = (
            f"as high as the column '{height}'" if isinstance(height, str) else f"at {height:g} m"
            for height in (self.mast_height, self.phone_height)
        )
        indoors = f", which lose {self.indoor_loss_db:g} dB more indoors" if self.buildings else ""
        return (
            f"Loss is free space plus diffraction (ITU-R P.1812) at {self.frequency_mhz:g} MHz, over "
            f"{self._tiles.name}{voids} and {self.scene.buildings.said}, from masts {mast} to phones {phone}{indoors}."
        )

    def outputs(self) -> dict[str, Callable[[Service], bytes]]:
        return {"coverage.tif": lambda service: self.coverage(service.facilities).geotiff()}

    def areas(self, service: Service) -> "list[Geometry]":
        return shadowed_areas(self.coverage(service.facilities), service)

    def backdrop(self) -> Backdrop:
        grid = self.scene.terrain
        return Backdrop(f"Terrain: {self._tiles.name}", heights=lambda lon, lat: grid.at(*grid.cells(lon, lat)))

    def coverage(self, masts: Places) -> Coverage:
        """The map of the best server. The last one is kept, because the file and the areas both need it."""
        if self._mapped is None or self._mapped[0] is not masts:
            ends = self.scene.ends(masts, self._heights(masts), self.indoor_loss_db)
            self._mapped = (
                masts,
                best_server(self.scene, masts, ends, self._usual_phone_m, self.indoor_loss_db, self._radio),
            )
        return self._mapped[1]

    def _scene_of(self, known: list[Places]) -> Scene:
        terrain, voids = read_terrain(self._tiles, known)
        for places in known:
            if (missing := np.isnan(terrain.at(*terrain.cells(places.x, places.y)))).any():
                raise outside(self._tiles, places.take(missing))
        buildings = read_buildings(self.buildings, terrain, known[0], self.building_height, self.level_height)
        return Scene(terrain, voids, buildings, known)

    def _heights(self, places: Places) -> Floats | float:
        """Of the antennas. A phone at a bare position, as on a map, is as high as the median of the demand."""
        key = "mast_height" if places.level else "phone_height"
        given, cure = getattr(self, key), f"Give a height from {LOWEST_M} to {HIGHEST_M:,} m."
        if not isinstance(given, str):
            if not LOWEST_M <= given <= HIGHEST_M:
                raise InputError(f"cost.{key} = {given:g} is out of range. {cure}")
            return float(given)
        if places.records is None and not places.level and self._usual_phone_m:
            return self._usual_phone_m
        heights = values = places[given]
        if values.dtype == object:
            import pandas as pd

            heights = pd.to_numeric(values, errors="coerce")
        for index in np.flatnonzero(~((heights >= LOWEST_M) & (heights <= HIGHEST_M)))[:1].tolist():
            assert places.records is not None
            value = "blank" if str(values[index]) in ("", "nan") else f"'{values[index]}'"
            raise InputError(f"{places.records.source}: {given} is {value} for {places.describe(index)}. {cure}")
        return heights.astype(float)


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Signal]
