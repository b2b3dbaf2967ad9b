"""The map of a plan."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from facilityclust.geometry.earth import KM_PER_MILE
from facilityclust.model.places import Places
from facilityclust.write.contents import Contents
from facilityclust.write.maps.backhaul import fibre_in_use
from facilityclust.write.maps.overlays import has_coverage
from facilityclust.write.maps.palette import RULE
from facilityclust.write.report import layers
from facilityclust.write.report.backhaul import backhaul_marks, hop_lines
from facilityclust.write.report.dots import demand, pick_dots, spokes
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.ground import ground
from facilityclust.write.report.overlays import key_layout, key_traces, overlay_images, overlays_in
from facilityclust.write.report.page import PageSection
from facilityclust.write.report.plotting import Json, axis, chart, shorten_tips
from facilityclust.write.report.view import HEIGHT_PX, View
from facilityclust.write.timeline import has_horizon
from facilityclust.write.units import Units

MOST_TIP_BYTES = 1_800_000


def plan_map(
    contents: Contents,
    facilities: ShownFacilities,
    summary: Mapping[str, Any],
    others: Sequence[Places] = (),
    overlay: Callable[[View], list[Json]] | None = None,
) -> PageSection | None:
    """None if nothing has a position. The view takes in `others`, for an `overlay` to draw."""
    solution, dots = contents.solution, pick_dots(contents.solution)
    existing = [level.sites.take(slice(level.existing)) for level in solution.problem.levels if level.sites]
    every: list[Places | ShownFacilities] = [dots.places, facilities, *existing, *others]
    every += filter(None, [fibre_in_use(solution)])
    x, y = np.hstack([(each.x, each.y) for each in every])
    if (view := View.around(x, y, dots.places.earth)) is None:
        return None
    below = ground(view, contents.by_model)
    pictures = overlays_in(view, contents)
    in_bands = has_coverage(pictures)
    traces = [*below.traces, *layers.areas(view, contents, facilities, shown=not (solution.traffic or in_bands))]
    has_flows = bool(summary["flows"]) or solution.problem.levels[-1].supply
    traces += spokes(view, dots, solution, shown=contents.areas is None or has_flows)
    rows, colourings = demand(view, dots, solution, facilities, summary, in_ink=in_bands)
    menu = _menu(colourings, len(traces))
    traces += [*rows, *layers.links(view, contents, summary)]
    traces += hop_lines(view, contents, facilities, summary)
    traces += overlay(view) if overlay else layers.unused(view, contents)
    traces += [*backhaul_marks(view, contents, facilities), *layers.marks(view, facilities, summary)]
    traces += key_traces(pictures)
    shorten_tips(traces, MOST_TIP_BYTES)
    free: Json = {"fixedrange": False, "visible": not view.earth, "showgrid": False}
    legend = {"orientation": "h", "x": 0, "yanchor": "top", "itemsizing": "constant", "traceorder": "reversed"}
    distance = Units.of(summary).distance
    figure = chart(
        traces,
        axis(range=[view.left, view.right], **free),
        axis(range=[view.bottom, view.top], scaleanchor="x", **free),
        height=HEIGHT_PX + 30,
        margin={"l": 0, "r": 0, "t": 0, "b": 30},
        dragmode="pan",
        plot_bgcolor=below.colour,
        images=[*below.images, *overlay_images(view, pictures)],
        showlegend=True,
        legend=legend | {"y": 0 if view.earth else -0.035},
        updatemenus=[menu],
        meta={"unit": distance, "km": KM_PER_MILE if distance == "mi" else 1},
        **key_layout(pictures),
    )
    notes = ["Drag to pan, scroll to zoom, and click the legend to show or hide a layer"]
    if dots.sampled or len(solution.problem.demand.places) < summary["rows"]:
        notes.append(f"The dots are {len(dots.lines):,} of {summary['rows']:,} rows, with the heaviest and the dearest")
    if any(level["k"] > layers.MOST_MARKS for level in summary["levels"]):
        notes.append(f"Only the {layers.MOST_MARKS:,} facilities of a level with the most load are marked")
    if has_horizon(summary):
        notes.append("It shows every facility that is ever open, and the demand and the links of all periods")
    note = ". ".join([*notes, *below.credits]) + "."
    return PageSection("map", "Where the facilities stand", chart=figure, note=note, wide=True, tiles=view.earth)


def _menu(markers: Mapping[str, Json], trace: int) -> Json:
    """Buttons that each change the marker of one trace."""
    buttons = [
        {"label": name, "method": "restyle", "args": [{f"marker.{key}": [new] for key, new in marker.items()}, [trace]]}
        for name, marker in markers.items()
    ]
    place = {"x": 0.008, "y": 0.988, "xanchor": "left", "yanchor": "top"}
    return {
        "type": "buttons",
        "direction": "right",
        "buttons": buttons,
        "bgcolor": "white",
        "bordercolor": RULE,
    } | place
