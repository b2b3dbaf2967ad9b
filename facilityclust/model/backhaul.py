"""`[backhaul]`: the rule, the sites that only relay, and the hops of a finished plan."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats, Ints

BACKHAUL = "backhaul"
FACILITY = "facility"
RELAY = "relay"
"""The two roles of a site that is built."""
NO_PATH = 2**31
"""The number of hops from a site that has no path: more than any network has."""


@dataclass(frozen=True, eq=False)
class Relays:
    """Sites that are built only to relay."""

    places: Places
    site: Ints
    """Which of the level's sites each is."""
    price: Floats

    @classmethod
    def none(cls, sites: Places) -> "Relays":
        return cls(sites.take(slice(0)), np.empty(0, np.int64), np.empty(0))

    def __len__(self) -> int:
        return len(self.site)


@dataclass(frozen=True, eq=False)
class Backhaul:
    fibre: Places | None = None
    """None for a mesh. A site with the id of one of these stands there, and needs no hop."""
    max_hops: int = NO_PATH - 1
    limit: float = np.inf
    relay_cost: float | None = None
    given: Relays | None = None
    """Where the facilities are given: their relays, to which no other may be added."""

    @property
    def counts_hops(self) -> bool:
        return self.max_hops < NO_PATH - 1


@dataclass(frozen=True, eq=False)
class Backhauled:
    """A plan's relays and hops. Its places are numbered through the facilities, the relays and then the fibre."""

    relays: Relays
    fibre: Places | None
    hops: Ints
    """For each facility and relay: the fewest to the fibre or, in a mesh, to its root. Else NO_PATH."""
    start: Ints
    end: Ints
    """Of each hop, toward the fibre."""
    cost: Floats
    """The higher of its two directions."""
    unit: str
    limit: float
    figures: Mapping[str, Floats]
    """The cost model's further columns."""
    description: str | None = None
    """The cost model's sentence on what a hop's cost counts."""
