"""The variables that every level has, and those of the first."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from facilityclust.formulation.data import DiscreteLevel, OfferedSizes, Points
from facilityclust.formulation.mip import Expression, Program, Term
from facilityclust.model.site_figures import NO_PLANT
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by


class LevelModel(ABC):
    """The variables of one level."""

    pair_period: Ints | int = 0

    def __init__(
        self, program: Program, data: DiscreteLevel, points: Points, point_count: int, load_unit: float
    ) -> None:
        self.program = program
        self.points = points
        """The demand."""
        self.data = data
        self.site = data.site
        self.pairs = data.pairs
        self.point_count = point_count
        self.load_unit = load_unit
        """Loads are counted in this, the mean load of a point."""
        self.open = program.variables(len(data.site), lower=data.forced, integer=True)
        each = np.arange(len(data.site))
        self.sizes = data.sizes or OfferedSizes(each, data.site)
        self.open_as = self.open
        """One for each of `sizes`."""
        if data.sizes:
            self.open_as = program.variables(len(data.sizes.site), integer=True)
            chosen = Term(data.sizes.candidate, self.open_as)
            program.require(len(each), chosen, Term(each, self.open, -1), lower=0, upper=0)

        self.stages = np.arange(points.periods if points.staged else 1)
        """The periods that have an `open_in` of their own."""
        self.open_as_in = np.broadcast_to(self.open_as, (points.periods, len(self.open_as)))
        """Periods × `sizes`."""
        self.open_in = np.broadcast_to(self.open, (points.periods, len(each)))
        """Periods × candidates."""
        self.surely_open = np.broadcast_to(data.forced, self.open_in.shape)
        if points.staged:
            self._add_stages()

    def _add_stages(self) -> None:
        """A facility is ever open if it is in the last period or, where it stands today, in the first."""
        data = self.data
        today = np.broadcast_to(data.stands_today, len(self.site))
        self.open_as_in = self._monotone(self.open_as, today[self.sizes.candidate])
        self.open_in = self.open_as_in
        if data.sizes:
            self.open_in = self._monotone(self.open, today)
            each = np.arange(len(self.site))
            for is_open, is_open_as in zip(self.open_in, self.open_as_in, strict=True):
                chosen = Term(data.sizes.candidate, is_open_as)
                self.program.require(len(each), chosen, Term(each, is_open, -1), lower=0, upper=0)
        timing = np.broadcast_to(True, self.open_in.shape) if data.timing is None else data.timing
        settled = self.surely_open & ((data.timing is not None) | (self.plant != NO_PLANT))
        count = int(settled.sum())
        fixed = timing[settled].astype(float)
        self.program.require(count, Term(np.arange(count), self.open_in[settled]), lower=fixed, upper=fixed)
        self.surely_open = settled & timing

    def _monotone(self, ever: Ints, falls: Bools) -> Ints:
        others = self.program.variables((len(self.stages) - 1) * len(ever), integer=True)
        rising = np.vstack([others.reshape(-1, len(ever)), ever])
        self.program.at_most(rising[:-1].ravel(), rising[1:].ravel())
        return np.where(falls, rising[::-1], rising)

    @property
    def kinds(self) -> int:
        return self.points.kinds

    @property
    def plant(self) -> Ints:
        return np.broadcast_to(self.data.plant, len(self.site))

    @property
    def is_direct(self) -> Bools:
        """The candidates that are plants with direct lanes."""
        return np.zeros(len(self.site), bool)

    @property
    def below_level(self) -> "LevelModel":
        raise NotImplementedError("the first level has none below")

    @cached_property
    def serve(self) -> Ints:
        """One for each pair."""
        pairs = self.pairs
        whole = self.data.single_source | self.data.whole
        serve = self.program.variables(len(pairs.site), self.data.usable, integer=whole)
        doubtful = self.data.usable & ~self.surely_open[self.pair_period, pairs.site]
        self.program.at_most(serve[doubtful], self.open_in[self.pair_period, pairs.site][doubtful], lazy=True)
        self._require_service(Term(pairs.point, serve))
        return serve

    @cached_property
    def relay(self) -> Ints:
        """One for each of the relay sites."""
        sites = self.data.relay_sites
        return self.program.variables(0 if sites is None else len(sites), integer=True)

    def shares(self, values: Floats) -> Floats:
        """From a solution: the share of its point that each pair serves."""
        return values[self.serve].round() if self.data.single_source else values[self.serve]

    @cached_property
    def most_load(self) -> Floats:
        """No site can carry more in any period."""
        return np.minimum(self._most_offered(), self.data.capacity / self.load_unit)

    @property
    @abstractmethod
    def least_load(self) -> float:
        """What the level's sites carry between them in the busiest period, whichever points are left out."""

    @property
    @abstractmethod
    def loads(self) -> list[Term]:
        """For each period that a capacity must hold in, each site's load, with the site as the row."""

    @property
    def kind_load(self) -> Term:
        """In a chain: each site's load of each kind, with site × kinds + kind as the row."""
        raise NotImplementedError

    @property
    def most_by_kind(self) -> Floats:
        """In a chain, sites × kinds: no site can carry more."""
        raise NotImplementedError

    @abstractmethod
    def serving_cost(self) -> Expression:
        """Σ weight × cost, where a facility weighs its mean load."""

    def _require_service(self, served: Term) -> None:
        raise NotImplementedError

    @abstractmethod
    def _most_offered(self) -> Floats: ...


