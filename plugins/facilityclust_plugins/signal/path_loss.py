"""The signal model's costs: the scene, the antennas in it, and the loss between them."""

from dataclasses import replace
from statistics import NormalDist
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from facilityclust import CostModel, CostOver, Places, chunks, read_polygons
from facilityclust_plugins.signal.antenna import pattern_of, sector_losses
from facilityclust_plugins.signal.buildings import Buildings
from facilityclust_plugins.signal.clearance import FREE_SPACE_CLEARANCE, clearances, cleared_losses, heights_to_clear
from facilityclust_plugins.signal.columns import HIGHEST_M, LOWEST_M, Indoor
from facilityclust_plugins.signal.cover import read_clutter
from facilityclust_plugins.signal.ends import ANTENNA, GROUND
from facilityclust_plugins.signal.footprints import Footprints, holds_footprints
from facilityclust_plugins.signal.gases import absorption_db_per_km
from facilityclust_plugins.signal.masts import Masts, unknown_power
from facilityclust_plugins.signal.options import MEDIAN, USUAL_PHONE_M, SignalOptions
from facilityclust_plugins.signal.p1812 import EARTH_KM, Path, free_space
from facilityclust_plugins.signal.radio import Radio
from facilityclust_plugins.signal.raster import Grid, Tiles
from facilityclust_plugins.signal.roofs import Roofs
from facilityclust_plugins.signal.rooms import WALL_DB
from facilityclust_plugins.signal.sampling import Floats
from facilityclust_plugins.signal.scene import Phones, Scene
from facilityclust_plugins.signal.terrain import gap, read_terrain
from facilityclust_plugins.signal.wording import tell_of_trees

PAIRED_AT_ONCE = 64
"""Distances come as a square, of which pairs need only the diagonal."""
_WIDENING = Lock()


