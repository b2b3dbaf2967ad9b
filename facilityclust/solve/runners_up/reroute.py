"""Swaps valued by assigning all rows afresh, which finds the chains of moves that loads and hubs call for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.facilities import Facilities
from facilityclust.network.solution import Levels
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.budget import Budget
from facilityclust.runtime.parallel import threads
from facilityclust.scoring.evaluator import Network, evaluate
from facilityclust.solve.runners_up.swaps import Doubt, Fault
from facilityclust.solvers.multilevel.routing import Hierarchy


class RerouteParams(NamedTuple):
    work: float = 1e8
    """For all the swaps of a level: a small part of a search."""
    most_tries: int = 12
    """For each facility. The best few swaps are nearly always among so many."""
    effort: float = 1e-3
    """Of each assignment."""
    split_rows: int = 30
    """With more rows to a facility, a split assignment costs nearly the same as a whole one, and is far quicker."""
    aggregated_rows: int = 100
    least_aggregated: int = 1000
    """With twice so many rows to a facility, or in all, they are aggregated to that many."""
    aggregation_error: float = 0.02
    """As a share of one facility's part of the value. A smaller gain on aggregated rows is not believed."""
    work_per_level: float = 3e5
    work_per_whole_level: float = 1.5e6
    work_per_pair: float = 20
    work_per_row: tuple[float, float, float] = (100, 1e3, 5e3)
    """What an assignment takes: with no loads, split, and whole."""


REROUTE = RerouteParams()


class Rerouter:
    """`tries` is the number of swaps that each facility of the level `index` can afford."""

    def __init__(self, subproblems: Sequence[Subproblem], levels: Levels, index: int) -> None:
        self.levels = levels
        self.index = index
        first = subproblems[0]
        k = len(levels[0].facilities)
        rows = len(first.points)
        self.split = first.level.loaded and first.level.objective != "worst" and rows > REROUTE.split_rows * k
        most = max(REROUTE.aggregated_rows * k, REROUTE.least_aggregated) * max(len(first.periods), 1)
        self.aggregated = self.split and rows > 2 * most and first.points.located
        work = _work(first, most if self.aggregated else rows, k, self.split)
        work += sum(
            _work(each.subproblem, len(each.subproblem.points), len(each.facilities), False) for each in levels[1:]
        )
        self.tries = min(int(REROUTE.work / work / len(levels[index].facilities)), REROUTE.most_tries)
        if any(each.level.below or not each.level.refine or each.cost.model.rugged for each in subproblems):
            self.tries = 0
        if not self.tries:
            return
        points = summarise(first.points, most, real=True).points if self.aggregated else first.points
        first = replace(first, points=points, level=replace(first.level, split=first.level.split or self.split))
        self.hierarchy = Hierarchy([first, *subproblems[1:]])
        # What a split or aggregation gets wrong is much the same before and after a swap, so it cancels.
        self.before = self._routed([each.facilities for each in levels]) if self.split else evaluate(levels)

    def improved(self, facility: int, swaps: np.ndarray) -> np.ndarray:
        """The swaps, in which the first few take the outcome of a fresh assignment if that is better; best first."""
        facilities = [each.facilities for each in self.levels]
        swaps = swaps.copy()
        before = self.before
        given = self.levels[self.index].subproblem.given
        opened = facilities[self.index].site.copy()
        margin = REROUTE.aggregation_error * before.value / len(opened) if self.aggregated else 0.0
        sign = -1 if self.hierarchy.objective == "coverage" else 1
        for swap in swaps[: self.tries]:
            opened[facility] = swap["site"]
            facilities[self.index] = given.take(opened)
            after = self._routed(facilities)
            if not after.feasible or after.score.unserved_rows > before.score.unserved_rows:
                continue
            if after.score.unserved_weight > before.score.unserved_weight:
                continue
            extra = sign * (after.value - before.value)
            money = after.score.total - before.score.total
            if swap["fault"] or (extra + margin, money) < (swap["extra"], swap["money"]):
                doubt = Doubt.SAMPLE if self.aggregated else Doubt(0)
                if swap["fault"] & (Fault.LOAD | Fault.LIMIT).value and self._tight(facilities[0]):
                    doubt |= Doubt.WHOLE
                swap["doubt"] = doubt.value
                swap["fault"] = swap["lost_weight"] = swap["lost_rows"] = 0
                swap["extra"] = extra
                swap["money"] = money
        return np.sort(swaps)

    def _routed(self, facilities: Sequence[Facilities]) -> Network:
        with threads(1):
            return self.hierarchy.routed(facilities, Budget(0, effort=REROUTE.effort))

    def _tight(self, facilities: Facilities) -> bool:
        """Whether rows that fit in shares might not fit whole, for lack of room for the largest, one to a facility."""
        first = self.levels[0]
        level = first.subproblem.level
        if not self.split or level.split:
            return False
        spare = level.capacities(facilities.site).sum() - first.loads.sum(axis=1).max()
        return bool(spare < np.sort(first.subproblem.points.loads)[-len(facilities) :].sum())


def _work(subproblem: Subproblem, rows: int, k: int, split: bool) -> float:
    """Roughly what one level's assignment takes."""
    unloaded, in_shares, whole = REROUTE.work_per_row
    pairs = REROUTE.work_per_pair * rows * k
    periods = max(len(subproblem.periods), 1)
    if not subproblem.level.loaded:
        return REROUTE.work_per_level + rows * unloaded + pairs
    if split:
        return periods * REROUTE.work_per_level + rows * in_shares + pairs
    return periods * REROUTE.work_per_whole_level + rows * whole + pairs
