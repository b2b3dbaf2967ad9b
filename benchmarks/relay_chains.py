"""Instances of connected cover: published graphs, and masts among random hills."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array, eye_array
from scipy.spatial import KDTree

from facilityclust.solvers.connected_cover.instance import ConnectedCover

HEIGHTS_M = np.array([15.0, 30, 45])
PRICES = np.array([100.0, 115, 135])
CELL_KM = 0.2
SIDE_KM = 28
HILL_KM = 1.0
RELIEF_M = 60
COVER_KM = 5
HOP_KM = 4
FIBRES = 6
PROFILE = np.linspace(0, 1, 14)[1:-1]
"""Where along a path the ground is compared with the line of sight."""
PHONE_M = 25
"""Higher than a phone, to stand for the signal that bends over an edge."""
TARGETS = np.array([0.95, 0.9])


def _instance(hops: csr_array, covers: csr_array, price: np.ndarray, **fields: object) -> ConnectedCover:
    mesh = ConnectedCover.unweighted((hops.indptr, hops.indices), (covers.indptr, covers.indices), covers.shape[1])
    return mesh._replace(facility_price=price, relay_price=price, **fields)


def dominating_sets(folder: Path) -> dict[str, ConnectedCover]:
    """Each graph of edges.csv.gz as a mesh, in which a node covers itself and its neighbours."""
    instances = {}
    for name, edges in pd.read_csv(folder / "edges.csv.gz").groupby("instance"):
        ends = edges[["from", "to"]].to_numpy().T - 1
        nodes = ends.max() + 1
        one_way = csr_array((np.ones(len(edges)), tuple(ends)), (nodes, nodes))
        hops = one_way + one_way.T
        instances[name] = _instance(hops, hops + eye_array(nodes, format="csr"), np.ones(nodes))
    return instances


def hills(places: int, rows: int, seed: int = 0, area: float = 1) -> ConnectedCover:
    """Three heights of mast at each place, and three hops to the fibre. `area` multiplies the land and the fibres.

    Half of the rows are people, with skewed weights, and half are points of road. The targets are shares of what the
    masts within reach of the fibre could cover.
    """
    rng = np.random.default_rng(seed)
    side_km = SIDE_KM * np.sqrt(area)
    cells = int(side_km / CELL_KM) + 1
    ground = gaussian_filter(rng.normal(size=(cells, cells)), HILL_KM / CELL_KM)
    ground *= RELIEF_M / ground.std()
    masts = rng.uniform(0, side_km, (places, 2))

    def height(spots: np.ndarray) -> np.ndarray:
        cell = (spots / CELL_KM).astype(int)
        return ground[cell[..., 0], cell[..., 1]]

    def in_sight(others: np.ndarray, above_m: np.ndarray, reach_km: float) -> csr_array:
        """Each size of each mast, by each height of each of the others."""
        tree = KDTree(others)
        tops = height(others)[:, None] + above_m
        lists = []
        for mast in masts:
            near = np.array(tree.query_ball_point(mast, reach_km, return_sorted=True), int)
            profile = height(mast + PROFILE[:, None, None] * (others[near] - mast))
            # The lowest antenna at the mast that sees each top over each point of the ground.
            lowest = (profile[:, :, None] - PROFILE[:, None, None] * tops[near]) / (1 - PROFILE[:, None, None])
            needed_m = lowest.max(axis=0).ravel() - height(mast)
            columns = (near[:, None] * len(above_m) + np.arange(len(above_m))).ravel()
            lists += [columns[needed_m < mast_m] for mast_m in HEIGHTS_M]
        start = np.cumsum([0, *map(len, lists)])
        return csr_array((np.ones(start[-1], bool), np.concatenate(lists), start), (len(lists), tops.size))

    hops = in_sight(masts, HEIGHTS_M, HOP_KM)
    hops = csr_array(hops.multiply(hops.T))
    gate = in_sight(rng.uniform(0, side_km, (round(FIBRES * area), 2)), HEIGHTS_M[1:2], HOP_KM).sum(axis=1) > 0
    covers = in_sight(rng.uniform(0, side_km, (rows, 2)), np.array([PHONE_M]), COVER_KM)
    within_reach = gate | (hops @ (gate | (hops @ gate)))
    requirement = np.arange(rows) % len(TARGETS)
    weight = np.where(requirement == 0, rng.lognormal(size=rows), 1) * (within_reach @ covers)
    return _instance(
        hops,
        covers,
        np.tile(PRICES, places),
        gate=gate,
        mesh=False,
        max_hops=3,
        group=np.arange(places).repeat(len(HEIGHTS_M)),
        weight=weight,
        requirement=requirement,
        needed=TARGETS * np.bincount(requirement, weight),
    )
