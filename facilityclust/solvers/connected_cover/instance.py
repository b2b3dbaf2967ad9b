"""Weighted connected cover with a hop limit, on bare arrays.

Give each site a role so as to minimise the sum of the prices and of any serving costs, such that

- in each requirement, the rows that `times` facilities cover weigh at least what is `needed`;
- each built site is within `max_hops` of the fibre through built sites or, in a mesh, all are one component;
- each `locked` site is a facility, and there are at most `most_facilities`;
- at most one site of a `group` is built.

Minimum connected dominating set is the mesh in which each node is a site and a row. With locked sites and no rows it is
the node-weighted Steiner tree, and with serving costs connected facility location. A fewest number of facilities is a
row that every site covers, and that needs so many.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust.runtime.arrays import Bools, Floats, Ints, entries_of

Roles = NDArray[np.int8]
"""One of the following for each site."""
CLOSED = 0
RELAY = 1
"""Built, but covers nothing."""
FACILITY = 2
"""Covers its rows, and relays too."""
ServingCosts = NDArray[np.float32]


class ConnectedCover(NamedTuple):
    hop_start: Ints
    hop_site: Ints
    """Site j may hop to `hop_site[hop_start[j]:hop_start[j + 1]]`. The graph is symmetric."""
    gate: Bools
    """The sites that are one hop from the fibre."""
    mesh: bool
    """There is no fibre, so `gate` and `max_hops` are not used."""
    max_hops: int
    """As many as there are sites, or more, means any number."""
    facility_price: Floats
    relay_price: Floats
    """Neither is negative. An infinite one bars the role."""
    locked: Bools
    group: Ints
    """Sites with one number are the sizes of one place."""
    cover_start: Ints
    cover_row: Ints
    """As a facility, site j covers `cover_row[cover_start[j]:cover_start[j + 1]]`, which lists no row twice."""
    times: Ints
    weight: Floats
    requirement: Ints
    """These three have an entry for each row."""
    needed: Floats
    """For each requirement."""
    most_facilities: int
    serving: ServingCosts | None = None
    """Sites × rows, finite and not negative: each row pays for its cheapest facility. These rows are not those of the
    requirements. The search is faster where neighbours follow one another."""
    serving_scale: float = 0.0
    """About what the choice of facilities can change in that sum, leaving out any prices that stand for a ban."""

    @classmethod
    def unweighted(cls, hops: tuple[Ints, Ints], covers: tuple[Ints, Ints], rows: int) -> "ConnectedCover":
        """A mesh at unit prices that must cover every row. `hops` and `covers` are the lists' starts and entries."""
        sites = len(hops[0]) - 1
        return cls(
            hop_start=np.asarray(hops[0], np.int64),
            hop_site=np.asarray(hops[1], np.int64),
            gate=np.zeros(sites, bool),
            mesh=True,
            max_hops=sites,
            facility_price=np.ones(sites),
            relay_price=np.ones(sites),
            locked=np.zeros(sites, bool),
            group=np.arange(sites),
            cover_start=np.asarray(covers[0], np.int64),
            cover_row=np.asarray(covers[1], np.int64),
            times=np.ones(rows, np.int64),
            weight=np.ones(rows),
            requirement=np.zeros(rows, np.int64),
            needed=np.array([float(rows)]),
            most_facilities=sites,
        )

    def price(self, roles: Roles) -> float:
        price = self.facility_price[roles == FACILITY].sum() + self.relay_price[roles == RELAY].sum()
        if self.serving is not None:
            price += self.serving[roles == FACILITY].min(axis=0, initial=np.inf).sum(dtype=float)
        return float(price)

    def among(self, sites: Ints) -> "ConnectedCover":
        """With only these sites, numbered in their order."""
        hop_start, hops = entries_of(self.hop_start, sites)
        hop_site = self.hop_site[hops]
        cover_start, pairs = entries_of(self.cover_start, sites)
        number = np.full(len(self.locked), -1)
        number[sites] = np.arange(len(sites))
        kept = np.flatnonzero(number[hop_site] >= 0)
        return self._replace(
            hop_start=np.searchsorted(kept, hop_start),
            hop_site=number[hop_site[kept]],
            gate=self.gate if self.mesh else self.gate[sites],
            facility_price=self.facility_price[sites],
            relay_price=self.relay_price[sites],
            locked=self.locked[sites],
            group=self.group[sites],
            cover_start=cover_start,
            cover_row=self.cover_row[pairs],
            serving=None if self.serving is None else self.serving[sites],
        )
