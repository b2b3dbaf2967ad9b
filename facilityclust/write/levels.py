"""What passes between the levels of a plan, and what each level costs. A level's index is 0 for the lowest."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust.model.facility_costs import closed_at_once
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.write.figures import serving_cost
from facilityclust.write.ledger import counted_levels, facility_money, leg_money, leg_term
from facilityclust.write.lines import by_line, carriers
from facilityclust.write.terms import TERMS


def arriving(solution: Solution, index: int, amounts: Floats) -> Floats:
    """How much of the demand's weights or loads is on each line of a level; above the first, the mean over periods."""
    tiers = solution.tiers
    if not index:
        return by_line(tiers[0], amounts)
    facility, count = tiers[index - 1].facility, 1
    if index == 1:
        facility, count = carriers(solution), solution.problem.demand.period_count
    sums = np.bincount(facility + 1, arriving(solution, index - 1, amounts), len(tiers[index - 1].facilities) + 1)
    return by_line(tiers[index], sums[1:] / count)


def linked(solution: Solution, index: int) -> Ints:
    """For each line of a level of hubs, the facility below."""
    tier = solution.tiers[index]
    return np.arange(len(tier.facility)) if tier.row is None else tier.row


def parents(solution: Solution, index: int) -> Ints:
    """Each facility's hub one level up: the one with the largest share if it has several, and -1 at the top."""
    if index + 1 == len(solution.tiers):
        return np.full(len(solution.tiers[index].facilities), -1)
    above = solution.tiers[index + 1]
    if above.row is None or above.share is None:
        return above.facility
    order = np.lexsort((-above.share, above.row))
    if above.lanes is not None:
        sent = np.zeros((len(solution.tiers[index].facilities), len(above.facilities)))
        np.add.at(sent, (above.row, above.facility), above.share)
        return np.where(sent.any(axis=1), sent.argmax(axis=1), -1)
    return above.facility[order[np.diff(above.row, prepend=-1) != 0]]


def lines_of_first_tier(solution: Solution) -> Ints:
    """The line of facilities.csv for each facility of the first tier. A plant with direct lanes has its own."""
    first = solution.tiers[0]
    if first.plant is None:
        return np.arange(first.k)
    return np.append(np.arange(first.k), sum(tier.k for tier in solution.tiers[:-1]) + first.plant)


def onward_prices(solution: Solution) -> Floats:
    """What a unit of load costs from each facility of the first level to the top."""
    prices: NDArray[Any] = np.zeros(len(solution.tiers[-1].facilities))
    for index in range(len(solution.tiers) - 1, 0, -1):
        tier, rate = solution.tiers[index], solution.problem.levels[index].rate
        share = 1.0 if tier.share is None else tier.share
        prices = np.bincount(linked(solution, index), share * (rate * tier.cost + prices[tier.facility]))
    return prices


def level_figures(solution: Solution) -> list[dict[str, Any]]:
    """The `levels` of summary.json."""
    figures = []
    for index, (level, tier) in enumerate(zip(solution.problem.levels, solution.tiers, strict=True)):
        costs = level_costs(solution, index)
        figures.append({
            "level": index + 1, "name": level.name, "supply": level.supply, "k": tier.k, "method": tier.method,
            "unit": tier.unit, "legs": costs[leg_term(index)], "fixed": costs.get("fixed", 0.0), "costs": costs,
        })  # fmt: skip
    return figures


def level_costs(solution: Solution, index: int) -> dict[str, float]:
    """By the terms that the level has, as they count in the value."""
    level = solution.problem.levels[index]
    tier = solution.tiers[index]
    if not index:
        costs = {"serving": serving_cost(solution)}
    elif level.in_chain:
        costs = {"links": float(leg_money(solution, index).sum())}
    else:
        costs = {"links": level.rate * float(arriving(solution, index, solution.problem.demand.load) @ tier.cost)}
    costs |= {term: float(money.sum()) for term, money in facility_money(solution, index).items()}
    if level.has_relay_costs and solution.backhaul:
        costs["relays"] = float(solution.backhaul.relays.price.sum())
    if level.closing_total:
        costs["closing"] += closed_at_once(level, tier.site)
    return costs


def plan_costs(solution: Solution) -> dict[str, float]:
    """The `costs` of summary.json."""
    return added_up([level_costs(solution, index) for index in counted_levels(solution)])


def added_up(levels: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The costs of several levels, term by term."""
    return {term: sum(each.get(term, 0.0) for each in levels) for term in TERMS if any(term in each for each in levels)}
