"""A raster as a table, with a row for each cell that holds something, or for each square of them under `spacing_m`."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import rasterio
from rasterio.errors import RasterioError
from rasterio.windows import Window

from facilityclust.read.formats.expected import columns_named
from facilityclust.read.formats.kinds import RASTER_DRIVERS
from facilityclust.read.geometry.crs import PLANAR, crs_named, to_lonlat
from facilityclust.read.spacing.surface import Surface
from facilityclust.read.table import LARGEST, Geometry, Table, folded
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.arrow import from_numpy, to_numpy
from facilityclust.runtime.errors import InputError, excerpts
from facilityclust.runtime.files import opened
from facilityclust.runtime.parallel import chunks
from facilityclust.scenario.schema import Source

MOST_CELLS = 20_000_000_000
_STRIP_CELLS = 1_000_000
"""About so many are decoded at a time."""
_SAMPLED_STRIPS = 16
"""So many, spread over the raster, give the estimate of its rows."""
_NEARLY = 0.05
"""A spacing so near a whole number of cells is rounded to it, so that all squares have as many."""
_CACHE_BYTES = 64_000_000
"""GDAL would keep decoded blocks up to 5% of the machine's memory, though each is read once."""


class _Cells(NamedTuple):
    """Column and row count in cells from the raster's corner, so the first cell's middle is at 0.5, 0.5."""

    column: Floats
    row: Floats
    values: Floats
    """Shape (bands, cells)."""

    def take(self, which: Any) -> "_Cells":
        return _Cells(self.column[which], self.row[which], self.values[:, which])


@dataclass(frozen=True)
class RasterPiece:
    cells: _Cells
    transform: Any
    """From column and row to x and y."""
    schema: pa.Schema

    @property
    def rows(self) -> int:
        return len(self.cells.row)

    def read(self) -> tuple[pa.Table, Callable[[int], str]]:
        cells = self.cells
        columns = [*(self.transform @ (cells.column, cells.row)), *cells.values]
        table = pa.Table.from_arrays(list(map(from_numpy, columns)), schema=self.schema)
        return table, lambda index: _place(cells.column[index], cells.row[index])


