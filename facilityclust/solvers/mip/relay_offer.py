"""Which sites a step may use as relays."""

import numpy as np

from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.solvers.mip.discrete import CandidateLevel
from facilityclust.solvers.mip.params import NEIGHBOURHOOD


def hop_count(level: CandidateLevel) -> int:
    """The hops that the whole program has, with each direction counted."""
    return 0 if level.every_relay is None else len(level.subproblem.relay_sites.graph.other)


def has_many_hops(subproblem: Subproblem) -> bool:
    """Whether they are too many for one program."""
    return len(subproblem.relay_sites.graph.other) > 2 * NEIGHBOURHOOD.relay_hops


def relay_offer(
    level: CandidateLevel, incumbent: LevelSolution, offered: Ints, forced: Ints, rng: np.random.Generator
) -> Ints | None:
    """The incumbent's relays, the candidates that may open or close, and cheap paths from those."""
    if level.every_relay is None or not has_many_hops(level.subproblem):
        return level.every_relay
    relay_sites = level.subproblem.relay_sites
    free = level.every_size.among(np.setdiff1d(offered, forced)).site
    built = np.append(incumbent.facilities.site, incumbent.relays.site)
    lost = built[incumbent.hop_graph.depths() > relay_sites.rule.max_hops]
    starts = np.union1d(free, lost)
    sites = [incumbent.relays.site, starts]
    staying = np.setdiff1d(incumbent.facilities.site, free)
    staying = staying if len(staying) else incumbent.facilities.site[:1]
    for draw in range(NEIGHBOURHOOD.relay_draws):
        paths = relay_sites.paths_from(staying, incumbent.relays.site[: 0 if draw else None], rng if draw else None)
        sites += [np.array(paths.of(site), np.int64) for site in starts]
    return np.unique(np.concatenate(sites))
