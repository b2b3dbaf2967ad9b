"""The general solver's linear relaxation alone, for a plan that its steps are unlikely to improve."""

from collections.abc import Sequence

import numpy as np

from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives import objectives_of, stated_field
from facilityclust.objectives.objective import LinearObjective
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.mip.discrete import discretised
from facilityclust.solvers.mip.kernel import Relaxed
from facilityclust.solvers.mip.neighbourhoods import whole
from facilityclust.solvers.mip.params import SIZES
from facilityclust.solvers.mip.restricted import Goal
from facilityclust.solvers.mip.solver import Searched, can_state


def with_relaxed_bound(
    subproblems: Sequence[Subproblem], searched: Searched, budget: Budget, rng: np.random.Generator
) -> Searched:
    """On the stated objective, among the plans that are no worse in those before it."""
    network = searched.network
    objectives = objectives_of(subproblems)
    stated = stated_field(subproblems)
    if stated not in objectives or budget.over or not can_state(network):
        return searched
    problem, incumbent = discretised(subproblems, network, rng)
    if not problem.complete or whole(problem, incumbent).size > SIZES.relaxed_pairs:
        return searched
    held: list[tuple[LinearObjective, float]] = []
    for field, objective in objectives.items():
        if not isinstance(objective, LinearObjective):
            break
        if field == stated:
            return searched.bounded({field: Relaxed(problem, incumbent, Goal(objective, tuple(held)), budget).bound})
        held.append((objective, objective.value(incumbent.network.levels)))
    return searched


def relative_gap(searched: Searched) -> float:
    """Between the plan and the bound on its stated objective."""
    field = stated_field(searched.network.subproblems)
    value = getattr(searched.network.score, field)
    return (value - searched.bounds.get(field, -np.inf)) / (abs(value) or 1)
