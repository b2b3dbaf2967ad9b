"""A problem on finitely many candidates at every level, with the cost of every pair at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.constraints import constraints_of
from facilityclust.constraints.connected import Connected
from facilityclust.constraints.constraint import Constraint
from facilityclust.cost.checked import as_sites
from facilityclust.formulation.data import OfferedSizes
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.score import Score
from facilityclust.network.lanes import lane_costs
from facilityclust.network.legs import leg_costs
from facilityclust.network.limits import memory_share
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.scoring.evaluator import Network
from facilityclust.siting.candidates import candidate_positions
from facilityclust.solvers.mip.params import SIZES
from facilityclust.solvers.mip.sizes import first_sizes, sizes_at


@dataclass(frozen=True, eq=False)
class DiscretePlan:
    """A plan, and which candidate each of its facilities is, level by level."""

    network: Network
    opened: tuple[Ints, ...]

    @property
    def score(self) -> Score:
        return self.network.score


def by_score(incumbent: DiscretePlan) -> Score:
    return incumbent.score


@dataclass(frozen=True, eq=False)
class CandidateLevel:
    subproblem: Subproblem
    sites: Facilities
    costs: Floats
    """Candidates × the demand, or × the candidates below. Infinite where there is no pair."""
    weight: Floats
    """Of each column of `costs`. A candidate below counts as one."""
    constraints: tuple[Constraint, ...]
    complete: bool
    """Whether the candidates are all the places where a facility may stand."""
    sizes: OfferedSizes | None = None
    lanes: Floats | None = None
    """Above the first level of a chain: candidates × those below × products, of which `costs` has the least."""

    @cached_property
    def every_size(self) -> OfferedSizes:
        return self.sizes or OfferedSizes(np.arange(len(self.sites)), self.sites.site)

    @cached_property
    def every_relay(self) -> Ints | None:
        """All the level's sites, unless its relays are not being chosen."""
        chosen = self.subproblem.chooses_relays and any(isinstance(each, Connected) for each in self.constraints)
        return self.subproblem.given.site if chosen else None

    @cached_property
    def possible(self) -> Bools:
        """The pairs that can serve at all. Under coverage those beyond the limit do not."""
        level = self.subproblem.level
        if level.objective == "coverage" and level.limit is not None:
            return self.costs <= level.limit
        return np.isfinite(self.costs)

    @cached_property
    def allowed(self) -> Bools:
        """The pairs that a feasible plan may use."""
        allowed = self.possible.copy()
        for constraint in self.constraints:
            allowed &= constraint.allows(self.costs, self.weight)
        return allowed


@dataclass(frozen=True, eq=False)
class DiscreteProblem:
    levels: tuple[CandidateLevel, ...]
    extra: tuple[Constraint, ...] = ()
    """Those of the first level's constraints that the search has added."""

    @property
    def complete(self) -> bool:
        """Whether what is proved of it holds for the scenario."""
        return all(level.complete for level in self.levels)

    @property
    def subproblems(self) -> list[Subproblem]:
        return [level.subproblem for level in self.levels]

    @property
    def covers(self) -> bool:
        """Whether any row may be left out, as under coverage."""
        return self.levels[0].subproblem.level.objective == "coverage"

    @cached_property
    def hopeless(self) -> Bools:
        """The rows that no candidate reaches."""
        return np.isinf(self.levels[0].costs.min(axis=0))

    def for_assignment(self) -> "DiscreteProblem":
        """Without the rules on which sites are open, which no assignment mends."""
        levels = (
            replace(level, constraints=tuple(each for each in level.constraints if not each.on_sites_alone))
            for level in self.levels
        )
        return DiscreteProblem(tuple(levels), self.extra)

    def also(self, constraint: Constraint) -> "DiscreteProblem":
        first = replace(self.levels[0], constraints=(*self.levels[0].constraints, constraint))
        return DiscreteProblem((first, *self.levels[1:]), (*self.extra, constraint))


def most_pairs(subproblem: Subproblem) -> float:
    """How large a level's table of costs may be."""
    if subproblem.cost.model.rugged:
        return SIZES.rugged_table_pairs
    return (SIZES.chain_table_pairs if subproblem.level.in_chain else SIZES.table_pairs) * memory_share()


