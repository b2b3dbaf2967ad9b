"""The parts of a stress test's page. The first case is the scenario itself."""

from collections.abc import Sequence

import numpy as np

from facilityclust.model.stress_case import CaseFigures, StressCase
from facilityclust.write.maps.palette import BLUE, PALE, RED
from facilityclust.write.report.headline import Summary, brief
from facilityclust.write.report.page import MOST_ROWS, Card, PageSection
from facilityclust.write.report.plotting import Json, axis, bars, chart, named_axis, tip
from facilityclust.write.report.tables import rest
from facilityclust.write.sentences import value_name
from facilityclust.write.stress import NAME
from facilityclust.write.stress_words import (
    LOST_COSTS_NOTHING,
    PARTIAL,
    change_cell,
    figure_columns,
    has_partial_value,
    unserved_cell,
    value_cell,
)
from facilityclust.write.words import counted

MOST_BARS = 25
_MARGINS_PX = 110
_CASE_PX = 24
"""The height of a chart's axes and legend, and of one bar."""


def lead(cases: Sequence[StressCase]) -> str:
    parts = []
    if variants := _variants(cases):
        parts.append(f"under {counted(len(variants), 'variant')}")
    if losses := _losses(cases):
        parts.append(f"after the loss of each of {counted(len(losses), 'facility', 'facilities')}")
    return f"How the plan's facilities hold {', and '.join(parts) or 'under the scenario as written'}."


def cards(cases: Sequence[StressCase], summary: Summary) -> list[Card]:
    first, *others = cases
    shown = [Card("The plan as written", brief(summary["value"]), value_name(summary))]
    if others:
        short = _leaving_unserved(others)
        note = f"the most under “{short[0][0]}”" if short else ""
        shown.append(Card("Cases with unserved weight", f"{len(short):,} of {len(others):,}", note))
    for label, own in ("Worst variant", _variants(cases)), ("Worst loss", _losses(cases)):
        if ranked := _worst_first(own, first):
            case = ranked[0][0]
            shown.append(Card(f"{label} that compares", change_cell(case.kept, first.kept), case.name))
    return shown


def warnings(cases: Sequence[StressCase]) -> list[str]:
    return [f"No figures for {case.name}: {case.note}" for case in cases if case.kept is None]


def variant_values(cases: Sequence[StressCase], summary: Summary) -> PageSection | None:
    """Only those with the first case's objective and unit share its axis."""
    kind = summary["objective"], summary["unit"]
    alike = [case for case in _variants(cases) if case.kept and (case.kept.objective, case.kept.unit) == kind]
    if not alike:
        return None
    shown = [cases[0], *alike[:MOST_BARS]]
    names = [case.name for case in shown]
    kept = [case.kept for case in shown]
    series = {
        "this plan": (BLUE, [each if each and not each.is_partial else None for each in kept]),
        "this plan, without what it cannot serve": (RED, [each if each and each.is_partial else None for each in kept]),
    }
    traces = [_value_bars(names, own, name, colour, "kept") for name, (colour, own) in series.items() if any(own)]
    traces.append(_value_bars(names, [case.best for case in shown], "a fresh plan", PALE, "best"))
    drawn = _chart(traces, names, axis(value_name(summary)), bars_each=2)
    text = "The plan keeps its facilities, and its rows are assigned anew. A fresh plan may choose others."
    return PageSection("variants", "Under each variant", text, drawn, wide=True)


def loss_values(cases: Sequence[StressCase], summary: Summary) -> PageSection | None:
    ranked = _worst_first(_losses(cases), cases[0])
    if not ranked:
        return None
    shown = ranked[:MOST_BARS]
    tips = [tip(case.name, value_cell(case.kept), change_cell(case.kept, cases[0].kept)) for case, _ in shown]
    traces = [bars([change for _, change in shown], tips, BLUE, lying=True)]
    drawn = _chart(traces, [case.name for case, _ in shown], axis(f"change in {value_name(summary)}", tickformat="+~%"))
    text = "Only the losses that compare with the plan as written."
    if summary["fixed_cost"]:
        text += f" {LOST_COSTS_NOTHING}"
    return PageSection("losses", "What each loss costs", text, drawn, note=rest(len(shown), len(ranked), NAME))


def unserved(cases: Sequence[StressCase]) -> PageSection | None:
    short = _leaving_unserved(cases)
    if not short:
        return None
    shown = short[:MOST_BARS]
    tips = [tip(name, unserved_cell(kept)) for name, kept in shown]
    traces = [bars([kept.unserved_share for _, kept in shown], tips, RED, lying=True)]
    drawn = _chart(traces, [name for name, _ in shown], axis("share of the weight", tickformat="~%"))
    text = "It does not fit in the facilities that are left, or none of them reaches it."
    return PageSection("unserved", "What goes unserved", text, drawn, note=rest(len(shown), len(short), NAME))


def table(cases: Sequence[StressCase], summary: Summary) -> PageSection:
    shown = cases[:MOST_ROWS]
    columns = figure_columns(shown, value_name(summary))
    figures = {header[:1].upper() + header[1:]: cells for header, cells in columns.items()}
    names = {"Case": [case.name for case in shown]}
    text = PARTIAL if has_partial_value(shown) else ""
    note = rest(len(shown), len(cases), NAME)
    return PageSection("cases", "Case by case", text, None, names | figures, figures, note, wide=True)


def notes(cases: Sequence[StressCase]) -> PageSection | None:
    noted = [case for case in cases[:MOST_ROWS] if case.notes]
    text = "\n".join(f"{case.name}: {case.note}" for case in noted)
    return PageSection("notes", "Notes on the cases", text, wide=True) if noted else None


def _variants(cases: Sequence[StressCase]) -> list[StressCase]:
    return [case for case in cases[1:] if case.lost_level is None]


def _losses(cases: Sequence[StressCase]) -> list[StressCase]:
    return [case for case in cases if case.lost_level is not None]


def _leaving_unserved(cases: Sequence[StressCase]) -> list[tuple[str, CaseFigures]]:
    """By name, the largest share first."""
    short = [(case.name, case.kept) for case in cases if case.kept and case.kept.unserved_weight]
    return sorted(short, key=lambda each: -each[1].unserved_share)


def _worst_first(cases: Sequence[StressCase], first: StressCase) -> list[tuple[StressCase, float]]:
    """Those that compare with the first, each with its change."""
    changes = [(case, case.kept.change_from(first.kept)) for case in cases if case.kept]
    compared = [(case, change) for case, change in changes if change is not None]
    more_is_worse = first.kept is None or first.kept.objective != "coverage"
    return sorted(compared, key=lambda each: each[1], reverse=more_is_worse)


def _value_bars(
    names: Sequence[str], outcomes: Sequence[CaseFigures | None], series: str, colour: str, slot: str
) -> Json:
    """Series of one `slot` share a place beside each name."""
    values = np.array([each and each.value for each in outcomes], float)
    tips = [tip(name, f"{series}: {value_cell(each)}") for name, each in zip(names, outcomes, strict=True)]
    return bars(values, tips, colour, lying=True, name=series, offsetgroup=slot)


def _chart(traces: list[Json], names: list[str], values: Json, bars_each: int = 1) -> Json:
    height = _MARGINS_PX + _CASE_PX * bars_each * len(names)
    return chart(traces, values, named_axis(names, autorange="reversed"), showlegend=len(traces) > 1, height=height)
