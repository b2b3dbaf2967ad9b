"""The hops of a finished plan."""

from dataclasses import replace

import numpy as np

from facilityclust.model.backhaul import NO_PATH, Backhauled, Relays
from facilityclust.model.join import renumbered
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.network.lanes import cheapest_lines
from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import Floats, Ints

RELAY_PREFIX = "relay-"


def backhauled(solution: LevelSolution, as_stated: Level) -> Backhauled | None:
    """Each site takes the cheapest of its hops that lead one step nearer to the fibre."""
    subproblem = solution.subproblem
    hops = subproblem.hops
    if hops is None or subproblem.level.backhaul is None:
        return None
    graph = solution.hop_graph
    ends = hops.ends(solution.built)
    depth = graph.depths()
    site = graph.site
    nearer = np.flatnonzero((depth[graph.other] == depth[site] - 1) & (graph.first[site] == NO_PATH))
    hop = nearer[cheapest_lines(site[nearer], graph.cost[nearer])]
    parts = [_with_figures(solution, ends, site[hop], ends, graph.other[hop], graph.cost[hop])]
    start = site[hop]
    end = graph.other[hop]
    cost = graph.cost[hop]
    if hops.fibre is not None:
        gates = np.flatnonzero(graph.first == 1)
        costs = hops.both_ways(ends.take(gates), hops.fibre)
        best = costs.argmin(axis=1)
        parts.append(_with_figures(solution, ends, gates, hops.fibre, best, costs.min(axis=1)))
        start = np.append(start, gates)
        end = np.append(end, graph.size + best)
        cost = np.append(cost, costs.min(axis=1))
    order = np.argsort(start)
    names = dict.fromkeys(name for part in parts for name in part)
    figures = {name: np.concatenate([part[name] for part in parts if part])[order] for name in names}
    return Backhauled(
        relays=_named(solution, as_stated),
        fibre=subproblem.level.backhaul.fibre,
        hops=depth,
        start=start[order],
        end=end[order],
        cost=cost[order],
        unit=hops.cost.unit,
        limit=hops.limit,
        figures=figures,
        description=hops.cost.describe(),
    )


def _with_figures(
    solution: LevelSolution, starts: Places, start: Ints, ends: Places, end: Ints, cost: Floats
) -> dict[str, Floats]:
    assert solution.subproblem.hops is not None
    return solution.subproblem.hops.cost.figures(starts.take(start), ends.take(end), cost) if len(start) else {}


def _named(solution: LevelSolution, as_stated: Level) -> Relays:
    """Among the scenario's sites. Those that stand anywhere are numbered."""
    relays = solution.relays
    if not solution.subproblem.chooses_relays:
        return relays
    site = solution.subproblem.scenario_sites(relays.site)
    places = relays.places
    if as_stated.sites_move and len(relays):
        places = renumbered(places, site >= as_stated.existing, as_stated.named_sites, RELAY_PREFIX)
    return replace(relays, places=places, site=site)
