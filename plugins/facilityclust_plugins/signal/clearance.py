"""How far a path stays above the terrain, the buildings and the clutter, in radii of its first Fresnel zone.

The clearance is the least, over a path's samples, of the gap under the line between the antennas divided by the
zone's radius there, on the curved Earth. It is negative where that line is blocked.
"""

import math

import numpy as np

from facilityclust import tight_kernel
from facilityclust_plugins.signal.clutter import FREE_KM, STEP_KM, clearing
from facilityclust_plugins.signal.ends import ANTENNA, CLEAR, CLUTTER, COLUMN, COVER_X, COVER_Y, GROUND, ROOF, ROW
from facilityclust_plugins.signal.p1812 import SHORTEST_KM, Path, Singles, earth_bulge, free_space
from facilityclust_plugins.signal.paths import Surface, buildings_met, losses, most_obstacles
from facilityclust_plugins.signal.radio import LIGHT_SPEED, Radio
from facilityclust_plugins.signal.sampling import END, Floats, between, bilinear, nearest, sample

FREE_SPACE_CLEARANCE = 0.6
"""With this much, obstacles add no loss (ITU-R P.526 and P.530)."""
PROBE_PARTS = 16
"""Every path is also sampled where it divides into so many parts. Those samples alone reject most blocked paths,
and they give a clearance to a path that is shorter than a cell."""
SPARE_M = 1e-3
"""Added to a height that just clears, so that it still does after rounding."""
_DIFFRACTED = -1.0
"""Marks a pair whose loss needs the whole of P.1812."""


def cleared_losses(
    surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio, least: float | None, hops: bool
) -> Floats:
    """As `losses`, but infinite with less than the `least` clearance. Cleared `hops`, between masts, are free space."""
    if least is None and not hops:
        return losses(surface, masts, ends, km.copy(), radio)
    loss = np.empty(km.shape)
    _screen(surface, masts, ends, km, radio, -np.inf if least is None else least, hops, loss, *_room(surface, km))
    if (diffracted := loss == _DIFFRACTED).any():
        np.copyto(loss, losses(surface, masts, ends, np.where(diffracted, km, np.inf), radio), where=diffracted)
    return loss


def clearances(surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio, hops: bool) -> Floats:
    """Of each mast with the end at its index. Infinite for a path of no length, and NaN off the terrain."""
    found = np.empty(len(km))
    _fill_clearances(surface, masts, ends, km, radio, hops, found, *_room(surface, km))
    return found


def heights_to_clear(
    surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio, least: float, hops: bool
) -> Floats:
    """Likewise, the least height of each mast above its ground or roof that gives the `least` clearance."""
    found = np.empty(len(km))
    _fill_antennas(surface, masts, ends, km, radio, least, hops, found, *_room(surface, km))
    return found + SPARE_M - masts[:, GROUND] - masts[:, ROOF]


def ground_profile(surface: Surface, mast: Floats, far: Floats, km: float) -> tuple[Floats, Floats]:
    """The shares of a path at which its clearance is taken, in order and with its ends, and the ground there."""
    share, height = _room(surface, np.array([km]))
    count = _ground_samples(surface, mast, far, share, height)
    order = np.argsort(share[:count])
    # A ridge is sampled on its diagonal, as is the cell beneath it.
    first = np.flatnonzero(np.diff(share[order], prepend=-1) > END)
    highest = np.maximum.reduceat(height[order], first)
    return np.r_[0.0, share[order][first], 1.0], np.r_[mast[GROUND], highest, far[GROUND]]


def _room(surface: Surface, km: Floats) -> tuple[Singles, Singles]:
    # One step more at each end, and those of the shortest paths, are within a second PROBE_PARTS.
    diagonals = sum(surface.ground.heights.shape)
    room = most_obstacles(surface) + diagonals + 2 * PROBE_PARTS + int(np.fmax.reduce(km, None, initial=0) / STEP_KM)
    return np.empty(room, np.float32), np.empty(room, np.float32)


