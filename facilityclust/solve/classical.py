"""A reduction: the classical problem nearest to a chain, whose plan is where the chain's own search starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.constraints import takes_nearest
from facilityclust.cost.checked import Cost
from facilityclust.cost.derived import Derived
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.model.site_figures import SiteFigures
from facilityclust.network.legs import Onward, load_per_weight
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats

LEAST_COST_SHARE = 1e-6
"""An existing facility that costs more to close than to keep still has this share of its fixed cost, to decide k."""
USUAL_K = 10
"""Stock is first priced for so many facilities, unless the scenario's k says otherwise."""


def classical(subproblems: Sequence[Subproblem]) -> list[Subproblem]:
    """Without the plants, and with all that a facility costs as one fixed cost."""
    first = subproblems[0]
    load = float(first.points.loads.sum()) / first.period_count
    return [_classical(each, load) for each in subproblems if not each.level.supply]


def _classical(subproblem: Subproblem, load: float) -> Subproblem:
    level = subproblem.level
    if len(direct := level.direct_sites):
        level = level.on_sites(np.arange(direct[0]))
    site = np.append(np.arange(len(level.sites or ())), -1)
    figures = level.figures.at(site)
    costs = level.fixed_costs(site) * level.stage_worth.sum() + figures.opening_cost
    if level.stock:
        # The tangent at the mean load, whose slope is the same everywhere.
        k = min(max(USUAL_K, level.k_min), level.k_max or np.inf)
        costs += (1 - level.stock.power) * level.stock.cost(np.array(load / k)) * level.stage_worth.sum()
    costs = np.maximum(costs - figures.closing_cost, LEAST_COST_SHARE * costs)
    capacities = level.capacities(site)
    if figures.bounds_products:
        capacities = np.minimum(capacities, figures.product_capacity.sum(axis=1))
    listed = level.sites is not None
    level = replace(
        level,
        fixed_cost=float(costs[-1]),
        site_costs=costs[:-1] if listed else None,
        site_capacities=capacities[:-1] if listed else None,
        figures=SiteFigures.none(),
        stock=None,
        closing_total=0.0,
        discount=None,
        schedule=None,
        in_chain=False,
        backhaul=None,
    )
    start = subproblem.start and subproblem.start.take(np.flatnonzero(subproblem.start.site < len(site) - 1))
    return replace(subproblem, level=_for_a_start(level, load), start=start or None)


def _for_a_start(level: Level, load: float) -> Level:
    """The chain's search soon fits the loads. The tuned one would be slow at it, and blind to the products."""
    if not level.loaded or level.objective != "total" or not level.refine or level.stands_anywhere:
        return level
    if level.k_is_open and not level.priced:
        return level
    fewest = min(level.fewest_to_hold(load) or level.k_min, level.k_max or np.inf, len(level.sites or ()) or np.inf)
    return replace(level.without_loads(), k_min=int(max(level.k_min, fewest)), target=level.share_needed or None)


def with_site_prices(eased: Subproblem, subproblems: Sequence[Subproblem]) -> Subproblem:
    """A classical level on given sites, whose cost has each site's handling and its cheapest lane from a plant."""
    first, *above = subproblems
    level = eased.level
    if level.stands_anywhere or level.has_service_level or level.objective != "total" or not level.refine:
        return eased
    if level.k_is_open and not level.priced:
        # Prices would hide the groups in the data.
        return eased
    sites = eased.given
    prices = first.level.figures.at(sites.site).unit_cost
    if above and above[0].level.supply:
        plants = above[0]
        making = plants.level.figures.at(plants.given.site).unit_cost
        prices = prices + Onward(plants.cost, plants.given.places, making, plants.level.rate, None)(sites.places)
    if not np.isfinite(prices).all() or not np.ptp(prices):
        return eased
    model = _AtSitePrices(eased.cost, sites.places, prices * float(first.worth.mean()) / level.rate)
    return replace(eased, cost=Cost(model, eased.points.earth))


class _AtSitePrices(Derived):
    """A cost, with a price for each unit of load at each of these sites. A row that stands in for a site has none."""

    def __init__(self, cost: Cost, sites: Places, prices: Floats) -> None:
        super().__init__(cost)
        self.records = sites.records
        self.by_record = np.zeros(sites.row_numbers.max() + 1)
        self.by_record[sites.row_numbers] = prices

    def matrix(self, sites: Places, points: Places) -> Floats:
        costs = self.cost.matrix(sites, points)
        if sites.records is not self.records:
            return costs
        return costs + np.outer(self.by_record.take(sites.row_numbers, mode="clip"), load_per_weight(points))


def chain_facilities(subproblems: Sequence[Subproblem], levels: Sequence[LevelSolution]) -> list[Facilities]:
    """Those of the classical plan, with the plants."""
    first, *above = (each.facilities for each in levels)
    if len(direct := subproblems[0].level.direct_sites):
        first = subproblems[0].given.take(np.append(first.site, direct))
    return [first, *above, *(each.given for each in subproblems if each.level.supply)]


def unseen_costs(subproblems: Sequence[Subproblem]) -> float | None:
    """What turns a bound on the classical total into one on the chain's; None unless that problem is the same."""
    first = subproblems[0]
    level = first.level
    if not takes_nearest(subproblems) or first.cost.norm is None:
        return None
    site = np.arange(len(level.sites or ()))
    costs = level.fixed_costs(site) * (1 - LEAST_COST_SHARE)
    closing = level.figures.at(site).closing_cost
    dearer_to_close = float(np.maximum(closing - costs, 0).sum())
    handling = float(level.figures.unit_cost[-1] * first.points.loads.sum()) / first.period_count
    return level.closing_total - dearer_to_close + handling
