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
from facilityclust.network.hops import PAIRS_AT_ONCE
from facilityclust.network.relays import RelaySites
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import chunks
from facilityclust.solvers.connected_cover.bound import lower_bound
from facilityclust.solvers.connected_cover.costs import RowCosts
from facilityclust.solvers.connected_cover.instance import FACILITY, RELAY, ConnectedCover, Roles
from facilityclust.solvers.connected_cover.params import SERVING_PARAMS
from facilityclust.solvers.connected_cover.presolve import positive_prices
from facilityclust.solvers.connected_cover.search import DEFAULT_PARAMS, search_connected_cover

MOST_PAIRS = 2e9
MOST_COVERING_PAIRS = 6e7
"""With more pairs of site and row, or more of them within the limits, the cover is not stated."""
WHOLE_TOLERANCE = 1e-4
"""A bound on a count is rounded up, unless it is above a whole number by no more than this."""
REACHING_SHARE = 0.7
"""Of the budget, for a plan that reaches every row, where there may be none."""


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


def is_serving(subproblem: Subproblem) -> bool:
    """Whether the plan is decided by a sum over the rows, each at its cheapest facility, and by the sites' prices."""
    level = subproblem.level
    if level.in_chain or level.wants_fewest or is_covering(subproblem):
        return False
    return level.objective != "worst" or level.costs_decide_k


class CoverProblem(NamedTuple):
    """It knows nothing of loads or hubs."""

    subproblem: Subproblem
    instance: ConnectedCover
    fallback: ConnectedCover | None = None
    """Where k may not allow every row to be reached: the same, with a price on those that are not."""

    @classmethod
    def of(cls, start: LevelSolution) -> "CoverProblem | None":
        """None if it is too large to state."""
        subproblem = start.subproblem
        level = subproblem.level
        parts = list(_requirements(subproblem))
        may_miss = level.objective != "coverage" and level.share_needed < 1 and subproblem.cost.norm is None
        reaching = [_reached(subproblem)] if may_miss else []
        if not all(parts + reaching):
            return None
        sites = subproblem.relay_sites
        every = subproblem.given.site
        figures = level.figures.at(every)
        prices = (level.fixed_costs(every) + figures.opening_cost - figures.closing_cost).clip(min=0)
        network = _network(sites, prices + sites.tie_price, (every < level.existing) & (not level.max_closures))
        network = network._replace(most_facilities=subproblem.preferred_k or level.k_max or len(every))
        if level.wants_fewest:
            network = network._replace(facility_price=np.ones(len(every)), relay_price=np.ones(len(every)))
        instance = _with_rows(network, list(filter(None, parts + reaching)))
        if not is_serving(subproblem):
            return cls(subproblem, instance)
        costs = RowCosts.of(start)
        if costs is None:
            return None
        if level.objective == "coverage" and not level.costs_decide_k:
            return cls(subproblem, _maximal_cover(start, instance, costs))
        fallback = None
        if reaching and not costs.reached.all():
            fallback = costs.paid_in(_with_rows(network, list(filter(None, parts))), level.rate, banned=True)
        return cls(subproblem, costs.paid_in(instance, level.rate), fallback)

    def bound(self, budget: Budget) -> float:
        """On the number of sites where the fewest are wanted, or else on their money."""
        level = self.subproblem.level
        sites = self.subproblem.relay_sites
        if level.closing_total:
            return 0.0
        instance = self.instance
        if level.wants_fewest:
            return float(np.ceil(lower_bound(instance, sites.graph, budget) - WHOLE_TOLERANCE))
        prices = {name: getattr(instance, name) - sites.tie_price for name in ("facility_price", "relay_price")}
        return lower_bound(instance._replace(**prices), sites.graph, budget)

    def search(self, start: LevelSolution, bound: float, budget: Budget, rng: np.random.Generator) -> Facilities | None:
        """With their relays."""
        instance = self.instance
        params = DEFAULT_PARAMS if instance.serving is None else SERVING_PARAMS
        part = budget if self.fallback is None else budget.part(REACHING_SHARE)
        roles = search_connected_cover(instance, _roles(start), part, rng, bound, params)
        if roles is None and self.fallback is not None:
            roles = search_connected_cover(self.fallback, _roles(start), budget, rng, bound, params)
        if roles is None or not (roles == FACILITY).any():
            return None
        # A relay that may serve as well at no more cost can only shorten the trips.
        spare = np.flatnonzero((roles == RELAY) & (instance.facility_price <= instance.relay_price))
        roles[spare[: instance.most_facilities - (roles == FACILITY).sum()]] = FACILITY
        return self._facilities(roles)

    def with_shorter_trips(self, best: LevelSolution, budget: Budget, rng: np.random.Generator) -> Facilities | None:
        """For a covering whose sites all have one price and all serve: as many, with the least serving cost."""
        instance = self.instance
        price = instance.facility_price
        if instance.serving is not None or len(best.relays) or np.ptp(price) or (instance.relay_price < price).any():
            return None
        if budget.over or (costs := RowCosts.of(best)) is None:
            return None
        instance = instance._replace(
            facility_price=np.zeros(len(price)),
            relay_price=np.full(len(price), np.inf),
            most_facilities=len(best.facilities),
        )
        instance = costs.paid_in(instance, 1.0)
        roles = search_connected_cover(instance, _roles(best), budget, rng, params=SERVING_PARAMS)
        return None if roles is None else self._facilities(roles)

    def _facilities(self, roles: Roles) -> Facilities:
        facilities = self.subproblem.given.take(np.flatnonzero(roles == FACILITY))
        return replace(facilities, relays=self.subproblem.level.relays_on(np.flatnonzero(roles == RELAY)))


