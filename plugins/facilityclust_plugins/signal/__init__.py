"""Radio path loss over terrain, clutter and buildings.

Once prepared, `matrix(masts, Places.at(lon, lat, earth=True))` is the loss to phones at any positions, and infinite
off the terrain. `scene.terrain` is the grid: `heights`, `transform` and `crs`, whose outermost cells are only a
border (`inner` is the rest), and `positions(columns, rows)` for the longitude and latitude of cells.

`options.py` has the keys, and `path_loss.py` the costs. Here is what the model tells and draws of them.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from facilityclust import Backdrop, CostMap, CostModel, Link, Places, Service, hookimpl, read_polygons
from facilityclust_plugins.signal.areas import shadowed_areas
from facilityclust_plugins.signal.candidates import vantage_points
from facilityclust_plugins.signal.cells import MapCells, NearestRows
from facilityclust_plugins.signal.clearance import FREE_SPACE_CLEARANCE
from facilityclust_plugins.signal.columns import HIGHEST_M
from facilityclust_plugins.signal.cover import NO_CLUTTER
from facilityclust_plugins.signal.coverage import Coverage, Losses, Sweeping, best_server, can_sweep
from facilityclust_plugins.signal.ends import ANTENNA, GROUND
from facilityclust_plugins.signal.footprints import holds_footprints, places_on_roofs
from facilityclust_plugins.signal.gases import absorption_db_per_km
from facilityclust_plugins.signal.options import MEDIAN
from facilityclust_plugins.signal.pair import NEGLIGIBLE_DB, path_terms, profile_of
from facilityclust_plugins.signal.path_loss import PathLoss, paired_km
from facilityclust_plugins.signal.raster import Tiles
from facilityclust_plugins.signal.sampling import Floats
from facilityclust_plugins.signal.wording import (
    said_of_clearance,
    said_of_heights,
    said_of_indoors,
    said_of_locations,
    said_of_powers,
)

if TYPE_CHECKING:
    from shapely import Geometry

BUILT_UP_DEARNESS = 1.75
"""A path over buildings takes up to ten times as long. Far fewer paths would cost the plan too much."""


class Signal(PathLoss):
    """Radio path loss over terrain, clutter and buildings: free space plus diffraction, by ITU-R P.1812."""

    name = "signal"
    unit = "dB"
    needs_rate = True
    rugged = True
    site_columns = ("mast_height", "power_dbm", "mast_gain_dbi")
    objective_with_limit = "coverage"

    def prepare(self, demand: Places, sites: Places | None) -> None:
        self._candidates: Places | None = None
        self._mapped: tuple[Places, float, Coverage] | None = None
        super().prepare(demand, sites)

    def roofs(self) -> Places | None:
        if self.buildings is None or not holds_footprints(self.buildings):
            return None
        tiles = Tiles(self._terrain_files())
        return places_on_roofs(self.buildings, *read_polygons(self, "buildings"), tiles)

    def snap(self, places: Places) -> Places:
        return self.scene.snapped(places)

    def candidates(self, demand: Places) -> Places:
        """Summits, ridges and roofs around all the demand, whichever part of it is asked about."""
        if self._candidates is None:
            self._candidates = vantage_points(self.scene, self.scene.known[0], self.matrix)
        return self._candidates

    def dearness(self) -> float:
        return BUILT_UP_DEARNESS if self.buildings else 1.0

    def explain(self, points: Places) -> list[str]:
        reason = f"leaves the terrain {self._tiles.name}"
        if (least := self.least_clearance(points.level > 0)) is not None:
            reason = f"clears less than {least:g} of the first Fresnel zone ({self.options_section}.fresnel)"
        return [f"the path from every mast {reason}"] * len(points)

    def figures(self, sites: Places, points: Places, costs: Floats) -> dict[str, Floats]:
        figures = {}
        if points.level or self.least_clearance(hops=False) is not None:
            figures["clearance"] = self.clearances(sites, points)
        if (dbm := self.dbm_at_no_loss()) is not None:
            figures["dbm"] = dbm - costs
        return figures

    def link(self, site: Places, point: Places) -> Link:
        scene, masts, ends = self._ends_of(site, point)
        hop = point.level > 0
        km = float(paired_km(site, point)[0])
        if np.isnan(masts[0, GROUND] + ends[0, GROUND]):
            return Link({}, {"km": km}, (f"The path leaves the terrain {self._tiles.name}.",))
        cost = float(np.asarray(self.matrix(site, point))[0, 0])
        terms = path_terms(scene, masts[0], ends[0], km, self._radio, 0.0 if hop else self._usual_phone.margin_db, hop)
        if hop:
            terms["gases"] = absorption_db_per_km(self._radio.ghz) * km
        shortfall = float(self.masts.shortfalls(site)[0])
        if self._pattern:
            drop_m = masts[:, ANTENNA, None] - ends[:, ANTENNA]
            terms["antenna"] = float(self._added(site, point, drop_m, np.array([[km]]))[0, 0]) - shortfall
        if shortfall:
            terms["power shortfall"] = shortfall
        if np.isfinite(cost) and abs(rest := cost - sum(terms.values())) > NEGLIGIBLE_DB:
            terms[self.name if self._is_extended else "floor of 0 dB"] = rest

        least = self.least_clearance(hop)
        wanted = FREE_SPACE_CLEARANCE if least is None else least
        clearance = float(self.clearances(site, point)[0])
        needed_m = float(self._heights_to_clear(site, point, wanted)[0])
        facts = {"km": km, "mast_height_m": float(self._mast_heights(site)[0])}
        facts |= {"clearance": clearance, "mast_height_to_clear_m": needed_m if needed_m <= HIGHEST_M else np.inf}
        if (dbm := self.dbm_at_no_loss()) is not None and (budget := self.link_budget_db()) is not None:
            paid = self._scenario_calibration(np.array(cost)) if self._scenario_calibration else cost
            facts |= {"dbm": float(dbm - paid), "margin_db": float(budget - paid)}
        remarks = said_of_clearance(clearance, wanted, needed_m, required=least is not None)
        profile = profile_of(scene, masts[0], ends[0], km, self._radio, least)
        return Link(terms, {name: value for name, value in facts.items() if np.isfinite(value)}, remarks, profile)

    def describe(self) -> str:
        scene = self.scene
        demand = scene.known[0]
        masts = said_of_heights(self.masts, self.masts.listed)
        clutter = scene.clutter.said
        method = "free space plus diffraction (ITU-R P.1812)"
        if not demand.level:
            indoors = said_of_indoors(self._indoor, demand, self._usual_phone.indoor_db, bool(self.buildings))
            locations = said_of_locations(self.locations, self._usual_phone)
            ends = f"from masts {masts} to phones {self._phone.said(demand)}{indoors}, {locations}"
        else:
            method += " and gases (ITU-R P.676)"
            below = said_of_heights(self.masts_below, self.masts_below.listed or demand)
            same = below == masts or self._on_masts_below
            ends = f"between masts {below}" if same else f"between the sites' masts {below} and others {masts}"
            if clutter != NO_CLUTTER:
                ends += ", which the clutter spares where both stand above it"
            if self.indoor or self.locations != MEDIAN or self.phone_height is not None:
                ends += " (phone_height, indoor and locations act only on phones)"
        sentences = [
            f"Loss is {method} at {self.frequency_mhz:g} MHz, over {scene.terrain_said} with {clutter} and "
            f"{scene.buildings.said}, {ends}."
        ]
        if (least := self.least_clearance(demand.level > 0)) is not None:
            sentences.append(f"A path must clear {least:g} of the first Fresnel zone.")
        if self.antenna and self._pattern:
            sentences.append(self.antenna.said())
        return " ".join([*sentences, *said_of_powers(self.masts)])

    def outputs(self) -> dict[str, Callable[[Service], bytes]]:
        return {"coverage.tif": self._geotiff}

    def areas(self, service: Service) -> "list[Geometry]":
        return shadowed_areas(self._map_of(service), service)

    def cost_map(self, service: Service) -> CostMap:
        coverage = self._map_of(service)
        grid = self.scene.terrain

        def costs(lon: Floats, lat: Floats) -> Floats:
            return np.where(np.isnan(grid.at(*grid.cells(lon, lat))), np.nan, coverage.at(lon, lat))

        return CostMap(costs, self.dbm_at_no_loss())

    def backdrop(self) -> Backdrop:
        grid = self.scene.terrain
        return Backdrop(
            f"Terrain: {self._tiles.name}" + (f"; buildings: {self.buildings.name}" if self.buildings else ""),
            heights=lambda lon, lat: grid.at(*grid.cells(lon, lat)),
            buildings=self.scene.buildings.heights if self.buildings else None,
        )

    def coverage(self, masts: Places, limit: float = -np.inf) -> Coverage:
        """The map of the best server, which counts the masts within `limit`. The last one is kept for other outputs."""
        if self._mapped is None or self._mapped[0] is not masts or self._mapped[1] != limit:
            self._mapped = masts, limit, best_server(self.scene, masts, self._way_to_map(masts), limit)
        return self._mapped[2]

    @property
    def _is_extended(self) -> bool:
        """Whether a subclass has a loss of its own."""
        return type(self).matrix is not PathLoss.matrix

    def _way_to_map(self, masts: Places) -> Sweeping | Losses:
        if can_sweep(self.scene) and self.least_clearance(hops=False) is None and not self._is_extended:
            return Sweeping(self._ends(self.scene, masts), self._usual_phone, self._radio, self._added)
        rows = NearestRows(self.scene.known[0])
        return lambda sites, cells: self.matrix(sites, MapCells.of(cells, rows))

    def _map_of(self, service: Service) -> Coverage:
        """In the plan's costs."""
        calibration = service.calibrated
        limit = -np.inf
        if service.limit is not None and self.dbm_at_no_loss() is not None:
            limit = (service.limit - calibration.offset) / calibration.scale
        return self.coverage(service.facilities, limit).calibrated(calibration)

    def _geotiff(self, service: Service) -> bytes:
        phone = self._usual_phone
        where = "indoors" if phone.indoor else "outdoors unless in a building"
        tags = {
            "TIFFTAG_IMAGEDESCRIPTION": self.describe() or "",
            "clutter": self.scene.clutter.said,
            "phone": f"at {phone.height_m:g} m, {where}",
            "locations": f"{self.locations:g}",
            "calibration": f"scale {service.calibrated.scale:g}, offset {service.calibrated.offset:g}",
        }
        return self._map_of(service).geotiff(tags, self.dbm_at_no_loss())


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Signal]
