"""One pass up the levels, each searched by its tuned solver at the prices of those above."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.network.legs import Onward, leg_costs
from facilityclust.network.limits import most_facilities
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network
from facilityclust.solvers.multilevel.lean import can_lean, leaned
from facilityclust.solvers.multilevel.params import DESCENT
from facilityclust.solvers.multilevel.routing import Hierarchy
from facilityclust.solvers.single_level import solver_for
from facilityclust.solvers.solver import Result


class Sweep(NamedTuple):
    network: Network
    bound: float | None
    """On the first level with its onward legs, for the hubs as they were."""


def swept(
    hierarchy: Hierarchy,
    start: Sequence[Facilities],
    duals: Sequence[Floats] | None,
    budget: Budget,
    *,
    thorough: bool,
    first_only: bool = False,
) -> Sweep:
    facilities = list(start)
    levels: list[LevelSolution] = []
    bound = None
    for index in range(len(facilities)):
        subproblem = hierarchy.above(levels)
        onward = hierarchy.onward(index, [each.places for each in facilities], duals)
        if subproblem.level.below:
            facilities[index] = subproblem.given.take(
                _hosts(subproblem.cost, facilities[index].places, subproblem.points)
            )
        if not (first_only and index):
            part = budget if first_only else budget.part(DESCENT.level_share)
            result = _searched(hierarchy, subproblem, facilities[index], onward, part, thorough)
            facilities[index] = result.facilities
            bound = bound if index else result.bound
        levels.append(hierarchy.routed_level(subproblem, facilities[index], onward, budget))
    return Sweep(hierarchy.routed(facilities, budget, duals), bound)


def linked(subproblem: Subproblem, onward: Onward | None, *, hosting: bool = False) -> tuple[Subproblem, Ints]:
    """The subproblem without the given sites that reach no hub, where enough are left; and which those left are.

    With `hosting`, the hubs stand on this level's facilities, so the sites under them count as existing ones.
    """
    level = subproblem.level
    every = subproblem.given.site
    if level.anywhere or onward is None:
        return subproblem, every
    may_have_to_stay = (every < level.existing) & (level.kept > 0)
    keep = np.flatnonzero(np.isfinite(onward(subproblem.given.places)) | may_have_to_stay)
    if len(keep) < max(level.k_min, 1):
        keep = every
    existing = int((keep < level.existing).sum())
    closures = existing - level.kept
    if hosting and not level.existing:
        hosts = _hosts(onward.cost, onward.hubs, subproblem.given.places)
        keep = np.append(hosts, np.setdiff1d(keep, hosts))
        existing = len(hosts)
    elif len(keep) == len(every):
        return subproblem, every
    level = replace(level.on_sites(keep), existing=existing, max_closures=closures)
    return replace(subproblem, level=level, start=None), keep


def true_bound(subproblem: Subproblem, priced: Subproblem, bound: float | None) -> float | None:
    """None where a target lets rows pay the barrier beyond the limit, which is in the bound but is no true cost."""
    exact = priced.level.limit == subproblem.level.limit or subproblem.level.share_needed == 1
    return bound if exact else None


def _hosts(cost: Cost, hubs: Places, below: Places) -> Ints:
    """A different place below for each hub, the cheapest, as far as there are enough."""
    costs = np.nan_to_num(leg_costs(cost, hubs, below))
    chosen = []
    for row in costs[: len(below)]:
        chosen.append(row.argmin())
        costs[:, chosen[-1]] = np.inf
    return np.array(chosen)


def _searched(
    hierarchy: Hierarchy,
    subproblem: Subproblem,
    start: Facilities,
    onward: Onward | None,
    budget: Budget,
    thorough: bool,
) -> Result:
    above = hierarchy.subproblems[subproblem.points.level + 1 :]
    usable, sites = linked(subproblem, onward, hosting=bool(above) and above[0].level.below)
    priced = hierarchy.priced(usable, onward)
    level = priced.level
    if usable is not subproblem:
        must_stay = (np.arange(len(sites)) < level.existing) & (level.max_closures == 0)
        order = np.lexsort((~np.isin(sites, start.site), ~must_stay))
        start = priced.given.take(order[: max(len(start), level.kept)])
    ks = len(start), len(start)
    if level.costs_decide_k:
        ks = max(level.k_min, level.kept), max(most_facilities(priced, level.k_max), len(start))
    budget.spend(DESCENT.work_per_level)
    pairs = len(subproblem.points) * len(start)
    if pairs > DESCENT.many_pairs and can_lean(priced):
        start = leaned(priced, start)
        budget.spend(DESCENT.median_work * pairs)
        if ks[0] == ks[1] and budget.work_left < DESCENT.swap_work * pairs:
            return Result(start)
    result = solver_for(priced).solve(priced, start, ks, budget, hierarchy.rng, thorough=thorough)
    facilities = result.facilities if level.anywhere else subproblem.given.take(sites[result.facilities.site])
    return Result(facilities, true_bound(subproblem, priced, result.bound))
