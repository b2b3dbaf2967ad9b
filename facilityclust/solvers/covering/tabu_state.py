"""The state of the tabu search, and the steps that keep it true as sites open and close."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust.network.sparse_costs import SparseCosts
from facilityclust.runtime.arrays import Bools, Floats, Ints, signed
from facilityclust.runtime.compiled import kernel, tight_kernel
from facilityclust.solvers.covering.target import Target

MOST_SITES = 96
"""The most sites that a step weighs, to keep steps short where many cover a row. A first swap weighs all."""
CLOSED_TENURE = 2
"""A site that closes stays so for up to this many steps. The penalties do most to prevent cycles, so it is short."""
OPEN_TENURE = 3
"""Likewise for a site that opens, counting the step in which it does."""
ROW_SETUP_WORK = 20.0
SITE_WORK = 20
SCANNED_ROW_WORK = 1.5
SCANNED_SLOT_WORK = 3
FLIPPED_ROW_WORK = 8.0
"""These are what the budget is charged, in its unit of one pair visited."""


class TabuProblem(NamedTuple):
    by_site: SparseCosts
    by_row: SparseCosts
    existing: Bools
    keep: int
    weight: Floats
    """What a plan is judged by. It is zero for a row that no site covers."""
    times: Ints
    """How many open sites must cover each row."""
    growth: Floats
    """What an uncovered row's penalty rises by."""
    target: Target
    uncoverable: Floats
    """The weight in each period that no site covers."""
    enough: float
    """The search ends at a plan that leaves no more than this uncovered."""
    price: Floats
    ceiling: float = np.inf
    """On the sum of the open sites' prices. Without one, every move is a swap."""
    thrift: float = 0.0
    """From 0 to 1: how far money that a move saves under the ceiling counts in its favour."""


class TabuState(NamedTuple):
    """The open sites stand in k slots. The functions of this module keep the rest in step with those."""

    slots: Ints
    slot_of: Ints
    """For each site; -1 if it is closed."""
    penalty: Floats
    counts: Ints
    """How many open sites cover each row."""
    slot_sums: Ints
    """The sum of their slots."""
    owner: NDArray[np.uint32]
    """Shape (the highest `times`, rows): the slots that each row cannot spare, and k + 1 for the rest.

    An uncovered row has k first. Its slots follow with k + 2 added, since one more site would not free them.
    """
    loss: Floats
    """The sum of the rows' penalties by their `owner`, without what was added to it."""
    regained: Floats
    """Scratch space: the part of `loss` that one site would cover."""
    uncovered: Ints
    position: Ints
    """Where each row stands in `uncovered`. The last entry is how many rows that holds."""
    closed_until: Ints
    """For each site, the last step in which it may not open."""
    open_until: Ints
    """For each slot, the last step in which it may not close."""
    closures: Ints
    """One entry: how many existing facilities may still close."""


@kernel
def started(problem: TabuProblem, slots: Ints, penalty: Floats, seed: int) -> tuple[TabuState, float]:
    """The state with these sites open, and the work of making it."""
    np.random.seed(seed)  # noqa: NPY002
    n = len(penalty)
    k = len(slots)
    state = TabuState(
        slots=slots,
        slot_of=np.full(len(problem.existing), -1, np.int64),
        penalty=penalty,
        counts=np.zeros(n, np.int64),
        slot_sums=np.zeros(n, np.int64),
        owner=np.full((problem.times.max(), n), k + 1, np.uint32),
        loss=np.zeros(k + 2),
        regained=np.zeros(2 * (k + 2)),
        uncovered=np.zeros(n, np.int64),
        position=np.zeros(n + 1, np.int64),
        closed_until=np.zeros(len(problem.existing), np.int64),
        open_until=np.zeros(k, np.int64),
        closures=np.full(1, -problem.keep, np.int64),
    )
    for row in range(n):
        state.owner[0, row] = k
        if problem.weight[row] > 0:
            _list_uncovered(state, row)
    work = ROW_SETUP_WORK * n
    for slot in range(k):
        work += _flip(problem, state, slot, signed(1))
    return state, work


