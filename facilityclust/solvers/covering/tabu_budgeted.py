"""The tabu search's move for budgeted maximal cover, where the open sites' prices may add up to a ceiling.

The last site covers nothing and is free. A slot that holds it is empty, so adding and dropping are swaps too.
"""

import numpy as np

from facilityclust.runtime.arrays import signed
from facilityclust.runtime.compiled import tight_kernel
from facilityclust.solvers.covering.tabu_state import (
    TabuProblem,
    TabuState,
    below,
    scan_work,
    stride_over,
    swap,
    tally_regained,
)

ANY_ROW_EVERY = 8
"""One move in so many is for any row, covered or not, so that a dear site can give way to a cheap one."""


@tight_kernel
def budgeted_move(problem: TabuProblem, state: TabuState, row: int, step: int) -> tuple[float, float]:
    """Open the best site that covers the row, and close others until the prices fit, or no more may close.

    Returns the change in the penalties paid, and the work.
    """
    k = len(state.slots)
    before = state.loss[k]
    if below(ANY_ROW_EVERY) == 0:
        other = below(len(problem.weight))
        row = other if problem.weight[other] > 0 else row
    site, slot, work = _best_entry(problem, state, row, step)
    if site < 0:
        return np.inf, work
    work += swap(problem, state, site, slot, step)
    empty = len(problem.price) - 1
    while _room(problem, state) < 0:
        dropped = _thinnest_slot(problem, state, slot)
        if dropped < 0:
            break
        work += swap(problem, state, empty, dropped, step)
        state.open_until[dropped] = 0
    return state.loss[k] - before, work


@tight_kernel
def _best_entry(problem: TabuProblem, state: TabuState, row: int, step: int) -> tuple[int, int, float]:
    """The site to open (or -1), the slot that it takes, and the work.

    Money is valued at the thinnest slot's loss for its price. A swap that passes the ceiling is charged for what must
    then close as well.
    """
    slots = state.slots
    price = problem.price
    k = len(slots)
    room = _room(problem, state)
    thinnest = _thinnest_slot(problem, state, signed(-1))
    least_loss = np.inf if thinnest < 0 else state.loss[thinnest]
    rate = 0.0 if thinnest < 0 else least_loss / price[slots[thinnest]]
    sites = problem.by_row.other[problem.by_row.start[row] : problem.by_row.start[row + 1]]
    stride = stride_over(sites)
    lowest = np.inf
    entering = leaving = -1
    work = 0.0
    for at in range(below(stride), len(sites), stride):
        site = signed(sites[at])
        if state.closed_until[site] >= step or price[site] > problem.ceiling or state.slot_of[site] >= 0:
            continue
        rows = problem.by_site.other[problem.by_site.start[site] : problem.by_site.start[site + 1]]
        gain = tally_regained(rows, state.owner, state.penalty, state.regained)
        any_slot = state.closures[0] > 0 or problem.existing[site]
        for slot in range(k):
            extra = price[site] - price[slots[slot]]
            change = state.loss[slot] - state.regained[slot] - gain + problem.thrift * rate * extra
            state.regained[slot] = 0
            if extra > room:
                change += max(least_loss, rate * (extra - room))
            if change < lowest and state.open_until[slot] < step and (any_slot or not problem.existing[slots[slot]]):
                lowest = change
                entering = site
                leaving = slot
        work += scan_work(len(rows), k)
    return entering, leaving, work


@tight_kernel
def _room(problem: TabuProblem, state: TabuState) -> float:
    """What may still be spent."""
    room = problem.ceiling
    for site in state.slots:
        room -= problem.price[site]
    return room


@tight_kernel
def _thinnest_slot(problem: TabuProblem, state: TabuState, spared: int) -> int:
    """The slot, other than `spared`, whose closing loses least for the price that it saves; -1 if none may close."""
    thinnest = -1
    least = np.inf
    for slot in range(len(state.slots)):
        site = state.slots[slot]
        if slot == spared or not problem.price[site] or (problem.existing[site] and state.closures[0] <= 0):
            continue
        if state.loss[slot] / problem.price[site] < least:
            least = state.loss[slot] / problem.price[site]
            thinnest = slot
    return thinnest
