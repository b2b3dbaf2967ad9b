"""What a plan is worth, and how close it is to the best, in words."""

import numpy as np

from facilityclust.runtime.arrays import Bools
from facilityclust.study.plan import Plan
from facilityclust.write.closures import closures
from facilityclust.write.figures import capacities
from facilityclust.write.lines import by_line, carriers, period_of_lines, rows_in
from facilityclust.write.promises import promise_lines
from facilityclust.write.sentences import (
    backhaul_line,
    carried_line,
    legs_lines,
    plants_line,
    proof_line,
    total_line,
    who_serves,
)
from facilityclust.write.units import Units
from facilityclust.write.words import counted, figure, percent, weight_name


def headlines(plan: Plan) -> list[str]:
    solution, summary, unit = plan.solution, plan.summary, plan.unit
    tier, level, column = solution.tiers[0], solution.problem.levels[0], weight_name(summary["scenario"])
    served = carriers(solution) >= 0
    weight = by_line(tier, solution.problem.demand.places.weight)[served]
    demand = solution.problem.demand
    usual = " in the mean period" if demand.periods else ""
    units = Units.of(summary)
    weighing = f" with a weight of {units.weighed(figure(weight.sum() / demand.period_count))}{usual}" if column else ""
    rows = counted(rows_in(solution, served), "row")
    rows += f" over {counted(len(demand.periods), 'period')}" if demand.periods else ""
    lines = [f"{who_serves(summary)} {rows}{weighing}.", *_loads(plan, served)]
    lines = [carried_line(summary)] if solution.traffic else lines
    lines += [plants_line(solution), backhaul_line(summary)]
    if level.existing:
        new = plan.k - int(((tier.site >= 0) & (tier.site < level.existing)).sum())
        closed = sum(each["level"] == 1 for each in summary["closed"])
        converted = ""
        if relaying := sum(int(each.relays.sum()) for each in closures(solution)):
            converted = f", of which {relaying:,} only to go on as {'a relay' if relaying == 1 else 'relays'}"
        lines.append(f"Existing: {level.existing - closed:,} kept, {closed:,} closed{converted}. New: {new:,}.")
    total = total_line(summary)
    if solution.objective == "total":
        lines += [total, proof_line(solution, summary)]
    elif solution.objective == "worst":
        lines += [f"Highest cost: {figure(plan.value, 7)} {unit}.", proof_line(solution, summary), total]
    else:
        counting = units.weight or ("in weight" if demand.periods else "rows")
        lines += [f"Covered{usual}: {figure(plan.value, 7)} {counting}.", proof_line(solution, summary), total]
    if level.limit is not None:
        beyond = rows_in(solution, tier.cost > level.limit)
        share = percent(summary["covered_share"], 4, up=False)
        outside = f"; {counted(beyond, 'row is', 'rows are')} beyond it" if beyond else ""
        placed = " that has a position" if demand.unplaced else ""
        within = "served within" if level.loaded else "within"
        lines.append(
            f"{share} of the weight{placed} is {within} the limit of {figure(level.limit, 7)} {unit}{outside}."
        )
    lines += promise_lines(summary)
    if solution.traffic:
        lines += legs_lines(summary)
    elif weight.sum() > 0:
        mean = figure(summary["mean_cost"])
        highest = figure(tier.cost[served][weight > 0].max())
        means = f"The {'weighted ' if column else ''}mean is {mean} {unit}, and the highest {highest} {unit}."
        lines.append(f"The highest is {highest} {unit}." if units.total_is_meaningless else means)
    lines += [tier.description] if tier.description else []
    return [*filter(None, lines), f"Method: {tier.method}, in {summary['seconds']:.1f} s."]


def _loads(plan: Plan, served: Bools) -> list[str]:
    """How full the facilities are, and how many rows they share."""
    tier = plan.solution.tiers[0]
    room = capacities(plan.solution)
    lines = []
    if room is not None and room[: tier.k].sum() > 0:
        demand = plan.solution.problem.demand
        counted_load = by_line(tier, demand.load) * (served & (tier.facility < tier.k))
        loads = np.bincount(period_of_lines(plan.solution), counted_load)
        load = loads.max()
        room = room[: tier.k]
        if tier.open_in is not None:
            room = room[tier.open_in[: tier.k, loads.argmax()]]
        whose = "busiest period's " if demand.periods else ""
        full = figure(100 * load / (room.sum() or np.nan), 3)
        used, offered = (Units.of(plan.summary).loaded(figure(amount, 7)) for amount in (load, room.sum()))
        lines.append(f"The {whose}load of {used} fills {full}% of their capacity of {offered}.")
    if tier.row is not None and (shared := int((np.bincount(tier.row[served]) > 1).sum())):
        lines.append(f"{counted(shared, 'row is', 'rows are')} split between facilities.")
    return lines
