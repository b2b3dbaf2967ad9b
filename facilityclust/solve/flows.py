"""Hub-and-spoke: the hubs through which the traffic between the demand rows goes most cheaply."""

from dataclasses import replace

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.model.flows import Flows
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution, Tier
from facilityclust.network.limits import check_k
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget, clock
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.interrupt import interruptible
from facilityclust.runtime.progress import doing
from facilityclust.solve.prepare import LevelPlugins
from facilityclust.solve.settled import settled
from facilityclust.solvers.hub_and_spoke.instance import HubInstance
from facilityclust.solvers.hub_and_spoke.legs import Legs, legs_of, prepare
from facilityclust.solvers.hub_and_spoke.routes import Routes
from facilityclust.solvers.hub_and_spoke.search import search_hubs
from facilityclust.solvers.median.site_rules import SiteRules

NO_ROUTE = "the hubs give it no route"
PROBE_SITES = 2
PROBE_POINTS = 3
"""A model is first tried on a block of this size. It is not square, so that a transposed answer shows."""


def flows_subproblem(problem: Problem, plugins: LevelPlugins) -> tuple[Ints, Subproblem]:
    """The rows that take part, and their subproblem, once k fits and the model answers."""
    places = problem.demand.places
    rows = np.flatnonzero(~np.isnan(places.x)) if problem.demand.unplaced else np.arange(len(places))
    subproblem = Subproblem(problem.levels[0], Cost(plugins.model, places.earth), places.take(rows))
    check_k(subproblem)
    sites = subproblem.given.places
    if not plugins.prepared:
        prepare(subproblem.cost, sites, subproblem.points)
    legs_of(subproblem.cost, sites.take(slice(PROBE_SITES)), subproblem.points.take(slice(PROBE_POINTS)))
    return rows, subproblem


def solve_flows(problem: Problem, plugins: LevelPlugins, budget: Budget, rng: np.random.Generator) -> Solution:
    """Route as much of the traffic as can be, and that at the lowest cost."""
    rows, subproblem = flows_subproblem(problem, plugins)
    return route_flows(problem, rows, settled(subproblem), budget, rng)


def route_flows(
    problem: Problem,
    rows: Ints,
    subproblem: Subproblem,
    budget: Budget,
    rng: np.random.Generator,
    home: Ints | None = None,
) -> Solution:
    """With a `home` for each point, every site is a hub, and single allocation keeps to that one."""
    assert problem.flows is not None
    level = subproblem.level
    doing("Costing the legs")
    legs = legs_of(subproblem.cost, subproblem.given.places, subproblem.points)
    flows = _routable(problem.flows, rows, len(problem.demand.places), legs)
    instance = HubInstance.of(flows, legs, _site_rules(subproblem))
    if home is not None and flows.single:
        home = np.where(home < 0, instance.network.access.argmin(axis=0), home)
        hubs = subproblem.given.site
        routes = Routes(flows, legs.among(hubs), home[flows.origin], home[flows.destination])
        bound = None
    else:
        doing("Choosing hubs" if level.kept < instance.sites else "Routing the flows")
        with interruptible(budget.interrupted):
            plan, bound = search_hubs(instance, replace(budget, started=clock()), rng)
        hubs = np.sort(plan.hubs)
        facility_of_slot = np.searchsorted(hubs, plan.hubs)
        routes = Routes(flows, legs.among(hubs), facility_of_slot[plan.first], facility_of_slot[plan.last])
    solution = _solution(problem, rows, subproblem, hubs, routes)
    # A bound that counts the penalty for a missing leg says nothing of the cost.
    if bound is not None and routes.routed.all():
        solution = replace(solution, bound=min(level.rate * bound, solution.value))
    return replace(solution, interrupted=budget.interrupted.is_set())


def _site_rules(subproblem: Subproblem) -> SiteRules:
    level = subproblem.level
    sites = subproblem.given
    return SiteRules(
        price=subproblem.prices(sites),
        existing=np.arange(len(sites)) < level.existing,
        fewest=max(level.k_min, level.kept),
        most=min(level.k_max or len(sites), len(sites)),
        keep=level.kept,
    )


def _routable(flows: Flows, rows: Ints, demand_rows: int, legs: Legs) -> Flows:
    """The flows whose ends both have a leg to some site, numbered among `rows`."""
    can_send = np.zeros(demand_rows, bool)
    can_send[rows] = np.isfinite(legs.inward).any(axis=0)
    can_receive = np.zeros(demand_rows, bool)
    can_receive[rows] = np.isfinite(legs.outward).any(axis=0)
    kept = can_send[flows.origin] & can_receive[flows.destination]
    if not kept.any():
        raise InputError(
            "No flow has a route: each needs a cost from its origin to a site, and from a site to its destination. "
            "Give the places positions, or give the table of costs both directions."
        )
    origin = np.searchsorted(rows, flows.origin[kept])
    destination = np.searchsorted(rows, flows.destination[kept])
    return replace(flows, origin=origin, destination=destination, volume=flows.volume[kept])


def _solution(problem: Problem, rows: Ints, subproblem: Subproblem, hubs: Ints, routes: Routes) -> Solution:
    assert problem.flows is not None
    level = subproblem.level
    volumes = problem.flows.volume
    traffic = routes.traffic(level.rate, float(volumes.sum()))
    value = traffic.collection + traffic.transfer + traffic.distribution + float(level.fixed_costs(hubs).sum())
    unrouted = len(volumes) - int(routes.routed.sum())
    remarks = []
    if unrouted:
        remarks.append(
            f"No route was found for {unrouted:,} of the {len(volumes):,} flows, with "
            f"{100 * traffic.unrouted / traffic.volume:.3g}% of the volume. They are not in the cost."
        )
    else:
        # The difference of two sums of the same volumes is only rounding.
        traffic = replace(traffic, unrouted=0.0)
    k_reason = "k was given." if level.k_min == level.k_max else f"With fixed costs, k = {len(hubs)} costs least."
    return Solution(
        problem,
        tiers=(_tier(problem, rows, subproblem, hubs, routes),),
        objective="total",
        value=value,
        k_reason=k_reason,
        curve=((len(hubs), value),),
        unrefined=lambda: value,
        remarks=tuple(remarks),
        traffic=traffic,
    )


def _tier(problem: Problem, rows: Ints, subproblem: Subproblem, hubs: Ints, routes: Routes) -> Tier:
    hub, paid = routes.main_hubs()
    # A row whose every flow was set aside before the search is not one without traffic.
    searched = np.isin(np.arange(len(rows)), np.append(routes.flows.origin, routes.flows.destination))
    hub[(subproblem.points.weight > 0) & ~searched] = -1
    facility = np.full(len(problem.demand.places), -1)
    facility[rows] = hub
    cost = np.full(len(facility), np.nan)
    cost[rows] = np.where(hub < 0, np.nan, paid)
    unserved = dict(problem.demand.unplaced)
    if (hub < 0).any():
        unserved[NO_ROUTE] = rows[hub < 0]
    return Tier(
        facilities=subproblem.given.places.take(hubs),
        site=subproblem.scenario_sites(hubs),
        facility=facility,
        cost=cost,
        cluster=facility,
        unit=subproblem.cost.unit,
        method="auto",
        nearest=False,
        unserved=unserved,
        description=subproblem.cost.describe(),
    )
