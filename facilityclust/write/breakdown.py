"""The columns of breakdown.csv: a plan's cost and today's, by term, level, facility, product and period."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats
from facilityclust.write.closures import closed_sites
from facilityclust.write.ledger import BY_PRODUCT, counted_levels, level_money, worth_of_periods
from facilityclust.write.tables import Columns, as_table
from facilityclust.write.terms import BASELINES, PLAN


def breakdown_table(solution: Solution) -> pa.Table:
    """The plan's lines, and then those of today's networks. What costs nothing has no line."""
    baselines = solution.baselines()
    cases = {PLAN: solution} | {name: baselines[name].solution for name in BASELINES if name in baselines}
    parts = [part for name, case in cases.items() if case is not None for part in _parts(name, case)]
    return as_table({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def product_costs(solution: Solution) -> dict[str, dict[str, float]]:
    """For each product, the terms that belong to it."""
    products = solution.problem.demand.places.products
    sums: dict[str, Floats] = {}
    for index in counted_levels(solution) if products else ():
        for term, money in level_money(solution, index).items():
            if term in BY_PRODUCT:
                sums[term] = sums.get(term, 0) + money.sum(axis=(0, 2))
    terms = [term for term in BY_PRODUCT if term in sums]
    return {name: {term: float(sums[term][at]) for term in terms} for at, name in enumerate(products)}


def _parts(case: str, solution: Solution) -> Iterator[Columns]:
    for index in counted_levels(solution):
        level = solution.problem.levels[index]
        ids = solution.tiers[index].facilities.ids
        for term, money in level_money(solution, index).items():
            yield _lines(case, solution, index, term, ids, money)
        if level.backhaul and solution.backhaul:
            relays = solution.backhaul.relays
            yield _lines(case, solution, index, "relays", relays.places.ids, relays.price[None])
        if level.closing_total and level.sites:
            site = closed_sites(solution, index)
            money = level.figures.at(site).closing_cost[None]
            yield _lines(case, solution, index, "closing", level.sites.take(site).ids, money)


def _lines(case: str, solution: Solution, index: int, term: str, ids: NDArray[np.object_], money: Floats) -> Columns:
    """`money` is as the ledger has it, for the facilities with these ids."""
    demand = solution.problem.demand
    has_horizon = solution.problem.levels[0].discount is not None
    if term not in BY_PRODUCT:
        money = money[:, None]
    if not has_horizon:
        money = money.sum(axis=0, keepdims=True)
    facility, product, period = np.nonzero(money.T)
    cost = money[period, product, facility]
    columns: Columns = {
        "case": np.full(len(cost), case, object),
        "term": np.full(len(cost), term, object),
        "level": np.full(len(cost), index + 1),
        "facility": ids[facility],
    }
    if demand.places.products:
        names = demand.places.products if term in BY_PRODUCT else (None,)
        columns["product"] = np.array(names, object)[product]
    if has_horizon:
        columns["period"] = np.array(demand.periods, object)[period]
        columns["undiscounted"] = cost / worth_of_periods(solution)[period]
    return columns | {"cost": cost}
