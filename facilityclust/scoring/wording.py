"""The sentences for a violation and for a cure. Nothing reads them back: code goes by the data."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from facilityclust.model.listing import first_of, some_of
from facilityclust.model.problem import Level, section_at
from facilityclust.model.promise import Promise
from facilityclust.model.violation import Easing, Violation

DIGITS = 4
"""Of a value that a message offers: few enough to type."""


def rounded(value: float, *, up: bool) -> float:
    """On the side where the value still works."""
    return float(Context(DIGITS, ROUND_CEILING if up else ROUND_FLOOR).create_decimal(repr(float(value))))


def offered(value: float, *, up: bool) -> str:
    """A rounded value, as a scenario takes it."""
    return f"{rounded(value, up=up):.12g}"


def _reached(share: float) -> str:
    """As a percentage. It is rounded first, since in floating point 100 × 0.58 falls short of 58."""
    return f"{100 * rounded(share, up=False):.{DIGITS}g}%"


def setting(change: Easing) -> str:
    value = str(int(change.value)) if change.key in ("k", "max_closures") else offered(change.value, up=change.raised)
    if "." in change.key:
        return f"{change.key} = {value}"
    section = section_at(change.level, change.supply)
    if change.in_column:
        return f"the {change.key} of each {'plant' if change.supply else f'site of {section}'} to {value}"
    return f"{section}.{change.key} = {value}"


def goal(level: Level) -> str:
    """What the limit and the promises ask for, as the end of "they can …"."""
    goals = []
    if level.limit is not None:
        rows = "every row" if level.share_needed == 1 else f"{100 * level.share_needed:.6g}% of the weight"
        goals.append(f"bring {rows} within the limit of {level.limit:g}")
    if level.promises:
        goals.append("keep the promise" if len(level.promises) == 1 else "keep the promises")
    return " and ".join(goals)


def described(violation: Violation, subject: str = "This plan") -> str:
    """One sentence, or two."""
    places = violation.places
    shown = np.arange(len(places))
    if (places.product is not None or places.period is not None) and places.records and places.records.ids:
        shown = np.sort(np.unique(places.ids, return_index=True)[1])
    names = some_of(places, shown)
    section = violation.section
    asked = violation.asked
    found = violation.found
    when = f" in the period '{violation.period}'" if violation.period else ""
    if isinstance(violation.source, Promise):
        shares = f"{_reached(found)} of the weight{when}, and not {100 * asked:.6g}%"
        return f"{subject} keeps {violation.source.label} for {shares}. It misses {names}."
    if violation.source:
        lacking = [name for name in violation.lacking if name]
        where = [f" at {names}"] if len(places) else []
        if violation.lacking:
            where.append(f" by leaving out {first_of(lacking, len(lacking)) or 'too many sites'}")
        return f"{subject} breaks {violation.source.label}{', and'.join(where)}."
    if violation.product and not asked:
        return f"{subject} sends '{violation.product}' through {names}, where {violation.rule} is 0."
    if violation.product:
        excess = f"by up to {found - asked:,.7g}{when}"
        return f"The load of '{violation.product}' is over {violation.rule} at {names}, {excess}."
    match violation.rule:
        case "capacity":
            return f"The load is over {section}.capacity at {names}, by up to {found - asked:,.7g}{when}."
        case "horizon":
            return f"{subject} uses {names}{when}, while not open."
        case "min_load":
            return f"{subject} breaks {section}.min_load = {asked:,.7g} at {names}: the lowest load is {found:,.7g}."
        case "served":
            return f"A load of {found:,.7g} finds no room: {names}."
        case "link":
            return f"No {'plant' if violation.supply else f'hub of {section}'} can be reached from {names}."
        case "mesh":
            return f"{subject} has no hops that link {names} to the other sites."
        case "backhaul" if found < np.inf:
            return f"{subject} breaks backhaul.max_hops = {asked:g} at {names}, with up to {found:g} hops."
        case "backhaul":
            return f"{subject} has no path to the fibre from {names}."
        case "limit":
            count = f"{len(places):,} of {violation.among:,} {'facilities below' if violation.level else 'rows'}"
            cure = f"A limit of {offered(found, up=True)} would hold." if found < np.inf else "Some are unserved."
            return f"{subject} breaks {section}.limit = {asked:g} for {count}: {names}. {cure}"
        case "target":
            within = _reached(found)
            return f"{subject} misses {section}.target = {asked:g}: {within} of the weight is within the limit{when}."
    return f"{subject} has {found:,.7g} where {violation.key} allows {asked:,.7g}{when}."
