"""A map's overlays as images, with their key. The page's script hides an image with its entries in the key."""

import numpy as np

from facilityclust.write.contents import Contents
from facilityclust.write.maps.overlays import Overlay, overlays
from facilityclust.write.maps.palette import INK, RULE
from facilityclust.write.report.plotting import Json, plain, trace
from facilityclust.write.report.view import HEIGHT_PX, PICTURE_MARGIN, WIDTH_PX, View

KEY = "legend2"
_UNSEEN = 1e-9


def overlays_in(view: View, contents: Contents) -> list[Overlay]:
    """With a pixel for each of a full-sized page."""
    return overlays(contents, *view.pixel_centres(int(PICTURE_MARGIN * WIDTH_PX), int(PICTURE_MARGIN * HEIGHT_PX)))


def overlay_images(view: View, shown: list[Overlay]) -> list[Json]:
    images: list[Json] = [view.image(each.pixels, lossless=True) | {"name": each.name} for each in shown]
    # plotly draws only one of several images with the very same box.
    for number, image in enumerate(images, 1):
        image["sizex"] *= 1 + number * _UNSEEN
    return images


def key_traces(shown: list[Overlay]) -> list[Json]:
    """They draw nothing but their entries."""
    traces = []
    for overlay in shown:
        for swatch in overlay.key:
            marker = {"symbol": "square", "size": 14, "color": swatch.colour}
            look: Json = {
                "mode": "markers",
                "marker": marker,
                "legend": KEY,
                "legendgroup": overlay.name,
                "meta": "key",
            }
            traces.append(trace([np.nan], [np.nan], name=plain(swatch.label), **look))
    return traces


def key_layout(shown: list[Overlay]) -> Json:
    if not shown:
        return {}
    place = {"orientation": "v", "x": 0.008, "y": 0.012, "xanchor": "left", "yanchor": "bottom", "tracegroupgap": 4}
    paper = {"bgcolor": "#ffffffee", "bordercolor": RULE, "borderwidth": 1, "font": {"color": INK}}
    title = {"text": plain(shown[0].title), "side": "top", "font": {"weight": 600}}
    return {KEY: place | paper | {"title": title, "itemdoubleclick": False, "traceorder": "grouped"}}
