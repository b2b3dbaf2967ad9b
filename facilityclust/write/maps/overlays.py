"""The pictures that lie between a map's terrain and its plan: the cost over the ground in bands, and the buildings."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust.model.backdrop import Backdrop
from facilityclust.model.cost_map import CostMap
from facilityclust.model.problem import Level
from facilityclust.runtime.arrays import Floats
from facilityclust.write.contents import Contents
from facilityclust.write.maps.backdrop import on_pixels
from facilityclust.write.maps.bands import UNKNOWN, Swatch, bands_for
from facilityclust.write.maps.palette import BUILDING

COVERAGE, BUILDINGS = "coverage", "buildings"


class Overlay(NamedTuple):
    name: str
    pixels: NDArray[np.uint8]
    """Rows from the top × columns × RGBA."""
    key: list[Swatch]
    title: str = ""
    """Of the key."""


def overlays(contents: Contents, x: Floats, y: Floats) -> list[Overlay]:
    """At these columns and rows, from the lowest up. Those that would show nothing are left out."""
    by_model = contents.by_model
    if by_model is None:
        return []
    solution = contents.solution

    def at_pixels(values: Callable[[Floats, Floats], Floats]) -> Floats:
        return on_pixels(values, x, y, solution.problem.demand.places.earth)

    def coverage(cost_map: CostMap) -> Overlay:
        tier = solution.tiers[0]
        bands = bands_for(tier.cost, _limit(solution.problem.levels[0]), tier.unit, cost_map.dbm_at_no_loss)
        return Overlay(COVERAGE, _painted(bands.of(at_pixels(cost_map.costs)), bands.key), bands.key, bands.title)

    def buildings(backdrop: Backdrop) -> Overlay | None:
        if backdrop.buildings is None:
            return None
        key = [Swatch("building", BUILDING)]
        return Overlay(BUILDINGS, _painted(np.where(at_pixels(backdrop.buildings) > 0, 0, UNKNOWN), key), key)

    found = by_model.cost_map(coverage), by_model.backdrop(buildings)
    return [each for each in found if each and each.pixels.any()]


def has_coverage(shown: list[Overlay]) -> bool:
    """Whether the ground is in bands. Colours by facility would then only hide them."""
    return any(each.name == COVERAGE for each in shown)


def _limit(level: Level) -> float | None:
    """Its own, or else that of its widest promise to all the demand."""
    if level.limit is not None:
        return level.limit
    return max((promise.limit for promise in level.promises if promise.to_every_row), default=None)


def _painted(places: NDArray[np.integer], key: list[Swatch]) -> NDArray[np.uint8]:
    """Each pixel in the colour at its place in the key. UNKNOWN is clear."""
    colours = [list(bytes.fromhex(swatch.colour.removeprefix("#"))) for swatch in key]
    return np.array([*colours, [0, 0, 0, 0]], np.uint8)[places]
