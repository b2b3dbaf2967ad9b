"""The one formulation: multi-level facility location on finitely many sites.

With demand points i, sites j of the first level, and sites h of a level above it:

    open[j]      1 if the site is a facility
    open_as[s]   1 if it opens in one of its sizes s         Σ_s open_as[s] = open[j]
    serve[j, i]  the share of a point that a site serves     Σ_j serve[j, i] + left[i] = 1,  serve[j, i] ≤ open[j]
    serve[h, j]  the share of a facility that a hub serves   Σ_h serve[h, j] = open[j],      serve[h, j] ≤ open[h]
    flow[h, j]   the mean load on that link                  Σ_h flow[h, j] = j's load,      flow[h, j] ≤ M serve[h, j]

That is all that stands here. Each constraint adds its own rows, and each objective gives its own sum:

    model = Formulation(Points(weight), [DiscreteLevel(sites, pairs)])
    first = model.levels[0]
    Cardinality(k, k).add_to(first)
    matrix = model.program.minimising([*first.serving_cost(), Term(0, first.open, fixed_cost)])
    values, bound = solve_mip(matrix, budget)
    opened = values[first.open] > 0.5

Variables are made when they are first asked for. So a covering, which asks only for `open` and `within`, has none for
its pairs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.mip import Expression, Program, Term
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by

NOISE = 1e-7
"""HiGHS's tolerance. A smaller value stands for zero."""


class Pairs(NamedTuple):
    """The sites that may serve each point or, above the first level, each site below."""

    site: Ints
    point: Ints
    cost: Floats
    """For a unit of weight or, above the first level, of load."""


class OfferedSizes(NamedTuple):
    """What the candidates may open as, in their order."""

    candidate: Ints
    site: Ints
    """Which of the level's sites has the size's figures."""

    def among(self, candidates: Ints) -> "OfferedSizes":
        """For these ascending candidates, numbered afresh."""
        own = np.isin(self.candidate, candidates)
        return OfferedSizes(np.searchsorted(candidates, self.candidate[own]), self.site[own])


@dataclass(frozen=True, eq=False)
class Points:
    """The demand."""

    weight: Floats
    load: Floats | None = None
    """None where it is the weight."""
    period: Ints | None = None
    periods: int = 1
    optional: Bools | bool = False
    """Which points may be left without a facility."""
    rows: int | None = None
    """How many rows they stand for, if not one each."""
    first_rows: Ints | None = None
    """And then the first of each."""

    @property
    def stand_for(self) -> Ints:
        """For each point, a row that no constraint tells apart from its others."""
        return np.arange(len(self.weight)) if self.first_rows is None else self.first_rows

    def unit(self, amounts: Floats) -> float:
        """What loads or weights are counted in, so that a typical row has one."""
        return float(amounts.sum()) / (self.rows or len(amounts)) or 1.0


@dataclass(frozen=True, eq=False)
class DiscreteLevel:
    site: Ints
    """Which of the level's sites each candidate is, or -1 for a free position. Constraints find its figures by this."""
    pairs: Pairs
    single_source: bool = False
    """Whether `serve` must be whole. It need not be where nothing makes a split pay."""
    whole: Bools | bool = False
    """The pairs that must be whole all the same."""
    forced: Bools | bool = False
    """The candidates that must be open."""
    usable: Bools | bool = True
    """The pairs that may serve."""
    capacity: Floats | float = np.inf
    """The most that a candidate could carry, if that is known. It only makes M smaller; `Capacity` is the rule."""
    nearest: bool = False
    """Whether every point simply takes its cheapest open site, so that being within a limit depends on `open` alone."""
    host: Ints | None = None
    """For hubs that stand on facilities: the candidate below that each stands on."""
    among: Ints | None = None
    """Which of the candidates that the constraints are `on` each is, if not all of them."""
    sizes: OfferedSizes | None = None
    """None where each candidate has only the figures of its `site`."""

    @property
    def candidate(self) -> Ints:
        return np.arange(len(self.site)) if self.among is None else self.among


