"""Why sites have no path, with the hops, the limit or the height that would give them one."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from facilityclust.model.backhaul import BACKHAUL, NO_PATH
from facilityclust.model.listing import NAMED
from facilityclust.model.places import Places
from facilityclust.network.hops import allowed_hops
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.errors import InfeasibleError
from facilityclust.scoring.wording import offered
from facilityclust.solve.backhaul.bottleneck import least_limits
from facilityclust.solve.refusal.cures import Solve

TALLEST_MAST_M = 300
"""A taller one is no cure."""


def with_backhaul_at_fault(
    refusal: InfeasibleError,
    subproblems: Sequence[Subproblem],
    linkable: Subproblem,
    solve: Solve,
) -> InfeasibleError:
    """The refusal, which was about the `linkable` sites, led by those that a plan without the backhaul would use."""
    first, *hubs = subproblems
    if not first.chooses_relays:
        return refusal
    kept = first.own_sites(linkable.scenario_sites(linkable.given.site))
    said = str(refusal)
    if len(kept) < len(first.given):
        said = f"Among the sites that have a path: {said}"
    proved = refusal.proved and not first.level.stands_anywhere
    plan = solve([first.without_backhaul(), *hubs])
    if plan is None:
        return InfeasibleError(said, rules=refusal.rules, proved=proved)
    used = plan.facilities[0].site
    if first.relay_sites.rule.fibre is None:
        kept = np.flatnonzero(first.relay_sites.graph.rooted(used).depths() < NO_PATH)
    hops = _fewest_hops(subproblems, used, solve)
    exists = "A plan exists without it." if hops is None else f"A plan exists with backhaul.max_hops = {hops}."
    reasons = filter(None, [exists, stranded(first, np.setdiff1d(used, kept), kept), said])
    return backhaul_refusal(" ".join(reasons), proved=proved, rules=refusal.rules)


def _fewest_hops(subproblems: Sequence[Subproblem], used: Ints, solve: Solve) -> int | None:
    """The least `max_hops` under which a plan is found, by bisection up to that which the `used` sites need."""
    first, *hubs = subproblems
    rule = first.relay_sites.rule
    if not rule.counts_hops:
        return None

    def allowing(hops: int) -> Subproblem:
        return replace(first, level=replace(first.level, backhaul=replace(rule, max_hops=hops)))

    depths = allowing(NO_PATH - 1).relay_sites.graph.depths()
    most = depths[used].max() if depths[used].max() < NO_PATH else depths[depths < NO_PATH].max(initial=0)
    tried = range(rule.max_hops + 1, most + 1)
    at = bisect_left(tried, True, key=lambda hops: solve([allowing(hops), *hubs]) is not None)
    return tried[at] if at < len(tried) else None


def backhaul_refusal(reason: str, *, proved: bool, rules: frozenset[str] = frozenset()) -> InfeasibleError:
    verdict = "No plan meets [backhaul]." if proved else "No plan was found that meets [backhaul]."
    return InfeasibleError(f"{verdict} {reason}", rules=rules | {BACKHAUL}, proved=proved)


def stranded(subproblem: Subproblem, lost: Ints, linked: Ints) -> str:
    """Sentences on the first few `lost` sites. The `linked` ones have a path."""
    rule = subproblem.relay_sites.rule
    places = subproblem.given.places
    # Of a site's sizes the last is taken, as that is mostly the tallest.
    lost = np.sort(lost[::-1][np.unique(places.ids[lost[::-1]], return_index=True)[1]])
    goal = "the other sites" if rule.fibre is None else "the fibre"
    within = f" within backhaul.max_hops = {rule.max_hops}" if rule.counts_hops else ""
    named = lost[:NAMED]
    said = []
    for site, limit in zip(named, least_limits(subproblem, named, linked), strict=True):
        cures = list(_cures(subproblem, site, linked, limit)) or ["add sites between, to relay"]
        said.append(f"{_named(subproblem, site)} has no path to {goal}{within}: {', or '.join(cures)}.")
    if len(lost) > NAMED:
        said.append(f"The same goes for {len(lost) - NAMED:,} more.")
    return " ".join(said)


def _named(subproblem: Subproblem, site: int) -> str:
    level = subproblem.level
    places = subproblem.given.places
    if level.sites_move and site >= level.existing:
        return f"A facility at ({places.x[site]:.7g}, {places.y[site]:.7g})"
    return places.describe(site)


def _cures(subproblem: Subproblem, site: int, linked: Ints, limit: float) -> Iterator[str]:
    hops = subproblem.hops
    rule = subproblem.relay_sites.rule
    places = subproblem.given.places
    assert hops is not None
    if rule.counts_hops:
        depths = hops.graph(places, replace(rule, max_hops=NO_PATH - 1)).depths()
        linked = linked[depths[linked] < rule.max_hops]
        if depths[site] < NO_PATH:
            yield f"set backhaul.max_hops = {depths[site]}"
    if rule.limit < limit < np.inf:
        yield f"allow hops of {offered(limit, up=True)} {hops.cost.unit}"
    end = hops.ends(places.take(slice(site, site + 1)))
    others = hops.ends(places.take(linked[places.ids[linked] != places.ids[site]]))
    targets = [each for each in (hops.fibre, others) if each]
    costs = [hops.both_ways(end, each)[0] for each in targets]
    for each, both in zip(targets, costs, strict=True):
        one_way = np.minimum(hops.cost.matrix(end, each)[0], hops.cost.matrix(each, end)[:, 0])
        if len(half := np.flatnonzero(np.isinf(both) & allowed_hops(one_way, rule.limit))):
            yield f"give its hop with {each.describe(half[0])} a cost in both directions, as it has in one"
            break
    blocked = [each.take(np.isinf(own)) for each, own in zip(targets, costs, strict=True)]
    heights = [_least_height(subproblem, end, each) for each in blocked if each]
    height, toward = min(heights, default=(np.inf, ""))
    if height <= TALLEST_MAST_M:
        yield f"give it a mast of {np.ceil(height):,.0f} m, which would clear the hop to {toward}"


def _least_height(subproblem: Subproblem, end: Places, targets: Places) -> tuple[float, str]:
    assert subproblem.hops is not None
    ends = end.take(np.zeros(len(targets), np.int64))
    heights = subproblem.hops.cost.heights_needed(ends, targets, subproblem.hops.limit)
    if heights is None:
        return np.inf, ""
    best = int(np.nan_to_num(heights, nan=np.inf, posinf=np.inf).argmin())
    anywhere = subproblem.level.sites_move and targets.level == 1
    return float(heights[best]), "a relay" if anywhere else targets.describe(best)
