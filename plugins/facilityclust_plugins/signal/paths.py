"""The loss on every path between two sets of antennas."""

from typing import NamedTuple

import numpy as np

from facilityclust import tight_kernel
from facilityclust_plugins.signal.clutter import clearing, cluttered_loss, with_clutter, with_land_cover
from facilityclust_plugins.signal.ends import (
    ANTENNA,
    BUILT_X,
    BUILT_Y,
    CLEAR,
    CLUTTER,
    COLUMN,
    COVER_X,
    COVER_Y,
    EXTRA_DB,
    GROUND,
    OWN,
    ROOF,
    ROW,
    TREES,
)
from facilityclust_plugins.signal.obstacles import Walls, roofs_met, walls_met
from facilityclust_plugins.signal.p1812 import (
    SHORTEST_KM,
    Horizons,
    Path,
    Profile,
    Singles,
    delta_bullington,
    fitted,
    free_space,
)
from facilityclust_plugins.signal.radio import Radio
from facilityclust_plugins.signal.ridges import Relief
from facilityclust_plugins.signal.rooms import Span, rooms_loss, span_of_footprint, span_of_roof
from facilityclust_plugins.signal.sampling import Floats, between, height_at, most_samples, sample


class Surface(NamedTuple):
    """All that can stand in the way."""

    ground: Relief
    roofs: Relief
    walls: Walls
    cover: Singles
    """The heights of the land cover, if there is any."""
    clutter_m: float
    """Else the height of the clutter everywhere."""


def most_obstacles(surface: Surface) -> int:
    """How many samples of the ground and the buildings a path can have."""
    return most_samples(surface.ground.heights) + most_samples(surface.roofs.heights) + len(surface.walls.lines)


def losses(surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio) -> Floats:
    """Masts × ends, in dB, written over `km`. NaN where a path has no terrain. An infinite `km` is skipped."""
    room = most_obstacles(surface)
    _fill(surface, masts, ends, km, radio, np.empty(room, np.float32), np.empty(room, np.float32))
    return km


@tight_kernel
def _fill(
    surface: Surface, masts: Floats, ends: Floats, out: Floats, radio: Radio, share: Singles, height: Singles
) -> None:
    for i in range(len(masts)):
        for j in range(len(ends)):
            if out[i, j] != np.inf:
                out[i, j] = _loss(surface, masts[i], ends[j], out[i, j], radio, share, height)


@tight_kernel
def _loss(
    surface: Surface, mast: Floats, far: Floats, km: float, radio: Radio, share: Singles, height: Singles
) -> float:
    if np.isnan(mast[GROUND] + far[GROUND]):
        return np.nan
    path = Path(km, mast[GROUND], far[GROUND], mast[ANTENNA], far[ANTENNA], 0.0)
    if km < SHORTEST_KM:
        return free_space(path, radio) + max(far[EXTRA_DB], 0.0)

    ordered, _, _, bare = sample(surface.ground, (mast[COLUMN], mast[ROW]), (far[COLUMN], far[ROW]), share, height)
    total = bare
    if surface.roofs.heights.size or surface.walls.columns:
        total += buildings_met(surface, mast, far, km, share[bare:], height[bare:])
    unknown = False
    for i in range(total):
        unknown |= np.isnan(height[i])
    if unknown:
        return np.nan

    profile = Profile(share, height, ordered, bare, total)
    horizons, excess = delta_bullington(fitted(profile, path), profile, path, radio)
    cluttered = _cluttered(horizons, surface, mast, far, profile, path, radio)
    excess += cluttered_loss(horizons, cluttered, km, radio)
    if far[OWN] > 0:
        excess += rooms_loss(_span(surface, mast, far, km, share, height), far[ROOF], cluttered, path, radio)
    # As in the Recommendation, no share of the locations does better than free space.
    return free_space(path, radio) + max(excess + far[EXTRA_DB], 0.0)


@tight_kernel
def buildings_met(surface: Surface, mast: Floats, far: Floats, km: float, share: Singles, height: Singles) -> int:
    """Fill in the tops of the buildings on a path, above sea level; count them."""
    near = mast[BUILT_X], mast[BUILT_Y]
    away = far[BUILT_X], far[BUILT_Y]
    if surface.roofs.heights.size:
        found = roofs_met(surface.roofs, near, away, far[OWN], share, height)
    else:
        found = walls_met(surface.walls, near, away, far[OWN], False, share, height)
    # An antenna among trees has a clearing round it, as in any clutter.
    first = clearing(km) * (mast[TREES] > 0)
    last = 1 - clearing(km) * (far[TREES] > 0)
    count = 0
    for i in range(found):
        if first <= share[i] <= last:
            column, row = between((mast[COLUMN], mast[ROW]), (far[COLUMN], far[ROW]), share[i])
            share[count] = share[i]
            height[count] = height[i] + height_at(surface.ground.heights, column, row)
            count += 1
    return count


@tight_kernel
def _cluttered(
    horizons: Horizons, surface: Surface, mast: Floats, far: Floats, profile: Profile, path: Path, radio: Radio
) -> Horizons:
    if mast[CLEAR] and far[CLEAR]:
        return horizons
    ground = surface.ground.heights
    start = mast[COLUMN], mast[ROW]
    end = far[COLUMN], far[ROW]
    if surface.cover.size:
        near = mast[COVER_X], mast[COVER_Y]
        away = far[COVER_X], far[COVER_Y]
        horizons = with_land_cover(horizons, ground, start, end, surface.cover, near, away, path, radio)
    around = mast[CLUTTER], far[CLUTTER]
    return with_clutter(horizons, ground, start, end, around, surface.clutter_m, profile, path, radio)


@tight_kernel
def _span(surface: Surface, mast: Floats, phone: Floats, km: float, share: Singles, height: Singles) -> Span:
    near = mast[BUILT_X], mast[BUILT_Y]
    away = phone[BUILT_X], phone[BUILT_Y]
    if surface.roofs.heights.size:
        return span_of_roof(surface.roofs.heights, near, away, phone[ROOF], 1000 * km)
    return span_of_footprint(surface.walls, near, away, phone[OWN], 1000 * km, share, height)
