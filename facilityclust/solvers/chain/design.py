"""A design says which nodes are open in each period, and in which size. Its rules and costs need no flows.

They are the formulation's own, stated with no pairs, so every rule on sites holds here without a word of it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from facilityclust.formulation.highs import solve_mip
from facilityclust.formulation.mip import Term
from facilityclust.model.facilities import Facilities
from facilityclust.network.lanes import first_with_all_load
from facilityclust.objectives import objectives_of
from facilityclust.objectives.count import FacilityCount
from facilityclust.objectives.standing import StandingCost
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.chain.instance import CLOSED, ChainInstance, period_loads
from facilityclust.solvers.chain.params import ANNEAL
from facilityclust.solvers.mip.choices import sites_only
from facilityclust.solvers.mip.discrete import DiscreteProblem

TOLERANCE = 1e-7


def design_of(problem: DiscreteProblem, facilities: Sequence[Facilities], candidates: Sequence[Ints]) -> Ints:
    """For each level: its facilities, and which of the candidates each is."""
    parts = []
    first_size = 0
    for level, own, opened in zip(problem.levels, facilities, candidates, strict=True):
        size = opened if level.sizes is None else np.searchsorted(level.sizes.site, own.site)
        part = np.full((problem.levels[0].subproblem.period_count, len(level.sites)), CLOSED)
        part[:, opened] = np.where(True if own.open_in is None else own.open_in.T, first_size + size, CLOSED)
        parts.append(part)
        first_size += len(level.every_size.site)
    return np.hstack(parts)


def facilities_of(problem: DiscreteProblem, design: Ints) -> list[Facilities]:
    levels: list[Facilities] = []
    first_node = first_size = 0
    below = np.empty(0, np.int64)
    for level in problem.levels:
        part = design[:, first_node : first_node + len(level.sites)]
        opened = np.flatnonzero((part != CLOSED).any(axis=0))
        facilities = level.sites.take(opened)
        if level.sizes:
            facilities = level.subproblem.given.take(level.sizes.site[part[:, opened].max(axis=0) - first_size])
        elif level.subproblem.level.below:
            facilities = replace(facilities, site=np.searchsorted(below, opened))
        if level.subproblem.level.discount is not None:
            facilities = replace(facilities, open_in=(part[:, opened] != CLOSED).T)
        levels.append(facilities)
        below = opened
        first_node += len(level.sites)
        first_size += len(level.every_size.site)
    return levels


class DesignModel:
    """With one more rule, which the flows imply: each level has room for the load of every product."""

    def __init__(self, problem: DiscreteProblem, instance: ChainInstance) -> None:
        self.model = model = sites_only(problem)
        self.start = instance.nodes.start
        self.node_of = np.concatenate(
            [each.sizes.candidate + at for each, at in zip(model.levels, self.start, strict=False)]
        )
        """Of each size."""
        self.first_size = np.searchsorted(self.node_of, np.arange(self.start[-1] + 1))
        """Where each node's sizes begin."""
        self._open = np.concatenate([each.open for each in model.levels])
        self._open_in = np.hstack([each.open_in for each in model.levels])
        self._open_as = np.concatenate([each.open_as for each in model.levels])
        self.open_as_in = np.hstack([each.open_as_in for each in model.levels])
        self._require_room(instance, first_with_all_load(problem.subproblems))
        costs = (StandingCost(index, each.level) for index, each in enumerate(problem.subproblems))
        self.matrix = model.program.minimising([term for cost in costs for term in cost.expression(model)])
        counts = (objectives_of(problem.subproblems).get(field) for field in ("facilities", "hubs"))
        self._counts = [each for each in counts if isinstance(each, FacilityCount)]

    def _require_room(self, instance: ChainInstance, lowest: int) -> None:
        nodes = instance.nodes
        by_product = np.minimum(nodes.capacity[:, :-1], nodes.capacity[:, -1:])
        capacity = np.column_stack([by_product, np.minimum(nodes.capacity[:, -1], by_product.sum(axis=1))])
        level = np.searchsorted(self.start, self.node_of, side="right") - 1
        for load, is_open in zip(period_loads(instance), self.open_as_in, strict=True):
            share = np.minimum(np.divide(capacity, load, out=np.ones(capacity.shape), where=load > 0), 1)
            for index in range(lowest, len(self.start) - 1):
                held = Term(np.arange(len(load)), is_open[level == index, None], share[level == index])
                flat = Term(*(each.ravel() for each in np.broadcast_arrays(*held)))
                self.model.program.require(len(load), flat, lower=1.0 * (load > 0))

    def _values(self, design: Ints) -> Floats:
        period, node = np.nonzero(design != CLOSED)
        size = design[period, node]
        values = self.matrix.lower.copy()
        values[self._open[node]] = 1
        values[self._open_in[period, node]] = 1
        values[self._open_as[size]] = 1
        values[self.open_as_in[period, size]] = 1
        return values

    def judged(self, design: Ints) -> tuple[float, float]:
        """How far it breaks the rules, and what it costs."""
        matrix = self.matrix
        values = self._values(design)
        sums = matrix.rows @ values
        broken = np.maximum(np.maximum(sums - matrix.row_upper, matrix.row_lower - sums) - TOLERANCE, 0)
        return float(broken.sum()), float(matrix.cost @ values)

    def count(self, design: Ints) -> tuple[int, ...]:
        """How far each k that no cost decides is from the one that is preferred."""
        if not self._counts:
            return ()
        k = np.add.reduceat((design != CLOSED).any(axis=0) & ~self.is_direct, self.start[:-1], dtype=int)
        return tuple(sum(abs(int(k[index]) - own) for index, own in each.preferred.items()) for each in self._counts)

    @cached_property
    def is_direct(self) -> Bools:
        return np.concatenate([each.is_direct for each in self.model.levels])

    def cheapest(self, budget: Budget, near: Ints | None = None) -> Ints | None:
        """One that keeps the rules at little cost, and with few other sites if it is to be `near` another.

        It is only a start, so the same facilities are open in every period.
        """
        from scipy.sparse import csr_array

        matrix = self.matrix
        cost = matrix.cost.copy()
        if near is not None:
            bonus = 2 * len(near) * np.abs(cost).max(initial=1)
            cost[self._open] += np.where((near != CLOSED).any(axis=0), -bonus, bonus)
        merged = np.arange(len(cost))
        merged[self._open_in] = self._open
        merged[self.open_as_in] = self._open_as
        merging = csr_array((np.ones(len(cost)), (np.arange(len(cost)), merged)), shape=(len(cost), len(cost)))
        constant = replace(matrix, cost=cost @ merging, rows=matrix.rows @ merging)
        values = None
        # A level at a time, with those above relaxed: branching on several at once would multiply their trees.
        for done, level in enumerate(self.model.levels):
            whole = np.isin(np.arange(len(cost)), np.append(level.open, level.open_as))
            part = budget.part(1 / (len(self.model.levels) - done))
            values, _ = solve_mip(replace(constant, integer=whole), part, gap=ANNEAL.start_gap)
            if values is None:
                return None
            lower, upper = (np.where(whole, values.round(), each) for each in (constant.lower, constant.upper))
            constant = replace(constant, lower=lower, upper=upper)
        assert values is not None
        design = np.full(self._open_in.shape, CLOSED)
        size = np.flatnonzero(values[self._open_as] > 0.5)
        design[:, self.node_of[size]] = size
        return design