class PathLoss(SignalOptions):
    """A far end of level 0 is a phone. Any other is a mast, and the path is then a hop."""

    _noted: Masts | None = None
    """The scenario's masts, from `note_sites`."""
    _masts: Masts | None = None
    """Those of the level that is served from, once prepared."""
    _below: Masts | None = None
    """For hops: the masts of the level below, if its model is of this kind."""
    _known_below: tuple[Places, ...] = ()
    _shares_options = False
    """Whether hops have taken over the options of that level, whose powers and sectors are for phones."""

    @property
    def masts(self) -> Masts:
        return self._masts or self._noted or self._masts_of(None, hops=False)

    def link_budget_db(self) -> float | None:
        """The most loss that the strongest mast's link can bear, or None if the options give no budget."""
        return self._budget_db(self._budgeted)

    @property
    def _budgeted(self) -> Masts:
        """Those whose strongest sets the link budget."""
        return self.masts_below if self._shares_options else self._noted or self.masts

    def dbm_at_no_loss(self) -> float | None:
        """Under a link budget, the signal that a phone receives is this less the cost."""
        strongest = self._budgeted.strongest_dbm
        return None if self.sensitivity_dbm is None or strongest is None else strongest + self.phone_gain_dbi

    def own_limit(self) -> float | None:
        return self.link_budget_db()

    def note_sites(self, sites: Places, anywhere: bool, given: Places | None) -> None:
        self._noted = self._masts_of(sites, hops=sites.level > 1, anywhere=anywhere, given=given)

    def note_below(self, model: CostModel) -> None:
        while isinstance(model, CostOver):
            model = model.inner
        self._below = None
        self._known_below = ()
        self._shares_options = False
        if isinstance(model, PathLoss) and model._masts is not None:
            self._below = model._masts
            self._known_below = tuple(model.scene.known)
            self._shares_options = model.options() == self.options()

    def prepare(self, demand: Places, sites: Places | None) -> None:
        self._check_options(demand)
        files = self._terrain_files()
        self._level = demand.level
        self._phone = self._phone_height()
        self._phone.check_number()
        self._indoor = Indoor(self.indoor)
        self._prepare_masts(demand, sites)
        self._usual_phone = self._median_phone(demand)
        vertical = self.polarisation == "vertical"
        self._radio = Radio(self.frequency_mhz / 1000, vertical, EARTH_KM * self.earth_radius_factor)
        self._tiles = Tiles(files)
        known = [demand] if sites is None else [demand, sites]
        existing_below = [self._below.existing] if self._below and self._below.existing else []
        self.scene = self._scene_of([*known, *existing_below])
        self._tell_of_idle_keys(demand, self.masts)
        if self.buildings:
            for places in known:
                tell_of_trees(self.scene, places, self.buildings.name, self.options_section)

    def _prepare_masts(self, demand: Places, sites: Places | None) -> None:
        hops = demand.level > 0
        masts = self._noted
        if masts is None or masts.hops != hops:
            listed = demand if hops and sites is None else sites
            masts = self._masts_of(listed, hops=hops, anywhere=sites is None)
        for figure in masts.height, masts.power, masts.gain:
            figure.check_number()
        if hops and self._shares_options:
            power, gain = (replace(each, given=None) for each in (masts.power, masts.gain))
            masts = replace(masts, power=power, gain=gain, azimuths=None)
        if sites is not None:
            masts.check(sites)
        self._masts = masts
        if self.link_budget_db() == np.inf:
            raise unknown_power(self.options_section)
        self._pattern = pattern_of(self.antenna) if self.antenna and masts.azimuths is not None else None
        # Hubs may stand on the very sites below, and then on their masts.
        are_below = any(demand.records is each.records and len(demand) <= len(each) for each in self._known_below)
        self._on_masts_below = are_below and sites is not None and sites.records is demand.records
        if hops:
            self._mast_heights(demand)

    def note_existing(self, existing: Places) -> None:
        masts = self.masts
        self._masts = replace(masts, listed=masts.listed or existing, existing=existing)
        self._masts.check(existing)
        self.scene = self._scene_of([*self.scene.known, existing])
        if self.buildings:
            tell_of_trees(self.scene, existing, self.buildings.name, self.options_section)

    def matrix(self, sites: Places, points: Places) -> Floats:
        scene, masts, ends = self._ends_of(sites, points)
        hops = points.level > 0
        km = np.ascontiguousarray(sites.distances(points))
        loss = cleared_losses(scene.surface, masts, ends, km, self._radio, self.least_clearance(hops), hops)
        if self.masts.given is not None or (hops and self.masts_below.given is not None):
            # Only the lack of a height leaves an antenna unknown where the ground is known.
            loss[np.isnan(masts[:, ANTENNA])] = np.inf
            loss[:, np.isnan(ends[:, ANTENNA]) & ~np.isnan(ends[:, GROUND])] = np.inf
        if (unknown := np.isnan(loss)).any():
            if sites.records is not None and points.records is not None:
                site, point = np.argwhere(unknown)[0, :, None]
                raise gap(self._tiles, scene.terrain, sites.take(site), points.take(point), self.options_section)
            loss[unknown] = np.inf
        if hops:
            loss += absorption_db_per_km(self._radio.ghz) * km
        drop_m = masts[:, ANTENNA, None] - ends[:, ANTENNA] if self._pattern else km
        loss += self._added(sites, points, drop_m, km)
        return np.maximum(loss, 0.0, out=loss)

    def _added(self, sites: Places, points: Places, drop_m: Floats, km: Floats) -> Floats:
        """What each mast's power and sectors add to the path's loss; sites × points, or sites × 1 without sectors."""
        added = self.masts.shortfalls(sites)[:, None]
        if self._pattern:
            azimuths = self.masts.azimuths_of(sites)
            unknown = np.isinf(azimuths).any(axis=1)
            added[unknown] = np.nan
            azimuths[unknown] = np.nan
            added = added + sector_losses(self._pattern, sites, azimuths, points, drop_m, km, self._radio)
        return np.where(np.isnan(added), np.inf, added)

    def clearances(self, sites: Places, points: Places) -> Floats:
        """For each site with the point at its index, in first Fresnel radii. NaN without length or terrain."""
        scene, masts, ends = self._ends_of(sites, points)
        found = clearances(scene.surface, masts, ends, paired_km(sites, points), self._radio, points.level > 0)
        return np.where(np.isfinite(found), found, np.nan)

    def heights_needed(self, sites: Places, points: Places, limit: float) -> Floats | None:
        """Under a limit, the path is cleared so far that its loss is that of free space and the air."""
        least = self.least_clearance(points.level > 0)
        if least is None:
            return None
        heights = self._heights_to_clear(sites, points, least if limit == np.inf else max(least, FREE_SPACE_CLEARANCE))
        _, masts, ends = self._ends_of(sites, points)
        km = paired_km(sites, points)
        antennas = masts[:, ANTENNA] - self._mast_heights(sites) + np.minimum(heights, HIGHEST_M)
        pairs = zip(km, antennas, ends[:, ANTENNA], strict=True)
        paths = (Path(length, 0.0, 0.0, start, end, 0.0) for length, start, end in pairs)
        loss = np.array([free_space(path, self._radio) for path in paths]) + absorption_db_per_km(self._radio.ghz) * km
        shortfall = np.maximum(self.masts.shortfalls(sites), self.masts.shortfalls(points))
        return np.where((loss + shortfall <= limit) & (heights <= HIGHEST_M), heights, np.inf)

    def _heights_to_clear(self, sites: Places, points: Places, least: float) -> Floats:
        scene, masts, ends = self._ends_of(sites, points)
        km = paired_km(sites, points)
        found = heights_to_clear(scene.surface, masts, ends, km, self._radio, least, points.level > 0)
        return np.where(np.isnan(found), np.inf, np.maximum(found, LOWEST_M))

    def _ends_of(self, sites: Places, points: Places) -> tuple[Scene, Floats, Floats]:
        """A facility to compare the plan with, or a row of a streamed demand, may widen the window."""
        scene = self.scene
        masts = self._ends(scene, sites)
        ends = self._ends(scene, points)
        for places, own in (sites, masts), (points, ends):
            if places.records is not None and np.isnan(own[:, GROUND]).any():
                with _WIDENING:
                    if self.scene is scene:
                        self.scene = self._scene_of([*scene.known, places])
                return self._ends_of(sites, points)
        return scene, masts, ends

    def _ends(self, scene: Scene, places: Places) -> Floats:
        if places.level:
            return scene.masts(places, self._mast_heights(places))
        if places.records is None:
            return scene.phones(places, self._usual_phone)
        return scene.phones(places, self._phones(self._phone.of(places), self._indoor.of(places)))

    def _mast_heights(self, masts: Places) -> Floats:
        if not self._level or (masts.level != self._level and not self._on_masts_below):
            return self.masts.heights(masts)
        return self.masts_below.heights_from_above(masts)

    @property
    def masts_below(self) -> Masts:
        """Under another kind of model, those have the heights that this one's options give."""
        return self._below or replace(self.masts, listed=None, existing=None)

    def _scene_of(self, known: list[Places]) -> Scene:
        terrain = read_terrain(self._tiles, known, self.sea_level, self.options_section)
        clutter = self.clutter
        if clutter is None:
            clutter = "open" if self.buildings else "suburban"
        buildings = self._read_buildings(terrain.grid, known[0])
        return Scene(terrain, buildings, read_clutter(clutter, terrain.grid, known, self.options_section), known)

    def _read_buildings(self, terrain: Grid, demand: Places) -> Buildings:
        if self.buildings is None:
            return Buildings()
        if not holds_footprints(self.buildings):
            return Roofs(self.buildings, terrain, demand, self.options_section)
        table, shapes = read_polygons(self, "buildings")
        return Footprints(
            self.buildings, table, shapes, terrain, self.building_height, self.level_height, self.options_section
        )

    def _phones(self, height_m: Floats | float, indoor: NDArray[np.bool_] | bool) -> Phones:
        indoor_db = WALL_DB if self.indoor_loss_db is None else self.indoor_loss_db
        return Phones(height_m, indoor, indoor_db, self.location_spread_db * NormalDist().inv_cdf(self.locations))

    def _median_phone(self, demand: Places) -> Phones:
        """The phone at a bare position, as on a map."""
        if demand.level:
            return self._phones(USUAL_PHONE_M, indoor=False)
        mostly_indoors = bool(np.mean(self._indoor.of(demand)) > MEDIAN)
        return self._phones(float(np.median(self._phone.of(demand))), mostly_indoors)


def paired_km(sites: Places, points: Places) -> Floats:
    km = np.empty(len(sites))
    for part in chunks(len(sites), PAIRED_AT_ONCE):
        km[part] = sites.take(part).distances(points.take(part)).diagonal()
    return km
