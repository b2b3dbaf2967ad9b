"""What a plan is worth, and how close it is to the best, in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from facilityclust.arrays import Bools
from facilityclust.cli.text import counted, figure, percent, weight_name
from facilityclust.cli.traffic import carried_line, legs_lines
from facilityclust.plan import Plan
from facilityclust.write.figures import OPTIMAL, capacities
from facilityclust.write.lines import by_line, carriers, period_of_lines, rows_in


def value_name(scenario: Mapping[str, Any], unit: str) -> str:
    """What the objective's value is, for the head of a column."""
    rules = scenario["facilities"]
    total = "total money" if rules.get("rate") else f"total {unit}"
    return {"total": total, "worst": f"highest {unit}", "coverage": "covered weight"}[rules["objective"]]


def headlines(plan: Plan) -> list[str]:
    solution, summary, unit = plan.solution, plan.summary, plan.unit
    tier, level, column = solution.tiers[0], solution.problem.levels[0], weight_name(summary["scenario"])
    served = carriers(solution) >= 0
    weight, paid = by_line(tier, solution.problem.demand.places.weight)[served], tier.cost[served]
    demand = solution.problem.demand
    usual = " in the mean period" if demand.periods else ""
    weighing = f" with a weight of {figure(weight.sum() / demand.period_count)} ({column}){usual}" if column else ""
    rows = counted(rows_in(tier, served), "row")
    rows += f" over {counted(len(demand.periods), 'period')}" if demand.periods else ""
    lines = [f"{counted(plan.k, 'facility serves', 'facilities serve')} {rows}{weighing}.", *_loads(plan, served)]
    lines = [carried_line(summary)] if solution.traffic else lines
    if level.existing:
        kept = int(((tier.site >= 0) & (tier.site < level.existing)).sum())
        lines.append(f"Existing: {kept:,} kept, {level.existing - kept:,} closed. New: {plan.k - kept:,}.")
    total = _total(summary, f"{column} × {unit}" if column else unit, usual)
    if solution.objective == "total":
        lines += [total, _proof(plan)]
    elif solution.objective == "worst":
        lines += [f"Highest cost: {figure(plan.value, 7)} {unit}.", _proof(plan), total]
    else:
        counting = column or ("in weight" if demand.periods else "rows")
        lines += [f"Covered{usual}: {figure(plan.value, 7)} {counting}.", _proof(plan), total]
    if level.limit is not None:
        beyond = rows_in(tier, tier.cost > level.limit)
        share = percent(summary["covered_share"], 4, up=False)
        outside = f"; {counted(beyond, 'row is', 'rows are')} beyond it" if beyond else ""
        within = "served within" if level.loaded else "within"
        lines.append(f"{share} of the weight is {within} the limit of {figure(level.limit, 7)} {unit}{outside}.")
    if solution.traffic:
        lines += legs_lines(summary)
    elif weight.sum() > 0:
        mean, highest = figure(np.average(paid, weights=weight)), figure(paid[weight > 0].max())
        lines.append(f"The {'weighted ' if column else ''}mean is {mean} {unit}, and the highest {highest} {unit}.")
    lines += [tier.description] if tier.description else []
    return [*lines, f"Method: {tier.method}, in {summary['seconds']:.1f} s."]


def _loads(plan: Plan, served: Bools) -> list[str]:
    """How full the facilities are, and how many rows they share."""
    tier, room, lines = plan.solution.tiers[0], capacities(plan.solution), []
    if room is not None and room.sum() > 0:
        demand = plan.solution.problem.demand
        load = np.bincount(period_of_lines(plan.solution), by_line(tier, demand.load) * served).max()
        whose = "busiest period's " if demand.periods else ""
        full = figure(100 * load / room.sum(), 3)
        lines.append(
            f"The {whose}load of {figure(load, 7)} fills {full}% of their capacity of {figure(room.sum(), 7)}."
        )
    if tier.row is not None and (shared := int((np.bincount(tier.row[served]) > 1).sum())):
        lines.append(f"{counted(shared, 'row is', 'rows are')} split between facilities.")
    return lines


def _total(summary: Mapping[str, Any], unit: str, when: str) -> str:
    fixed, serving, rate = summary["fixed_cost"], summary["serving_cost"], summary["scenario"]["facilities"].get("rate")
    money = f"in money, at {figure(rate, 7)} per {unit}" if rate else unit
    parts = f": {figure(fixed, 7)} fixed and {figure(serving, 7)} for serving" if fixed else ""
    whose = " of the covered rows" if summary["objective"] == "coverage" else ""
    if len(summary["levels"]) > 1 and summary["objective"] == "total":
        return f"Total cost of all levels{when}: {figure(fixed + serving, 7)}{parts}."
    whose += " at the first level" if len(summary["levels"]) > 1 else ""
    return f"Total cost{whose}{when}: {figure(fixed + serving, 7)} {money}{parts}."


def _proof(plan: Plan) -> str:
    gap, level = plan.summary["gap"], plan.solution.problem.levels[0]
    if gap is None:
        return f"Nothing is proved about how close this is to the best, since {_unproved(plan)}."
    # Only with fixed costs does the bound span every k.
    among = "" if level.k_min == level.k_max or level.priced else f" with {counted(plan.k, 'facility', 'facilities')}"
    if gap < OPTIMAL:
        return f"This is proved optimal{among}."
    side = "below" if level.objective == "coverage" else "above"
    return f"This is at most {percent(gap, 2, up=True)} {side} the best possible{among}."


def _unproved(plan: Plan) -> str:
    solution, level = plan.solution, plan.solution.problem.levels[0]
    if level.anywhere:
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
    if level.priced and level.k_min != level.k_max and level.limit is not None and level.objective != "total":
        return "fixed costs decided k; give k for a bound"
    if len(solution.problem.demand.periods) > 1 and level.share_needed and level.k_min != level.k_max:
        return "the target in every period decided k"
    return "the search ran on a summary of this large input; fewer rows or sites would give a bound"