@dataclass(frozen=True)
class RasterFile:
    """Its columns are x, y, and the bands of the weight and the load."""

    path: Path
    name: Path
    schema: pa.Schema
    bands: tuple[int, ...]
    """From 1."""
    crs: str | None
    square: tuple[float, float]
    """The columns and rows of cells that are pooled into one."""
    rows: int = 0

    @classmethod
    def open(cls, path: Path, name: Path, keys: Source, section: str) -> "RasterFile":
        with _dataset(path, name) as raster:
            if raster.transform.is_identity:
                raise InputError(f"{name} does not say where its cells lie. Export it from a GIS as a GeoTIFF.")
            if raster.width * raster.height > MOST_CELLS:
                raise InputError(
                    f"{name} has {raster.width * raster.height:,} cells, and the most is {MOST_CELLS:,}. "
                    "Clip it to the area of the study."
                )
            bands = _bands(raster, keys, name, section)
            schema = pa.schema([(column, pa.float64()) for column in ("x", "y", *bands)])
            crs = crs_named(raster.crs.to_string(), f"{name}: its CRS").name if raster.crs else None
            square = _square(raster, crs or keys.crs, getattr(keys, "spacing_m", None), name)
            file = cls(path, name, schema, tuple(bands.values()), crs, square)
            return replace(file, rows=file._estimated_rows(raster))

    @property
    def row_bytes(self) -> float:
        return np.dtype(float).itemsize * len(self.schema)

    def pieces(self, rows: int) -> Iterator[RasterPiece]:
        """Each holds its own cells, so that a compressed block is decoded once in a pass."""
        with _dataset(self.path, self.name) as raster:
            transform = raster.transform
            for cells in self._pooled_strips(raster):
                for some in chunks(len(cells.row), rows):
                    yield RasterPiece(cells.take(some), transform, self.schema)

    def table(self, cells: pa.Table, locate: Callable[[int], str]) -> Table:
        """Any of the pieces' rows, as a layer of points."""

        def points() -> Geometry:
            return Geometry(np.array(to_numpy(cells["x"])), np.array(to_numpy(cells["y"])), self.crs)

        bands = cells.drop_columns(["x", "y"])
        return Table(str(self.name), bands.column_names, cells.num_rows, bands.column, locate, points, pooled=True)

    def _estimated_rows(self, raster: Any) -> int:
        strips = _strips(raster)
        sample = strips[:: -(-len(strips) // _SAMPLED_STRIPS)]
        filled = sum(len(self._pooled(self._filled(raster, strip)).row) for strip in sample)
        if not filled:
            # What little there is may lie between the samples.
            return sum(len(self._filled(raster, strip).row) for strip in strips)
        strips_per_square = max(self.square[1] / strips[0].height, 1)
        return max(round(filled * len(strips) / len(sample) / strips_per_square), 1)

    def _pooled_strips(self, raster: Any) -> Iterator[_Cells]:
        """Squares that run on into the next strip wait for it."""
        waiting = _Cells(np.empty(0), np.empty(0), np.empty((len(self.bands), 0)))
        for strip in _strips(raster):
            cells = self._filled(raster, strip)
            if self.square == (1, 1):
                yield cells
                continue
            cells = self._pooled(_Cells._make(np.hstack(pair) for pair in zip(waiting, cells, strict=True)))
            next_row = strip.row_off + strip.height + 0.5
            unfinished = cells.row // self.square[1] == next_row // self.square[1]
            waiting = cells.take(unfinished)
            yield cells.take(~unfinished)
        yield waiting

    def _pooled(self, cells: _Cells) -> _Cells:
        """The sum of each square, at the centre of its weight."""
        if self.square == (1, 1) or not len(cells.row):
            return cells
        across = (cells.column // self.square[0]).astype(np.int64)
        down = (cells.row // self.square[1]).astype(np.int64)
        square: Ints = (down - down.min()) * (across.max() + 1) + across
        weight, load = cells.values[[0, -1]]
        # A square with a load and no weight must still stand somewhere.
        mass = np.where(sums_by(square, weight)[square] > 0, weight, load)
        total = sums_by(square, mass)
        filled = total > 0
        column, row = (sums_by(square, mass * place)[filled] / total[filled] for place in cells[:2])
        return _Cells(column, row, np.array([sums_by(square, band)[filled] for band in cells.values]))

    def _filled(self, raster: Any, strip: Window) -> _Cells:
        """The cells that are neither 0 nor without data."""
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
            stored = raster.read(self.bands, window=strip, masked=True).reshape(len(self.bands), -1)
        values = stored.data.astype(float)
        values *= [[raster.scales[band - 1]] for band in self.bands]
        values += [[raster.offsets[band - 1]] for band in self.bands]
        values[np.ma.getmaskarray(stored) | np.isnan(values)] = 0
        columns = np.tile(np.arange(raster.width) + 0.5, strip.height)
        rows = np.repeat(np.arange(strip.height) + strip.row_off + 0.5, raster.width)
        cells = _Cells(columns, rows, values)
        if not (filled := values.any(axis=0)).all():
            cells = cells.take(np.flatnonzero(filled))
        if values.min() < 0 or values.max() > LARGEST:
            wrong = (cells.values < 0) | (cells.values > LARGEST)
            band, at = np.unravel_index(wrong.argmax(), wrong.shape)
            value = f"{cells.values[band, at]:.9g}"
            raise InputError(
                f"{self.name}, {_place(cells.column[at], cells.row[at])}: {value} is no weight from 0 to {LARGEST:g}. "
                f"If it marks cells with no data, declare it so, as with: gdal_translate -a_nodata {value}"
            )
        return cells


@contextmanager
def _dataset(path: Path, name: Path) -> Iterator[Any]:
    with opened(path):
        driver = RASTER_DRIVERS[path.suffix.lower()]
    try:
        with warnings.catch_warnings(action="ignore"):
            # With its driver named, a file cannot turn out to be a VRT, which may point at other files and servers.
            raster = rasterio.open(path, driver=driver)
        try:
            yield raster
        finally:
            raster.close()
    except RasterioError:
        raise InputError(f"{name} cannot be read as a raster. It may be cut short. Export it again.") from None


def _bands(raster: Any, keys: Source, name: Path, section: str) -> dict[str, int]:
    """The band for each column. The weight's comes first."""
    names = [text or f"band_{number}" for number, text in enumerate(raster.descriptions, 1)]
    known = {folded(text): number for number, text in enumerate(names, 1)}
    bands = {}
    if raster.count == 1:
        known["weight"] = 1
        bands = {} if columns_named(keys, "weight") else {"weight": 1}
    bands |= {column: known.get(folded(column), 0) for column in columns_named(keys, "weight", "load")}
    if not bands or not all(bands.values()):
        raise InputError(f"{name}: {section}.weight, and any load, must name one of its bands: {excerpts(names)}.")
    return bands


def _strips(raster: Any) -> list[Window]:
    """Whole rows of the file's own blocks."""
    block_rows = raster.block_shapes[0][0]
    height = block_rows * max(_STRIP_CELLS // (block_rows * raster.width), 1)
    return [Window(0, top, raster.width, min(height, raster.height - top)) for top in range(0, raster.height, height)]


def _square(raster: Any, crs_text: str | None, spacing_m: float | None, name: Path) -> tuple[float, float]:
    """By the size of the cell in the raster's middle."""
    if spacing_m is None:
        return 1, 1
    crs = crs_named(crs_text, f"{name}: its CRS") if crs_text else PLANAR
    middle = np.array([raster.width, raster.height]) / 2
    x, y = raster.transform @ tuple((middle + np.array([[0, 0], [1, 0], [0, 1]])).T)
    corners = np.column_stack((x, y) if crs == PLANAR else to_lonlat(x, y, crs)[:2])
    sides_m = Surface(earth=crs != PLANAR).lengths_m(corners[[0, 0]], corners[1:])
    cells = np.maximum(spacing_m / np.nan_to_num(sides_m, nan=spacing_m), 1)
    across, down = np.where(np.isclose(cells, cells.round(), rtol=_NEARLY), cells.round(), cells).tolist()
    return across, down


def _place(column: float, row: float) -> str:
    return f"row {int(row) + 1}, column {int(column) + 1}"
