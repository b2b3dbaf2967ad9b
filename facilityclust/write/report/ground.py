"""What lies under the plan on the map: country outlines, roads or shaded terrain."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facilityclust.model.backdrop import Backdrop
from facilityclust.runtime.arrays import Floats
from facilityclust.write.by_model import ByModel
from facilityclust.write.maps.backdrop import pieces_in, relief
from facilityclust.write.maps.outlines import CREDIT, outlines
from facilityclust.write.maps.palette import BORDER, LAND, ROAD, SEA
from facilityclust.write.report.plotting import Json
from facilityclust.write.report.view import HEIGHT_PX, WIDTH_PX, View, latitude, mercator, thinned

MOST_VERTICES, MOST_PIECES = 40_000, 30_000
LEAST_PIXEL = 0.001
"""In degrees. On a closer map the outlines would put the coast in the wrong place."""


class Basemap(NamedTuple):
    traces: list[Json]
    images: list[Json]
    colour: str
    credits: list[str]


def ground(view: View, by_model: ByModel | None) -> Basemap:
    own = by_model.backdrop(lambda backdrop: _own(view, backdrop)) if by_model else None
    own = own or Basemap([], [], LAND, [])
    if own.images or not view.earth or view.pixel < LEAST_PIXEL:
        return own
    return Basemap([*_countries(view), *own.traces], [], SEA, [CREDIT, *own.credits])


def _countries(view: View) -> list[Json]:
    left, bottom, right, top = view.widened(3)
    south, north = latitude(np.array([bottom, top]))
    if not (rings := outlines(max(left, view.middle - 360), south, min(right, view.middle + 360), north)):
        return []
    (x, lat), ring = np.vstack(rings).T, np.arange(len(rings)).repeat([len(each) for each in rings])
    y = mercator(lat)
    kept = thinned(x, y, ring, view.pixel, MOST_VERTICES)
    look = {"fill": "toself", "fillcolor": LAND, "line": {"color": BORDER, "width": 0.8}, "meta": "ground"}
    return [view.drawn(x[kept], y[kept], ring[kept], **look)]


def _own(view: View, backdrop: Backdrop) -> Basemap:
    roads = [] if backdrop.roads is None else _roads(view, *backdrop.roads, backdrop.speeds)
    images = [] if backdrop.heights is None else _relief(view, backdrop.heights)
    return Basemap(roads, images, LAND, [str(backdrop.credit)])


def _roads(view: View, x: Floats, y: Floats, speeds: Floats | None) -> list[Json]:
    """The fastest pieces near the view. Ends move to a grid finer than a pixel, so that tiny pieces vanish."""
    x, y = view.project(x, y, x[:, :1])
    near = pieces_in(view.widened(1.3), x, y, speeds)
    for cell in view.pixel * np.array([0.1, 1, 3]):
        ends = np.round((x[near] + 1j * y[near]) / cell) * cell
        if len(long := np.flatnonzero(ends[:, 0] != ends[:, 1])) <= MOST_PIECES:
            break
    if not len(long):
        return []
    # Back in their own order, in which the pieces of a road follow on from each other.
    kept = long[np.argsort(near[long[:MOST_PIECES]])]
    speeds = np.ones(len(kept)) if speeds is None else speeds[near[kept]]
    fast, traces = speeds >= np.quantile(speeds, 0.7), []
    for own, width in (ends[kept[~fast]], 0.8), (ends[kept[fast]], 1.5):
        starts = own[:, 0] != np.append(np.nan, own[:-1, 1])
        used = np.column_stack([starts, np.ones(len(own), bool)])
        path = starts.cumsum().repeat(2)[used.ravel()]
        look = {"line": {"color": ROAD, "width": width}, "meta": "ground"}
        traces.append(view.drawn(own[used].real, own[used].imag, path, **look))
    return traces


def _relief(view: View, heights: Callable[[Floats, Floats], Floats]) -> list[Json]:
    pixels = relief(heights, *view.pixel_centres(WIDTH_PX * 3 // 4, HEIGHT_PX * 3 // 4), view.earth)
    return [] if pixels is None else [view.image(pixels)]
