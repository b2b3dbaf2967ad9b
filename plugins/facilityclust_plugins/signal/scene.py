"""The terrain and the buildings around the places, and where antennas stand in them."""

import numpy as np

from facilityclust import Places, Shared
from facilityclust_plugins.signal.buildings import Buildings
from facilityclust_plugins.signal.paths import ANTENNA, EXTRA_DB, GROUND, OWN, Surface
from facilityclust_plugins.signal.raster import Grid
from facilityclust_plugins.signal.sampling import Floats


class Scene(Shared):
    """It never changes once made, so threads may share it. The rows of the `known` places are located only once."""

    def __init__(self, terrain: Grid, voids: int, buildings: Buildings, known: list[Places]) -> None:
        self.terrain, self.voids, self.buildings, self.known = terrain, voids, buildings, known
        self.surface = Surface(terrain.heights, buildings.roofs, buildings.walls)
        self._registers = []
        for places in known:
            index = np.zeros(places.row_numbers.max() + 1, np.int64)
            index[places.row_numbers] = np.arange(len(places))
            self._registers.append((places, index, self._locate(places)))

    def ends(self, places: Places, height_m: Floats | float, indoor_db: float) -> Floats:
        """A row for each antenna, as `paths` wants it. A mast stands on its building, and a phone is inside it."""
        ends = self._located(places)
        if places.level:
            ends[:, OWN] = 0
        else:
            ends[:, ANTENNA] = 0
            ends[:, EXTRA_DB] = indoor_db * (ends[:, OWN] > 0)
        ends[:, ANTENNA] += ends[:, GROUND] + height_m
        return ends

    def snapped(self, places: Places) -> Places:
        """The nearest positions in the window. One in a gap between tiles moves to the nearest known place."""
        grid = self.terrain
        column, row = grid.cells(places.x, places.y)
        off = np.flatnonzero(np.isnan(grid.at(column, row)))
        if not len(off):
            return places
        left, top, right, bottom = grid.inner
        column, row = np.nan_to_num(column[off]).clip(left, right - 1), np.nan_to_num(row[off]).clip(top, bottom - 1)
        x, y = places.x.copy(), places.y.copy()
        x[off], y[off] = grid.positions(column, row)
        if len(lost := off[np.isnan(grid.at(column, row))]):
            refuges = self.known[0].take(slice(None, None, len(self.known[0]) // 500 + 1))
            nearest = places.take(lost).distances(refuges).argmin(axis=1)
            x[lost], y[lost] = refuges.x[nearest], refuges.y[nearest]
        return Places.at(x, y, earth=True, level=places.level)

    def _located(self, places: Places) -> Floats:
        for known, index, ends in self._registers:
            if places.records is not None and places.records is known.records:
                which = index.take(places.row_numbers, mode="clip")
                if np.array_equal(known.x[which], places.x) and np.array_equal(known.y[which], places.y):
                    return ends[which]
        return self._locate(places)

    def _locate(self, places: Places) -> Floats:
        """Ends, with the height of the building in place of the antenna's."""
        column, row = self.terrain.cells(places.x, places.y)
        x, y, roof, own = self.buildings.locate(places.x, places.y)
        return np.column_stack([column, row, self.terrain.at(column, row), roof, x, y, own, np.zeros(len(x))])
