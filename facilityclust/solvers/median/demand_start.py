"""A start for facilities anywhere: the plan that the search finds with every demand point as a site.

Under Euclidean distance, free positions gain enough over the rows' own that the Weber search needs no such start.
Under another cost they may gain nothing: a concave one is least on a row, and has a local minimum at every other.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cost.derived import Derived
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.siting.anywhere import is_euclidean
from facilityclust.siting.candidates import with_sites
from facilityclust.siting.relocate import locate_allocate
from facilityclust.solvers.median.on_sites import solve_median
from facilityclust.solvers.median.start import priced_start, quick_start
from facilityclust.solvers.median.weber_params import WEBER
from facilityclust.solvers.solver import Counts


class DemandStartParams(NamedTuple):
    pair_work: int = 50
    """The work for each pair of rows. The cost model is asked for all of them, several times if they are too many to
    keep."""
    rugged_factor: int = 100
    """A rugged model's pairs cost about so many times a formula's."""
    share: float = 0.5
    """Of a time limit, so that the search anywhere has as long."""
    overrun: int = 4
    """With no time limit, its pairs may cost so many budgets of effort 1. The same plan on sites takes as long."""


DEMAND_START = DemandStartParams()


def needs_demand_start(subproblem: Subproblem, budget: Budget) -> bool:
    """Whether the search anywhere could lose to the demand's own sites, and the budget affords their pairs."""
    model = subproblem.cost.model
    # A hub level, or a cost that stands in for other rules, is only one step toward the plan that is asked for.
    is_step = subproblem.points.level > 0 or isinstance(model, Derived)
    if not subproblem.level.anywhere or is_euclidean(subproblem.cost) or is_step:
        return False
    work = DEMAND_START.pair_work * len(subproblem.points) ** 2
    if model.rugged:
        work *= DEMAND_START.rugged_factor
    if budget.timed:
        return work <= DEMAND_START.share * budget.work_left
    return work * budget.effort <= DEMAND_START.overrun * budget.work_left


def demand_start(
    subproblem: Subproblem, start: Facilities | None, ks: Counts, budget: Budget, rng: np.random.Generator
) -> Facilities | None:
    """The better of `start` and the plan on the demand's sites, after locate-allocate."""
    on_demand = _with_demand_as_sites(subproblem)
    fewest, most = ks
    if len(on_demand.given) < fewest:
        return start
    ks = fewest, min(most, len(on_demand.given))
    first = priced_start(on_demand, ks, rng) if start is None else quick_start(on_demand, fewest, rng)

    # Counted work repeats, so on a budget of its own, as large as the whole, that search finds the very same plan.
    part = budget.part(DEMAND_START.share) if budget.timed else replace(budget.part(1), whole=None)
    found, _ = solve_median(on_demand, first, ks, None, part, rng, thorough=True)

    freed = Facilities(found.places, np.where(found.site < subproblem.level.existing, found.site, -1))
    relocated = locate_allocate(subproblem, freed, WEBER.fine_tolerance)
    return relocated if start is None else min(relocated, start, key=subproblem.score)


def _with_demand_as_sites(subproblem: Subproblem) -> Subproblem:
    """The existing facilities, and then each distinct position of the demand that is allowed."""
    level = subproblem.level
    points = subproblem.points
    _, rows = np.unique(np.column_stack([points.x, points.y]), axis=0, return_index=True)
    rows.sort()
    if level.land:
        rows = rows[level.land.contains(points.x[rows], points.y[rows])]
    places = Places.at(points.x[rows], points.y[rows], earth=points.earth)
    return with_sites(subproblem, subproblem.given.beside(Facilities.free(places)))
