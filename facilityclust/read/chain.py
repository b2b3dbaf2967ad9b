"""What makes levels a supply chain: the sites' further figures, the plants, their direct lanes, and the horizon."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from facilityclust.model.join import joined, with_ids
from facilityclust.model.listing import some_of
from facilityclust.model.problem import Demand, Level
from facilityclust.model.site_figures import NO_PLANT, SiteFigures
from facilityclust.read.product_columns import product_key
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import LevelSection, Scenario

COSTS = ("unit_cost", "opening_cost", "closing_cost")


def with_figures(level: Level, keys: LevelSection, own: Mapping[str, Floats], products: Sequence[str]) -> Level:
    """`own` has the figures of the level's sites by their keys, with NaN for none."""
    usual = {key: setting for key in COSTS if isinstance(setting := getattr(keys, key), float)}
    if not (own or usual):
        return level
    every = np.arange(len(level.sites or ()) + 1)
    stated = {key: np.full(len(every), setting) for key, setting in usual.items()}
    figures = overruled(listed_figures(level), every, stated, products)
    figures = overruled(figures, every[:-1], own, products)
    return replace(level, figures=figures, closing_total=float(figures.closing_cost.sum()))


def listed_figures(level: Level) -> SiteFigures:
    """With an entry for each site, even if none has a figure of its own."""
    count = len(level.sites or ())
    if len(level.figures.plant) > 1:
        return level.figures
    return level.figures.on_sites(np.arange(count))._replace(stands_today=np.arange(count + 1) < level.existing)


def overruled(figures: SiteFigures, site: Ints, own: Mapping[str, Floats], products: Sequence[str]) -> SiteFigures:
    """With other figures for these sites, by their keys, except where they are NaN."""
    figures = SiteFigures._make(each.copy() for each in figures)
    columns = {key: getattr(figures, key) for key in COSTS}
    if any(product_key(name) in own for name in products):
        figures = figures.for_products(len(products))
        columns |= dict(zip(map(product_key, products), figures.product_capacity.T, strict=True))
    for key in columns.keys() & own.keys():
        stated = ~np.isnan(own[key])
        columns[key][site[stated]] = own[key][stated]
    figures.opening_cost[figures.stands_today] = 0
    figures.closing_cost[~figures.stands_today] = 0
    return figures


def given_figures(
    level: Level, lender: Ints, site: Ints, own: Mapping[str, Floats], products: Sequence[str]
) -> SiteFigures:
    """For a level's sites and then further facilities, each with those of its `lender`, or its `own` at its `site`."""
    if not (level.in_chain or own):
        return level.figures
    listed = listed_figures(level)
    figures = listed.on_sites(lender)
    # An existing facility that was moved is a new one.
    moved = figures.stands_today & (np.arange(len(lender) + 1) >= len(level.sites or ()))
    figures.stands_today[moved] = False
    figures.opening_cost[moved] = listed.opening_cost[-1]
    return overruled(figures, site, {key: each for key, each in own.items() if key != "closing_cost"}, products)


def as_plants(level: Level) -> Level:
    count = len(level.sites or ())
    figures = listed_figures(level)._replace(plant=np.append(np.arange(count), NO_PLANT))
    return replace(level, k_min=count, k_max=count, supply=True, figures=figures)


def chained(levels: Sequence[Level], scenario: Scenario, demand: Demand) -> tuple[Level, ...]:
    """The levels, as a chain if anything in them makes one."""
    by_product = len(levels) > 1 and demand.places.product is not None
    if not (by_product or scenario.horizon or any(map(_makes_a_chain, levels))):
        return tuple(levels)
    discount = None
    if scenario.horizon:
        if not demand.periods:
            raise InputError(
                "[horizon] needs demand for each period. Set demand.weight to a list of columns, such as "
                '["2027", "2028"], or set demand.period to the column of periods.'
            )
        if demand.order_doubt:
            raise InputError(f"[horizon] takes the periods one after another, but {demand.order_doubt}")
        discount = (1 + scenario.horizon.discount) ** -np.arange(len(demand.periods), dtype=float)
    return tuple(replace(level, in_chain=True, discount=discount, figures=listed_figures(level)) for level in levels)


def _makes_a_chain(level: Level) -> bool:
    return level.supply or level.stock is not None or level.figures.has_costs or level.figures.bounds_products


def with_direct_lanes(first: Level, plants: Level) -> Level:
    """The first level with the plants as further sites. There they are free, and hold any amount of their products."""
    assert first.sites is not None and plants.sites is not None
    named = first.named_sites
    if named is not None and (clash := np.isin(plants.sites.ids, named.ids)).any():
        assert plants.sites.records is not None
        raise InputError(
            f"{plants.sites.records.source}: the plant {some_of(plants.sites, np.flatnonzero(clash))} has the id of a "
            "site or an existing facility. Under supply.direct a row's facility could be either. Rename one."
        )
    count = len(first.sites)
    added = len(plants.sites)
    ids = first.sites.ids
    while np.isin(ids, plants.sites.ids).any():
        # Positions to start from are only numbered.
        ids = np.where(np.arange(count) < first.existing, ids, "start-" + ids)
    own = with_ids(first.sites, ids)
    sites = joined(own, with_ids(plants.sites, plants.sites.ids), np.full(count, -1), np.ones(added, bool))
    assert sites.records is not None and own.records is not None
    sites = replace(sites, records=replace(sites.records, source=own.records.source, extras=own.records.extras))
    level = first.with_figures_of(np.append(np.arange(count), np.full(added, -1)))
    assert level.site_costs is not None and level.site_capacities is not None
    direct = slice(count, count + added)
    level.site_costs[direct] = level.figures.unit_cost[direct] = level.figures.opening_cost[direct] = 0
    level.site_capacities[direct] = level.figures.product_capacity[direct] = np.inf
    level.figures.plant[direct] = plants.figures.plant[:-1]
    if not (makes := plants.figures.product_capacity[:-1] > 0).all():
        level = replace(level, figures=level.figures.for_products(len(makes.T)))
        level.figures.product_capacity[direct] = np.where(makes, np.inf, 0)
    if first.schedule is None:
        return replace(level, sites=sites)
    return replace(level, sites=sites, schedule=np.pad(first.schedule, ((0, added), (0, 0)), constant_values=True))


def without_direct_lanes(level: Level) -> Level:
    if not len(level.direct_sites):
        return level
    return level.on_sites(np.arange(level.direct_sites[0]))
