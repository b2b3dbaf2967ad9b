"""The existing facilities that a plan closes, at once or later in its horizon."""

from typing import NamedTuple

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Bools, Ints


class Closures(NamedTuple):
    """Those of one level."""

    level: int
    """Its index, 0 for the lowest."""
    places: Places
    periods: list[str] | None
    """Under a horizon: the first in which each is closed."""
    relays: Bools
    """Those that serve no more, but go on as relays."""


def closed_sites(solution: Solution, index: int) -> Ints:
    """Which of a level's existing facilities the plan closes at once, so that they are not among its facilities."""
    return np.setdiff1d(np.arange(solution.problem.levels[index].existing), solution.tiers[index].site)


def _relaying(solution: Solution, index: int, site: Ints) -> Bools:
    return np.isin(site, solution.backhaul.relays.site if solution.backhaul and not index else [])


def closures(solution: Solution) -> list[Closures]:
    """Of each level that has any, the earliest first."""
    found = []
    for index, (level, tier) in enumerate(zip(solution.problem.levels, solution.tiers, strict=True)):
        site = closed_sites(solution, index)
        periods = None
        if tier.open_in is not None:
            later = ~tier.open_in[:, -1]
            period = np.append(np.zeros(len(site), np.int64), tier.open_in[later].argmin(axis=1))
            order = np.argsort(period, kind="stable")
            site = np.append(site, tier.site[later])[order]
            periods = [solution.problem.demand.periods[each] for each in period[order]]
        if level.sites is not None and len(site):
            found.append(Closures(index, level.sites.take(site), periods, _relaying(solution, index, site)))
    return found
