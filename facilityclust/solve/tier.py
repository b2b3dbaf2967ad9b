"""A network laid out over every row of the demand, those that took no part in the search too; and read back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from facilityclust.cluster.method import Clustering
from facilityclust.model.assignment import Assignment
from facilityclust.model.facilities import Facilities
from facilityclust.model.join import renumbered
from facilityclust.model.problem import Demand, Problem
from facilityclust.model.solution import NO_ROOM, Lanes, Solution, Tier
from facilityclust.network.lanes import cheapest_lines, costed
from facilityclust.network.nearest import reasons
from facilityclust.network.solution import LevelSolution, subproblem_above
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints, sums_by
from facilityclust.scoring.evaluator import Network
from facilityclust.solve.empty_rows import with_empty_rows
from facilityclust.solve.prepare import LevelPlugins


def tiers_of(
    problem: Problem,
    rows: Ints | None,
    network: Network,
    level_plugins: Sequence[LevelPlugins],
    clustering: Clustering | None,
    *,
    nearest: bool,
) -> tuple[Tier, ...]:
    """`rows` are those of the demand that took part, or None for all. If `nearest`, each has its cheapest facility."""
    methods = [plugins.method.name if plugins.method else "auto" for plugins in level_plugins]
    first, *hubs = network.levels
    size = len(problem.demand.places)
    tier = _tier(first, problem, rows, size, problem.demand.unplaced, methods[0])
    tier = with_empty_rows(tier, first, problem.demand)
    tier = replace(tier, nearest=nearest and first.subproblem.cost.by_distance)
    tiers = [tier if clustering is None else _with_clusters(tier, clustering, rows, size)]
    for level, method in zip(hubs, methods[1:], strict=True):
        tier = replace(_tier(level, problem, None, len(level.subproblem.points), {}, method), covered=None)
        if level.subproblem.level.in_chain:
            tier = _with_lanes(tier, level)
        if level.subproblem.level.below:
            hosts = replace(tiers[-1].facilities.take(level.facilities.site), level=len(tiers) + 1)
            tier = replace(tier, facilities=hosts, site=np.full(len(hosts), -1))
        tiers.append(tier)
    if first.is_direct.any():
        own, every = (each.subproblem.level.figures.at(each.facilities.site).plant for each in (first, hubs[-1]))
        tiers[0] = replace(tiers[0], plant=(own[first.is_direct, None] == every).argmax(axis=1))
    return tuple(tiers)


def _with_lanes(tier: Tier, level: LevelSolution) -> Tier:
    """A line for each link that carries load, and the cheapest of each facility that has none."""
    subproblem = level.subproblem
    point, hub, share, cost = level.assignment
    row, kind = np.divmod(point, subproblem.kinds)
    load = subproblem.points.loads[point] * share
    whole = sums_by(row, load)[row]
    cheapest = np.isin(np.arange(len(row)), cheapest_lines(row, cost))
    kept = (hub >= 0) & ((load > 0) | (cheapest & (whole == 0)))
    period, product = np.divmod(kind[kept], subproblem.product_count)
    return replace(
        tier,
        facility=hub[kept],
        cost=cost[kept],
        row=row[kept],
        share=np.divide(load, whole, out=np.ones(len(load)), where=whole > 0)[kept],
        cluster=np.full(len(subproblem.points) // subproblem.kinds, -1),
        unserved={},
        lanes=Lanes(period, product, load[kept]),
    )


def links_of_tier(tier: Tier, demand: Demand) -> Assignment:
    """As `assignment_of`, but in a chain with a point for each product and period, as `costed` takes them."""
    lines = assignment_of(tier)
    if tier.lanes is None:
        return lines
    products = len(demand.places.products) or 1
    kind = tier.lanes.period * products + tier.lanes.product
    return lines._replace(row=lines.row * demand.period_count * products + kind)


def assignment_of(tier: Tier) -> Assignment:
    cost = np.where(tier.facility < 0, np.inf, tier.cost)
    if tier.row is None or tier.share is None:
        return Assignment(np.arange(len(cost)), tier.facility, np.ones(len(cost)), cost)
    return Assignment(tier.row, tier.facility, tier.share, cost)


def levels_of(solution: Solution, rows: Ints | None, subproblems: Sequence[Subproblem]) -> list[LevelSolution]:
    """A finished plan, back in the terms that the search works in."""
    levels: list[LevelSolution] = []
    for index, tier in enumerate(solution.tiers):
        subproblem = subproblem_above(subproblems[index], levels)
        facilities = Facilities(tier.facilities, subproblem.own_sites(tier.site), tier.open_in)
        if subproblem.level.below:
            below = {name: at for at, name in enumerate(solution.tiers[index - 1].facilities.ids)}
            facilities = replace(facilities, site=np.array([below[name] for name in tier.facilities.ids]))
        elif subproblem.level.anywhere:
            facilities = facilities.beside()
        if solution.backhaul and not index:
            relays = solution.backhaul.relays
            facilities = replace(facilities, relays=replace(relays, site=subproblem.own_sites(relays.site)))
        if tier.lanes is None:
            levels.append(LevelSolution(subproblem, facilities, assignment_of(tier).among(None if index else rows)))
        else:
            levels.append(costed(subproblem, facilities, links_of_tier(tier, solution.problem.demand)))
    return levels


def _tier(
    level: LevelSolution, problem: Problem, rows: Ints | None, size: int, unplaced: Mapping[str, Ints], method: str
) -> Tier:
    subproblem = level.subproblem
    assignment = level.assignment
    main = assignment.facility
    row = None
    lines = rows
    if len(assignment.row) > len(subproblem.points):
        order = np.lexsort((assignment.share, assignment.facility >= 0, assignment.row))
        main = assignment.facility[order[np.diff(assignment.row, append=-1) != 0]]
        own = assignment.row if rows is None else rows[assignment.row]
        row = np.sort(np.append(own, np.setdiff1d(np.arange(size), own)))
        lines = np.flatnonzero(np.isin(row, own))
    length = size if row is None else len(row)

    unreached = np.unique(assignment.row[level.unreached])
    unserved = (
        {} if level.index and subproblem.level.in_chain else reasons(subproblem.cost, subproblem.points, unreached)
    )
    if len(crowded := np.setdiff1d(np.flatnonzero(main < 0), unreached)):
        unserved[NO_ROOM] = crowded
    limit = subproblem.level.limit
    facilities = replace(level.facilities, site=subproblem.scenario_sites(level.facilities.site))
    # A new facility must not take the id of one that closes.
    as_stated = subproblem if subproblem.origin is None else replace(subproblem, level=problem.levels[level.index])
    places = as_stated.named(facilities)
    if as_stated.level.sites_move:
        new = (facilities.site >= as_stated.level.existing) & ~level.is_direct
        places = renumbered(places, new, as_stated.level.named_sites)
    return Tier(
        facilities=places,
        site=facilities.site,
        facility=_for_all(assignment.facility, lines, length, -1),
        cost=_for_all(np.where(assignment.facility < 0, np.nan, assignment.cost), lines, length, np.nan),
        cluster=_for_all(main, rows, size, -1),
        unit=subproblem.cost.unit,
        description=subproblem.cost.describe(),
        method=method,
        nearest=False,
        unserved={**unplaced, **{why: own if rows is None else rows[own] for why, own in unserved.items()}},
        covered=None if limit is None else _for_all(assignment.cost <= limit, lines, length, False),
        open_in=None if subproblem.level.discount is None else level.is_open.T,
        row=row,
        share=None if row is None else _for_all(assignment.share, lines, length, 1.0),
    )


def _with_clusters(tier: Tier, clustering: Clustering, rows: Ints | None, size: int) -> Tier:
    tier = replace(tier, cluster=_for_all(clustering.labels, rows, size, -1))
    dendrogram = clustering.dendrogram
    if dendrogram is None:
        return tier
    leaf = np.arange(len(clustering.labels)) if dendrogram.leaf is None else dendrogram.leaf
    return replace(tier, linkage=dendrogram.linkage, leaf=_for_all(leaf, rows, size, -1))


def _for_all(values: NDArray, rows: Ints | None, size: int, missing: float) -> NDArray:
    if rows is None:
        return values
    whole = np.full(size, missing, values.dtype)
    whole[rows] = values
    return whole
