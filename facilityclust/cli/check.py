"""`facilityclust check`."""

import math
from typing import TYPE_CHECKING, Any

from facilityclust.cli.backhaul import backhaul_rule_lines
from facilityclust.cli.chain import (
    cost_lines,
    horizon_lines,
    loads_to_serve,
    product_capacity_lines,
    product_facts,
    product_lines,
)
from facilityclust.cli.request import Request, takes_request
from facilityclust.cli.rules import rule_lines
from facilityclust.cli.text import say
from facilityclust.cli.traffic import flows_lines
from facilityclust.write.words import counted, figure, span, weight_name

if TYPE_CHECKING:
    from facilityclust.model.problem import Demand, Level
    from facilityclust.study.job import Job


@takes_request
def check(request: Request) -> None:
    """Say what was read and what is wrong, without searching or writing."""
    with request.session():
        job = request.read()
        notices = job.check()
    facts = _facts(job) | {"notices": notices}
    request.answer(facts, lambda: _show(job, facts))


def _facts(job: "Job") -> dict[str, Any]:
    import numpy as np

    from facilityclust.cli.inputs import input_facts
    from facilityclust.cost.checked import Cost

    demand = job.problem.demand
    level = _first_level(job)
    places = demand.places
    above = [
        {
            "name": hubs.name,
            "k_min": hubs.k_min,
            "k_max": hubs.k_max,
            "sites": _site_count(hubs),
            "existing": hubs.existing,
            "unit": Cost(stage.model, places.earth).unit,
        }
        for hubs, stage in zip(job.problem.levels[1:], job.stages[1:], strict=True)
    ]
    plants = above.pop() if job.problem.levels[-1].supply else None
    direct = len(job.problem.levels[0].direct_sites) > 0
    located = demand.rows_in(~np.isnan(places.x))
    return {
        "flows": job.problem.flows and len(job.problem.flows.volume),
        "rows": demand.rows,
        "streamed": job.survey is not None,
        "unserved": sum(map(demand.rows_in, demand.unplaced.values())),
        "weight": float(places.weight.sum()) / demand.period_count,
        "periods": list(demand.periods),
        "products": product_facts(demand),
        **_loads(demand, level),
        # What the facilities cannot hold, the plants may deliver.
        **({"room": None, "least_k": None} if direct else {}),
        **input_facts(job),
        "located": located,
        "crs": demand.crs if located else None,
        "extent": [float(end(at)) for end in (np.nanmin, np.nanmax) for at in (places.x, places.y)]
        if located
        else None,
        "k": level.k_min if level.k_min == level.k_max else None,
        "k_min": level.k_min,
        "k_max": level.k_max,
        "sites": _site_count(level),
        "existing": level.existing,
        "unit": Cost(job.stages[0].model, places.earth).unit,
        "cost_description": Cost(job.stages[0].model, places.earth).describe(),
        "hubs": above,
        "supply": plants and {"plants": plants["sites"], "direct": direct, "unit": plants["unit"]},
        "scenario": job.resolved(),
    }


def _first_level(job: "Job") -> "Level":
    """Without the plants among its sites."""
    from facilityclust.read.chain import without_direct_lanes

    return without_direct_lanes(job.problem.levels[0])


def _site_count(level: "Level") -> int | None:
    if level.stands_anywhere or level.sites is None:
        return None
    return len(set(level.sites.ids)) if level.sizes else len(level.sites)


def _loads(demand: "Demand", level: "Level") -> dict[str, Any]:
    """The busiest period's load, the most room that k allows (None for no end), and the least k with room for it."""
    import numpy as np

    loads = loads_to_serve(demand)
    period = demand.places.period
    load = float(loads.sum() if period is None else np.bincount(period, loads).max())
    if level.sizes and level.sites:
        # A site opens in one size.
        roomiest_first = np.argsort(-level.capacities(np.arange(len(level.sites))), kind="stable")
        level = level.on_sites(
            np.sort(roomiest_first[np.unique(level.sites.ids[roomiest_first], return_index=True)[1]])
        )
    room = math.inf if level.sites_move and level.k_max is None else level.most_room()
    return {"load": load, "room": room if math.isfinite(room) else None, "least_k": level.fewest_to_hold(load)}


