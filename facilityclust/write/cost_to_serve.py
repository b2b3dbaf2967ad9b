"""The columns of cost_to_serve.csv: what each row of the demand costs, with its share of everything above it.

Money is passed down from the top level. Each facility spreads its own costs, and what it was passed, over its load.
What has no load to go with stays unallocated: closing costs, relays, and the costs of a facility that carries nothing.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats, sums_by
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.write.assignments import row_ids, row_labels
from facilityclust.write.ledger import (
    BY_PRODUCT,
    LegLoads,
    by_kind,
    counted_levels,
    facility_money,
    leg_term,
    legs_of,
    loads_of,
    money_on,
    worth_of_periods,
)
from facilityclust.write.levels import plan_costs
from facilityclust.write.lines import by_line
from facilityclust.write.tables import as_table

UNALLOCATED = "not allocated: closing costs, relays, and facilities that carry nothing"


class Allocated(NamedTuple):
    """By term, as the money counts in the value."""

    rows: dict[str, Floats]
    unallocated: dict[str, float]


def allocated(solution: Solution) -> Allocated:
    costs = plan_costs(solution)
    unallocated = dict.fromkeys(costs, 0.0)
    first = solution.tiers[0]
    # Both hold money for one unit of load, in the shape of `loads_of`.
    prices: dict[str, Floats] = {}
    at_plants: dict[str, Floats] = {}
    for index in reversed(counted_levels(solution)):
        loads = loads_of(solution, index)
        for term, money in facility_money(solution, index).items():
            if term != "closing":
                price, idle = _spread(solution, term, money, loads)
                prices[term] = prices.get(term, np.zeros(loads.shape)) + price
                unallocated[term] += idle
        if first.plant is not None and solution.problem.levels[index].supply:
            at_plants = {term: price[..., first.plant] for term, price in prices.items()}
        if index:
            prices = _passed_down(solution, index, prices)
    for term, price in at_plants.items():
        prices[term][..., first.k :] += price
    unallocated |= {term: costs[term] for term in ("closing", "relays") if term in costs}
    legs = legs_of(solution, 0)
    count = len(solution.problem.demand.places)
    rows = {term: sums_by(legs.below, money, count) for term, money in _on_legs(solution, 0, legs, prices).items()}
    return Allocated({term: rows.get(term, np.zeros(count)) for term in costs}, unallocated)


def _spread(solution: Solution, term: str, money: Floats, loads: Floats) -> tuple[Floats, float]:
    """A term of `facility_money` for one unit of load, and the sum that finds no load."""
    if term in BY_PRODUCT:
        return _per_unit(money, loads), 0.0
    carried = loads.sum(axis=1)
    worth = np.ones((len(loads), 1))
    if term == "opening" or len(money) < len(loads):
        # It serves all the periods, each of which bears it by its load as that counts in the value.
        worth = worth_of_periods(solution)[:, None]
        money = money.sum(axis=0)
        carried = (worth * carried).sum(axis=0)
    return (worth * _per_unit(money, carried))[:, None], float(money[carried <= 0].sum())


def _on_legs(solution: Solution, index: int, legs: LegLoads, prices: dict[str, Floats]) -> dict[str, Floats]:
    """By term: what each leg of a level costs, with its part of the prices of its facility."""
    load = np.where(legs.facility >= 0, legs.load, 0)
    money = {term: load * price[legs.period, legs.product, legs.facility] for term, price in prices.items()}
    own = leg_term(index)
    money[own] = money.get(own, 0) + money_on(solution, index, legs)
    return money


def _passed_down(solution: Solution, index: int, prices: dict[str, Floats]) -> dict[str, Floats]:
    """The prices at which the facilities below a level receive their load."""
    legs = legs_of(solution, index)
    arrivals = legs._replace(facility=legs.below)
    loads = by_kind(solution, index - 1, arrivals, legs.load)
    passed = _on_legs(solution, index, legs, prices)
    return {term: _per_unit(by_kind(solution, index - 1, arrivals, money), loads) for term, money in passed.items()}


def _per_unit(money: Floats, amount: Floats, otherwise: float = 0.0) -> Floats:
    return np.divide(money, amount, out=np.full(amount.shape, otherwise), where=amount > 0)


def cost_to_serve_table(solution: Solution) -> pa.Table:
    """A line for each row of the demand, and a last one for what is unallocated, if anything is."""
    demand = solution.problem.demand
    places = demand.places
    rows, unallocated = allocated(solution)
    legs = legs_of(solution, 0)
    served = by_line(solution.tiers[0], places.weight) * (legs.facility >= 0)
    weight = sums_by(legs.below, served, len(places))
    total = np.sum(list(rows.values()), axis=0)
    worth = worth_of_periods(solution)[0 if places.period is None else places.period]
    per_weight = _per_unit(total, worth * weight, np.nan)
    records = from_numpy(places.row_numbers)
    columns = {"id": row_ids(places, places.row_numbers)}
    labels = row_labels(solution.problem)
    columns |= {name: labels[name].take(records) for name in ("name", "product") if name in labels}
    if places.period is not None:
        columns["period"] = texts(demand.periods).take(from_numpy(places.period))
    figures = {"weight": weight, **rows, "total": total, "per_weight": per_weight}
    columns |= {name: from_numpy(values, np.isnan(values)) for name, values in figures.items()}
    columns["note"] = pa.nulls(len(places), pa.string())
    table = pa.Table.from_arrays(list(columns.values()), names=list(columns))
    if not any(unallocated.values()):
        return table
    left = {**unallocated, "total": sum(unallocated.values()), "note": UNALLOCATED}
    last = as_table({name: np.array([value]) for name, value in left.items()})
    return pa.concat_tables([table, last], promote_options="default").combine_chunks()
