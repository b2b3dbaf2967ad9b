"""The value of facilities that are given, with no search over where they stand."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from facilityclust.cluster.method import Method
from facilityclust.constraints import takes_nearest
from facilityclust.constraints.counts import SiteCounts
from facilityclust.constraints.pairs import barred_pairs
from facilityclust.cost.restricted import unrestricted
from facilityclust.model.assignment import Assignment
from facilityclust.model.problem import Level, Problem
from facilityclust.model.solution import Solution
from facilityclust.model.violation import Violation
from facilityclust.network.lanes import costed
from facilityclust.network.solution import LevelSolution, subproblem_above
from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives.unserved import LeftOutWeight
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, evaluate, evaluate_nearest, evaluate_under
from facilityclust.solve.backhaul.layout import backhauled
from facilityclust.solve.dispatch import search
from facilityclust.solve.flows import flows_subproblem, route_flows
from facilityclust.solve.general import search_generally, suits_general
from facilityclust.solve.params import GIVEN_SHARE
from facilityclust.solve.prepare import LevelPlugins, first_subproblem, hub_subproblems
from facilityclust.solve.promises import promises_kept
from facilityclust.solve.refusal.counting import check_room
from facilityclust.solve.refusal.cures import cures
from facilityclust.solve.refusal.searched import given_refusal
from facilityclust.solve.settled import settled
from facilityclust.solve.tier import tiers_of
from facilityclust.solvers.capacitated.solver import CapacitatedSolver
from facilityclust.solvers.chain.routing import route, route_what_fits
from facilityclust.solvers.connected_cover.solver import cheapest_relays
from facilityclust.solvers.mip.solver import Searched
from facilityclust.solvers.multilevel.routing import Hierarchy

GIVEN = "given"
"""The method of a level whose facilities are given."""
REASON = "The facilities were given."
WAIVED: tuple[set[str], ...] = (set(), {"limit"}, {"min_load"}, {"limit", "min_load"})
"""The rules that given facilities may break, in the order in which they are given up."""
_NOBODY = Assignment.uncosted(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def solve_given(
    problem: Problem,
    level_plugins: Sequence[LevelPlugins],
    facilities: Sequence[Ints | None],
    assignments: Sequence[Assignment] = (),
    *,
    shedding: bool = False,
) -> Solution:
    """The plan in which just these facilities are open, in this order, even those that serve nobody.

    `facilities` has, for each level, indices into its `sites`; or None, to leave that level to the search. So the
    existing facilities are `np.arange(level.existing)`. The models are prepared as `pipeline.solve` prepares them.

    Rows are assigned as well as the rules allow. A limit, target or least load that cannot be kept is among the
    `violations`. Raises InfeasibleError if the load does not fit, or a facility reaches no hub.

    With `assignments` for every level, they are costed afresh as they stand, whatever rule they break. Those of the
    first level go by the rows of the whole demand. A chain may have those alone, and its links are then routed.

    With `shedding`, load that does not fit or reaches no hub is left unserved, and is no error.
    """
    levels = list(problem.levels)
    plugins = list(level_plugins)
    for index, sites in enumerate(facilities):
        if sites is not None:
            levels[index] = replace(levels[index], k_min=1, k_max=None)
            plugins[index] = replace(plugins[index], method=None)
    any_k = replace(problem, levels=tuple(levels))
    rng = np.random.default_rng(problem.seed)
    if problem.flows:
        every, subproblem = flows_subproblem(any_k, plugins[0])
        subproblem = _pinned(subproblem, problem.levels[0], facilities[0])
        home = assignments[0].facility[every] if assignments else None
        routed = route_flows(problem, every, subproblem, _budget(problem.effort), rng, home)
        return _on_sites(replace(routed, violations=_broken_counts(subproblem)), facilities)

    rows, first = first_subproblem(any_k, plugins)
    unpinned = [first, *hub_subproblems(any_k, plugins, first)]
    unpinned[0] = _with_relays(first, facilities[0], problem.effort, rng)
    subproblems = list(map(_pinned, unpinned, problem.levels, facilities))
    doing(f"Assigning {len(first.points):,} rows")
    if assignments:
        if len(assignments) < len(subproblems):
            assignments = _with_links(subproblems, assignments[0], rows, problem.effort)
        network = _as_assigned(subproblems, assignments, rows)
    else:
        try:
            network = _best_assigned(
                subproblems, [each.method for each in plugins], problem.effort, rng, shedding=shedding
            )
        except InfeasibleError:
            if not (shedding and all(map(_is_pinned, subproblems))):
                raise
            network = _what_fits(subproblems, problem.effort)
    nearest = not assignments and takes_nearest(subproblems)
    tiers = tiers_of(problem, rows, network, plugins, None, nearest=nearest)
    curve = ((network.k, network.value),)
    solution = Solution(
        problem,
        tiers,
        first.level.objective,
        network.value,
        REASON,
        curve,
        violations=network.violations,
        promises=promises_kept(network),
        backhaul=backhauled(network.levels[0], problem.levels[0]),
    )
    return _on_sites(solution, facilities)


def _budget(effort: float) -> Budget:
    return Budget.for_effort(effort).extra(GIVEN_SHARE)


def _pinned(subproblem: Subproblem, level: Level, sites: Ints | None) -> Subproblem:
    if sites is None:
        return settled(subproblem)
    own = subproblem.level
    pinned = replace(level.pinned_to(sites), rate=own.rate, unpaid=own.unpaid, backhaul=own.backhaul)
    return replace(subproblem, level=pinned)


def _with_relays(first: Subproblem, sites: Ints | None, effort: float, rng: np.random.Generator) -> Subproblem:
    """Facilities that come without relays get the cheapest found."""
    if sites is None or not first.chooses_relays:
        return first
    solution = LevelSolution(first, first.given.take(sites), _NOBODY)
    relays = cheapest_relays(solution, _budget(effort), rng) if len(solution.relays) else solution.relays
    return replace(first, level=replace(first.level, backhaul=replace(first.relay_sites.rule, given=relays)))


def _broken_counts(subproblem: Subproblem) -> tuple[Violation, ...]:
    """Of pinned facilities, whoever they serve."""
    solution = LevelSolution(subproblem, subproblem.given, _NOBODY)
    return tuple(violation for rule in subproblem.level.rules for violation in SiteCounts(rule).violations(solution))


def _is_pinned(subproblem: Subproblem) -> bool:
    return not subproblem.level.anywhere and subproblem.level.kept == len(subproblem.given) > 0


def _with_links(
    subproblems: Sequence[Subproblem], lines: Assignment, rows: Ints | None, effort: float
) -> list[Assignment]:
    """The first level's lines as they stand, whatever rule they break, and the best links for their loads."""
    first = _eased(subproblems[0], WAIVED[-1])
    figures = first.level.figures._replace(product_capacity=first.level.figures.product_capacity[:, :0])
    first = replace(first, level=replace(first.level.without_loads(), figures=figures), cost=unrestricted(first.cost))
    served = LevelSolution.costed(first, first.given, lines.among(rows)).assignment
    network = route([first, *subproblems[1:]], [each.given for each in subproblems], _budget(effort), served)
    return [lines, *(each.assignment for each in network.levels[1:])]


