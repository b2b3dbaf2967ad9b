"""The costs of a table by site and demand id, read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Table
from facilityclust_plugins.matrix.ids import Ids
from facilityclust_plugins.matrix.lines import ONE_LINE, Lines
from facilityclust_plugins.matrix.marks import Figures, costs_in
from facilityclust_plugins.matrix.store import Costs

Side = tuple[Ids, NDArray[np.int32]]
"""The different ids along one side of a table, and which of them each cost belongs to."""


@dataclass(frozen=True)
class Pairs:
    demand: Ids
    sites: Ids
    costs: Costs
    """With a column of products, the least of each pair's lines."""
    section: str
    """Where the model's options stand in the scenario, for messages."""
    corner: str | None = None
    """The header over a wide table's ids; None for a long table."""
    left_out: Sequence[str] = ()
    """The headers of a wide table's columns that were not read as costs, since they seem to hold something else."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """Why a column may or may not be a site, by its header. Some of these are among those left out."""
    products: tuple[Lines, str] | None = None
    """A long table's lines and its column of products, which only the demand's products can settle."""


def read_long(table: Table, named: Mapping[str, str | None], figures: Figures, product: str | None) -> Pairs:
    """`named` holds the columns that the options `demand`, `site` and `cost` name. `product` is an option too."""
    columns = [table.find(name or key, key) for key, name in named.items()]
    if len(set(columns)) < len(columns):
        raise InputError(
            f"{table.source}: {table.section}.demand, .site and .cost are {', '.join(columns)}. "
            "Name three different columns."
        )
    demand, site, cost = columns
    sides = ids_in(table, demand), ids_in(table, site)
    costs = costs_in(table, cost, figures)
    if not product and set(table.matches("product")) <= set(columns):
        return pairs_of(table, cost, costs, *sides, ONE_LINE)
    lines = Lines(table, cost, costs, *sides[0], *sides[1])
    products = lines, table.find(product or "product", "product")
    return Pairs(lines.demand, lines.sites, lines.least(), table.section, products=products)


def ids_in(table: Table, column: str) -> Side:
    labels, codes = table.codes(column)
    if blank := [code for code, label in enumerate(labels) if not label.strip()]:
        raise table.fault(np.isin(codes, blank), column, "but every line needs an id. Fill it in, or remove the line.")
    return Ids(labels, table.source, lambda code: table.locate(int((codes == code).argmax()))), codes


def pairs_of(table: Table, column: str, cost: NDArray[np.float64], demand: Side, sites: Side, cure: str) -> Pairs:
    """`cost` is what the `column` holds. `cure` ends the message for a pair that has two."""
    lines = Lines(table, column, cost, *demand, *sites)
    return Pairs(lines.demand, lines.sites, lines.stored(cure), table.section)
