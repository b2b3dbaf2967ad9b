"""Prove a plan best, or better it, where the prices leave few enough pairs for HiGHS."""

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.search.budget import Budget
from facilityclust.search.dual import Dual
from facilityclust.search.instance import Instance
from facilityclust.search.mip import Program
from facilityclust.search.rules import Rules


def open_sites(program: Program, rules: Rules) -> Ints:
    """Add a variable for each site being open, at its price and within the rules."""
    is_open = program.variables(rules.price, whole=True)
    program.require(1, rules.fewest, rules.most, (0, is_open, 1))
    program.require(1, rules.keep, np.inf, (0, is_open[rules.standing], 1))
    return is_open


def prove(instance: Instance, dual: Dual, opened: Ints, budget: Budget, most_pairs: float) -> tuple[Ints, float] | None:
    """HiGHS's plan and bound; None if too many pairs could be part of a plan as cheap as this one."""
    excess, total = instance.standing(opened)
    slack = np.inf if excess else total - dual.bound + 1e-9 * total
    handicap = dual.handicaps()
    sites = np.union1d(np.flatnonzero(handicap <= slack), opened)
    if len(sites) > most_pairs / 4:
        return None
    lists = instance.lists.among(sites, dual.offers + slack)
    site = np.repeat(np.arange(len(sites)), np.diff(lists.start))
    possible = handicap[sites][site] + lists.cost - dual.offers[lists.other] <= slack
    if np.count_nonzero(possible) > most_pairs:
        return None
    site, row, cost = site[possible], lists.other[possible].astype(np.int64), lists.cost[possible]
    edge, mass, allowed = instance.quota
    unlisted = np.flatnonzero(np.isfinite(instance.least) & (instance.least - dual.offers <= slack))
    program, pairs = Program(), np.arange(len(site))
    is_open = open_sites(program, instance.rules.among(sites))
    serves, elsewhere = program.variables(cost), program.variables(instance.least[unlisted])
    program.require(len(mass), 1, 1, (row, serves, 1), (unlisted, elsewhere, 1))
    program.require(len(pairs), -np.inf, 0, (pairs, serves, 1), (pairs, is_open[site], -1))
    if mass.any():
        far, unit = cost > edge[row], mass[mass > 0].mean()
        lost = mass[unlisted] * (instance.least >= edge)[unlisted]
        program.require(
            1, -np.inf, allowed / unit, (0, serves[far], mass[row[far]] / unit), (0, elsewhere, lost / unit)
        )
    values, bound = program.solve(budget, np.isin(sites, opened).astype(float), proving=True)
    found = opened if values is None else sites[values[is_open] > 0.5]
    return found, bound if excess else min(bound, total)
