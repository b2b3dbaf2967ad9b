"""The periods of a horizon: what opens and closes in each, and what it costs."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from facilityclust.model.solution import Solution
from facilityclust.write.closures import closed_sites
from facilityclust.write.terms import TERMS
from facilityclust.write.words import some_names

MOST_NAMED = 8


def has_horizon(summary: Mapping[str, Any]) -> bool:
    return summary["scenario"].get("horizon") is not None


def timeline_columns(summary: Mapping[str, Any], *, by_term: bool) -> dict[str, list[Any]]:
    """By header. Only "Discounted" adds up to the total of the plan."""
    periods = summary["periods"]
    columns: dict[str, list[Any]] = {
        "Period": [period["name"] for period in periods],
        "Opens": [changes_in(summary["opened"], period["name"]) for period in periods],
        "Closes": [changes_in(summary["closed"], period["name"]) for period in periods],
        "Facilities": [period["k"] for period in periods],
        "Weight": [period["weight"] for period in periods],
    }
    if by_term:
        columns |= {TERMS[term]: [period["costs"][term] for period in periods] for term in summary["costs"]}
    columns["Cost"] = [sum(period["costs"].values()) for period in periods]
    columns["Discounted"] = [
        cost * period["discount_factor"] for cost, period in zip(columns["Cost"], periods, strict=True)
    ]
    return columns


class Span(NamedTuple):
    """The periods in which a facility is open, from `first` and before `end`. One that closes at once has none."""

    name: str
    status: str
    first: int
    end: int


def spans(solution: Solution) -> list[Span]:
    """Of all facilities but the plants: those that change come first, the earliest at the top."""
    found = []
    for index, (level, tier) in enumerate(zip(solution.problem.levels, solution.tiers, strict=True)):
        if level.supply or tier.open_in is None:
            continue
        if level.sites:
            found += [Span(name, "closed", 0, 0) for name in level.sites.take(closed_sites(solution, index)).ids]
        today = level.figures.at(tier.site).stands_today
        for name, stands, is_open in zip(tier.facilities.ids[: tier.k], today, tier.open_in, strict=False):
            status = "kept" if is_open[-1] else "closed"
            first = int(is_open.argmax())
            found.append(Span(name, status if stands else "new", first, first + int(is_open.sum())))
    return sorted(found, key=lambda each: (each.status == "kept", each.first, each.end))


def changes_of(facilities: pa.Table) -> list[str]:
    """For each line of facilities.csv, such as "opens 2029" or "closes 2030"; else empty text."""
    changes = [""] * len(facilities)
    for column in {"opens", "closes"} & set(facilities.column_names):
        for line, period in enumerate(facilities[column].to_pylist()):
            if period:
                changes[line] = f"{column} {period}"
    return changes


def changes_in(changes: list[Mapping[str, Any]], period: str) -> str:
    """The ids of one period, from the summary's `opened` or `closed`."""
    return some_names([each["id"] for each in changes if each["period"] == period], MOST_NAMED)