def _maximal_cover(start: LevelSolution, instance: ConnectedCover, costs: RowCosts) -> ConnectedCover:
    level = start.subproblem.level
    assert level.limit is not None
    if not level.has_relay_costs:
        # Free relays are counted before the trips.
        trips = level.rate * float(costs.weight @ costs.paid)
        instance = instance._replace(relay_price=instance.relay_price + trips)
    prices = np.append(instance.facility_price, instance.relay_price)
    money = positive_prices(prices).mean() * (len(start.facilities) + len(start.relays))
    return costs.covered_in(instance, level.rate, level.limit, money)


def cheapest_relays(solution: LevelSolution, budget: Budget, rng: np.random.Generator) -> Relays:
    """For the same facilities: a Steiner tree, which is a cover of no rows."""
    sites = solution.subproblem.relay_sites
    start = _roles(solution)
    instance = _network(sites, np.where(start == FACILITY, 0, np.inf), start == FACILITY)
    roles = search_connected_cover(instance, start, budget, rng)
    return solution.relays if roles is None else sites.level.relays_on(np.flatnonzero(roles == RELAY))


def _roles(solution: LevelSolution) -> Roles:
    roles = np.zeros(len(solution.subproblem.given), np.int8)
    roles[solution.relays.site] = RELAY
    roles[solution.facilities.site] = FACILITY
    return roles


def _network(sites: RelaySites, facility_price: Floats, locked: Bools) -> ConnectedCover:
    graph = sites.graph
    group = np.arange(graph.size)
    barred = np.zeros(graph.size, bool)
    for table in sites.counts:
        barred[table.site[table.overfills(np.zeros(len(table.most)))]] = True
        # Each count of at most one site becomes a group. Where two overlap, the later stands.
        one_of = (table.most[table.row] < 2) & (table.factor == 1)
        group[table.site[one_of]] = group.max() + 1 + table.row[one_of]
    no_covers = np.zeros(graph.size + 1, np.int64), np.empty(0, np.int64)
    return ConnectedCover.unweighted((graph.start, graph.other), no_covers, rows=0)._replace(
        gate=graph.first < NO_PATH,
        mesh=sites.rule.fibre is None,
        max_hops=min(sites.rule.max_hops, graph.size),
        facility_price=facility_price,
        relay_price=np.where(barred, np.inf, sites.prices),
        locked=locked,
        group=np.unique(group, return_inverse=True)[1],
        needed=np.empty(0),
    )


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
    if level.max_closures and level.kept:
        yield _at_least(level.kept, np.arange(level.existing))
    if is_serving(subproblem):
        fewest = subproblem.preferred_k or level.k_min
        if level.loaded and level.costs_decide_k:
            fewest = max(fewest, level.fewest_to_hold(points.loads.sum() / subproblem.period_count) or 0)
        yield _at_least(max(fewest, 1), subproblem.given.site)
    for table in subproblem.relay_sites.counts:
        for count in np.flatnonzero(table.least > 0):
            yield _at_least(int(np.ceil(table.least[count])), table.site[table.row == count])


def _at_least(count: int, sites: Ints) -> _Rows:
    """So many facilities among these sites: one row that they all cover."""
    one = np.ones(1)
    return _Rows(sites, np.zeros_like(sites), one, np.zeros(1, np.int64), one, count)


def _within(cost: Cost, sites: Places, points: Places, service: ServiceLevel) -> _Rows | None:
    points = points.take(points.weight > 0)
    pairs = _pairs(cost, sites, points, service.limit)
    if service.each is not None and points.period is not None:
        period, spare = points.period, service.each
    else:
        period, spare = np.zeros(len(points), np.int64), np.array([service.spare])
    return pairs and _Rows(*pairs, points.weight, period, sums_by(period, points.weight, len(spare)) - spare)


def _reached(subproblem: Subproblem) -> _Rows | None:
    """Serving every row that some site reaches comes before all else. Most are reached by all, and need no row."""
    pairs = _pairs(subproblem.cost, subproblem.given.places, subproblem.points, np.finfo(float).max, partly=True)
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
