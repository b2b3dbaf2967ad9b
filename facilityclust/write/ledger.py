"""What each facility of a plan carries and costs, by period and product. A level's index is 0 for the lowest."""

import math

import numpy as np

from facilityclust.model.facility_costs import load_costs, standing_costs
from facilityclust.model.kinds import period_worth
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
from facilityclust.write.lines import by_line, carriers, period_of_lines


def worth_of_periods(solution: Solution) -> Floats:
    """What the money of each counts for in the value."""
    return period_worth(solution.problem.levels[0].discount, solution.problem.demand.period_count)


def stages_open(solution: Solution, index: int) -> Bools:
    """The level's stages × its tier's facilities."""
    tier = solution.tiers[index]
    return np.ones((1, len(tier.facilities)), bool) if tier.open_in is None else tier.open_in.T


def loads_of(solution: Solution, index: int) -> Floats:
    """Periods × products × facilities, for the first level or any of a chain. A plant's includes its direct lanes."""
    tier = solution.tiers[index]
    if tier.lanes is None:
        return _by_kind(solution, index, by_line(tier, solution.problem.demand.load))
    loads = _by_kind(solution, index, tier.lanes.load)
    first = solution.tiers[0]
    if first.plant is not None and solution.problem.levels[index].supply:
        loads[..., first.plant] += loads_of(solution, 0)[..., first.k :]
    return loads


def leg_money(solution: Solution, index: int) -> Floats:
    """In the shape of `loads_of`: the money for the legs from each facility down, as it counts in the value."""
    tier = solution.tiers[index]
    amounts = by_line(tier, solution.problem.demand.places.weight) if tier.lanes is None else tier.lanes.load
    money = _by_kind(solution, index, amounts * np.nan_to_num(tier.cost))
    return solution.problem.levels[index].rate * worth_of_periods(solution)[:, None, None] * money


def facility_money(solution: Solution, index: int) -> dict[str, Floats]:
    """Of a chain, by the terms that the level has, as they count in the value.

    Handling is in the shape of `loads_of`, stock is periods × facilities, and the others are stages × facilities.
    """
    level = solution.problem.levels[index]
    site = solution.tiers[index].site
    standing = standing_costs(level, site, stages_open(solution, index))
    money = {"fixed": standing["fixed"]}
    if level.figures.unit_cost.any() or level.stock:
        loads = loads_of(solution, index)
        worth = worth_of_periods(solution)[:, None]
        if level.figures.unit_cost.any():
            money["handling"] = worth[:, None] * load_costs(level, site, loads)["handling"]
        if level.stock:
            money["stock"] = worth * load_costs(level, site, loads.sum(axis=1))["stock"]
    if level.figures.opening_cost.any():
        money["opening"] = standing["opening"]
    if level.closing_total:
        money["closing"] = standing["closing"]
    return money


def _by_kind(solution: Solution, index: int, amounts: Floats) -> Floats:
    tier = solution.tiers[index]
    demand = solution.problem.demand
    shape = demand.period_count, len(demand.places.products) or 1, len(tier.facilities) + 1
    if tier.lanes is None:
        assert not index
        cell = period_of_lines(solution), _product_of_lines(solution), carriers(solution) + 1
    else:
        cell = tier.lanes.period, tier.lanes.product, tier.facility + 1
    return sums_by(np.ravel_multi_index(cell, shape), amounts, math.prod(shape)).reshape(shape)[..., 1:]


def _product_of_lines(solution: Solution) -> Ints:
    tier = solution.tiers[0]
    product = solution.problem.demand.places.product
    if product is None:
        return np.zeros(len(tier.facility), np.int64)
    return product if tier.row is None else product[tier.row]
