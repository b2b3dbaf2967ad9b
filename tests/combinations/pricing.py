"""The cost models of the random scenarios, each with a way to price a pair that leaves the solver out."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from scipy.spatial.distance import cdist

from facilityclust import CostModel, Places
from facilityclust_plugins.road import Road
from facilityclust_plugins.signal import Signal

MODELS = ("euclidean", "metric", "delivery", "matrix", "gaps", "road", "signal", "uphill")
METRICS = {"squared": "sqeuclidean", "manhattan": "cityblock", "chebyshev": "chebyshev", "minkowski": "minkowski"}
KM_A_DEGREE = 111


class Uphill(CostModel):
    """Distance, and as much again for what is gained northward."""

    name = "uphill"
    unit = "km"

    def matrix(self, sites, points):
        return sites.distances(points) + np.maximum(points.y - sites.y[:, None], 0)


@dataclass
class Prices:
    keys: dict
    gaps: bool = False
    """Whether a table lacks some pairs."""
    table: pd.DataFrame | None = None
    sample: np.ndarray | None = None

    @property
    def by_id(self):
        return self.keys["model"] == "matrix"

    @property
    def earth(self):
        return self.keys["model"] in ("road", "signal")

    @property
    def reading(self):
        return {"crs": "EPSG:4326" if self.earth else "planar"}

    @property
    def typical(self):
        return self.quantile(0.5)

    def quantile(self, share):
        return float(np.quantile(self.sample[np.isfinite(self.sample)], share))

    def position(self, km):
        return np.round(10 + km / KM_A_DEGREE, 7) if self.earth else km

    def places(self, prefix, count, rng):
        x, y = self.position(rng.uniform(0, 4, (2, count)).round(3))
        return pd.DataFrame({"id": pd.Series([f"{prefix}{i}" for i in range(count)], dtype=str), "x": x, "y": y})

    def between(self, sites, points, file, rng):
        """The prices of one level."""
        if not self.by_id:
            return replace(self, sample=self(self.places("", 6, rng), self.places("", 6, rng)))
        costs = rng.integers(1, 30, (len(sites), len(points))).astype(float)
        costs[self.gaps & (rng.random(costs.shape) < 0.2)] = np.inf
        table = pd.DataFrame(costs, pd.Index(sites.id, name="site"), pd.Index(points.id, name="demand"))
        pairs = table.stack().rename("cost")
        pairs[np.isfinite(pairs)].to_csv(file)
        return replace(self, keys=self.keys | {"file": file}, table=table, sample=costs)

    def __call__(self, sites, points, level=0):
        """Sites × points. `level` is that of the points: a leg between two facilities on one spot is free."""
        if not (len(sites) and len(points)):
            return np.empty((len(sites), len(points)))
        if self.by_id:
            return np.where(
                sites.id.to_numpy()[:, None] == points.id.to_numpy(), 0, self.table.loc[sites.id, points.id]
            )
        a, b = (frame[["x", "y"]].to_numpy(float) for frame in (sites, points))
        return np.where((cdist(a, b) == 0) & (level > 0), 0, self._by_position(a, b, level))

    def _by_position(self, a, b, level):
        options = dict(self.keys)
        match options.pop("model"):
            case "distance":
                return cdist(a, b, METRICS.get(options.pop("metric"), "euclidean"), **options)
            case "delivery":
                return 2 * cdist(a, b) * 1.3 / 50 * 60 + 3
            case "uphill":
                return cdist(a, b) + np.maximum(b[:, 1] - a[:, 1:], 0)
            case "road":
                model = Road(network=Path("roads.osm"))
            case "signal":
                model = Signal(terrain=Path("hills.tif"))
        sites, points = Places.at(*a.T, earth=True, level=level + 1), Places.at(*b.T, earth=True, level=level)
        model.prepare(points, sites)
        return model.matrix(sites, points)


def draw_prices(model, rng):
    match model:
        case "euclidean" | "metric":
            metric = model if model == "euclidean" else str(rng.choice(list(METRICS)))
            return Prices({"model": "distance", "metric": metric} | ({"p": 3} if metric == "minkowski" else {}))
        case "delivery":
            return Prices({"model": model, "round_trip": True, "stop_minutes": 3})
        case "matrix" | "gaps":
            return Prices({"model": "matrix"}, gaps=model == "gaps")
        case "road":
            _write_roads(rng)
            return Prices({"model": model, "network": "roads.osm"})
        case "signal":
            _write_hills(rng)
            return Prices({"model": model, "terrain": "hills.tif"})
    return Prices({"model": model})


def _write_roads(rng):
    """A grid of five streets each way, of which the second is one-way."""
    grid = 1 + np.arange(25).reshape(5, 5)
    lines = [
        f'<node id="{grid[i, j]}" lon="{10 + i / KM_A_DEGREE:.7f}" lat="{10 + j / KM_A_DEGREE:.7f}"/>'
        for i, j in product(range(5), repeat=2)
    ]
    for way, nodes in enumerate([*grid, *grid.T]):
        tags = {"highway": "primary", "maxspeed": rng.integers(20, 70), "oneway": "yes" if way % 5 == 1 else "no"}
        parts = [*(f'<nd ref="{n}"/>' for n in nodes), *(f'<tag k="{k}" v="{v}"/>' for k, v in tags.items())]
        lines.append(f'<way id="{way + 1}">{"".join(parts)}</way>')
    Path("roads.osm").write_text("\n".join(['<osm version="0.6">', *lines, "</osm>"]))


def _write_hills(rng):
    cell = 0.5 / KM_A_DEGREE
    corner = rasterio.Affine(cell, 0, 10 - 2 * cell, 0, -cell, 10 + 10 * cell)
    with rasterio.open("hills.tif", "w", "GTiff", 12, 12, 1, "EPSG:4326", corner, "float32") as file:
        file.write(rng.uniform(100, 160, (12, 12)).astype("float32"), 1)
