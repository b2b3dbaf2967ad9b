"""A plan's figures in each period."""

from typing import Any

import numpy as np

from facilityclust.model.facility_costs import closed_at_once
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.write.figures import weight_to_cover
from facilityclust.write.ledger import counted_levels, level_money, stages_open, worth_of_periods
from facilityclust.write.levels import level_figures, onward_prices
from facilityclust.write.lines import by_line, carriers, period_of_lines
from facilityclust.write.terms import TERMS


def period_figures(solution: Solution) -> list[dict[str, Any]]:
    """Each period's value is what the plan would be worth if that were the only one."""
    demand, tier = solution.problem.demand, solution.tiers[0]
    if demand.places.period is None:
        return []
    count, period = len(demand.periods), period_of_lines(solution)
    weight = by_line(tier, demand.places.weight)
    carried = (carriers(solution) >= 0) & (weight > 0)
    cost = np.where(carried, tier.cost, 0)
    if solution.objective == "total" and solution.problem.levels[0].in_chain:
        value = np.sum(list(period_costs(solution).values()), axis=0)
    elif solution.objective == "total":
        value = solution.problem.levels[0].rate * np.bincount(period, weight * cost, count)
        value += np.bincount(period, by_line(tier, demand.load) * np.append(onward_prices(solution), 0)[tier.facility])
        value += sum(level["fixed"] + level["costs"].get("relays", 0) for level in level_figures(solution))
    elif solution.objective == "worst":
        value = np.zeros(count)
        np.maximum.at(value, period, cost)
    else:
        value = np.bincount(period, weight * carried, count).astype(float)
    shares: list[float | None] = [None] * count
    if tier.covered is not None:
        due = weight_to_cover(solution)
        sums = zip(np.bincount(period, due * tier.covered, count), np.bincount(period, due, count), strict=True)
        shares = [float(part / whole) if whole else None for part, whole in sums]
    columns = {
        "name": demand.periods,
        "rows": np.bincount(demand.places.period, demand.count, count).astype(np.int64).tolist(),
        "weight": np.bincount(period, weight, count).tolist(),
        "value": value.tolist(),
        "covered_share": shares,
    }
    if tier.open_in is not None:
        columns |= _horizon_columns(solution)
    return [dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)]


def _horizon_columns(solution: Solution) -> dict[str, Any]:
    tier = solution.tiers[0]
    costs = period_costs(solution)
    periods = range(solution.problem.demand.period_count)
    return {
        "k": stages_open(solution, 0)[:, : tier.k].sum(axis=1).tolist(),
        "discount_factor": worth_of_periods(solution).tolist(),
        "costs": [{term: float(money[period]) for term, money in costs.items()} for period in periods],
    }


def period_costs(solution: Solution) -> dict[str, Floats]:
    """Of a chain, by term: each period's own money, which is not discounted."""
    worth = worth_of_periods(solution)
    costs: dict[str, Floats] = {}
    for index in counted_levels(solution):
        for term, money in level_money(solution, index).items():
            sums = money.reshape(len(money), -1).sum(axis=1)
            if term == "closing":
                sums[0] += closed_at_once(solution.problem.levels[index], solution.tiers[index].site)
            # Without a horizon, what has one stage counts in full in every period.
            own = sums / worth if len(sums) == len(worth) else sums.repeat(len(worth))
            costs[term] = costs.get(term, 0) + own
    if solution.backhaul:
        costs["relays"] = np.full(len(worth), solution.backhaul.relays.price.sum())
    return {term: costs[term] for term in TERMS if term in costs}


def worst_first(periods: list[dict[str, Any]], objective: str) -> list[dict[str, Any]]:
    """By the lowest covered share, then by the highest cost, then in their own order."""

    def rank(period: dict[str, Any]) -> tuple[float, float]:
        share = period["covered_share"]
        return np.inf if share is None else round(share, 12), 0 if objective == "coverage" else -period["value"]

    return sorted(periods, key=rank)


def peak_loads(solution: Solution, facility: Ints, load: Floats) -> Floats:
    """Each facility's load in its own busiest period, from each line's facility (or -1) and load."""
    count, peak = solution.problem.demand.period_count, np.zeros(len(solution.tiers[0].facilities) + 1)
    pairs, pair = np.unique((facility.astype(np.int64) + 1) * count + period_of_lines(solution), return_inverse=True)
    np.maximum.at(peak, pairs // count, np.bincount(pair, load))
    return peak[1:]
