"""`facilityclust check`."""

from typing import TYPE_CHECKING, Any

from facilityclust.cli.request import Request, takes_request
from facilityclust.cli.text import counted, figure, say

if TYPE_CHECKING:
    from facilityclust.job import Job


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
    return {
        "rows": len(places),
        "unserved": sum(map(len, demand.unplaced.values())),
        "weight": float(places.weight.sum()),
        "crs": demand.crs,
        "extent": [float(end(axis)) for end in (np.nanmin, np.nanmax) for axis in (places.x, places.y)],
        "k": level.k_min if level.k_min == level.k_max else None,
        "k_min": level.k_min,
        "k_max": level.k_max,
        "sites": None if level.sites is None else len(level.sites),
        "unit": job.stages[0].model.unit_on(places.earth),
        "scenario": job.resolved(),
    }


def _show(job: "Job", facts: dict[str, Any]) -> None:
    from facilityclust.cli.report import unserved_lines

    demand, scenario = job.problem.demand, facts["scenario"]
    records, column = demand.places.records, scenario["demand"].get("weight")
    assert records is not None
    west, south, east, north = (f"{edge:.7g}" for edge in facts["extent"])
    x, y = ("longitude", "latitude") if demand.places.earth else ("x", "y")
    where = "anywhere" if facts["sites"] is None else f"among {counted(facts['sites'], 'site')}"
    cost = dict(scenario["cost"])
    say(
        *unserved_lines(demand.places, demand.unplaced),
        f"Demand:     {counted(facts['rows'], 'row')} from {records.source}",
        f"Columns:    {', '.join(records.columns)}",
        f"Positions:  {demand.crs}; {x} {west} to {east}, {y} {south} to {north}",
        f"Weight:     {column or '1 for each row'}, {figure(facts['weight'], 7)} in all",
        f"Facilities: {_how_many(facts['k_min'], facts['k_max'])}, {where}",
        f"Cost:       {_with_options(cost.pop('model'), cost)}, in {facts['unit']}",
        f"Method:     {_with_options(scenario['facilities']['method'], scenario['facilities']['options'])}",
        "The scenario is ready to run.",
    )


def _how_many(least: int, most: int | None) -> str:
    if most is None:
        return "as many as the data shows" + (f", at least {least:,}" if least > 1 else "")
    return f"{most:,}" if least == most else f"the best number from {least:,} to {most:,}"


def _with_options(name: str, options: dict[str, Any]) -> str:
    listed = ", ".join(f"{key} = {value}" for key, value in options.items() if value is not None)
    return f"{name} ({listed})" if listed else name
