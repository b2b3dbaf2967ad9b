"""One level of a plan, and how the levels stack."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facilityclust.cost.checked import as_sites
from facilityclust.model.assignment import Assignment
from facilityclust.model.backhaul import Relays
from facilityclust.model.facilities import Facilities
from facilityclust.model.join import stacked
from facilityclust.model.places import Places
from facilityclust.network.hop_graph import HopGraph
from facilityclust.network.legs import leg_costs
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by

TRACE = 1e-12
"""The least weight of a facility, as a share of the heaviest. Even one with no load needs a link to a hub."""


@dataclass(frozen=True, eq=False)
class LevelSolution:
    """Its subproblem holds the true cost, and as points the demand or the facilities below."""

    subproblem: Subproblem
    facilities: Facilities
    assignment: Assignment
    capacity_dual: Floats | None = None
    """The price of a unit of load at each facility, in money, where a solver found one."""

    @classmethod
    def costed(cls, subproblem: Subproblem, facilities: Facilities, assignment: Assignment) -> "LevelSolution":
        """The level with this assignment, at its true costs. A pair that has no cost is left without a facility."""
        row, facility, share, _ = assignment
        points = subproblem.points
        if points.level:
            cost = np.where(facility >= 0, leg_costs(subproblem.cost, facilities.places, points)[facility, row], np.inf)
        else:
            own = np.arange(len(facilities))[:, None]
            cost = subproblem.cost.paired(facilities.places, own, points.take(row), facility)[:, 0]
        return cls(subproblem, facilities, Assignment(row, np.where(np.isfinite(cost), facility, -1), share, cost))

    @property
    def index(self) -> int:
        """0 for the facilities, 1 for the first level of hubs."""
        return self.subproblem.points.level

    @cached_property
    def weight(self) -> Floats:
        """Of each line of the assignment."""
        return self.subproblem.points.weight[self.assignment.row] * self.assignment.share

    @cached_property
    def carrier(self) -> Ints:
        """The facility that each line's load falls on. Under coverage a row beyond the limit takes no room."""
        level = self.subproblem.level
        if level.objective == "coverage" and level.limit is not None:
            return np.where(self.assignment.cost <= level.limit, self.assignment.facility, -1)
        return self.assignment.facility

    @cached_property
    def loads(self) -> Floats:
        """Periods × facilities. Outside a chain hubs have one period, which holds the peaks of their facilities."""
        if self.subproblem.direct_loads is not None:
            return self.product_loads.sum(axis=1)
        return self.subproblem.carried(len(self.facilities), self.assignment.row, self.carrier, self.assignment.share)

    @cached_property
    def product_loads(self) -> Floats:
        """Periods × products × facilities."""
        subproblem = self.subproblem
        row, _, share, _ = self.assignment
        shape = subproblem.period_count, subproblem.product_count, len(self.facilities) + 1
        cell = subproblem.kind[row] * shape[-1] + self.carrier + 1
        loads = sums_by(cell, share * subproblem.points.loads[row], math.prod(shape)).reshape(shape)[..., 1:]
        if subproblem.direct_loads is None:
            return loads
        return loads + subproblem.direct_loads[..., subproblem.level.figures.at(self.facilities.site).plant]

    @cached_property
    def is_open(self) -> Bools:
        """The level's stages × facilities."""
        if self.facilities.open_in is None:
            return np.ones((len(self.subproblem.level.stage_worth), len(self.facilities)), bool)
        return self.facilities.open_in.T

    @cached_property
    def is_direct(self) -> Bools:
        """The facilities that are plants with direct lanes."""
        return self.subproblem.level.is_direct(self.facilities.site)

    @property
    def k(self) -> int:
        """How many facilities are ever open."""
        return len(self.facilities) - int(self.is_direct.sum())

    @cached_property
    def mean_loads(self) -> Floats:
        if self.index:
            return sums_by(self.carrier + 1, self.weight, len(self.facilities) + 1)[1:]
        return self.loads.mean(axis=0)

    @cached_property
    def relays(self) -> Relays:
        rule = self.subproblem.level.backhaul
        if rule is None:
            return Relays.none(self.facilities.places)
        for known in rule.given, self.facilities.relays:
            if known is not None:
                return known
        return self.subproblem.relay_sites.relays_for(self.facilities.site)

    @cached_property
    def built(self) -> Places:
        """The facilities, and then the relays."""
        return stacked(self.facilities.places, self.relays.places) if len(self.relays) else self.facilities.places

    @cached_property
    def hop_graph(self) -> HopGraph:
        """Between those, where they stand now. A mesh has its root in the place of the fibre."""
        rule = self.subproblem.level.backhaul
        assert rule is not None and self.subproblem.hops is not None
        graph = self.subproblem.hops.between(self.built, rule)
        return graph.rooted(np.arange(len(self.facilities))) if rule.fibre is None else graph

    def rows_at(self, facilities: Ints) -> Ints:
        """The points that these facilities serve."""
        return np.unique(self.assignment.row[np.isin(self.assignment.facility, facilities)])

    @cached_property
    def unreached(self) -> Bools:
        """The lines that no open facility could serve, whatever its room."""
        left = self.assignment.facility < 0
        if not left.any():
            return left
        points = self.subproblem.points.take(self.assignment.row[left])
        if self.facilities.open_in is None or points.period is None:
            left[left] = np.isinf(self.subproblem.cost.nearest(self.facilities.places, points).cost[0])
        else:
            reached = np.isfinite(self.subproblem.cost.matrix(self.facilities.places, points))
            left[left] = ~(reached & self.facilities.open_in[:, points.period]).any(axis=0)
        return left


Levels = Sequence[LevelSolution]
"""From the lowest up."""


def subproblem_above(subproblem: Subproblem, below: Levels) -> Subproblem:
    """The subproblem on top of these levels, whose facilities weigh their mean load and fill room by their peak."""
    if not below:
        return subproblem
    top = below[-1]
    if subproblem.level.in_chain:
        return _by_kind_above(subproblem, below)
    weight = np.maximum(top.mean_loads, TRACE * (top.mean_loads.max() or 1))
    points = replace(top.facilities.places, level=len(below), period=None).weighted(weight, top.loads.max(axis=0))
    if subproblem.level.below:
        level = replace(subproblem.level, sites=as_sites(points), anywhere=False)
        return replace(subproblem, level=level, points=points)
    return subproblem.on(points)


def _by_kind_above(subproblem: Subproblem, below: Levels) -> Subproblem:
    """Each facility below is a point for each product in each period."""
    first = below[0]
    top = below[-1]
    places = replace(top.facilities.places, level=len(below), period=None, product=None)
    loads = np.where(top.is_direct, 0, top.product_loads)
    facility, period, product = np.indices((len(places), *loads.shape[:2])).reshape(3, -1)
    load = loads[period, product, facility]
    products = first.subproblem.points.products
    points = replace(
        places.take(facility),
        period=period if first.subproblem.periods else None,
        product=product if products else None,
        products=products,
    )
    points = points.weighted(load * first.subproblem.worth[period], load)
    above = replace(subproblem, points=points, periods=first.subproblem.periods, direct_below=top.is_direct)
    level = subproblem.level
    if level.below:
        return replace(above, level=replace(level, sites=as_sites(places), anywhere=False))
    if not (level.supply and first.is_direct.any()):
        return above
    direct = np.zeros((*loads.shape[:2], level.figures.plant.max() + 1))
    plant = first.subproblem.level.figures.at(first.facilities.site[first.is_direct]).plant
    direct[..., plant] = first.product_loads[..., first.is_direct]
    return replace(above, direct_loads=direct)
