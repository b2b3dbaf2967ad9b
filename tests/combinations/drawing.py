"""Small random scenarios, written to the working folder. Positions are drawn in a square of 4 km."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from chaining import FIGURES, add_money, draw_plants, with_products_and_years
from pricing import MODELS, Prices, draw_prices
from ruling import add_site_rules, draw_promises, with_columns

METHODS = ("auto", "kmeans", "isodata", "ga", "mst", "hierarchical", "birch", "cure", "nn")
OBJECTIVES = ("total", "worst", "coverage")
LAND = shapely.box(0.2, 0.2, 3.8, 3.8) - shapely.box(1.5, 1.5, 2.5, 4)


@dataclass
class Level:
    keys: dict
    prices: Prices
    sites: pd.DataFrame
    """Those that may open, the existing ones too, with their `capacity` and `fixed_cost`."""
    land: shapely.Geometry | None
    plants: bool = False

    @property
    def counts(self):
        k = self.keys.get("k", {"min": 1, "max": np.inf})
        return (k["min"], k["max"]) if isinstance(k, dict) else (k, k)

    @property
    def kept(self):
        return (self.sites.existing & ~self.forbidden).sum() - self.keys.get("max_closures", 0)

    @property
    def forbidden(self):
        return self.sites.id.isin(self.keys.get("forbid", []))

    def costs(self, sites, points, index=0):
        """Sites × points, infinite for a pair that a rule bars."""
        barred = np.zeros((len(sites), len(points)), bool)
        if "match" in self.keys:
            barred |= sites.side.to_numpy()[:, None] != points.side.to_numpy()
        if "must" in points:
            barred |= (sites.id.to_numpy()[:, None] != points.must.to_numpy()) & points.must.notna().to_numpy()
        return np.where(barred, np.inf, self.prices(sites, points, index))

    @property
    def limit(self):
        return self.keys.get("limit", np.inf)


@dataclass
class Case:
    rows: pd.DataFrame
    levels: list[Level]
    promises: list = field(default_factory=list)
    discount: float | None = None
    direct: bool = False

    @property
    def worth(self):
        """What the money of each period counts for, in their order."""
        periods = sorted(self.rows.period.unique())
        if self.discount is None:
            return dict.fromkeys(periods, 1 / len(periods))
        return {period: (1 + self.discount) ** -at for at, period in enumerate(periods)}

    def locked(self, index):
        assigned = self.rows.must.dropna() if "must" in self.rows and not index else []
        return {*self.levels[index].keys.get("open", []), *assigned}

    @property
    def objective(self):
        return self.levels[0].keys["objective"]

    @property
    def share_needed(self):
        first = self.levels[0]
        binds = "limit" in first.keys and not (self.objective == "coverage" and first.counts[0] == first.counts[1])
        return first.keys.get("target", float(binds))


def draw(seed, *, large=False, ruled=False, chained=False):
    """Any 216 seeds in a row have every method with every cost model and objective.

    A `large` scenario is too big to be solved by luck. It has given sites, and the full search at its default effort.
    A `ruled` one also draws locks, sizes, matches and promises; a `chained` one products, plants, a horizon and the
    costs of facilities.
    """
    rng = np.random.default_rng(seed)
    model, depth = MODELS[seed % 8], rng.choice([1, 2, 3], p=[0.6, 0.3, 0.1])
    prices, size = draw_prices(model, rng), rng.integers(30, 50) if large else rng.integers(8, 15)
    rows = prices.places("c", size, rng).assign(period="all")
    demand = {"file": "rows.csv", "weight": "weight", "load": "load"} | prices.reading
    if rng.random() < 0.25:
        rows = pd.concat([rows.assign(period="day"), rows.sample(size - 2, random_state=rng).assign(period="night")])
        demand["period"] = "period"
    rows = rows.reset_index(drop=True).assign(weight=rng.integers(0, 9, len(rows)))
    rows["load"] = rng.integers(1, 6, len(rows)) if rng.random() < 0.5 else rows.weight
    ruling = np.random.default_rng([seed, 1]) if ruled else None
    rows = with_columns(rows, ruling) if ruled else rows
    chaining = np.random.default_rng([seed, 2])
    rows = with_products_and_years(rows, demand, chaining) if chained else rows

    goal = {"objective": OBJECTIVES[seed // 72 % 3], "method": METHODS[seed % 9], "effort": 0.02}
    goal = {"objective": OBJECTIVES[seed % 3], "method": "auto"} if large else goal
    if chained and chaining.random() < 0.6:
        goal["objective"] = "total"
    load, levels, below = rows.groupby("period").load.sum().max(), [], rows.drop_duplicates("id")
    for index in range(depth):
        own = goal if index == 0 else {"method": str(rng.choice(METHODS)) if rng.random() < 0.3 else "auto"}
        own = {"method": "auto"} if large and index else own
        k = int(rng.integers(2, 4)) + (depth > 1) if index == 0 else max(depth - index - int(rng.random() < 0.3), 1)
        k += (index == depth - 1 > 0 and rng.random() < 0.4) + large * (2 - min(index, 2))
        levels.append(_level(index, own, k, load, below, prices, rng, large, ruling))
        if ruled:
            add_site_rules(levels[-1], all("sites" in each.keys for each in levels[:-1]), load, ruling)
        if chained:
            add_money(levels[-1], index, rows, chaining)
        below = below if levels[-1].keys.get("sites") == "below" else levels[-1].sites.drop_duplicates("id")
    promises = draw_promises(levels[0], rows, ruling) if ruled else []
    if ruled and "sites" in levels[0].keys and len(levels[0].sites) and ruling.random() < 0.25:
        rows["must"] = rows.id.map({"c0": ruling.choice(levels[0].sites.id)})
        demand["assign"] = "must"
    rows.to_csv("rows.csv", index=False)
    if any(level.keys.keys() & {"fixed_cost", "sizes"} for level in levels) and goal["objective"] == "total":
        levels[0].keys.setdefault("rate", 1.5)
    scenario = {
        "seed": seed,
        "demand": demand,
        "cost": levels[0].prices.keys,
        "facilities": levels[0].keys,
        "hubs": [level.keys | {"cost": level.prices.keys} for level in levels[1:]],
        "service": [promise.keys for promise in promises],
    }
    case = Case(rows, levels, promises)
    if chained:
        _add_chain(case, scenario, below, chaining)
    Path("case.toml").write_text("".join(f"{key} = {_toml(value)}\n" for key, value in scenario.items()))
    return case


def _add_chain(case, scenario, below, rng):
    first = case.levels[0]
    if len(case.worth) > 1 and case.objective == "total" and rng.random() < 0.7:
        case.discount = 0.2
        scenario["horizon"] = {"discount": case.discount}
    money = any(level.keys.keys() & {"stock", *FIGURES} for level in case.levels)
    if rng.random() < 0.5 or not money:
        plants, keys = draw_plants(with_columns(first.prices.places("plant", 3, rng), rng), case.rows, rng)
        prices = first.prices.between(plants, below, "plant_costs.csv", rng)
        case.levels.append(Level(keys, prices, plants, None, plants=True))
        case.direct = bool(rng.random() < 0.4) and not first.prices.by_id
        scenario["supply"] = keys | {"cost": prices.keys, "direct": case.direct} | prices.reading
    if case.objective == "total":
        first.keys.setdefault("rate", 1.5)


def _level(index, keys, k, load, below, prices, rng, large, ruling):
    def chance(share):
        return rng.random() < share

    def often(share):
        return chance(2 * share if large else share)

    keys, objective = dict(keys), keys.get("objective", "total")
    keys |= {"k": int(k)} if chance(0.6) else {"k": {"min": 1, "max": int(k) + 2}} if chance(0.5) else {}
    keys |= {"refine": False} if chance(0.2) and not large else {}
    on_below, given = index and chance(0.25), prices.by_id or chance(0.65) or large
    old = rng.integers(1, 3) if chance(0.3) and not on_below else 0
    sites = prices.places(
        f"s{index}-", 0 if on_below else old + given * (12 - 5 * min(index, 1) if large else 6 - index), rng
    )
    sites = with_columns(sites, ruling) if ruling else sites
    sites["existing"] = np.arange(len(sites)) < old
    prices = prices.between(below if on_below else sites, below, f"costs{index}.csv", rng)

    if often(0.3):
        keys["capacity"] = float(np.ceil(load / k * rng.uniform(1, 1.7)))
    if often(0.15):
        keys["min_load"] = float(np.ceil(load / k * rng.uniform(0.2, 0.7)))
    if keys.keys() & {"capacity", "min_load"} and chance(0.4):
        keys["split"] = True
    if chance(0.3):
        keys["fixed_cost"] = round(prices.typical * rng.uniform(1, 8), 2)
    if index or "fixed_cost" in keys:
        keys["rate"] = 0.4 if index else 1.5
    if objective == "coverage" or often(0.3):
        keys["limit"] = round(prices.quantile(rng.uniform(0.35, 0.95)), 3)
        keys |= {"target": float(rng.choice([0.6, 0.9]))} if not index and objective != "worst" and chance(0.5) else {}

    written = sites.drop(columns="existing")
    for column, default in (("capacity", np.inf), ("fixed_cost", 0.0)):
        sites[column] = keys.get(column, default)
        if column in keys and chance(0.4):
            written[column] = sites[column] = np.ceil(keys[column] * rng.uniform(0.7, 1.4, len(sites)))
    for key, which in (("existing", sites.existing), ("sites", ~sites.existing)):
        if which.any():
            written[which].to_csv(f"{key}{index}.csv", index=False)
            keys[key] = f"{key}{index}.csv"
    keys |= {"sites": "below"} if on_below else {}
    keys |= {"max_closures": int(rng.integers(1, old + 1))} if old and chance(0.5) else {}
    land = shapely.transform(LAND, prices.position) if chance(0.2) and not on_below else None
    if land:
        Path("land.geojson").write_text(shapely.to_geojson(land))
        keys["within"] = {"file": "land.geojson"} | prices.reading
        sites = sites[sites.existing | shapely.intersects_xy(land, sites.x, sites.y)]
    return Level(keys, prices, sites.reset_index(drop=True), land)


def _toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)
