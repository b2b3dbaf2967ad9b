"""One level's first plan, loads aside: choose k, then cluster, site and refine as the level asks."""

from dataclasses import dataclass, replace

import numpy as np

from facilityclust.cluster.checked import Auto, cluster, discover, filled
from facilityclust.cluster.method import Clustering, Method
from facilityclust.model.assignment import Assignment
from facilityclust.model.facilities import Facilities
from facilityclust.model.service_level import SLACK
from facilityclust.network.limits import most_facilities
from facilityclust.network.nearest import assign
from facilityclust.network.subproblem import Subproblem, nearest_assignment
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.siting.locate import in_order_of, locate_clusters
from facilityclust.solve.choose.choice import HIGHEST, Choice, choose_k
from facilityclust.solve.params import LEVEL
from facilityclust.solvers.covering.served import most_served
from facilityclust.solvers.covering.solver import repaired, within_limit
from facilityclust.solvers.median.on_sites import solve_median
from facilityclust.solvers.median.solver import MedianSolver
from facilityclust.solvers.median.start import quick_start
from facilityclust.solvers.single_level import solver_for
from facilityclust.solvers.solver import Counts, Result


@dataclass(frozen=True, eq=False)
class Decision:
    result: Result
    choice: Choice | None = None
    """Where k was read from the data."""
    clustering: Clustering | None = None
    """The method's, if one ran."""
    labels: Ints | None = None
    """Each point's facility, where the clusters are the service areas."""

    def assignment(self, subproblem: Subproblem) -> Assignment:
        return self.result.assignment or nearest_assignment(subproblem, self.result.facilities, self.labels)


def decide(subproblem: Subproblem, method: Method | None, budget: Budget, rng: np.random.Generator) -> Decision:
    """No method means the full search. The plan may miss the limit, if the tuned solvers find none that keeps it."""
    level = subproblem.level
    full_search = method is None and level.refine
    choice = clustering = counted = None
    if not level.k_is_open:
        k = level.k_min
    elif level.priced or level.limit is not None:
        ks = max(level.k_min, level.kept), most_facilities(subproblem, level.k_max)
        if full_search and (level.costs_decide_k or level.wants_fewest):
            start = subproblem.start and quick_start(subproblem, int(np.clip(len(subproblem.start), *ks)), rng)
            return Decision(_solved(subproblem, start, ks, budget, rng, thorough=True))
        sizing = subproblem if level.limit is not None else replace(subproblem, level=replace(level, objective="total"))
        counted = _solved(sizing, None, ks, budget.part(LEVEL.count_share), rng, thorough=True)
        k = len(counted.facilities)
    elif subproblem.preferred_k is not None:
        k = min(max(subproblem.preferred_k, level.k_min, level.kept), most_facilities(subproblem, level.k_max))
    else:
        choice, clustering = _read_k(subproblem, method, rng)
        k = choice.k
    if full_search:
        start = quick_start(subproblem, k, rng, choice.start if choice else None)
        return Decision(_solved(subproblem, start, (k, k), budget, rng, thorough=True), choice)
    clustering = clustering or _clustered(subproblem, method, k, budget, rng)
    decision = replace(_sited(subproblem, clustering, k, counted, budget, rng), choice=choice)
    if counted is None:
        return decision
    # A bound at one k says nothing of the others.
    bound = decision.result.bound
    if level.costs_decide_k and level.refine:
        bound = counted.bound
    return replace(
        decision, result=replace(decision.result, bound=bound, needed=counted.needed, infeasible=counted.infeasible)
    )


def _solved(
    subproblem: Subproblem,
    start: Facilities | None,
    ks: Counts,
    budget: Budget,
    rng: np.random.Generator,
    *,
    thorough: bool,
) -> Result:
    solver = solver_for(subproblem)
    result = solver.solve(subproblem, start, ks, budget, rng, thorough=thorough)
    if isinstance(solver, MedianSolver):
        result = most_served(subproblem, result, ks, budget, rng, thorough=thorough)
    return result


