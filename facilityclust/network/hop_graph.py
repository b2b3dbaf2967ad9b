"""The allowed hops between some sites, and the cheapest paths over them."""

from typing import NamedTuple

import numpy as np

from facilityclust.model.backhaul import NO_PATH
from facilityclust.runtime.arrays import Bools, Floats, Ints, entries_of
from facilityclust.runtime.compiled import kernel


class HopGraph(NamedTuple):
    """Site j has a hop, in both directions, with each of `other[start[j]:start[j + 1]]`."""

    start: Ints
    other: Ints
    cost: Floats
    first: Ints
    """Each site's hops to the fibre with no relay: 0 if it stands there, 1, or NO_PATH."""

    @classmethod
    def of(cls, site: Ints, other: Ints, cost: Floats, first: Ints) -> "HopGraph":
        """From the hops in both their directions, in any order."""
        order = np.lexsort((other, site))
        return cls(np.searchsorted(site[order], np.arange(len(first) + 1)), other[order], cost[order], first)

    @property
    def size(self) -> int:
        return len(self.first)

    @property
    def site(self) -> Ints:
        """Where each hop starts."""
        return np.arange(self.size).repeat(np.diff(self.start))

    def among(self, sites: Ints) -> "HopGraph":
        """For these different sites, numbered afresh."""
        index = np.full(self.size, -1)
        index[sites] = np.arange(len(sites))
        start, hop = entries_of(self.start, sites)
        kept = np.flatnonzero(index[self.other[hop]] >= 0)
        start = np.searchsorted(kept, start)
        return HopGraph(start, index[self.other[hop[kept]]], self.cost[hop[kept]], self.first[sites])

    def rooted(self, facilities: Ints) -> "HopGraph":
        """A mesh, with one of its facilities in the place of the fibre: one from the part that holds the most."""
        part = self.parts()[facilities]
        first = np.full(self.size, NO_PATH)
        first[facilities[np.bincount(part)[part].argmax()]] = 0
        return self._replace(first=first)

    def parts(self) -> Ints:
        """A number for each site, the same for those that hops connect."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        hops = csr_array((np.ones(len(self.other), bool), self.other, self.start), shape=(self.size, self.size))
        return connected_components(hops, directed=False)[1]

    def depths(self, built: Bools | None = None) -> Ints:
        """Each site's fewest hops to the fibre, by way of the built ones or else of any."""
        price = np.zeros(self.size) if built is None else np.where(built, 0.0, np.inf)
        return self.paths(price, NO_PATH - 1).hops

    def paths(self, price: Floats, max_hops: int) -> "Paths":
        """`price` is paid for each site on a path, its start included. An infinite one bars the site."""
        return Paths(*_cheapest_paths(self, np.ascontiguousarray(price, float), max_hops))


class Paths(NamedTuple):
    """Each site's cheapest path to the fibre within the hops allowed, and of those the shortest.

    A path is a chain of labels. A site may have several, since a dearer path with fewer hops can serve those behind it.
    """

    price: Floats
    hops: Ints
    label: Ints
    site_of: Ints
    next_of: Ints

    def of(self, site: int) -> list[int]:
        """The sites on the path, from this one on."""
        sites = []
        label = self.label[site]
        while label >= 0:
            sites.append(int(self.site_of[label]))
            label = self.next_of[label]
        return sites


@kernel
def _cheapest_paths(graph: HopGraph, price: Floats, max_hops: int) -> tuple[Floats, Ints, Ints, Ints, Ints]:
    """Bellman-Ford, with one round for each hop. Only the labels of the last round are extended."""
    size = len(price)
    least = np.full(size, np.inf)
    hops = np.full(size, NO_PATH)
    label = np.full(size, -1)
    site_of = [0 for _ in range(0)]
    next_of = [0 for _ in range(0)]
    price_of = [0.0 for _ in range(0)]

    def offer(site: int, onward_price: float, onward_label: int, count: int) -> None:
        total = onward_price + price[site]
        if not total < least[site]:
            return
        if hops[site] != count:
            label[site] = len(site_of)
            site_of.append(site)
            next_of.append(-1)
            price_of.append(0.0)
        least[site] = total
        hops[site] = count
        next_of[label[site]] = onward_label
        price_of[label[site]] = total

    extended = 0
    count = 0
    while count <= max_hops and (count <= 1 or extended < len(site_of)):
        made = len(site_of)
        if count <= 1:
            for site in range(size):
                if graph.first[site] == count:
                    offer(site, 0.0, -1, count)
        for onward in range(extended, made):
            for hop in range(graph.start[site_of[onward]], graph.start[site_of[onward] + 1]):
                offer(graph.other[hop], price_of[onward], onward, count)
        extended = made
        count += 1
    return least, hops, label, np.array(site_of), np.array(next_of)
