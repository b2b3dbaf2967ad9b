"""From a plan that breaks rules to one that keeps them, or to the proof that there is none."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.constraints.radius import Radius
from facilityclust.objectives.objective import LinearObjective
from facilityclust.objectives.worst import WorstCase
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import evaluate
from facilityclust.solvers.mip.discrete import DiscretePlan, DiscreteProblem
from facilityclust.solvers.mip.lns import neighbourhood_search
from facilityclust.solvers.mip.minimise import Minimum
from facilityclust.solvers.mip.neighbourhoods import whole
from facilityclust.solvers.mip.params import MENDING_PATIENCE, REPAIR_PATIENCE, SEARCH, SIZES
from facilityclust.solvers.mip.restricted import Goal, Held
from facilityclust.solvers.mip.step import solve_restricted


class Repair(NamedTuple):
    incumbent: DiscretePlan
    """Feasible, or else the nearest to that."""
    impossible: bool
    """Whether it is proved that no plan on the problem's candidates keeps the rules."""


def repair(
    problem: DiscreteProblem,
    incumbent: DiscretePlan,
    held: Held,
    most_pairs: float,
    budget: Budget,
    rng: np.random.Generator,
) -> Repair:
    """The whole program has the last word if it has up to `most_pairs`. A large one waits for the neighbourhoods."""
    everything = whole(problem, incumbent)
    small = everything.size <= SIZES.affordable(budget, SIZES.kernel_pairs)
    if small:
        step = solve_restricted(
            problem, incumbent, everything, Goal(None, held), budget.part(SEARCH.earlier_share), rng
        )
        if step.incumbent.network.feasible or step.bound == np.inf:
            return Repair(step.incumbent, step.bound == np.inf)
    incumbent = nearest(problem, incumbent, held, budget.part(SEARCH.earlier_share), rng)
    if incumbent.network.feasible or small or everything.size > SIZES.affordable(budget, most_pairs):
        return Repair(incumbent, False)
    step = solve_restricted(problem, incumbent, everything, Goal(None, held), budget, rng)
    return Repair(step.incumbent, step.bound == np.inf)


def mended(
    problem: DiscreteProblem,
    incumbent: DiscretePlan,
    objective: LinearObjective,
    budget: Budget,
    rng: np.random.Generator,
) -> DiscretePlan:
    """A good plan that keeps the rules, if one step leads to any. `nearest` would open whatever helps, at any cost."""
    return neighbourhood_search(
        problem, incumbent, Goal(objective), budget, rng, _is_feasible, patience=MENDING_PATIENCE
    )


def nearest(
    problem: DiscreteProblem, incumbent: DiscretePlan, held: Held, budget: Budget, rng: np.random.Generator
) -> DiscretePlan:
    """The plan that breaks the rules least."""
    goal = Goal(None, held, elastic=True)
    return neighbourhood_search(problem, incumbent, goal, budget, rng, _is_feasible, patience=REPAIR_PATIENCE)


def _is_feasible(plan: DiscretePlan) -> bool:
    return plan.network.feasible


def least_radius(
    problem: DiscreteProblem,
    incumbent: DiscretePlan,
    held: Held,
    bound: float,
    budget: Budget,
    rng: np.random.Generator,
) -> Minimum:
    """The least worst case, by bisection among the costs of the pairs. `bound` is one that is already known."""
    level = problem.levels[0]
    counted = (level.weight > 0) & ~problem.hopeless
    costs = np.where(level.allowed, level.costs, np.inf)[:, counted]
    if incumbent.score.unserved_rows <= problem.hopeless.sum():
        bound = max(bound, costs.min(axis=0).max(initial=0))
    radii = np.unique(costs[(costs >= bound) & (costs < WorstCase().value(incumbent.network.levels))])
    proved = low = 0
    high = len(radii)
    while low < high and not budget.over:
        middle = (low + high) // 2
        doing(f"Searching all rules together: worst case {incumbent.network.value:,.7g}")
        narrower = problem.also(Radius(radii[middle]))
        start = replace(incumbent, network=evaluate(incumbent.network.levels, narrower.extra))
        found, impossible = repair(narrower, start, held, SIZES.kernel_pairs, budget.part(SEARCH.radius_share), rng)
        if found.network.feasible:
            incumbent = found
            high = int(np.searchsorted(radii, WorstCase().value(found.network.levels)))
        else:
            low = middle + 1
            proved = low if impossible else proved
    worst = WorstCase().value(incumbent.network.levels)
    return Minimum(incumbent, min(np.append(radii, worst)[proved], worst))