def _as_assigned(subproblems: Sequence[Subproblem], assignments: Sequence[Assignment], rows: Ints | None) -> Network:
    levels: list[LevelSolution] = []
    for own, assignment in zip(subproblems, assignments, strict=True):
        subproblem = subproblem_above(own, levels)
        # A pair that a rule bars is costed all the same, and reported.
        any_pair = replace(subproblem, cost=unrestricted(subproblem.cost))
        level = costed(any_pair, subproblem.given, assignment if levels else assignment.among(rows))
        levels.append(replace(level, subproblem=subproblem))
    network = evaluate(levels)
    barred = [violation for level in levels for violation in barred_pairs(level)]
    return replace(network, violations=(*network.violations, *barred))


def _best_assigned(
    subproblems: Sequence[Subproblem],
    methods: Sequence[Method | None],
    effort: float,
    rng: np.random.Generator,
    *,
    shedding: bool,
) -> Network:
    """A limit, the promises or a least load are given up only where they cannot be kept.

    For `shedding`, a refusal seeks no cure, and the promises are given up one by one.
    """
    first = subproblems[0]
    if takes_nearest(subproblems) and _is_pinned(first):
        return evaluate_nearest(first, first.given)
    check_room(subproblems, given=_is_pinned(first))

    def assigned(eased: Sequence[Subproblem]) -> Network:
        if all(map(_is_pinned, eased)):
            return _assigned(Hierarchy(eased, rng), _budget(effort))
        return search(eased, methods, _budget(effort), rng).network

    rules = {"limit" for each in subproblems if each.level.has_service_level}
    rules |= {"min_load" for each in subproblems if each.level.min_load}
    for waived in (each for each in WAIVED if each <= rules):
        eased = [_eased(subproblem, waived) for subproblem in subproblems]
        network = assigned(eased)
        if network.feasible:
            judged = evaluate_under(subproblems, network)
            return _with_promises_that_can_hold(judged, eased, assigned) if shedding else judged

    def quickly(changed: Sequence[Subproblem]) -> Network | None:
        same_k = all(one.level.k_max == other.level.k_max for one, other in zip(changed, eased, strict=True))
        return assigned(changed) if same_k else None

    raise given_refusal(network, [] if shedding else cures(eased, [network], quickly))


