"""The terms of a plan's cost, and the networks whose costs are set side by side, as a reader meets them."""

from collections.abc import Mapping
from typing import Any

TERMS = {
    "serving": "Serving the demand",
    "links": "Links between levels",
    "fixed": "Fixed costs",
    "relays": "Relays",
    "handling": "Handling",
    "stock": "Stock",
    "opening": "Opening",
    "closing": "Closing",
}
"""In the order in which they are listed everywhere."""
PLAN = "plan"
BASELINES = {"today": "Today", "reassigned": "Today, reassigned"}
CASES = BASELINES | {PLAN: "This plan"}
REASSIGNED = "“Reassigned” keeps today's facilities, and lets demand change between them."

Costs = Mapping[str, float]
"""By term."""


def costs_by_case(summary: Mapping[str, Any]) -> dict[str, Costs]:
    """Today's networks, as far as they have a value, and then the plan. All have the same terms."""
    baselines = summary["baseline"]["costs"] if summary["baseline"] else {}
    cases = {name: costs for name, costs in (baselines | {PLAN: summary["costs"]}).items() if costs}
    terms = [term for term in TERMS if any(term in costs for costs in cases.values())]
    return {name: {term: costs.get(term) or 0.0 for term in terms} for name, costs in cases.items()}


def cost_columns(summary: Mapping[str, Any]) -> dict[str, list[Any]]:
    """By header: each term and then the total, for every case, with what the plan saves on the first that compares."""
    cases = costs_by_case(summary)
    columns: dict[str, list[Any]] = {"Cost": [*(TERMS[term] for term in cases[PLAN]), "Total"]}
    columns |= {CASES[name]: [*costs.values(), sum(costs.values())] for name, costs in cases.items()}
    savings = summary["baseline"]["savings"] if summary["baseline"] and summary["objective"] == "total" else {}
    compared = next((name for name in cases if savings.get(name) is not None), None)
    if compared is not None:
        pairs = zip(columns[CASES[compared]], columns[CASES[PLAN]], strict=True)
        columns["The plan saves"] = [before - after for before, after in pairs]
    return columns


def product_columns(summary: Mapping[str, Any]) -> dict[str, list[Any]]:
    """By header: each product's own terms in the plan, and their sum in every case. Empty without products."""
    products = summary["product_costs"]
    if not products:
        return {}
    columns: dict[str, list[Any]] = {"Product": list(products)}
    for term in next(iter(products.values())):
        columns[TERMS[term]] = [costs[term] for costs in products.values()]
    baselines = summary["baseline"]["product_costs"] if summary["baseline"] else {}
    for name, each in ({PLAN: products} | baselines).items():
        if each:
            columns[CASES[name]] = [sum(costs.values()) for costs in each.values()]
    return columns


def is_itemised(summary: Mapping[str, Any]) -> bool:
    """Whether the plan's cost has several terms, and so is worth a table."""
    return len(summary["costs"]) > 1


def has_further_terms(summary: Mapping[str, Any]) -> bool:
    """Whether the total is more than `fixed_cost` and `serving_cost`."""
    return bool(summary["costs"].keys() - {"serving", "links", "fixed"})


def baseline_notes(summary: Mapping[str, Any]) -> list[str]:
    """Each after the name of the network that it is about."""
    notes = summary["baseline"]["notes"] if summary["baseline"] else {}
    return [f"{BASELINES[name]}: {note}" for name, own in notes.items() for note in own]
