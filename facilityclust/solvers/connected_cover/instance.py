"""Weighted connected cover with a hop limit, on bare arrays.

Give each site a role so as to minimise the sum of the prices, such that

- in each requirement, the rows that `times` facilities cover weigh at least what is `needed`;
- each built site is within `max_hops` of the fibre through built sites or, in a mesh, all are one component;
- each `locked` site is a facility, at most one site of a `group` is built, and at most `most_facilities` are facilities.

Minimum connected dominating set is the mesh in which each node is a site and a row. With locked sites and no rows it is
the node-weighted Steiner tree.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust.runtime.arrays import Bools, Floats, Ints

Roles = NDArray[np.int8]
"""One of the following for each site."""
CLOSED = 0
RELAY = 1
"""Built, but covers nothing."""
FACILITY = 2
"""Covers its rows, and relays too."""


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

    def price(self, roles: Roles) -> float:
        return float(self.facility_price[roles == FACILITY].sum() + self.relay_price[roles == RELAY].sum())
