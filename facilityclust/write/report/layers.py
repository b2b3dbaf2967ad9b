"""The layers of a plan's map, each as plotly's traces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.write.closures import closures
from facilityclust.write.contents import Contents
from facilityclust.write.maps.labels import labels_of
from facilityclust.write.maps.longitudes import seamless, turn
from facilityclust.write.maps.palette import COLOURS, INK, MUTED
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.plotting import Json, packed, plain, tip
from facilityclust.write.report.view import View, thinned
from facilityclust.write.shapes.globe import arcs
from facilityclust.write.words import figure, level_name, level_noun, weight_name

MOST_MARKS, MOST_LABELS, MOST_LINKS, MOST_VERTICES = 3000, 16, 3000, 50_000
"""The first three are for each level."""
CURVED_PIXEL = 0.03
"""In degrees. On a closer map a great circle looks straight."""
SHAPES = ("circle", "square", "star")
PLANT_SHAPE = "triangle-up"
PLANT_PX = 18
HALO = ", ".join(f"{x}px {y}px 1px white" for x in (-1, 0, 1) for y in (-1, 0, 1))
SWATCHES = [[at / (len(COLOURS) - 1), colour] for at, colour in enumerate(COLOURS)]


def in_colours(colours: Ints) -> Json:
    """The keys of a marker, from indices into COLOURS."""
    return {"color": packed(colours, "u1"), "colorscale": SWATCHES, "cmin": 0, "cmax": len(COLOURS) - 1}


def areas(view: View, contents: Contents, facilities: ShownFacilities, shown: bool) -> list[Json]:
    if contents.areas is None:
        return []
    whole = seamless(contents.areas, view.middle) if view.earth else contents.areas
    parts, owner = shapely.get_parts(whole, return_index=True)
    # Holes must run against their shells, or the browser fills them.
    rings, part = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
    vertices, ring = shapely.get_coordinates(rings, return_index=True)
    if len(ring) > MOST_VERTICES:
        kept = thinned(*view.project(*vertices.T), ring, view.pixel / 4, MOST_VERTICES)
        vertices, ring = vertices[kept], ring[kept]
    colours = facilities.colours[owner[part[ring]]]
    # Outlines would drown areas that come in many shreds, as in the shadows of hills.
    shredded = len(rings) > 10 * len(contents.areas)
    return [
        view.paths(
            vertices[colours == at],
            ring[colours == at],
            name="service areas",
            legendgroup="areas",
            showlegend=bool(at == colours[0]),
            fill="toself",
            fillcolor=COLOURS[at] + ("4d" if shredded else "26"),
            line={"color": f"{COLOURS[at]}99", "width": 0 if shredded else 0.8},
            visible=shown or "legendonly",
        )
        for at in np.unique(colours)
    ]


def joining(view: View, start: Floats, end: Floats, **style: Any) -> Json:
    """Lines between positions of shape (n, 2), leaving out those with an unknown end."""
    known = np.isfinite(start + end).all(axis=1)
    start, end = start[known], end[known]
    if view.earth and view.pixel > CURVED_PIXEL and len(start) <= 500:
        return view.paths(*shapely.get_coordinates(shapely.get_parts(arcs(start, end)), return_index=True), **style)
    if view.earth:
        end[:, 0] += turn(end[:, 0], start[:, 0])
    return view.paths(np.hstack([start, end]).reshape(-1, 2), np.arange(len(start)).repeat(2), **style)


def links(view: View, contents: Contents, summary: Mapping[str, Any]) -> list[Json]:
    """By level, in three widths by load, each with a point to hover on."""
    if contents.routes is None:
        return []
    (table, start, end), traces = contents.routes, []
    columns = table.to_pydict()
    levels, load = np.array(columns["level"]), np.array(columns["load"], float)
    for level in summary["levels"]:
        own = np.flatnonzero((levels == level["level"]) & (start != end).any(axis=1) & np.isfinite(start + end)[:, 0])
        if not len(own := own[np.argsort(-load[own], kind="stable")[:MOST_LINKS]]):
            continue
        name = "links between hubs" if summary["flows"] else f"links to {level_name(level['level'], level['name'])}"
        name = "links from plants" if level["supply"] else name
        group, top = {"legendgroup": f"links {level['level']}"}, level is summary["levels"][-1]
        grade = np.ceil(3 * np.sqrt(load[own] / (load[own[0]] or 1))).clip(1)
        for each in np.unique(grade):
            line = {"color": INK if top else MUTED, "width": each * (0.95 if top else 0.55)}
            look = {"name": plain(name), "showlegend": bool(each == grade[0]), "line": line, "opacity": 0.75}
            traces.append(joining(view, start[own[grade == each]], end[own[grade == each]], **look, **group))
        tips = [
            tip(
                f"{columns['hub'][at]} to {columns['facility'][at]}",
                f"load {figure(load[at])}",
                f"{figure(columns['cost'][at])} {level['unit']}",
            )
            for at in own
        ]
        traces.append(tips_between(view, start[own], end[own], tips, marker={"size": 3, "color": MUTED}, **group))
    return traces


def tips_between(view: View, start: Floats, end: Floats, tips: list[str], **style: Any) -> Json:
    """A point on each line. It is off the middle, so that the two directions of a trunk each have their own."""
    first, last = (Places.at(*each.T, earth=view.earth).space for each in (start, end))
    spots = Places.in_space(0.55 * first + 0.45 * last, view.earth)
    return view.points(spots.x, spots.y, tips, **style)


def named(names: list[str], side: str) -> Json:
    """The keys that write these beside their marks."""
    font = {"color": INK, "size": 12, "weight": 600, "shadow": HALO}
    return {"mode": "markers+text", "text": names, "textposition": side, "textfont": font}


def marks(view: View, facilities: ShownFacilities, summary: Mapping[str, Any]) -> list[Json]:
    """The facilities of each level, with a shape of its own. Those that are kept from today are hollow."""
    numbers = {key: facilities.numbers(key) for key in ("count", "weight", "load", "mean_cost", "max_cost")}
    full, status, parent = facilities.numbers("utilisation"), facilities.texts("status"), facilities.hubs
    changes = facilities.changes

    def told(at: int, level: Mapping[str, Any]) -> str:
        count, weight, load, mean, highest = (figure(each[at]) for each in numbers.values())
        served = "rows" if level["level"] == 1 else "serves" if level["supply"] else "facilities"
        above = parent[at] and f"{level_noun(summary['levels'][level['level']])}: {parent[at]}"
        return tip(
            facilities.labels[at],
            ", ".join(filter(None, [level["name"], status[at], changes[at], above])),
            f"{served}: {count}; {weight_name(summary['scenario']) or 'weight'}: {weight}",
            f"load {load}, {full[at]:.0%} full" if full[at] >= 0 else f"load {load}" * (load != weight),
            f"mean {mean}, highest {highest} {level['unit']}" * (mean != "-"),
            facilities.ways_to_fibre[at],
        )

    traces = []
    highest_hub = max(level["level"] for level in summary["levels"] if not level["supply"])
    for index, level in enumerate(summary["levels"]):
        lines = facilities.largest(level["level"], MOST_MARKS)
        size = (14 if len(lines) <= 30 else 10 if len(lines) <= 200 else 6) + (7 * index - 4 if index else 0)
        size = PLANT_PX if level["supply"] else size
        name = "hubs" if summary["flows"] else level_name(level["level"], level["name"])
        labelled = len(lines) <= MOST_LABELS and level["level"] >= highest_hub
        for kind in dict.fromkeys(status[at] for at in lines):
            own = [at for at in lines if status[at] == kind]
            fill, edge = ("white", INK) if kind in ("kept", "closed") else (INK, "white")
            marker = {"symbol": PLANT_SHAPE if level["supply"] else SHAPES[min(index, 2)], "size": size, "color": fill}
            look: Json = {"marker": marker | {"line": {"color": edge, "width": size / 8}}}
            if labelled:
                pairs = zip(facilities.short_names(own), own, strict=True)
                names = [", ".join(filter(None, [plain(name, 22), plain(changes[at])])) for name, at in pairs]
                look |= named(names, "bottom center" if level["supply"] else "top center")
            tips = [told(at, level) for at in own]
            state = "closing later" if kind == "closed" else kind
            title = plain(f"{name}, {state}" if state and not level["supply"] else name)
            traces.append(view.marks(facilities.x[own], facilities.y[own], tips, name=title, **look))
    return traces


def unused(view: View, contents: Contents) -> list[Json]:
    """Existing facilities that close, and the runner-up sites, which stay hidden until the reader asks."""
    solution, traces = contents.solution, list[Json]()
    for _, places, periods, relays in closures(solution):
        closed = places.take(slice(MOST_MARKS))
        states = [f"closed from {period}" for period in periods] if periods else ["closed"] * len(closed)
        states = ["now only a relay" if relay else state for state, relay in zip(states, relays, strict=False)]
        tips = list(map(tip, labels_of(closed), states))
        marker = {"symbol": "x", "size": 12, "color": INK, "line": {"color": "white", "width": 1}}
        look = {"name": "closed", "legendgroup": "closed", "showlegend": not traces, "marker": marker}
        traces.append(view.marks(closed.x, closed.y, tips, **look))
    for number, found in enumerate(solution.runners_up()):
        sites, ids = found.sites.take(slice(MOST_MARKS // 2)), solution.tiers[found.index].facilities.ids
        tips = [
            tip(name, f"in place of {ids[found.facility[at]]}: {worse_by(found.extra[at])}", found.notes[at])
            for at, name in enumerate(labels_of(sites))
        ]
        marker = {"symbol": "diamond", "size": 9, "color": "white", "line": {"color": INK, "width": 1.5}}
        look = {"name": "runner-up sites", "legendgroup": "runners", "showlegend": not number, "marker": marker}
        traces.append(view.marks(sites.x, sites.y, tips, visible="legendonly", **look))
    return traces


def worse_by(extra: float) -> str:
    return f"{'worse' if extra >= 0 else 'better'} by {figure(abs(extra))}"
