"""A level of hubs or plants in a chain, where each kind of load, a product in a period, has its own flows.

    flow[h, j, k]  the load of a kind on a lane        Σ_h flow[h, j, k] = j's load of k,   flow ≤ M open_in[t, h]
    serve[h, j, p] 1 if j takes a product from h       Σ_h serve[h, j, p] ≤ 1,              flow ≤ M serve

Only single sourcing needs `serve`. Under a horizon each period has its own. What a plant sends straight to the demand
passes no lane, and counts in the plant's load.
"""

from functools import cached_property

import numpy as np

from facilityclust.formulation.data import NOISE, DiscreteLevel
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Expression, Program, Term
from facilityclust.model.site_figures import NO_PLANT
from facilityclust.runtime.arrays import Floats, Ints, sums_by


class LaneLevel(LevelModel):
    """Its points are the sites below × the kinds."""

    def __init__(self, program: Program, data: DiscreteLevel, below: LevelModel, first: FirstLevel) -> None:
        super().__init__(program, data, first.points, len(below.site) * first.points.kinds, below.load_unit)
        self.below = below
        self.first = first
        self.kind = data.pairs.point % self.kinds
        self.pair_period = self.kind // self.points.products

    @property
    def below_level(self) -> LevelModel:
        return self.below

    @cached_property
    def serve(self) -> Ints:
        """The flow on each pair."""
        program = self.program
        hub, point, _ = self.pairs
        most = self.below.most_by_kind.ravel()[point]
        flow = program.variables(len(hub), most)
        doubtful = ~self.surely_open[self.pair_period, hub]
        program.at_most(flow[doubtful], self.open_in[self.pair_period, hub][doubtful], most[doubtful], lazy=True)
        load = self.below.kind_load
        needed = load.times(~self.below.is_direct[np.asarray(load.row) // self.kinds]).times(-1.0)
        if program.elastic:
            program.require(self.point_count, Term(point, flow), needed, lower=0, soft=True)
            program.require(self.point_count, Term(point, flow), needed, upper=0)
        else:
            program.require(self.point_count, Term(point, flow), needed, lower=0, upper=0)
        if self.data.single_source:
            self._require_one_hub(flow, most)
        return flow

    def _require_one_hub(self, flow: Ints, most: Floats) -> None:
        hub, point, _ = self.pairs
        if not self.points.staged:
            point = point - self.pair_period * self.points.products
        (_, chooser), choice = np.unique([hub, point], axis=1, return_inverse=True)
        chosen = self.program.variables(len(chooser), integer=True)
        self.program.at_most(flow, chosen[choice.ravel()], most)
        self.program.require(self.point_count, Term(chooser, chosen), upper=1)

    @property
    def link_loads(self) -> list[Ints]:
        return []

    def shares(self, values: Floats) -> Floats:
        flow = values[self.serve]
        flow = np.where(flow > NOISE, flow, 0)
        sent = sums_by(self.pairs.point, flow, self.point_count)[self.pairs.point]
        return np.divide(flow, sent, out=np.zeros(len(flow)), where=sent > 0)

    @cached_property
    def kind_load(self) -> Term:
        row, column, factor = self.pairs.site * self.kinds + self.kind, self.serve, np.ones(len(self.kind))
        if (self.plant == NO_PLANT).all():
            return Term(row, column, factor)
        load = self.first.kind_load
        site, kind = np.divmod(load.row, self.kinds)
        direct = self.first.is_direct[site]
        by_plant = np.argsort(self.plant)
        plant = by_plant[np.searchsorted(self.plant[by_plant], self.first.plant[site[direct]])]
        return Term(
            np.append(row, plant * self.kinds + kind[direct]),
            np.append(column, load.column[direct]),
            np.append(factor, np.asarray(load.factor)[direct]),
        )

    @cached_property
    def most_by_kind(self) -> Floats:
        whole = sums_by(self.points.kind, self.first.load, self.kinds)
        return np.minimum(whole, self.most_load[:, None])

    @property
    def least_load(self) -> float:
        return 0.0 if self.first.is_direct.any() else self.first.least_load

    @cached_property
    def loads(self) -> list[Term]:
        row, column, factor = self.kind_load
        site, kind = np.divmod(row, self.kinds)
        during = (kind // self.points.products == period for period in range(self.points.periods))
        return [Term(site[own], column[own], np.asarray(factor)[own]) for own in during]

    def serving_cost(self) -> Expression:
        return [Term(0, self.serve, self.load_unit * self.points.period_worth[self.pair_period] * self.pairs.cost)]

    def _most_offered(self) -> Floats:
        return np.full(len(self.site), sums_by(self.first.period, self.first.load).max())
