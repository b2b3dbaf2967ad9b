"""A level's rules, from its keys and its sites, existing facilities and land."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.model.join import joined, twins
from facilityclust.model.land import Land
from facilityclust.model.places import Places
from facilityclust.model.problem import SUPPLY, Level
from facilityclust.model.site_figures import Stock
from facilityclust.read.chain import COSTS, as_plants, with_figures
from facilityclust.read.figures import figure_column
from facilityclust.read.product_columns import product_columns, without
from facilityclust.read.sizes import with_sizes
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import FacilitiesSection, HubSection, LevelSection

FIGURES = ("capacity", "fixed_cost", *COSTS)
"""The keys of a level for which a site may have a value of its own."""
_UNSET = {"fixed_cost": (0.0, "free"), "capacity": (np.inf, "unlimited")}
"""The figure of a facility for which neither its file nor the scenario gives one, and what that makes it."""


class Sites(NamedTuple):
    """Candidate sites or existing facilities."""

    places: Places
    costs: Floats
    """Each one's own fixed cost; NaN where it has none."""
    capacities: Floats
    """Likewise."""
    own: Mapping[str, Floats] = MappingProxyType({})
    """Likewise for any other key that some have a figure for, such as unit_cost or capacity_chilled."""

    @classmethod
    def of(
        cls, places: Places, table: Table | None, keys: LevelSection | None = None, products: Sequence[str] = ()
    ) -> "Sites":
        """Without a level's `keys`, as in a plan's own table, only columns named just capacity and fixed_cost count."""
        if table is None:
            return cls(places, *np.full((2, len(places)), np.nan))
        own = {key: _own(places, table, key, column) for key, column in figure_columns(table, keys, products).items()}
        costs, capacities = (own.pop(key, np.full(len(places), np.nan)) for key in ("fixed_cost", "capacity"))
        return cls(places, costs, capacities, {key: each for key, each in own.items() if not np.isnan(each).all()})

    def take(self, which: Bools) -> "Sites":
        own = {key: each[which] for key, each in self.own.items()}
        return Sites(self.places.take(which), self.costs[which], self.capacities[which], own)

    def figures(self, key: str) -> Floats:
        every = {"fixed_cost": self.costs, "capacity": self.capacities, **self.own}
        return every[key] if key in every else np.full(len(self.places), np.nan)


def figure_columns(table: Table, keys: LevelSection | None, products: Sequence[str]) -> dict[str, str]:
    """The column of each key that the table has figures for."""
    if keys is None:
        return {key: table.find(key, key) for key in _UNSET if table.matches(key)}
    by_product = product_columns(table, products, keys.capacity)
    others = without(table, by_product.values())
    found = {key: figure_column(others, key, getattr(keys, key)) for key in FIGURES}
    return {key: column for key, column in found.items() if column} | by_product


def require_priced(sites: Sites, table: Table, section: str, keys: LevelSection) -> None:
    """Among priced candidate sites, one whose cost is missing would count as free, and so be the first to open."""
    for key, cost in (
        ("fixed_cost", "a fixed cost"),
        ("unit_cost", "a unit cost"),
        ("opening_cost", "an opening cost"),
    ):
        setting = getattr(keys, key)
        blank = np.isnan(sites.figures(key))
        if isinstance(setting, float) or blank.all() or not blank.any():
            continue
        column = figure_column(table, key, setting)
        assert column is not None
        rows = np.isin(np.arange(table.length), sites.places.row_numbers[blank])
        otherwise = "" if setting else f", or set {section}.{key} to the cost of such a site"
        raise table.fault(rows, column, f"but other sites have {cost}. Fill it in, with 0 if it is free{otherwise}.")


def _own(places: Places, table: Table, key: str, column: str) -> Floats:
    """Each site's own figure for a key of its level."""
    values = table.numbers(column)
    if (wrong := (values < 0) | np.isinf(values)).any():
        figure = key.replace("_", " ") if key in FIGURES else "capacity"
        article = "an" if figure.startswith("o") else "a"
        problem = f"but {article} {figure} must be a finite number of 0 or more. Correct it, or leave it blank."
        raise table.fault(wrong, column, problem)
    return values[places.row_numbers]