@tight_kernel
def _screen(
    surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio, least: float, hops: bool, out: Floats,
    share: Singles, height: Singles,
) -> None:  # fmt: skip
    hopeless = least if least > -np.inf else FREE_SPACE_CLEARANCE
    for i in range(len(masts)):
        for j in range(len(ends)):
            mast = masts[i]
            far = ends[j]
            found = _clearance(surface, mast, far, km[i, j], radio, hops, hopeless, share, height)
            if np.isnan(found):
                out[i, j] = np.nan
            elif found < least:
                out[i, j] = np.inf
            elif hops and found >= FREE_SPACE_CLEARANCE:
                path = Path(km[i, j], mast[GROUND], far[GROUND], mast[ANTENNA], far[ANTENNA], 0.0)
                out[i, j] = free_space(path, radio)
            else:
                out[i, j] = _DIFFRACTED


@tight_kernel
def _fill_clearances(
    surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio, hops: bool, out: Floats, share: Singles,
    height: Singles,
) -> None:  # fmt: skip
    for i in range(len(out)):
        out[i] = _clearance(surface, masts[i], ends[i], km[i], radio, hops, -np.inf, share, height)


@tight_kernel
def _fill_antennas(
    surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio, least: float, hops: bool, out: Floats,
    share: Singles, height: Singles,
) -> None:  # fmt: skip
    for i in range(len(out)):
        mast = masts[i]
        far = ends[i]
        out[i] = _lowest_antenna(surface, mast, far, km[i], radio, least, hops, True, share, height)
        if far[CLEAR]:
            # A mast that rises above the clutter round it is rid of the clutter on the whole path.
            bare = _lowest_antenna(surface, mast, far, km[i], radio, least, hops, False, share, height)
            out[i] = min(out[i], max(bare, mast[GROUND] + mast[CLUTTER]))


@tight_kernel
def _backward(mast: Floats, far: Floats, hop: bool) -> bool:
    """A hop is sampled from the same end whichever is the site, so that its clearance is the same to the bit."""
    return hop and (far[COLUMN], far[ROW]) < (mast[COLUMN], mast[ROW])


@tight_kernel
def _clearance(
    surface: Surface, mast: Floats, far: Floats, km: float, radio: Radio, hop: bool, hopeless: float, share: Singles,
    height: Singles,
) -> float:  # fmt: skip
    """Exact, unless it is below `hopeless`. Ratios are compared as signed squares, which spares a root for each."""
    if np.isnan(mast[GROUND] + far[GROUND]):
        return np.nan
    if km < SHORTEST_KM:
        return np.inf
    if _backward(mast, far, hop):
        mast, far = far, mast
    start = mast[ANTENNA]
    end = far[ANTENNA]
    bulge = earth_bulge(km, radio)
    zone = zone_m2(km, radio)
    parts = 2
    while parts <= PROBE_PARTS:
        for part in range(1, parts, 2):
            along = part / parts
            gap = _gap(along, _ground_at(surface, mast, far, along), start, end, bulge)
            if gap * abs(gap) < hopeless * abs(hopeless) * zone * along * (1 - along):
                return -np.inf
        parts *= 2
    count = _tops(surface, mast, far, km, not (mast[CLEAR] and far[CLEAR]), share, height)
    if count < 0:
        return np.nan
    lowest = np.inf
    for i in range(count):
        along = np.float64(share[i])
        gap = _gap(along, height[i], start, end, bulge)
        if gap * abs(gap) < lowest * along * (1 - along):
            lowest = gap * abs(gap) / (along * (1 - along))
    return math.copysign(math.sqrt(abs(lowest) / zone), lowest)


@tight_kernel
def _lowest_antenna(
    surface: Surface, mast: Floats, far: Floats, km: float, radio: Radio, least: float, hop: bool, cluttered: bool,
    share: Singles, height: Singles,
) -> float:  # fmt: skip
    """The mast's, above sea level; infinite off the terrain."""
    if np.isnan(mast[GROUND] + far[GROUND]):
        return np.inf
    if km < SHORTEST_KM:
        return -np.inf
    backward = _backward(mast, far, hop)
    first, last = (far, mast) if backward else (mast, far)
    count = _tops(surface, first, last, km, cluttered, share, height)
    if count < 0:
        return np.inf
    bulge = earth_bulge(km, radio)
    zone = zone_m2(km, radio)
    lowest = -np.inf
    for i in range(count):
        along = 1 - np.float64(share[i]) if backward else np.float64(share[i])
        lacking = least * math.sqrt(zone * along * (1 - along)) - _gap(along, height[i], 0.0, far[ANTENNA], bulge)
        lowest = max(lowest, lacking / (1 - along))
    return lowest


