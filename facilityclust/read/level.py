"""A level's rules, from its keys and its sites, existing facilities and land."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Floats
from facilityclust.cost.model import CostModel
from facilityclust.errors import InputError
from facilityclust.model.join import joined, twins
from facilityclust.model.land import Land
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.progress import tell
from facilityclust.read.table import Table
from facilityclust.scenario.schema import FacilitiesSection, HubSection, LevelSection


class Sites(NamedTuple):
    """Candidate sites or existing facilities."""

    places: Places
    costs: Floats
    """Each one's own fixed cost; NaN where it has none."""
    capacities: Floats
    """Likewise."""

    @classmethod
    def of(cls, places: Places, table: Table | None) -> "Sites":
        return cls(places, _own(places, table, "fixed_cost"), _own(places, table, "capacity"))


def _own(places: Places, table: Table | None, key: str) -> Floats:
    """The column in which sites override the scenario's key of the same name."""
    if table is None or not table.matches(key):
        return np.full(len(places), np.nan)
    column = table.find(key, key)
    values = table.numbers(column)
    if (wrong := (values < 0) | np.isinf(values)).any():
        problem = f"but a {key.replace('_', ' ')} must be a finite number of 0 or more. Correct it, or leave it blank."
        raise table.fault(wrong, column, problem)
    return values[places.row_numbers]


def level_of(
    section: str,
    keys: LevelSection,
    sites: Sites | None,
    existing: Sites | None,
    land: Land | None,
    model: CostModel | None,
) -> Level:
    """Raises InputError where the keys do not fit the files or the cost model."""
    count = len(existing.places) if existing else 0
    if keys.max_closures > count:
        raise InputError(
            f"{section}.max_closures = {keys.max_closures:,} is more than the {count:,} existing facilities. "
            f"Set it to {count:,} or less."
        )
    given = _given(section, keys, sites, existing, land) if sites else existing
    fixed_cost, site_costs = keys.fixed_cost or 0.0, None
    if given and not np.isnan(given.costs).all():
        site_costs = np.where(np.isnan(given.costs), fixed_cost, given.costs)
        if keys.fixed_cost is None and (sites is None or np.isnan(given.costs).any()):
            tell(f"Facilities with no fixed_cost of their own count as free. Set {section}.fixed_cost if they are not.")
    capacity, site_capacities = keys.capacity or np.inf, None
    if given and not np.isnan(given.capacities).all():
        site_capacities = np.where(np.isnan(given.capacities), capacity, given.capacities)
        if keys.capacity is None and (sites is None or np.isnan(given.capacities).any()):
            tell(
                f"Facilities with no capacity of their own count as unlimited. Set {section}.capacity if they are not."
            )
    level = Level(
        *keys.k_range(), given.places if given else None, keys.refine, keys.choose, anywhere=sites is None,
        existing=count, max_closures=keys.max_closures, limit=keys.limit,
        fixed_cost=fixed_cost, site_costs=site_costs, rate=keys.rate or 1.0, land=land,
        capacity=capacity, site_capacities=site_capacities, min_load=keys.min_load, split=keys.split,
    )  # fmt: skip
    if isinstance(keys, FacilitiesSection):
        level = replace(level, objective=keys.objective, target=keys.target)
    elif isinstance(keys, HubSection):
        below = keys.sites == "below"
        level = replace(level, name=keys.name, below=below, anywhere=level.anywhere and not below)
    _check_loads(section, keys, level)
    _check_money(section, keys, level, model)
    return level


def _given(section: str, keys: LevelSection, sites: Sites, existing: Sites | None, land: Land | None) -> Sites:
    """The existing facilities, then the other sites that are on the land."""
    places = sites.places
    offered = np.ones(len(places), bool)
    if land:
        if not places.located:
            raise InputError(f"{section}.within needs a position for every site. Give them one, or remove within.")
        offered = land.admits(places.x, places.y)
    inside = int(offered.sum())
    if existing:
        twin = twins(existing.places, places)
        offered[twin[twin >= 0]] = False
        costs, capacities = (
            np.append(np.where(np.isnan(own), np.append(listed, np.nan)[twin], own), listed[offered])
            for own, listed in ((existing.costs, sites.costs), (existing.capacities, sites.capacities))
        )
        sites = Sites(joined(existing.places, places, twin, offered), costs, capacities)
    elif land:
        sites = Sites(places.take(offered), sites.costs[offered], sites.capacities[offered])
    if land and not inside:
        raise InputError(
            f"{land.source} holds none of the {len(places):,} sites. Check both files' CRS, or widen {section}.within."
        )
    if land and inside < len(places) and len(sites.places) < (k := keys.k_range()[0]):
        raise InputError(
            f"{land.source} holds only {inside:,} of the {len(places):,} sites, too few for {section}.k = {k:,}. "
            f"Set k to {len(sites.places):,} or less, add sites, or widen {section}.within."
        )
    return sites


def _check_loads(section: str, keys: LevelSection, level: Level) -> None:
    if level.split and not level.loaded:
        raise InputError(
            f"{section}.split = true cannot act: with no capacity or min_load, no row gains from being shared. "
            "Set one of them, or remove split."
        )
    if level.min_load > (most := level.offered_capacities.max()):
        raise InputError(
            f"{section}.min_load = {level.min_load:.12g} is above the largest capacity, {most:.12g}, so no facility "
            f"could open. Set min_load to {most:.12g} or less, or raise the capacity."
        )
    if keys.capacity and not level.anywhere and keys.capacity not in level.offered_capacities:
        tell(f"Every site has a capacity of its own, which stands in place of {section}.capacity = {keys.capacity:g}.")


def _check_money(section: str, keys: LevelSection, level: Level, model: CostModel | None) -> None:
    costs = "The column fixed_cost" if level.site_costs is not None else f"{section}.fixed_cost = {level.fixed_cost:g}"
    if level.priced and keys.rate is None and model and model.needs_rate:
        raise InputError(
            f"{costs} is money, but the costs of '{model.name}' are not, so the two cannot be added. "
            f"Set {section}.rate to the money for one unit of weight × cost."
        )
    if level.priced and keys.choose != "auto":
        raise InputError(f'{costs} decides k, so {section}.choose = "{keys.choose}" cannot act. Remove one of the two.')
    if not level.priced and keys.rate is not None and level.objective != "total":
        raise InputError(
            f'{section}.rate = {keys.rate:g} cannot act under objective = "{level.objective}" with no fixed costs. '
            "Remove it."
        )
