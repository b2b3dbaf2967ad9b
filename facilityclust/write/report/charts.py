"""The charts of a plan. Each is None where the plan has nothing to show in it."""

import numpy as np

from facilityclust.model.solution import Solution
from facilityclust.write.figures import weight_to_cover
from facilityclust.write.maps.palette import BLUE, INK, PALE
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.headline import Summary, brief, value_title, value_unit
from facilityclust.write.report.page import PageSection
from facilityclust.write.report.plotting import Json, axis, bars, chart, named_axis, threshold, tip, trace
from facilityclust.write.terms import BASELINES, REASSIGNED, baseline_notes, is_itemised
from facilityclust.write.timeline import has_horizon
from facilityclust.write.words import figure, percent, weight_name

MOST_BARS = 20
MOST_STEPS = 1000
MOST_PERIODS = 2000
SHARES = {"tickformat": ".0%", "range": [0, 1.02]}


def cost_against_k(solution: Solution, summary: Summary) -> PageSection | None:
    curve = sorted((each for each in summary["curve"] if each["value"] is not None), key=lambda each: each["k"])
    if len(curve) < 2:
        return None
    ks = [each["k"] for each in curve]
    shares = [each.get("covered_share") for each in curve]
    priced = solution.problem.levels[0].priced
    title = value_title(summary)
    unit = value_unit(summary)
    if summary["objective"] != "total" and (priced or "covered_share" not in curve[0]):
        title = "Total cost"
        unit = value_unit({**summary, "objective": "total"})
    values = [each["value"] for each in curve]
    side = axis(f"{title} ({unit})", rangemode="normal" if priced else "tozero")
    tips = [
        tip(f"k = {k:,}", f"{title}: {figure(value, 7)}", "" if share is None else f"{_share(share)} within the limit")
        for k, value, share in zip(ks, values, shares, strict=True)
    ]
    if not priced and None not in shares:
        title = "Coverage"
        values = shares
        side = axis("Within the limit" + ", in the worst period" * bool(summary["periods"]), **SHARES)
    line = trace(ks, values, tips, mode="lines+markers", line={"color": BLUE}, marker={"size": 5})
    marks = []
    notes = []
    if summary["k"] in ks:
        at = ks.index(summary["k"])
        ring = {"size": 13, "color": INK, "line": {"color": "white", "width": 2}}
        marks = [trace([ks[at]], [values[at]], [tips[at]], mode="markers", marker=ring)]
        words = {"text": f"chosen: {ks[at]:,}", "font": {"color": INK, "weight": 600}, "arrowcolor": INK, "standoff": 8}
        notes = [{"x": ks[at], "y": values[at], "ax": 0, "ay": 40 if title == "Coverage" else -40} | words]
    across = axis("Number of facilities", **({"dtick": 1} if ks[-1] - ks[0] < 12 else {}))
    drawn = chart([line, *marks], across, side, annotations=notes)
    return PageSection("curve", f"{title} against the number of facilities", summary["k_reason"], drawn)


def share_within(solution: Solution, summary: Summary) -> PageSection | None:
    """Every step is exact. With many rows, the steps are on a grid of costs."""
    tier = solution.tiers[0]
    unit = summary["unit"]
    limit = solution.problem.levels[0].limit
    weight = weight_to_cover(solution)
    whole = weight.sum()
    counted = (tier.facility >= 0) & (weight > 0)
    if not counted.any():
        return None
    cost = tier.cost[counted]
    weight = weight[counted]
    if len(cost) > MOST_STEPS and (step := np.ptp(cost) / MOST_STEPS):
        at = np.ceil((cost - cost.min()) / step).astype(np.int64)
        costs = cost.min() + step * np.arange(MOST_STEPS + 2)
    else:
        costs, at = np.unique(cost, return_inverse=True)
    sums = np.bincount(at, weight)
    costs = costs[: len(sums)][sums > 0]
    shares = (sums.cumsum()[sums > 0] / whole).clip(max=1)
    tips = [tip(_share(share), f"within {figure(each)} {unit}") for each, share in zip(costs, shares, strict=True)]
    look: Json = {"line": {"color": BLUE, "shape": "hv"}, "fill": "tozeroy", "fillcolor": f"{BLUE}1a"}
    look |= {"mode": "lines+markers"} if len(costs) <= MOST_BARS else {}
    drawn = chart(
        [trace(costs, shares, tips, **look)],
        axis(f"Cost ({unit})"),
        axis(f"Share of the demand ({weight_name(summary['scenario']) or 'rows'})", **SHARES),
        shapes=[] if limit is None else [threshold("x", limit, f"limit: {figure(limit, 7)}")],
        hovermode="x",
    )
    said = [
        f"{name} within {figure(costs[np.searchsorted(shares, share - 1e-12)], 3)} {unit}"
        for name, share in (("Half of the demand is", 0.5), ("nine tenths", 0.9))
        if shares[-1] >= share - 1e-12
    ]
    return PageSection("within", "The share of demand within each cost", ", and ".join(said) + "." * bool(said), drawn)