def _read_k(
    subproblem: Subproblem, method: Method | None, rng: np.random.Generator
) -> tuple[Choice, Clustering | None]:
    """k from the data: by the method, with its clusters, or else by the level's rule."""
    level = replace(subproblem.level, k_min=max(subproblem.level.k_min, subproblem.level.kept))
    if method and level.choose == "auto" and (found := discover(method, subproblem.points, subproblem.cost, rng)):
        k = int(found.labels.max()) + 1
        reason = f"The method {method.name} found {k:,} clusters by its own options"
        most = most_facilities(subproblem, min(level.k_max or k, k))
        if level.k_min <= k <= most:
            return Choice(k, f"{reason}.", {}), found
        return Choice(max(most, level.k_min), f"{reason}; this is the nearest k allowed.", {}), None
    # A peak at the end of the range shows as one only from beyond it.
    most = most_facilities(subproblem, 2 * (level.k_max or max(HIGHEST, level.k_min)) + 5)
    return choose_k(level, subproblem.cost, subproblem.points, most, rng), None


def _clustered(
    subproblem: Subproblem, method: Method | None, k: int, budget: Budget, rng: np.random.Generator
) -> Clustering:
    points = subproblem.points
    if method is None and not subproblem.cost.model.uses_positions:
        start = quick_start(subproblem, k, rng)
        start, _ = solve_median(subproblem, start, (k, k), None, budget.part(0), rng, thorough=False)
        return Clustering(assign(subproblem.cost, start.places, points)[0])
    method = method or Auto()
    doing(f"Clustering {len(points):,} places with {method.name}")
    return cluster(method, points, k, subproblem.cost, rng)


def _sited(
    subproblem: Subproblem,
    clustering: Clustering,
    k: int,
    counted: Result | None,
    budget: Budget,
    rng: np.random.Generator,
) -> Decision:
    """A facility for each cluster, refined if the level asks. `counted` is the search that found k, if one did."""
    level = subproblem.level
    labels = filled(clustering.labels, k, subproblem.points)
    doing(f"Siting {k:,} facilities")
    facilities = locate_clusters(
        subproblem, labels, k, rough=level.refine and len(subproblem.points) > LEVEL.rough_rows
    )
    if counted and level.limit is not None:
        # The search chose k because it had a plan, which a search from the clusters might not find again.
        facilities = repaired(subproblem, facilities, counted.facilities, budget.part(LEVEL.repair_share), rng)
        facilities = in_order_of(subproblem, facilities, labels)
    if level.refine:
        doing("Refining the plan")
        return Decision(_solved(subproblem, facilities, (k, k), budget, rng, thorough=False), None, clustering)
    result = Result(facilities)
    if (service := subproblem.service) is not None:
        if subproblem.score(facilities, service).violation:
            plain = replace(subproblem, level=replace(level, objective="total", target=level.share_needed))
            result = within_limit(plain, facilities, budget, rng)
            result = replace(result, facilities=in_order_of(subproblem, result.facilities, labels))
        labels = _brought_within(subproblem, result.facilities, labels)
    return Decision(result, None, clustering, labels)


def _brought_within(subproblem: Subproblem, facilities: Facilities, labels: Ints) -> Ints:
    """The labels, with the heaviest far rows at their cheapest facility, until each period meets its target."""
    service = subproblem.service
    assert service is not None
    points = subproblem.points
    labels, paid = assign(subproblem.cost, facilities.places, points, labels)
    cheapest, least = assign(subproblem.cost, facilities.places, points)
    movable = np.flatnonzero((paid > service.limit) & (least <= service.limit))
    movable = movable[np.argsort(-points.weight[movable], kind="stable")]
    for period, excess in enumerate(service.excesses(paid, points.weight, points.period)):
        own = movable if service.each is None or points.period is None else movable[points.period[movable] == period]
        before = points.weight[own].cumsum() - points.weight[own]
        needed = own[(before <= excess) & (excess > 0) & ~np.isclose(before, excess, atol=0, rtol=SLACK)]
        labels[needed] = cheapest[needed]
    return labels
