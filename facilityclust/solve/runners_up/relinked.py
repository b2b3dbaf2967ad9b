"""What a swap does to the backhaul: the relays that it adds or saves, or the paths that it breaks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.arrays import Ints

MOST_WORK = 1e8
WORK_PER_SWAP = 1e5
WORK_PER_RELAY = 2e4
"""In hops that are looked at. Beyond the most, swaps are not checked."""
BROKEN = "it breaks the backhaul"
UNCHECKED = "the backhaul was not checked"


class RelayChange(NamedTuple):
    money: float
    note: str
    broken: bool = False


def relinked(solution: LevelSolution, facility: Ints, site: Ints) -> Iterator[RelayChange]:
    """For each swap. The relays that stand are kept where they are of use, and so may be the facility that goes."""
    sites = solution.subproblem.relay_sites
    opened = solution.facilities.site
    before = solution.relays
    affordable = MOST_WORK // (len(sites.graph.other) + WORK_PER_SWAP + WORK_PER_RELAY * len(before))
    for turn, (leaving, entering) in enumerate(zip(facility, site, strict=True)):
        if turn >= affordable:
            yield RelayChange(0.0, UNCHECKED)
            continue
        facilities = np.append(np.delete(opened, leaving), entering)
        relays = sites.relays_for(facilities, before.site[before.site != entering])
        more = len(relays) - len(before)
        note = f"it needs {more:,} more {'relay' if more == 1 else 'relays'}" if more > 0 else ""
        broken = not sites.links_all(facilities, relays.site)
        yield RelayChange(float(relays.price.sum() - before.price.sum()), BROKEN if broken else note, broken)
