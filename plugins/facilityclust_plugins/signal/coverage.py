"""The best server, and its loss, on the terrain's grid."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust import Places, chunks, farm, spread, tell, worker_count
from facilityclust_plugins.signal.ends import ANTENNA
from facilityclust_plugins.signal.p1812 import Singles
from facilityclust_plugins.signal.radio import Radio
from facilityclust_plugins.signal.raster import Grid, Lattice
from facilityclust_plugins.signal.sampling import Floats, nearest_at
from facilityclust_plugins.signal.scene import Phones, Scene
from facilityclust_plugins.signal.sweep import Phone, Sheet, sweep

MOST_CELLS = 2_500_000
MOST_SWEPT, MOST_EXACT = 20_000_000, 500_000
"""The most pairs of mast and cell: in a sweep, and where buildings or land cover have each path followed alone."""
NODATA = -9999.0
FOLLOWED_AT_ONCE, MEASURED_AT_ONCE = 2048, 65_536
"""Cells in one job: enough to repay handing it to a thread."""
MOST_SHEETS = 8
"""Each worker sends back a whole map."""

Losses = Callable[[Places, Places], Floats]


@dataclass(frozen=True, eq=False)
class Coverage(Lattice):
    """By row and column. Where no mast reaches, or the terrain is missing, the loss is infinite and the server -1."""

    loss: Singles
    server: NDArray[np.int32]
    heard: NDArray[np.int32]
    """How many masts are within the limit that the map was made for."""

    def calibrated(self, calibration: Callable[[Floats], Floats]) -> "Coverage":
        return replace(self, loss=calibration(self.loss.astype(float)).astype(np.float32))

    def at(self, lon: Floats, lat: Floats) -> Floats:
        """The loss in the cells that hold these positions; NaN off the map."""
        return nearest_at(self.loss, *self.cells(lon, lat))

    def geotiff(self, tags: Mapping[str, str] | None = None, dbm_at_no_loss: float | None = None) -> bytes:
        """The loss in dB, as a file. Under a link budget it has the signal's strength and the masts heard too."""
        from rasterio.io import MemoryFile

        bands: list[tuple[str, str, NDArray[Any]]] = [("Path loss from the best server", "dB", self.loss)]
        if dbm_at_no_loss is not None:
            bands.append(("Signal from the best server", "dBm", np.float32(dbm_at_no_loss) - self.loss))
            bands.append(("Masts within the limit", "masts", self.heard.astype(np.float32)))
        with MemoryFile() as memory:
            with memory.open(
                driver="GTiff", width=self.loss.shape[1], height=self.loss.shape[0], count=len(bands), dtype="float32",
                crs=self.crs, transform=self.transform, nodata=NODATA, compress="deflate", zlevel=1, tiled=True,
                interleave="band",
            ) as file:  # fmt: skip
                for band, (name, unit, values) in enumerate(bands, 1):
                    # Sixteenths are exact in binary, and so compress well.
                    file.write(np.where(self.server < 0, np.float32(NODATA), np.round(values * 16) / 16), band)
                    file.set_band_description(band, name)
                    file.set_band_unit(band, unit)
                file.update_tags(**(tags or {}))
            return memory.read()


class Sweeping(NamedTuple):
    """What a sweep needs, beside the terrain."""

    masts: Floats
    """Their ends."""
    phone: Phones
    radio: Radio
    added: Callable[[Places, Places, Floats, Floats], Floats]
    """From masts, points, the drop to each point in metres and the km: what power and antennas add to the loss."""


def can_sweep(scene: Scene) -> bool:
    surface = scene.surface
    return not (surface.roofs.heights.size or surface.walls.columns or surface.cover.size)


