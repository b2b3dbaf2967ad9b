"""A product for which a level of a chain has too little room, whichever of its sites open."""

from collections.abc import Sequence

import numpy as np

from facilityclust.model.problem import LOAD_TOLERANCE, Level, section_at
from facilityclust.network.lanes import first_with_all_load
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, sums_by
from facilityclust.scoring.wording import offered


def product_shortage(subproblems: Sequence[Subproblem], reached: Bools) -> str | None:
    """With the period in which it is greatest, and the amount that would do. `reached` are the rows that need room."""
    first = subproblems[0]
    shape = first.period_count, first.product_count
    loads = sums_by(first.kind, first.points.loads * reached, shape[0] * shape[1]).reshape(shape)
    for index, subproblem in list(enumerate(subproblems))[first_with_all_load(subproblems) :]:
        level = subproblem.level
        if not level.figures.bounds_products:
            continue
        for name, by_period, room in zip(first.points.products, loads.T, _most_room(level), strict=True):
            load = by_period.max()
            if load > room * (1 + LOAD_TOLERANCE):
                period = first.period_name(int(by_period.argmax()))
                when = f" in the period '{period}'" if period else ""
                return f"The load of '{name}' is {load:,.7g}{when}, but {_lack(level, index, name, load, room)}"
    return None


def _most_room(level: Level) -> Floats:
    """For each product: that of the roomiest facilities that k allows, each in its roomiest size."""
    site = np.arange(len(level.sites or ()))
    rooms = np.minimum(level.figures.at(site).product_capacity, level.capacities(site)[:, None])
    if level.sites is not None and level.sizes:
        rooms = np.maximum.reduceat(rooms, np.sort(np.unique(level.sites.ids, return_index=True)[1]))
    if level.has_free_positions or level.below:
        return np.full(len(rooms.T), np.inf)
    return np.sort(rooms, axis=0)[::-1][: level.k_max].sum(axis=0)


def _lack(level: Level, index: int, product: str, load: float, room: float) -> str:
    column = f"capacity_{product}"
    amount = offered(load - room, up=True)
    if level.supply:
        made = f"the plants make {room:,.7g} of it" if room else "no plant makes it"
        return f"{made}. Raise the plants' {column}, and any capacity that caps it, by {amount} in all."
    section = section_at(index)
    if not room:
        return f"no site of {section} handles it. Give its sites a {column} of {amount} in all."
    within_k = f", with k = {level.k_max:,}," if level.k_max else ""
    return f"the sites of {section}{within_k} hold {room:,.7g} of it. Raise their {column} by {amount} in all."
