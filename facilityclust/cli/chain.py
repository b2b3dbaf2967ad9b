"""What `check` says of a supply chain: the costs of facilities, the products, the plants and the horizon."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from facilityclust.runtime.errors import excerpt
from facilityclust.write.words import counted, figure, some_names, span

if TYPE_CHECKING:
    from facilityclust.model.problem import Demand, Level
    from facilityclust.model.site_figures import SiteFigures
    from facilityclust.runtime.arrays import Floats

MOST_PRODUCTS = 12


def product_facts(demand: "Demand") -> list[dict[str, Any]]:
    """Each product's load in its own busiest period."""
    import numpy as np

    from facilityclust.model.kinds import kind_of

    places = demand.places
    if places.product is None:
        return []
    count = len(places.products)
    kind = kind_of(len(places), places.period, places.product, count)
    loads = np.bincount(kind, loads_to_serve(demand), demand.period_count * count).reshape(-1, count)
    peaks = loads.max(axis=0).tolist()
    return [{"name": name, "load": load} for name, load in zip(places.products, peaks, strict=True)]


def loads_to_serve(demand: "Demand") -> "Floats":
    """Each row's, or 0 if it has no position."""
    loads = demand.load.copy()
    for rows in demand.unplaced.values():
        loads[rows] = 0
    return loads


def product_lines(products: list[dict[str, Any]], peak: str) -> Iterator[str]:
    if products:
        listed = [f"{excerpt(each['name'])} {figure(each['load'], 7)}" for each in products]
        yield f"Products:   {len(products):,}, with loads{peak} of: {some_names(listed, MOST_PRODUCTS)}"


def horizon_lines(horizon: dict[str, Any] | None, periods: int) -> Iterator[str]:
    if horizon is not None:
        discount = horizon["discount"]
        how = f"each discounted by a further {figure(100 * discount, 7)}%" if discount else "with no discount"
        yield f"Horizon:    the sum over {counted(periods, 'period')}, {how}; facilities may open and close in any"


def cost_lines(level: "Level") -> Iterator[str]:
    """Those of a level's facilities, but for the fixed cost."""
    figures = _offered(level)
    if figures.unit_cost.any():
        yield f"Handling:   {span(figures.unit_cost)} for each unit of load"
    if level.stock:
        yield f"Stock:      {figure(level.stock.factor, 7)} × load^{level.stock.power:g} for each facility"
    if figures.opening_cost.any():
        yield f"Opening:    {span(figures.opening_cost[~figures.stands_today])}, once for each new facility"
    if figures.closing_cost.any():
        yield f"Closing:    {span(figures.closing_cost[figures.stands_today])}, once for each that closes"


def product_capacity_lines(level: "Level", products: tuple[str, ...]) -> Iterator[str]:
    """A line for each product that is bounded anywhere."""
    for name, capacity in list(zip(products, _offered(level).product_capacity.T, strict=False))[:MOST_PRODUCTS]:
        if math.isinf(capacity.min()):
            continue
        handling = capacity > 0
        held = f"{span(capacity[handling])} for each that handles it" if handling.any() else "none handles it"
        if level.supply and math.isfinite(capacity.sum()):
            held += f", {figure(capacity.sum(), 7)} in all"
        barred = "; some do not" if handling.any() and not handling.all() else ""
        yield f"Capacity:   of {excerpt(name)}, {held}{barred}"


def _offered(level: "Level") -> "SiteFigures":
    """The figures of each given site, then those of a facility elsewhere if there may be one."""
    import numpy as np

    given = np.arange(len(level.sites or ()))
    return level.figures.at(np.append(given, -1) if level.anywhere or level.below else given)
