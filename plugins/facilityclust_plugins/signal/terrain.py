"""The ground around the places: the window that they need, with its voids filled."""

from collections.abc import Sequence

import numpy as np

from facilityclust import InputError, Places
from facilityclust_plugins.signal.raster import MOST_CELLS, Grid, Tiles, extent, size

MARGIN, LEAST_MARGIN_CELLS = 0.25, 32
"""Masts may stand this share of the places' span beyond them."""
FILL_CELLS = 100
"""A void farther than this from any height is missing terrain."""


def read_terrain(tiles: Tiles, groups: Sequence[Places]) -> tuple[Grid, int]:
    """The grid, and how many voids in it were filled."""
    cells = [tiles.lattice.cells(places.x, places.y) for places in groups]
    for places, spots in zip(groups, cells, strict=True):
        if not (held := tiles.hold(*spots)).all():
            raise outside(tiles, places.take(~held))
    column, row = np.hstack(cells)
    box = tiles.around(column, row, max(MARGIN * max(np.ptp(column), np.ptp(row)), LEAST_MARGIN_CELLS))
    grid, voids = tiles.read(box if size(box) <= MOST_CELLS else tiles.around(column, row, 1))
    heights = grid.heights
    off_file = np.isnan(heights) & ~voids
    if voids.any():
        from rasterio.fill import fillnodata

        heights[:] = fillnodata(heights, ~np.isnan(heights), max_search_distance=FILL_CELLS)
        heights[off_file] = np.nan
    filled = int((voids & ~np.isnan(heights)).sum())
    # A file's outer cells reach half a cell past their centres, so each edge is repeated once.
    for view in heights, heights.T:
        missing = np.isnan(view)
        np.copyto(view[1:], view[:-1], where=missing[1:] & ~missing[:-1])
        np.copyto(view[:-1], view[1:], where=missing[:-1] & ~missing[1:])
    return grid, filled


def outside(tiles: Tiles, places: Places) -> InputError:
    """The refusal of places that have no ground beneath them."""
    names = ", ".join(map(places.describe, range(min(len(places), 5))))
    more = f" and {len(places) - 5:,} more" if len(places) > 5 else ""
    source = f" of {places.records.source}" if places.records else ""
    return InputError(
        f"The terrain {tiles.name} has no heights for {names}{more}{source}. It lies within "
        f"{tiles.lattice.extent(tiles.box)}; missing is {extent(places.x, places.y)}. Add a tile for that to "
        "cost.terrain, or check those positions and their CRS."
    )


def gap(tiles: Tiles, grid: Grid, site: Places, point: Places) -> InputError:
    """The refusal of a path that leaves the terrain between its ends."""
    ends = grid.cells(np.append(site.x, point.x), np.append(site.y, point.y))
    column, row = (np.linspace(first, last, 8 * sum(grid.heights.shape)) for first, last in ends)
    if (missing := np.isnan(grid.at(column, row))).any():
        column, row = column[missing], row[missing]
    return InputError(
        f"The path from {site.describe(0)} to {point.describe(0)} leaves the terrain {tiles.name}: missing is "
        f"{extent(*grid.positions(column, row))}. Add a tile for that to cost.terrain."
    )
