"""Buildings as a raster of heights above the ground, and the rasters that only look like one."""

import math
from pathlib import Path

import numpy as np

from facilityclust import InputError, Places, kernel, tight_kernel
from facilityclust_plugins.signal.buildings import WIDEST_BUILDING_M, Buildings, Standing, elsewhere
from facilityclust_plugins.signal.p1812 import Singles
from facilityclust_plugins.signal.raster import Grid, Tiles, size
from facilityclust_plugins.signal.sampling import Floats, Spot, nearest, nearest_at

SAMPLE_SIDE = 300
"""A raster is judged by about so many of its rows."""
OPEN_M = 1.0
"""A lower cell is open ground."""
ON_GROUND_M = 3.0
"""Two models of the same bare ground agree within this."""
LEAST_OPEN_SHARE = 0.1
"""Even a dense town has so much street and yard."""
LEAST_STREETS = 5
"""A row of a town's raster crosses so many. A surface model that is padded with 0 has only two margins."""
TOWER_M = 100.0
"""No town's median building is higher."""
STOREY_M = 3.0
PLANE_M = 1.0
"""Three cells in a line are on one plane of a roof if their second difference is no more than this."""
COARSEST_PLANES_M = 3.0
"""Larger cells do not show the planes of a roof."""


class Roofs(Buildings):
    """On its own grid. Beyond it, and in its voids, nothing is built."""

    def __init__(self, file: Path, terrain: Grid, demand: Places, section: str) -> None:
        tiles = Tiles([file])
        if not size(box := tiles.over(terrain)):
            raise elsewhere(file, terrain, section)
        self._grid = tiles.read(box)[0]
        if _is_surface_model(self._grid, terrain):
            raise InputError(
                f"{file} follows the terrain, so it is a surface model, but {section}.buildings takes heights above "
                f"the ground. Subtract the ground from it, or give it as {section}.terrain with "
                f'{section}.clutter = "open" and no {section}.buildings.'
            )
        self.roofs = np.fmax(self._grid.heights, 0, out=self._grid.heights)
        self._cell_m = self._grid.cell_m()
        self._canopy = max(self._cell_m) <= COARSEST_PLANES_M and _is_canopy(self.roofs)
        self.said = f"the {'trees' if self._canopy else 'buildings'} of {tiles.described}"
        if beyond := np.count_nonzero(~tiles.hold(*tiles.lattice.cells(demand.x, demand.y))):
            self.said += f" (with {beyond:,} of the rows beyond it, taken as in the open)"

    def locate(self, lon: Floats, lat: Floats) -> Standing:
        column, row = self._cells(lon, lat)
        height = np.nan_to_num(nearest_at(self.roofs, column, row))
        trees = height * (self._canopy or _in_wood(self.roofs, column, row, self._cell_m))
        roof = height - trees
        return Standing(column, row, roof, roof, trees)

    def heights(self, lon: Floats, lat: Floats) -> Floats:
        return np.nan_to_num(nearest_at(self.roofs, *self._cells(lon, lat)))

    def _cells(self, lon: Floats, lat: Floats) -> Floats:
        return np.nan_to_num(self._grid.cells(lon, lat), posinf=-1, neginf=-1)

    def tops(self) -> Floats:
        if self._canopy:
            return super().tops()
        row, column = np.nonzero(self.roofs)
        return np.array([*self._grid.positions(column.astype(float), row.astype(float)), self.roofs[row, column]])


def _is_surface_model(grid: Grid, terrain: Grid) -> bool:
    """Whether the open ground in a raster is at the terrain's height, where it should be at 0."""
    step = max(min(grid.heights.shape) // SAMPLE_SIDE, 1)
    heights = grid.heights[1:-1:step, 1:-1:step]
    row, column = np.indices(heights.shape).reshape(2, -1) * step + 1.0
    ground = terrain.at(*terrain.cells(*grid.positions(column, row)))
    if _has_streets_at_zero(heights, ground.reshape(heights.shape)):
        # However many roofs happen to be as high as the town lies above the sea.
        return False
    heights = heights.ravel()[np.isfinite(ground)]
    ground = ground[np.isfinite(ground)]
    known = np.isfinite(heights)
    if not known.any():
        return False
    apart = np.abs(heights - ground)[known]
    at_zero = np.count_nonzero(~known | (np.abs(heights) < OPEN_M))
    on_ground = np.count_nonzero(apart < ON_GROUND_M)
    if on_ground > max(float(at_zero), LEAST_OPEN_SHARE * len(heights)):
        return True
    # In mountains, a coarse terrain is seldom within a few metres of a fine one.
    return bool(np.median(heights[known]) - np.median(apart) > TOWER_M)


def _has_streets_at_zero(heights: Singles, ground: Floats) -> bool:
    """Whether a raster comes down to 0 again and again, where the terrain is clearly higher."""
    street = (np.abs(heights) < OPEN_M) & (ground > OPEN_M + ON_GROUND_M)
    crossed = np.count_nonzero(street[:, 1:] & (heights[:, :-1] >= OPEN_M))
    return bool(crossed >= LEAST_STREETS * len(heights) and street.sum() >= LEAST_OPEN_SHARE * street.size)


def _is_canopy(heights: Singles) -> bool:
    """Whether most of what stands in a raster is rough, as crowns are. Roofs are made of planes."""
    rows = heights[:: max(len(heights) // SAMPLE_SIDE, 1)]
    inside = (rows[:, :-2] > 0) & (rows[:, 1:-1] > STOREY_M) & (rows[:, 2:] > 0)
    bends = np.abs(np.diff(rows, 2))[inside]
    return bool(len(bends) and np.median(bends) > PLANE_M)


@kernel
def _in_wood(heights: Singles, columns: Floats, rows: Floats, cell_m: Spot) -> Floats:
    """1 where the raster runs on unbroken, for longer than a building does, along three of four lines; else 0.

    The fourth is spared for a position in the corner of a wood.
    """
    found = np.zeros(len(columns))
    for i in range(len(columns)):
        if not nearest(heights, columns[i], rows[i]) > 0:
            continue
        short = 0
        for across, down in (1, 0), (0, 1), (1, 1), (1, -1):
            steps = math.ceil(WIDEST_BUILDING_M / math.hypot(across * cell_m[0], down * cell_m[1]))
            onward = _unbroken(heights, columns[i], rows[i], across, down, steps)
            short += onward + _unbroken(heights, columns[i], rows[i], -across, -down, steps) < steps
        found[i] = short <= 1
    return found


@tight_kernel
def _unbroken(heights: Singles, column: float, row: float, across: int, down: int, most: int) -> int:
    """How many steps lead from a cell to others on which something stands."""
    for step in range(1, most + 1):
        if not nearest(heights, column + step * across, row + step * down) > 0:
            return step - 1
    return most
