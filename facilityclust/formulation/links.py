"""A level of hubs, to which each facility below has one link, or several that share its load."""

from functools import cached_property

import numpy as np

from facilityclust.formulation.data import NOISE, DiscreteLevel
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Expression, Program, Term
from facilityclust.runtime.arrays import Floats, Ints, sums_by


class HubLevel(LevelModel):
    """Sites that serve the facilities of the level below."""

    def __init__(self, program: Program, data: DiscreteLevel, below: LevelModel, first: FirstLevel) -> None:
        assert isinstance(below, FirstLevel | HubLevel)
        super().__init__(program, data, first.points, len(below.site), below.load_unit)
        self.below: FirstLevel | HubLevel = below
        self.first = first
        self._routed: Ints | None = None
        self.link_loads: list[Ints] = []
        """The variables of load made so far, each with one for every pair."""

    @property
    def below_level(self) -> LevelModel:
        return self.below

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
