"""Real plans with other numbers of facilities than the one that was chosen, to show what each facility adds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facilityclust.constraints.within_limit import covered_shares
from facilityclust.network.limits import most_facilities
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import WORK_PER_SECOND, Budget
from facilityclust.runtime.parallel import spread
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, evaluate_nearest, evaluate_under
from facilityclust.solve.dispatch import Outcome, search
from facilityclust.solve.params import CURVE, DISPATCH
from facilityclust.solve.room import Room
from facilityclust.solvers.covering.curve import coverage_curve


class Curve(NamedTuple):
    outcome: Outcome
    """That of the search, with a plan of the curve in its place if that is better."""
    values: dict[int, float]
    shares: dict[int, float]
    """Where a limit decided k: the covered share of the worst period."""


def curve_of(outcome: Outcome, thorough: bool, budget: Budget, rng: np.random.Generator) -> Curve:
    """`thorough` says that the plan is the full search's, which the plans at other k can be compared with."""
    network = outcome.network
    first = network.subproblems[0]
    level = first.level
    plain = len(network.levels) == 1 and not level.loaded and not level.needs_general_solver
    choice = outcome.decisions[0].choice
    if plain and level.wants_fewest:
        return _coverage(outcome, thorough, budget, rng)
    if plain and choice is not None and level.objective == "total":
        return Curve(outcome, dict(choice.curve_with(network.value)), {})
    others = []
    if thorough and level.k_is_open and level.objective == "total" and not budget.interrupted.is_set():
        others = _neighbours(outcome, plain, budget, rng)
    best = min([network, *others], key=by_score)
    values = {each.k: each.value for each in (network, *others)}
    return Curve(outcome.improved_to(best), values, {})


def _coverage(outcome: Outcome, thorough: bool, budget: Budget, rng: np.random.Generator) -> Curve:
    """With as many facilities as the limit needs, and with fewer."""
    chosen = outcome.network
    subproblem = chosen.subproblems[0]
    curve = Curve(outcome, {}, {})

    def add(network: Network) -> None:
        curve.values[network.k] = network.value
        curve.shares[network.k] = float(np.nanmin(covered_shares(network.levels[0])))

    add(chosen)
    best = chosen
    if not budget.interrupted.is_set():
        fewer = coverage_curve(subproblem, chosen.facilities[0], budget, rng)
        # Each is judged on every row, so large demand gets only the nearest.
        pairs = len(subproblem.points) * (1 if subproblem.cost.norm else chosen.k)
        is_dear = subproblem.level.anywhere and subproblem.cost.model.rugged
        for facilities in fewer[: int((CURVE.judged_rugged_pairs if is_dear else CURVE.judged_pairs) // pairs)]:
            network = evaluate_nearest(subproblem, facilities)
            add(network)
            # The search for the most coverage may meet the target after all. A method's own clusters stay.
            best = min(best, network, key=by_score) if thorough else best
    return curve._replace(outcome=outcome.improved_to(best))


def _neighbours(outcome: Outcome, plain: bool, budget: Budget, rng: np.random.Generator) -> list[Network]:
    """Searched like the plan itself, at less effort. They keep every rule, and serve as much of the demand."""
    chosen = outcome.network
    subproblems = outcome.subproblems
    first, *hubs = subproblems
    most_pairs = CURVE.plain_pairs if plain and first.cost.norm else CURVE.pairs
    if len(first.points) * chosen.k > most_pairs or first.cost.model.rugged:
        return []
    if first.level.discount is not None:
        # Its k changes from period to period.
        return []
    if first.level.needs_general_solver and len(first.points) > DISPATCH.small_rows:
        # At the curve's effort such plans would be too poor to compare with.
        return []
    doing("Trying other numbers of facilities")
    share = CURVE.plain_effort if plain else CURVE.effort
    effort = share * min(budget.effort, 1)

    def at(lane: tuple[int, np.random.Generator]) -> Network:
        k, own_rng = lane
        own = Budget.for_effort(effort, budget.interrupted)
        if budget.timed:
            own = Budget(min(CURVE.time_share * budget.size, own.size / WORK_PER_SECOND), True, budget.interrupted)
        found = search(
            [first.with_k(k), *hubs],
            [None] * len(subproblems),
            own,
            own_rng,
            insist=False,
        )
        return evaluate_under([first, *hubs], found.network)

    counts = _counts_around(first, chosen.k)
    found = spread(at, zip(counts, rng.spawn(len(counts)), strict=True))
    return [each for each in found if each.feasible and each.score.unserved_weight <= chosen.score.unserved_weight]


def _counts_around(subproblem: Subproblem, k: int) -> Sequence[int]:
    level = subproblem.level
    step = 1 + k // CURVE.facilities_per_step
    reach = CURVE.steps * step
    fewest = max(level.k_min, level.kept)
    most = most_facilities(subproblem, min(level.k_max or k + reach, k + reach))
    if len(level.direct_sites):
        most = min(most, level.direct_sites[0])
    elif level.loaded:
        room = Room.of(subproblem)
        fewest = room.fewest
        most = min(most, room.most)
    if level.wants_fewest:
        fewest = k
    return [count for count in range(k - reach, k + reach + 1, step) if count != k and fewest <= count <= most]
