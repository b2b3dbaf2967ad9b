"""One level's problem, as the solvers work on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.model.assignment import Assignment
from facilityclust.model.facilities import Facilities
from facilityclust.model.join import with_new
from facilityclust.model.kinds import kind_of, period_worth
from facilityclust.model.places import Places
from facilityclust.model.problem import Level, Problem
from facilityclust.model.promise import Promise
from facilityclust.model.score import Score, unserved_in
from facilityclust.model.service_level import ServiceLevel, service_level
from facilityclust.network.hops import HopCost
from facilityclust.network.nearest import assign
from facilityclust.network.relays import RelaySites
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by


@dataclass(frozen=True, eq=False)
class Subproblem:
    """A level, its cost, and the demand that takes part in the search."""

    level: Level
    cost: Cost
    points: Places
    periods: tuple[str, ...] = ()
    """The names of the points' periods. Weights already count each period by its `worth`."""
    preferred_k: int | None = None
    """An open k that was settled before the search, as by the groups in the data. Only a rule may force another."""
    origin: Ints | None = None
    """Which of the scenario's sites each of the level's is, where some were dropped or moved to the front."""
    promise_costs: Mapping[str, Cost] = field(default_factory=dict)
    """By the key of each promise that has a cost or places of its own."""
    hops: HopCost | None = None
    """Where the level has a backhaul."""
    start: Facilities | None = None
    """Those of an earlier plan, which need not keep the rules."""
    positions: Facilities | None = None
    """Anywhere: those that the general solver is offered, beside places among the demand."""
    aggregated: bool = False
    """Whether the points only stand for the demand, so that no bound on them is wanted."""
    direct_below: Bools = field(default_factory=lambda: np.zeros(1, bool))
    """Above the first level of a chain: the facilities below that are plants with direct lanes, and need no link."""
    direct_loads: Floats | None = None
    """For the plants, periods × products × plants: what each sends straight to the demand."""

    @property
    def period_count(self) -> int:
        return len(self.periods) or 1

    @property
    def product_count(self) -> int:
        return len(self.points.products) or 1

    @property
    def worth(self) -> Floats:
        """What the money of each period counts for."""
        return period_worth(self.level.discount, self.period_count)

    @property
    def kinds(self) -> int:
        """How many of its points each facility below is: in a chain, one for each product in each period."""
        return self.period_count * self.product_count if self.level.in_chain and self.points.level else 1

    @cached_property
    def kind(self) -> Ints:
        """Of each point."""
        return kind_of(len(self.points), self.points.period, self.points.product, self.product_count)

    def period_name(self, period: int) -> str | None:
        return self.periods[period] if self.periods else None

    @cached_property
    def load_unit(self) -> float:
        """The load of a typical point, in which violations are counted."""
        return float(self.points.loads.mean()) or 1.0

    @property
    def service(self) -> ServiceLevel | None:
        """The level's limit, and the weight that its target lets lie beyond it."""
        level = self.level
        if level.limit is None:
            return None
        return service_level(level.limit, level.share_needed, self.points, len(self.periods))

    def carried(self, k: int, row: Ints | slice, facility: Ints, share: Floats | float = 1.0) -> Floats:
        """Periods × facilities: the load of these lines. Facility -1 carries nothing."""
        period, count = (0, 1) if self.points.period is None else (self.points.period[row], len(self.periods))
        load = sums_by(period * (k + 1) + facility + 1, share * self.points.loads[row], count * (k + 1))
        return load.reshape(count, k + 1)[:, 1:]

    @cached_property
    def given(self) -> Facilities:
        """Every given site, the existing ones first. There may be none."""
        level, points = self.level, self.points
        if level.sites is None:
            return Facilities.free(Places.at(np.empty(0), 0, earth=points.earth, level=points.level + 1))
        every = Facilities(level.sites, np.arange(len(level.sites)), level.schedule)
        return every.beside() if level.anywhere else every

    @cached_property
    def relay_sites(self) -> RelaySites:
        level = self.level
        assert self.hops is not None and level.backhaul is not None and level.sites is not None
        return RelaySites(level, self.hops.graph(level.sites, level.backhaul))

    @property
    def chooses_relays(self) -> bool:
        return self.level.backhaul is not None and self.level.backhaul.given is None

    def without_backhaul(self) -> "Subproblem":
        return replace(self, level=replace(self.level, backhaul=None)) if self.level.backhaul else self

    def named(self, facilities: Facilities) -> Places:
        """With their ids and columns. Anywhere, only the existing ones have any."""
        if not self.level.anywhere:
            return facilities.places
        if self.level.sites:
            return with_new(self.level.sites, facilities.places, facilities.site)
        return replace(facilities.places, rows=None)

    def scenario_sites(self, site: Ints) -> Ints:
        """These sites as the scenario numbers them, where -1 is no given site."""
        return site if self.origin is None else np.append(self.origin, -1)[site]

    def own_sites(self, site: Ints) -> Ints:
        """The reverse of `scenario_sites`, with -1 for one that was dropped."""
        if self.origin is None:
            return site
        own = np.full(max(self.origin.max(initial=0), site.max(initial=0)) + 2, -1)
        own[self.origin] = np.arange(len(self.origin))
        return own[site]

    def on(self, points: Places) -> "Subproblem":
        """The same task for other points, such as a summary."""
        return replace(self, points=points)

    def with_k(self, k: int) -> "Subproblem":
        return replace(self, level=self.level.with_key("k", k), preferred_k=None)

    def without(self, promise: Promise) -> "Subproblem":
        others = tuple(each for each in self.level.promises if each is not promise)
        return replace(self, level=replace(self.level, promises=others))

    def refined(self) -> "Subproblem":
        """The same, for the full search."""
        return replace(self, level=replace(self.level, refine=True))

    def prices(self, facilities: Facilities) -> Floats:
        """Each facility's fixed cost, in weight × cost."""
        return self.level.fixed_costs(facilities.site) / self.level.rate

    def score(self, facilities: Facilities, service: ServiceLevel | None = None, paid: Floats | None = None) -> Score:
        """With each row at its cheapest facility, unless `paid` says what they pay."""
        weight = self.points.weight
        paid = self.cost.nearest(facilities.places, self.points).cost[0] if paid is None else paid
        served = np.isfinite(paid)
        total = (np.where(served, paid, 0) * weight).sum() + self.prices(facilities).sum()
        violation = service.excess(paid, weight, self.points.period) if service else 0.0
        return unserved_in(paid, weight)._replace(violation=violation, total=float(total))


