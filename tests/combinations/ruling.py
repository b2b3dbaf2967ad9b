"""Locks, sizes, matches and promises for a drawn scenario. They have a generator of their own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pricing import Prices

BLOCKS = {"model": "distance", "metric": "manhattan"}


@dataclass
class Promise:
    keys: dict
    prices: Prices
    places: pd.DataFrame | None

    def weights(self, rows):
        """Periods × the rows or its own places."""
        if self.places is not None:
            return np.ones((1, len(self.places)))
        weight = rows.weight * (rows.segment == self.keys["where"]["segment"] if "where" in self.keys else 1)
        return np.array([weight * (rows.period == period) for period in rows.period.unique()], float)

    def near(self, sites, rows):
        return self.prices(sites, rows if self.places is None else self.places) <= self.keys["limit"]


def with_columns(table, rng):
    """A place has the same values in each period."""
    ids = table.id.unique()
    values = {"side": ["W", "E"], "segment": ["gold", "plain"], "plot": list("abcdefgh")}
    return table.assign(
        **{name: table.id.map(dict(zip(ids, rng.choice(own, len(ids)), strict=True))) for name, own in values.items()}
    )


def add_site_rules(level, below_has_sides, load, rng):
    """To a level on given sites, or with existing facilities."""
    keys, sites = level.keys, level.sites
    given = keys.get("sites") not in (None, "below")
    ids = rng.permutation(sites.id).tolist()
    for key in "open", "forbid":
        if ids and rng.random() < 0.35:
            keys[key] = [ids.pop()]
    if given and rng.random() < 0.3:
        keys["exclusive"] = "plot"
    if given and below_has_sides and rng.random() < 0.25:
        keys["match"] = ["side"]
    if given and rng.random() < 0.3:
        rent = round(level.prices.typical * 3, 2)
        keys["sizes"] = [
            {"name": "small", "capacity": float(np.ceil(0.3 * load)), "fixed_cost": rent},
            {"name": "large", "capacity": float(np.ceil(0.8 * load)), "fixed_cost": 2 * rent},
        ]
        keys.setdefault("rate", 1.5)
        new = sites[~sites.existing]
        sized = [
            new.assign(size=each["name"], capacity=each["capacity"], fixed_cost=new.fixed_cost + each["fixed_cost"])
            for each in keys["sizes"]
        ]
        level.sites = pd.concat([sites[sites.existing], *sized], ignore_index=True)
    if "rate" in keys and rng.random() < 0.15:
        keys["rate"] = 0


def draw_promises(level, rows, rng):
    promises = []
    for number in range(rng.choice(3, p=[0.4, 0.4, 0.2])):
        prices, places = level.prices, None
        keys = {"name": f"promise {number}", "target": float(rng.choice([0.5, 0.8, 1]))}
        kind = rng.choice(["plain", "times", "where", "cost", "demand"])
        if kind == "times":
            keys["times"] = 2
        elif kind == "where" and rows.weight[rows.segment == "gold"].any():
            keys["where"] = {"segment": "gold"}
        elif kind == "cost" and not prices.earth and level.keys["objective"] != "coverage":
            keys["cost"] = BLOCKS
            prices = Prices(BLOCKS).between(None, None, None, rng)
        elif kind == "demand" and not prices.by_id:
            places = prices.places("p", 5, rng)
            places.to_csv(f"places{number}.csv", index=False)
            keys["demand"] = {"file": f"places{number}.csv"} | prices.reading
        keys["limit"] = round(prices.quantile(rng.uniform(0.3, 0.8)), 3) + 0.0005
        promises.append(Promise(keys, prices, places))
    return promises
