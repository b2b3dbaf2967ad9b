"""What lies under the plan on the map: country outlines, roads or shaded terrain."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Floats
from facilityclust.model.backdrop import Backdrop
from facilityclust.write.by_model import ByModel
from facilityclust.write.maps.outlines import CREDIT, outlines
from facilityclust.write.report.plotting import Json
from facilityclust.write.report.view import HEIGHT_PX, WIDTH_PX, View, latitude, mercator, thinned

LAND, SEA = "#f8f7f3", "#dde8f0"
MOST_VERTICES, MOST_PIECES = 40_000, 30_000
LEAST_PIXEL = 0.001
"""In degrees. On a closer map the outlines would put the coast in the wrong place."""


class Ground(NamedTuple):
    traces: list[Json]
    images: list[Json]
    colour: str
    credits: list[str]


def ground(view: View, by_model: ByModel | None) -> Ground:
    own = by_model.backdrop(lambda backdrop: _own(view, backdrop)) if by_model else None
    own = own or Ground([], [], LAND, [])
    if own.images or not view.earth or view.pixel < LEAST_PIXEL:
        return own
    return Ground([*_countries(view), *own.traces], [], SEA, [CREDIT, *own.credits])


def _countries(view: View) -> list[Json]:
    left, bottom, right, top = view.widened(3)
    south, north = latitude(np.array([bottom, top]))
    middle = (left + right) / 2
    if not (rings := outlines(max(left, middle - 360), south, min(right, middle + 360), north)):
        return []
    (x, lat), ring = np.vstack(rings).T, np.arange(len(rings)).repeat([len(each) for each in rings])
    y = mercator(lat)
    kept = thinned(x, y, ring, view.pixel, MOST_VERTICES)
    look = {"fill": "toself", "fillcolor": LAND, "line": {"color": "#b4bcc4", "width": 0.8}, "meta": "ground"}
    return [view.drawn(x[kept], y[kept], ring[kept], **look)]


def _own(view: View, backdrop: Backdrop) -> Ground:
    roads = [] if backdrop.roads is None else _roads(view, *backdrop.roads, backdrop.speeds)
    images = [] if backdrop.heights is None else _relief(view, backdrop.heights)
    return Ground(roads, images, LAND, [str(backdrop.credit)])


def _roads(view: View, x: Floats, y: Floats, speeds: Floats | None) -> list[Json]:
    """The fastest pieces near the view. Ends move to a grid finer than a pixel, so that tiny pieces vanish."""
    left, bottom, right, top = view.widened(1.3)
    x, y = view.project(x, y, x[:, :1])
    near = (x.max(axis=1) > left) & (x.min(axis=1) < right) & (y.max(axis=1) > bottom) & (y.min(axis=1) < top)
    speeds = np.ones(near.sum()) if speeds is None else speeds[near]
    for cell in view.pixel * np.array([0.1, 1, 3]):
        ends = np.round((x[near] + 1j * y[near]) / cell) * cell
        if len(long := np.flatnonzero(ends[:, 0] != ends[:, 1])) <= MOST_PIECES:
            break
    if not len(long):
        return []
    kept = np.sort(long[np.argsort(-speeds[long], kind="stable")[:MOST_PIECES]])
    fast, traces = speeds[kept] >= np.quantile(speeds[kept], 0.7), []
    for own, width in (ends[kept[~fast]], 0.8), (ends[kept[fast]], 1.5):
        starts = own[:, 0] != np.append(np.nan, own[:-1, 1])
        used = np.column_stack([starts, np.ones(len(own), bool)])
        path = starts.cumsum().repeat(2)[used.ravel()]
        look = {"line": {"color": "#9aa2aa", "width": width}, "meta": "ground"}
        traces.append(view.drawn(own[used].real, own[used].imag, path, **look))
    return traces


def _relief(view: View, heights: Callable[[Floats, Floats], Floats]) -> list[Json]:
    """A picture of the ground, lit from the north-west. Slopes are scaled so that gentle land shows too."""
    from PIL import Image

    left, bottom, right, top = view.widened(1.2)
    across, down = ((np.arange(count) + 0.5) / count for count in (WIDTH_PX * 3 // 4, HEIGHT_PX * 3 // 4))
    x, y = left + across * (right - left), top - down * (top - bottom)
    x, y = np.meshgrid(*(((x + 180) % 360 - 180, latitude(y)) if view.earth else (x, y)))
    height = np.asarray(heights(x.ravel(), y.ravel()), float).reshape(x.shape)
    lit = np.add(*np.gradient(height))
    if not (known := np.isfinite(lit + height)).any():
        return []
    shade = np.tanh(np.where(known, lit, 0) / (2 * lit[known].std() or 1))
    high = np.where(known, height - height[known].min(), 0) / (np.ptp(height[known]) or 1)
    tint = np.array([226, 231, 222]) + high[..., None] * np.array([4, -10, -12])
    colours = (tint * (0.97 + 0.17 * shade[..., None])).clip(0, 255)
    picture = BytesIO()
    Image.fromarray(np.dstack([colours, 255 * known]).astype(np.uint8)).save(picture, "WEBP", quality=85, method=0)
    place = {"xref": "x", "yref": "y", "x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    source = f"data:image/webp;base64,{b64encode(picture.getvalue()).decode()}"
    return [{"source": source, "sizing": "stretch", "layer": "below"} | place]
