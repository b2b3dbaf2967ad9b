"""A distributor's study made from a seed, and the cost of any answer to it. Positions are in km, on a plane."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import tomli_w
from scipy.spatial.distance import cdist

from benchmarks.data import SIDE_KM, customers

COUNTRY_KM = 3000.0
SITES = 60
SITES_APART_KM = 150.0
TOTAL_KG = 60e6
ORDER_KG = 900.0
PRODUCTS = {"dry": 0.6, "chilled": 0.3, "frozen": 0.1}
"""Each with its share of the weight."""
MIX_SPREAD = 0.5
"""Of the logarithm of a product's share at one customer."""
UNIT_COSTS = 0.03, 0.05
NO_FREEZER_EVERY = 3
PLANTS = {"west": (0.15, 0.4, 0.45), "north": (0.55, 0.85, 0.4), "south": (0.5, 0.15, 0.3), "east": (0.85, 0.5, 0.25)}
"""x and y as shares of the country's side, and the capacity as a share of the weight."""
LANE_RATE = 0.0001
BANDS = (
    {"up_to": 150, "per_weight": 0.09, "per_weight_distance": 0},
    {"up_to": 400, "per_weight": 0.14, "per_weight_distance": 0},
    {"up_to": 800, "per_weight": 0.21, "per_weight_distance": 0},
    {"per_weight": 0.13, "per_weight_distance": 0.00012},
)
MINIMUM = 90.0
SIZES = (
    {"name": "small", "capacity": 3e6, "fixed_cost": 240e3},
    {"name": "medium", "capacity": 7e6, "fixed_cost": 430e3},
    {"name": "large", "capacity": 15e6, "fixed_cost": 760e3},
)
STOCK_FACTOR = 120.0
STOCK_POWER = 0.5
PROMISES = ({"name": "next day", "limit": 350, "target": 0.8}, {"name": "two days", "limit": 700, "target": 0.98})
TOLERANCE = 1e-6
"""The share of the whole weight by which an answer may miss a rule."""


class Answer(NamedTuple):
    site: np.ndarray
    """Of each row."""
    size: np.ndarray
    """Of each site, or -1 if it is closed."""
    flow: np.ndarray
    """Plants × sites × products, in kg."""


@dataclass(frozen=True, eq=False)
class Study:
    rows: pd.DataFrame
    sites: pd.DataFrame
    plants: pd.DataFrame

    @classmethod
    def of(cls, count: int, site_count: int = SITES) -> "Study":
        """So many customers, each with a row for each product. The weight in all is the same for any count."""
        rng = np.random.default_rng(0)
        places = customers(count)
        places[["x", "y"]] *= COUNTRY_KM / SIDE_KM
        places["id"] = [f"C{number}" for number in range(count)]
        rows = places.merge(pd.DataFrame({"product": PRODUCTS.keys(), "share": PRODUCTS.values()}), how="cross")
        kg = rows.pop("weight") * rows.pop("share") * rng.lognormal(0, MIX_SPREAD, len(rows))
        rows["kg"] = np.ceil(kg * TOTAL_KG / kg.sum())
        rows["orders"] = np.ceil(rows.kg / ORDER_KG)
        sites = _spaced(places[["x", "y"]], site_count)
        sites["id"] = [f"S{number}" for number in sites.index]
        sites["unit_cost"] = rng.uniform(*UNIT_COSTS, len(sites)).round(4)
        sites["capacity_frozen"] = np.where(sites.index % NO_FREEZER_EVERY, np.nan, 0)
        plants = pd.DataFrame(PLANTS.values(), columns=["x", "y", "capacity"]) * [COUNTRY_KM, COUNTRY_KM, TOTAL_KG]
        return cls(rows, sites, plants.assign(id=list(PLANTS)))

    def written(self, folder: Path) -> Path:
        """The scenario, beside its tables."""
        folder.mkdir(exist_ok=True)
        for name in "rows", "sites", "plants":
            getattr(self, name).to_csv(folder / f"{name}.csv", index=False)
        distance = {"model": "distance"}
        stock = {"factor": STOCK_FACTOR, "power": STOCK_POWER}
        scenario = {
            "demand": {"file": "rows.csv", "crs": "planar", "weight": "kg", "product": "product"},
            "cost": {"model": "tariff", "over": distance, "bands": BANDS, "minimum": MINIMUM, "shipments": "orders"},
            "facilities": {"sites": "sites.csv", "sizes": SIZES, "stock": stock},
            "supply": {"file": "plants.csv", "rate": LANE_RATE, "cost": distance},
            "service": [promise | {"cost": distance} for promise in PROMISES],
        }
        path = folder / "study.toml"
        path.write_text(tomli_w.dumps(scenario))
        return path

    @cached_property
    def kg(self) -> np.ndarray:
        return self.rows.kg.to_numpy()

    @cached_property
    def product(self) -> np.ndarray:
        return pd.Index(list(PRODUCTS)).get_indexer(self.rows["product"])

    @cached_property
    def km(self) -> np.ndarray:
        """Rows × sites."""
        return cdist(self.rows[["x", "y"]], self.sites[["x", "y"]])

    @cached_property
    def serving(self) -> np.ndarray:
        """Rows × sites: the fare and the handling, infinite where the site does not handle the product."""
        bands = pd.DataFrame(BANDS)
        band = np.searchsorted(bands.up_to.dropna(), self.km)
        per_kg = bands.per_weight.to_numpy()[band] + bands.per_weight_distance.to_numpy()[band] * self.km
        fare = np.maximum(self.kg[:, None] * per_kg, MINIMUM * self.rows.orders.to_numpy()[:, None])
        barred = np.outer(self.rows["product"] == "frozen", self.sites.capacity_frozen == 0)
        return np.where(barred, np.inf, fare + np.outer(self.kg, self.sites.unit_cost))

    @cached_property
    def lanes(self) -> np.ndarray:
        """Plants × sites: the money for one kg."""
        return LANE_RATE * cdist(self.plants[["x", "y"]], self.sites[["x", "y"]])

    def cost(self, answer: Answer) -> float:
        """Infinite if it breaks a rule."""
        site, size, flow = answer
        every = np.arange(len(site))
        carried = np.zeros(flow.shape[1:])
        np.add.at(carried, (site, self.product), self.kg)
        load = carried.sum(axis=1)
        # The last entry is for a closed site.
        capacity = np.array([*(each["capacity"] for each in SIZES), 0])[size]
        fixed = np.array([*(each["fixed_cost"] for each in SIZES), 0])[size]
        km = self.km[every, site]
        excesses = [
            (load - capacity).max(),
            (carried - flow.sum(axis=0)).max(),
            (flow.sum(axis=(1, 2)) - self.plants.capacity).max(),
            *(each["target"] * self.kg.sum() - self.kg[km <= each["limit"]].sum() for each in PROMISES),
        ]
        if max(excesses) > TOLERANCE * self.kg.sum():
            return np.inf
        links = (flow.sum(axis=2) * self.lanes).sum()
        return float(self.serving[every, site].sum() + links + fixed.sum() + stock_cost(load).sum())


def stock_cost(load: np.ndarray) -> np.ndarray:
    return STOCK_FACTOR * load**STOCK_POWER


def _spaced(places: pd.DataFrame, count: int) -> pd.DataFrame:
    """The first so many that keep their distance from those before."""
    xy = places.to_numpy()
    chosen = [0]
    for at in range(len(xy)):
        if len(chosen) < count and cdist(xy[[at]], xy[chosen]).min() >= SITES_APART_KM:
            chosen.append(at)
    return places.iloc[chosen].reset_index(drop=True)
