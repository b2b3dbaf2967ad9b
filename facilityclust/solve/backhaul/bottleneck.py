"""The least limit on a hop under which a site would have a path: that of its bottleneck path."""

import numpy as np

from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats, Ints

MOST_SITES = 2000
"""Every pair is costed, so of more sites only an even sample may relay. The limit is then enough, if not the least."""


def least_limits(subproblem: Subproblem, lost: Ints, linked: Ints) -> Floats:
    """For each of the `lost` sites; infinite if none would do. In a mesh the path may end at any `linked` site."""
    hops = subproblem.hops
    assert hops is not None
    rule = subproblem.relay_sites.rule
    every = subproblem.given.site
    sites = np.union1d(every[:: -(-len(every) // MOST_SITES)], np.append(lost, linked[:1]))
    ends = hops.ends(subproblem.given.places.take(sites))
    costs = hops.both_ways(ends, ends)
    first = subproblem.relay_sites.graph.first[sites]
    # Each round allows one more hop.
    limit = np.where(np.isin(sites, linked) if hops.fibre is None else first == 0, 0, np.inf)
    direct = np.inf if hops.fibre is None else hops.both_ways(ends, hops.fibre).min(axis=1)
    changed = limit == 0
    for _ in range(min(rule.max_hops, len(sites))):
        onward = np.maximum(costs[:, changed], limit[changed]).min(axis=1, initial=np.inf)
        lower = np.minimum(onward, direct)
        changed = lower < limit
        limit = np.minimum(limit, lower)
        if not changed.any():
            break
    return limit[np.searchsorted(sites, lost)]
