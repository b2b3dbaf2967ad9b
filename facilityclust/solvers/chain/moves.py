"""Random changes to a design: open, close, move, resize or retime a facility."""

import numpy as np

from facilityclust.runtime.arrays import Ints
from facilityclust.solvers.chain.design import DesignModel
from facilityclust.solvers.chain.instance import CLOSED
from facilityclust.solvers.chain.params import ANNEAL
from facilityclust.solvers.mip.discrete import CandidateLevel, DiscreteProblem

PROFILE_ROWS = 200
"""Without positions, two sites are near if they have alike costs to so many rows."""


class Moves:
    def __init__(self, problem: DiscreteProblem, model: DesignModel, rng: np.random.Generator) -> None:
        self.rng = rng
        self.staged = problem.subproblems[0].level.discount is not None
        self.first_size = model.first_size
        self.today = np.concatenate(
            [np.broadcast_to(each.data.stands_today, len(each.site)) for each in model.model.levels]
        )
        self.free = np.concatenate([each.plant < 0 for each in model.model.levels])
        """Plants are always open."""
        self.nearest: list[Ints] = []
        """For each node, the others of its level that are free, from the nearest."""
        for level, start in zip(problem.levels, model.start, strict=False):
            for node, order in enumerate(_by_nearness(level) + start, start):
                self.nearest.append(order[self.free[order] & (order != node)])
        self._kinds = [*[self._move] * ANNEAL.moves_in_a_draw, self._open, self._close]
        if len(model.node_of) > model.start[-1]:
            self._kinds.append(self._resize)
        if self.staged:
            self._kinds.append(self._retime)

    def change(self, design: Ints, loads: np.ndarray, near: int | None) -> int:
        """Change the design at some open node, which is `near` another if one is given; and return that node.

        A node that takes another's place is expected to get its `loads`.
        """
        is_open = (design != CLOSED).any(axis=0)
        nodes = np.flatnonzero(is_open & self.free) if near is None else self.nearest[near][is_open[self.nearest[near]]]
        if not len(nodes):
            nodes = np.flatnonzero(self.free)
        node = self._any(nodes) if near is None else self._early(nodes)
        closed = self.nearest[node][~is_open[self.nearest[node]]]
        other = self._early(closed) if len(closed) else node
        if other != node and loads[:, node].any():
            loads[:, other] = np.where(design[:, node] == CLOSED, loads[:, node].max(), loads[:, node])
        kind = self._kinds[int(self.rng.random() * len(self._kinds))] if is_open[node] else self._open
        kind(design, node, other if is_open[node] else node)
        return node

    def _any(self, among: Ints) -> int:
        return int(among[int(self.rng.random() * len(among))])

    def _early(self, ranked: Ints) -> int:
        if self.rng.random() < ANNEAL.far_chance:
            return self._any(ranked)
        return int(ranked[(self.rng.geometric(1 / ANNEAL.near_rank) - 1) % len(ranked)])

    def _size(self, node: int, like: int = CLOSED) -> int:
        """Mostly the one in the same place among its node's sizes."""
        first, end = self.first_size[node : node + 2]
        if like == CLOSED or self.rng.random() < ANNEAL.other_size_chance:
            return int(first + self.rng.random() * (end - first))
        return self._same_size(node, like)

    def _same_size(self, node: int, like: int) -> int:
        own = self.first_size[np.searchsorted(self.first_size, like, side="right") - 1]
        return int(min(self.first_size[node] + like - own, self.first_size[node + 1] - 1))

    def replaced(self, design: Ints, node: int, other: int) -> Ints:
        """With the other node in this one's place, size and time, as far as it can take them."""
        changed = design.copy()
        changed[:, node] = CLOSED
        opens = 0 if self.today[other] else int((design[:, node] != CLOSED).argmax())
        self._set(changed, other, self._same_size(other, int(design[:, node].max())), opens)
        return changed

    def _change_at(self, design: Ints) -> int:
        """The period of an opening or a closure."""
        later = self.staged and self.rng.random() < 1 - ANNEAL.at_once_chance
        return int(self.rng.random() * len(design)) if later else 0

    def _set(self, design: Ints, node: int, size: int, period: int) -> None:
        """Open from that period on or, if it stands today, until then; at 0, throughout."""
        design[:, node] = size
        if period:
            design[slice(period, None) if self.today[node] else slice(period), node] = CLOSED

    def _open(self, design: Ints, node: int, other: int) -> None:
        self._set(design, other, self._size(other), self._change_at(design))

    def _close(self, design: Ints, node: int, other: int) -> None:
        design[self._change_at(design) if self.today[node] else 0 :, node] = CLOSED

    def _move(self, design: Ints, node: int, other: int) -> None:
        size = self._size(other, int(design[:, node].max()))
        if self.today[other]:
            period = 0
        elif self.today[node]:
            period = self._change_at(design)
        else:
            period = int((design[:, node] != CLOSED).argmax())
        design[period:, node] = CLOSED
        self._set(design, other, size, period)

    def _resize(self, design: Ints, node: int, other: int) -> None:
        design[design[:, node] != CLOSED, node] = self._size(node)

    def _retime(self, design: Ints, node: int, other: int) -> None:
        self._set(design, node, int(design[:, node].max()), int(self.rng.random() * len(design)))


def _by_nearness(level: CandidateLevel) -> Ints:
    places = level.sites.places
    if places.located and level.subproblem.cost.model.uses_positions:
        return np.argsort(places.distances(places), axis=1, kind="stable")
    costs = level.costs[:, :: 1 + level.costs.shape[1] // PROFILE_ROWS]
    costs = np.where(np.isfinite(costs), costs, 2 * costs.max(initial=1, where=np.isfinite(costs)))
    return np.argsort((costs**2).sum(axis=1) - 2 * costs @ costs.T, axis=1, kind="stable")
