"""Places worth a mast: summits, ridges and roofs, sifted by how much of the demand they reach."""

from collections.abc import Callable

import numpy as np

from facilityclust import Places, chunks, farm, summarise
from facilityclust_plugins.signal.obstacles import Ints
from facilityclust_plugins.signal.sampling import Floats
from facilityclust_plugins.signal.scene import Scene

BLOCKS = 72
"""Along each side of the terrain. Each block offers its most prominent cell, and each four of them keep one."""
ROOF_BLOCKS = 40
JUDGES = 40
"""How many demand points stand for all in that choice. It is among neighbours, and the search sifts the rest again."""


def vantage_points(scene: Scene, demand: Places, losses: Callable[[Places, Places], Floats]) -> Places:
    judges = summarise(demand, JUDGES, real=True).points
    kept = []
    for (lon, lat, height), blocks in (_prominences(scene), BLOCKS), (scene.buildings.tops(), ROOF_BLOCKS):
        column, row = scene.terrain.cells(lon, lat)
        clutter_m = scene.clutter.locate(lon, lat)[2]
        pool = np.flatnonzero(np.isfinite(scene.terrain.at(column, row) + clutter_m))
        if not len(pool):
            continue
        pool = pool[_best_by_block(column[pool], row[pool], height[pool], blocks)]
        masts = Places.at(lon[pool], lat[pool], earth=True, level=demand.level + 1)
        loss = np.vstack(farm(lambda some: losses(some, judges), map(masts.take, chunks(len(masts), 256))))
        # The limit is the core's affair, so a judge counts as reached at a loss that few paths better.
        good = np.quantile(np.minimum(loss, 300), 0.1)
        reach = (0.5 - np.tanh((loss - good) / 6) / 2) @ judges.weight
        pool = pool[_best_by_block(column[pool], row[pool], reach, blocks // 2)]
        kept.append(np.array([lon[pool], lat[pool]]))
    return Places.at(*np.hstack(kept), earth=True)


def _prominences(scene: Scene) -> Floats:
    """Three rows: the longitude and latitude of cells, and how far each stands above the ground around it."""
    from scipy.ndimage import uniform_filter

    step = max(scene.terrain.heights.shape) // 1500 + 1
    heights = scene.terrain.heights[1:-1:step, 1:-1:step]
    known = np.isfinite(heights)
    width = 2 * (max(heights.shape) // BLOCKS) + 3
    around, share = (uniform_filter(each, width, output=float) for each in (np.nan_to_num(heights), known * 1.0))
    row, column = np.nonzero(known)
    lon, lat = scene.terrain.positions(1.0 + step * column, 1.0 + step * row)
    return np.array([lon, lat, heights[known] - around[known] / share[known]])


def _best_by_block(column: Floats, row: Floats, merit: Floats, blocks: int) -> Ints:
    """Which has the highest merit in each of blocks × blocks parts of the box round them."""
    across, down = (((each - each.min()) * blocks / (np.ptp(each) + 1e-6)).astype(int) for each in (column, row))
    order = np.argsort(-merit, kind="stable")
    return order[np.unique((across * blocks + down)[order], return_index=True)[1]]
