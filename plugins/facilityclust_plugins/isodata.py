"""ISODATA (Ball and Hall 1965): k-means that splits its worst clusters and merges its closest."""

from typing import Annotated

import numpy as np
from pydantic import Field

from facilityclust import Clustering, Cost, Fit, Grouping, InputError, Method, Places, farm, hookimpl

MOST_CLUSTERS = 2000
"""Thresholds that would split the demand further than this are taken for a mistake."""


class Isodata(Method):
    """k-means that splits the cluster with the largest error and merges the closest centres."""

    name = "isodata"

    patience: Annotated[
        int,
        Field(ge=1, description="Stop after this many rounds in a row of splits and merges that do not help."),
    ] = 12
    min_size: Annotated[
        float | None,
        Field(gt=0, description="With k left open: dissolve a cluster of less weight than this."),
    ] = None
    max_spread: Annotated[
        float | None,
        Field(gt=0, description="With k left open: split a cluster whose mean cost is higher than this."),
    ] = None
    min_distance: Annotated[
        float | None,
        Field(gt=0, description="With k left open: merge centres with a lower cost between them than this."),
    ] = None

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        grouping = Grouping.of(points, k, cost, detail=int(np.clip(80_000 // k, 8, 80)))

        def start(own: np.random.Generator) -> Fit:
            fit = grouping.settle(grouping.seed(k, own), tolerance=1e-3)
            count, failures = max(k // 6, 1), 0
            # Fewer splits than one in 500 clusters cannot save enough to count.
            while failures < self.patience and 1 < k <= 500 * count and fit.total > 0:
                # Failures reach further down the ranking, or the same cluster would be split for ever.
                grown = grouping.settle(grouping.split(fit, count, own, skip=failures // 2), tolerance=2e-3)
                merged = grouping.settle(_merge(grouping, grown, len(grown.centres) - k), tolerance=3e-4)
                if merged.total < fit.total * (1 - 2e-4):
                    failures = 0
                elif count > 2:
                    count = count * 3 // 4
                else:
                    failures += 1
                fit = min(fit, merged, key=lambda each: each.total)
            return grouping.settle(fit.centres, tolerance=1e-6)

        best = min(farm(start, rng.spawn(2)), key=lambda fit: fit.total)
        unused = [name for name in ("min_size", "max_spread", "min_distance") if getattr(self, name)]
        remark = f'isodata\'s {" and ".join(unused)} decide k only where k = "auto", so they had no effect.'
        return Clustering(grouping.finish(best.centres), remark=remark if unused else None)

    def discover(self, points: Places, cost: Cost, rng: np.random.Generator) -> Clustering | None:
        if not (self.min_size or self.max_spread or self.min_distance):
            return None
        grouping = Grouping.of(points, 400, cost)
        fit, seen = grouping.settle(grouping.seed(1, rng)), set()
        # Splits can undo merges, so it ends when a number of clusters comes round again.
        while len(fit.centres) not in seen:
            seen.add(len(fit.centres))
            if len(fit.centres) > MOST_CLUSTERS:
                raise InputError(
                    f"isodata's thresholds split the demand into over {MOST_CLUSTERS:,} clusters. "
                    "Raise max_spread, min_size or min_distance in facilities.options, or give k."
                )
            fit = self._tidied(grouping, self._split(grouping, fit, rng))
        # Splitting many clusters at once overshoots, so take back those that the spread does not need.
        while self.max_spread and len(fit.centres) > 1:
            fewer = grouping.settle(_merge(grouping, fit, 1))
            if (fewer.errors > self.max_spread * grouping.weights(fewer)).any():
                break
            fit = fewer
        return Clustering(np.unique(grouping.labels(fit.centres), return_inverse=True)[1])

    def _split(self, grouping: Grouping, fit: Fit, rng: np.random.Generator) -> Fit:
        weight = grouping.weights(fit)
        wide = (fit.errors > (self.max_spread or 0) * weight) & (weight >= 2 * (self.min_size or 0))
        halves = grouping.drawn(fit, rng)[wide & (fit.errors > 1e-12 * fit.total)]
        return grouping.settle(np.concatenate([fit.centres, halves]))

    def _tidied(self, grouping: Grouping, fit: Fit) -> Fit:
        """Dissolve small clusters and merge close ones, one at a time."""
        while len(fit.centres) > 1:
            weight, gaps = grouping.weights(fit), grouping.gaps(fit.centres)
            if weight.min() < (self.min_size or 0):
                centres = np.delete(fit.centres, weight.argmin(), axis=0)
            elif gaps.min() < (self.min_distance or 0):
                a, b = np.unravel_index(gaps.argmin(), gaps.shape)
                centres = grouping.merged(fit, np.array([a]), np.array([b]))
            else:
                break
            fit = grouping.settle(centres, tolerance=1e-3)
        return fit


def _merge(grouping: Grouping, fit: Fit, count: int) -> np.ndarray:
    """The centres after merging the closest pairs. As in Ward's method, light clusters count as closer."""
    weight, partner = grouping.weights(fit) + 1e-300, grouping.heirs(fit)
    gaps = grouping.gaps_to(fit.centres, partner)
    closeness = gaps * weight / (weight + weight[partner]) * weight[partner]
    pairs: list[tuple[int, int]] = []
    taken: set[int] = set()
    for a in np.argsort(closeness, kind="stable").tolist():
        if len(pairs) < count and not taken & (pair := {a, int(partner[a])}) and len(pair) == 2:
            pairs.append((a, int(partner[a])))
            taken |= pair
    centres = grouping.merged(fit, *np.array(pairs, int).reshape(-1, 2).T)
    return grouping.prune(centres, count - len(pairs)) if len(pairs) < count else centres


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [Isodata]
