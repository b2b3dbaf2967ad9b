"""Relays for given facilities: a node-weighted Steiner tree with a hop limit, by the shortest-path heuristic."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facilityclust.model.backhaul import Backhaul, Relays
from facilityclust.model.problem import Level
from facilityclust.network.hop_graph import HopGraph, Paths
from facilityclust.rules.count_table import CountTable
from facilityclust.runtime.arrays import Bools, Floats, Ints

TIE_PRICE_SHARE = 1e-6
"""Each relay counts as this share of the dearest site more, so that of two paths at one price the shorter is built."""
PATHS_AT_ONCE = 1 / 16
"""The share of the facilities without a path that get theirs before the prices are found again."""


@dataclass(frozen=True, eq=False)
class RelaySites:
    """A level's sites as relays. The upper limits of its rules on sites hold for them too."""

    level: Level
    graph: HopGraph

    @property
    def rule(self) -> Backhaul:
        assert self.level.backhaul is not None
        return self.level.backhaul

    @cached_property
    def tie_price(self) -> float:
        every = np.arange(self.graph.size)
        return TIE_PRICE_SHARE * float(
            np.append(self.level.relay_prices(every), self.level.fixed_costs(every)).max() or 1
        )

    @cached_property
    def prices(self) -> Floats:
        """With the `tie_price`."""
        return self.level.relay_prices(np.arange(self.graph.size)) + self.tie_price

    @cached_property
    def counts(self) -> list[CountTable]:
        assert self.level.sites is not None
        return [CountTable.of(rule, self.level.sites) for rule in self.level.rules if rule.counts_sites]

    def relays_for(self, facilities: Ints, standing: Ints | None = None) -> Relays:
        """With as many of the `standing` ones as are of use. A facility that can have no path is left without."""
        built = np.zeros(self.graph.size, bool)
        built[facilities] = True
        if standing is not None:
            built[standing[self._has_room(built)[standing]]] = True
        graph = self._toward(self.graph, facilities)
        while True:
            paths = self._paths(graph, built)
            price = paths.price[facilities]
            waiting = facilities[np.argsort(price, kind="stable")[(price == 0).sum() : np.isfinite(price).sum()]]
            if not len(waiting):
                break
            for site in waiting[: 1 + int(PATHS_AT_ONCE * len(waiting))]:
                new = [each for each in paths.of(site) if not built[each]]
                if site == waiting[0] or self._has_room(built)[new].all():
                    built[new] = True
        built[facilities] = False
        return self.needed(facilities, np.flatnonzero(built))

    def needed(self, facilities: Ints, relays: Ints) -> Relays:
        """Without those that no facility's path depends on, the dearest going first."""
        relays = relays[np.argsort(-self.prices[relays], kind="stable")]
        own = np.arange(len(facilities))
        graph = self._toward(self.graph.among(np.append(facilities, relays)), own)
        built = np.ones(graph.size, bool)

        def linked() -> int:
            return int((graph.depths(built)[own] <= self.rule.max_hops).sum())

        before = linked()
        for relay in range(len(facilities), graph.size):
            built[relay] = False
            built[relay] = linked() < before
        return self.level.relays_on(np.sort(relays[built[len(facilities) :]]))

    def links_all(self, facilities: Ints, relays: Ints) -> bool:
        graph = self._toward(self.graph.among(np.append(facilities, relays)), np.arange(len(facilities)))
        return bool(graph.depths().max() <= self.rule.max_hops)

    def paths_from(self, facilities: Ints, relays: Ints, rng: np.random.Generator | None = None) -> Paths:
        """From every site, by way of these at no price. With an `rng` the other prices are drawn round their own."""
        built = np.zeros(self.graph.size, bool)
        built[facilities] = True
        built[relays] = True
        factor = 1.0 if rng is None else 1 + rng.random(len(built))
        return self._paths(self._toward(self.graph, facilities), built, factor)

    def _paths(self, graph: HopGraph, built: Bools, factor: Floats | float = 1.0) -> Paths:
        price = np.where(self._has_room(built), self.prices * factor, np.inf)
        return graph.paths(np.where(built, 0, price), self.rule.max_hops)

    def _toward(self, graph: HopGraph, facilities: Ints) -> HopGraph:
        return graph.rooted(facilities) if self.rule.fibre is None else graph

    def _has_room(self, built: Bools) -> Bools:
        """The sites of which any one may be built beside these."""
        room = np.ones(len(built), bool)
        for table in self.counts:
            room[table.site[table.overfills(table.sums(built.astype(float)))]] = False
        return room
