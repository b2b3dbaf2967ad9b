"""Prove a plan best, or better it: reduced-cost fixing, and then HiGHS on whatever is left.

A plan that opens site j costs at least the Lagrangian bound plus j's bound increase, and one that also serves row i
there at least c_ij − λ_i more. Any site or pair that takes the bound past the incumbent is dropped. The rest go into
the one formulation, where a row that it leaves without a facility stands for one that takes an unlisted site.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.constraints.capacity import Capacity
from facilityclust.constraints.cardinality import Cardinality
from facilityclust.constraints.constraint import Constraint
from facilityclust.constraints.existing import KeepExisting
from facilityclust.constraints.min_load import MinLoad
from facilityclust.constraints.within_limit import WithinLimit
from facilityclust.formulation.data import DiscreteLevel, Pairs, Points
from facilityclust.formulation.highs import Start, solve_mip
from facilityclust.formulation.levels import FirstLevel
from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.model.score import Score
from facilityclust.model.service_level import ServiceLevel
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.median.instance import Instance
from facilityclust.solvers.median.lagrangian import Lagrangian
from facilityclust.solvers.median.params import SEARCH


class Proof(NamedTuple):
    opened: Ints
    bound: float
    site: Ints | None
    """Each row's site, or m for none, if HiGHS found a plan."""


class _Unfixed(NamedTuple):
    """What reduced-cost fixing leaves."""

    sites: Ints
    site: Ints
    """Of each pair, as a position in `sites`."""
    row: Ints
    cost: Floats
    may_be_unlisted: Bools
    """Of each row."""


def prove(
    instance: Instance, dual: Lagrangian, opened: Ints, best: Score, budget: Budget, most_pairs: float
) -> Proof | None:
    """HiGHS's plan and bound; None if too many pairs could be part of a plan as good as the `best`."""
    unfixed = _unfixed(instance, dual, opened, dual.gap(best), most_pairs)
    if unfixed is None:
        return None
    model = _formulated(instance, unfixed)
    for constraint in _constraints(instance):
        constraint.add_to(model)
    total = _total(instance, unfixed, model)
    matrix = model.program.minimising(total)
    if best.violation:
        values, bound = solve_mip(matrix, budget)
    else:
        start = Start(model.open, np.isin(unfixed.sites, opened).astype(float))
        values, bound = solve_mip(matrix, budget, start, proving=True)
        # Of the plans that were fixed away, it is only known that they cost more than the incumbent.
        bound = min(bound, best.total)
    if values is None:
        return Proof(opened, bound, None)
    serves = values[model.serve] > 0.5
    serving = np.full(len(instance.least), instance.lists.size)
    serving[unfixed.row[serves]] = unfixed.sites[unfixed.site[serves]]
    return Proof(unfixed.sites[values[model.open] > 0.5], bound, serving)


def _unfixed(instance: Instance, dual: Lagrangian, opened: Ints, gap: float, most_pairs: float) -> _Unfixed | None:
    increase = dual.bound_increases()
    sites = np.union1d(np.flatnonzero(increase <= gap), opened)
    if SEARCH.proof_site_pairs * len(sites) > most_pairs:
        return None
    # A small share of a dear pair adds little, so split rows rule out sites but no pairs.
    pair_gap = np.inf if instance.loads and instance.loads.split else gap
    start, row, cost = instance.lists.among(sites, dual.multipliers + pair_gap)
    site = np.repeat(np.arange(len(sites)), np.diff(start))
    possible = increase[sites][site] + cost - dual.multipliers[row] <= pair_gap
    if np.count_nonzero(possible) > most_pairs:
        return None
    may_be_unlisted = np.isfinite(instance.least) & (instance.least - dual.multipliers <= pair_gap)
    return _Unfixed(sites, site[possible], row[possible].astype(np.int64), cost[possible], may_be_unlisted)


def _formulated(instance: Instance, unfixed: _Unfixed) -> FirstLevel:
    """Its weights and costs serve only the service level, so a pair's cost is how far it is over its row's limit."""
    quota = instance.quota
    loads = instance.loads
    # A row whose list ends within its limit may always have an unlisted site that keeps it, and is never missed.
    weight = np.where(instance.least >= quota.limit, quota.weight, 0)
    points = Points(
        weight,
        load=loads.load if loads else None,
        period=quota.group,
        periods=len(quota.allowed),
        optional=unfixed.may_be_unlisted,
    )
    pairs = Pairs(unfixed.site, unfixed.row, unfixed.cost - quota.limit[unfixed.row])
    level = DiscreteLevel(unfixed.sites, pairs, single_source=bool(loads and not loads.split))
    return Formulation(points, [level]).first


def _constraints(instance: Instance) -> list[Constraint]:
    rules = instance.rules
    quota = instance.quota
    loads = instance.loads
    constraints: list[Constraint] = [
        Cardinality(rules.fewest, rules.most),
        KeepExisting(np.flatnonzero(rules.existing), rules.keep),
    ]
    if loads:
        constraints.append(Capacity(loads.room))
        # Unlisted pairs could fill a facility too, so the least load holds only where there are none.
        if loads.floor and (instance.least >= instance.beyond).all():
            constraints.append(MinLoad(loads.floor))
    if quota.weight.any():
        constraints.append(WithinLimit(ServiceLevel(0.0, float(quota.allowed.sum()), quota.allowed)))
    return constraints


def _total(instance: Instance, unfixed: _Unfixed, model: FirstLevel) -> Expression:
    """Without the penalties, since HiGHS keeps the service level itself."""
    quota = instance.quota
    penalty = instance.penalties[quota.group] * quota.weight
    pair_cost = unfixed.cost - np.where(unfixed.cost > quota.limit[unfixed.row], penalty[unfixed.row], 0)
    unlisted_cost = instance.least - np.where(instance.least >= quota.limit, penalty, 0)
    return [
        Term(0, model.open, instance.rules.price[unfixed.sites]),
        Term(0, model.serve, pair_cost),
        Term(0, model.left[unfixed.may_be_unlisted], unlisted_cost[unfixed.may_be_unlisted]),
    ]
