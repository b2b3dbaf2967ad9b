"""A reduction: sites that have no path even with every other site built are dropped."""

from dataclasses import replace

import numpy as np

from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, sums_by
from facilityclust.solve.backhaul.stranded import backhaul_refusal, stranded


def linkable(subproblem: Subproblem) -> Subproblem:
    """Raises InfeasibleError if too few are left for k, or for the facilities that must stay."""
    level = subproblem.level
    if not subproblem.chooses_relays:
        return subproblem
    has_path = _has_path(subproblem)
    if has_path.all():
        return subproblem
    proved = not level.stands_anywhere
    kept = np.flatnonzero(has_path)
    closing = np.flatnonzero(~has_path[: level.existing])
    if len(closing) > level.max_closures:
        raise backhaul_refusal(f"These sites must be open. {stranded(subproblem, closing, kept)}", proved=proved)
    if (left := len(set(subproblem.given.places.ids[kept]))) < level.k_min:
        counted = f"Only {left:,} of the sites can be linked, and facilities.k needs {level.k_min:,}."
        opening = counted if left else "No site can be linked."
        raise backhaul_refusal(f"{opening} {stranded(subproblem, np.flatnonzero(~has_path), kept)}", proved=proved)
    reduced = replace(
        level.on_sites(kept), existing=level.existing - len(closing), max_closures=level.max_closures - len(closing)
    )
    return replace(subproblem, level=reduced, origin=subproblem.scenario_sites(kept))


def _has_path(subproblem: Subproblem) -> Bools:
    """A mesh may lie in any part of the graph that has enough sites, and enough of those that must stay."""
    level = subproblem.level
    sites = subproblem.relay_sites
    if sites.rule.fibre is not None:
        return sites.graph.depths() <= sites.rule.max_hops
    part = sites.graph.parts()
    sizes = np.bincount(part)
    existing = np.bincount(part[: level.existing], minlength=len(sizes))
    suits = (sizes >= level.k_min) & (existing >= level.kept)
    if not suits.any():
        points = subproblem.points
        cheapest = subproblem.cost.nearest(subproblem.given.places, points).site[0]
        served = sums_by(part[cheapest], points.weight * (cheapest >= 0), len(sizes))
        suits[np.lexsort((served, sizes, existing))[-1]] = True
    return suits[part]
