"""The writing on a still map. Users' text is drawn as it is, never as mathematics."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.transforms import Bbox

from facilityclust.geometry.earth import KM_PER_MILE
from facilityclust.write.contents import Contents
from facilityclust.write.maps.backhaul import fibre_in_use
from facilityclust.write.maps.labels import labels_of
from facilityclust.write.maps.palette import INK
from facilityclust.write.near import NEAR
from facilityclust.write.picture.viewport import Viewport
from facilityclust.write.timeline import changes_of

MOST_LABELS = 60
_LONGEST = 28
_KM_PER_DEGREE = 111.32
_SIDES = (
    (11, 0, "left", "center"),
    (-11, 0, "right", "center"),
    (0, 10, "center", "bottom"),
    (0, -10, "center", "top"),
)


def legible(*texts: object) -> str:
    """The first of these texts for which the font has every character, on one line; else nothing."""
    known = get_font(findfont(FontProperties())).get_charmap()
    lines = (" ".join(str(text).split()) for text in texts if text is not None)
    return next((line for line in lines if line and all(ord(each) in known for each in line)), "")


def short(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def label_facilities(ax: Axes, contents: Contents, view: Viewport) -> None:
    """Name the facilities from the top level down, the busiest first, each on a side where it hides no other."""
    table, (x, y) = contents.facilities, contents.positions
    level = table["level"].to_numpy()
    load = table["load"].to_numpy()
    ids = table["id"].to_pylist()
    column = next((name for name in ("name", NEAR) if name in table.column_names), "id")
    names = table[column].to_pylist()
    changes = changes_of(table)
    if fibre := fibre_in_use(contents.solution):
        # As a level below the first, so named last.
        x = np.append(x, fibre.x)
        y = np.append(y, fibre.y)
        level = np.pad(level, (0, len(fibre)))
        load = np.pad(load, (0, len(fibre)))
        ids += list(fibre.ids)
        names += labels_of(fibre)
        changes += [""] * len(fibre)
    x = view.across(x)
    order = np.lexsort((-load, -level))
    order = order[(np.bincount(level)[level[order]] <= MOST_LABELS) & ~np.isnan(x[order])]
    ax.apply_aspect()
    reach, frame, named = 6 * ax.figure.dpi / 72, ax.get_window_extent(), set()
    spots = ax.transData.transform(np.column_stack([x, y])[order])
    taken = [Bbox([spot - reach, spot + reach]) for spot in spots]
    for at in order:
        if (x[at], y[at]) in named or not (name := legible(names[at], ids[at])):
            continue
        named.add((x[at], y[at]))
        name = ", ".join(filter(None, [short(name, _LONGEST), legible(changes[at])]))
        label = ax.annotate(name, (x[at], y[at]), (0, 0), textcoords="offset points", parse_math=False, zorder=20)
        label.set(color=INK, size=10 if len(order) <= 20 or level[at] > 1 else 8, in_layout=False)
        label.set_bbox({"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.85})
        for right, up, ha, va in _SIDES:
            label.set(position=(right, up), ha=ha, va=va)
            box = label.get_window_extent().padded(reach / 4)
            if not box.count_overlaps(taken) and frame.count_contains(box.corners()) == 4:
                taken.append(box)
                break
        else:
            label.remove()


def scale_bar(ax: Axes, view: Viewport, unit: str) -> None:
    """A round distance, true along the map's middle latitude. No one scale would do for a map taller than 40°."""
    if view.north - view.south > 40:
        return
    width_km = (view.east - view.west) * _KM_PER_DEGREE * np.cos(np.radians((view.south + view.north) / 2))
    width = width_km / KM_PER_MILE if unit == "mi" else width_km
    power = 10 ** np.floor(np.log10(width / 6))
    length = max(step * power for step in (1, 2, 5) if step * power <= width / 6)
    ends = [0.02, 0.02 + length / width]
    ax.plot(ends, [0.03, 0.03], transform=ax.transAxes, color=INK, linewidth=1.5, marker="|", zorder=20)
    text = f"{1000 * length:g} m" if unit == "km" and length < 1 else f"{length:,g} {unit}"
    ax.text(sum(ends) / 2, 0.04, text, transform=ax.transAxes, ha="center", va="bottom", size=9, color=INK, zorder=20)
