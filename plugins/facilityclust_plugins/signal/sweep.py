"""The loss from one mast to every cell of a map, along rays that neighbouring paths share.

A path's last cells decide most of the loss to a low antenna, so they are sampled on the path itself. For the rest
it borrows from the nearest ray: its upper convex hull, which holds both horizons; running sums, which fit the smooth
earth; and a few evenly spaced samples, for the clearance of a path in sight. Lengths along a ray are in terrain
cells, counted on the axis that it follows.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust import chunks, kernel, spread
from facilityclust_plugins.signal.clutter import cluttered_loss, with_clutter
from facilityclust_plugins.signal.ends import ANTENNA, COLUMN, GROUND, ROW
from facilityclust_plugins.signal.p1812 import Path, Profile, Singles, delta_bullington, free_space
from facilityclust_plugins.signal.radio import Radio
from facilityclust_plugins.signal.rays import HEIGHT, LENGTH, RUNS, borrowed_profile, extend_hull, summed, trace
from facilityclust_plugins.signal.ridges import Relief
from facilityclust_plugins.signal.sampling import Floats, most_samples

OWN_CELLS = 6.25
"""How many cells of the map, at the far end, a path samples for itself. Not whole, lest a crossing be an end."""
LEAST_SHARED = 32
"""A path that could borrow fewer cells of the terrain samples them all itself: borrowing would save it little."""
RAYS_PER_JOB = 256
"""Enough to repay handing them to a thread."""


class Sheet(NamedTuple):
    """A map of the best server so far. Its cells are centred on every `step`th cell of the terrain."""

    loss: Singles
    server: NDArray[np.int32]
    first: int
    """The terrain's column and row under the first cell."""
    step: int
    heard: NDArray[np.int32]
    """How many masts are within the `limit`. With a limit of minus infinity, none is counted."""
    limit: float


class Phone(NamedTuple):
    """What the phones of all cells share."""

    height_m: float
    clutter_m: float
    extra_db: float


class _Fan(NamedTuple):
    """Some of the rays that leave a mast. Ray r moves r / `spread` cells aside for each cell along the axis."""

    axis: int
    """0 for across, 1 for down."""
    sign: int
    spread: int
    first_ray: int
    stop_ray: int


def sweep(
    ground: Relief, sheet: Sheet, server: int, mast: Floats, km: Floats, added: Floats, phone: Phone, radio: Radio
) -> None:
    """Enter a mast wherever it betters the sheet. `mast` is a row of ends.

    For each cell, `km` is the distance, and `added` the dB that the mast's power and antenna add to the path's loss.
    """
    jobs = []
    for axis, coordinate in enumerate((COLUMN, ROW)):
        behind = (mast[coordinate] - sheet.first) / sheet.step
        ahead = sheet.loss.shape[1 - axis] - 1 - behind
        for sign, length in (1, ahead), (-1, behind):
            # Rays are then under a cell apart at the edge of the map.
            fan = math.ceil(max(length, 0)) + 1
            for rays in chunks(2 * fan + 1, RAYS_PER_JOB):
                jobs.append(_Fan(axis, sign, fan, rays.start - fan, rays.stop - fan))
    room = 2 * most_samples(ground.heights)
    # Each cell belongs to one ray, so threads never write to the same one.
    spread(lambda job: _rays(ground, sheet, server, mast, km, added, phone, radio, room, job), jobs)


@kernel
def _rays(
    ground: Relief, sheet: Sheet, server: int, mast: Floats, km: Floats, added: Floats, phone: Phone, radio: Radio,
    room: int, fan: _Fan,
) -> None:  # fmt: skip
    """Follow each ray outward, and enter the mast in the cells that are nearest to it."""
    axis = fan.axis
    sign = fan.sign
    ray = np.empty((2, room), np.float32)
    hull = np.empty((2, room), np.float32)
    share = np.empty(room, np.float32)
    height = np.empty(room, np.float32)
    heads = np.empty(RUNS, np.int64)
    start = (mast[COLUMN], mast[ROW])
    step = sheet.step
    along = (start[axis] - sheet.first) / step
    aside = (start[1 - axis] - sheet.first) / step
    lines = sheet.loss.shape[1 - axis]
    width = sheet.loss.shape[axis]
    if sign > 0:
        first_line = max(math.ceil(along), 0)
        stop_line = lines
    else:
        first_line = min(math.ceil(along) - 1, lines - 1)
        stop_line = -1
    for number in range(fan.first_ray, fan.stop_ray):
        slope = number / fan.spread
        count = -1  # The ray is traced only once a cell needs it.
        taken = 0
        corners = 0
        reach = 0.0
        sums = 0.0, mast[GROUND], 0.0, 0.0
        for line in range(first_line, stop_line, sign):
            distance = abs(line - along)
            beside = math.floor(aside + slope * distance + 0.5)
            off = beside - aside
            # A cell on a diagonal belongs to the rays that go across.
            if not 0 <= beside < width or abs(off) > distance or (axis == 1 and abs(off) == distance):
                continue
            nearest_ray = math.floor(off / distance * fan.spread + 0.5) if distance else 0
            if nearest_ray != number:
                continue
            column, row = (line, beside) if axis == 0 else (beside, line)
            x = sheet.first + step * column
            y = sheet.first + step * row
            cell_ground = np.float64(ground.heights[y, x])
            path = Path(km[row, column], mast[GROUND], cell_ground, mast[ANTENNA], cell_ground + phone.height_m, 0.0)
            loss = free_space(path, radio) + added[row, column]
            at_best = loss + max(phone.extra_db, 0.0)
            if not (at_best < sheet.loss[row, column] or at_best <= sheet.limit):
                continue
            if count < 0:
                count, reach = trace(ground, start, axis, sign, slope, ray, heads, share, height)
            length = distance * step
            shared = (distance - OWN_CELLS) * step
            if shared < LEAST_SHARED or shared > reach:
                shared = 0.0
            else:
                drop = 500 * (path.km / length) ** 2 / radio.earth_km
                while taken < count and ray[LENGTH, taken] <= shared:
                    corners = extend_hull(hull, corners, ray[LENGTH, taken], ray[HEIGHT, taken], drop)
                    sums = summed(sums, ray[LENGTH, taken], ray[HEIGHT, taken])
                    taken += 1
            end = float(x), float(y)
            total, fit = borrowed_profile(
                ground, start, end, length, shared, ray, taken, hull, corners, sums, share, height, path
            )
            if total < 0:
                continue
            profile = Profile(share, height, 0, total, total)
            horizons, excess = delta_bullington(fit, profile, path, radio)
            around = phone.clutter_m, phone.clutter_m
            cluttered = with_clutter(
                horizons, ground.heights, start, end, around, phone.clutter_m, profile, path, radio
            )
            excess += cluttered_loss(horizons, cluttered, path.km, radio)
            loss += max(excess + phone.extra_db, 0.0)
            sheet.heard[row, column] += loss <= sheet.limit
            if np.float32(loss) < sheet.loss[row, column]:
                sheet.loss[row, column] = loss
                sheet.server[row, column] = server
