"""Bounds under multiple allocation. They hold under single too, which only takes routes away."""

from itertools import combinations
from math import comb

import numpy as np

from facilityclust.arrays import Ints
from facilityclust.search.budget import Budget
from facilityclust.search.flows.multiple import Multiple, routing_work, totals_with, trial_work
from facilityclust.search.flows.network import Choice, Network

CALL = 4e4
"""The work of one step in Python."""


def enumerated(net: Network, choice: Choice, budget: Budget) -> tuple[Ints, float] | None:
    """The best hubs of all and their value, if the budget allows trying every set."""
    sites, work = len(choice.fixed), 0.0
    forced = np.arange(choice.kept if choice.kept == choice.existing else 0)
    free, sizes = sites - len(forced), range(choice.fewest, choice.most + 1)
    for k in sizes:
        if (sets := comb(free, more := k - len(forced))) > budget.work_left:
            return None
        work += sets * (trial_work(net, k) + more / max(free, 1) * (routing_work(net, k) + CALL))
        if work > budget.work_left:
            return None
    budget.spend(work)
    best, least = forced, np.inf
    for k in sizes:
        if k == len(forced):
            least = Multiple(net, forced).total + choice.fixed[forced].sum()
            continue
        for some in combinations(range(len(forced), sites - 1), k - len(forced) - 1):
            if budget.interrupted.is_set() or (budget.timed and budget.over):
                return None
            hubs = np.array([*forced, *some], np.int64)
            spare = choice.spare(hubs)
            last = np.arange(hubs.max(initial=-1) + 1, sites if spare >= 0 else choice.existing * (spare == -1))
            if len(last):
                values = totals_with(net, hubs, Multiple(net, hubs).paid, last) + choice.fixed[last]
                if (value := values.min() + choice.fixed[hubs].sum()) < least:
                    best, least = np.append(hubs, last[values.argmin()]), value
    return best, float(least)


def relaxed(net: Network, choice: Choice, budget: Budget) -> float | None:
    """Every site open, for the fixed costs of only the cheapest few; None if that is too long to compute."""
    sites = len(choice.fixed)
    if routing_work(net, sites) > budget.work_left:
        return None
    budget.spend(routing_work(net, sites))
    return Multiple(net, np.arange(sites)).total + float(np.sort(choice.fixed)[: choice.fewest].sum())
