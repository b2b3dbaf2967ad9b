"""What a plan says of its k, and of the question that its bound answers."""

from facilityclust.model.problem import Problem, section_at
from facilityclust.scoring.wording import goal
from facilityclust.solve.dispatch import Outcome
from facilityclust.solve.room import Room, without_remainders


def reason_for_k(problem: Problem, outcome: Outcome) -> str:
    level = problem.levels[0]
    subproblem = outcome.network.subproblems[0]
    k = outcome.network.k
    if not level.k_is_open:
        return "k was given."
    if level.priced:
        within = "" if level.limit is None else " within the limit"
        within += " that keeps every promise" if level.promises else ""
        costs = "all their costs" if level.in_chain else "their fixed costs"
        costs += " and the relays" if level.has_relay_costs else ""
        return f"With {costs}, this many facilities give the lowest total{within}."
    asked = max(level.k_min, level.kept)
    if level.backhaul and level.wants_fewest:
        return _reason_for_fewest_sites(problem, outcome)
    if level.loaded and k > asked and k == Room.of(without_remainders(subproblem)).fewest > subproblem.level.k_min:
        return "No fewer facilities have the capacity for the load."
    if level.wants_fewest:
        return _reason_for_fewest(problem, outcome)
    choice = outcome.decisions[0].choice
    if choice is not None and choice.k == k:
        return choice.reason
    return "This is the nearest k found at which every rule holds."


def _reason_for_fewest_sites(problem: Problem, outcome: Outcome) -> str:
    """Under a backhaul, where relays count too."""
    level = problem.levels[0]
    wanted = f"{goal(level)}{' in every period' * (len(problem.demand.periods) > 1)}, and keep the other rules"
    sites = outcome.network.score.facilities
    needed = int(outcome.searched.bounds.get("facilities", 1))
    if sites <= needed:
        return f"No fewer sites, relays included, can {wanted}."
    proof = f"at least {needed:,} are needed" if needed > 1 else "it is not proved that fewer cannot"
    return f"These {sites:,} are the fewest sites found, relays included, that {wanted}; {proof}."


def _reason_for_fewest(problem: Problem, outcome: Outcome) -> str:
    level = problem.levels[0]
    k = outcome.network.k
    needed = int(max(outcome.searched.bounds.get("facilities", 1), outcome.network.subproblems[0].level.k_min))
    wanted = goal(level)
    if len(problem.demand.periods) > 1:
        wanted += " in every period"
    if level.loaded or len(problem.levels) > 1:
        wanted += ", and keep the other rules"
    subproblem = outcome.network.subproblems[0]
    beyond_covering = k > outcome.start.k or needed > max(outcome.decisions[0].result.needed, level.k_min, level.kept)
    if (
        beyond_covering
        and 0 < level.share_needed < 1
        and level.objective != "coverage"
        and subproblem.cost.norm is None
    ):
        wanted += ", and reach as much of the demand"
    if k == max(level.k_min, level.kept) > 1:
        return f"The fewest facilities allowed already {wanted}."
    if k <= needed:
        return f"No fewer facilities can {wanted}."
    proof = f"at least {needed:,} are needed" if needed > 1 else "it is not proved that fewer cannot"
    return f"These are the fewest facilities found that {wanted}; {proof}."


def bound_holds_for(problem: Problem, outcome: Outcome) -> str | None:
    """Whatever was settled before the value, as the end of "the bound holds for …". None if nothing was."""
    if outcome.bound is None:
        return None
    counts = []
    for index, (level, solution) in enumerate(zip(problem.levels, outcome.network.levels, strict=True)):
        if level.k_is_open and not level.costs_decide_k:
            k = solution.k
            if index:
                counts.append(f"{k:,} {'hub' if k == 1 else 'hubs'} in {section_at(index)}")
            elif level.backhaul and level.wants_fewest:
                sites = outcome.network.score.facilities
                counts.append(f"{sites:,} {'site' if sites == 1 else 'sites'} in all")
            else:
                counts.append(f"{k:,} {'facility' if k == 1 else 'facilities'}")
    first = problem.levels[0]
    if len(first.direct_sites) and first.costs_decide_k and first.k_min == 1 and not first.kept:
        # The plants alone might do better still.
        counts.insert(0, "at least one facility")
    provisos = [f"with {' and '.join(counts)}"] if counts else []
    if outcome.network.score.unserved_rows:
        provisos.append("that serve as much of the demand")
    return f"plans {' '.join(provisos)}" if provisos else None
