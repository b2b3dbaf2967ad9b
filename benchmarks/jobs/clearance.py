"""Hops between masts: which of all the pairs clear the Fresnel zone, and at what loss."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, Goal, Row, job
from benchmarks.jobs.path_loss import data_file

SITES = 2000
ANDORRA = (1.42, 42.43), (1.76, 42.65)
"""The south-west and the north-east corner."""
SEARCH_CELLS = 5
"""A site on a hilltop is the highest cell within so many of a random one."""


def all_hops(terrain: Path, hilltops: bool) -> Callable[[], int]:
    """The number of pairs that are linked. Reading the terrain is part of the time."""
    from facilityclust import Cost, Places
    from facilityclust_plugins.signal import Signal

    lon, lat = np.random.default_rng(0).uniform(*ANDORRA, (SITES, 2)).T
    if hilltops:
        lon, lat = _on_hilltops(terrain, lon, lat)
    sites = Places.at(lon, lat, earth=True, level=1)

    def linked(count: int = SITES) -> int:
        model = Signal(terrain=terrain, frequency_mhz=18_000)
        some = sites.take(slice(count))
        model.prepare(some, replace(some, level=2))
        return int(np.triu(np.isfinite(Cost(model, earth=True).matrix(some, some)), 1).sum())

    linked(2)  # The first call loads the kernels, or compiles them.
    return linked


def _on_hilltops(terrain: Path, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import rasterio

    with rasterio.open(terrain) as file:
        offsets = np.indices((2 * SEARCH_CELLS + 1,) * 2).reshape(2, 1, -1) - SEARCH_CELLS
        row, column = np.array(rasterio.transform.rowcol(file.transform, lon, lat))[:, :, None] + offsets
        highest = np.arange(len(lon)), file.read(1)[row, column].argmax(axis=1)
        return file.xy(row[highest], column[highest])


@job
def clearance(bench: Bench) -> Iterator[Row]:
    """A blocked path is rejected early, so hilltops, which see more of each other, take longer."""
    if terrain := data_file(bench, "terrain/N42E001.hgt"):
        for where, hilltops in ("at random", False), ("on hilltops", True):
            measure = bench.call(all_hops, terrain, hilltops)
            title = f"clearance between {SITES:,} sites {where} in Andorra: {measure.answer:,} hops at 18 GHz"
            yield Row(title, Goal(seconds=3), measure)
