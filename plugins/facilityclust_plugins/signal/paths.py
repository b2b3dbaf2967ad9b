"""The loss on every path between two sets of antennas."""

from typing import NamedTuple

import numpy as np

from facilityclust import tight_kernel
from facilityclust_plugins.signal.obstacles import Walls, between, roofs_met, walls_met
from facilityclust_plugins.signal.p1812 import Path, Profile, Radio, Singles, diffraction, free_space
from facilityclust_plugins.signal.sampling import Floats, height_at, most_samples, sample

COLUMN, ROW, GROUND, ANTENNA, BUILT_X, BUILT_Y, OWN, EXTRA_DB = range(8)
"""The columns of an array of ends: the cell of the terrain; the ground there, NaN if unknown, and the antenna, both
above sea level; the position among the buildings; the building to ignore, or 0; and the loss in entering it."""


class Surface(NamedTuple):
    """All that can stand in the way."""

    ground: Singles
    roofs: Singles
    walls: Walls


def losses(surface: Surface, masts: Floats, ends: Floats, km: Floats, radio: Radio) -> Floats:
    """Masts × ends, in dB, written over `km`. NaN where a path has no terrain."""
    room = most_samples(surface.ground) + most_samples(surface.roofs) + len(surface.walls.lines)
    _fill(surface, masts, ends, km, radio, np.empty(room, np.float32), np.empty(room, np.float32))
    return km


@tight_kernel
def _fill(
    surface: Surface, masts: Floats, ends: Floats, out: Floats, radio: Radio, share: Singles, height: Singles
) -> None:
    for i in range(len(masts)):
        for j in range(len(ends)):
            out[i, j] = _loss(surface, masts[i], ends[j], out[i, j], radio, share, height)


@tight_kernel
def _loss(
    surface: Surface, mast: Floats, far: Floats, km: float, radio: Radio, share: Singles, height: Singles
) -> float:
    if np.isnan(mast[GROUND] + far[GROUND]):
        return np.nan
    start, end = (mast[COLUMN], mast[ROW]), (far[COLUMN], far[ROW])
    ordered, bare = sample(surface.ground, start, end, share, height)

    built, near, away = 0, (mast[BUILT_X], mast[BUILT_Y]), (far[BUILT_X], far[BUILT_Y])
    if surface.roofs.size:
        built = roofs_met(surface.roofs, near, away, far[OWN], share[bare:], height[bare:])
    elif surface.walls.columns:
        built = walls_met(surface.walls, near, away, far[OWN], share[bare:], height[bare:])
    for i in range(bare, bare + built):
        column, row = between(start, end, share[i])
        height[i] += height_at(surface.ground, column, row)

    unknown = False
    for i in range(bare + built):
        unknown |= np.isnan(height[i])
    if unknown:
        return np.nan
    path = Path(km, mast[GROUND], far[GROUND], mast[ANTENNA], far[ANTENNA], 0.0)
    profile = Profile(share, height, ordered, bare, bare + built)
    return free_space(path, radio) + diffraction(profile, path, radio) + far[EXTRA_DB]
