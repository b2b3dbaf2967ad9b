"""How a row that the search never saw finds its facility."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.model.facilities import Facilities
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.model.reading import Reading
from facilityclust.model.solution import Solution, Tier
from facilityclust.network.legs import Onward
from facilityclust.network.nearest import assign, reasons
from facilityclust.network.subproblem import Subproblem, demand_subproblem
from facilityclust.read.current import read_current
from facilityclust.read.demand import DemandRead
from facilityclust.registry.hooks import AUTO
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.solve.given import GIVEN
from facilityclust.solve.prepare import LevelPlugins, hub_subproblems
from facilityclust.solvers.multilevel.routing import Hierarchy


@dataclass(frozen=True, eq=False)
class RowAssigner:
    """As much of a plan as it takes to assign any row. It travels to the workers."""

    level: Level
    cost: Cost
    tier: Tier
    """The plan's. It has a line for each of the `clustered` points, and no others."""
    clustered: Places | None
    """The summary's points, if a row takes its cluster from the nearest of them."""
    onward: Onward | None
    """What it costs to go on from each facility to the hubs."""
    current: str | None
    """The column that names each row's facility, where that is given."""
    readings: tuple[Reading, ...]

    @classmethod
    def of(cls, plan: Solution, level_plugins: Sequence[LevelPlugins], current: str | None) -> "RowAssigner":
        placed, subproblem = demand_subproblem(plan.problem, level_plugins[0].model)
        tier = plan.tiers[0]
        has_clusters = tier.method != GIVEN and (tier.method != AUTO or not subproblem.level.refine)
        lines: slice | Ints = slice(0)
        clustered = None
        if has_clusters:
            lines = slice(None) if placed is None else placed
            clustered = Places.at(subproblem.points.x, subproblem.points.y, earth=subproblem.points.earth)
        tier = replace(
            tier,
            facility=tier.facility[lines],
            cluster=tier.cluster[lines],
            leaf=None if tier.leaf is None else tier.leaf[lines],
            cost=tier.cost[:0],
            covered=None,
            unserved={},
            linkage=None,
        )
        onward = _onward_costs(plan, level_plugins, subproblem)
        return cls(subproblem.level, subproblem.cost, tier, clustered, onward, current, plan.problem.readings)

    def tier_for(self, read: DemandRead, points: Places, placed: Ints) -> Tier:
        """The assignment of one part. `points` are its `placed` rows."""
        n_rows = len(read.demand.places)
        facility = np.full(n_rows, -1)
        cost = np.full(n_rows, np.nan)
        cluster = np.full(n_rows, -1)
        leaf = np.full(n_rows, -1)
        unserved = dict(read.demand.unplaced)
        if len(placed):
            preset = None
            if self.current is not None:
                preset = read_current(read.table, self.current, self.level)[placed]
            if self.clustered is not None:
                nearest = Cost.in_space(points.earth, squared=True).nearest(self.clustered, points).site[0]
                cluster[placed] = self.tier.cluster[nearest]
                if self.tier.leaf is not None:
                    leaf[placed] = self.tier.leaf[nearest]
                if self._keeps_clusters:
                    preset = self.tier.facility[nearest]
            chosen, paid = self._assign(points, preset)
            facility[placed] = chosen
            cost[placed] = np.where(chosen < 0, np.nan, paid)
            for reason, rows in reasons(self.cost, points, np.flatnonzero(chosen < 0)).items():
                unserved[reason] = placed[rows]
        return replace(
            self.tier,
            facility=facility,
            cost=cost,
            cluster=facility if self.clustered is None else cluster,
            leaf=None if self.tier.leaf is None else leaf,
            unserved=unserved,
            covered=None if self.level.limit is None else cost <= self.level.limit,
        )

    @property
    def _keeps_clusters(self) -> bool:
        return self.clustered is not None and not self.level.refine

    def _assign(self, points: Places, preset: Ints | None) -> tuple[Ints, Floats]:
        """Each point's facility or -1, and its cost. `preset` has the facility that it should keep if it can."""
        facilities = Facilities(self.tier.facilities, self.tier.site)
        if self.level.anywhere:
            facilities = facilities.beside()
        sites = facilities.places
        if preset is None and self.onward is None:
            return assign(self.cost, sites, points)
        facility = np.full(len(points), -1) if preset is None else preset.copy()
        paid = self._cost_from(sites, facility, points)
        free = np.flatnonzero(self._may_choose(facility, paid))
        if len(free):
            subproblem = Subproblem(self.level, self.cost, points.take(free))
            facility[free], _ = assign(_with_onward_costs(subproblem, self.onward), sites, subproblem.points)
            paid[free] = self._cost_from(sites, facility[free], subproblem.points)
        return np.where(np.isfinite(paid), facility, -1), paid

    def _may_choose(self, preset: Ints, paid: Floats) -> Bools:
        """New customers; or rows whose cluster's facility does not reach them, or not within a limit that binds."""
        if self.current:
            return preset < 0
        if self._keeps_clusters and self.level.share_needed and self.level.limit is not None:
            return paid > self.level.limit
        return np.isinf(paid)

    def _cost_from(self, sites: Places, facility: Ints, points: Places) -> Floats:
        """Of each point from its own facility; infinite for -1."""
        return self.cost.paired(sites, np.arange(len(sites))[:, None], points, facility)[:, 0]


def _onward_costs(plan: Solution, level_plugins: Sequence[LevelPlugins], first: Subproblem) -> Onward | None:
    levels = Hierarchy([first, *hub_subproblems(plan.problem, level_plugins, first)])
    return levels.onward(0, [tier.facilities for tier in plan.tiers])


def _with_onward_costs(subproblem: Subproblem, onward: Onward | None) -> Cost:
    """The cost by which a row chooses its facility."""
    return Hierarchy([subproblem]).priced(subproblem, onward).cost
