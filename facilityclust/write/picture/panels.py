"""The charts beside a still map: the cost by term against today's, and when each facility is open."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from facilityclust.model.solution import Solution
from facilityclust.write.maps.palette import INK, MUTED, RULE, STATUS_COLOURS, TERM_COLOURS
from facilityclust.write.picture.labels import legible, short
from facilityclust.write.terms import CASES, PLAN, costs_by_case
from facilityclust.write.timeline import spans
from facilityclust.write.units import Units
from facilityclust.write.words import figure

MOST_SPANS = 16
MOST_TICKS = 6
_TEXT: dict[str, Any] = {"color": INK, "size": 9, "parse_math": False}
_BAR = 0.45
"""Of the room for a case. Its name and total stand over it."""
_HALF = 0.5
_LONGEST = 15


def draw_costs(ax: Axes, summary: Mapping[str, Any]) -> None:
    units = Units.of(summary)
    cases = costs_by_case(summary)
    totals = np.zeros(len(cases))
    for term in cases[PLAN]:
        values = [costs[term] for costs in cases.values()]
        ax.barh(range(len(cases)), values, _BAR, left=totals, color=TERM_COLOURS[term], label=term)
        totals = totals + values
    for at, name in enumerate(cases):
        words = legible(f"{CASES[name]}: {units.money(totals[at], figure)}", CASES[name])
        if name != PLAN and summary["baseline"]["notes"][name]:
            # It may be cheap only because it breaks a rule.
            words += " (see its notes)"
        ax.text(0, at - _BAR / 2, words, va="bottom", **_TEXT)
    ax.set(ylim=(len(CASES) - _HALF, -_HALF - _BAR / 2), xlim=(0, totals.max() or 1))
    ax.set_axis_off()
    _title(ax, legible(f"Cost{units.each}", "Cost"))
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, len(cases) - _HALF), "borderaxespad": 0}
    look: dict[str, Any] = {"fontsize": 9, "labelcolor": INK, "handlelength": 1, "columnspacing": 1, "borderpad": 0}
    ax.legend(ncols=4, frameon=False, bbox_transform=ax.transData, **place, **look)


def draw_timeline(ax: Axes, solution: Solution) -> None:
    every = spans(solution)
    shown = every[:MOST_SPANS]
    periods = solution.problem.demand.periods
    for at, each in enumerate(shown):
        ax.barh(at, each.end - each.first, left=each.first - _HALF, color=STATUS_COLOURS[each.status])
        if not each.end:
            ax.text(-_HALF, at, " closes at once", va="center", **_TEXT)
    ax.set_yticks(range(len(shown)), [short(legible(each.name), _LONGEST) for each in shown], **_TEXT)
    ticks = range(0, len(periods), len(periods) // MOST_TICKS + 1)
    ax.set_xticks(ticks, [short(legible(periods[at]), _LONGEST) for at in ticks], **_TEXT)
    ax.set(xlim=(-_HALF, len(periods) - _HALF), ylim=(len(shown) - _HALF, -_HALF))
    ax.tick_params(length=0, color=MUTED)
    ax.spines[:].set_color(RULE)
    rest = f" ({len(shown)} of {len(every):,})" if len(shown) < len(every) else ""
    _title(ax, f"When each facility is open{rest}")


def _title(ax: Axes, text: str) -> None:
    ax.set_title(text, loc="left", size=11, weight="bold", color=INK, parse_math=False)
