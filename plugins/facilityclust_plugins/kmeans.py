"""k-means: assign each point to its cheapest centre, move each centre to its best place, and repeat."""

from typing import Annotated

import numpy as np
from pydantic import Field

from facilityclust import Clustering, Cost, Grouping, Method, Places, farm, hookimpl


class KMeans(Method):
    """Weighted k-means under the scenario's cost, with greedy k-means++ seeding and restarts."""

    name = "kmeans"

    restarts: Annotated[int, Field(ge=1, description="Independent starts; the best is kept.")] = 2
    moves: Annotated[
        int,
        Field(ge=0, description="Tries, in each start, to move the least useful centres to the worst clusters."),
    ] = 8
    max_steps: Annotated[int, Field(ge=1, description="The most assign-and-relocate steps in a descent.")] = 100

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        grouping = Grouping.of(points, k, cost)

        def start(own: np.random.Generator) -> tuple[float, np.ndarray]:
            fit = grouping.settle(grouping.seed(k, own), self.max_steps, tolerance=1e-3)
            fit = grouping.settle(grouping.improve(fit, self.moves, own).centres, self.max_steps, tolerance=1e-5)
            return fit.total, fit.centres

        _, centres = min(farm(start, rng.spawn(self.restarts)), key=lambda found: found[0])
        return Clustering(grouping.finish(centres))


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [KMeans]
