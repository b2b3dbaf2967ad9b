"""`facilityclust check`."""

from typing import TYPE_CHECKING, Any

from facilityclust.cli.request import Request, takes_request
from facilityclust.cli.text import counted, figure, say

if TYPE_CHECKING:
    from facilityclust.job import Job
    from facilityclust.model.problem import Demand, Level


@takes_request
def check(request: Request) -> None:
    """Say what was read and what is wrong, without searching or writing."""
    with request.session():
        job = request.read()
        job.check()
    facts = _facts(job)
    request.answer(facts, lambda: _show(job, facts))


def _facts(job: "Job") -> dict[str, Any]:
    import numpy as np

    demand, level = job.problem.demand, job.problem.levels[0]
    places = demand.places
    located = int(np.count_nonzero(~np.isnan(places.x)))
    return {
        "rows": len(places),
        "unserved": sum(map(len, demand.unplaced.values())),
        "weight": float(places.weight.sum()),
        "located": located,
        "crs": demand.crs if located else None,
        "extent": [float(end(at)) for end in (np.nanmin, np.nanmax) for at in (places.x, places.y)]
        if located
        else None,
        "k": level.k_min if level.k_min == level.k_max else None,
        "k_min": level.k_min,
        "k_max": level.k_max,
        "sites": None if level.anywhere or level.sites is None else len(level.sites),
        "existing": level.existing,
        "unit": job.stages[0].model.unit_on(places.earth),
        "scenario": job.resolved(),
    }


def _show(job: "Job", facts: dict[str, Any]) -> None:
    from facilityclust.cli.report import unserved_lines

    demand, scenario = job.problem.demand, facts["scenario"]
    records, column = demand.places.records, scenario["demand"].get("weight")
    assert records is not None
    level, rules = job.problem.levels[0], scenario["facilities"]
    where = "anywhere" if facts["sites"] is None else f"among {counted(facts['sites'], 'site')}"
    cost, seconds = dict(scenario["cost"]), job.problem.time_limit
    search = f"up to {seconds:g} s" if seconds else f"effort {job.problem.effort:g}"
    say(
        *unserved_lines(demand.places, demand.unplaced),
        f"Demand:     {counted(facts['rows'], 'row')} from {records.source}",
        f"Columns:    {', '.join(records.columns)}",
        f"Positions:  {_positions(demand, facts)}",
        f"Weight:     {column or '1 for each row'}, {figure(facts['weight'], 7)} in all",
        f"Facilities: {_how_many(level)}, {where}",
        *_rules(level, rules, facts["unit"]),
        f"Cost:       {_with_options(cost.pop('model'), cost)}, in {facts['unit']}",
        f"Method:     {_with_options(rules['method'], rules['options'])}",
        f"Search:     {search}",
        "The scenario is ready to run.",
    )


def _positions(demand: "Demand", facts: dict[str, Any]) -> str:
    if not facts["located"]:
        return "none; the cost needs none"
    west, south, east, north = (f"{edge:.7g}" for edge in facts["extent"])
    x, y = ("longitude", "latitude") if demand.places.earth else ("x", "y")
    lacking = facts["rows"] - facts["located"] - facts["unserved"]
    unmapped = f"; none for {counted(lacking, 'row')}, served all the same" if lacking else ""
    return f"{demand.crs}; {x} {west} to {east}, {y} {south} to {north}{unmapped}"


def _rules(level: "Level", keys: dict[str, Any], unit: str) -> list[str]:
    """A line for the objective, and for each rule that is set."""
    aims = {"total": "the lowest total cost", "worst": "the lowest worst cost", "coverage": "the most weight covered"}
    lines = [f"Objective:  {aims[level.objective]}"]
    if level.limit is not None:
        needed = f", for {figure(100 * level.share_needed, 7)}% of the weight" if level.share_needed else ""
        lines.append(f"Limit:      {figure(level.limit, 7)} {unit}{needed}")
    if level.priced:
        costs = [] if level.site_costs is None else [level.site_costs.min(), level.site_costs.max()]
        costs += [level.fixed_cost] if level.anywhere or not costs else []
        span = " to ".join(dict.fromkeys(figure(end(costs), 7) for end in (min, max)))
        lines.append(f"Fixed cost: {span} for each facility")
    if keys["rate"]:
        lines.append(f"Rate:       {figure(level.rate, 7)} per weight × {unit}")
    if level.existing:
        closing = f"up to {level.max_closures:,}" if level.max_closures else "none"
        lines.append(f"Existing:   {level.existing:,}, of which {closing} may close")
    if within := keys.get("within"):
        lines.append(f"Land:       inside {within if isinstance(within, str) else within['file']}")
    return lines


def _how_many(level: "Level") -> str:
    least, most = level.k_min, level.k_max
    if most is None:
        rule = "as many as the data shows" if level.limit is None else "the fewest that meet the limit"
        return ("as many as cost least" if level.priced else rule) + (f", at least {least:,}" if least > 1 else "")
    return f"{most:,}" if least == most else f"the best number from {least:,} to {most:,}"


def _with_options(name: str, options: dict[str, Any]) -> str:
    listed = ", ".join(f"{key} = {value}" for key, value in options.items() if value is not None)
    return f"{name} ({listed})" if listed else name
