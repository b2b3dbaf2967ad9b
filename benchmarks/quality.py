"""The cost of an answer, computed with no help from whoever gave it."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import Geod
from scipy.spatial import KDTree


def squared_error(table: pd.DataFrame, centres: np.ndarray) -> float:
    """On the plane, with each row at its nearest centre."""
    distance, _ = KDTree(centres).query(table[["x", "y"]])
    return float(distance**2 @ table.weight)


def geodesic_cost(demand: Path, weight: str, plan: Path, power: int = 1) -> float:
    """Σ weight × km ** power on WGS 84, from a folder's facilities.geojson and assignments.csv."""
    rows = pd.read_csv(demand)
    chosen = pd.read_csv(plan / "assignments.csv", usecols=["facility"], dtype=str).facility
    sites = gpd.read_file(plan / "facilities.geojson").set_index("id").get_coordinates().loc[chosen]
    metres = Geod(ellps="WGS84").inv(*sites.to_numpy().T, *rows[["lon", "lat"]].to_numpy().T)[2]
    return float((metres / 1000) ** power @ rows[weight])
