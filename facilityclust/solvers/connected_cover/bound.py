"""A lower bound on a connected cover, from its linear relaxation. That has no variable for a pair of site and row.

times[i] × covered[i] ≤ Σ open[j] over the sites that cover row i        Σ weight[i] × covered[i] ≥ needed

The rows for paths are weak where chains are long. So each **ring** round a covered row, the sites that are so many hops
from those that cover it, must hold a built site too, as far out as the fibre.
"""

import numpy as np

from facilityclust.formulation.connectivity import require_paths
from facilityclust.formulation.mip import Program, Term
from facilityclust.formulation.relaxation import Relaxation
from facilityclust.model.backhaul import NO_PATH
from facilityclust.network.hop_graph import HopGraph
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.connected_cover.instance import ConnectedCover

MOST_ENTRIES = 3e6
"""Of hops and pairs. A larger program would not get far within the usual budget."""
MOST_RINGED_ROWS = 400
MOST_RING_WORK = 2e7
"""Each such row takes a pass over the sites, the hops and the pairs."""


def lower_bound(instance: ConnectedCover, graph: HopGraph, budget: Budget) -> float:
    """On the price of the sites. It holds also if the budget cuts it short."""
    if len(instance.cover_row) + len(graph.other) > MOST_ENTRIES or budget.over:
        return 0.0
    program = Program()
    each = np.arange(graph.size)
    rows = np.arange(len(instance.weight))
    prices = np.append(instance.facility_price, instance.relay_price)
    roles = program.variables(len(prices), np.isfinite(prices), lower=np.append(instance.locked, 0 * each))
    is_open = roles[: graph.size]
    built = program.variables(graph.size)
    program.require(graph.size, Term(np.tile(each, 2), roles), Term(each, built, -1), lower=0, upper=0)
    program.require(instance.group.max() + 1, Term(instance.group, built), upper=1)
    program.require(1, Term(0, is_open), upper=instance.most_facilities)
    covered = program.variables(len(rows))
    covering = Term(instance.cover_row, is_open.repeat(np.diff(instance.cover_start)))
    program.require(len(rows), covering, Term(rows, covered, -instance.times), lower=0)
    unit = instance.weight.mean() if len(rows) else 1.0
    weights = Term(instance.requirement, covered, instance.weight / unit)
    program.require(len(instance.needed), weights, lower=instance.needed / unit)
    require_paths(program, built, graph, instance.max_hops, mesh=instance.mesh, flows=False)
    _require_rings(program, built, covered, instance, graph)
    matrix = program.minimising([Term(0, roles, np.nan_to_num(prices, posinf=0))])
    relaxation = Relaxation(matrix, np.ones(len(matrix.cost), bool))
    relaxation.solve(budget)
    return max(relaxation.last_bound(), 0.0)


def _require_rings(program: Program, built: Ints, covered: Ints, instance: ConnectedCover, graph: HopGraph) -> None:
    """For evenly chosen rows. In a mesh the rings go out as far as the farthest other row, if that is covered too."""
    site = np.arange(graph.size).repeat(np.diff(instance.cover_start))
    rows = np.unique(instance.cover_row)
    count = min(MOST_RINGED_ROWS, int(MOST_RING_WORK // (graph.size + len(graph.other) + len(site))) + 1)
    for row in rows[:: -(-len(rows) // count) or 1]:
        first = np.full(graph.size, NO_PATH)
        first[site[instance.cover_row == row]] = 0
        ring = graph._replace(first=first).depths()
        ends = covered[[row]]
        if instance.mesh:
            distance = np.full(len(covered), NO_PATH)
            np.minimum.at(distance, instance.cover_row, ring[site])
            farthest = np.where(distance < NO_PATH, distance, 0).argmax()
            ends = covered[[row, farthest]]
            last = distance[farthest]
        else:
            last = ring[instance.gate].min(initial=NO_PATH)
        if 0 < last < NO_PATH:
            inside = np.flatnonzero((ring > 0) & (ring <= last))
            needed = (Term(np.arange(last), end, -1) for end in ends)
            program.require(last, Term(ring[inside] - 1, built[inside]), *needed, lower=1 - len(ends), lazy=True)
