"""The backhaul, as `check` and a run show it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from facilityclust.cli.text import say, show_table
from facilityclust.write.words import counted, figure

if TYPE_CHECKING:
    from facilityclust.model.problem import Level
    from facilityclust.model.solution import Solution

MOST_HOPS = 20


def backhaul_rule_lines(level: "Level", keys: Mapping[str, Any], cost: str) -> list[str]:
    """`cost` is the hop's model with its options."""
    assert level.backhaul is not None
    fibre = level.backhaul.fibre
    goal = "one mesh" if fibre is None else f"to {counted(len(fibre), 'place')} with fibre"
    hops = f", in at most {counted(keys['max_hops'], 'hop')}" if keys["max_hops"] else ""
    lines = [f"Backhaul:   {goal}{hops}", f"  Cost:       {cost}"]
    if keys["limit"] is not None:
        lines.append(f"  Limit:      {figure(keys['limit'], 7)} for each hop")
    if keys["relay_cost"] is not None:
        lines.append(f"  Relay cost: {figure(keys['relay_cost'], 7)} for each site that only relays")
    return lines


def show_hops(solution: "Solution") -> None:
    import numpy as np

    from facilityclust.write.backhaul import hop_table

    backhaul = solution.backhaul
    if backhaul is None or not len(backhaul.start):
        return
    columns = hop_table(solution).slice(0, MOST_HOPS).to_pydict()
    cells = {"hop from": columns.pop("from"), "to": columns.pop("to")}
    cells[""] = ["relay" * bool(start >= solution.tiers[0].k) for start in backhaul.start[:MOST_HOPS]]
    headers = {"cost": f"cost in {backhaul.unit}", "km": "km" if solution.problem.demand.places.earth else "length"}
    figures = {
        headers.get(name, name): [figure(np.nan if value is None else value) for value in values]
        for name, values in columns.items()
        if any(value is not None for value in values)
    }
    say("")
    show_table({name: cells[name] for name in ("hop from", "", "to")} | figures, figures=figures)
    if len(backhaul.start) > MOST_HOPS:
        say(f"These are the first {MOST_HOPS}. All {len(backhaul.start):,} hops are in backhaul.csv.")