def _show(job: "Job", facts: dict[str, Any]) -> None:
    from facilityclust.cli.inputs import other_inputs_lines, reading_lines
    from facilityclust.cli.report import notices_lines, unserved_lines

    demand = job.problem.demand
    scenario = facts["scenario"]
    records = demand.places.records
    column = weight_name(scenario)
    assert records is not None
    column = "the volume sent and received" if job.problem.flows else column
    loading = scenario["demand"].get("load") or ("the weight" if job.problem.levels[0].loaded else None)
    listed = {key: ", ".join(names) for key, names in job.file.scenario.demand.listed().items()}
    column = listed.get("weight", column)
    loading = listed.get("load", loading)
    level = _first_level(job)
    rules = scenario["facilities"]
    cost = dict(scenario["cost"])
    seconds = job.problem.time_limit
    search = f"up to {seconds:g} s" if seconds else f"effort {job.problem.effort:g}"
    each = "id in a period" if scenario["demand"]["period_length"] and records.ids is not None else "row"
    summed, peak = ("in the mean period", " in the busiest period") if demand.periods else ("in all", "")
    say(
        *unserved_lines(demand),
        f"Demand:     {counted(facts['rows'], 'row')} from {records.source}{', streamed' * facts['streamed']}",
        *reading_lines(facts),
        f"Positions:  {_positions(demand, facts)}",
        *_periods(demand.periods, scenario["demand"]),
        *horizon_lines(scenario["horizon"], len(demand.periods)),
        f"Weight:     {column or '1 for each ' + each}, {figure(facts['weight'], 7)} {summed}",
        *([f"Load:       {loading}, {figure(facts['load'], 7)} to serve{peak}"] if loading else []),
        *product_lines(facts["products"], peak),
        *flows_lines(job.problem.flows, scenario["flows"]),
        f"Facilities: {_how_many(level)}, {_where(level)}",
        *_rules(level, rules, facts["unit"]),
        *_capacity(level, facts),
        *product_capacity_lines(level, demand.places.products),
        f"Cost:       {_with_options(cost.pop('model'), cost)}, in {facts['unit']}",
        *([f"            {facts['cost_description']}"] if facts["cost_description"] else []),
        f"Method:     {_with_options(rules['method'], rules['options'])}",
        *(line for index in range(len(facts["hubs"])) for line in _hubs(job, facts, index)),
        *_plants(job, facts),
        *_backhaul(level, scenario["backhaul"]),
        f"Search:     {search}",
        *other_inputs_lines(facts),
        "The scenario is ready to run.",
        *notices_lines(facts["notices"]),
    )


def _backhaul(level: "Level", keys: dict[str, Any] | None) -> list[str]:
    if keys is None:
        return []
    cost = dict(keys["cost"])
    return backhaul_rule_lines(level, keys, _with_options(cost.pop("model"), cost))


def _where(level: "Level") -> str:
    if level.below:
        return "on facilities of the level below"
    return "anywhere" if (count := _site_count(level)) is None else f"among {counted(count, 'site')}"


def _hubs(job: "Job", facts: dict[str, Any], index: int) -> list[str]:
    level = job.problem.levels[index + 1]
    keys = facts["scenario"]["hubs"][index]
    unit = facts["hubs"][index]["unit"]
    cost = dict(keys["cost"])
    offered = level.offered_capacities
    details = [
        *([] if level.limit is None else [f"Limit:      {figure(level.limit, 7)} {unit}, for every link"]),
        *_terms(level, keys, f"load × {unit}"),
        *([f"Capacity:   {span(offered)} for each facility"] if math.isfinite(offered.min()) else []),
        *product_capacity_lines(level, job.problem.demand.places.products),
        *([f"Least load: {figure(level.min_load, 7)} for each facility"] if level.min_load else []),
        f"Cost:       {_with_options(cost.pop('model'), cost)}, in {unit}",
        f"Method:     {_with_options(keys['method'], keys['options'])}",
    ]
    title = f"hubs[{index}]:".ljust(12) + (f"{level.name}: " if level.name else "")
    return [f"{title}{_how_many(level)}, {_where(level)}", *(f"  {line}" for line in details)]


