"""A still map's overlays, and their key."""

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.patches import Patch

from facilityclust.write.contents import Contents
from facilityclust.write.maps.backdrop import pixel_centres
from facilityclust.write.maps.overlays import Overlay, overlays
from facilityclust.write.maps.palette import INK, RULE
from facilityclust.write.picture.labels import legible
from facilityclust.write.picture.viewport import Viewport

_MOST_PIXELS = 2_000_000
"""Each is asked of the cost model. So many are still finer than a slide's."""


def draw_overlays(ax: Axes, contents: Contents, view: Viewport) -> list[Overlay]:
    """Those that were drawn."""
    box = ax.get_window_extent()
    scale = min((_MOST_PIXELS / (box.width * box.height)) ** 0.5, 1)
    shown = overlays(contents, *pixel_centres(view[:4], int(scale * box.width) + 1, int(scale * box.height) + 1))
    extent = (view.west, view.east, view.south, view.north)
    for overlay in shown:
        ax.imshow(overlay.pixels, origin="upper", extent=extent, aspect=view.aspect, zorder=0.7)
    if shown:
        _draw_key(ax, shown)
    return shown


def _draw_key(ax: Axes, shown: list[Overlay]) -> None:
    swatches = [swatch for overlay in shown for swatch in overlay.key]
    patches = [Patch(facecolor=swatch.colour) for swatch in swatches]
    labels = [swatch.label for swatch in swatches]
    key = Legend(ax, patches, labels, loc="upper left", alignment="left", edgecolor=RULE, framealpha=0.93)
    key.set_title(legible(shown[0].title), FontProperties(weight="bold"))
    for text in key.get_title(), *key.get_texts():
        text.set(color=INK, parse_math=False)
    # Under the facilities, lest it hide one.
    key.set_zorder(2.5)
    ax.add_artist(key)
