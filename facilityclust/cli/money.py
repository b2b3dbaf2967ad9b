"""A plan's costs by term and by product, and its timeline, as the terminal shows them."""

from collections.abc import Mapping
from typing import Any

from facilityclust.cli.text import say, show_table
from facilityclust.write.sentences import discount_line
from facilityclust.write.terms import cost_columns, has_further_terms, is_itemised, product_columns
from facilityclust.write.timeline import timeline_columns
from facilityclust.write.units import Units
from facilityclust.write.words import figure_cells, percent

MOST_PRODUCTS = 12
MOST_PERIODS = 24


def show_costs(summary: Mapping[str, Any]) -> None:
    """Only where the tables say more than the sentence on the total does."""
    if not (is_itemised(summary) and (summary["baseline"] or has_further_terms(summary))):
        return
    units = Units.of(summary)
    say("", f"Costs, in {units.total_unit}{units.when}:" if units.is_money else f"Costs{units.each}{units.when}:")
    _show(cost_columns(summary))
    if products := product_columns(summary):
        say("")
        _show({header: values[:MOST_PRODUCTS] for header, values in products.items()})
        say("What a facility costs as a whole belongs to no product.")
        if (count := len(summary["product_costs"])) > MOST_PRODUCTS:
            say(f"These are the first {MOST_PRODUCTS}. All {count:,} products are in summary.json.")
    if not summary["baseline"]:
        say("")


def show_timeline(summary: Mapping[str, Any]) -> None:
    periods = summary["periods"]
    columns = timeline_columns(summary, by_term=False)
    if summary["covered_share"] is not None:
        columns["Covered"] = [share_text(period["covered_share"]) for period in periods]
    say("")
    _show({header: values[:MOST_PERIODS] for header, values in columns.items()})
    say(*filter(None, [discount_line(summary)]))
    if len(periods) > MOST_PERIODS:
        say(f"These are the first {MOST_PERIODS}. All {len(periods):,} periods are in summary.json.")


def share_text(share: float | None) -> str:
    return "-" if share is None else percent(share, 4, up=False)


def _show(columns: Mapping[str, list[Any]]) -> None:
    figures = figure_cells(columns)
    cells = {**columns, **figures}
    show_table({header.lower(): values for header, values in cells.items()}, figures=list(map(str.lower, figures)))