class FirstLevel(LevelModel):
    """Sites that serve the demand."""

    def __init__(self, program: Program, data: DiscreteLevel, points: Points) -> None:
        load = points.weight if points.load is None else points.load
        super().__init__(program, data, points, len(load), points.unit(load))
        self.load = load / self.load_unit
        self.period = np.zeros(len(load), np.int64) if points.period is None else points.period
        self.pair_period = self.period[data.pairs.point]

    @property
    def is_direct(self) -> Bools:
        return self.plant != NO_PLANT

    @cached_property
    def left(self) -> Ints:
        """The share of each point that has no facility."""
        return self.program.variables(self.point_count, self.points.optional)

    def within(self, limit: float) -> Term:
        """The share of each point that is within a cost of its facility, with the point as the row."""
        pairs = self.pairs
        near = pairs.cost <= limit
        if not self.data.nearest:
            return Term(pairs.point[near], self.serve[near])
        each = np.arange(self.point_count)
        covered = self.program.variables(self.point_count)
        reaching = Term(pairs.point[near], self.open[pairs.site[near]])
        self.program.require(self.point_count, reaching, Term(each, covered, -1), lower=0)
        return Term(each, covered)

    @property
    def least_load(self) -> float:
        return float(sums_by(self.period, np.where(self.points.optional, 0, self.load), self.points.periods).max())

    @cached_property
    def loads(self) -> list[Term]:
        site, point, _ = self.pairs
        during = (self.period[point] == period for period in range(self.points.periods))
        return [Term(site[own], self.serve[own], self.load[point[own]]) for own in during]

    @property
    def mean_load(self) -> Term:
        """Each site's load in the mean period."""
        return Term(self.pairs.site, self.serve, self.load[self.pairs.point] / self.points.periods)

    @cached_property
    def kind_load(self) -> Term:
        site, point, _ = self.pairs
        return Term(site * self.kinds + self.points.kind[point], self.serve, self.load[point])

    @cached_property
    def most_by_kind(self) -> Floats:
        cell, _, load = self.kind_load
        offered = sums_by(np.asarray(cell), np.asarray(load) * self.data.usable, len(self.site) * self.kinds)
        return np.minimum(offered.reshape(-1, self.kinds), self.most_load[:, None])

    def serving_cost(self) -> Expression:
        return [Term(0, self.serve, self.points.weight[self.pairs.point] * self.pairs.cost)]

    def _require_service(self, served: Term) -> None:
        left = Term(np.arange(self.point_count), self.left)
        self.program.require(self.point_count, served, left, lower=1, upper=1)

    def _most_offered(self) -> Floats:
        site, point, _ = self.pairs
        shape = self.points.periods, len(self.site)
        cell = np.ravel_multi_index((self.period[point], site), shape)
        return sums_by(cell, self.load[point] * self.data.usable, shape[0] * shape[1]).reshape(shape).max(axis=0)
