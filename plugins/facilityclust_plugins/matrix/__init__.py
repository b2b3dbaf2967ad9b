"""The planner's own table of times or tariffs."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from facilityclust import CostModel, InputError, Places, Table, hookimpl, read_table, tell
from facilityclust_plugins.matrix.doubts import (
    check_direction,
    copied_from_demand,
    long_cure,
    refuse_figures_as_demand,
    require_sure_sites,
)
from facilityclust_plugins.matrix.durations import UNSTATED
from facilityclust_plugins.matrix.headers import describing, pair_columns
from facilityclust_plugins.matrix.ids import check_ids, in_order_of, no_ids
from facilityclust_plugins.matrix.marks import Figures
from facilityclust_plugins.matrix.pairs import Pairs, read_long
from facilityclust_plugins.matrix.products import ProductCosts, by_product
from facilityclust_plugins.matrix.wide import Wide

_SITES_NAMED = 8


class Matrix(CostModel):
    """Costs from a table, long or wide. An absent or blank pair is unreachable."""

    name = "matrix"
    uses_positions = False

    file: Annotated[Path, Field(description="The table: a line for each pair, or a column for each site.")]
    layout: Annotated[
        Literal["auto", "long", "wide"],
        Field(description="auto: long if there is a column cost, or both demand and site."),
    ] = "auto"
    rows: Annotated[
        Literal["demand", "sites"] | None,
        Field(description="What a wide table has a line for. Left out, it is the demand."),
    ] = None
    ignore: Annotated[
        list[str] | None, Field(description="A wide table's columns or lines that are no sites; [] says that all are.")
    ] = None
    demand: Annotated[
        str | Literal[False] | None,
        Field(description="The column of demand ids, if not 'demand'. false: a wide table in the demand's order."),
    ] = None
    site: Annotated[str | None, Field(description="The column of site ids, if it is not 'site'.")] = None
    cost: Annotated[str | None, Field(description="A long table's column of costs, if it is not 'cost'.")] = None
    product: Annotated[
        str | None, Field(description="A long table's column of products, if it has one that is not 'product'.")
    ] = None
    no_route: Annotated[
        list[float] | None,
        Field(description="The figures that stand for an unreachable pair. Left out, the usual ones are recognised."),
    ] = None
    measured_in: Annotated[str, Field(min_length=1, description="The unit of the costs, such as minutes.")] = UNSTATED
    encoding: Annotated[str | None, Field(description="The file's encoding, such as cp1252.")] = None
    header: Annotated[
        bool | None, Field(description="Whether a line names the columns. If false, they are named 1, 2 and so on.")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, Field(description="The decimal mark.")] = None
    sheet: Annotated[str | None, Field(description="The workbook's sheet, if it has several.")] = None
    layer: Annotated[str | None, Field(description="The GeoPackage's table, if it has several.")] = None
    where: Annotated[dict[str, Any] | None, Field(description='The lines to keep, as in { mode = "road" }.')] = None
    join: Annotated[
        dict[str, Any] | list[dict[str, Any]] | None, Field(description="Tables that add their columns to the lines.")
    ] = None

    _by_product: ProductCosts | None = None

    @cached_property
    def _pairs(self) -> Pairs:
        return self._read(listed=())

    def site_ids(self) -> list[str]:
        pairs = self._pairs
        ids = pairs.sites.restored()
        if self.rows == "sites":
            # A transport tableau ends in a line of demands or totals.
            others = set(describing(ids)).difference(pairs.demand.labels).union(self.ignore or ())
            return [each for each in ids if each not in others]
        # Columns in doubt are offered too, so that `prepare` can refuse them unless the scenario has a use for them.
        return [*ids, *(header for header in pairs.left_out if header in pairs.doubts)]

    def prepare(self, demand: Places, sites: Places | None) -> None:
        assert sites is not None
        if self._pairs.corner is not None:
            self._settle_wide(demand, sites)
        check_ids(self._pairs.demand, demand, self._pairs.sites, sites, self._turn_cure())
        self._sites = sites
        if self._pairs.products:
            self._by_product = by_product(*self._pairs.products, demand)

    def matrix(self, sites: Places, points: Places) -> NDArray[np.float64]:
        pairs = self._pairs
        if self._by_product:
            return self._by_product.block(pairs.sites.find(sites), pairs.demand.find(points), points.product)
        return pairs.costs.block(pairs.sites.find(sites), pairs.demand.find(points))

    def measures_between(self, points: Places) -> bool:
        pairs = self._pairs
        if self._by_product:
            return self._by_product.complete(pairs.sites.find(points), pairs.demand.find(points), points.product)
        return pairs.costs.complete(pairs.sites.find(points), pairs.demand.find(points))

    def explain(self, points: Places) -> list[str]:
        pairs, name = self._pairs, self.file.name
        row = pairs.demand.find(points)
        sites = pairs.sites.find(self._sites)
        if self._by_product:
            whom = "its product"
            reached = self._by_product.reached(sites, row, points.product)
        else:
            whom = "it"
            reached = pairs.costs.reached(sites)[row]
        reasons = (
            f"its id is not in {name}",
            f"{name} gives {whom} no cost from any of the sites",
            f"{name} gives {whom} no cost from any open facility",
        )
        return [reasons[case] for case in np.where(row < 0, 0, 1 + reached)]

    def describe(self) -> str | None:
        """Figures alone cannot always tell a site from a column of weights, so the planner sees which were taken."""
        sites = self._sites
        assert sites.records is not None
        if self._pairs.corner is None or sites.records.columns:
            return None
        names = ", ".join(sites.ids[:_SITES_NAMED])
        if len(sites) > _SITES_NAMED:
            names += f" and {len(sites) - _SITES_NAMED:,} more"
        return f"Costs are from {self.file.name}, whose sites are taken to be {names}."

    def unit_on(self, earth: bool) -> str:
        return self.measured_in

    def _read(self, listed: Collection[str]) -> Pairs:
        """`listed` are headers that the scenario has as ids."""
        named = {"demand": self.demand or None, "site": self.site, "cost": self.cost}
        table = read_table(self, expected=[name or key for key, name in named.items()])
        figures = Figures(self.no_route, self.measured_in)
        if self._is_long(table):
            return read_long(table, named, figures, self.product)
        ids = self.site if self.rows == "sites" else self.demand
        try:
            return Wide(self.rows or "demand", ids, self.ignore, figures).read(table, listed)
        except InputError as error:
            if self.layout == "wide" or self.rows or self.demand is False:
                raise
            advice = f"{table.source} is read as a wide table, with a column for each site."
            raise InputError(f"{error} {advice} {long_cure(table.section)}") from None

    def _is_long(self, table: Table) -> bool:
        """Raises InputError where the options contradict each other, or the table leaves it open."""
        section = table.section
        wide = self.layout == "wide" or self.rows is not None or self.ignore is not None or self.demand is False
        long = (
            self.layout == "long" or self.cost or self.product or (self.demand if self.rows == "sites" else self.site)
        )
        if wide and long:
            raise InputError(
                f'{section}.rows, .ignore and layout = "wide" are for a wide table, but .site and .cost name columns '
                'of a long one. Remove one or the other. With rows = "sites", only .site names the column of ids.'
            )
        if wide or long:
            return bool(long)
        if table.matches("cost") or (table.matches("site") and table.matches("demand")):
            return True
        if ends := pair_columns(table.names):
            raise InputError(
                f"{table.source} seems to have a line for each pair of '{ends[0]}' and '{ends[1]}'. Say which is "
                f"which, and which column is the cost: name its columns with {section}.demand, .site and .cost. "
                f'If it has a column for each site, set {section}.layout = "wide".'
            )
        if self.header is False:
            raise InputError(
                f"{table.source} has no header to tell its layout by. {long_cure(section)} "
                f'If it has a column for each site, set {section}.layout = "wide".'
            )
        return False

    def _settle_wide(self, demand: Places, sites: Places) -> None:
        """Read the columns that the scenario's ids show to be costs after all, and check what is left in doubt."""
        self._pairs = self._matched(self._pairs, demand)
        if self.rows != "sites":
            refuse_figures_as_demand(self._pairs, demand)
        if self.ignore is None:
            doubts = {**copied_from_demand(self._pairs, demand), **self._pairs.doubts}
            require_sure_sites(self._pairs, doubts, sites, "line" if self.rows == "sites" else "column")
        across = demand if self.rows == "sites" else sites
        if self._pairs.left_out and (listed := set(across.ids).intersection(self._pairs.left_out)):
            self._pairs = self._matched(self._read(listed), demand)
        pairs = self._pairs
        if self.rows is None and self.demand is not False:
            check_direction(pairs, demand, sites)
        if pairs.left_out:
            tell(
                f"{pairs.sites.source}: columns that hold no costs are left out: {', '.join(pairs.left_out)}. "
                f"List them in {pairs.section}.ignore; or, if one is a site, name it in a file of sites."
            )

    def _matched(self, pairs: Pairs, demand: Places) -> Pairs:
        if self.demand is False and self.rows != "sites":
            return replace(pairs, demand=in_order_of(pairs.demand, demand))
        if self.rows is None and pairs.corner and pairs.corner.isdigit() and pairs.demand.find(demand).max() < 0:
            raise no_ids(pairs.demand.source, pairs.corner, pairs.section)
        return pairs

    def _turn_cure(self) -> str:
        """What to do if the table is the wrong way round."""
        if self._pairs.corner is None:
            return "Swap the two columns."
        return f'Set {self._pairs.section}.rows = "{"demand" if self.rows == "sites" else "sites"}".'


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Matrix]
