"""The planner's own table of times or tariffs."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from facilityclust import CostModel, Places, hookimpl, read_table
from facilityclust_plugins.matrix.ids import check_ids
from facilityclust_plugins.matrix.pairs import Pairs, read_pairs


class Matrix(CostModel):
    """Costs from a table, long or wide. An absent or blank pair is unreachable."""

    name = "matrix"
    uses_positions = False

    file: Annotated[Path, Field(description="The table: a line for each pair, or a column for each site.")]
    layout: Annotated[
        Literal["auto", "long", "wide"], Field(description="auto: long if there is a column of sites or of costs.")
    ] = "auto"
    demand: Annotated[str | None, Field(description="The column of demand ids, if it is not 'demand'.")] = None
    site: Annotated[str | None, Field(description="A long table's column of site ids, if it is not 'site'.")] = None
    cost: Annotated[str | None, Field(description="A long table's column of costs, if it is not 'cost'.")] = None
    measured_in: Annotated[str, Field(min_length=1, description="The unit of the costs, such as minutes.")] = "units"
    encoding: Annotated[str | None, Field(description="The file's encoding, such as cp1252.")] = None
    decimal: Annotated[Literal[".", ","] | None, Field(description="The decimal mark.")] = None
    sheet: Annotated[str | None, Field(description="The workbook's sheet, if it has several.")] = None
    layer: Annotated[str | None, Field(description="The GeoPackage's table, if it has several.")] = None

    @cached_property
    def _pairs(self) -> Pairs:
        named = {"demand": self.demand, "site": self.site, "cost": self.cost}
        table = read_table(self, expected=[name or key for key, name in named.items()])
        return read_pairs(table, self.layout, named)

    def site_ids(self) -> list[str]:
        return self._pairs.sites.restored()

    def prepare(self, demand: Places, sites: Places | None) -> None:
        assert sites is not None
        check_ids(self._pairs.demand, demand, self._pairs.sites, sites)
        self._sites = sites

    def matrix(self, sites: Places, points: Places) -> NDArray[np.float64]:
        pairs = self._pairs
        return pairs.costs.block(pairs.sites.find(sites), pairs.demand.find(points))

    def measures_between(self, points: Places) -> bool:
        pairs = self._pairs
        return pairs.costs.complete(pairs.sites.find(points), pairs.demand.find(points))

    def explain(self, points: Places) -> list[str]:
        pairs, name = self._pairs, self.file.name
        row = pairs.demand.find(points)
        reasons = (
            f"its id is not in {name}",
            f"{name} gives it no cost from any of the sites",
            f"{name} gives it no cost from any open facility",
        )
        reached = pairs.costs.reached(pairs.sites.find(self._sites))[row]
        return [reasons[case] for case in np.where(row < 0, 0, 1 + reached)]

    def unit_on(self, earth: bool) -> str:
        return self.measured_in


@hookimpl
def facilityclust_costs() -> list[type[CostModel]]:
    return [Matrix]
