"""Instances with published values, as arguments for `facilityclust.place`.

`DIR/benchmarks` holds best_known.csv, points/, graphs/, warehouse/ and hub/, as docs/benchmarks.md describes.
`DIR/studies/single_source` holds a best_known.csv of its own, and instances laid out like those in warehouse/.
`DIR/studies/multi_product` holds another, and instances like those in two_stage/ with a column for each product.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from facilityclust import CostModel

SINGLE_SOURCE = "studies/single_source"
MULTI_PRODUCT = "studies/multi_product"
ROUNDED_UP_TO = 10_000
"""Larger TSPLIB cases run unrounded, against the published value plus one for each row."""


class Floored(CostModel):
    """TSPLIB's published medians round each distance down. It declares no geometry."""

    name = "floored"

    def matrix(self, sites, points):
        return np.floor(sites.distances(points) + 1e-9)


class Given(CostModel):
    """Costs from an array of sites × demand, by row number."""

    name = "given"

    def __init__(self, costs: np.ndarray) -> None:
        self.costs = costs

    def matrix(self, sites, points):
        return self.costs[sites.row_numbers][:, points.row_numbers]


def _read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(next(folder.glob(f"{name}.csv*")))


def best_known(data: Path) -> pd.DataFrame:
    """Every published value that the folder has."""
    files = (data / folder / "best_known.csv" for folder in ("benchmarks", SINGLE_SOURCE, MULTI_PRODUCT))
    return pd.concat([pd.read_csv(file, dtype={"parameter": str}) for file in files if file.exists()])


def _scattered(table: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Positions that say nothing of the costs."""
    x, y = np.random.default_rng(seed).random((2, len(table)))
    return table.assign(x=x, y=y)


def _hub_and_spoke(folder: Path, case: Any, keys: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Australia Post's distances are published in thousands, and CAB's volumes as shares of the whole."""
    nodes, flows = (_read(folder, f"hub/{case.instance}/{each}") for each in ("nodes", "flows"))
    if "x" in nodes:
        nodes = nodes.assign(x=nodes.x / 1000, y=nodes.y / 1000)
    else:
        costs = _read(folder, f"hub/{case.instance}/costs").pivot(index="from", columns="to", values="cost")
        keys["cost"] = Given(costs.loc[nodes.id, nodes.id].fillna(0).to_numpy(float))
        nodes, flows = _scattered(nodes), flows.assign(volume=flows.volume / flows.volume.sum())
    factors = dict(zip(("collect", "transfer", "distribute"), map(float, case.parameter.split("/")), strict=True))
    return nodes, keys | {"flows": factors | {"file": flows, "allocation": case.problem.removeprefix("hub-")}}


def _by_product(table: pd.DataFrame, figure: str, *ids: str) -> pd.DataFrame:
    """A line for each product, from the columns figure_1, figure_2 and so on."""
    lines = pd.wide_to_long(table, figure, list(ids), "product", sep="_")
    return lines.sort_index().reset_index()


def _multi_product(folder: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The plants have fixed costs and may close, so they are a level of hubs."""

    def cost(name: str, served: str, site: str) -> dict[str, Any]:
        pairs = _read(folder, name).rename(columns={served: "demand", site: "site"})
        return {"model": "matrix", "file": _by_product(pairs, "cost", "demand", "site")}

    plants = {"sites": _scattered(_read(folder, "plants")), "cost": cost("plant_costs", "depot", "plant")}
    depots = {"sites": _scattered(_read(folder, "depots")), "cost": cost("depot_costs", "demand", "depot")}
    demand = _by_product(_scattered(_read(folder, "demand")), "load", "id")
    rows = {"crs": "planar", "weight": "load", "product": "product"}
    return demand, rows | depots | {"split": True, "hubs": [plants | {"split": True}]}


def instance(folder: Path, case: Any) -> tuple[pd.DataFrame, dict[str, Any], float]:
    """The demand, the keywords and the value to reach, for a row of best_known.csv."""
    keys: dict[str, Any] = {"crs": "planar", "sites": "demand"} | ({} if np.isnan(case.k) else {"k": int(case.k)})
    best = case.value
    if case.problem.startswith("hub-"):
        return *_hub_and_spoke(folder, case, keys), best
    if case.problem == "multi-product-two-stage":
        return *_multi_product(folder.parent / MULTI_PRODUCT / case.instance), best
    if case.convention == "graph":
        edges = _read(folder, f"graphs/{case.instance}")
        size = edges[["from", "to"]].to_numpy().max()
        graph = coo_array((edges.cost, (edges["from"] - 1, edges["to"] - 1)), (size, size)).tocsr()
        demand, keys["cost"] = _scattered(pd.DataFrame(index=range(size))), Given(shortest_path(graph, directed=False))
    elif case.problem == "two-stage":
        plants, depots, demand, trunk, last = (
            _read(folder, f"two_stage/{case.instance}/{each}")
            for each in ("plants", "depots", "demand", "plant_costs", "depot_costs")
        )
        keys["cost"] = Given(last.pivot(index="depot", columns="demand", values="cost").to_numpy(float))
        legs = Given(trunk.pivot(index="plant", columns="depot", values="cost").to_numpy(float))
        keys["hubs"] = [{"sites": _scattered(plants, 1), "split": True, "cost": legs}]
        demand, keys["sites"], keys["split"] = _scattered(demand.assign(weight=demand.load)), _scattered(depots), True
    elif case.convention == "matrix":
        tables = folder.parent / SINGLE_SOURCE if case.family == "single_source" else folder / "warehouse"
        sites, demand, pairs = (_read(tables, f"{case.instance}/{each}") for each in ("sites", "demand", "costs"))
        keys["cost"] = Given(pairs.pivot(index="site", columns="demand", values="cost").to_numpy(float))
        if case.problem == "uflp":
            sites = sites.drop(columns="capacity")
        elif case.problem == "cflp-split":
            sites, keys["split"] = sites.fillna({"capacity": float(case.parameter)}), True
        demand, keys["sites"] = _scattered(demand), _scattered(sites)
    else:
        demand = _read(folder, f"points/{case.instance}")
        if case.convention == "floor" and len(demand) < ROUNDED_UP_TO:
            keys["cost"] = Floored()
        elif case.convention == "floor":
            best += len(demand)
    keys |= {name: name for name in ("weight", "load") if name in demand}
    if case.problem == "weber":
        del keys["sites"]
    elif case.problem == "capacitated-p-median":
        keys["capacity"] = float(case.parameter)
    elif case.problem == "p-center":
        # Published radii are rounded to two decimals.
        keys["objective"], best = "worst", best + 0.005 * (case.convention == "exact")
    elif case.problem in ("max-cover", "set-cover"):
        keys |= {"limit": float(case.parameter), "objective": "coverage" if case.problem == "max-cover" else "total"}
    return demand, keys, best
