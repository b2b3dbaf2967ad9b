"""Tabu search with row weighting, after Zhang, Lü and Su's vertex weighting-based tabu search for p-center.

Each step draws an uncovered row, and makes the best move that covers it, judged by the rows' penalties. When that move
gains nothing, the penalties of the uncovered rows rise, which drives the search out of local optima. With periods, only
those that keep the plan from being the best so far have their rows drawn and penalised.
"""

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints, signed
from facilityclust.runtime.compiled import kernel, tight_kernel
from facilityclust.solvers.covering.tabu_budgeted import budgeted_move
from facilityclust.solvers.covering.tabu_state import (
    TabuProblem,
    TabuState,
    below,
    charge,
    scan_work,
    started,
    stride_over,
    swap,
    tally_regained,
)

STEP_WORK = 100
"""What the budget is charged for a step, besides its scans."""


@kernel
def tabu_steps(
    problem: TabuProblem, slots: Ints, penalty: Floats, best: Ints, least: float, steps: float, budget: float, seed: int
) -> tuple[float, int, float]:
    """Move `slots` and `penalty` on, and put in `best` any plan that leaves no more than `least` uncovered.

    Returns the work done, the steps taken, and the weight that `best` leaves uncovered.
    """
    state, work = started(problem, slots, penalty, seed)
    by_period = np.empty(len(problem.target.scale))
    step = 0
    while True:
        count = state.position[-1]
        uncovered = _measure(problem, state, by_period)
        if uncovered <= least:
            least = uncovered
            for slot in range(len(slots)):
                best[slot] = slots[slot]
        if uncovered <= problem.enough or not count or step >= steps or (step > 0 and work >= budget):
            return work, step, least
        step += 1
        # Where every period meets the target, all of them are pressing.
        pressing = max(least, problem.target.spare) if uncovered > problem.target.spare else 0.0
        row = _drawn_row(problem, state, by_period, pressing)
        if problem.ceiling < np.inf:
            change, done = budgeted_move(problem, state, row, step)
        else:
            change, done = _swap_move(problem, state, row, step)
        work += done + STEP_WORK + 2 * len(slots) + 2 * count
        if change >= 0:
            for row in state.uncovered[: state.position[-1]]:
                if by_period[problem.target.period[row]] >= pressing:
                    penalty[row] += problem.growth[row]
                    charge(state, row, problem.growth[row])


@tight_kernel
def _measure(problem: TabuProblem, state: TabuState, by_period: Floats) -> float:
    """`Target.measure` of the plan. It leaves each period's scaled uncovered weight in `by_period`."""
    target = problem.target
    for period in range(len(by_period)):
        by_period[period] = problem.uncoverable[period]
    for row in state.uncovered[: state.position[-1]]:
        by_period[target.period[row]] += problem.weight[row]
    total = worst = 0.0
    for period in range(len(by_period)):
        total += by_period[period]
        by_period[period] *= target.scale[period]
        worst = max(worst, by_period[period])
    return worst if worst > target.spare else total


@tight_kernel
def _drawn_row(problem: TabuProblem, state: TabuState, by_period: Floats, pressing: float) -> int:
    """An uncovered row, from a period whose figure is at least `pressing` if there is such a row."""
    count = state.position[-1]
    row = -1
    for _ in range(count):
        row = state.uncovered[below(count)]
        if by_period[problem.target.period[row]] >= pressing:
            break
    return row


@tight_kernel
def _swap_move(problem: TabuProblem, state: TabuState, row: int, step: int) -> tuple[float, float]:
    """Make the best swap that covers the row. Returns the change in the penalties paid, and the work."""
    slots = state.slots
    regained = state.regained
    k = len(slots)
    idlest, idlest_new = _idlest_slots(problem, state, step)
    sites = problem.by_row.other[problem.by_row.start[row] : problem.by_row.start[row + 1]]
    stride = 1 if step == 1 else stride_over(sites)
    lowest = np.inf
    entering = leaving = -1
    ties = 0
    work = 0.0
    for at in range(below(stride), len(sites), stride):
        site = signed(sites[at])
        if state.closed_until[site] >= step or state.slot_of[site] >= 0:
            continue
        rows = problem.by_site.other[problem.by_site.start[site] : problem.by_site.start[site + 1]]
        gain = tally_regained(rows, state.owner, state.penalty, regained)
        any_slot = state.closures[0] > 0 or problem.existing[site]
        slot = idlest if any_slot else idlest_new
        least_loss = np.inf if slot < 0 else state.loss[slot]
        # Only a slot that shares a row with the site can beat the idlest, so the shorter of the two lists will do.
        scanned = k if len(state.owner) > 1 else min(k, len(rows))
        for each in range(scanned):
            other = each if scanned == k else signed(state.owner[0, rows[each]])
            net_loss = state.loss[other] - regained[other]
            regained[other] = 0
            if other >= k or net_loss >= least_loss or state.open_until[other] >= step:
                continue
            if any_slot or not problem.existing[slots[other]]:
                slot = other
                least_loss = net_loss
        work += scan_work(len(rows) * len(state.owner), scanned)
        change = least_loss - gain
        if slot >= 0 and change <= lowest:
            ties = ties + 1 if change == lowest else 1
            if ties == 1 or below(ties) == 0:
                lowest = change
                entering = site
                leaving = slot
    if entering >= 0:
        work += swap(problem, state, entering, leaving, step)
    return lowest, work


@tight_kernel
def _idlest_slots(problem: TabuProblem, state: TabuState, step: int) -> tuple[int, int]:
    """Of the slots that are not tabu: the one with the least loss, and that among the new facilities."""
    idlest = idlest_new = -1
    least = least_new = np.inf
    for slot in range(len(state.slots)):
        loss = state.loss[slot]
        if loss >= least_new or state.open_until[slot] >= step:
            continue
        if loss < least:
            idlest = slot
            least = loss
        if not problem.existing[state.slots[slot]]:
            idlest_new = slot
            least_new = loss
    return idlest, idlest_new
