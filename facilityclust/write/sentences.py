"""What both the terminal and the report say of a plan."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from facilityclust.model.solution import Solution
from facilityclust.model.trial import Trial
from facilityclust.write.figures import OPTIMAL
from facilityclust.write.lines import serves_nobody, without_facility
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
    when = " in the mean period" if summary["periods"] else ""
    fixed = summary["fixed_cost"]
    serving = summary["serving_cost"]
    rate = summary["scenario"].get("facilities", {}).get("rate")
    priced = ""
    if rate is not None and not units.mixed:
        priced = f", at {units.money(rate, partial(figure, digits=7))} per {units.weighted}"
    parts = f": {units.money(fixed)} fixed and {units.money(serving)} for serving" if fixed else ""
    return f"Total cost{whose}{when}: {units.total(fixed + serving)}{priced}{parts}."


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
