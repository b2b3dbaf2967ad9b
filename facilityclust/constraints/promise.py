"""`[[service]]`: the service level of `within_limit`, for other points, in another cost, or with back-up cover.

With near[j, i] where a site is within the promise's limit of a point:

    kept[i] ≤ Σ_j near[j, i] × serve[j, i]           its own facility; not for places that are assigned to nobody
    times × kept[i] ≤ Σ_j near[j, i] × open[j]       with kept[i] whole, where times > 1
    Σ_i weight[i] × (1 − kept[i]) ≤ spare            in every period
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.constraints.within_limit import Paid, WithinLimit, require_service
from facilityclust.cost.checked import BLOCK, Cost
from facilityclust.cost.restricted import unrestricted
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.places import Places
from facilityclust.model.promise import Promise
from facilityclust.model.service_level import ServiceLevel, service_level
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints, hashed_columns
from facilityclust.runtime.parallel import chunks


@dataclass(frozen=True, eq=False)
class KeepPromise(Constraint):
    promise: Promise
    cost: Cost
    points: Places
    """The demand, or the promise's own places. Those that it is not made to have no weight."""
    service: ServiceLevel
    may_leave_out: bool
    """As under coverage, where a row beyond the level's limit takes no room, and has its cheapest facility."""
    near: Bools | None = None
    """Once `on` candidates: those × the points."""
    serving: Bools | None = None
    """The near pairs that no other rule bars."""

    @classmethod
    def of(cls, promise: Promise, subproblem: Subproblem) -> "KeepPromise":
        points = subproblem.points if promise.places is None else promise.places
        if promise.rows is not None:
            points = points.weighted(points.weight * promise.rows[points.row_numbers])
        service = service_level(promise.limit, promise.target, points, len(subproblem.periods))
        cost = subproblem.promise_costs.get(promise.key) or unrestricted(subproblem.cost)
        return cls(promise, cost, points, service, subproblem.level.objective == "coverage")

    @property
    def assigned(self) -> bool:
        return self.promise.places is None

    @property
    def steers_assignment(self) -> bool:  # type: ignore[override]
        return self.assigned and self.promise.own_cost

    def paid(self, solution: LevelSolution) -> Paid:
        """A point pays for its own facility, or for the last of its back-ups if that is more."""
        points = self.points
        facilities = solution.facilities.places
        if not self.assigned:
            # The places have no periods, so each must be served in every stage.
            return Paid(self._by_stage(solution).max(axis=0), points.weight, None, np.arange(len(points)))
        row, facility, share, cost = solution.assignment
        if self.promise.own_cost:
            cost = self.cost.paired(facilities, np.arange(len(facilities))[:, None], points.take(row), facility)[:, 0]
        if self.promise.times > 1:
            by_stage = self._by_stage(solution)
            stage = 0 if len(by_stage) == 1 or points.period is None else points.period[row]
            cost = np.maximum(cost, by_stage[stage, row])
        return Paid(cost, points.weight[row] * share, None if points.period is None else points.period[row], row)

    def share(self, solution: LevelSolution) -> float:
        """In the worst period."""
        return float(np.nanmin(np.append(self.paid(solution).shares(self.promise.limit), 1)))

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        promise = self.promise
        paid = self.paid(solution)
        if not (excess := paid.excess(self.service)):
            return
        missed = np.unique(paid.point[paid.beyond(promise.limit)])
        shares = paid.shares(promise.limit)
        worst = int(np.nanargmin(shares))
        period = None if paid.period is None else solution.subproblem.periods[worst]
        rows = missed if self.assigned else missed[:0]
        places = self.points.take(missed)
        amount = excess / self._unit
        yield Violation("service", 0, amount, places, rows, promise.target, shares[worst], period, source=promise)

    def on(self, candidates: Places, costs: Floats) -> "KeepPromise":
        near = self.cost.matrix(candidates, self.points) <= self.promise.limit
        return replace(self, near=near, serving=near & np.isfinite(costs) if self.assigned else near)

    def add_to(self, model: LevelModel) -> None:
        assert isinstance(model, FirstLevel) and self.near is not None and self.serving is not None
        weight = self.points.weight
        period = np.zeros(len(weight), np.int64)
        columns = np.arange(len(weight))
        if self.assigned:
            columns = model.points.stand_for
            weight = np.where(weight[columns] > 0, model.points.weight, 0)
            period = model.period
        block = np.ix_(model.data.candidate, columns)
        bounds = []
        if self.assigned:
            bounds.append(self._own_facility(model, self.serving[block]))
        if self.promise.times > 1 or not self.assigned:
            bounds.append(self._enough(model, self.near[block], weight > 0, period))
        require_service(model.program, self.service, _least_of(model, bounds, len(weight)), weight, period, self._unit)

    def allows(self, costs: Floats, weight: Floats) -> Bools:
        if self.service.spare or not self.assigned:
            return super().allows(costs, weight)
        assert self.near is not None
        return self.near | (self.points.weight == 0)

    def row_keys(self, candidate: Ints, pairs: Bools) -> Ints | None:
        if not self.assigned:
            return None
        assert self.near is not None and self.serving is not None
        near = self.near[candidate]
        if self.promise.times == 1 and not self.may_leave_out:
            near = near & pairs
        made = self.points.weight > 0
        return hashed_columns(np.vstack([near & made, near & made & self.serving[candidate], made]))

    def wanted(self, opened: Ints, count: int, rng: np.random.Generator) -> Ints:
        """Greedily, those that are near the most weight that lacks a facility."""
        assert self.near is not None and self.serving is not None
        near = self.near if self.promise.times > 1 else self.serving
        lacking = self.promise.times - near[opened].sum(axis=0)
        points = self.points
        if not self.service.excess(np.where(lacking > 0, np.inf, 0), points.weight, points.period):
            return opened[:0]
        # Noise keeps a search from being offered the same ones in every round.
        weight = points.weight * rng.exponential(size=len(lacking))
        chosen = opened
        for _ in range(count):
            gains = near[:, lacking > 0] @ weight[lacking > 0]
            gains[chosen] = 0
            if not gains.any():
                break
            chosen = np.append(chosen, gains.argmax())
            lacking -= near[chosen[-1]]
        return chosen[len(opened) :]

    def waived(self, subproblem: Subproblem) -> Subproblem:
        """Without it. One that `limit` could state becomes the objective, so that the plan comes near to keeping it."""
        promise = self.promise
        eased = subproblem.without(promise)
        if not promise.to_every_row or eased.level.limit is not None:
            return eased
        as_limit = replace(eased, level=replace(eased.level, limit=promise.limit, target=promise.target))
        return WithinLimit(self.service).waived(as_limit) or eased

    def relaxations(self, solution: LevelSolution) -> Iterator[Easing]:
        limit = self.paid(solution).least_limit(self.service)
        if np.isfinite(limit) and limit > self.promise.limit:
            yield Easing(0, f"{self.promise.key}.limit", limit, raised=True)
        if 0 < (share := self.share(solution)) < self.promise.target:
            yield Easing(0, f"{self.promise.key}.target", share, raised=False)

    @property
    def _unit(self) -> float:
        """The weight of a typical point that it is made to."""
        weight = self.points.weight
        return float(weight.sum() / max(np.count_nonzero(weight), 1)) or 1.0

    def _by_stage(self, solution: LevelSolution) -> Floats:
        return np.array([self._last_needed(solution.facilities.places.take(is_open)) for is_open in solution.is_open])

    def _last_needed(self, facilities: Places) -> Floats:
        """Each point's cost from its `times`-th cheapest facility."""
        times = self.promise.times
        points = self.points
        if times > len(facilities):
            return np.full(len(points), np.inf)
        if times <= 2:
            return self.cost.nearest(facilities, points, times).cost[-1]
        blocks = (self.cost.matrix(facilities, points.take(part)) for part in chunks(len(points), BLOCK // times))
        return np.concatenate([np.partition(costs, times - 1, axis=0)[times - 1] for costs in blocks])

    def _own_facility(self, model: FirstLevel, serving: Bools) -> Term:
        site, point, _ = model.pairs
        near = serving[site, point]
        if not self.may_leave_out:
            return Term(point[near], model.serve[near])
        program = model.program
        count = model.point_count
        kept = program.variables(count)
        reaching, reached = np.nonzero(serving)
        program.require(count, Term(np.arange(count), kept), Term(reached, model.open[reaching], -1), upper=0)
        program.require(count, Term(np.arange(count), kept), Term(point[~near], model.serve[~near]), upper=1)
        # A row that an open site covers, but has no room for, has no facility at all.
        pair = np.arange(len(site))
        crowded = Term(pair, kept[point]), Term(pair, model.open[site]), Term(pair, model.left[point])
        program.require(len(pair), *crowded, upper=2, lazy=True)
        return Term(np.arange(count), kept)

    def _enough(self, model: FirstLevel, near: Bools, counted: Bools, period: Ints) -> Term:
        """Points with the same sites near share a variable, and those that the forced sites cover need no row."""
        times = self.promise.times
        stage = period if model.points.staged else np.zeros_like(period)
        sure = near[model.surely_open.all(axis=0)].sum(axis=0) >= times
        keys = np.where(sure | ~counted, 0, hashed_columns(near) + stage)
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        enough = model.program.variables(len(first), integer=times > 1)
        doubtful = np.flatnonzero(counted[first] & ~sure[first])
        site, row = np.nonzero(near[:, first[doubtful]])
        needed = Term(np.arange(len(doubtful)), enough[doubtful], -times)
        for own in [stage[first[doubtful[row]]]] if self.assigned else model.stages:
            model.program.require(len(doubtful), Term(row, model.open_in[own, site]), needed, lower=0)
        return Term(np.arange(len(keys)), enough[pattern])


def _least_of(model: LevelModel, shares: list[Term], count: int) -> Term:
    if len(shares) == 1:
        return shares[0]
    least = Term(np.arange(count), model.program.variables(count))
    for share in shares:
        model.program.require(count, least, share.times(-1), upper=0)
    return least
