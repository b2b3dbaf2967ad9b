"""The general solver: repair the plan, then make each objective least in turn while those before it hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.radius import Radius
from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives import objectives_of
from facilityclust.objectives.objective import LinearObjective
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, evaluate
from facilityclust.solvers.mip.discrete import DiscreteProblem, discretised, most_pairs
from facilityclust.solvers.mip.minimise import minimise
from facilityclust.solvers.mip.params import SEARCH, SIZES
from facilityclust.solvers.mip.repair import least_radius, mended, nearest, repair
from facilityclust.solvers.mip.restricted import Goal
from facilityclust.solvers.mip.step import reassigned

VALUES = ("value", "money", "relays", "total")
"""The fields of `Score` that come after its `question`."""
Bounds = dict[str, float]
"""By the fields of `Score`. Each holds among the plans that are no worse in the fields before it."""


@dataclass(frozen=True, eq=False)
class Searched:
    network: Network
    """No worse than the start. If it breaks a rule, it is the nearest plan found."""
    bounds: Bounds
    infeasible: bool = False
    """Whether it is proved that no plan keeps the rules."""

    def improved_to(self, network: Network) -> "Searched":
        """A bound on the value is lost if the network has changed what was settled before it."""
        bounds = self.bounds
        if network.score.question != self.network.score.question or _settled(network) != _settled(self.network):
            bounds = {field: bound for field, bound in bounds.items() if field not in VALUES}
        return Searched(network, bounds, self.infeasible and not network.feasible)

    def bounded(self, bounds: Bounds) -> "Searched":
        best = {field: max(bound, self.bounds.get(field, bound)) for field, bound in bounds.items()}
        return replace(self, bounds=self.bounds | best)


def _settled(network: Network) -> list[int]:
    """The numbers of facilities that no cost decides."""
    return [each.k for each in network.levels if not each.subproblem.level.costs_decide_k]


def can_state(network: Network) -> bool:
    """Whether the costs of the open facilities fit in a table, with as many candidates beside them."""
    return all(
        2 * len(each.facilities) * len(each.subproblem.points) <= most_pairs(each.subproblem) for each in network.levels
    )


def search_formulation(
    subproblems: Sequence[Subproblem],
    start: Searched,
    budget: Budget,
    rng: np.random.Generator,
    *,
    improve: bool = True,
    last_word: float = 0.0,
) -> Searched:
    """Unless it is to `improve`, it stops at the first plan that keeps the rules, with that plan's best assignment.

    `last_word` is the least work that goes into finding such a plan, however small the budget.
    """
    problem, incumbent = discretised(subproblems, start.network, rng)
    objectives = objectives_of(subproblems)
    if any(violation.source for violation in incumbent.network.violations) and not start.infeasible:
        first_aim = objectives.get("facilities") or objectives["total"]
        assert isinstance(first_aim, LinearObjective)
        incumbent = mended(problem, incumbent, first_aim, budget.part(SEARCH.mending_share), rng)
    if not incumbent.network.feasible:
        doing("Searching for a plan that keeps every rule")
        impossible = start.infeasible
        if not impossible:
            largest = SIZES.last_word_pairs if problem.complete else SIZES.kernel_pairs
            incumbent, impossible = repair(problem, incumbent, (), largest, budget.at_least(last_word), rng)
        if impossible:
            incumbent = nearest(problem, incumbent, (), budget.aside(SEARCH.step_work), rng)
        if not incumbent.network.feasible:
            return Searched(incumbent.network, {}, start.infeasible or (impossible and problem.complete))
    proved: Bounds = {}
    held: list[tuple[LinearObjective, float]] = []
    for field, objective in objectives.items():
        before = incumbent.score
        known = max(start.improved_to(incumbent.network).bounds.get(field, -np.inf), _evident_bound(problem, field))
        part = budget if field == "total" else budget.part(SEARCH.earlier_share)
        if not improve:
            part = budget.part(0)
        if isinstance(objective, LinearObjective):
            goal = Goal(objective, tuple(held))
            if field == "total" and before != start.network.score:
                # The steps so far took no heed of what the assignment costs.
                incumbent = reassigned(problem, incumbent, goal, budget, rng)
            if field == "total" and objectives.keys() & {"value", "money"}:
                part = part.part(SEARCH.tie_share)
            incumbent, bound = minimise(problem, incumbent, goal, known, part, rng)
            held.append((objective, objective.value(incumbent.network.levels)))
        else:
            incumbent, bound = least_radius(problem, incumbent, tuple(held), known, part, rng)
            problem = problem.also(Radius(objective.value(incumbent.network.levels)))
        # What was known may have been about another k, if this step has changed that too.
        same_question = field not in VALUES or incumbent.score.question == before.question
        if problem.complete and same_question:
            proved[field] = bound
    return start.improved_to(evaluate(incumbent.network.levels)).bounded(proved if improve else {})


def _evident_bound(problem: DiscreteProblem, field: str) -> float:
    level = problem.levels[0]
    evident = {
        "unserved_weight": float(level.weight[problem.hopeless].sum()),
        "unserved_rows": float(problem.hopeless.sum()),
        "value": -float(level.weight.sum()) if problem.covers else 0.0,
    }
    return evident.get(field, 0.0)
