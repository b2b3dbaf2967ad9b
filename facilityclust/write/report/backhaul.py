"""The hops, the relays and the fibre: on the map, and in a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from facilityclust.geometry.earth import KM_PER_MILE
from facilityclust.write.contents import Contents
from facilityclust.write.maps.labels import labels_of
from facilityclust.write.maps.palette import HOP
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.layers import MOST_LABELS, MOST_LINKS, MOST_MARKS, joining, named, tips_between
from facilityclust.write.report.page import MOST_ROWS, PageSection
from facilityclust.write.report.plotting import Json, plain, tip
from facilityclust.write.report.tables import cells, rest
from facilityclust.write.report.view import View
from facilityclust.write.units import Units
from facilityclust.write.words import figure, headed

Summary = Mapping[str, Any]
Cells = dict[str, list[str]]

_HEADERS = {"clearance": "Clearance (Fresnel radii)", "dbm": "Signal (dBm)"}
"""For the cost model's columns that are known by name."""


def hops_table(contents: Contents, facilities: ShownFacilities, summary: Summary) -> PageSection | None:
    backhaul = contents.solution.backhaul
    if backhaul is None or not len(backhaul.start):
        return None
    ends, figures = _columns(contents, facilities, summary, MOST_ROWS)
    text = "Each hop leads toward the fibre." if backhaul.fibre else "The hops join all the sites in one mesh."
    text += " Its cost is the higher of its two directions"
    text += f", and may be up to {figure(backhaul.limit, 7)} {backhaul.unit}." if backhaul.limit < np.inf else "."
    text = " ".join(filter(None, [text, backhaul.description]))
    note = rest(len(ends["From"]), len(backhaul.start), "backhaul.csv")
    return PageSection("hops", "The hops", text, table=ends | figures, figures=figures, note=note, wide=True)


def hop_lines(view: View, contents: Contents, facilities: ShownFacilities, summary: Summary) -> list[Json]:
    """Each with a white edge, to stand out on any ground, and a point to hover on."""
    if contents.hops is None:
        return []
    start = contents.hops.start[:MOST_LINKS]
    end = contents.hops.end[:MOST_LINKS]
    drawn = np.flatnonzero(np.isfinite(start + end).all(axis=1))
    if not len(drawn):
        return []
    start = start[drawn]
    end = end[drawn]
    ends, figures = _columns(contents, facilities, summary, MOST_LINKS)
    tips = [
        tip(
            f"from {ends['From'][at]}", f"to {ends['To'][at]}", *(f"{name}: {own[at]}" for name, own in figures.items())
        )
        for at in drawn
    ]
    return [
        joining(view, start, end, line={"color": "white", "width": 4.5}, legendgroup="hops"),
        joining(view, start, end, line={"color": HOP, "width": 2}, legendgroup="hops", name="hops"),
        tips_between(view, start, end, tips, marker={"size": 6, "color": HOP}, legendgroup="hops"),
    ]


def backhaul_marks(view: View, contents: Contents, facilities: ShownFacilities) -> list[Json]:
    """The fibre, and over it the relays."""
    backhaul = contents.solution.backhaul
    if backhaul is None:
        return []
    traces = []
    if backhaul.fibre and not np.isnan(backhaul.fibre.x).all():
        fibre = backhaul.fibre.take(slice(MOST_MARKS))
        labels = labels_of(fibre)
        look: Json = {"marker": {"symbol": "square", "size": 16, "color": "white", "line": {"color": HOP, "width": 3}}}
        if len(fibre) <= MOST_LABELS:
            look |= named([plain(name, 22) for name in labels], "bottom center")
        traces.append(view.marks(fibre.x, fibre.y, [tip(name, "fibre") for name in labels], name="fibre", **look))
    relays = facilities.relays[:MOST_MARKS]
    if not np.isnan(facilities.x[relays]).all():
        status = facilities.texts("status")
        tips = [
            tip(facilities.labels[at], ", ".join(filter(None, ["relay", status[at]])), facilities.ways_to_fibre[at])
            for at in relays
        ]
        look = {"marker": {"symbol": "diamond", "size": 13, "color": HOP, "line": {"color": "white", "width": 1.5}}}
        if len(relays) <= MOST_LABELS:
            look |= named([plain(name, 22) for name in facilities.short_names(relays.tolist())], "top center")
        traces.append(view.marks(facilities.x[relays], facilities.y[relays], tips, name="relays", **look))
    return traces


def _columns(contents: Contents, facilities: ShownFacilities, summary: Summary, most: int) -> tuple[Cells, Cells]:
    """The ends and the figures of the first so many hops, by their headers."""
    backhaul = contents.solution.backhaul
    assert backhaul is not None and contents.hops is not None
    labels = [facilities.labels[line] for line in np.append(facilities.first_tier, facilities.relays)]
    if backhaul.fibre:
        labels += labels_of(backhaul.fibre)
    ends = {"From": backhaul.start, "To": backhaul.end}
    columns = contents.hops.table[:most].drop_columns(["from", "to"]).to_pydict()
    length = np.array(columns.pop("km"), float)
    unit = Units.of(summary).distance if contents.solution.problem.demand.places.earth else ""
    figures = {}
    if not np.isnan(length).all():
        figures[headed("Length", unit)] = cells(length / KM_PER_MILE if unit == "mi" else length, 3)
    figures[headed("Cost", backhaul.unit)] = cells(columns.pop("cost"))
    figures |= {_HEADERS.get(name, name): cells(values, 3) for name, values in columns.items()}
    return {header: [labels[at] for at in places[:most]] for header, places in ends.items()}, figures
