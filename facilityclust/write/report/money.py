"""A plan's costs by term against today's, and by product."""

from collections.abc import Mapping, Sequence
from typing import Any

from facilityclust.write.folder import BREAKDOWN
from facilityclust.write.maps.palette import TERM_COLOURS
from facilityclust.write.report.headline import Summary
from facilityclust.write.report.page import MOST_ROWS, PageSection
from facilityclust.write.report.plotting import Json, axis, bars, chart, named_axis, tip
from facilityclust.write.sentences import discount_line
from facilityclust.write.terms import (
    CASES,
    REASSIGNED,
    TERMS,
    Costs,
    baseline_notes,
    cost_columns,
    costs_by_case,
    is_itemised,
    product_columns,
)
from facilityclust.write.units import Units
from facilityclust.write.words import figure_cells

_FRAME_PX = 100
_BAR_PX = 50
STACKED: Json = {
    "barmode": "stack",
    "showlegend": True,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
}


def breakdown(summary: Summary) -> PageSection | None:
    if not is_itemised(summary):
        return None
    units = Units.of(summary)
    cases = costs_by_case(summary)
    names = [CASES[name] for name in cases]
    amount = axis(f"Cost ({units.total_unit})" if units.is_money else "Cost")
    height = _FRAME_PX + _BAR_PX * len(cases)
    traces = stacked_terms(names, list(cases.values()), units, lying=True)
    drawn = chart(traces, amount, named_axis(names, autorange="reversed"), height=height, **STACKED)
    title = "The cost, term by term" + (", against today" if len(cases) > 1 else "")
    notes = [discount_line(summary), *baseline_notes(summary)]
    if "reassigned" in cases:
        notes.insert(0, REASSIGNED)
    if BREAKDOWN in summary["files"]:
        notes.append(f"{BREAKDOWN} has every facility's part.")
    note = " ".join(filter(None, notes))
    return PageSection("breakdown", title, chart=drawn, note=note, wide=True, **tabled(cost_columns(summary)))


def products(summary: Summary) -> PageSection | None:
    if not (columns := product_columns(summary)):
        return None
    text = "What a facility costs as a whole, such as its fixed cost and its stock, belongs to no product."
    return PageSection("products", "The cost of each product", text, wide=True, **tabled(columns))


def stacked_terms(names: Sequence[str], costs: Sequence[Costs], units: Units, *, lying: bool) -> list[Json]:
    """A bar for each name, with a part for each term."""
    traces = []
    for term in costs[0]:
        values = [each[term] for each in costs]
        tips = [tip(name, f"{TERMS[term]}: {units.money(value)}") for name, value in zip(names, values, strict=True)]
        traces.append(bars(values, tips, TERM_COLOURS[term], lying, name=TERMS[term]))
    return traces


def tabled(columns: Mapping[str, list[Any]]) -> dict[str, Any]:
    """The `table` and `figures` of a section."""
    shown = {header: values[:MOST_ROWS] for header, values in columns.items()}
    figures = figure_cells(shown)
    return {"table": shown | figures, "figures": figures}
