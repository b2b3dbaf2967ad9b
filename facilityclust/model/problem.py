"""What is to be solved, with every file read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from facilityclust.model.backhaul import Backhaul, Relays
from facilityclust.model.flows import Flows
from facilityclust.model.idle import IdleColumns
from facilityclust.model.land import FeasibleRegion
from facilityclust.model.places import Places
from facilityclust.model.promise import Promise
from facilityclust.model.reading import Reading
from facilityclust.model.rule import Rule
from facilityclust.model.site_figures import NO_PLANT, SiteFigures, Stock
from facilityclust.runtime.arrays import Bools, Floats, Ints

SIZE = "size"
SUPPLY = "supply"
LOAD_TOLERANCE = 1e-9
"""The share of a capacity, or of a least load, by which rounding alone may miss it."""


def fewest_holding(capacities: Floats, load: float) -> int:
    """How many of these, taken in order, add up to the load; one more than there are, if all fall short."""
    return int(np.searchsorted(np.append(0.0, capacities.cumsum()), load * (1 - LOAD_TOLERANCE)))


@dataclass(frozen=True, eq=False)
class Demand:
    """Every row of the demand file, in order."""

    places: Places
    load: Floats
    """What each row adds to its facility's load."""
    crs: str
    """The CRS of the file, and so of x and y in the output: "planar", or text that pyproj reads."""
    unplaced: Mapping[str, Ints] = field(default_factory=dict)
    """The rows with no position, by the reason."""
    periods: tuple[str, ...] = ()
    """The names of the periods in their order, none of them empty, which `places.period` counts through."""
    current: Ints | None = None
    """Which of the first level's existing facilities serves each row today; -1 for a new customer."""
    product: str | None = None
    """The column of each row's product."""
    order_doubt: str = ""
    """Why the periods may not follow one another as they are listed, with the cure."""
    count: Ints | None = None
    """Where the file was streamed: how many of its rows each of these stands for, with their weights and loads."""

    @property
    def rows(self) -> int:
        """How many rows the file has."""
        return len(self.places) if self.count is None else int(self.count.sum())

    def at(self, places: Places) -> "Demand":
        """The same rows, with the weights and loads of these places."""
        return replace(self, places=places, load=places.loads)

    def rows_in(self, which: Ints | Bools) -> int:
        """How many of the file's rows these places make up."""
        if self.count is not None:
            return int(self.count[which].sum())
        return int(np.count_nonzero(which)) if which.dtype == bool else len(which)

    @property
    def period_count(self) -> int:
        """What a sum over the rows is divided by, to give the mean over the periods."""
        return len(self.periods) or 1


