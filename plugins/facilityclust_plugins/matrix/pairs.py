"""A long or wide table, read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Table, tell
from facilityclust_plugins.matrix.ids import Ids
from facilityclust_plugins.matrix.store import Costs, stored

# The last is what pandas calls an index with no name in Parquet.
_ROW_HEADS = ("demand", "id", "__index_level_0__")
# A higher figure is a router's mark for no route, and ordinary costs would vanish in a sum with it.
_DEAREST = 1e15


@dataclass(frozen=True)
class Pairs:
    demand: Ids
    sites: Ids
    costs: Costs


def read_pairs(table: Table, layout: str, named: Mapping[str, str | None]) -> Pairs:
    """`named` holds the columns that the options `demand`, `site` and `cost` name."""
    if layout == "wide" and (named["site"] or named["cost"]):
        raise InputError(f'{table.section}.site and .cost name columns of a long table. Remove them, or "wide".')
    long = any(named[key] or table.matches(key) for key in ("site", "cost"))
    if layout == "long" or (layout == "auto" and long):
        return _long(table, *(table.find(name or key, key) for key, name in named.items()))
    return _wide(table, named["demand"], guessed=layout == "auto")


def _long(table: Table, *columns: str) -> Pairs:
    if len(set(columns)) < len(columns):
        raise InputError(
            f"{table.source}: {table.section}.demand, .site and .cost are {', '.join(columns)}. "
            "Name three different columns."
        )
    (demand, point), (sites, site) = _ids(table, columns[0]), _ids(table, columns[1])
    return _pairs(table, columns[2], demand, point, sites, site, "Keep one line for each pair.")


def _wide(table: Table, named: str | None, guessed: bool) -> Pairs:
    head = named or next(filter(table.matches, _ROW_HEADS), table.names[0])
    head = table.find(head, "demand")
    headers = {name: header.strip() for name, header in zip(table.names, table.headers, strict=True) if name != head}
    advice = (
        f"{table.source} is read as a wide table, with a column for each site. If it has a line for each pair, "
        f"name its columns with {table.section}.demand, .site and .cost."
    )
    if not headers:
        raise InputError(f"{table.source} has only the column '{head}'. Separate the columns with commas or tabs.")
    if blank := [name for name, header in headers.items() if not header]:
        raise InputError(f"{table.source}: {blank[0]} has costs but no header. Put its site's id above it.")
    demand, point = _ids(table, head)
    labels = {label: code for code, label in enumerate(dict.fromkeys(headers.values()))}
    site = np.array([labels[header] for header in headers.values()], np.int32)
    sites = Ids(list(labels), table.source, lambda code: "the header")
    cells, cure = table.stacked(list(headers), "cost"), "Keep one line for each row, and one column for each site."
    try:
        pairs = _pairs(cells, "cost", demand, np.tile(point, len(site)), sites, site.repeat(len(point)), cure)
    except InputError as error:
        raise InputError(f"{error} {advice}") if guessed else error from None
    if guessed and len(headers) == 2:
        tell(advice)
    return pairs


def _ids(table: Table, column: str) -> tuple[Ids, NDArray[np.int32]]:
    labels, codes = table.codes(column)
    if blank := [code for code, label in enumerate(labels) if not label.strip()]:
        raise table.fault(np.isin(codes, blank), column, "but every line needs an id. Fill it in, or remove the line.")
    return Ids(labels, table.source, lambda code: table.locate(int((codes == code).argmax()))), codes


def _pairs(
    table: Table, column: str, demand: Ids, point: NDArray[np.int32], sites: Ids, site: NDArray[np.int32], cure: str
) -> Pairs:
    cost = table.numbers(column)
    if (wrong := (cost < 0) | ((cost > _DEAREST) & np.isfinite(cost))).any():
        problem = f"but a cost must be 0 or more, and at most {_DEAREST:g}. Leave it blank if the pair is unreachable."
        raise table.fault(wrong, column, problem)
    cost[np.isnan(cost)] = np.inf
    costs, clash = stored(site, point, cost, len(sites.labels), len(demand.labels))
    if clash is not None:
        twins = (site == site[clash]) & (point == point[clash])
        first = int(twins.argmax())
        raise table.fault(
            twins & (cost != cost[first]),
            column,
            f"but {table.locate(first)} gives another cost from site '{sites.labels[site[first]]}' to "
            f"'{demand.labels[point[first]]}'. {cure}",
        )
    return Pairs(demand, sites, costs)
