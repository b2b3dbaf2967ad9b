"""CURE (Guha, Rastogi and Shim 1998): clusters of any shape, each known by a few scattered points."""

from typing import Annotated

import numpy as np
from pydantic import Field

from facilityclust import Clustering, Cost, InputError, Method, Places, filled, hookimpl, spread
from facilityclust_plugins.cure.clusters import Clusters
from facilityclust_plugins.cure.sample import draw

# In a smaller sample, or one with fewer places to a cluster, a lone point is no sign of noise.
FEWEST_TO_DROP = 100
FEWEST_TO_DROP_PER_CLUSTER = 10


class Cure(Method):
    """CURE: merges a sample by scattered representatives, so clusters may be long or of unequal size."""

    name = "cure"
    needs_positions = True

    sample: Annotated[
        int | None, Field(ge=1, description="Draws from the demand; by default 5,000, or 20 k if more.")
    ] = None
    representatives: Annotated[int, Field(ge=1, description="Scattered points for each cluster, c.")] = 10
    alpha: Annotated[float, Field(ge=0, le=1, description="How far representatives shrink towards the centroid.")] = 0.3
    partitions: Annotated[int, Field(ge=1, description="Parts of the sample, first clustered apart.")] = 1
    reduction: Annotated[
        float, Field(ge=1, description="A part is merged until it has this many places to a cluster, q.")
    ] = 5.0
    drop_outliers: Annotated[bool, Field(description="Leave small, slow clusters out of the merging.")] = True

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        size = self.sample or max(5000, 20 * k)
        if size < k:
            raise InputError(
                f"facilities.options.sample = {size:,} is too few for k = {k:,}. "
                "Raise it to k or more, or leave it out."
            )
        clusters = self.merge_sample(*draw(points, size, k, rng), k, rng)
        shrunk = Places.in_space(clusters.representatives(self.alpha), points.earth)
        nearest = Cost.in_space(points.earth, squared=True).nearest(shrunk, points).site[0]
        return Clustering(filled(clusters.owner[nearest], k, points))

    def merge_sample(self, space: np.ndarray, mass: np.ndarray, k: int, rng: np.random.Generator) -> Clusters:
        """k clusters of a sample of distinct positions, however it was drawn."""
        places = len(space)
        drop = self.drop_outliers and places >= max(FEWEST_TO_DROP, FEWEST_TO_DROP_PER_CLUSTER * k)

        def merged(clusters: Clusters, count: int) -> Clusters:
            return clusters.merged(count, self.representatives, self.alpha)

        def partly(rows: np.ndarray) -> Clusters:
            # A part with fewer than 3 k clusters would have to join groups that belong apart.
            return merged(Clusters.of(space[rows], mass[rows]), max(int(len(rows) / self.reduction), 3 * k))

        parts = np.array_split(rng.permutation(places), min(self.partitions, places))
        clusters = Clusters.joined(spread(partly, map(np.sort, parts)))
        if drop:
            # A heavy place stands for many rows, so it is no outlier even when alone.
            clusters = clusters.without((clusters.places <= 2) & (clusters.mass < 2.5 * mass.mean()), k)
        clusters = merged(clusters, 3 * k)
        if drop:
            clusters = clusters.without(clusters.mass < mass.sum() / k / 10, k)
        return merged(clusters, k)


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [Cure]
