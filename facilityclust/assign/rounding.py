"""From an allocation with split rows to one with a single source for each: iterated rounding."""

from typing import NamedTuple

import numpy as np

from facilityclust.assign.allocation import Allocation, split_allocation
from facilityclust.assign.loads import Loads
from facilityclust.network.sparse_costs import SparseCosts
from facilityclust.runtime.arrays import Floats, Ints, sums_by

NOISE = 1e-9
"""The share by which two costs, or a row's share and 1, may differ through rounding alone."""


class RoundingParams(NamedTuple):
    rounds: int = 25
    """The most transportation problems solved. Each fixes about as many rows as there are facilities."""
    split_lines: tuple[int, float] = (20, 1.07)
    """With more lines than the first plus the second × the rows, the split allocation says little of how rows pack."""
    margin_step: tuple[float, float] = (0.5, 4)
    """In median loads: a margin grows by the first, plus the violation up to the second. Wide margins waste room."""
    row_work: int = 30
    """What a round costs for each row, beside the transportation problem."""


ROUNDING = RoundingParams()


def rounded(loads: Loads, split: Allocation) -> Allocation:
    """Each row whole, where most of it is. What then does not fit shows in `violation`."""
    line = split.largest_shares()
    found = Allocation.single_source(loads, split.facility[line], split.cost[line], split.capacity_dual)
    return found._replace(work=split.work)


def rounded_to_fit(options: SparseCosts, loads: Loads, split: Allocation) -> Allocation:
    """Round a split allocation so that it still fits, if that is easy.

    The split rows are fixed at one of their facilities, the largest first. The other rows are then allocated again,
    with a margin left at each facility that was overloaded, as far as there is capacity to spare.
    """
    best = rounded(loads, split)
    few_lines, lines_per_row = ROUNDING.split_lines
    n = len(loads.load)
    if len(split.row) == n or len(split.row) > few_lines + lines_per_row * n:
        return best
    rounding = _Rounding(options, loads, split, best)
    for _ in range(ROUNDING.rounds):
        misfit = rounding.fix_split_rows()
        violation = float(abs(misfit).sum())
        found = best._replace(facility=rounding.facility.copy(), cost=rounding.cost.copy(), violation=violation)
        best = min(best, found, key=lambda each: (each.violation, each.total))
        if not violation or not len(rounding.free) or not len(rounding.split_rows):
            break
        rounding.allocate_free_rows(misfit)
    return best._replace(work=rounding.work)


class _Rounding:
    def __init__(self, options: SparseCosts, loads: Loads, split: Allocation, start: Allocation) -> None:
        self.options = options
        self.loads = loads
        self.k = len(loads.room)
        self.facility = start.facility.copy()
        self.cost = start.cost.copy()
        self.capacity_dual = split.capacity_dual
        self.work = split.work
        self.free = np.flatnonzero(np.diff(options.start) > 1)
        self.split_rows = np.unique(split.row[split.share < 1 - NOISE])
        self.margin = np.zeros(self.k)
        """Capacity held back at each facility or, if negative, load added to its least."""
        total = loads.load.sum()
        spare = min(np.minimum(loads.room, total).sum() - total, total - self.k * loads.floor)
        self.widest_margin = max(spare / self.k, 0)

    def fix_split_rows(self) -> Floats:
        """Each goes where it fits best, among its options of least reduced cost. Returns `Loads.misfit`."""
        load = self.loads.load
        rows = self.split_rows
        capacity = np.append(self.loads.room, np.inf)
        capacity_dual = np.append(self.capacity_dual, 0)
        carried = self._carried_without(rows)
        for row in rows[np.argsort(-load[rows], kind="stable")]:
            pairs = slice(self.options.start[row], self.options.start[row + 1])
            own = self.options.other[pairs]
            overload = np.maximum(carried[own] + load[row] - capacity[own], 0)
            priced = self.options.cost[pairs] + load[row] * capacity_dual[own]
            dearer = priced > priced.min() + NOISE * abs(priced.min())
            chosen = np.lexsort((overload, dearer))[0]
            self.facility[row] = own[chosen]
            self.cost[row] = self.options.cost[pairs][chosen]
            carried[own[chosen]] += load[row]
        self.free = np.setdiff1d(self.free, rows[self.facility[rows] < self.k], assume_unique=True)
        return self.loads.misfit(carried[: self.k])

    def allocate_free_rows(self, misfit: Floats) -> None:
        loads = self.loads
        free = self.free
        least_step, most_step = np.multiply(ROUNDING.margin_step, np.median(loads.load[free]))
        step = np.sign(misfit) * (np.minimum(abs(misfit), most_step) + least_step)
        self.margin = np.clip(self.margin + step, -self.widest_margin, self.widest_margin)
        fixed = self._carried_without(free)[: self.k]
        capacity = np.maximum(loads.room - fixed - np.maximum(self.margin, 0), 0)
        min_loads = np.clip(loads.floor - fixed - np.minimum(self.margin, 0), 0, capacity)
        rest = Loads(loads.load[free], capacity)
        split = split_allocation(self.options.among(free), rest, self.capacity_dual, min_loads)
        line = split.largest_shares()
        self.facility[free] = split.facility[line]
        self.cost[free] = split.cost[line]
        self.capacity_dual = split.capacity_dual
        self.split_rows = free[split.share[line] < 1 - NOISE]
        self.work += split.work + ROUNDING.row_work * len(loads.load)

    def _carried_without(self, rows: Ints) -> Floats:
        load = self.loads.load
        return sums_by(self.facility, load, self.k + 1) - sums_by(self.facility[rows], load[rows], self.k + 1)
