"""A runner-up that beats the plan takes its place."""

from facilityclust.network.solution import LevelSolution
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network, by_score, evaluate
from facilityclust.solve.runners_up import runners_up_of
from facilityclust.solvers.iterated import Patience, iterated_search
from facilityclust.solvers.multilevel.routing import Hierarchy

GAIN = 1e-6
"""The share of the value that a swap must save. A smaller one is within what "optimal" allows."""
SWAP_WORK = 2e8
"""For ranking the runners-up once, and assigning the rows afresh."""
SWAP_EFFORT = 0.02
"""Of that assignment, which need only match the estimate."""
MOST_SWAPS = 8
"""A search that has run its course leaves few."""


def with_better_runners_up(network: Network, budget: Budget) -> Network:
    """For plans under loads or hubs, whose searches do not end on a descent by swaps."""
    subproblems = network.subproblems
    if any(each.level.below for each in subproblems) or all(each.level.stands_anywhere for each in subproblems):
        return network
    hierarchy = Hierarchy(subproblems)
    work = Budget(MOST_SWAPS * SWAP_WORK, interrupted=budget.interrupted)

    def swapped(plan: Network, _: int) -> Network:
        work.spend(SWAP_WORK)
        gains = [
            (extra, each.index, facility, site)
            for each in runners_up_of(subproblems, plan.levels)
            for extra, facility, site, note in zip(each.extra, each.facility, each.site, each.notes, strict=True)
            if extra < -GAIN * plan.value and not note
        ]
        if not gains:
            return plan
        _, index, facility, site = min(gains)
        facilities = plan.facilities
        sites = facilities[index].site.copy()
        sites[facility] = site
        facilities[index] = plan.levels[index].subproblem.given.take(sites)
        handed_over: list[LevelSolution] = []
        for own, level in zip(facilities, plan.levels, strict=True):
            handed_over.append(LevelSolution.costed(hierarchy.above(handed_over), own, level.assignment))
        rerouted = hierarchy.balanced(facilities, Budget(SWAP_WORK, effort=SWAP_EFFORT))
        return min(evaluate(handed_over), rerouted, key=by_score)

    return iterated_search(network, swapped, by_score, work, Patience(rounds=1))
