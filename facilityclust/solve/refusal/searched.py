"""The refusal after a search that ended with no plan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.cost.restricted import Restricted
from facilityclust.model.backhaul import BACKHAUL
from facilityclust.model.problem import section_at
from facilityclust.model.promise import Promise
from facilityclust.model.violation import Violation
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.runtime.progress import doing
from facilityclust.scoring.evaluator import Network, by_score, evaluate_nearest, evaluate_under
from facilityclust.scoring.wording import described, setting
from facilityclust.siting.candidates import candidate_positions
from facilityclust.solve.dispatch import Outcome, search
from facilityclust.solve.params import REFUSAL
from facilityclust.solve.refusal.counting import check_room
from facilityclust.solve.refusal.cures import Cure, cures
from facilityclust.solve.room import PRICED_PAIRS
from facilityclust.solvers.covering.served import leaves_out_reachable
from facilityclust.solvers.mip.params import SEARCH
from facilityclust.solvers.mip.solver import Searched


def rescue_or_refuse(
    subproblems: Sequence[Subproblem], searched: Searched, budget: Budget, rng: np.random.Generator
) -> Network:
    """Look for values that would work. If a plan turns up that needs none, it is returned.

    Otherwise this raises a refusal that says whether it is proved, what the nearest plan breaks, and those values.
    """
    nearest = searched.network
    rescued = []

    def quickly(changed: Sequence[Subproblem]) -> Network | None:
        network = quick_plan(changed, budget, rng)
        if network is None or network.score.unserved_weight > nearest.score.unserved_weight:
            return None
        if (as_asked := evaluate_under(nearest.subproblems, network)).feasible:
            rescued.append(as_asked)
        return network

    doing("Looking for values that would work")
    everywhere = _with_every_useful_site(subproblems[0], nearest)
    known = [nearest]
    if everywhere is not None and len(subproblems) == 1 and subproblems[0].level.k_max is None:
        known.append(everywhere)
    found = cures([each.refined() for each in subproblems], known, quickly)
    if rescued:
        return min(rescued, key=by_score)
    raise _refusal(subproblems, searched, found, everywhere)


def quick_plan(subproblems: Sequence[Subproblem], budget: Budget, rng: np.random.Generator) -> Network | None:
    """One that keeps every rule, if a small part of a search finds any."""
    try:
        check_room(subproblems)
    except InfeasibleError:
        return None
    refined = [each.refined() for each in subproblems]
    network = search(refined, [None] * len(refined), budget.side(REFUSAL.effort), rng, insist=False).network
    return network if network.feasible else None


def _refusal(
    subproblems: Sequence[Subproblem], searched: Searched, found: Sequence[Cure], everywhere: Network | None
) -> InfeasibleError:
    nearest = searched.network
    at_fault = _at_fault(subproblems, nearest, found)
    eased = {change.key.rpartition(".")[0] for cure in found for change in cure}
    broken = [violation.source for violation in nearest.violations if violation.source]
    broken += [each for each in subproblems[0].level.promises if each.key in eased and each not in broken]
    stated = [*(rule.label for rule in broken), *(_stated(subproblems[index], key) for index, key in at_fault)]
    stated += ["[backhaul]"] if any(violation.key == BACKHAUL for violation in nearest.violations) else []
    asked = " and ".join(stated) or "every rule"
    level = subproblems[0].level
    if (0, "target") in at_fault and subproblems[0].periods:
        asked += " in every period"
    count = "" if level.k_is_open else f" with k = {level.k_min:,}"
    beyond_reach = _beyond_reach(everywhere)
    proved = searched.infeasible or beyond_reach is not None
    if beyond_reach:
        opening = f"No plan meets {asked}. {beyond_reach}"
    else:
        verdict = f"No plan{count} meets {asked}." if proved else f"No plan{count} was found that meets {asked}."
        opening = " ".join([verdict, *(_in_the_nearest(violation, nearest) for violation in nearest.violations)])
    rules = frozenset("limit" if key == "target" else key for _, key in at_fault)
    rules |= {violation.rule for violation in nearest.violations if violation.source}
    return InfeasibleError(f"{opening} {_advice(found, nearest)}".rstrip(), rules=rules, proved=proved)


def short_of_room(outcome: Outcome, budget: Budget, rng: np.random.Generator) -> Searched | None:
    """A plan that reaches more, if it keeps the rules, or if it is proved that only the loads rule out all such plans.

    Without that proof the plan in hand stands, since it keeps every rule.
    """
    network = outcome.network
    first = network.levels[0]
    if not network.score.unserved_rows or not any(each.level.loaded for each in network.subproblems):
        return None
    if not leaves_out_reachable(first.subproblem, first.facilities):
        return None
    refined = [each.refined() for each in outcome.subproblems]
    roomy = [replace(each, level=each.level.without_loads()) for each in refined]
    wider = search(roomy, [None] * len(roomy), budget.side(REFUSAL.effort), rng, insist=False).network
    if not wider.feasible or wider.score.unserved_weight >= network.score.unserved_weight:
        return None
    bound = outcome.searched.bounds.get("unserved_weight", 0)
    proved = bound > wider.score.unserved_weight + SEARCH.step_gap * network.score.unserved_weight
    as_asked = evaluate_under(network.subproblems, wider)
    return Searched(as_asked, {}, proved) if proved or as_asked.feasible else None


def given_refusal(nearest: Network, found: Sequence[Cure]) -> InfeasibleError:
    """For given facilities that have no room for the demand, or that reach no hub."""
    faults = " ".join(described(violation, "The nearest assignment") for violation in nearest.violations)
    advice = "Add a facility or a hub that they can reach."
    if found:
        advice = f"Add a facility, or set {_alternatives(found)}."
    rules = frozenset(violation.rule for violation in nearest.violations)
    return InfeasibleError(
        f"No way was found to serve the demand from the given facilities. {faults} {advice}", rules=rules
    )


def _at_fault(subproblems: Sequence[Subproblem], nearest: Network, found: Sequence[Cure]) -> list[tuple[int, str]]:
    """The levels and keys that the nearest plan breaks, or that a cure eases."""
    keys = {
        (change.level, change.key) for cure in found for change in cure if change.key != "k" and "." not in change.key
    }
    broken = [each for each in nearest.violations if not each.source]
    keys |= {(each.level, each.rule) for each in broken if each.rule not in ("served", "link") and each.key != BACKHAUL}
    for violation in nearest.violations:
        if violation.rule == "served":
            above = enumerate(subproblems[violation.level :], violation.level)
            keys |= {(index, "capacity") for index, each in above if np.isfinite(each.level.offered_capacities).any()}
    if keys & {(0, "limit"), (0, "target")}:
        keys.add((0, "limit"))
        keys.discard((0, "target"))
        if subproblems[0].level.share_needed < 1:
            keys.add((0, "target"))
    return sorted(keys)


def _stated(subproblem: Subproblem, key: str) -> str:
    """A key, with its value if it has just one."""
    level = subproblem.level
    name = f"{section_at(subproblem.points.level, level.supply)}.{key}"
    if key == "capacity" and level.site_capacities is not None:
        return name
    value = getattr(level, key, None)
    return name if value is None else f"{name} = {value:g}"


def _in_the_nearest(violation: Violation, nearest: Network) -> str:
    if violation.rule == "limit" and not violation.level:
        first = nearest.levels[0]
        paid = np.zeros(len(first.subproblem.points))
        np.maximum.at(paid, first.assignment.row, first.assignment.cost)
        return f"The nearest leaves out {_rows(first.subproblem, violation.rows, paid, 'cost')}."
    return described(violation, "The nearest")


def _with_every_useful_site(subproblem: Subproblem, nearest: Network) -> Network | None:
    """Under a limit: the first level with each row's cheapest site open or, anywhere, a facility at each far row."""
    points = subproblem.points
    level = subproblem.level
    if level.limit is None:
        return None
    if level.anywhere:
        first = nearest.levels[0]
        far = np.unique(first.assignment.row[first.assignment.cost > level.limit])
        if not 0 < len(far) <= REFUSAL.far_rows:
            return None
        facilities = first.facilities.beside(candidate_positions(subproblem.on(points.take(far)), len(far)))
    elif subproblem.cost.norm is not None or len(points) * len(subproblem.given) <= PRICED_PAIRS:
        cheapest = subproblem.cost.nearest(subproblem.given.places, points).site[0]
        facilities = subproblem.given.take(
            np.union1d(cheapest[cheapest >= 0], np.arange(max(level.existing, level.k_min)))
        )
    else:
        return None
    return evaluate_nearest(subproblem, facilities)


