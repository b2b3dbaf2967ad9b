"""Descent by swapping one open site for one closed site.

Each row remembers its two cheapest open sites, so one pass over a closed site's list prices every swap
that would open it (Whitaker 1983). After a move, only sites that share a changed row are priced again.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.arrays import Bools, Floats, Ints, signed
from facilityclust.compiled import kernel
from facilityclust.search.pairs import Lists


class State(NamedTuple):
    """Site number m, one past the last, stands for none: a row with no listed site open pays `beyond`."""

    by_site: Lists
    by_row: Lists
    beyond: Floats
    is_open: Bools
    serves: Ints
    """Shape (n, 2): each row's cheapest and second cheapest open site."""
    pays: Floats
    """Shape (n, 2): what they cost."""
    loss: Floats
    """What closing each site would add."""
    spared: Floats
    touched: Ints
    waiting: Bools


def descend(by_site: Lists, beyond: Floats, opened: Ints, most_moves: int = 1 << 62) -> Ints:
    """The open sites after swapping until no swap helps."""
    m, n = by_site.size, len(beyond)
    state = State(
        by_site, by_site.transposed(n), beyond, np.zeros(m + 1, bool), np.full((n, 2), m),
        np.column_stack([beyond, beyond]), np.zeros(m + 1), np.zeros(m + 1), np.empty(m + 1, np.int64),
        np.ones(m + 1, bool),
    )  # fmt: skip
    _descend(state, opened := opened.copy(), most_moves)
    return opened


@kernel
def _descend(state: State, opened: Ints, most_moves: int) -> None:
    for site in opened:
        state.is_open[site] = True
    total = 0.0
    for i in range(len(state.beyond)):
        _serve(state, i)
        total += state.pays[i, 0]
    moves, before = 0, -1
    while moves > before:
        before, weakest = moves, _weakest(state, opened)
        for site in range(len(state.is_open) - 1):
            if state.is_open[site] or not state.waiting[site] or moves == most_moves:
                continue
            state.waiting[site] = False
            saving, leaving = _price(state, site, weakest)
            if saving > 1e-11 * total:
                state.is_open[site], state.is_open[leaving] = True, False
                for slot in range(len(opened)):
                    opened[slot] = site if opened[slot] == leaving else opened[slot]
                _swap(state, site, leaving)
                weakest = _weakest(state, opened)
                moves += 1


@kernel
def _weakest(state: State, opened: Ints) -> int:
    weakest = opened[0]
    for site in opened:
        if state.loss[site] < state.loss[weakest]:
            weakest = site
    return weakest


@kernel
def _serve(state: State, i: int) -> None:
    """Find row i's two cheapest open sites afresh."""
    start, index, cost = state.by_row
    state.loss[state.serves[i, 0]] -= state.pays[i, 1] - state.pays[i, 0]
    first = second = len(state.is_open) - 1
    least = then = state.beyond[i]
    for at in range(start[i], start[i + 1]):
        if state.is_open[index[at]] and cost[at] < then:
            if cost[at] < least:
                first, second, least, then = signed(index[at]), first, cost[at], least
            else:
                second, then = signed(index[at]), cost[at]
    state.serves[i, 0], state.serves[i, 1], state.pays[i, 0], state.pays[i, 1] = first, second, least, then
    state.loss[first] += then - least


@kernel
def _price(state: State, site: int, weakest: int) -> tuple[float, int]:
    """The most that opening a site saves, and which site to close for that."""
    start, index, cost = state.by_site
    pays, spared, touched = state.pays, state.spared, state.touched
    gain, count = 0.0, 0
    for at in range(start[site], start[site + 1]):
        i = index[at]
        gain += max(pays[i, 0] - cost[at], 0.0)
        relief = pays[i, 1] - max(cost[at], pays[i, 0])
        if relief > 0:
            own = state.serves[i, 0]
            touched[count] = own
            count += spared[own] == 0
            spared[own] += relief
    leaving, loss = weakest, state.loss[weakest]
    for own in touched[:count]:
        if state.loss[own] - spared[own] < loss:
            leaving, loss = own, state.loss[own] - spared[own]
        spared[own] = 0.0
    return gain - loss, leaving


@kernel
def _swap(state: State, entering: int, leaving: int) -> None:
    start, index, cost = state.by_site
    for site in (entering, leaving):
        for at in range(start[site], start[site + 1]):
            i = signed(index[at])
            if cost[at] <= state.pays[i, 1]:
                _serve(state, i)
                for near in range(state.by_row.start[i], state.by_row.start[i + 1]):
                    state.waiting[state.by_row.other[near]] = True
