"""For each facility on a given site, the best sites to take its place, and what each would cost more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from facilityclust.model.solution import RunnersUp, Solution
from facilityclust.network.solution import Levels, LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.progress import doing
from facilityclust.solve.runners_up.allowed import broken_promises, keeps_site_rules
from facilityclust.solve.runners_up.relinked import relinked
from facilityclust.solve.runners_up.reroute import Rerouter
from facilityclust.solve.runners_up.shortlist import shortlisted
from facilityclust.solve.runners_up.swaps import Doubt, Fault, Swaps
from facilityclust.solve.tier import levels_of
from facilityclust.solvers.chain.swaps import chain_swaps
from facilityclust.solvers.multilevel.routing import Hierarchy

RANKS = 3
SCREENED = 24
"""Under rules on sites, so many of a facility's best swaps are looked through for those that keep them."""
PAIRS = 1e7
PLUGIN_PAIRS = 2e6
RUGGED_PAIRS = 1e5
"""The costs that one step may ask for: of a formula of distance, of any other model, and of a rugged one."""
SORTING = 4
RANKING = 20
"""In pairs: what it takes to sort a row that competes for room, and to rank the swap of a facility."""

FAULTS = {
    Fault.NO_HUB: "it reaches no hub",
    Fault.UNSERVED: "it leaves rows unserved",
    Fault.LIMIT: "it breaks the limit",
    Fault.LOAD: "the load does not fit",
}
ESTIMATED = "estimated with rows split"
DOUBTS = {Doubt.WHOLE: "the load may fit only if rows are split", Doubt.SAMPLE: "estimated on a sample of the rows"}


def runners_up(solution: Solution, rows: Ints | None, subproblems: Sequence[Subproblem]) -> list[RunnersUp]:
    """Those of each level that has given sites to spare, and counts toward the value."""
    if all(subproblem.level.stands_anywhere for subproblem in subproblems):
        return []
    found = runners_up_of(subproblems, levels_of(solution, rows, subproblems))
    return [replace(each, site=subproblems[each.index].scenario_sites(each.site)) for each in found]


def runners_up_of(subproblems: Sequence[Subproblem], levels: Levels) -> list[RunnersUp]:
    doing("Ranking the runner-up sites")
    if subproblems[0].level.in_chain:
        return list(_of_chain(subproblems, levels))
    counted = levels if subproblems[0].level.objective == "total" else levels[:1]
    return [
        _of_level(subproblems, levels, level.index)
        for level in counted
        if not level.subproblem.level.stands_anywhere and len(level.subproblem.given) > len(level.facilities)
    ]


def _of_chain(subproblems: Sequence[Subproblem], levels: Levels) -> Iterator[RunnersUp]:
    """Only for its total, which is all that its dual value estimates."""
    if subproblems[0].level.objective != "total":
        return
    for index, swaps in groupby(sorted(chain_swaps(subproblems, levels)), lambda swap: swap.level):
        best = [swap for _, own in groupby(swaps, lambda swap: swap.facility) for swap in islice(own, RANKS)]
        _, facility, extra, site = map(np.array, zip(*best, strict=True))
        places = subproblems[index].given.places.take(site)
        yield RunnersUp(index, facility, site, places, extra, [ESTIMATED] * len(best), exact=False)


def _of_level(subproblems: Sequence[Subproblem], levels: Levels, index: int) -> RunnersUp:
    own = levels[index]
    subproblem = own.subproblem
    level = subproblem.level
    k = len(own.facilities)
    pairs = _affordable_pairs(subproblem)
    hubs = [each.facilities.places for each in levels]
    swaps = Swaps(levels[index:], Hierarchy(subproblems).onward(index, hubs), pairs)
    sites = np.delete(subproblem.given.site, own.facilities.site)
    every = np.arange(k)
    plain = swaps.free and not index and not any(each.level.loaded for each in subproblems)
    rerouter = None if plain else Rerouter(subproblems, levels, index)
    tries = rerouter.tries if rerouter else 0
    for_each_site = len(own.assignment.row) * (SORTING if level.loaded else 1) + RANKING * k
    exhaustive = len(sites) * for_each_site <= pairs
    if exhaustive:
        best = list(np.sort(swaps.of_all(sites, every).T))
    else:
        best = shortlisted(swaps, sites, every, max(SCREENED if level.counts_sites else RANKS, tries), pairs)
    if level.counts_sites:
        best = _allowed(own, [each[:SCREENED] for each in best])
    if rerouter and tries:
        best = [rerouter.improved(facility, _promising(each)) for facility, each in enumerate(best)]

    best = _allowed(own, [each[:RANKS] for each in best])
    facility = every.repeat([len(each) for each in best])
    found = np.concatenate(best, dtype=best[0].dtype)
    hosting = [each.facilities.site for each in levels[index + 1 : index + 2] if each.subproblem.level.below]
    notes = list(map(_note, found["fault"].tolist(), found["doubt"].tolist(), np.isin(facility, hosting).tolist()))
    site = found["site"].copy()
    extra = found["extra"].copy()
    if level.promises:
        broken = broken_promises(subproblems, levels, facility, site, pairs)
        notes = ["; ".join(filter(None, both)) for both in zip(notes, broken, strict=True)]
    if level.unpaid and level.objective == "total" and len(levels) == 1:
        extra = level.fixed_costs(site) - level.fixed_costs(own.facilities.site[facility])
    if subproblem.chooses_relays:
        changes = list(relinked(own, facility, site))
        notes = ["; ".join(filter(None, (note, change.note))) for note, change in zip(notes, changes, strict=True)]
        extra += (level.objective == "total") * np.array([change.money for change in changes])
        order = np.lexsort((extra, np.array([change.broken for change in changes]), found["fault"], facility))
        site = site[order]
        extra = extra[order]
        notes = [notes[at] for at in order]
    exact = plain and exhaustive and not any(each.level.needs_general_solver for each in subproblems)
    return RunnersUp(index, facility, site, subproblem.given.places.take(site), extra, notes, exact)


def _allowed(solution: LevelSolution, swaps: list[np.ndarray]) -> list[np.ndarray]:
    """Of each facility's swaps, those that keep the rules on sites."""
    lengths = [len(each) for each in swaps]
    site = np.concatenate([each["site"] for each in swaps])
    keeps = keeps_site_rules(solution, np.arange(len(swaps)).repeat(lengths), site)
    return [each[own] for each, own in zip(swaps, np.split(keeps, np.cumsum(lengths)[:-1]), strict=True)]


def _affordable_pairs(subproblem: Subproblem) -> float:
    if subproblem.cost.norm:
        return PAIRS
    return RUGGED_PAIRS if subproblem.cost.model.rugged else PLUGIN_PAIRS


def _promising(swaps: np.ndarray) -> np.ndarray:
    """By the better of two ranks: as they stand, and as if none broke a rule, which a fresh assignment may mend."""
    hopeful = np.lexsort((swaps["money"], swaps["extra"])).argsort()
    return swaps[np.argsort(np.minimum(np.arange(len(swaps)), hopeful), kind="stable")]


def _note(fault: int, doubt: int, hosts: bool) -> str:
    said = [text for flag, text in FAULTS.items() if fault & flag.value]
    if hosts:
        said.append("the hub at this facility stays there")
    return "; ".join(said + [text for flag, text in DOUBTS.items() if doubt & flag.value])