def loads(facilities: ShownFacilities, summary: Summary, level: int) -> PageSection | None:
    """For hubs, and for a lone facility, only with a capacity."""
    lines = facilities.largest(level, MOST_STEPS)
    load = facilities.numbers("load")
    capacity = facilities.numbers("capacity") if "utilisation" in facilities else np.full(len(load), np.nan)
    limited = bool(np.isfinite(capacity[lines]).any())
    if (level > 1 or len(lines) == 1) and not limited:
        return None
    names = [facilities.labels[at] for at in lines]
    own = summary["levels"][level - 1]
    tips = [
        tip(name, f"load {figure(load[at], 7)}", f"capacity {figure(capacity[at], 7)}" if capacity[at] >= 0 else "")
        for name, at in zip(names, lines, strict=True)
    ]
    layers = [(capacity, "capacity", PALE)] * limited + [(load, "load", BLUE)]
    lying = len(lines) <= MOST_BARS
    traces = [bars(values[lines], tips, colour, lying, name=name) for values, name, colour in layers]
    amount = axis("Load at the peak" if summary["periods"] and (level == 1 or facilities.in_chain) else "Load")
    if lying:
        axes = amount, named_axis(names, autorange="reversed")
    else:
        axes = axis("Facilities, from the largest", showticklabels=False, showgrid=False), amount
    drawn = chart(traces, *axes, barmode="overlay", showlegend=limited, bargap=0.25 if len(lines) < 100 else 0)
    title = "Load against capacity" if limited else "The load on each facility"
    if level > 1:
        title += ", plants" if own["supply"] else f", level {level}"
    kind = "plant" if own["supply"] else "facility"
    text = f"The largest load is {brief(load[lines[0]])}, at {kind} {names[0][:100]}."
    note = f"These are the {len(lines):,} largest of {own['k']:,}." if len(lines) < own["k"] else ""
    return PageSection(f"loads-{level}", title, text, drawn, note=note)


def periods(summary: Summary) -> PageSection | None:
    if not (shown := summary["periods"][:MOST_PERIODS]):
        return None
    limited = summary["covered_share"] is not None
    if has_horizon(summary) and not limited:
        # The timeline has each period's cost.
        return None
    title = value_title(summary)
    values = np.array([each["covered_share" if limited else "value"] for each in shown], float)
    tips = [
        tip(each["name"], f"{each['rows']:,} rows", f"{title}: {figure(each['value'], 7)}", _covered(each))
        for each in shown
    ]
    colours = [INK if each["name"] == summary["worst_period"] else BLUE for each in shown]
    drawn = chart(
        [bars(values, tips, colours, lying=False)],
        named_axis([each["name"] for each in shown], every=len(shown) // 13 + 1),
        axis("Within the limit", **SHARES) if limited else axis(f"{title} ({value_unit(summary)})"),
    )
    note = f"These are the first {len(shown):,} periods." if len(shown) < len(summary["periods"]) else ""
    return PageSection(
        "periods", "Period by period", f"The worst period is {summary['worst_period']}.", drawn, note=note
    )


def baseline(summary: Summary) -> PageSection | None:
    if not (found := summary["baseline"]):
        return None
    if summary["objective"] == "total" and is_itemised(summary) and any(found["costs"].values()):
        # The breakdown has the same bars, term by term.
        return None
    values = {name: found[key] for key, name in BASELINES.items() if found[key] is not None}
    values |= {} if summary["value"] is None else {"This plan": summary["value"]}
    colours = [BLUE if name == "This plan" else PALE for name in values]
    tips = [tip(name, figure(value, 7)) for name, value in values.items()]
    labels = list(map(brief, values.values()))
    drawn = chart(
        [bars(list(values.values()), tips, colours, lying=True, text=labels)],
        axis(f"{value_title(summary)} ({value_unit(summary)})"),
        named_axis(list(values), autorange="reversed"),
        bargap=0.45,
    )
    return PageSection("baseline", "Against today", REASSIGNED, drawn, note=" ".join(baseline_notes(summary)))


def _share(share: float) -> str:
    return percent(share, 3, up=False)


def _covered(period: Summary) -> str:
    return "" if period["covered_share"] is None else f"{_share(period['covered_share'])} within the limit"