def _plants(job: "Job", facts: dict[str, Any]) -> list[str]:
    if (plants := facts["supply"]) is None:
        return []
    level = job.problem.levels[-1]
    keys = facts["scenario"]["supply"]
    cost = dict(keys["cost"] or facts["scenario"]["cost"])
    offered = level.offered_capacities
    in_all = f", {figure(offered.sum(), 7)} in all" if math.isfinite(offered.sum()) else ""
    details = [
        *_terms(level, keys, f"load × {plants['unit']}"),
        *([f"Capacity:   {span(offered)} for each plant{in_all}"] if math.isfinite(offered.min()) else []),
        *product_capacity_lines(level, job.problem.demand.places.products),
        f"Cost:       {_with_options(cost.pop('model'), cost)}, in {plants['unit']}",
    ]
    direct = ", which may also serve rows directly" if plants["direct"] else ""
    return [f"Plants:     {plants['plants']:,}, all open{direct}", *(f"  {line}" for line in details)]


def _periods(names: tuple[str, ...], keys: dict[str, Any]) -> list[str]:
    length = f" of {keys['period_length']}" if keys["period_length"] else ""
    listed = ", ".join(names) if len(names) <= 4 else f"{names[0]} to {names[-1]}"
    by = f"by {keys['period']}" if keys["period"] else "a column for each"
    return [f"Periods:    {len(names):,}{length}, {by}: {listed}"] if names else []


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
    return [*lines, *_terms(level, keys, f"weight × {unit}")]


def _terms(level: "Level", keys: dict[str, Any], paid_by: str) -> list[str]:
    """The money, the existing facilities and the land, where they are set."""
    lines = []
    if level.has_fixed_costs:
        costs = [] if level.site_costs is None else [level.site_costs.min(), level.site_costs.max()]
        costs += [level.fixed_cost] if level.anywhere or not costs else []
        lines.append(f"Fixed cost: {span(costs)} for each facility")
    lines += cost_lines(level)
    if keys["rate"] is not None:
        lines.append(f"Rate:       {figure(level.rate, 7)} per {paid_by}")
    if level.existing:
        closing = f"up to {keys['max_closures']:,}" if keys["max_closures"] else "none"
        forbidden = ", besides the forbidden" if level.max_closures > keys["max_closures"] else ""
        lines.append(f"Existing:   {level.existing:,}, of which {closing} may close{forbidden}")
    if within := keys.get("within"):
        within = {"file": within} if isinstance(within, str) else within
        where = f"within {figure(within['buffer_m'], 7)} m of" if within.get("buffer_m") else "inside"
        lines.append(f"Land:       {where} {within['file']}")
    return [*lines, *rule_lines(level)]


def _capacity(level: "Level", facts: dict[str, Any]) -> list[str]:
    lines = []
    offered = level.offered_capacities
    if math.isfinite(offered.min()):
        room = "" if facts["room"] is None else f"; room for at most {figure(facts['room'], 7)}"
        least = facts["least_k"]
        needs = f"needs at least {counted(least, 'facility', 'facilities')}" if least else "is more than all sites hold"
        lines.append(f"Capacity:   {span(offered)} for each facility{room}")
        if not (facts["supply"] and facts["supply"]["direct"]):
            lines.append(f"Least k:    the load {needs}")
    if level.min_load:
        lines.append(f"Least load: {figure(level.min_load, 7)} for each facility")
    if level.loaded:
        lines.append(f"Split:      {'facilities may share a row' if level.split else 'no, each row goes whole'}")
    return lines


def _how_many(level: "Level") -> str:
    least = level.k_min
    most = level.k_max
    if most is None:
        rule = "as many as the data shows" if level.limit is None else "the fewest that meet the limit"
        rule = "the fewest that keep every promise" if level.promises else rule
        return ("as many as cost least" if level.priced else rule) + (f", at least {least:,}" if least > 1 else "")
    return f"{most:,}" if least == most else f"the best number from {least:,} to {most:,}"


def _with_options(name: str, options: dict[str, Any]) -> str:
    listed = _keys(options)
    return f"{name} ({listed})" if listed else name


def _keys(table: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {_value(value)}" for key, value in table.items() if value is not None)


def _value(value: object) -> str:
    """A table or a list of them is shown much as the scenario has it."""
    if isinstance(value, dict):
        return f"{{ {_keys(value)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return str(value)