def _beyond_reach(everywhere: Network | None) -> str | None:
    """Where the target is missed even with every given site open: the rows that no site has within the limit."""
    if everywhere is None or everywhere.subproblems[0].level.stands_anywhere:
        return None
    first = everywhere.levels[0]
    for violation in everywhere.violations:
        if violation.rule in ("limit", "target"):
            rows = _rows(first.subproblem, violation.rows, first.assignment.cost, "least cost")
            barred = isinstance(first.subproblem.cost.model, Restricted)
            return f"No site {'that the rules allow ' * barred}is within the limit of {rows}."
    return None


def _rows(subproblem: Subproblem, rows: np.ndarray, paid: np.ndarray, label: str) -> str:
    named = []
    for row in rows[: REFUSAL.named_rows]:
        cost = f"{label} {paid[row]:.7g}" if np.isfinite(paid[row]) else "unreachable"
        named.append(f"{subproblem.points.describe(row)} ({_kind(subproblem, row)}{cost})")
    more = f" and {len(rows) - len(named):,} more" if len(rows) > len(named) else ""
    return f"{len(rows):,} {'row' if len(rows) == 1 else 'rows'}: {', '.join(named)}{more}"


def _kind(subproblem: Subproblem, row: int) -> str:
    """In a chain: the row's product and period, as far as it has them, each with a comma after it."""
    period, product = divmod(int(subproblem.kind[row]), subproblem.product_count)
    names = (*subproblem.points.products[product : product + 1], *subproblem.periods[period : period + 1])
    return "".join(f"{name}, " for name in names) if subproblem.level.in_chain else ""