def discretised(
    subproblems: Sequence[Subproblem], network: Network, rng: np.random.Generator
) -> tuple[DiscreteProblem, DiscretePlan]:
    """All the given sites where their costs fit in a table; else some, which include the network's own."""
    levels: list[CandidateLevel] = []
    opened: list[Ints] = []
    demand = subproblems[0].points
    for subproblem, solution in zip(subproblems, network.levels, strict=True):
        level = subproblem.level
        points = _points_above(levels) if levels else demand
        room = int(most_pairs(subproblem) // len(points))
        sizes = None
        if level.below:
            sites = Facilities.free(as_sites(points))
            own = opened[-1][solution.facilities.site]
        elif level.has_free_positions:
            sites, own = _free_candidates(subproblem, demand, solution.facilities, room)
        else:
            sites, own, sizes = _given_candidates(subproblem, demand, points, solution.facilities, room, rng)
        listed = len(sizes.site if sizes else sites)
        complete = level.below or (not level.has_free_positions and listed == len(subproblem.given))
        levels.append(_candidate_level(subproblem, sites, levels, complete, sizes))
        opened.append(own)
    return DiscreteProblem(tuple(levels)), DiscretePlan(network, tuple(opened))


def on_facilities(subproblems: Sequence[Subproblem], facilities: Sequence[Facilities]) -> DiscreteProblem:
    """With only these as the candidates, in their order."""
    levels: list[CandidateLevel] = []
    for subproblem, own in zip(subproblems, facilities, strict=True):
        if subproblem.level.below:
            own = replace(own, places=as_sites(_points_above(levels)).take(own.site))
        levels.append(_candidate_level(subproblem, own, levels, False, None))
    return DiscreteProblem(tuple(levels))


def _points_above(below: Sequence[CandidateLevel]) -> Places:
    return replace(below[-1].sites.places, level=len(below), period=None, product=None)


def _candidate_level(
    subproblem: Subproblem,
    sites: Facilities,
    below: Sequence[CandidateLevel],
    complete: bool,
    sizes: OfferedSizes | None,
) -> CandidateLevel:
    lanes = None
    if not below:
        costs = subproblem.cost.matrix(sites.places, subproblem.points)
    elif subproblem.level.in_chain:
        lanes = _lanes(subproblem, sites, below)
        costs = lanes.min(axis=2)
    else:
        costs = leg_costs(subproblem.cost, sites.places, _points_above(below))
    weight = np.ones(costs.shape[1]) if below else subproblem.points.weight
    places = subproblem.named(sites) if subproblem.level.rules else sites.places
    constraints = tuple(constraint.on(places, costs) for constraint in constraints_of(subproblem))
    return CandidateLevel(subproblem, sites, costs, weight, constraints, complete, sizes, lanes)


def _lanes(subproblem: Subproblem, hubs: Facilities, below: Sequence[CandidateLevel]) -> Floats:
    first = below[0].subproblem
    count = len(below[-1].sites)
    site, product = np.indices((count, first.product_count)).reshape(2, -1)
    products = first.points.products
    points = replace(_points_above(below).take(site), product=product if products else None, products=products)
    direct = below[-1].subproblem.level.is_direct(below[-1].sites.site)
    in_one_period = replace(subproblem, points=points, periods=(), direct_below=direct)
    return lane_costs(in_one_period, hubs).reshape(len(hubs), count, -1)


def _free_candidates(subproblem: Subproblem, demand: Places, now: Facilities, room: int) -> tuple[Facilities, Ints]:
    """The existing facilities, the present positions, and places among the demand."""
    given = subproblem.given
    free = now.site < 0
    wanted = SIZES.free_hub_candidates if subproblem.points.level else SIZES.free_candidates
    count = max(min(wanted, room - len(now)), 1)
    rows = replace(demand, level=subproblem.points.level, period=None, product=None)
    others = candidate_positions(subproblem.on(rows), count)
    # A row that returns in each period is one place.
    others = others.take(np.sort(np.unique(others.places.x + 1j * others.places.y, return_index=True)[1]))
    sites = given.beside(now.take(np.flatnonzero(free)), others, *filter(None, [subproblem.positions]))
    return sites, np.where(free, len(given) + free.cumsum() - 1, now.site)


def _given_candidates(
    subproblem: Subproblem, demand: Places, points: Places, now: Facilities, room: int, rng: np.random.Generator
) -> tuple[Facilities, Ints, OfferedSizes | None]:
    """A candidate is a site with all its sizes, unless those differ in their costs to the `points`."""
    given = subproblem.given
    if subproblem.level.sizes:
        first = first_sizes(subproblem)
        sites = _some_sites(subproblem, np.unique(first), demand, first[now.site], room, rng)
        if sizes := sizes_at(subproblem, first, sites, points):
            return given.take(sites), np.searchsorted(sites, first[now.site]), sizes
    sites = _some_sites(subproblem, np.arange(len(given)), demand, now.site, room, rng)
    return given.take(sites), np.searchsorted(sites, now.site), None


def _some_sites(
    subproblem: Subproblem, sites: Ints, demand: Places, opened: Ints, room: int, rng: np.random.Generator
) -> Ints:
    """As many as there is room for: the open and the existing, some near the demand, and some at random."""
    room = min(room, SIZES.candidates)
    if len(sites) <= room:
        return sites
    places = subproblem.given.places.take(sites)
    count = max(room - len(opened), 1)
    others = rng.choice(len(sites), count // 2, replace=False)
    if places.located and demand.located:
        few = summarise(demand, count // 2 + 1, real=True).points
        others = np.append(others, subproblem.cost.in_space(demand.earth).nearest(places, few).site[0])
    return np.union1d(np.append(opened, np.arange(subproblem.level.existing)), sites[others])
