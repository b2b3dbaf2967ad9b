"""Products, plants, a horizon and the costs of facilities for a drawn scenario. They have a generator of their own."""

from pathlib import Path

import numpy as np
import pandas as pd

PRODUCTS = ("dry", "cold")
FIGURES = {"unit_cost": 0.0, "opening_cost": 0.0, "closing_cost": 0.0, "capacity_cold": np.inf}


def with_products_and_years(rows, demand, rng):
    if "period" not in demand and rng.random() < 0.3:
        growth = rng.integers(1, 4, len(rows))
        later = rows.assign(period="2", weight=rows.weight * growth // 2, load=rows.load * growth // 2)
        rows = pd.concat([rows.assign(period="1"), later])
        demand["period"] = "period"
    rows = rows.assign(product=PRODUCTS[0], period=rows.period.replace({"day": "1", "night": "2"}))
    if rng.random() < 0.5:
        rows = pd.concat([rows, rows[::3].assign(product=PRODUCTS[1])])
        demand["product"] = "product"
    return rows.reset_index(drop=True)


def add_money(level, index, rows, rng):
    """To the level's keys, and as columns to its files."""
    keys, sites, typical = level.keys, level.sites, level.prices.typical
    usual = {"unit_cost": 0.2 * typical, "opening_cost": 4 * typical, "closing_cost": 6 * typical}
    if "existing" not in keys:
        del usual["closing_cost"]
    keys |= {key: round(value, 2) for key, value in usual.items() if rng.random() < 0.4}
    if rng.random() < 0.4:
        keys["stock"] = {"factor": round(2 * typical, 2), "power": float(rng.choice([0.5, 0.8]))}
    ids = sites.id.unique()
    columns = {key: (keys[key] * rng.uniform(0, 2, len(ids))).round(2) for key in usual if key in keys}
    columns = {key: values for key, values in columns.items() if rng.random() < 0.5}
    cold = rows[rows["product"] == "cold"].groupby("period").load.sum().max()
    if cold > 0 and rng.random() < 0.6:
        columns["capacity_cold"] = rng.choice([0, np.ceil(0.7 * cold), cold], len(ids))
    own = pd.DataFrame(columns, ids)
    for name in {"sites", "existing"} & keys.keys():
        if Path(keys[name]).suffix:
            pd.read_csv(keys[name]).join(own, on="id").to_csv(keys[name], index=False)
    level.sites = sites.join(own, on="id").assign(
        **{key: keys.get(key, none) for key, none in FIGURES.items() if key not in own}
    )
    if keys.keys() & {*usual, "stock"} and not index:
        keys.setdefault("rate", 1.5)


def draw_plants(places, rows, rng):
    """Their table, and the keys of [supply] but for its cost."""
    load = rows.groupby("period").load.sum().max()
    plants = places.assign(
        capacity=np.ceil(load * rng.uniform(0.3, 0.9, len(places))), unit_cost=rng.integers(0, 2, len(places)) / 4
    )
    if (rows["product"] == "cold").any():
        plants["capacity_cold"] = rng.choice([0, load], len(places), p=[0.3, 0.7])
    plants.to_csv("plants.csv", index=False)
    missing = {key: none for key, none in FIGURES.items() if key not in plants}
    return plants.assign(existing=False, fixed_cost=0.0, **missing), {"file": "plants.csv", "rate": 0.3}
