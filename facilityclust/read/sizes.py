"""A level's sites, with each that is not an existing facility listed once for every size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust.cost.model import CostModel
from facilityclust.model.columns import CachedColumns
from facilityclust.model.join import stacked_column
from facilityclust.model.places import Places, Records
from facilityclust.model.problem import SIZE, Level
from facilityclust.read.chain import COSTS, listed_figures, overruled
from facilityclust.read.product_columns import product_headers, require_known_products
from facilityclust.read.table import folded
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import CostSection, SizeSection
from facilityclust.scenario.schema.levels import MISSPELT


def with_sizes(level: Level, section: str, sizes: Sequence[SizeSection], products: Sequence[str]) -> Level:
    sites = level.sites
    assert sites is not None
    if level.k_min > len(sites):
        raise InputError(f"{section}.k = {level.k_min:,} is more than the {len(sites):,} sites. Lower k, or add sites.")
    new = np.arange(level.existing, len(sites))
    site = np.append(np.arange(level.existing), new.repeat(len(sizes)))
    size = np.append(np.full(level.existing, -1), np.tile(np.arange(len(sizes)), len(new)))
    own_capacity = np.array([*(each.capacity or np.nan for each in sizes), np.nan])[size]
    costs = level.fixed_costs(site) + np.array([*(each.fixed_cost for each in sizes), 0.0])[size]
    capacities = np.where(np.isnan(own_capacity), level.capacities(site), own_capacity)
    stated = [_own_figures(each, products, f"{section}.sizes") for each in sizes]
    own = {key: np.array([*(each.get(key, np.nan) for each in stated), np.nan])[size] for key in set().union(*stated)}
    figures = level.with_figures_of(site).figures
    if own:
        figures = overruled(listed_figures(level).on_sites(site), np.arange(len(site)), own, products)
    columns = {key: getattr(figures, key)[:-1] for key in own.keys() & set(COSTS)}
    return replace(
        level,
        figures=figures,
        sites=_sized(sites.take(site), size, sizes, {"fixed_cost": costs, "capacity": capacities, **columns}),
        sizes=tuple(each.name for each in sizes),
        site_costs=costs,
        site_capacities=capacities,
    )


def _own_figures(size: SizeSection, products: Sequence[str], source: str) -> dict[str, float]:
    """Those that stand in place of the site's, but for its whole capacity."""
    figures = {key: value for key in COSTS if (value := getattr(size, key, None)) is not None}
    columns = size.columns()
    by_product = product_headers(columns, products, source)
    require_known_products(columns.keys() - by_product.values() if products else (), products, source)
    for key, name in by_product.items():
        if isinstance(columns[name], str) or not 0 <= columns[name] < np.inf:
            raise InputError(f"{source}: {name} of '{size.name}' must be a number of 0 or more, without quotes.")
        figures[key] = float(columns[name])
    return figures


def check_size_keys(section: str, sizes: Sequence[SizeSection], cost: CostSection, model: CostModel) -> None:
    """Raise InputError for a key that was meant for the cost model, and would not reach it."""
    options = model.options()
    for key in (key for size in sizes for key in size.columns()):
        if not isinstance(cost.options().get(key, ""), str) and key not in model.site_columns:
            raise InputError(
                f"{section}.sizes give {key}, but so does {model.options_section}.{key}, which would overrule them. "
                "Remove that one."
            )
        if key not in options and (near := get_close_matches(key, options, cutoff=MISSPELT)):
            raise InputError(f"{section}.sizes give {key}, which no cost reads. Write {near[0]}, or another name.")


def _sized(sites: Places, size: Ints, sizes: Sequence[SizeSection], figures: Mapping[str, Floats]) -> Places:
    records = sites.records
    assert records is not None
    stated = [{SIZE: each.name} | each.columns() for each in sizes]
    columns = _SizedColumns(sites, size, stated, figures)
    added = [name for name in columns.added if name not in records.columns]
    native = records.native and (records.native[0][sites.row_numbers], records.native[1][sites.row_numbers])
    own = Records(records.source, texts(sites.ids), columns, (*records.extras, *added), native)
    return replace(sites, records=own, rows=None)


class _SizedColumns(CachedColumns):
    """The sites' own columns, in which each size has put its keys. Those of `figures` are whole columns."""

    def __init__(
        self, sites: Places, size: Ints, stated: Sequence[Mapping[str, Any]], figures: Mapping[str, Floats]
    ) -> None:
        assert sites.records is not None
        self._sites = sites
        self._own = sites.records.columns
        self._size = size
        self._stated = [{folded(key): value for key, value in each.items()} for each in stated]
        self.added = list({folded(key): key for each in stated for key in each}.values())
        self._figures = figures
        super().__init__()

    def __iter__(self) -> Iterator[str]:
        return iter([*self._own, *(name for name in self.added if name not in self._own)])

    def __contains__(self, name: object) -> bool:
        if name in self._own or name in self._figures:
            return True
        return isinstance(name, str) and any(folded(name) in each for each in self._stated)

    def _column(self, name: str) -> NDArray[Any]:
        if name in self._figures:
            return self._figures[name].copy()
        count = len(self._size)
        key = folded(name)
        own = self._sites[name] if name in self._own and key != SIZE else np.full(count, "", object)
        stating = [index for index, each in enumerate(self._stated) if key in each]
        if not stating:
            return own
        values = [self._stated[index][key] for index in stating]
        given = np.array(values, object if any(isinstance(value, str) for value in values) else None)
        pick = np.where(np.isin(self._size, stating), count + np.searchsorted(stating, self._size), np.arange(count))
        return stacked_column(own, given)[pick]
