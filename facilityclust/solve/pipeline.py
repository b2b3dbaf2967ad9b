"""Solve a problem: search for the network, refuse it or lay it out over every row, and say what is known of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from facilityclust.cluster.checked import filled
from facilityclust.cluster.method import Method
from facilityclust.constraints import takes_nearest
from facilityclust.cost.restricted import with_model
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution
from facilityclust.network.subproblem import Subproblem, question_of
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.runtime.interrupt import interrupted_without_plan, interruptible
from facilityclust.runtime.watch import follow, interruption
from facilityclust.scoring.evaluator import Network, evaluate_nearest
from facilityclust.siting.locate import locate_clusters
from facilityclust.solve.backhaul.layout import backhauled
from facilityclust.solve.backhaul.linkable import linkable
from facilityclust.solve.backhaul.stranded import with_backhaul_at_fault
from facilityclust.solve.baseline import baselines
from facilityclust.solve.claims import bound_holds_for, reason_for_k
from facilityclust.solve.curve import curve_of
from facilityclust.solve.dispatch import Outcome, is_thorough, search
from facilityclust.solve.flows import flows_subproblem, solve_flows
from facilityclust.solve.positions import with_good_positions
from facilityclust.solve.prepare import LevelPlugins, first_subproblem, hub_subproblems
from facilityclust.solve.promises import promises_priced
from facilityclust.solve.refusal.counting import check_pair_rules, check_room
from facilityclust.solve.refusal.searched import quick_plan, rescue_or_refuse, short_of_room
from facilityclust.solve.refusal.without_rule import with_rules_at_fault
from facilityclust.solve.runners_up import runners_up
from facilityclust.solve.runners_up.adopt import with_better_runners_up
from facilityclust.solve.settled import settled
from facilityclust.solve.tier import tiers_of
from facilityclust.solve.warm import WarmStart, loosely_started, warm_started

REFINED_ANYWAY = (
    "Despite refine = false the plan was searched further, since the method's own clusters broke a rule. "
    "The service areas are not those clusters."
)


def warm_up() -> None:
    """Load numba's runtime and the first kernels, which a caller can overlap with reading files."""
    Places.at([0.0], [0.0], earth=True).tree  # noqa: B018


def check(problem: Problem, level_plugins: Sequence[LevelPlugins]) -> None:
    """Raise what `solve` would raise before its search."""
    if problem.flows:
        settled(flows_subproblem(problem, level_plugins[0])[1])
    else:
        first, *hubs = _settled(_prepared(problem, level_plugins)[1])
        check_room([first if first.level.stands_anywhere else linkable(first), *hubs])


def solve(problem: Problem, level_plugins: Sequence[LevelPlugins], start: WarmStart | None = None) -> Solution:
    """The plan for a problem, with plugins for each of its levels."""
    rng = np.random.default_rng(problem.seed)
    if problem.flows:
        solution = solve_flows(problem, level_plugins[0], _budget(problem), rng)
        return replace(solution, baselines=cache(partial(baselines, solution, [level_plugins[0].frozen()])))
    rows, as_stated = _prepared(problem, level_plugins)
    subproblems = _settled(as_stated)
    budget = _budget(problem)
    with interruptible(budget.interrupted):
        subproblems[0] = with_good_positions(subproblems[0], budget, rng)
    unlinked = subproblems
    subproblems = [linkable(subproblems[0]), *subproblems[1:]]
    incumbent = None
    if isinstance(start, Solution):
        listed = [
            len(level.named_sites or ()) - len(level.direct_sites) * (not level.sites_move) for level in problem.levels
        ]
        subproblems, incumbent = warm_started(subproblems, listed, rows, start)
    elif start is not None:
        subproblems = [loosely_started(*each) for each in zip(subproblems, start, strict=True)]
    if problem.demand.count is None:
        # The value of a summary is not that of the streamed rows.
        follow(question_of(subproblems))
    try:
        check_room(subproblems)
        solution = _searched(problem, rows, subproblems, level_plugins, incumbent, budget, rng)
    except InfeasibleError as refusal:
        if budget.interrupted.is_set():
            raise
        quickly = partial(quick_plan, budget=budget, rng=rng)
        refusal = with_backhaul_at_fault(refusal, unlinked, subproblems[0], quickly)
        raise with_rules_at_fault(refusal, as_stated, quickly) from None
    frozen = [plugins.frozen() for plugins in level_plugins]
    earth = problem.demand.places.earth
    later = [
        replace(each, cost=with_model(each.cost, plugins.model, earth))
        for each, plugins in zip(subproblems, frozen, strict=True)
    ]
    solution = replace(solution, baselines=cache(partial(baselines, solution, frozen)))
    if solution.interrupted:
        return solution
    return replace(solution, runners_up=cache(partial(runners_up, solution, rows, later)))


