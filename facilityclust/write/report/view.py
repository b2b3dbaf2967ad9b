"""Where positions fall on the map: Web Mercator in degrees on Earth, and as they are in the plane."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.write.maps.backdrop import pixel_centres
from facilityclust.write.maps.longitudes import turn, west_and_east
from facilityclust.write.report.plotting import Json, trace

WIDTH_PX, HEIGHT_PX = 1110, 680
MARGIN = 0.07
PICTURE_MARGIN = 1.2
"""A picture of the ground is so many times as wide and high as the map, for a little panning."""
_LEAST_DEGREES = 0.002


def mercator(lat: Floats) -> Floats:
    return np.degrees(np.arcsinh(np.tan(np.radians(np.clip(lat, -89.9, 89.9)))))


def latitude(y: Floats) -> Floats:
    return np.degrees(np.arctan(np.sinh(np.radians(y))))


@dataclass(frozen=True)
class View:
    """What the map shows at first. On Earth it may run past 180°, to keep a plan in one piece."""

    earth: bool
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, x: Floats, y: Floats, earth: bool) -> "View | None":
        """None if there are no positions."""
        if not (placed := ~np.isnan(x)).any():
            return None
        x, y = x[placed], mercator(y[placed]) if earth else y[placed]
        x = np.sort(x)
        left, right = west_and_east(x, x) if earth else (x[0], x[-1])
        span = max(right - left, np.ptp(y))
        pad = MARGIN * max(span, _LEAST_DEGREES) if span else 1.0
        return cls(earth, left - pad, y.min() - pad, right + pad, y.max() + pad)

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def pixel(self) -> float:
        """The side of a pixel on a full-sized page."""
        return max((self.right - self.left) / WIDTH_PX, (self.top - self.bottom) / HEIGHT_PX)

    def widened(self, times: float) -> tuple[float, float, float, float]:
        """Left, bottom, right and top of a full-sized map, that many times as wide and high."""
        x, y, half = self.middle, (self.bottom + self.top) / 2, times * self.pixel / 2
        return x - half * WIDTH_PX, y - half * HEIGHT_PX, x + half * WIDTH_PX, y + half * HEIGHT_PX

    def pixel_centres(self, width: int, height: int) -> tuple[Floats, Floats]:
        """For a picture of the ground: x of each column, and y of each row from the top, not projected."""
        x, y = pixel_centres(self.widened(PICTURE_MARGIN), width, height)
        return x, latitude(y) if self.earth else y

    def image(self, pixels: NDArray[np.uint8], *, lossless: bool = False) -> Json:
        """That picture, in its place under the traces."""
        from PIL import Image

        picture = BytesIO()
        Image.fromarray(pixels).save(picture, "WEBP", lossless=lossless, quality=85, method=0)
        left, bottom, right, top = self.widened(PICTURE_MARGIN)
        place = {"xref": "x", "yref": "y", "x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
        source = f"data:image/webp;base64,{b64encode(picture.getvalue()).decode()}"
        return {"source": source, "sizing": "stretch", "layer": "below"} | place

    def project(self, x: Floats, y: Floats, anchor: Floats | None = None) -> tuple[Floats, Floats]:
        """Each longitude turns as far as brings its `anchor` (by default itself) nearest to the view."""
        if not self.earth:
            return x, y
        return x + turn(x if anchor is None else anchor, self.middle), mercator(y)

    def points(self, x: Floats, y: Floats, tips: list[str] | None, **style: Any) -> Json:
        return trace(*self.project(x, y), tips, **{"mode": "markers"} | style)

    def marks(self, x: Floats, y: Floats, tips: list[str], **style: Any) -> Json:
        """Points that answer to the pointer before any dot beneath them. The page's script reads their positions."""
        left, up = ([None if np.isnan(at) else at for at in each.tolist()] for each in self.project(x, y))
        return self.points(x, y, tips, **style) | {"x": left, "y": up, "meta": "mark"}

    def paths(self, vertices: Floats, path: Ints, **style: Any) -> Json:
        """Lines through vertices of shape (n, 2), each kept whole. `path` counts up through them."""
        anchor = (np.bincount(path, vertices[:, 0]) / np.bincount(path).clip(1))[path]
        return self.drawn(*self.project(vertices[:, 0], vertices[:, 1], anchor), path, **style)

    def drawn(self, x: Floats, y: Floats, path: Ints, **style: Any) -> Json:
        """The same from projected vertices. Degrees are stored to about a metre."""
        breaks = np.flatnonzero(np.diff(path)) + 1
        x, y = (np.insert(each.astype(float), breaks, np.nan) for each in (x, y))
        return trace(x, y, dtype="f4" if self.earth else "f8", **style)


def thinned(x: Floats, y: Floats, path: Ints, cell: float, most: int) -> Ints:
    """At most `most` vertices: those that enter a new square of a grid, in rings that are no speck on it."""
    while True:
        moves = np.diff(np.column_stack([x // cell, y // cell, path]), axis=0, prepend=np.nan).any(axis=1)
        kept = np.flatnonzero(moves | (np.diff(path, append=-1) != 0))
        kept = kept[np.bincount(path[kept])[path[kept]] > 3]
        if len(kept) <= most:
            return kept
        cell *= 2
