"""Three methods from scikit-learn. Every run imports this module, so scikit-learn loads only where it is used."""

from typing import Annotated

import numpy as np
from pydantic import Field

from facilityclust import Method, Places, hookimpl
from facilityclust_sklearn.groups import FindsGroups
from facilityclust_sklearn.sample import labels_near, neighbours, sample

DENSE = Field(gt=0, le=1, description="The least share of all weight that makes a place dense.")


class Dbscan(FindsGroups):
    """Dense areas of any shape, at one density (Ester and others, 1996)."""

    name = "dbscan"

    radius: Annotated[
        float | None, Field(gt=0, description="How far a place looks, in km or the planar unit. Default: by the data.")
    ] = None
    min_share: Annotated[float, DENSE] = 0.01

    def groups(self, points: Places, rng: np.random.Generator) -> np.ndarray:
        from sklearn.cluster import DBSCAN

        drawn = sample(points, rng)
        count, _ = neighbours(drawn, self.min_share)
        _, reach = neighbours(np.unique(drawn, axis=0), self.min_share)
        radius = self.radius or max(min(np.quantile(reach, 0.95), 3 * np.median(reach)), 1e-9)
        fit = DBSCAN(radius, min_samples=count, algorithm="kd_tree").fit(drawn)
        return labels_near(points, fit.components_, fit.labels_[fit.core_sample_indices_], radius)


class Optics(FindsGroups):
    """Dense areas of any shape, each at its own density (Ankerst and others, 1999)."""

    name = "optics"

    min_share: Annotated[float | None, DENSE] = None
    xi: Annotated[float, Field(gt=0, lt=1, description="How steeply density must fall at a group's edge.")] = 0.1

    def groups(self, points: Places, rng: np.random.Generator) -> np.ndarray:
        from sklearn.cluster import OPTICS

        drawn = sample(points, rng)
        # Among fewer than 20 different places, chance alone makes steep edges.
        fewest = min(20 / len(np.unique(drawn, axis=0)), 0.15)
        count, reach = neighbours(drawn, self.min_share or max(fewest, 0.03))
        with np.errstate(divide="ignore", invalid="ignore"):  # Rows at one position are no distance apart.
            labels = OPTICS(min_samples=count, xi=self.xi, algorithm="kd_tree").fit_predict(drawn)
        return labels_near(points, drawn, labels, reach)


class Mixture(FindsGroups):
    """Overlapping ellipses: the Gaussian mixture with the best Bayesian information criterion."""

    name = "gmm"

    max_groups: Annotated[int, Field(ge=1, description="The most groups to try.")] = 20

    def groups(self, points: Places, rng: np.random.Generator) -> np.ndarray:
        from sklearn.mixture import GaussianMixture
        from threadpoolctl import threadpool_limits

        drawn, seed = sample(points, rng), rng.integers(2**31)
        # No group is narrower than 2% of the whole, or each heavy row and the Earth's curve would ask for more.
        options = {"reg_covar": 0.02**2 * drawn.var(axis=0).sum() + 1e-18, "random_state": seed, "n_init": 2}
        most = min(self.max_groups, len(np.unique(drawn, axis=0)) // 3 or 1)
        with threadpool_limits(1):  # So that the fit is the same on any number of cores.
            fits = [GaussianMixture(k, **options).fit(drawn) for k in range(1, most + 1)]
        best = min(fits, key=lambda fit: fit.bic(drawn))
        return np.concatenate([best.predict(part) for part in np.array_split(points.space, len(points) // 50_000 + 1)])


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [Dbscan, Optics, Mixture]