def _prepared(problem: Problem, level_plugins: Sequence[LevelPlugins]) -> tuple[Ints | None, list[Subproblem]]:
    rows, first = first_subproblem(problem, level_plugins)
    return rows, [first, *hub_subproblems(problem, level_plugins, first)]


def _settled(subproblems: Sequence[Subproblem]) -> list[Subproblem]:
    check_pair_rules(subproblems[0])
    return [settled(subproblem) for subproblem in subproblems]


def _budget(problem: Problem) -> Budget:
    if problem.time_limit is None:
        return Budget.for_effort(problem.effort, interruption())
    return Budget(problem.time_limit, True, interruption(), effort=problem.effort)


def feasible_outcome(
    subproblems: Sequence[Subproblem],
    methods: Sequence[Method | None],
    budget: Budget,
    rng: np.random.Generator,
    start: Network | None = None,
) -> Outcome:
    """That of the search, if it keeps every rule; else the refusal is raised."""
    with interruptible(budget.interrupted):
        outcome = search(subproblems, methods, budget, rng, start=start)
    failed = outcome.searched
    if outcome.network.feasible:
        if budget.interrupted.is_set() or (wider := short_of_room(outcome, budget, rng)) is None:
            return outcome
        failed = wider
    if budget.interrupted.is_set():
        raise interrupted_without_plan()
    if failed.network.feasible:
        return outcome.improved_to(failed.network)
    return outcome.improved_to(rescue_or_refuse(subproblems, failed, budget, rng))


def _searched(
    problem: Problem,
    rows: Ints | None,
    subproblems: Sequence[Subproblem],
    level_plugins: Sequence[LevelPlugins],
    start: Network | None,
    budget: Budget,
    rng: np.random.Generator,
) -> Solution:
    methods = [plugins.method for plugins in level_plugins]
    refine = all(level.refine for level in problem.levels)
    thorough = is_thorough(subproblems, methods)
    outcome = feasible_outcome(subproblems, methods, budget, rng, start)
    with interruptible(budget.interrupted):
        outcome, values, shares = curve_of(outcome, thorough, budget, rng)
        level = subproblems[0].level
        unswapped = not level.in_chain and (len(subproblems) > 1 or level.loaded or level.needs_general_solver)
        if thorough and not outcome.proved and unswapped:
            outcome = outcome.improved_to(with_better_runners_up(outcome.network, budget))
        best, promises = promises_priced(outcome.subproblems, outcome.network, budget, rng, adopt=thorough)
        outcome = outcome.improved_to(best)
        if thorough:
            values[best.k] = best.value

    network = outcome.network
    first = outcome.decisions[0]
    as_decided = len(subproblems) == 1 and network is outcome.start and first.result.assignment is None
    as_decided = as_decided and not level.in_chain
    nearest = (as_decided or takes_nearest(subproblems)) and (refine or first.labels is None)
    tiers = tiers_of(problem, rows, network, level_plugins, first.clustering, nearest=nearest)
    remarks = []
    if first.clustering and first.clustering.remark:
        remarks.append(first.clustering.remark)
    if not refine and not outcome.start.feasible:
        remarks.append(REFINED_ANYWAY)
    if values[network.k] != network.value:
        remarks.append(f"The curve is that of the core's quick plans, which cost less than those of {tiers[0].method}.")
    return Solution(
        problem,
        tiers,
        objective=problem.levels[0].objective,
        value=network.value,
        k_reason=reason_for_k(problem, outcome),
        curve=tuple(sorted(values.items())),
        unrefined=_unrefined(problem, outcome, level_plugins),
        bound=outcome.bound,
        bound_holds_for=bound_holds_for(problem, outcome),
        remarks=tuple(remarks),
        interrupted=budget.interrupted.is_set(),
        shares=shares,
        promises=promises,
        backhaul=backhauled(network.levels[0], problem.levels[0]),
    )


def _unrefined(problem: Problem, outcome: Outcome, level_plugins: Sequence[LevelPlugins]) -> Callable[[], float]:
    """Computes the value of the method's own clusters, or of several levels before they were placed together."""
    network = outcome.network
    subproblem = network.subproblems[0]
    clustering = outcome.decisions[0].clustering

    def value() -> float:
        if len(network.levels) > 1 or subproblem.level.in_chain:
            return outcome.start.value if outcome.start.feasible else np.nan
        if clustering is None or not subproblem.level.refine:
            return network.value
        if subproblem.level.loaded:
            level = replace(problem.levels[0], refine=False, k_min=network.k, k_max=network.k)
            return solve(replace(problem, levels=(level,)), level_plugins).value
        labels = filled(clustering.labels, network.k, subproblem.points)
        facilities = locate_clusters(subproblem, labels, network.k)
        return evaluate_nearest(subproblem, facilities, labels).value

    return value