def level_of(
    section: str,
    keys: LevelSection,
    sites: Sites | None,
    existing: Sites | None,
    land: Land | None,
    model: CostModel | None,
    products: Sequence[str] = (),
    *,
    under_plants: bool = False,
) -> Level:
    """Raises InputError where the keys do not fit the files or the cost model."""
    count = len(existing.places) if existing else 0
    if keys.max_closures > count:
        raise InputError(
            f"{section}.max_closures = {keys.max_closures:,} is more than the {count:,} existing facilities. "
            f"Set it to {count:,} or less."
        )
    given = _given(section, keys, sites, existing, land) if sites else existing
    anywhere = sites is None
    fixed_cost, site_costs = _figures(section, keys, "fixed_cost", given.costs if given else None, anywhere, count)
    capacity, site_capacities = _figures(
        section, keys, "capacity", given.capacities if given else None, anywhere, count
    )
    level = Level(
        *keys.k_range(), given.places if given else None, keys.refine, keys.choose, anywhere=anywhere,
        existing=count, max_closures=keys.max_closures, limit=keys.limit,
        fixed_cost=fixed_cost, site_costs=site_costs, rate=1.0 if keys.rate is None else keys.rate, land=land,
        capacity=capacity, site_capacities=site_capacities, min_load=keys.min_load, split=keys.split,
    )  # fmt: skip
    if isinstance(keys, FacilitiesSection):
        level = replace(level, objective=keys.objective, target=keys.target)
    elif isinstance(keys, HubSection):
        below = keys.sites == "below"
        level = replace(level, name=keys.name, below=below, anywhere=level.anywhere and not below)
    level = with_figures(level, keys, given.own if given else {}, products)
    if keys.stock:
        level = replace(level, stock=Stock(keys.stock.factor, keys.stock.power))
    if keys.sizes:
        level = with_sizes(level, section, keys.sizes, products)
    if section == SUPPLY:
        level = as_plants(level)
    _check_loads(section, keys, level, under_plants)
    _check_money(section, keys, level, model)
    return level


def _figures(
    section: str, keys: LevelSection, key: str, own: Floats | None, anywhere: bool, existing: int
) -> tuple[float, Floats | None]:
    """The figure of a facility with none of its own; and that of each given site, or None if all have the first."""
    setting = getattr(keys, key)
    unset, meaning = _UNSET[key]
    usual = setting if isinstance(setting, float) else unset
    if own is None or np.isnan(own).all():
        return usual, None
    # Only an existing facility has no size to give it one.
    by_size = keys.sizes and (all if key == "capacity" else any)(getattr(size, key) for size in keys.sizes)
    if not isinstance(setting, float) and (anywhere or np.isnan(own[: existing if by_size else None]).any()):
        cure = f"Set {section}.{key} if they are not."
        if setting:
            cure = f"If they are not, rename the column '{setting}' to {key}, and set {section}.{key} to their figure."
        tell(f"Facilities with no {key} of their own count as {meaning}. {cure}")
    return usual, np.where(np.isnan(own), usual, own)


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
        both = {}
        for key in ("fixed_cost", "capacity", *existing.own, *sites.own):
            own, listed = existing.figures(key), sites.figures(key)
            both[key] = np.append(np.where(np.isnan(own), np.append(listed, np.nan)[twin], own), listed[offered])
        sites = Sites(
            joined(existing.places, places, twin, offered), both.pop("fixed_cost"), both.pop("capacity"), both
        )
    elif land:
        sites = sites.take(offered)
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


def _check_loads(section: str, keys: LevelSection, level: Level, under_plants: bool) -> None:
    if level.split and not (level.loaded or level.supply or under_plants):
        raise InputError(
            f"{section}.split = true cannot act: with no capacity or min_load, no row gains from being shared. "
            "Set one of them, or remove split."
        )
    if level.min_load > (most := level.offered_capacities.max()):
        raise InputError(
            f"{section}.min_load = {level.min_load:.12g} is above the largest capacity, {most:.12g}, so no facility "
            f"could open. Set min_load to {most:.12g} or less, or raise the capacity."
        )
    if isinstance(keys.capacity, float) and not level.anywhere and keys.capacity not in level.offered_capacities:
        tell(f"Every site has a capacity of its own, which stands in place of {section}.capacity = {keys.capacity:g}.")


def _check_money(section: str, keys: LevelSection, level: Level, model: CostModel | None) -> None:
    costs = "The column fixed_cost" if level.site_costs is not None else f"{section}.fixed_cost = {level.fixed_cost:g}"
    costs = f"The fixed_cost of {section}.sizes" if any(size.fixed_cost for size in keys.sizes or ()) else costs
    if not level.has_fixed_costs:
        paid = [key for key in COSTS if getattr(level.figures, key).any()]
        costs = f"{section}.{'stock' if level.stock else next(iter(paid), '')}"
    if level.in_money and keys.rate is None and model and model.needs_rate:
        raise InputError(
            f"{costs} is money, but the costs of '{model.name}' are not, so the two cannot be added. "
            f"Set {section}.rate to the money for one unit of weight × cost."
        )
    if level.priced and keys.choose != "auto":
        raise InputError(f'{costs} decides k, so {section}.choose = "{keys.choose}" cannot act. Remove one of the two.')
    if not level.in_money and keys.rate is not None and level.objective != "total":
        raise InputError(
            f'{section}.rate = {keys.rate:g} cannot act under objective = "{level.objective}" with no fixed costs. '
            "Remove it."
        )