class LevelModel(ABC):
    """The variables of one level."""

    def __init__(self, program: Program, data: DiscreteLevel, point_count: int, load_unit: float) -> None:
        self.program = program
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

    @cached_property
    def serve(self) -> Ints:
        """One for each pair."""
        pairs = self.pairs
        whole = self.data.single_source | self.data.whole
        serve = self.program.variables(len(pairs.site), self.data.usable, integer=whole)
        doubtful = self.data.usable & ~np.broadcast_to(self.data.forced, len(self.site))[pairs.site]
        self.program.at_most(serve[doubtful], self.open[pairs.site[doubtful]], lazy=True)
        self._require_service(Term(pairs.point, serve))
        return serve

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
    @abstractmethod
    def mean_load(self) -> Term:
        """Each site's load in the mean period."""

    @abstractmethod
    def serving_cost(self) -> Expression:
        """Σ weight × cost, where a facility weighs its mean load."""

    @abstractmethod
    def _require_service(self, served: Term) -> None: ...

    @abstractmethod
    def _most_offered(self) -> Floats: ...


class FirstLevel(LevelModel):
    """Sites that serve the demand."""

    def __init__(self, program: Program, data: DiscreteLevel, points: Points) -> None:
        load = points.weight if points.load is None else points.load
        super().__init__(program, data, len(load), points.unit(load))
        self.points = points
        self.load = load / self.load_unit
        self.period = np.zeros(len(load), np.int64) if points.period is None else points.period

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
        return Term(self.pairs.site, self.serve, self.load[self.pairs.point] / self.points.periods)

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


class HubLevel(LevelModel):
    """Sites that serve the facilities of the level below."""

    def __init__(self, program: Program, data: DiscreteLevel, below: LevelModel, first: FirstLevel) -> None:
        super().__init__(program, data, len(below.site), below.load_unit)
        self.below = below
        self.first = first
        self._routed: Ints | None = None
        self.link_loads: list[Ints] = []
        """The variables of load made so far, each with one for every pair."""

    @cached_property
    def flow(self) -> Ints:
        flow = self._link_loads()
        sent = Term(self.pairs.point, flow)
        self.program.require(self.point_count, sent, self.below.mean_load.times(-1), lower=0, upper=0)
        self._routed = flow
        return flow

    @property
    def least_load(self) -> float:
        return self.first.least_load

    @cached_property
    def loads(self) -> list[Term]:
        """A hub keeps room for the peak load of each of its facilities."""
        if self.first.points.periods == 1:
            return [self.mean_load]
        flow = self.flow
        peak = self._link_loads()
        for load in self.below.loads:
            self.program.require(self.point_count, Term(self.pairs.point, peak), load.times(-1), lower=0)
        self.program.at_most(flow, peak)
        self._routed = peak
        return [Term(self.pairs.site, peak)]

    @property
    def mean_load(self) -> Term:
        return Term(self.pairs.site, self.flow)

    def serving_cost(self) -> Expression:
        return [Term(0, self.flow, self.load_unit * self.pairs.cost)]

    def shares(self, values: Floats) -> Floats:
        """A facility that carries load is split as that load is."""
        shares = super().shares(values)
        if self._routed is None or self.data.single_source:
            return shares
        routed = values[self._routed]
        sent = sums_by(self.pairs.point, routed, self.point_count)[self.pairs.point]
        return np.divide(routed, sent, out=shares, where=sent > NOISE)

    def _link_loads(self) -> Ints:
        hub, site, _ = self.pairs
        sent = self.below.most_load[site]
        most = np.minimum(sent, self.most_load[hub])
        load = self.program.variables(len(most), most * self.data.usable)
        self.link_loads.append(load)
        # A share of a large facility may fill a small hub, so only a whole one is bounded by the hub's size.
        self.program.at_most(load, self.serve, most if self.data.single_source else sent, lazy=True)
        if not self.data.single_source:
            small = most < sent
            self.program.at_most(load[small], self.open[hub[small]], most[small], lazy=True)
        return load

    def _require_service(self, served: Term) -> None:
        is_open = Term(np.arange(self.point_count), self.below.open, -1)
        self.program.require(self.point_count, served, is_open, lower=0, upper=0)

    def _most_offered(self) -> Floats:
        offered = sums_by(self.pairs.site, self.below.most_load[self.pairs.point], len(self.site))
        return np.minimum(offered, self.first.load.sum())


class Formulation:
    """The levels from the lowest up, in one program."""

    def __init__(self, points: Points, levels: Sequence[DiscreteLevel], *, elastic: bool = False) -> None:
        self.program = Program(elastic=elastic)
        self.first = FirstLevel(self.program, levels[0], points)
        self.hubs: list[HubLevel] = []
        for data in levels[1:]:
            self.hubs.append(HubLevel(self.program, data, self.levels[-1], self.first))

    @property
    def levels(self) -> list[LevelModel]:
        return [self.first, *self.hubs]
