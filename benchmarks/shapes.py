"""Demand in shapes that are hard in different ways, laid on the Earth."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Shape = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""Gives rows of km east and north, and their weights."""


def _uniform(count, rng):
    return rng.uniform(0, 600, (count, 2)), np.ones(count)


def _city(count, rng):
    """Nine in ten within a few km of one centre."""
    spread = np.where(rng.random(count) < 0.9, 2, 100)
    return 300 + rng.laplace(size=(count, 2)) * spread[:, None].clip(max=40), rng.integers(1, 5, count)


def _coast(count, rng):
    along = rng.uniform(0, 2000, count)
    north = 60 * np.sin(along / 90) + 15 * np.sin(along / 11) + rng.exponential(0.7, count)
    return np.column_stack([along, north]), rng.integers(1, 5, count)


def _duplicates(count, rng):
    """Everyone is geocoded to one of a few postcodes."""
    places = rng.uniform(0, 600, (min(count // 4, 4000), 2))
    return places[rng.integers(len(places), size=count)], np.ones(count)


def _uneven(count, rng):
    return rng.uniform(0, 600, (count, 2)), rng.pareto(0.6, count) + 1e-3


SHAPES: dict[str, Shape] = {each.__name__[1:]: each for each in (_uniform, _city, _coast, _duplicates, _uneven)}


def shaped(name: str, count: int) -> pd.DataFrame:
    """id, lon, lat and weight."""
    km, weight = SHAPES[name](count, np.random.default_rng(count))
    columns = {"lon": 5 + km[:, 0] / 74, "lat": 46 + km[:, 1] / 111, "weight": weight}
    return pd.DataFrame({"id": np.char.add("C", np.arange(count).astype(str))} | columns).round(6)
