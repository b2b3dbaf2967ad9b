"""A plan's summary in plain words, for a workbook's first sheet and a picture's caption."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from facilityclust.model.solution import Solution
from facilityclust.write.promises import promise_lines
from facilityclust.write.sentences import (
    backhaul_line,
    carried_line,
    discount_line,
    legs_lines,
    plants_line,
    proof_line,
    total_line,
)
from facilityclust.write.terms import TERMS, baseline_notes, has_further_terms
from facilityclust.write.units import Units
from facilityclust.write.words import counted, figure, level_noun, percent

Figure = tuple[str, float, str]
"""What it is, its value and its unit. A share has the unit "%"."""

_BASELINES = {"today": "Today", "reassigned": "Today's facilities, demand reassigned"}


def figures(summary: Mapping[str, Any]) -> list[Figure]:
    """Those that this plan has, as numbers that a spreadsheet can work with."""
    (label, unit), baseline = _value_words(summary), summary["baseline"]
    found = [("Hubs" if summary["flows"] else "Facilities", summary["k"], "")]
    found += [_count_of(level) for level in summary["levels"][1:]]
    found += [("Relays", summary["backhaul"]["relays"], "")] if summary["backhaul"] else []
    found += [("Rows of demand", summary["rows"], ""), ("Unserved rows", summary["unserved"], "")]
    units = Units.of(summary)
    if summary["objective"] == "total" and units.total_is_meaningless:
        found += [("Mean cost", summary["mean_cost"], units.cost)]
    found += [(label, summary["value"], unit)]
    if has_further_terms(summary):
        found += [(f"    {TERMS[term]}", cost, units.total_unit) for term, cost in summary["costs"].items()]
    else:
        found += [("Fixed costs", summary["fixed_cost"] or None, units.total_unit)]
    found += [(f"Weight {_within(summary)}", summary["covered_share"], "%")] if _within(summary) else []
    found += [("No plan can do better than", summary["bound"], unit)]
    for name, words in _BASELINES.items() if baseline else ():
        found += [(words, baseline[name], unit), ("    The plan is better by", baseline["savings"][name], unit)]
    return [each for each in found if each[1] is not None]


def _count_of(level: Mapping[str, Any]) -> Figure:
    if level["supply"]:
        return "Plants", level["k"], ""
    return f"Hubs at level {level['level']}", level["k"], level["name"] or ""


def sentences(solution: Solution, summary: Mapping[str, Any]) -> list[str]:
    """What a reader of the figures should know."""
    lines = [f"Unserved: {counted(rows, 'row')}: {reason}." for reason, rows in summary["unserved_reasons"].items()]
    lines += [carried_line(summary), *legs_lines(summary)] if summary["flows"] else []
    lines += [total_line(summary), discount_line(summary), plants_line(solution), backhaul_line(summary)]
    lines += [summary["cost_description"], proof_line(solution, summary), summary["k_reason"]]
    lines += promise_lines(summary)
    lines += [*summary["remarks"], *summary["notices"], *baseline_notes(summary)]
    return [line for line in dict.fromkeys(lines) if line]


def caption(summary: Mapping[str, Any]) -> str:
    """The main figures on one line."""
    label, unit = _value_words(summary)
    above = Counter[str]()
    for level in summary["levels"][1:]:
        above[level_noun(level)] += level["k"]
    parts = [counted(summary["k"], "hub") if summary["flows"] else counted(summary["k"], "facility", "facilities")]
    parts += [counted(count, noun) for noun, count in above.items()]
    if summary["backhaul"] and summary["backhaul"]["relays"]:
        parts.append(counted(summary["backhaul"]["relays"], "relay"))
    if _within(summary):
        parts.append(f"{percent(summary['covered_share'], 3, up=False)} of the demand {_within(summary)}")
    units = Units.of(summary)
    if summary["objective"] == "worst":
        parts.append(f"{label.lower()} {figure(summary['value'])} {unit}")
    elif summary["objective"] == "total" and units.total_is_meaningless:
        parts.append(f"mean cost {figure(summary['mean_cost'] or 0)} {units.cost}")
    elif summary["objective"] == "total":
        parts.append(f"{label.lower()} {units.total(summary['value'], figure)}")
    parts += [f"{counted(summary['unserved'], 'row')} unserved"] if summary["unserved"] else []
    return " · ".join(parts)


def _within(summary: Mapping[str, Any]) -> str:
    limit = summary["scenario"]["facilities"].get("limit")
    return "" if limit is None else f"within {figure(limit, 7)} {summary['unit']}"


def _value_words(summary: Mapping[str, Any]) -> tuple[str, str]:
    """What the objective's value is, and its unit."""
    units = Units.of(summary)
    when = units.when
    if summary["objective"] == "worst":
        return "Highest cost", units.cost
    if summary["objective"] == "coverage":
        return f"Covered{when}", units.weight or ("in weight" if when else "rows")
    if units.mixed:
        return f"Total cost of all levels{when}", units.total_unit if units.is_money else ""
    label = "The sum that the search lowers" if units.total_is_meaningless else "Total cost"
    return f"{label}{when}", units.total_unit
