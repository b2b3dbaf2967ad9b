"""A genetic algorithm over sets of centres, each child improved by k-means steps (Fränti 2000)."""

from functools import partial
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from facilityclust import Clustering, Cost, Fit, Grouping, Method, Places, chunks, farm, hookimpl


class Genetic(Method):
    """A population of clusterings, bred by selection, crossover and mutation."""

    name = "ga"

    population: Annotated[int, Field(ge=2, description="The clusterings kept, and bred in each generation.")] = 12
    generations: Annotated[
        int | None, Field(ge=0, description="The most generations; by default 6,000 / k, kept between 2 and 30.")
    ] = None
    patience: Annotated[
        int, Field(ge=1, description="Stop after this many generations in a row with no better best.")
    ] = 6
    mutation: Annotated[
        float, Field(ge=0, le=1, description="The chance that a child has one centre moved at random.")
    ] = 0.4
    steps: Annotated[int, Field(ge=1, description="The most k-means steps that improve each child.")] = 12
    islands: Annotated[int, Field(ge=1, description="Populations that breed apart, each on one core.")] = 1
    migration: Annotated[
        int, Field(ge=1, description="The generations after which each island's best joins the next island.")
    ] = 3

    def cluster(self, points: Places, k: int, cost: Cost, rng: np.random.Generator) -> Clustering:
        grouping = Grouping.of(points, k, cost, detail=int(np.clip(40_000 // k, 8, 40)))
        # Many centres average out the luck of a start, and the first crossovers gain nearly all there is.
        most = int(np.clip(6000 // k, 2, 30)) if self.generations is None else self.generations
        seeds = rng.spawn(self.population * self.islands)
        founders = farm(lambda own: grouping.settle(grouping.seed(k, own), self.steps), seeds)
        islands = [self._survivors(founders[index :: self.islands]) for index in range(self.islands)]
        best, stale = _fittest(islands), 0
        for epoch in chunks(most, self.migration if self.islands > 1 else 1):
            if stale >= self.patience or best.total == 0:
                break
            breed = partial(self._bred, grouping, generations := epoch.stop - epoch.start)
            if self.islands == 1:
                islands = [breed((islands[0], rng))]
            else:
                islands = farm(breed, zip(islands, rng.spawn(self.islands), strict=True))
                islands = [self._survivors([*own, islands[index - 1][0]]) for index, own in enumerate(islands)]
            before, best = best, _fittest(islands)
            stale = 0 if best.total < before.total * (1 - 1e-4) else stale + generations
        return Clustering(grouping.finish(grouping.settle(best.centres, tolerance=1e-6).centres))

    def _bred(self, grouping: Grouping, generations: int, island: tuple[list[Fit], np.random.Generator]) -> list[Fit]:
        alive, rng = island
        for _ in range(generations):
            if alive[0].total > 0:
                alive = self._survivors(alive + farm(partial(self._child, grouping, alive), rng.spawn(self.population)))
        return alive

    def _survivors(self, fits: list[Fit]) -> list[Fit]:
        """The fittest, best first. Clones are left out, or one of them would soon fill the population."""
        fits = sorted(fits, key=lambda fit: fit.total)
        unlike = [fit for before, fit in pairwise(fits) if fit.total > before.total * (1 + 1e-6)]
        return [fits[0], *unlike][: self.population]

    def _child(self, grouping: Grouping, parents: list[Fit], rng: np.random.Generator) -> Fit:
        # Fitness is the inverse of the cost. Its odds are counted from the least fit, as costs differ little.
        fitness = parents[0].total / np.array([parent.total for parent in parents])
        odds = fitness - fitness[-1] + (1 - fitness[-1]) / 4 + 1e-12
        mother, father = (parents[i] for i in rng.choice(len(parents), 2, len(parents) < 2, odds / odds.sum()))
        k = len(mother.centres)
        # Crossover pools both parents' centres, and thins the pool in stages to the k most useful.
        centres = np.unique(np.concatenate([mother.centres, father.centres]), axis=0)
        centres = rng.permutation(centres) if len(centres) >= k else mother.centres
        while (spare := len(centres) - k) > 0:
            centres = grouping.settle(grouping.prune(centres, spare - spare // 3), steps=1).centres
        if rng.random() < self.mutation:
            centres = centres.copy()
            centres[rng.integers(k)] = grouping.drawn(mother, rng)[rng.integers(k)]
        return grouping.settle(centres, self.steps)


def _fittest(islands: list[list[Fit]]) -> Fit:
    return min((alive[0] for alive in islands), key=lambda fit: fit.total)


@hookimpl
def facilityclust_methods() -> list[type[Method]]:
    return [Genetic]
