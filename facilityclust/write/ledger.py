"""What each facility of a plan carries and costs, by period and product. A level's index is 0 for the lowest."""

import math
from typing import NamedTuple

import numpy as np

from facilityclust.model.facility_costs import load_costs, standing_costs
from facilityclust.model.kinds import period_worth
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by
from facilityclust.write.lines import by_line, carriers, period_of_lines, product_of_lines

BY_PRODUCT = ("serving", "links", "handling")
"""The terms that belong to a product. The others are those of a facility as a whole."""


class LegLoads(NamedTuple):
    """What one level delivers: an entry for each line of its tier and, above the first level, for each period."""

    period: Ints
    product: Ints
    facility: Ints
    """It is -1 for a line that counts toward none."""
    below: Ints
    """The row of the demand, or the facility one level down."""
    load: Floats
    cost: Floats
    """For one unit of weight at the first level, and of load above it."""


def legs_of(solution: Solution, index: int) -> LegLoads:
    tier = solution.tiers[index]
    below = np.arange(len(tier.facility)) if tier.row is None else tier.row
    if not index:
        load = by_line(tier, solution.problem.demand.load)
        return LegLoads(
            period_of_lines(solution), product_of_lines(solution), carriers(solution), below, load, tier.cost
        )
    if tier.lanes is not None:
        return LegLoads(tier.lanes.period, tier.lanes.product, tier.facility, below, tier.lanes.load, tier.cost)
    # Outside a chain there is one product, and a link takes the same share in every period.
    share = 1.0 if tier.share is None else tier.share
    loads = share * loads_of(solution, index - 1)[:, 0, below]
    period, line = np.indices(loads.shape).reshape(2, -1)
    return LegLoads(period, np.zeros_like(period), tier.facility[line], below[line], loads.ravel(), tier.cost[line])


def worth_of_periods(solution: Solution) -> Floats:
    """What the money of each counts for in the value."""
    return period_worth(solution.problem.levels[0].discount, solution.problem.demand.period_count)


def stages_open(solution: Solution, index: int) -> Bools:
    """The level's stages × its tier's facilities."""
    tier = solution.tiers[index]
    return np.ones((1, len(tier.facilities)), bool) if tier.open_in is None else tier.open_in.T


def loads_of(solution: Solution, index: int) -> Floats:
    """Periods × products × facilities. A plant's includes its direct lanes."""
    legs = legs_of(solution, index)
    loads = by_kind(solution, index, legs, legs.load)
    first = solution.tiers[0]
    if first.plant is not None and solution.problem.levels[index].supply:
        loads[..., first.plant] += loads_of(solution, 0)[..., first.k :]
    return loads


def money_on(solution: Solution, index: int, legs: LegLoads) -> Floats:
    """For each of a level's legs, as it counts in the value."""
    amounts = legs.load if index else by_line(solution.tiers[0], solution.problem.demand.places.weight)
    cost = np.where((legs.facility >= 0) & (amounts > 0), legs.cost, 0)
    return solution.problem.levels[index].rate * worth_of_periods(solution)[legs.period] * amounts * cost


def leg_money(solution: Solution, index: int) -> Floats:
    """In the shape of `loads_of`: the money for the legs from each facility down, as it counts in the value."""
    legs = legs_of(solution, index)
    return by_kind(solution, index, legs, money_on(solution, index, legs))


def facility_money(solution: Solution, index: int) -> dict[str, Floats]:
    """By the terms that the level has, as they count in the value. It leaves out the facilities that close at once.

    Handling is in the shape of `loads_of`, stock is periods × facilities, and the others are stages × facilities.
    """
    level = solution.problem.levels[index]
    site = solution.tiers[index].site
    standing = standing_costs(level, site, stages_open(solution, index))
    money = {"fixed": standing["fixed"]} if level.has_fixed_costs else {}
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


def level_money(solution: Solution, index: int) -> dict[str, Floats]:
    """`leg_money` under the name of its term, and then `facility_money`."""
    return {leg_term(index): leg_money(solution, index), **facility_money(solution, index)}


def leg_term(index: int) -> str:
    return "links" if index else "serving"


def counted_levels(solution: Solution) -> range:
    """Those whose costs are added up. Only a total takes them all, so only there need their units agree."""
    return range(len(solution.tiers) if solution.objective == "total" else 1)


def by_kind(solution: Solution, index: int, legs: LegLoads, amounts: Floats) -> Floats:
    """An amount for each of a level's legs, summed into the shape of `loads_of`."""
    demand = solution.problem.demand
    shape = demand.period_count, len(demand.places.products) or 1, len(solution.tiers[index].facilities) + 1
    cell = np.ravel_multi_index((legs.period, legs.product, legs.facility + 1), shape)
    return sums_by(cell, amounts, math.prod(shape)).reshape(shape)[..., 1:]
