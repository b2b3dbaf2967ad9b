"""What a plan is judged by, one objective or group of cost terms to a module."""

from collections.abc import Sequence

from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives.count import FacilityCount
from facilityclust.objectives.coverage import Coverage, UncoveredCost
from facilityclust.objectives.objective import LinearObjective, Objective
from facilityclust.objectives.on_load import LoadCost
from facilityclust.objectives.relays import RelayCost, RelayCount
from facilityclust.objectives.standing import StandingCost
from facilityclust.objectives.total import ServingCost, Total
from facilityclust.objectives.unserved import UnservedRows, UnservedWeight
from facilityclust.objectives.worst import WorstCase


def objectives_of(subproblems: Sequence[Subproblem]) -> dict[str, Objective]:
    """Those that apply, by the fields of `Score` that they fill and in that order. Each breaks the ties of the last."""
    first, *hubs = subproblems
    level = first.level
    objectives: dict[str, Objective] = {}
    if level.objective != "coverage":
        objectives["unserved_weight"] = UnservedWeight()
        objectives["unserved_rows"] = UnservedRows()
    if level.wants_fewest:
        objectives["facilities"] = RelayCount(with_facilities=True) if level.backhaul else FacilityCount({0: 0})
    elif first.preferred_k is not None:
        objectives["facilities"] = FacilityCount({0: first.preferred_k})
    if preferred := {index: hub.preferred_k for index, hub in enumerate(hubs, 1) if hub.preferred_k is not None}:
        objectives["hubs"] = FacilityCount(preferred)
    if level.objective != "total" and not level.costs_decide_k:
        objectives["value"] = stated_objective(subproblems)
    if any(each.level.unpaid for each in subproblems):
        objectives["money"] = Total(_cost_terms(subproblems))
    breaks_ties = bool(objectives.keys() & {"value", "money"})
    if level.backhaul and breaks_ties and not (level.has_relay_costs or level.wants_fewest):
        objectives["relays"] = RelayCount()
    terms = _cost_terms(subproblems, ties=True)
    if level.objective == "coverage" and level.limit is not None:
        terms.append(UncoveredCost(level.rate * level.limit or 1))
    objectives["total"] = Total(terms)
    return objectives


def stated_objective(subproblems: Sequence[Subproblem]) -> Objective:
    """The one that the scenario names. A plan's `value` is the size of its value."""
    level = subproblems[0].level
    if level.objective == "worst":
        return WorstCase()
    if level.objective == "coverage" and level.limit is not None:
        return Coverage(level.limit)
    return Total(_cost_terms(subproblems))


def _cost_terms(subproblems: Sequence[Subproblem], *, ties: bool = False) -> list[LinearObjective]:
    terms: list[LinearObjective] = []
    for index, subproblem in enumerate(subproblems):
        if ties or not subproblem.level.unpaid:
            terms.append(ServingCost(index, subproblem.level.rate))
        terms.append(StandingCost(index, subproblem.level))
        if subproblem.level.has_relay_costs:
            terms.append(RelayCost(subproblem.level))
        if subproblem.level.stock or subproblem.level.figures.unit_cost.any():
            terms.append(LoadCost(index, subproblem.level))
    return terms


def stated_field(subproblems: Sequence[Subproblem]) -> str:
    """Where a `Score` has that objective."""
    if subproblems[0].level.objective != "total":
        return "value"
    return "money" if any(each.level.unpaid for each in subproblems) else "total"
