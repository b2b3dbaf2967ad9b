"""A reduction: the classical problem nearest to a chain, whose plan is where the chain's own search starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.constraints import takes_nearest
from facilityclust.model.facilities import Facilities
from facilityclust.model.problem import Level
from facilityclust.model.site_figures import SiteFigures
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem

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
    return (
        level.closing_total
        - dearer_to_close
        + float(level.figures.unit_cost[-1] * first.points.loads.sum()) / first.period_count
    )
