"""The cost of a hop, and which hops it allows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.model.backhaul import NO_PATH, Backhaul
from facilityclust.model.join import stacked
from facilityclust.model.places import Places
from facilityclust.network.hop_graph import HopGraph
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.parallel import chunks
from facilityclust.runtime.progress import doing

MOST_SITES = 20_000
MOST_SITES_BY_DISTANCE = 200_000
"""With each size counted. Every pair of sites is asked for, unless a limit on distance rules most of them out."""
MOST_HOPS = 20_000_000
"""They take about 150 bytes each while the graph is made."""
PAIRS_AT_ONCE = 4_000_000
NEIGHBOURS_AT_ONCE = 512
"""Under a limit on distance: the sites whose hops are sought together."""


class HopCost:
    """A cost that is prepared for one level's sites and the fibre. Sites are of level 1 to it, and the fibre of 2."""

    def __init__(self, cost: Cost, sites: Places, rule: Backhaul) -> None:
        self.cost = cost
        self.limit = rule.limit
        self._sites = sites
        self.every = sites if rule.fibre is None else stacked(sites, rule.fibre)
        """The sites and then the fibre, which the model is prepared for."""
        self.fibre = rule.fibre and replace(self.every.take(slice(len(sites), None)), level=2)
        self._graphs: WeakKeyDictionary[Places, dict[tuple[float, bool], HopGraph]] = WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_graphs"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _graphs=WeakKeyDictionary())

    def ends(self, sites: Places) -> Places:
        """Some of the level's sites, wherever they stand now, as the model was prepared for them."""
        if self.fibre is None or (rows := _rows_among(sites, self._sites)) is None:
            return replace(sites, level=1)
        return replace(sites, level=1, records=self.every.records, rows=rows)

    def both_ways(self, ends: Places, others: Places) -> Floats:
        """These × the others: the higher cost of the two directions."""
        return np.maximum(self.cost.matrix(ends, others), self.cost.matrix(others, ends).T)

    def graph(self, sites: Places, rule: Backhaul) -> HopGraph:
        """For sites that stand where they are listed. It is kept, and serves for any part of them."""
        key = rule.limit, rule.max_hops == 1
        for known, graphs in list(self._graphs.items()):
            if key in graphs and known is sites:
                return graphs[key]
        for known, graphs in list(self._graphs.items()):
            if key in graphs and (rows := _rows_among(sites, known)) is not None:
                graph = graphs[key].among(rows)
                break
        else:
            doing(f"Finding the hops between {len(sites):,} sites")
            graph = self.between(sites, rule, relaying=rule.max_hops > 1)
        self._graphs.setdefault(sites, {})[key] = graph
        return graph

    def between(self, sites: Places, rule: Backhaul, *, relaying: bool = True) -> HopGraph:
        """Unless they are `relaying`, hops between sites are left out where they cannot be of use."""
        ends = self.ends(sites)
        first = np.full(len(ends), NO_PATH)
        if self.fibre is not None:
            for part in chunks(len(ends), max(PAIRS_AT_ONCE // len(self.fibre), 1)):
                first[part][allowed_hops(self.both_ways(ends.take(part), self.fibre), rule.limit).any(axis=1)] = 1
            first[np.isin(ends.ids, self.fibre.ids)] = 0
        if not (relaying or (first == 0).any()):
            return HopGraph.of(first[:0], first[:0], np.empty(0), first)
        site, other, cost = map(np.concatenate, zip(*self._one_way(ends, rule.limit), strict=True))
        # Two sizes of one site are never both built.
        place = np.unique(ends.ids, return_inverse=True)[1]
        forward = np.flatnonzero(place[site] < place[other])
        backward = np.flatnonzero(place[site] > place[other])
        keys = site[forward] * len(ends) + other[forward], other[backward] * len(ends) + site[backward]
        _, out, back = np.intersect1d(*keys, assume_unique=True, return_indices=True)
        both = np.append(forward[out], backward[back])
        higher = np.maximum(cost[forward[out]], cost[backward[back]])
        return HopGraph.of(site[both], other[both], np.tile(higher, 2), first)

    def _one_way(self, ends: Places, limit: float) -> Iterator[tuple[Ints, Ints, Floats]]:
        every = np.arange(len(ends))
        by_tree = self.cost.by_distance and limit < np.inf and len(ends) ** 2 > PAIRS_AT_ONCE
        most = MOST_SITES_BY_DISTANCE if by_tree else MOST_SITES
        if len(ends) > most:
            raise InputError(
                f"[backhaul] has {len(ends):,} sites to link, with each size counted, and the limit under this cost "
                f"is {most:,}. Offer fewer sites, or plan region by region."
            )
        found = 0
        for part in chunks(len(ends), NEIGHBOURS_AT_ONCE if by_tree else max(PAIRS_AT_ONCE // len(ends), 1)):
            some = ends.order[part] if by_tree else every[part]
            near = every[self.cost.nearest(ends.take(some), ends).cost[0] <= limit] if by_tree else every
            costs = self.cost.matrix(ends.take(some), ends.take(near))
            site, other = np.nonzero(allowed_hops(costs, limit))
            found += len(site)
            if found > 2 * MOST_HOPS:
                raise InputError(
                    f"[backhaul] allows over {MOST_HOPS:,} hops between the {len(ends):,} sites, which is the limit. "
                    "Lower backhaul.limit, or offer fewer sites."
                )
            yield some[site], near[other], costs[site, other]


def allowed_hops(costs: Floats, limit: float) -> Bools:
    return np.isfinite(costs) & (costs <= limit)


def _rows_among(sites: Places, known: Places) -> Ints | None:
    """Which of the known places each is, if they are all rows of one table."""
    if sites.records is None or sites.records is not known.records:
        return None
    index = np.full(max(known.row_numbers.max(initial=0), sites.row_numbers.max(initial=0)) + 1, -1)
    index[known.row_numbers] = np.arange(len(known))
    rows = index[sites.row_numbers]
    return rows if rows.min(initial=0) >= 0 else None