def _advice(found: Sequence[Cure], nearest: Network) -> str:
    if found:
        return f"Set {_alternatives(found)}."
    if any(violation.source for violation in nearest.violations):
        # Where it is a rule on sites or pairs, `with_rules_at_fault` says which to ease.
        return "Raise k, or add sites." if isinstance(nearest.violations[0].source, Promise) else ""
    if any(violation.key == BACKHAUL for violation in nearest.violations):
        return "Add sites that can relay, or allow more or longer hops."
    if products := [violation.rule for violation in nearest.violations if violation.product]:
        return f"Raise {products[0]} at those sites or near them, or allow rows to be split."
    if any(violation.supply and violation.rule == "link" for violation in nearest.violations):
        return (
            "Give [supply] a cost that reaches them. Without one of its own it has [cost], and any last band of that."
        )
    if any(violation.supply for violation in nearest.violations):
        return "Raise the capacity of those plants, or give the facilities lanes from others."
    if any(violation.level for violation in nearest.violations):
        return "Raise a k, a limit or a capacity of the hubs, or add sites to them."
    if any(violation.rule in ("limit", "target") for violation in nearest.violations):
        return "Add a site that reaches them, or give them a weight of 0."
    return "Raise the capacity, or set facilities.split = true."


def _alternatives(found: Sequence[Cure]) -> str:
    return ", or ".join(" and ".join(map(setting, cure)) for cure in found)