@dataclass(frozen=True, eq=False)
class Level:
    """The facilities of one level: how many, and where they may stand."""

    k_min: int
    k_max: int | None
    """Equal to `k_min` if k is given. None leaves it open, with no range."""
    sites: Places | None = None
    """Every given site, with the existing facilities first."""
    refine: bool = True
    choose: str = "auto"
    """The rule that reads k from the data."""
    anywhere: bool = True
    """Whether new facilities may stand at any position. If so, `sites` holds only the existing ones."""
    existing: int = 0
    max_closures: int = 0
    objective: str = "total"
    limit: float | None = None
    target: float | None = None
    """As the scenario gives it; `share_needed` fills in the default."""
    fixed_cost: float = 0.0
    """Of a facility that is on no given site."""
    site_costs: Floats | None = None
    """The fixed cost of each given site; None if they all have `fixed_cost`."""
    rate: float = 1.0
    land: FeasibleRegion | None = None
    """Where a facility of the search's choosing may stand. The given sites are already filtered by it."""
    capacity: float = np.inf
    """Of a facility that is on no given site."""
    site_capacities: Floats | None = None
    """The capacity of each given site, infinite for none; None if they all have `capacity`."""
    min_load: float = 0.0
    split: bool = False
    name: str | None = None
    below: bool = False
    """For hubs: they stand on facilities of the level below, so `sites` is None and `anywhere` is false."""
    rules: tuple[Rule, ...] = ()
    """On which sites open, and which pairs may serve."""
    promises: tuple[Promise, ...] = ()
    backhaul: Backhaul | None = None
    """Only the first level has one, and then its sites are given or are positions to start from."""
    sizes: tuple[str, ...] = ()
    """Their names. Each site but an existing facility is then listed once for each, which its column `SIZE` names."""
    unpaid: bool = False
    """Whether the scenario's rate is 0, and `rate` is one that only breaks ties."""
    placed_anywhere: bool = False
    """Whether the sites are given facilities, where the scenario would let them stand anywhere."""
    sites_move: bool = False
    """Whether the scenario says anywhere, and the sites after the existing ones are only positions to start from."""
    figures: SiteFigures = field(default_factory=SiteFigures.none)
    stock: Stock | None = None
    closing_total: float = 0.0
    """What it would cost to close every existing facility, also those that are no longer among the sites."""
    discount: Floats | None = None
    """Under a horizon: what the money of each period counts for."""
    schedule: Bools | None = None
    """For given facilities under a horizon, sites × periods: when each is open."""
    supply: bool = False
    """Whether these are the plants."""
    in_chain: bool = False
    """Whether the problem is a supply chain: one with plants, a horizon, or a cost or capacity that only those have.

    Links then carry each product and period apart. It is the same at every level.
    """

    @property
    def stage_worth(self) -> Floats:
        """What each stage's money counts for. A stage is a period of the horizon or, with none, all the periods."""
        return np.ones(1) if self.discount is None else self.discount

    def is_direct(self, site: Ints) -> Bools:
        """Which of these sites are plants that serve rows themselves. They are always open, and k leaves them out."""
        return (self.figures.at(site).plant != NO_PLANT) & (not self.supply)

    @property
    def direct_sites(self) -> Ints:
        return np.flatnonzero(self.is_direct(np.arange(len(self.figures.plant) - 1)))

    @property
    def new_sites(self) -> Ints:
        """The given sites that are neither existing facilities nor plants."""
        return np.arange(self.existing, len(self.sites or ()) - len(self.direct_sites))

    @property
    def stands_anywhere(self) -> bool:
        """As the scenario has it, whichever way it is searched."""
        return self.anywhere or self.sites_move

    @property
    def named_sites(self) -> Places | None:
        """Those that the scenario's files list."""
        if self.sites is None or not self.sites_move:
            return self.sites
        return self.sites.take(slice(self.existing)) if self.existing else None

    @property
    def loaded(self) -> bool:
        """Whether any facility's load is bounded."""
        own = self.site_capacities is not None and bool(np.isfinite(self.site_capacities).any())
        own = own or self.figures.bounds_products
        return own or self.min_load > 0 or (self.capacity < np.inf and (self.anywhere or self.site_capacities is None))

    def capacities(self, site: Ints) -> Floats:
        """Of facilities on these sites, where -1 is no given site."""
        return _figures_at(site, self.site_capacities, self.capacity)

    @property
    def offered_capacities(self) -> Floats:
        """That of each given site, then that of a facility elsewhere if there may be one."""
        given = np.arange(0 if self.sites is None else len(self.sites))
        return self.capacities(np.append(given, -1) if self.anywhere or self.below else given)

    def fewest_to_hold(self, load: float) -> int | None:
        """The fewest facilities whose capacities add up to this load; None if all the sites fall short."""
        rooms = self._roomiest()
        if (count := fewest_holding(rooms, load)) <= len(rooms):
            return max(count, self.kept, 1)
        if not self.anywhere:
            return None
        short = load * (1 - LOAD_TOLERANCE) - rooms.sum()
        return len(rooms) + max(math.ceil(short / self.capacity), 1)

    def most_room(self) -> float:
        """The most load that the facilities can take between them, at the highest k."""
        room = np.append(0.0, self._roomiest().cumsum())
        k = math.inf if self.k_max is None else self.k_max
        more = k - (len(room) - 1) if self.anywhere else 0
        return float(room[-1] + more * self.capacity if more > 0 else room[int(min(k, len(room) - 1))])

    def rooms(self, k: int) -> Floats:
        """The capacities of the roomiest k facilities allowed, or of as many as there are."""
        return np.append(self._roomiest(), np.full(k * self.anywhere, self.capacity))[:k]

    def _roomiest(self) -> Floats:
        """The capacities of the given sites that must open, then of those that beat a facility elsewhere."""
        given = self.capacities(np.arange(0 if self.sites is None else len(self.sites)))
        existing = np.sort(given[: self.existing])[::-1]
        others = np.sort(np.append(existing[self.kept :], given[self.existing :]))[::-1]
        others = others[others > self.capacity] if self.anywhere else others
        return np.append(existing[: self.kept], others)

    @property
    def kept(self) -> int:
        """How many of the existing facilities must stay open."""
        return max(self.existing - self.max_closures, 0)

    @property
    def has_service_level(self) -> bool:
        return self.limit is not None or bool(self.promises)

    @property
    def needs_general_solver(self) -> bool:
        """Whether it has a rule, or an order of ties, that no tuned solver knows."""
        return self.counts_sites or bool(self.promises or self.backhaul) or self.unpaid or self.in_chain

    @property
    def counts_sites(self) -> bool:
        return any(rule.counts_sites for rule in self.rules)

    @property
    def priced(self) -> bool:
        """Whether one more facility may cost more: by a fixed cost, an opening cost or its stock."""
        return self.has_fixed_costs or self.stock is not None or bool(self.figures.opening_cost.any())

    @property
    def in_money(self) -> bool:
        """Whether its facilities cost anything."""
        return self.priced or self.figures.has_costs

    @property
    def has_fixed_costs(self) -> bool:
        own = self.site_costs is not None and bool(self.site_costs.any())
        return own or (self.fixed_cost > 0 and (self.anywhere or self.site_costs is None))

    @property
    def has_free_positions(self) -> bool:
        """Whether a plan may have a facility that is on no given site. Existing ones may leave no room for that."""
        return self.anywhere and (self.k_max is None or self.k_max > self.kept)

    @property
    def may_share(self) -> bool:
        """For hubs: whether several may serve one facility, and so outnumber the facilities."""
        return self.split and self.loaded and not self.below

    @property
    def k_is_open(self) -> bool:
        return self.k_min != self.k_max

    @property
    def costs_decide_k(self) -> bool:
        """Whether the plan is the cheapest over every k allowed. `worst` with no limit takes only its k from that."""
        return self.k_is_open and self.priced and (self.objective == "total" or self.has_service_level)

    @property
    def wants_fewest(self) -> bool:
        """Whether k is the fewest facilities that keep the limit and the promises. Relays count among them."""
        return self.k_is_open and self.has_service_level and not self.priced

    def without_loads(self) -> "Level":
        """A site still handles only its own products."""
        figures = self.figures._replace(product_capacity=np.where(self.figures.product_capacity > 0, np.inf, 0))
        return replace(self, capacity=np.inf, site_capacities=None, min_load=0.0, split=False, figures=figures)

    def unpriced(self) -> "Level":
        """Without the costs that decide k."""
        figures = self.figures._replace(opening_cost=np.zeros_like(self.figures.opening_cost))
        return replace(self, fixed_cost=0.0, site_costs=None, stock=None, figures=figures)

    def on_sites(self, site: Ints) -> "Level":
        """With only these of the given sites, in this order. Which of them are existing is for the caller to say."""
        assert self.sites is not None
        schedule = None if self.schedule is None else self.schedule[site]
        return replace(self.with_figures_of(site), sites=self.sites.take(site), schedule=schedule)

    def with_figures_of(self, site: Ints) -> "Level":
        """For other sites, each of which has the figures of one of these, where -1 is no given site."""
        figures = self.figures.on_sites(site) if self.in_chain or len(self.figures.plant) > 1 else self.figures
        return replace(self, site_costs=self.fixed_costs(site), site_capacities=self.capacities(site), figures=figures)

    def on_named_sites(self) -> "Level":
        """Without the positions that were only to start from."""
        if not self.sites_move:
            return self
        level = replace(self.on_sites(np.arange(self.existing)), anywhere=True, sites_move=False)
        return level if self.existing else replace(level, sites=None, site_costs=None, site_capacities=None)

    def pinned_to(self, site: Ints) -> "Level":
        """With only these of the given sites, all of which must stay open."""
        k = len(site)
        level = replace(self.on_sites(site), anywhere=False, sites_move=False, below=False, land=None, refine=True)
        counted = k - len(level.direct_sites)
        return replace(level, k_min=counted, k_max=counted, existing=k, max_closures=0)

    def with_key(self, key: str, value: float) -> "Level":
        """As if the scenario gave this number for one of its keys."""
        if key == "k":
            return replace(self, k_min=int(value), k_max=int(value))
        if key == "max_closures":
            return replace(self, max_closures=int(value))
        if key == "capacity":
            return replace(self, capacity=value, site_capacities=None)
        section, _, own = key.rpartition(".")
        changes: dict[str, Any] = {own: value}
        if section:
            promises = (replace(each, **changes) if each.key == section else each for each in self.promises)
            return replace(self, promises=tuple(promises))
        return replace(self, **changes)

    def fixed_costs(self, site: Ints) -> Floats:
        """Of facilities on these sites, where -1 is no given site."""
        return _figures_at(site, self.site_costs, self.fixed_cost)

    def relay_prices(self, site: Ints) -> Floats:
        """Of relays on these sites."""
        if self.backhaul and self.backhaul.relay_cost is not None:
            return np.full(len(site), self.backhaul.relay_cost)
        return self.fixed_costs(site) + self.figures.at(site).opening_cost

    def relays_on(self, site: Ints) -> Relays:
        assert self.sites is not None
        return Relays(self.sites.take(site), site, self.relay_prices(site))

    @property
    def has_relay_costs(self) -> bool:
        if self.backhaul is None or self.backhaul.relay_cost is not None:
            return bool(self.backhaul and self.backhaul.relay_cost)
        return self.has_fixed_costs or bool(self.figures.opening_cost.any())

    @property
    def share_needed(self) -> float:
        """The share of the weight that must be within the limit."""
        if self.limit is None or (self.objective == "coverage" and self.k_min == self.k_max):
            return self.target or 0.0
        return 1.0 if self.target is None or self.objective == "worst" else self.target


