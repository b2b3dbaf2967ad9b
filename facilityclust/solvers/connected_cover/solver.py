"""A level under `[backhaul]`, posed as a connected cover."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.constraints.promise import KeepPromise
from facilityclust.cost.checked import Cost
from facilityclust.model.backhaul import NO_PATH, Relays
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.service_level import ServiceLevel
from facilityclust.network.relays import RelaySites
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import chunks
from facilityclust.solvers.connected_cover.bound import lower_bound
from facilityclust.solvers.connected_cover.instance import FACILITY, RELAY, ConnectedCover, Roles
from facilityclust.solvers.connected_cover.search import search_connected_cover

MOST_PAIRS = 2e9
MOST_COVERING_PAIRS = 6e7
"""With more pairs of site and row, or more of them within the limits, the cover is not stated."""
PAIRS_AT_ONCE = 4_000_000
WHOLE_TOLERANCE = 1e-4
"""A bound on a count is rounded up, unless it is above a whole number by no more than this."""


class _Rows(NamedTuple):
    """Those of one promise, with the pairs that cover them."""

    site: Ints
    row: Ints
    weight: Floats
    period: Ints
    needed: Floats
    times: int = 1


def is_covering(subproblem: Subproblem) -> bool:
    """Whether the plan is the fewest or the cheapest sites that keep the limit and the promises."""
    level = subproblem.level
    only_sites_cost = level.costs_decide_k and level.unpaid and not level.stock and not level.figures.unit_cost.any()
    return level.has_service_level and (level.wants_fewest or only_sites_cost)


class CoverProblem(NamedTuple):
    """It knows nothing of loads or hubs."""

    subproblem: Subproblem
    instance: ConnectedCover

    @classmethod
    def of(cls, start: LevelSolution) -> "CoverProblem | None":
        """None if it is too large to state."""
        subproblem = start.subproblem
        level = subproblem.level
        parts = list(_requirements(subproblem))
        if not all(parts):
            return None
        sites = subproblem.relay_sites
        every = subproblem.given.site
        figures = level.figures.at(every)
        prices = (level.fixed_costs(every) + figures.opening_cost - figures.closing_cost).clip(min=0)
        instance = _network(sites, prices + sites.tie_price, _locked(subproblem, start))
        if level.wants_fewest:
            instance = instance._replace(facility_price=np.ones(len(every)), relay_price=np.ones(len(every)))
        instance = _with_rows(instance, list(filter(None, parts)))
        return cls(subproblem, instance._replace(most_facilities=level.k_max or len(every)))

    def bound(self, budget: Budget) -> float:
        """On the number of sites where the fewest are wanted, or else on their money."""
        level = self.subproblem.level
        sites = self.subproblem.relay_sites
        if level.closing_total:
            return 0.0
        instance = self.instance._replace(locked=self.instance.locked & (not level.max_closures))
        if level.wants_fewest:
            return float(np.ceil(lower_bound(instance, sites.graph, budget) - WHOLE_TOLERANCE))
        prices = {name: getattr(instance, name) - sites.tie_price for name in ("facility_price", "relay_price")}
        return lower_bound(instance._replace(**prices), sites.graph, budget)

    def search(self, start: LevelSolution, bound: float, budget: Budget, rng: np.random.Generator) -> Facilities | None:
        """With their relays."""
        instance = self.instance
        roles = search_connected_cover(instance, _roles(start), budget, rng, bound)
        if roles is None or not (roles == FACILITY).any():
            return None
        # A relay that may serve as well at no more cost can only shorten the trips.
        spare = np.flatnonzero((roles == RELAY) & (instance.facility_price <= instance.relay_price))
        roles[spare[: instance.most_facilities - (roles == FACILITY).sum()]] = FACILITY
        facilities = self.subproblem.given.take(np.flatnonzero(roles == FACILITY))
        return replace(facilities, relays=self.subproblem.relay_sites.at(np.flatnonzero(roles == RELAY)))


def cheapest_relays(solution: LevelSolution, budget: Budget, rng: np.random.Generator) -> Relays:
    """For the same facilities: a Steiner tree, which is a cover of no rows."""
    sites = solution.subproblem.relay_sites
    start = _roles(solution)
    instance = _network(sites, np.where(start == FACILITY, 0, np.inf), start == FACILITY)
    roles = search_connected_cover(instance, start, budget, rng)
    return solution.relays if roles is None else sites.at(np.flatnonzero(roles == RELAY))


def _roles(solution: LevelSolution) -> Roles:
    roles = np.zeros(len(solution.subproblem.given), np.int8)
    roles[solution.relays.site] = RELAY
    roles[solution.facilities.site] = FACILITY
    return roles


def _network(sites: RelaySites, facility_price: Floats, locked: Bools) -> ConnectedCover:
    graph = sites.graph
    none = np.empty(0, np.int64)
    group = np.arange(graph.size)
    barred = np.zeros(graph.size, bool)
    for table in sites.counts:
        barred[table.site[table.overfills(np.zeros(len(table.most)))]] = True
        # Each count of at most one site becomes a group. Where two overlap, the later stands.
        one_of = (table.most[table.row] < 2) & (table.factor == 1)
        group[table.site[one_of]] = group.max() + 1 + table.row[one_of]
    return ConnectedCover(
        hop_start=graph.start,
        hop_site=graph.other,
        gate=graph.first < NO_PATH,
        mesh=sites.rule.fibre is None,
        max_hops=min(sites.rule.max_hops, graph.size),
        facility_price=facility_price,
        relay_price=np.where(barred, np.inf, sites.prices),
        locked=locked,
        group=np.unique(group, return_inverse=True)[1],
        cover_start=np.zeros(graph.size + 1, np.int64),
        cover_row=none,
        times=none,
        weight=np.empty(0),
        requirement=none,
        needed=np.empty(0),
        most_facilities=graph.size,
    )


def _locked(subproblem: Subproblem, start: LevelSolution) -> Bools:
    """Where only some of the existing facilities must stay, they are those that the start keeps."""
    level = subproblem.level
    existing = np.arange(level.existing)
    kept = existing[np.argsort(~np.isin(existing, start.facilities.site), kind="stable")][: level.kept]
    return np.isin(subproblem.given.site, kept)


def _requirements(subproblem: Subproblem) -> Iterator[_Rows | None]:
    """None for one that is too large to state."""
    level = subproblem.level
    sites = subproblem.given.places
    points = subproblem.points
    if level.share_needed and (service := subproblem.service):
        yield _within(subproblem.cost, sites, points, service)
    for rule in (KeepPromise.of(promise, subproblem) for promise in level.promises):
        rows = _within(rule.cost, sites, rule.points, rule.service)
        yield rows and rows._replace(times=rule.promise.times)
    if level.objective != "coverage" and level.share_needed < 1 and subproblem.cost.norm is None:
        yield _reached(subproblem.cost, sites, points)
    for table in subproblem.relay_sites.counts:
        # A count that needs some of its sites is a row that they cover.
        for count in np.flatnonzero(table.least > 0):
            own = table.site[table.row == count]
            one = np.ones(1)
            yield _Rows(own, np.zeros_like(own), one, np.zeros(1, np.int64), one, int(np.ceil(table.least[count])))


def _within(cost: Cost, sites: Places, points: Places, service: ServiceLevel) -> _Rows | None:
    points = points.take(points.weight > 0)
    pairs = _pairs(cost, sites, points, service.limit)
    by_period = service.each is not None and points.period is not None
    period = points.period if by_period and points.period is not None else np.zeros(len(points), np.int64)
    spare = service.each if by_period and service.each is not None else np.array([service.spare])
    return pairs and _Rows(*pairs, points.weight, period, sums_by(period, points.weight, len(spare)) - spare)


def _reached(cost: Cost, sites: Places, points: Places) -> _Rows | None:
    """Serving every row that some site reaches comes before all else. Most are reached by all, and need no row."""
    pairs = _pairs(cost, sites, points, np.finfo(float).max, partly=True)
    if pairs is None:
        return None
    rows, row = np.unique(pairs[1], return_inverse=True)
    return _Rows(pairs[0], row, np.ones(len(rows)), np.zeros(len(rows), np.int64), np.array([float(len(rows))]))


def _pairs(
    cost: Cost, sites: Places, points: Places, limit: float, *, partly: bool = False
) -> tuple[Ints, Ints] | None:
    """Those within the limit; if `partly`, only of the points that some site is beyond."""
    if len(sites) * len(points) > MOST_PAIRS:
        return None
    found = [np.empty((2, 0), np.int64)]
    count = 0
    for part in chunks(len(points), max(PAIRS_AT_ONCE // len(sites), 1)):
        near = cost.matrix(sites, points.take(part)) <= limit
        site, row = np.nonzero(near & ~near.all(axis=0) if partly else near)
        found.append(np.stack([site, row + part.start]))
        count += len(site)
        if count > MOST_COVERING_PAIRS:
            return None
    site, row = np.hstack(found)
    return site, row


def _with_rows(instance: ConnectedCover, parts: list[_Rows]) -> ConnectedCover:
    first_rows = np.cumsum([0, *(len(part.weight) for part in parts)])
    first_requirements = np.cumsum([0, *(len(part.needed) for part in parts)])
    site = np.concatenate([part.site for part in parts])
    row = np.concatenate([part.row + first for part, first in zip(parts, first_rows, strict=False)])
    order = np.argsort(site, kind="stable")
    return instance._replace(
        cover_start=np.searchsorted(site[order], np.arange(len(instance.gate) + 1)),
        cover_row=row[order],
        times=np.concatenate([np.full(len(part.weight), part.times) for part in parts]),
        weight=np.concatenate([part.weight for part in parts]),
        requirement=np.concatenate([p.period + first for p, first in zip(parts, first_requirements, strict=False)]),
        needed=np.concatenate([part.needed for part in parts]),
    )
