"""Paths to the fibre through built sites, as rows. `linked[j]` ≤ built[j] is 1 only where site j has one.

Under a limit on hops, in layers: at[h, j] where j is h hops from the fibre.

    Σ_h at[h, j] = linked[j]        at[h, j] ≤ Σ at[h − 1, i] over its neighbours i, unless j sees the fibre itself

Without one, as a tree that carries a unit of flow from each linked site (Gavish and Graves 1978):

    Σ_i next[j, i] + root[j] = linked[j]        next[j, i] + next[i, j] ≤ linked[i]
    flow out of j − flow into j = linked[j], except at a root        flow[j, i] ≤ M next[j, i]

The roots are the sites that see the fibre or, in a mesh, any one site.
"""

import numpy as np

from facilityclust.formulation.mip import Program, Term
from facilityclust.model.backhaul import NO_PATH
from facilityclust.network.hop_graph import HopGraph
from facilityclust.runtime.arrays import Ints


def require_paths(program: Program, linked: Ints, graph: HopGraph, max_hops: int, *, mesh: bool, flows: bool) -> None:
    """Without `flows` and a limit on hops, a ring of sites passes for linked. They hardly raise a relaxation."""
    hops = graph.site, graph.other
    if max_hops < graph.size and not mesh:
        _require_layers(program, linked, hops, graph.first, graph.depths(), max_hops)
    else:
        _require_tree(program, linked, hops, None if mesh else graph.first, flows=flows)


def _require_layers(
    program: Program, linked: Ints, hops: tuple[Ints, Ints], first: Ints, depth: Ints, most: int
) -> None:
    """`hops` are their two ends, in both directions. `depth` has each site's fewest hops with every site built."""
    site, other = hops
    size = len(linked)
    layers = []
    below = np.full(size, -1)
    for count in range(most + 1):
        # A site that sees the fibre gains nothing from a longer path.
        own = np.flatnonzero(np.where(first < NO_PATH, first == count, depth <= count))
        at = np.full(size, -1)
        at[own] = program.variables(len(own))
        layers.append(Term(own, at[own]))
        relayed = own[first[own] == NO_PATH]
        used = np.isin(site, relayed) & (below[other] >= 0)
        onward = Term(np.searchsorted(relayed, site[used]), below[other[used]], -1)
        program.require(len(relayed), Term(np.arange(len(relayed)), at[relayed]), onward, upper=0)
        below = at
    program.require(size, *layers, Term(np.arange(size), linked, -1), lower=0, upper=0)


def _require_tree(program: Program, linked: Ints, hops: tuple[Ints, Ints], first: Ints | None, *, flows: bool) -> None:
    """`first` is None for a mesh."""
    size = len(linked)
    each = np.arange(size)
    sees_fibre = np.zeros(size, bool) if first is None else first < NO_PATH
    site, other = (ends[~sees_fibre[hops[0]]] for ends in hops)
    root = program.variables(size, first is None or sees_fibre, integer=first is None)
    if first is None:
        program.require(1, Term(0, root), upper=1)
    is_next = program.variables(len(site))
    program.require(size, Term(site, is_next), Term(each, root), Term(each, linked, -1), lower=0, upper=0)
    pairs, pair = np.unique(np.minimum(site, other) * size + np.maximum(site, other), return_inverse=True)
    for end in np.divmod(pairs, size):
        program.require(len(pairs), Term(pair, is_next), Term(np.arange(len(pairs)), linked[end], -1), upper=0)
    if not flows:
        return
    flow = program.variables(len(site), size)
    program.at_most(flow, is_next, size)
    balance = Term(site, flow), Term(other, flow, -1), Term(each, linked, -1), Term(each, root, size)
    program.require(size, *balance, lower=0)
