"""The demand on the map, thinned to what a browser draws quickly."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.write.lines import carriers, without_facility
from facilityclust.write.maps.labels import labels_of
from facilityclust.write.maps.palette import INK, MUTED, RED
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.layers import in_colours, joining
from facilityclust.write.report.plotting import Json, packed, plain, tip
from facilityclust.write.report.view import View
from facilityclust.write.words import figure, weight_name

MOST_DOTS, MOST_SPOKES = 6000, 1500
EXTREMES = 300
"""So many of the heaviest lines, of the dearest and of the unserved are in any sample."""
INK_DOT = 0.75
"""Over a ground in bands the dots are this much smaller, to hide less of it."""
COST_SCALE = [[0, "#f3d250"], [0.35, "#3fae8a"], [0.7, "#2c5f9e"], [1, "#3b1656"]]


class Dots(NamedTuple):
    """Some lines of the assignment, the heaviest first so that they hide no others."""

    lines: Ints
    places: Places
    sampled: bool


def pick_dots(solution: Solution) -> Dots:
    tier, points = solution.tiers[0], solution.problem.demand.places
    rows = slice(None) if tier.row is None else tier.row
    lines, weight = np.flatnonzero(~np.isnan(points.x[rows])), points.weight[rows]
    if sampled := len(lines) > MOST_DOTS:
        rng, unserved = np.random.default_rng(0), lines[tier.facility[lines] < 0]
        parts = [rng.choice(lines, MOST_DOTS - 3 * EXTREMES, replace=False), rng.permutation(unserved)[:EXTREMES]]
        parts += [_highest(lines, np.fmax(values[lines], 0)) for values in (weight, tier.cost)]
        lines = np.unique(np.concatenate(parts))
    lines = lines[np.argsort(-weight[lines], kind="stable")]
    return Dots(lines, points.take(lines if tier.row is None else tier.row[lines]), sampled)


def _highest(lines: Ints, values: Floats) -> Ints:
    return lines[values > np.partition(values, -EXTREMES)[-EXTREMES]]


def spokes(view: View, dots: Dots, solution: Solution, shown: bool) -> list[Json]:
    """A line from each row to its facility, where they are few enough to follow; and the heaviest direct lanes."""
    tier = solution.tiers[0]
    facility = carriers(solution)[dots.lines]
    start = np.column_stack([tier.facilities.x, tier.facilities.y])[facility]
    ends = np.column_stack([start, dots.places.x, dots.places.y])
    traces = []
    served = _distinct(ends[(facility >= 0) & (facility < tier.k)])
    if 0 < len(served) <= MOST_SPOKES and not dots.sampled:
        look = {"line": {"color": MUTED, "width": 0.6}, "opacity": 0.4, "visible": shown or "legendonly"}
        traces.append(joining(view, served[:, :2], served[:, 2:], name="who serves whom", **look))
    direct = _distinct(ends[facility >= tier.k])[:MOST_SPOKES]
    if len(direct):
        look = {"line": {"color": INK, "width": 0.8, "dash": "dot"}, "opacity": 0.5}
        traces.append(joining(view, direct[:, :2], direct[:, 2:], name="direct from plants", **look))
    return traces


def _distinct(ends: Floats) -> Floats:
    """In their order. A customer has a row for each product and period, and needs only one line."""
    return ends[np.sort(np.unique(ends, axis=0, return_index=True)[1])]


def demand(
    view: View, dots: Dots, solution: Solution, facilities: ShownFacilities, summary: Mapping[str, Any], *, in_ink: bool
) -> tuple[list[Json], Json]:
    """The traces, the served rows first; and the changes to that trace that colour it, the one in force first."""
    tier, (lines, places, _) = solution.tiers[0], dots
    facility, cost, tips = tier.facility[lines], tier.cost[lines], _tips(dots, solution, facilities, summary)
    within = facility >= 0 if tier.covered is None else tier.covered[lines] & (facility >= 0)
    least = float(np.clip(150 / np.sqrt(len(lines) + 1), 3.5 if dots.sampled else 4.5, 8))
    if in_ink:
        least *= INK_DOT
    size = least + (
        (10 if dots.sampled else 20) * np.sqrt((places.weight - places.weight.min()) / spread)
        if (spread := _spread(places))
        else 0
    )

    def drawn(which: Any, name: str, marker: Json) -> Json:
        own = [tips[at] for at in np.flatnonzero(which)]
        return view.points(places.x[which], places.y[which], own, name=name, marker=marker)

    by_facility = in_colours(facilities.colours[facility[within]]) | {"showscale": False}
    by_cost = {"color": packed(cost[within], "f4"), "colorscale": COST_SCALE, "cmin": None, "cmax": None}
    bar = {"title": {"text": plain(summary["unit"])}, "thickness": 10, "len": 0.4, "x": 1, "xanchor": "right"}
    sizes = packed(np.broadcast_to(size, len(lines))[within], "f4")
    look = {"size": sizes, "opacity": 0.85, "line": {"width": 0.4, "color": "white"}, "colorbar": bar}
    colourings = {"By facility": by_facility, "By cost": by_cost | {"showscale": True}}
    if in_ink:
        colourings = {"Plain": {"color": INK, "showscale": False}} | colourings
    traces = [drawn(within, "demand", next(iter(colourings.values())) | look)]
    if (beyond := ~within & (facility >= 0)).any():
        ring = {"size": 6, "color": "white", "line": {"color": RED, "width": 1.5}}
        traces.append(drawn(beyond, "beyond the limit", ring))
    if (facility < 0).any():
        traces.append(drawn(facility < 0, "unserved", {"symbol": "x", "size": 8, "color": RED}))
    return traces, colourings


def _spread(places: Places) -> float:
    """The weight above the least that earns the largest dot. Weights that differ little stay small."""
    weight = places.weight
    return max(np.ptp(weight), 100 * np.median(weight)) if len(weight) and np.ptp(weight) else 0.0


def _tips(dots: Dots, solution: Solution, facilities: ShownFacilities, summary: Mapping[str, Any]) -> list[str]:
    tier, (lines, places, _), column = solution.tiers[0], dots, weight_name(summary["scenario"])
    reasons = {
        line: reason for reason, own in without_facility(solution).items() for line in own[np.isin(own, lines)].tolist()
    }
    periods, unit, tips = solution.problem.demand.periods, summary["unit"], []
    count = solution.problem.demand.count
    labels = [facilities.labels[line] for line in facilities.first_tier]
    facility, cost, weight = tier.facility[lines].tolist(), tier.cost[lines].tolist(), places.weight.tolist()
    for at, (line, name) in enumerate(zip(lines.tolist(), labels_of(places), strict=True)):
        served = reasons.get(line) or f"{figure(cost[at])} {unit} from {labels[facility[at]][:40]}"
        weighs = f"{column or 'weight'}: {figure(weight[at])}" if column or weight[at] != 1 else ""
        share = "" if tier.share is None or tier.share[line] == 1 else f"{tier.share[line]:.0%} of the row"
        if count is not None and count[line] > 1:
            name = f"{name}, and {count[line] - 1:,} more near it"
        product = "" if places.product is None else places.products[places.product[at]]
        period = "" if places.period is None else periods[places.period[at]]
        tips.append(tip(name, served, weighs, share, product, period))
    return tips
