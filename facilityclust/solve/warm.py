"""A given plan as the start of a search."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.model.backhaul import Relays
from facilityclust.model.facilities import Facilities
from facilityclust.model.join import stacked
from facilityclust.model.places import Places
from facilityclust.model.problem import SIZE
from facilityclust.model.solution import Solution, Tier
from facilityclust.network.lanes import costed
from facilityclust.network.solution import LevelSolution, subproblem_above
from facilityclust.network.subproblem import Subproblem
from facilityclust.rules.values import codes_of
from facilityclust.runtime.arrays import Ints
from facilityclust.scoring.evaluator import Network, evaluate
from facilityclust.siting.anywhere import repositioned
from facilityclust.siting.locate import projected
from facilityclust.solve.tier import links_of_tier

WarmStart = Solution | Sequence[Places | None]
"""Given facilities with their assignment; or only those of each level, if they do not fit the scenario."""


def warm_started(
    subproblems: Sequence[Subproblem], listed: Sequence[int], rows: Ints | None, plan: Solution
) -> tuple[list[Subproblem], Network | None]:
    """Each level with those of the plan's facilities that it allows; and the plan itself, if it allows them all.

    `listed` is the number of each level's sites in the scenario. The plan's others stand on none of them.
    """
    started = []
    levels: list[LevelSolution] | None = []
    for index, (subproblem, tier) in enumerate(zip(subproblems, plan.tiers, strict=True)):
        facilities = _allowed(subproblem, tier, listed[index])
        if plan.backhaul and not index:
            facilities = _with_relays(subproblem, facilities, tier, plan.backhaul.relays, listed[0])
        started.append(replace(subproblem, start=facilities if len(facilities) else None))
        if levels is None:
            continue
        above = subproblem_above(started[-1], levels)
        if subproblem.level.below:
            facilities = _hosted(above, tier, plan.tiers[index - 1])
        if len(facilities) < len(tier.facilities):
            levels = None
        else:
            lines = links_of_tier(tier, plan.problem.demand).among(None if index else rows)
            levels.append(costed(above, replace(facilities, open_in=tier.open_in), lines))
    return started, None if levels is None else evaluate(levels)


def loosely_started(subproblem: Subproblem, places: Places | None) -> Subproblem:
    """With the sites that have these ids and, anywhere, the others' positions. Sizes are left to the search."""
    level = subproblem.level
    if places is None or level.below:
        return subproblem
    named = level.named_sites
    index = {} if named is None else {name: at for at, name in enumerate(named.ids)}
    site = np.array([index.get(name, -1) for name in places.ids], np.int64)
    start = subproblem.given.take(np.unique(site[site >= 0]))
    free = Facilities.free(places.take((site < 0) & ~np.isnan(places.x)))
    if level.anywhere:
        start = projected(subproblem, start.beside(free))
    elif level.sites_move and len(free):
        new = level.new_sites
        nearest = Cost.in_space(places.earth).nearest(subproblem.given.places.take(new), free.places).site[0]
        start = subproblem.given.take(np.union1d(start.site, new[nearest]))
    return replace(subproblem, start=start if len(start) else None)


def _allowed(subproblem: Subproblem, tier: Tier, listed: int) -> Facilities:
    level = subproblem.level
    if tier.plant is not None:
        own = replace(tier, facilities=tier.facilities.take(slice(tier.k)), site=tier.site[: tier.k], plant=None)
        return _with_plants(subproblem, _allowed(subproblem, own, listed))
    on_site = (tier.site >= 0) & (tier.site < listed)
    site = subproblem.own_sites(np.where(on_site, tier.site, -1))
    if not level.stands_anywhere:
        return subproblem.given.take(site[site >= 0])
    facilities = Facilities(tier.facilities, site).take(np.flatnonzero((site >= 0) | ~on_site))
    inside = projected(subproblem, facilities.beside())
    if level.anywhere:
        return inside
    return _on_positions(subproblem, replace(facilities.places, x=inside.places.x, y=inside.places.y), facilities.site)


def _with_relays(subproblem: Subproblem, facilities: Facilities, tier: Tier, relays: Relays, listed: int) -> Facilities:
    """With the plan's own, unless the level does not allow them all."""
    both = replace(tier, facilities=stacked(tier.facilities, relays.places), site=np.append(tier.site, relays.site))
    built = _allowed(subproblem, both, listed)
    if len(built) < len(both.site):
        return facilities
    own = built.take(np.arange(tier.k, len(built)))
    kept = Relays(own.places, own.site, subproblem.level.relay_prices(own.site))
    return replace(built.take(np.arange(tier.k)), relays=kept)


def _with_plants(subproblem: Subproblem, own: Facilities) -> Facilities:
    """Followed by the scenario's plants with direct lanes. The others may have moved from their sites."""
    both = subproblem.given.take(np.append(own.site, subproblem.level.direct_sites))
    return replace(both, places=repositioned(both.places, np.arange(len(own)), own.places.x, own.places.y))


def _on_positions(subproblem: Subproblem, places: Places, site: Ints) -> Facilities:
    """Each new facility as the nearest unused site of its size, which has moved there."""
    level = subproblem.level
    offered = subproblem.given.places
    unused = np.isin(np.arange(len(offered)), level.new_sites)
    site = site.copy()
    for at in np.flatnonzero(site < 0):
        facility = places.take(slice(at, at + 1))
        suits = unused & (codes_of(offered, SIZE) == codes_of(facility, SIZE)) if level.sizes else unused
        if suits.any():
            site[at] = np.where(suits, facility.distances(offered)[0], np.inf).argmin()
            unused &= offered.ids != offered.ids[site[at]]
    return Facilities(places, site).take(np.flatnonzero(site >= 0))


def _hosted(above: Subproblem, tier: Tier, below: Tier) -> Facilities:
    hosts = {name: at for at, name in enumerate(below.facilities.ids)}
    return above.given.take(np.array([hosts[name] for name in tier.facilities.ids if name in hosts], np.int64))
