"""The lowest total where every row may take its cheapest facility."""

import numpy as np

from facilityclust.model.facilities import Facilities
from facilityclust.model.service_level import ServiceLevel
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.median.demand_start import demand_start, needs_demand_start
from facilityclust.solvers.median.on_sites import solve_median
from facilityclust.solvers.median.start import priced_start
from facilityclust.solvers.median.weber import solve_weber
from facilityclust.solvers.rugged.search import search_on_pool, suits_pool_search
from facilityclust.solvers.solver import Counts, Result


class MedianSolver:
    """The p-median and the UFLP on given sites, and the multi-source Weber problem anywhere."""

    def supports(self, subproblem: Subproblem) -> bool:
        level = subproblem.level
        return level.objective == "total" and level.limit is None and not level.loaded

    def solve(
        self,
        subproblem: Subproblem,
        start: Facilities | None,
        ks: Counts,
        budget: Budget,
        rng: np.random.Generator,
        *,
        thorough: bool,
    ) -> Result:
        if thorough and suits_pool_search(subproblem):
            found = search_on_pool(self, subproblem, start, ks, budget, rng)
            if found:
                return found
        if thorough and needs_demand_start(subproblem, budget):
            start = demand_start(subproblem, start, ks, budget, rng)
        start = start or priced_start(subproblem, ks, rng)
        return lowest_total(subproblem, start, ks, None, budget, rng, thorough)


def lowest_total(
    subproblem: Subproblem,
    start: Facilities,
    ks: Counts,
    service: ServiceLevel | None,
    budget: Budget,
    rng: np.random.Generator,
    thorough: bool,
) -> Result:
    """The lowest total that keeps a service level, which `start` does; with a bound on that total."""
    if subproblem.level.anywhere:
        return Result(solve_weber(subproblem, start, ks, service, budget, rng, thorough=thorough))
    facilities, lowest = solve_median(subproblem, start, ks, service, budget, rng, thorough=thorough)
    bound = None if lowest is None else subproblem.level.rate * lowest
    return Result(facilities.take(np.argsort(facilities.site)), bound)