@dataclass(frozen=True, eq=False)
class Problem:
    """Demand, and the levels that serve it from the lowest up."""

    demand: Demand
    levels: tuple[Level, ...]
    seed: int = 0
    inputs: tuple[Path, ...] = ()
    """The files that were read, which no output may overwrite."""
    effort: float = 1.0
    time_limit: float | None = None
    flows: Flows | None = None
    """Traffic between the demand rows, for which the one level's facilities are hubs."""
    readings: tuple[Reading, ...] = ()
    """The tables that were read: the demand, then each level's sites and existing facilities, then the flows."""
    idle: tuple[IdleColumns, ...] = ()


def section_of(points: Places) -> str:
    """The scenario's table for the level that serves these points, as messages name it."""
    return section_at(points.level)


def section_at(index: int, supply: bool = False) -> str:
    """The scenario's table for a level, where 0 is the lowest."""
    if supply:
        return SUPPLY
    return f"hubs[{index - 1}]" if index else "facilities"


def _figures_at(site: Ints, by_site: Floats | None, otherwise: float) -> Floats:
    """It takes no longer for more sites in `by_site`, since the runners-up ask once for every facility."""
    figures = np.full(site.shape, otherwise, float)
    if by_site is not None:
        given = site >= 0
        figures[given] = by_site[site[given]]
    return figures