@tight_kernel
def zone_m2(km: float, radio: Radio) -> float:
    """At the share s of a path, the first Fresnel zone's radius is the root of this × s × (1 - s)."""
    return 1000 * km * LIGHT_SPEED / radio.ghz


@tight_kernel
def _gap(along: float, top: float, start: float, end: float, bulge: float) -> float:
    return start + along * (end - start) - top - bulge * along * (1 - along)


@tight_kernel
def _ground_at(surface: Surface, mast: Floats, far: Floats, along: float) -> float:
    """In single precision, as all samples are."""
    column, row = between((mast[COLUMN], mast[ROW]), (far[COLUMN], far[ROW]), along)
    return np.float32(bilinear(surface.ground.heights, column, row))  # type: ignore[return-value]


@tight_kernel
def _ground_samples(surface: Surface, mast: Floats, far: Floats, share: Singles, height: Singles) -> int:
    """Those of the loss, the probes, and one within each cell. A zone of a metre or two can tell a cell's hump."""
    count = sample(surface.ground, (mast[COLUMN], mast[ROW]), (far[COLUMN], far[ROW]), share, height)[-1]
    crossings = count
    for part in range(1, PROBE_PARTS):
        share[count] = part / PROBE_PARTS
        count += 1
    # The path crosses one of the cells' two diagonals squarely, and there it is farthest from their edges.
    turn = 1.0 if (far[COLUMN] - mast[COLUMN]) * (far[ROW] - mast[ROW]) > 0 else -1.0
    origin = mast[COLUMN] + turn * mast[ROW]
    target = far[COLUMN] + turn * far[ROW]
    margin = END * abs(target - origin)
    first = math.floor(min(origin, target) + margin) + 1
    diagonals = max(math.ceil(max(origin, target) - margin) - first, 0)
    step = 1 / (target - origin) if diagonals else 0.0
    for i in range(diagonals):
        share[count + i] = (first + i - origin) * step
    count += diagonals
    grid = surface.ground.heights
    start = mast[COLUMN], mast[ROW]
    end = far[COLUMN], far[ROW]
    for i in range(crossings, count):
        column, row = between(start, end, np.float64(share[np.uint64(i)]))
        height[np.uint64(i)] = bilinear(grid, column, row)
    return count


@tight_kernel
def _tops(
    surface: Surface, mast: Floats, far: Floats, km: float, cluttered: bool, share: Singles, height: Singles
) -> int:
    """Fill in all that stands on a path, in no order, and count it; -1 where the terrain is missing."""
    count = _ground_samples(surface, mast, far, share, height)
    if cluttered and km > FREE_KM:
        count = _with_clutter(surface, mast, far, km, count, share, height)
    if surface.roofs.heights.size or surface.walls.columns:
        count += buildings_met(surface, mast, far, km, share[count:], height[count:])
    unknown = False
    for i in range(count):
        unknown |= np.isnan(height[i])
    return -1 if unknown else count


@tight_kernel
def _with_clutter(
    surface: Surface, mast: Floats, far: Floats, km: float, bare: int, share: Singles, height: Singles
) -> int:
    """Put the clutter on the `bare` samples of the ground, where the loss has it. Returns their new number."""
    gap = clearing(km)
    for i in range(bare):
        if gap <= share[i] <= 1 - gap:
            height[i] += surface.clutter_m
    count = bare
    for along, metres in (gap, mast[CLUTTER]), (1 - gap, far[CLUTTER]):
        share[count] = along
        height[count] = _ground_at(surface, mast, far, along) + metres
        count += 1
    if surface.cover.size:
        for step in range(1, int(1 / gap)):
            along = 1 - step * gap
            column, row = between((mast[COVER_X], mast[COVER_Y]), (far[COVER_X], far[COVER_Y]), along)
            metres = nearest(surface.cover, column, row)
            if metres > 0:
                share[count] = along
                height[count] = _ground_at(surface, mast, far, along) + metres
                count += 1
    return count
