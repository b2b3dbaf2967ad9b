"""What lies under the plan on a still map: country outlines, and a cost model's roads or terrain."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from facilityclust.arrays import Floats
from facilityclust.model.backdrop import Backdrop
from facilityclust.write.by_model import ByModel
from facilityclust.write.maps.outlines import CREDIT, outlines
from facilityclust.write.picture.viewport import Viewport

SEA, LAND, BORDER = "#E3ECF3", "#FAF9F6", "#B4B9BF"
_COARSE_DEGREES = 1.0
"""In a view lower than this the outlines are too coarse, and would put a town in the sea."""
_MOST_PIECES = 200_000
_RELIEF_PIXELS = 900


def draw_base(ax: Axes, view: Viewport, by_model: ByModel | None) -> None:
    """Fill the view, and credit the data in its corner."""
    ax.set_facecolor(LAND)
    credits = [by_model.backdrop(lambda backdrop: _draw_own(ax, view, backdrop))] if by_model else []
    if view.earth and view.north - view.south > _COARSE_DEGREES:
        ax.set_facecolor(SEA)
        ax.add_collection(PolyCollection(outlines(*view[:4]), fc=LAND, ec=BORDER, linewidths=0.6, zorder=0))
        credits.append(CREDIT)
    text, paper = " · ".join(filter(None, credits)), {"fc": LAND, "ec": "none", "alpha": 0.8, "pad": 1}
    ax.text(
        0.995, 0.01, text, transform=ax.transAxes, ha="right", size=7, color="#4B5563", bbox=paper, parse_math=False
    )


def _draw_own(ax: Axes, view: Viewport, backdrop: Backdrop) -> str:
    if backdrop.heights is not None:
        _draw_relief(ax, view, backdrop.heights)
    if backdrop.roads is not None:
        _draw_roads(ax, view, *backdrop.roads, backdrop.speeds)
    return str(backdrop.credit)


def _draw_roads(ax: Axes, view: Viewport, x: Floats, y: Floats, speeds: Floats | None) -> None:
    """The fastest pieces in view, as one line with gaps."""
    x = view.across(x)
    across = (x.max(axis=1) > view.west) & (x.min(axis=1) < view.east)
    kept = np.flatnonzero(across & (y.max(axis=1) > view.south) & (y.min(axis=1) < view.north))
    kept = (kept if speeds is None else kept[np.argsort(-speeds[kept], kind="stable")])[:_MOST_PIECES]
    x, y = (np.column_stack([each[kept], np.full(len(kept), np.nan)]).ravel() for each in (x, y))
    ax.plot(x, y, color=BORDER, linewidth=0.8 if len(kept) < 20_000 else 0.3, zorder=0.6)


def _draw_relief(ax: Axes, view: Viewport, heights: Callable[[Floats, Floats], Floats]) -> None:
    """Lit from the north-west. Slopes are scaled so that gentle land shows too."""
    steps = (np.arange(_RELIEF_PIXELS) + 0.5) / _RELIEF_PIXELS
    x, y = view.west + steps * (view.east - view.west), view.north - steps[::2] * (view.north - view.south)
    x, y = np.meshgrid((x + 180) % 360 - 180 if view.earth else x, y)
    lit = np.add(*np.gradient(np.asarray(heights(x.ravel(), y.ravel()), float).reshape(x.shape)))
    if np.isfinite(lit).any():
        shade, extent = np.tanh(lit / (2 * np.nanstd(lit) or 1)), (view.west, view.east, view.south, view.north)
        ax.imshow(shade, "gray", vmin=-6, vmax=1, origin="upper", extent=extent, aspect=view.aspect, zorder=0.5)
