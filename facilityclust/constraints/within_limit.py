"""`limit` with `target`: Σ_i weight[i] × beyond[i] ≤ spare, in every period.

A point is beyond the limit as far as it has a dearer facility, or none.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Program, Term
from facilityclust.model.service_level import SLACK, ServiceLevel
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.limits import most_facilities
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints, sums_by


class Paid(NamedTuple):
    """What a service level is judged on: an entry for each point, or each part of one."""

    cost: Floats
    weight: Floats
    period: Ints | None
    point: Ints

    @classmethod
    def of(cls, solution: LevelSolution) -> "Paid":
        row, _, _, cost = solution.assignment
        period = solution.subproblem.points.period
        return cls(cost, solution.weight, None if period is None else period[row], row)

    def excess(self, service: ServiceLevel) -> float:
        return service.excess(self.cost, self.weight, self.period)

    def beyond(self, limit: float) -> Bools:
        return (self.cost > limit) & (self.weight > 0)

    def shares(self, limit: float) -> Floats:
        """The share of each period's weight that is within the limit; NaN where it has none."""
        period = np.zeros(len(self.weight), np.int64) if self.period is None else self.period
        with np.errstate(invalid="ignore"):
            return sums_by(period, self.weight * (self.cost <= limit)) / sums_by(period, self.weight)

    def least_limit(self, service: ServiceLevel) -> float:
        """That these costs would keep, with as much to spare."""
        if service.each is None or self.period is None:
            return radius_of(self.cost, self.weight, service.spare * (1 + SLACK))
        spares = enumerate(service.each * (1 + SLACK))
        return max(radius_of(self.cost, self.weight * (self.period == each), spare) for each, spare in spares)


def require_service(
    program: Program, service: ServiceLevel, within: Term, weight: Floats, period: Ints, unit: float
) -> None:
    """`within` is the share of each point that is within the limit. Soft rows count weight in this `unit`."""
    if not service.spare and not program.elastic:
        program.require(len(weight), within, lower=weight > 0)
        return
    spare = service.each
    if spare is None:
        period = np.zeros(len(weight), np.int64)
        spare = np.array([service.spare])
    point = np.asarray(within.row)
    needed = sums_by(period, weight, len(spare)) - spare
    covered = Term(period[point], within.column, weight[point] / unit)
    program.require(len(spare), covered, lower=needed / unit, soft=True)


@dataclass(frozen=True, eq=False)
class WithinLimit(Constraint):
    service: ServiceLevel
    steers_assignment = False

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        subproblem = solution.subproblem
        limit = self.service.limit
        paid = Paid.of(solution)
        if not (excess := paid.excess(self.service)):
            return
        beyond = paid.beyond(limit)
        rows = np.unique(paid.point[beyond])
        places = subproblem.points.take(rows)
        amount = excess / subproblem.points.weight.mean()
        if not self.service.spare:
            highest = paid.cost[beyond].max()
            yield Violation("limit", 0, amount, places, rows, limit, highest, among=len(subproblem.points))
            return
        shares = paid.shares(limit)
        worst = int(np.nanargmin(shares))
        name = subproblem.periods[worst] if subproblem.periods else None
        yield Violation("target", 0, amount, places, rows, subproblem.level.share_needed, shares[worst], name)

    def add_to(self, model: LevelModel) -> None:
        assert isinstance(model, FirstLevel)
        weight = model.points.weight
        within = model.within(self.service.limit)
        require_service(model.program, self.service, within, weight, model.period, model.points.unit(weight))

    def allows(self, costs: Floats, weight: Floats) -> Bools:
        if self.service.spare:
            return super().allows(costs, weight)
        return (costs <= self.service.limit) | (weight == 0)

    def waived(self, subproblem: Subproblem) -> Subproblem | None:
        """The least worst case needs the least limit, and the most coverage allows the highest target."""
        level = subproblem.level
        if level.k_max is None:
            return None
        k = most_facilities(subproblem, level.k_max, shared=level.loaded)
        level = replace(level, k_min=k, k_max=k, target=None)
        if level.objective == "coverage" or self.service.spare:
            return replace(subproblem, level=replace(level, objective="coverage"))
        return replace(subproblem, level=replace(level, objective="worst", limit=None))

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        level = solution.subproblem.level
        limit = Paid.of(solution).least_limit(self.service)
        # Under coverage, a wider limit would also bring more load.
        if np.isfinite(limit) and not (level.objective == "coverage" and level.loaded):
            yield Easing(0, "limit", limit, raised=True)
        share = float(np.nanmin(covered_shares(solution)))
        if share > 0 and level.objective != "worst":
            yield Easing(0, "target", share, raised=False)


def covered_shares(solution: LevelSolution) -> Floats:
    """The share of each period's weight that is within the level's limit; NaN where it has none."""
    return Paid.of(solution).shares(solution.subproblem.level.limit or 0)


def radius_of(cost: Floats, weight: Floats, spare: float) -> float:
    """The least cost that only rows of `spare` weight exceed."""
    order = np.argsort(-cost)
    return float(np.append(cost[order], 0)[np.searchsorted(weight[order].cumsum(), spare, side="right")])
