"""What a reader learns first: a sentence, a few figures, and anything amiss."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from facilityclust.model.solution import Solution
from facilityclust.write.report.facilities import ShownFacilities
from facilityclust.write.report.page import Card, PageSection
from facilityclust.write.sentences import (
    backhaul_line,
    carried_line,
    cost_parts,
    legs_lines,
    plants_line,
    proof_line,
    total_line,
    who_serves,
)
from facilityclust.write.terms import has_further_terms
from facilityclust.write.units import Units
from facilityclust.write.words import counted, figure, level_name, level_noun, percent, weight_name

Summary = Mapping[str, Any]


def brief(value: float | None) -> str:
    """A figure to say aloud, such as 1.29 billion."""
    if value is None:
        return "-"
    for size, word in (1e12, "trillion"), (1e9, "billion"), (1e6, "million"):
        if size <= abs(value) < 1e15:
            return f"{figure(value / size, 3)} {word}"
    return figure(value, 3)


def value_unit(summary: Summary) -> str:
    """What the plan's value counts."""
    units = Units.of(summary)
    if summary["objective"] == "coverage":
        return units.weight or "demand points"
    return units.cost if summary["objective"] == "worst" else units.total_unit


def value_title(summary: Summary) -> str:
    return {"total": "Total cost", "worst": "Highest cost", "coverage": "Demand covered"}[summary["objective"]]


def lead(facilities: ShownFacilities, summary: Summary) -> str:
    if summary["flows"]:
        return carried_line(summary)
    column, periods = weight_name(summary["scenario"]), len(summary["periods"])
    count, weight = (facilities.served(key) for key in ("count", "weight"))
    served, rows = round(count * (periods or 1), 1), counted(summary["rows"], "demand point")
    rows = rows if served == summary["rows"] else f"{figure(served, 1)} of the {rows}"
    rows += f" over {counted(periods, 'period')}" if periods else ""
    if column:
        rows += f", with a weight of {Units.of(summary).weighed(brief(weight))}{' in the mean period' * bool(periods)}"
    above = [_counted_level(level) for level in summary["levels"][1:]]
    levels = f" Above them: {', then '.join(above)}." if above else ""
    return f"{who_serves(summary)} {rows}.{levels} {backhaul_line(summary)}".strip()


def _relays(summary: Summary) -> list[Card]:
    backhaul = summary["backhaul"]
    if not backhaul:
        return []
    if backhaul["unlinked"]:
        note = f"no path for {counted(backhaul['unlinked'], 'site')}"
    elif backhaul["most_hops"] is None:
        note = "all sites form one mesh"
    else:
        note = f"at most {counted(backhaul['most_hops'], 'hop')} to the fibre"
    return [Card("Relays", f"{backhaul['relays']:,}", note)]


def _counted_level(level: Summary) -> str:
    count = counted(level["k"], level_noun(level))
    return count if level["supply"] else f"{count} ({level_name(level['level'], level['name'])})"


def cards(solution: Solution, facilities: ShownFacilities, summary: Summary) -> list[Card]:
    k, unit, status = summary["k"], summary["unit"], facilities.texts("status")[: summary["k"]]
    closed = sum(each["level"] == 1 for each in summary["closed"])
    changes = f"{status.count('kept'):,} kept, {status.count('new'):,} new, {closed:,} closed" if any(status) else ""
    found = [
        Card("Hubs" if summary["flows"] else "Facilities", f"{k:,}", changes),
        *_relays(summary),
        *_value(summary),
        *_saving(summary),
    ]
    if summary["covered_share"] is not None:
        limit = f"of the demand, at {figure(solution.problem.levels[0].limit or 0, 7)} {unit} or less"
        found.append(Card("Within the limit", percent(summary["covered_share"], 3, up=False), limit))
    if summary["mean_cost"] is not None:
        average = figure(summary["mean_cost"], 3)
        highest = facilities.numbers("max_cost")[:k]
        if (first := solution.tiers[0]).plant is not None:
            highest = np.append(highest, first.cost[first.facility >= k])
        title = "Mean cost to a hub" if summary["flows"] else "Mean cost"
        most = f"the highest is {figure(np.nanmax(highest), 3)} {unit}" * (summary["objective"] != "worst")
        whose = " of the covered" if summary["objective"] == "coverage" else ""
        found.append(Card(title + whose, f"{average} {unit}", most))
    if "utilisation" in facilities:
        load, capacity = facilities.numbers("load")[:k], facilities.numbers("capacity")[:k]
        if room := np.nansum(capacity):
            used, peaks = load[~np.isnan(capacity)].sum(), ", each at its peak" if summary["periods"] else ""
            amounts = Units.of(summary).loaded(f"{brief(used)} of {brief(room)}")
            found.append(Card("Capacity used", f"{figure(100 * used / room, 3)}%", f"{amounts}{peaks}"))
    return found


def _value(summary: Summary) -> list[Card]:
    units = Units.of(summary)
    is_total = summary["objective"] == "total"
    if is_total and units.total_is_meaningless:
        return []
    when = units.when.strip() if summary["objective"] != "worst" else ""
    notes = [f"in {value_unit(summary)}"]
    if is_total and units.is_money and (units.currency or summary["fixed_cost"] or has_further_terms(summary)):
        # Further terms would not fit on a card, and have a section of their own.
        parts = "" if has_further_terms(summary) else cost_parts(summary, lambda cost: units.money(cost, brief))
        notes = [units.each.strip(), parts]
    return [Card(value_title(summary), _amount(summary, summary["value"]), ", ".join(filter(None, [*notes, when])))]


def _amount(summary: Summary, value: float | None) -> str:
    """A value of the objective, with any currency."""
    is_total = summary["objective"] == "total" and value is not None
    return Units.of(summary).money(value or 0, brief) if is_total else brief(value)


def _saving(summary: Summary) -> list[Card]:
    baseline = summary["baseline"]
    if summary["objective"] == "total" and Units.of(summary).total_is_meaningless:
        return []
    for key, against in ("today", "today"), ("reassigned", "today's facilities at their best"):
        if baseline and (saving := baseline["savings"][key]) is not None:
            words = ("Gain", "Loss") if summary["objective"] == "coverage" else ("Saving", "Extra cost")
            share = f"{figure(100 * abs(saving) / baseline[key], 3)}% " if baseline[key] else ""
            return [Card(words[saving < 0], _amount(summary, abs(saving)), f"{share}against {against}")]
    return []


def warnings(summary: Summary) -> list[str]:
    unserved = f"Unserved: {figure(summary['unserved'], 3)} of {counted(summary['rows'], 'row')}, listed below."
    lines = [f"{unserved} No cost is counted for them."] if summary["unserved"] else []
    return [*lines, *summary["remarks"][: summary["interrupted"]], *summary["notices"]]


def findings(solution: Solution, summary: Summary) -> PageSection:
    total, proof = total_line(summary), proof_line(solution, summary)
    lines = [total, *(legs_lines(summary) if summary["flows"] else []), proof]
    if summary["objective"] != "total":
        value = f"{value_title(summary)}: {figure(summary['value'] or 0)} {value_unit(summary)}."
        lines = [value, proof, *[total] * (summary["fixed_cost"] > 0 or has_further_terms(summary))]
    level = solution.problem.levels[0]
    notes = [summary["k_reason"] * (level.k_min != level.k_max and len(summary["curve"]) < 2)]
    notes += [plants_line(solution), summary["cost_description"], *summary["remarks"][summary["interrupted"] :]]
    return PageSection(
        "findings", "How to read the figures", "\n".join([" ".join(lines), *filter(None, notes)]), wide=True
    )