def best_server(scene: Scene, masts: Places, how: Sweeping | Losses, limit: float = -np.inf) -> Coverage:
    """Over the scene's window, by a sweep or else path by path. Masts within the `limit` are counted.

    Past the caps on the work, a cell stands for 3 × 3 of the terrain's, or more.
    """
    from rasterio import Affine

    terrain = scene.terrain
    most = max(min(MOST_CELLS, (MOST_SWEPT if isinstance(how, Sweeping) else MOST_EXACT) // len(masts)), 1)
    rows, columns = (each - 2 for each in terrain.heights.shape)
    # An odd step keeps each cell's centre on one of the terrain's.
    step = next(step for step in count(1, 2) if math.ceil(rows / step) * math.ceil(columns / step) <= most)
    if step > 1:
        tell(f"To bound the work, a cell of the coverage map spans {step} × {step} of the terrain's.")
    first = 1 + min(step // 2, rows - 1, columns - 1)
    cells = _Cells(terrain, first, step, terrain.heights[first : rows + 1 : step, first : columns + 1 : step].shape)
    if isinstance(how, Sweeping):
        found = _swept(scene, masts, cells, how, limit)
    else:
        found = _followed(masts, cells, how, limit)
    corner = first + 0.5 - step / 2
    transform = terrain.transform @ Affine.translation(corner, corner) @ Affine.scale(step)
    return Coverage(transform, terrain.crs, *found, middle=terrain.middle)


class _Cells(NamedTuple):
    """Those of a map, which are centred on every `step`th of the terrain's, from the column and row `first`."""

    terrain: Grid
    first: int
    step: int
    shape: tuple[int, ...]

    def _on_terrain(self, part: slice) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        down, across = np.divmod(np.arange(part.start, part.stop), self.shape[1])
        return self.first + self.step * across, self.first + self.step * down

    def phones(self, part: slice) -> Places:
        column, row = self._on_terrain(part)
        return Places.at(*self.terrain.positions(column.astype(float), row.astype(float)), earth=True)

    def ground(self, part: slice) -> Floats:
        column, row = self._on_terrain(part)
        return self.terrain.heights[row, column].astype(float)


_Found = tuple[Singles, NDArray[np.int32], NDArray[np.int32]]
"""The arrays of a Coverage."""


def _followed(masts: Places, cells: _Cells, losses: Losses, limit: float) -> _Found:
    def follow(part: slice) -> _Found:
        loss = np.asarray(losses(masts, cells.phones(part)), float)
        loss = np.where(np.isnan(loss), np.inf, loss)
        least = loss.min(axis=0)
        server = np.where(least < np.inf, loss.argmin(axis=0), -1)
        return least.astype(np.float32), server.astype(np.int32), (loss <= limit).sum(axis=0, dtype=np.int32)

    found = farm(follow, chunks(math.prod(cells.shape), FOLLOWED_AT_ONCE))
    loss, server, heard = (np.concatenate(each).reshape(cells.shape) for each in zip(*found, strict=True))
    return loss, server, heard


def _swept(scene: Scene, masts: Places, cells: _Cells, how: Sweeping, limit: float) -> _Found:
    shape = cells.shape
    phone = how.phone
    extra_db = float(phone.indoor_db * phone.indoor + phone.margin_db)
    everywhere = Phone(float(phone.height_m), scene.surface.clutter_m, extra_db)

    def swept(some: slice) -> Sheet:
        loss = np.full(shape, np.inf, np.float32)
        sheet = Sheet(loss, np.full(shape, -1, np.int32), cells.first, cells.step, np.zeros(shape, np.int32), limit)
        parts = chunks(loss.size, MEASURED_AT_ONCE)
        phones = spread(lambda part: (part, cells.phones(part), cells.ground(part) + phone.height_m), parts)
        km, added = np.empty((2, loss.size))

        def measure(index: int, job: tuple[slice, Places, Floats]) -> None:
            part, points, antenna_m = job
            mast = masts.take(slice(index, index + 1))
            km[part] = mast.distances(points)[0]
            added[part] = how.added(mast, points, how.masts[index, ANTENNA] - antenna_m[None], km[None, part])[0]

        for index in range(some.start, some.stop):
            spread(partial(measure, index), phones)
            on_map = km.reshape(shape), added.reshape(shape)
            sweep(scene.surface.ground, sheet, index, how.masts[index], *on_map, everywhere, how.radio)
        return sheet

    # A sweep skips the cells that earlier masts serve better, so masts are parted only among workers.
    sheets = farm(swept, chunks(len(masts), math.ceil(len(masts) / min(worker_count() or 1, MOST_SHEETS))))
    best = sheets[0]
    for sheet in sheets[1:]:
        better = sheet.loss < best.loss
        best.loss[better] = sheet.loss[better]
        best.server[better] = sheet.server[better]
    return best.loss, best.server, np.sum([sheet.heard for sheet in sheets], axis=0, dtype=np.int32)
