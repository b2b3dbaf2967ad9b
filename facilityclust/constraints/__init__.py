"""The rules that a plan must keep, one to a module."""

from collections.abc import Sequence

import numpy as np

from facilityclust.constraints.capacity import Capacity
from facilityclust.constraints.cardinality import Cardinality
from facilityclust.constraints.connected import Connected
from facilityclust.constraints.constraint import Constraint
from facilityclust.constraints.counts import SiteCounts
from facilityclust.constraints.existing import KeepExisting
from facilityclust.constraints.hosted import Hosted
from facilityclust.constraints.in_its_time import InItsTime
from facilityclust.constraints.linked import Linked
from facilityclust.constraints.min_load import MinLoad
from facilityclust.constraints.product_capacity import ProductCapacity
from facilityclust.constraints.promise import KeepPromise
from facilityclust.constraints.served import Served
from facilityclust.constraints.supplied import Supplied
from facilityclust.constraints.within_limit import WithinLimit
from facilityclust.network.subproblem import Subproblem


def constraints_of(subproblem: Subproblem) -> list[Constraint]:
    """Every rule of a level. This is the one place where the scenario's keys become constraints."""
    level = subproblem.level
    constraints: list[Constraint] = []
    if level.schedule is None:
        constraints.append(Cardinality(level.k_min, np.inf if level.k_max is None else level.k_max))
    if level.kept and level.schedule is None:
        constraints.append(KeepExisting(np.arange(level.existing), level.kept))
    if subproblem.points.level:
        limit = np.inf if level.limit is None else level.limit
        constraints.append(Supplied(limit, level.supply) if level.in_chain else Linked(limit))
    else:
        if level.objective != "coverage":
            constraints.append(Served())
        if level.share_needed and (service := subproblem.service):
            constraints.append(WithinLimit(service))
        constraints += [KeepPromise.of(promise, subproblem) for promise in level.promises]
    if level.backhaul:
        constraints.append(Connected(subproblem))
    if level.below:
        constraints.append(Hosted())
    if np.isfinite(level.offered_capacities).any():
        constraints.append(Capacity(level.capacities(np.append(subproblem.given.site, -1))))
    if level.figures.bounds_products:
        constraints.append(ProductCapacity(level.figures))
    if level.discount is not None:
        constraints.append(InItsTime())
    if level.min_load:
        constraints.append(MinLoad(level.min_load))
    constraints += [SiteCounts(rule, level.sites) for rule in level.rules if rule.counts_sites]
    return constraints


def is_steered(subproblems: Sequence[Subproblem]) -> bool:
    """Whether any rule or cost of these levels may send a point past its cheapest way up."""
    if any(each.level.stock or np.ptp(each.level.figures.unit_cost) or each.level.supply for each in subproblems):
        return True
    if subproblems[-1].level.in_chain and subproblems[-1].points.level:
        return True
    return any(constraint.steers_assignment for each in subproblems for constraint in constraints_of(each))


def takes_nearest(subproblems: Sequence[Subproblem]) -> bool:
    """Whether the best assignment is simply each row's cheapest facility."""
    return len(subproblems) == 1 and not is_steered(subproblems)
