"""A horizon in the report: when each facility is open, and what each period costs."""

from facilityclust.model.solution import Solution
from facilityclust.write.maps.palette import MUTED, STATUS_COLOURS
from facilityclust.write.report.headline import Summary
from facilityclust.write.report.money import STACKED, stacked_terms, tabled
from facilityclust.write.report.page import PageSection
from facilityclust.write.report.plotting import Json, axis, chart, named_axis, tip, trace
from facilityclust.write.sentences import discount_line
from facilityclust.write.timeline import Span, has_horizon, spans, timeline_columns
from facilityclust.write.units import Units

MOST_SPANS = 40
MOST_TICKS = 13
_FRAME_PX = 80
_BAR_PX = 26
_HALF = 0.5
"""A period is drawn this far to either side of its name."""


def timeline(solution: Solution, summary: Summary) -> PageSection | None:
    if not has_horizon(summary):
        return None
    every = spans(solution)
    shown = every[:MOST_SPANS]
    periods = solution.problem.demand.periods
    traces = []
    for status, colour in STATUS_COLOURS.items():
        own = {at: each for at, each in enumerate(shown) if each.status == status}
        if not own:
            continue
        tips = [tip(each.name, _told(each, periods)) for each in own.values()]
        lengths = [each.end - each.first for each in own.values()]
        starts = [each.first - _HALF for each in own.values()]
        look: Json = {"type": "bar", "orientation": "h", "marker": {"color": colour}, "base": starts}
        traces.append(trace(lengths, list(own), tips, name=status, **look))
    note = {"text": "closes at once", "showarrow": False, "xanchor": "left", "font": {"color": MUTED}}
    drawn = chart(
        traces,
        named_axis(list(periods), every=len(periods) // MOST_TICKS + 1, range=[-_HALF, len(periods) - _HALF]),
        named_axis([each.name for each in shown], range=[len(shown) - _HALF, -_HALF]),
        annotations=[note | {"x": -_HALF, "y": at} for at, each in enumerate(shown) if not each.end],
        barmode="overlay",
        height=_FRAME_PX + _BAR_PX * len(shown),
        showlegend=True,
    )
    rest = f"These are {len(shown)} of {len(every):,}, with the earliest changes." if len(shown) < len(every) else ""
    return PageSection("timeline", "When each facility is open", chart=drawn, note=rest, wide=True)


def period_costs(summary: Summary) -> PageSection | None:
    if not has_horizon(summary):
        return None
    units = Units.of(summary).of_one_period
    names = [period["name"] for period in summary["periods"]]
    traces = stacked_terms(names, [period["costs"] for period in summary["periods"]], units, lying=False)
    across = named_axis(names, every=len(names) // MOST_TICKS + 1)
    drawn = chart(traces, across, axis(f"Cost ({units.total_unit})"), **STACKED)
    text = f"These are each period's own costs. Only the last column adds up to the total. {discount_line(summary)}"
    table = tabled(timeline_columns(summary, by_term=False))
    return PageSection("period-costs", "The cost of each period", text, drawn, wide=True, **table)


def _told(span: Span, periods: tuple[str, ...]) -> str:
    if span.status == "closed":
        return f"closed from {periods[span.end]}"
    return f"opens in {periods[span.first]}" if span.status == "new" else "open throughout"
