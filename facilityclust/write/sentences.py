"""What both the terminal and the report say of a plan."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from facilityclust.model.solution import Solution
from facilityclust.model.trial import Trial
from facilityclust.write.figures import OPTIMAL
from facilityclust.write.ledger import loads_of
from facilityclust.write.lines import serves_nobody, without_facility
from facilityclust.write.terms import has_further_terms
from facilityclust.write.units import Units
from facilityclust.write.words import counted, figure, percent


def value_name(summary: Mapping[str, Any]) -> str:
    """What the objective's value is, for the head of a column."""
    units = Units.of(summary)
    if summary["objective"] != "total":
        return f"highest {units.cost}" if summary["objective"] == "worst" else "covered weight"
    if units.is_money and units.currency:
        return f"total {units.total_unit}"
    if units.mixed:
        return "total of all levels"
    return "total money" if units.is_money else f"total {units.cost}"


def total_line(summary: Mapping[str, Any]) -> str:
    """The total and its parts; or, for decibels, the mean."""
    units = Units.of(summary)
    whose = " of the covered rows" if summary["objective"] == "coverage" else ""
    if len(summary["levels"]) > 1:
        whose += " of all levels" if units.mixed and not units.total_is_meaningless else " at the first level"
    if units.total_is_meaningless:
        return "" if summary["mean_cost"] is None else f"Mean cost{whose}: {figure(summary['mean_cost'])} {units.cost}."
    rate = summary["scenario"].get("facilities", {}).get("rate")
    priced = ""
    if rate is not None and not units.mixed:
        priced = f", at {units.money(rate, partial(figure, digits=7))} per {units.weighted}"
    parts = cost_parts(summary, units.money)
    total = units.total(sum(cost or 0 for cost in summary["costs"].values()))
    return f"Total cost{whose}{units.when}: {total}{priced}{': ' if parts else ''}{parts}."


def cost_parts(summary: Mapping[str, Any], money: Callable[[float], str]) -> str:
    """Such as "$20 fixed and $19 for serving"; empty if there is only the cost of the legs."""
    if has_further_terms(summary):
        *first, last = (f"{money(cost or 0)} {term}" for term, cost in summary["costs"].items())
        return f"{', '.join(first)} and {last}"
    if summary["fixed_cost"]:
        return f"{money(summary['fixed_cost'])} fixed and {money(summary['serving_cost'])} for serving"
    return ""


def discount_line(summary: Mapping[str, Any]) -> str:
    """How the periods of a horizon add up; empty if nothing is discounted."""
    units = Units.of(summary)
    if not units.discount:
        return ""
    first = summary["periods"][0]["name"]
    return f"Each period after {first} is discounted by a further {figure(100 * units.discount)}%."


def proof_line(solution: Solution, summary: Mapping[str, Any]) -> str:
    gap, level = summary["gap"], solution.problem.levels[0]
    if serves_nobody(solution):
        return "This plan serves nobody, so its figures mean nothing. Check the sites, the cost and any limit."
    if gap is None:
        return f"Nothing is proved about how close this is to the best, since {_unproved(solution)}."
    among = f" among {solution.bound_holds_for}" if solution.bound_holds_for else ""
    if gap < OPTIMAL:
        return f"This is proved optimal{among}."
    side = "below" if level.objective == "coverage" else "above"
    return f"This is at most {percent(gap, 2, up=True)} {side} the best possible{among}."


def _unproved(solution: Solution) -> str:
    level = solution.problem.levels[0]
    if solution.tiers[0].method == "given":
        return "the facilities were given"
    if solution.stretches is not None:
        return "the rows were streamed"
    if level.stands_anywhere:
        return "facilities may stand anywhere; set facilities.sites for a bound"
    if not level.refine:
        return "facilities.refine is off"
    if solution.interrupted:
        return "the search was interrupted"
    if solution.bound is not None:
        return "the only bound found is 0; more effort may raise it"
    if solution.traffic:
        return "some flows have no route" if solution.traffic.unrouted else "a bound needs more effort or fewer sites"
    if len(solution.tiers) > 1:
        return "no bound was found for these levels together"
    if level.costs_decide_k and level.objective != "total":
        return "fixed costs decided k; give k for a bound"
    if level.share_needed and without_facility(solution).keys() - solution.problem.demand.unplaced.keys():
        return "some rows are out of reach, and no bound was found among the plans that serve as much"
    return "the search ran on a summary of this large input; fewer rows or sites would give a bound"


def who_serves(summary: Mapping[str, Any]) -> str:
    """The subject and verb of a sentence on the rows that are served."""
    if (summary["scenario"].get("supply") or {}).get("direct"):
        return f"{counted(summary['k'], 'facility', 'facilities')} and the plants serve"
    return counted(summary["k"], "facility serves", "facilities serve")


def plants_line(solution: Solution) -> str:
    """The share of the load that goes by direct lanes; empty if there are none."""
    first = solution.tiers[0]
    if first.plant is None:
        return ""
    loads = loads_of(solution, 0)
    share = loads[..., first.k :].sum() / (loads.sum() or 1)
    return f"The plants deliver {figure(100 * share, 3)}% of the load directly."


def backhaul_line(summary: Mapping[str, Any]) -> str:
    """Empty without a backhaul."""
    backhaul = summary["backhaul"]
    if backhaul is None:
        return ""
    relays = counted(backhaul["relays"], "relay") if backhaul["relays"] else "no relay"
    said = f"The backhaul has {relays} and {counted(backhaul['hops'], 'hop')}"
    if backhaul["unlinked"]:
        said += f", and leaves {counted(backhaul['unlinked'], 'site')} without a path"
    elif backhaul["most_hops"] is not None:
        said += f", and no site is more than {counted(backhaul['most_hops'], 'hop')} from the fibre"
    if backhaul["highest_cost"] is None:
        return f"{said}."
    limit = "" if backhaul["limit"] is None else f", of {figure(backhaul['limit'], 7)} allowed"
    return f"{said}. The highest cost of a hop is {figure(backhaul['highest_cost'])} {backhaul['unit']}{limit}."


def carried_line(summary: Mapping[str, Any]) -> str:
    flows, allocation = summary["flows"], summary["scenario"]["flows"]["allocation"]
    volume, places = flows["volume"] - flows["unrouted_volume"], summary["rows"] - summary["unserved"]
    return (
        f"{counted(summary['k'], 'hub carries', 'hubs carry')} a volume of {figure(volume, 7)} between "
        f"{counted(places, 'place')}, under {allocation} allocation."
    )


def legs_lines(summary: Mapping[str, Any]) -> list[str]:
    flows, keys = summary["flows"], summary["scenario"]["flows"]
    factors = {"collection": "collect", "transfer": "transfer", "distribution": "distribute"}
    parts = ", ".join(f"{leg} {figure(flows[leg], 7)} (× {keys[key]:g})" for leg, key in factors.items())
    share = 100 * flows["trunk_volume"] / ((flows["volume"] - flows["unrouted_volume"]) or 1)
    return [f"By leg: {parts}.", f"{figure(share, 3)}% of the volume passes two hubs."]


def excess(trial: Trial, first: Trial) -> str:
    """By what share a trial's value differs from the first's, where the two can be compared."""
    if (trial.objective, trial.unit) != (first.objective, first.unit) or not 0 < (first.value or 0) < math.inf:
        return "-"
    return f"{(trial.value or 0) / (first.value or 1) - 1:+.2%}"
