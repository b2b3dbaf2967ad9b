"""A cost model as the search sees it: called in bounded blocks, and checked."""

from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from facilityclust.cost.distance import Distance
from facilityclust.cost.model import MONEY, CostModel
from facilityclust.cost.sending import pace_of, repays, sent
from facilityclust.geometry.earth import KM_PER_MILE
from facilityclust.geometry.nearest import Ranking, nearest
from facilityclust.geometry.norms import Norm
from facilityclust.model.calibration import Calibration
from facilityclust.model.places import MissingColumnError, Places, blamed
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.compiled import kernel
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.parallel import chunks, has_workers, spread

BLOCK = 1 << 17
"""The most pairs that a model is asked for at once. Its temporary arrays then stay in the cache."""
_IN_MILES = {"km": ("mi", 1 / KM_PER_MILE), "km²": ("mi²", 1 / KM_PER_MILE**2)}


class Cost:
    """The scenario's cost, for methods and the search. Costs are for one unit of weight."""

    def __init__(self, model: CostModel, earth: bool) -> None:
        self.model = model
        with self.blamed():
            norm = model.norm()
            self.unit = model.unit_on(earth)
        if self.unit == MONEY:
            self.unit = model._scenario_price
        self.calibration = model._scenario_calibration
        """From the model's costs to the scenario's."""
        if model.follows_units and model._scenario_distance == "mi" and self.unit in _IN_MILES:
            self.unit, factor = _IN_MILES[self.unit]
            stated = self.calibration or Calibration()
            self.calibration = replace(stated, scale=stated.scale * factor)
        self.by_distance = model.grows_with_distance if norm is None else norm.p == 2
        """Whether the nearest site in a straight line is always a cheapest one."""
        if norm is not None and self.calibration:
            norm = self.calibration.of_norm(norm)
        self.norm: Norm | None = None if norm is None else norm.on(earth)
        """The cost as a formula of distance, if it is one."""
        self._most_pairs = BLOCK // 4 if model.rugged else BLOCK
        """The same on threads and on workers, since a model's rounding may depend on the shape of a block."""
        self._ceiling = np.inf
        self._last: tuple[Places, Places, Floats] | None = None
        self._pace: float | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_last": None}

    def capped(self, ceiling: float) -> "Cost":
        """The same cost, except that a point with weight is unreachable from where it would pay over the ceiling."""
        other = copy(self)
        other.norm, other._ceiling, other._last = None, ceiling, None
        return other

    @classmethod
    def in_space(cls, earth: bool, *, squared: bool = False) -> "Cost":
        """Straight-line distance, or its square."""
        return cls(Distance(metric="squared" if squared else "euclidean"), earth)

    def blamed(self, during: str = "") -> AbstractContextManager[None]:
        """Report whatever the model's code raises in the block as the model's fault."""
        return blamed(f"The cost model '{self.model.name}' failed{during}")

    def matrix(self, sites: Places, points: Places) -> Floats:
        """Sites × points."""
        if self.norm is not None:
            return self.norm.matrix(sites.space, points.space)
        block, pairs = self._most_pairs, len(sites) * len(points)
        if pairs <= block:
            return self._block(sites, points)
        self._introduce(sites, points)
        costs = np.empty((len(sites), len(points)))
        width = min(len(points), max(block // len(sites), 4096))
        across = [(part, points.take(part)) for part in chunks(len(points), width)]
        jobs = [(down, *each) for down in chunks(len(sites), block // width) for each in across]
        if seconds := self.worth_sending(sites, points, pairs):
            blocks = ((sites.take(down), some) for down, _, some in jobs)
            for (down, part, _), found in zip(jobs, sent(self._block, blocks, len(jobs), seconds), strict=True):
                costs[down, part] = found
            return costs

        def fill(down: slice, part: slice, some: Places) -> None:
            costs[down, part] = self._block(sites.take(down), some)

        spread(lambda job: fill(*job), jobs)
        return costs

    def worth_sending(self, sites: Places, points: Places, pairs: int) -> float:
        """The seconds that so many such pairs take, if there are workers and that repays the trip; else zero."""
        if not has_workers() or self.norm is not None or not pairs:
            return 0.0
        if self._pace is None:
            self._pace = pace_of(self._block, sites, points)
        return pairs * self._pace if repays(self._pace, pairs) else 0.0

    def recalled(self, sites: Places, points: Places) -> Floats:
        """`matrix`, to be only read. A rugged model is not asked again for the bare positions of the last such call."""
        if not self.model.rugged or sites.records is not None or points.records is None:
            return self.matrix(sites, points)
        costs, new, last = np.empty((len(sites), len(points))), np.ones(len(sites), bool), self._last
        if last and _same_rows(last[1], points):
            rows = {spot: row for row, spot in enumerate(zip(last[0].x, last[0].y, strict=True))}
            found = np.array([rows.get(spot, -1) for spot in zip(sites.x, sites.y, strict=True)], int)
            new = found < 0
            costs[~new] = last[2][found[~new]]
        costs[new] = self.matrix(sites.take(new), points)
        self._last = sites, points, costs
        return costs

    def between(self, points: Places) -> Floats:
        """Points × points, made symmetric: the mean of the cost each way."""
        costs = self.matrix(as_sites(points), points)
        return (costs + costs.T) / 2

    def nearest(self, sites: Places, points: Places, ranks: int = 1) -> Ranking:
        """Each point's cheapest site, and with `ranks` = 2 its second cheapest too."""
        if self.norm is not None:
            return nearest(self.norm, points.tree, sites.space, ranks)
        if self.by_distance:
            index = nearest(Norm().on(points.earth), points.tree, sites.space, ranks).site
            cost = np.stack([self.paired(sites, np.arange(len(sites))[:, None], points, own)[:, 0] for own in index])
            return Ranking(np.where(np.isfinite(cost), index, -1), cost)
        ranking = Ranking.empty(ranks, len(points))

        def fill(part: slice) -> None:
            ranking.site[:, part], ranking.cost[:, part] = rank(self.matrix(sites, points.take(part)), ranks)

        parts = chunks(len(points), max(self._most_pairs // len(sites), 1024))
        if len(parts) > 1:
            self._introduce(sites, points)
        if len(parts) > 1 and (seconds := self.worth_sending(sites, points, len(sites) * len(points))):
            blocks = ((points.take(part),) for part in parts)
            found = sent(lambda some: rank(self.matrix(sites, some), ranks), blocks, len(parts), seconds)
            for part, own in zip(parts, found, strict=True):
                ranking.site[:, part], ranking.cost[:, part] = own
        else:
            spread(fill, parts)
        return ranking

    def paired(self, sites: Places, choices: Ints, points: Places, labels: Ints) -> Floats:
        """Shape (n, c): each point's cost from the c sites in `choices[label]`; infinite for label -1."""
        if self.norm is not None:
            costs = self.norm.paired(sites.space, choices[labels], points.space)
            costs[labels < 0] = np.inf
            return costs
        costs = np.full((len(points), choices.shape[1]), np.inf)

        def fill(group: tuple[Ints, Ints]) -> None:
            chosen, rows = group
            costs[rows] = self.matrix(sites.take(chosen), points.take(rows)).T

        groups = [group for group in zip(choices, members(labels, len(choices)), strict=True) if len(group[1])]
        if len(groups) > 1 and (
            seconds := self.worth_sending(sites, points, int((labels >= 0).sum()) * len(choices.T))
        ):
            blocks = ((sites.take(chosen), points.take(rows)) for chosen, rows in groups)
            for (_, rows), found in zip(groups, sent(self.matrix, blocks, len(groups), seconds), strict=True):
                costs[rows] = found.T
            return costs
        # Threads only contend for the GIL over small blocks.
        spread(
            lambda part: list(map(fill, groups[part])),
            chunks(len(groups), 1 if costs.size > 20_000 * len(groups) else len(groups)),
        )
        return costs

    def figures(self, sites: Places, points: Places, costs: Floats) -> dict[str, Floats]:
        """The model's further columns, for each site with the point and the plan's cost at its index. NaN is blank."""
        with self.blamed(" to give its figures"), np.errstate(all="ignore"):
            figures = self.model.figures(sites, points, costs)
            return {str(name): _one_each(values, len(sites), f"'{name}'") for name, values in figures.items()}

    def heights_needed(self, sites: Places, points: Places, limit: float = np.inf) -> Floats | None:
        """For each site with the point at its index: the metres of mast that link them, if heights count."""
        if self.calibration:
            limit = (limit - self.calibration.offset) / self.calibration.scale
        with self.blamed(" to give the heights that are needed"), np.errstate(all="ignore"):
            heights = self.model.heights_needed(sites, points, limit)
            return None if heights is None else _one_each(heights, len(sites), "the result")

    def describe(self) -> str | None:
        """What a cost counts: the prepared model's sentence if it has one, and any calibration."""
        with self.blamed():
            own = self.model.describe()
        sentences = [str(own)] if own else []
        if stated := self.model._scenario_calibration:
            sentences.append(f"The cost is calibrated: {stated.formula(self.unit)}.")
        return " ".join(sentences) or None

    def measures_between(self, points: Places) -> bool:
        """Whether a demand point can stand for a site, so that there is a cost from point to point."""
        with self.blamed():
            if not self.model.measures_between(points):
                return False
        sample = points.take(slice(1))
        try:
            self.matrix(as_sites(sample), sample)
        except InputError as error:
            if isinstance(error.__cause__, MissingColumnError):
                return False
            raise
        return True

    def _introduce(self, sites: Places, points: Places) -> None:
        """A rugged model may read more terrain for sites that are new to it. It does so here, before blocks part."""
        if self.model.rugged and sites.records is not None:
            for part in chunks(len(sites), self._most_pairs):
                self._block(sites.take(part), points.take(slice(1)))

    def _block(self, sites: Places, points: Places) -> Floats:
        if not len(sites) or not len(points):
            return np.empty((len(sites), len(points)))
        try:
            with np.errstate(all="ignore"):
                costs = np.asarray(self.model.matrix(sites, points), dtype=float)
        except Exception:
            with self.blamed(f" from {self._failing_pair(sites, points)}"):
                raise
        name = f"The cost model '{self.model.name}'"
        if costs.shape != (len(sites), len(points)):
            raise InputError(
                f"{name} returned shape {costs.shape} for {len(sites)} sites and {len(points)} points, the "
                f"first pair being {_pair(sites, 0, points, 0)}. Return an array of sites × points."
            )
        if not costs.min() >= 0:
            site, point = np.argwhere(~(costs >= 0))[0]
            raise InputError(
                f"{name} returned {costs[site, point]:g} from {_pair(sites, site, points, point)}. "
                "A cost must be zero or more; return infinity where a point is unreachable."
            )
        if self.calibration:
            costs = self.calibration(costs)
        if self._ceiling < np.inf:
            return np.where((costs > self._ceiling) & (points.weight > 0), np.inf, costs)
        return costs

    def _failing_pair(self, sites: Places, points: Places) -> str:
        """Halve a block that raised, down to a pair that still does."""
        while len(sites) * len(points) > 1:
            halves = chunks(longer := max(len(sites), len(points)), (longer + 1) // 2)
            first, second = (
                (sites.take(half), points) if len(sites) == longer else (sites, points.take(half)) for half in halves
            )
            try:
                with np.errstate(all="ignore"):
                    self.model.matrix(*first)
                sites, points = second
            except Exception:
                sites, points = first
        return _pair(sites, 0, points, 0)


def _one_each(values: ArrayLike, pairs: int, what: str) -> Floats:
    numbers = np.asarray(values, float)
    if numbers.shape != (pairs,):
        raise ValueError(f"{what} has the shape {numbers.shape}, and not one number for each of the {pairs} pairs")
    return numbers


def _same_rows(one: Places, other: Places) -> bool:
    """Above the first level, one record stands for each of its site's products."""
    if one.records is not other.records or not np.array_equal(one.row_numbers, other.row_numbers):
        return False
    if one.product is None or other.product is None:
        return one.product is other.product
    return np.array_equal(one.product, other.product)


def _pair(sites: Places, site: int, points: Places, point: int) -> str:
    return f"site {sites.describe(site)} to point {points.describe(point)}"


def as_sites(points: Places) -> Places:
    """The same places, as sites of the level above."""
    return replace(points, level=points.level + 1)


def members(labels: Ints, k: int) -> list[Ints]:
    """For each label from 0 to k − 1, the indices that bear it, in order."""
    order = np.argsort(labels.astype(np.int16) if k < 2**15 else labels, kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels + 1, minlength=k + 1))[:-1])[1:]


def rank(costs: Floats, ranks: int) -> Ranking:
    """The cheapest one or two sites of each point, from an array of sites × points."""
    shape = ranks, costs.shape[1]
    ranking = Ranking(np.full(shape, -1, np.int64), np.full(shape, np.inf))
    _rank_into(ranking, np.ascontiguousarray(costs, float))
    return ranking


@kernel
def _rank_into(ranking: Ranking, costs: Floats) -> None:
    site, cost = ranking
    for j in range(len(costs)):
        for i in range(costs.shape[1]):
            if costs[j, i] < cost[-1, i]:
                at = 0 if costs[j, i] < cost[0, i] else 1
                # The cheapest so far becomes the last, unless the newcomer takes that place.
                site[-1, i], cost[-1, i] = site[0, i], cost[0, i]
                site[at, i], cost[at, i] = j, costs[j, i]