def _with_promises_that_can_hold(
    network: Network, eased: Sequence[Subproblem], assigned: Callable[[Sequence[Subproblem]], Network]
) -> Network:
    """Each broken promise is tried in turn, beside those that hold. `eased` has none of them."""
    subproblems = network.subproblems
    promises = subproblems[0].level.promises
    for promise in promises:
        broken = [violation.source for violation in network.violations]
        tried = tuple(each for each in promises if each is promise or each not in broken)
        if promise not in broken or len(tried) == len(promises):
            continue
        first = replace(eased[0], level=replace(eased[0].level, promises=tried))
        other = evaluate_under(subproblems, assigned([first, *eased[1:]]))
        if {each.key for each in other.violations} < {each.key for each in network.violations}:
            network = other
    return network


def _what_fits(subproblems: Sequence[Subproblem], effort: float) -> Network:
    """Only the routing of a chain can leave rows out, and any levels can be taken as one.

    The limit, the promises and a least load are kept if that leaves no more weight out.
    """
    chain = [replace(each, level=replace(each.level, in_chain=True)) for each in subproblems]

    def routed(waived: Collection[str]) -> Network:
        eased = [_eased(each, waived) for each in chain]
        return evaluate_under(chain, route_what_fits(eased, [each.given for each in eased], _budget(effort)))

    def broken(network: Network) -> int:
        return sum(violation.rule != "served" for violation in network.violations)

    freely = routed(WAIVED[-1])
    if not broken(freely):
        return freely
    by_the_rules = routed(WAIVED[0])
    serves_as_much = np.isclose(LeftOutWeight().value(by_the_rules.levels), LeftOutWeight().value(freely.levels))
    return by_the_rules if serves_as_much and broken(by_the_rules) < broken(freely) else freely


def _eased(subproblem: Subproblem, waived: Collection[str]) -> Subproblem:
    level = subproblem.level
    if _is_pinned(subproblem):
        # No assignment mends a rule on which sites are open.
        level = replace(level, rules=(), backhaul=None)
    if "min_load" in waived:
        level = replace(level, min_load=0.0)
    if "limit" in waived:
        # Under coverage the limit is the objective itself, and only the target is a rule.
        level = replace(level, promises=(), target=None, limit=level.limit if level.objective == "coverage" else None)
    return replace(subproblem, level=level)


def _assigned(hierarchy: Hierarchy, budget: Budget) -> Network:
    """To pinned facilities: by the tuned solvers, and then by the general one, as in a search."""
    facilities = [subproblem.given for subproblem in hierarchy.subproblems]
    network = hierarchy.balanced(facilities, budget)
    if hierarchy.subproblems[0].level.in_chain:
        by_total = hierarchy.objective == "total" or not suits_general(hierarchy.subproblems, budget)
        return network if by_total else search_generally(hierarchy, Searched(network, {}), budget).network
    network = min(network, _repacked(hierarchy, network, budget), key=by_score)
    if not network.feasible or suits_general(hierarchy.subproblems, budget):
        network = search_generally(hierarchy, Searched(network, {}), budget).network
    return network


def _repacked(hierarchy: Hierarchy, start: Network, budget: Budget) -> Network:
    """With the first level searched by its own objective, where routing only fits it at a low total."""
    first = hierarchy.subproblems[0]
    hubs = [each.places for each in start.facilities]
    priced = hierarchy.priced(first, hierarchy.onward(0, hubs, start.capacity_duals))
    if not priced.level.loaded:
        return start
    result = CapacitatedSolver().solve(priced, first.given, (start.k, start.k), budget, hierarchy.rng, thorough=True)
    assert result.assignment is not None
    # The search may hand the facilities back in another order.
    in_order = np.append(result.facilities.site, -1)[result.assignment.facility]
    levels = [LevelSolution.costed(first, first.given, result.assignment._replace(facility=in_order))]
    for index, facilities in enumerate(start.facilities[1:], 1):
        onward = hierarchy.onward(index, hubs, start.capacity_duals)
        levels.append(hierarchy.routed_level(hierarchy.above(levels), facilities, onward, budget))
    return evaluate(levels)


def _on_sites(solution: Solution, facilities: Sequence[Ints | None]) -> Solution:
    """With each given facility numbered among all the sites of its level again. No search was made, so no bound."""
    tiers = tuple(
        tier if sites is None else replace(tier, site=sites[tier.site], method=GIVEN)
        for tier, sites in zip(solution.tiers, facilities, strict=True)
    )
    return replace(solution, tiers=tiers, k_reason=REASON, bound=None, unrefined=lambda: solution.value)