def demand_subproblem(problem: Problem, model: CostModel) -> tuple[Ints | None, Subproblem]:
    """The rows that take part, or None for all; and the first level's task for them."""
    points = problem.demand.places
    rows = np.flatnonzero(~np.isnan(points.x)) if problem.demand.unplaced else None
    periods = problem.demand.periods if len(problem.demand.periods) > 1 else ()
    discount = problem.levels[0].discount
    if periods and discount is not None:
        points = points.weighted(points.weight * discount[points.period], problem.demand.load)
    elif periods or problem.demand.load is not points.weight:
        # The value is the mean over the periods, while loads count in full within each.
        points = points.weighted(points.weight / max(len(periods), 1), problem.demand.load)
    if points.period is not None and not periods:
        points = replace(points, period=None)
    points = points if rows is None else points.take(rows)
    return rows, Subproblem(problem.levels[0], Cost(model, points.earth), points, periods)


def nearest_assignment(subproblem: Subproblem, facilities: Facilities, labels: Ints | None) -> Assignment:
    """Each row at the facility that its label names, or else at its cheapest."""
    facility, paid = assign(subproblem.cost, facilities.places, subproblem.points, labels)
    return Assignment(np.arange(len(paid)), facility, np.ones(len(paid)), paid)


def question_of(subproblems: Sequence[Subproblem]) -> tuple[object, ...]:
    """What tells a search for the scenario's own problem from one for a part of it, a relaxation, or a variant."""
    return len(subproblems), subproblems[0].level, subproblems[0].points