@tight_kernel
def tally_regained(rows: NDArray[np.uint32], owner: NDArray[np.uint32], penalty: Floats, regained: Floats) -> float:
    """Add each row's penalty to its owner's entry, which the caller must clear. Returns that of the uncovered rows."""
    for layer in range(len(owner)):
        for row in rows:
            regained[owner[layer, row]] += penalty[row]
    k = len(regained) // 2 - 2
    gain = regained[k]
    regained[k] = regained[k + 1] = 0
    return gain


@tight_kernel
def scan_work(rows: int, slots: int) -> float:
    return SCANNED_ROW_WORK * rows + SCANNED_SLOT_WORK * slots + SITE_WORK


@tight_kernel
def swap(problem: TabuProblem, state: TabuState, site: int, slot: int, step: int) -> float:
    """Put a site in a slot, and make the reverse tabu. Returns the work."""
    work = _flip(problem, state, slot, signed(-1))
    state.closed_until[state.slots[slot]] = step + 1 + below(CLOSED_TENURE)
    state.slots[slot] = site
    state.open_until[slot] = step + below(min(len(state.slots), OPEN_TENURE))
    return work + _flip(problem, state, slot, signed(1))


@tight_kernel
def _flip(problem: TabuProblem, state: TabuState, slot: int, change: int) -> float:
    """Count the site of a slot in (1) or out (-1). Returns the work."""
    site = state.slots[slot]
    state.slot_of[site] = slot if change > 0 else -1
    if problem.existing[site]:
        state.closures[0] += change
    rows = problem.by_site.other[problem.by_site.start[site] : problem.by_site.start[site + 1]]
    work = FLIPPED_ROW_WORK * len(rows)
    for row in rows:
        fewer = min(state.counts[row], state.counts[row] + change)
        state.counts[row] += change
        state.slot_sums[row] += change * slot
        if fewer > problem.times[row]:
            continue
        charge(state, signed(row), -state.penalty[row])
        work += _find_owners(problem, state, signed(row))
        charge(state, signed(row), state.penalty[row])
        if fewer + 1 == problem.times[row] and problem.weight[row] > 0:
            if change < 0:
                _list_uncovered(state, signed(row))
            else:
                _unlist_uncovered(state, signed(row))
    return work


@tight_kernel
def charge(state: TabuState, row: int, amount: float) -> None:
    """Add to the loss of each of the row's owners."""
    added = len(state.loss)
    for layer in range(len(state.owner)):
        owner = signed(state.owner[layer, row])
        state.loss[owner - added if owner >= added else owner] += amount


@tight_kernel
def _find_owners(problem: TabuProblem, state: TabuState, row: int) -> float:
    """Returns the work."""
    k = len(state.slots)
    count = state.counts[row]
    for layer in range(len(state.owner)):
        state.owner[layer, row] = k + 1
    layer = added = 0
    if count < problem.times[row]:
        state.owner[0, row] = k
        layer = 1
        added = k + 2
    if count == 1:
        state.owner[layer, row] = state.slot_sums[row] + added
    if not 1 < count <= problem.times[row]:
        return 0.0
    sites = problem.by_row.other[problem.by_row.start[row] : problem.by_row.start[row + 1]]
    for site in sites:
        if state.slot_of[site] >= 0:
            state.owner[layer, row] = state.slot_of[site] + added
            layer += 1
    return float(len(sites))


@tight_kernel
def _list_uncovered(state: TabuState, row: int) -> None:
    count = state.position[-1]
    state.uncovered[count] = row
    state.position[row] = count
    state.position[-1] = count + 1


@tight_kernel
def _unlist_uncovered(state: TabuState, row: int) -> None:
    state.position[-1] -= 1
    last = state.uncovered[state.position[-1]]
    state.uncovered[state.position[row]] = last
    state.position[last] = state.position[row]


@tight_kernel
def stride_over(sites: NDArray[np.uint32]) -> int:
    return 1 + (len(sites) - 1) // MOST_SITES


@tight_kernel
def below(count: int) -> int:
    """A random whole number from 0 up to `count`, which it excludes."""
    return int(np.random.random() * count)  # noqa: NPY002
