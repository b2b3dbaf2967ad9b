"""The best flows through given facilities of a chain.

At the dual prices nearly every row has one clear choice. Those in doubt go to HiGHS, which keeps every rule exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facilityclust.constraints import takes_nearest
from facilityclust.constraints.served import Served
from facilityclust.model.assignment import Assignment
from facilityclust.model.facilities import Facilities
from facilityclust.network.lanes import with_every_link
from facilityclust.network.limits import check_routed
from facilityclust.network.solution import LevelSolution, subproblem_above
from facilityclust.network.subproblem import Subproblem
from facilityclust.objectives import objectives_of
from facilityclust.objectives.objective import LinearObjective
from facilityclust.objectives.total import Total
from facilityclust.objectives.unserved import LeftOutCost, LeftOutWeight
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.scoring.evaluator import Network, by_score, evaluate, evaluate_nearest
from facilityclust.solvers.chain.design import design_of
from facilityclust.solvers.chain.dual import Prices, onward_costs, priced
from facilityclust.solvers.chain.instance import ChainInstance, instance_of
from facilityclust.solvers.chain.params import DUAL, EXACT_DUAL, ROUTING
from facilityclust.solvers.mip.choices import LevelChoice
from facilityclust.solvers.mip.discrete import DiscreteProblem, on_facilities
from facilityclust.solvers.mip.neighbourhoods import cheapest
from facilityclust.solvers.mip.restricted import Goal, Restriction
from facilityclust.solvers.mip.step import best_assignment

SAME_DIGITS = 6
"""Weights that agree in so many are equal, within HiGHS's tolerances."""


def route(
    subproblems: Sequence[Subproblem], facilities: Sequence[Facilities], budget: Budget, first: Assignment | None = None
) -> Network:
    """The nearest plan, if none keeps the rules. With the `first` level's assignment, only the links are chosen."""
    if takes_nearest(subproblems) and first is None:
        return evaluate_nearest(subproblems[0], facilities[0])
    router = Router.of(subproblems, facilities, budget)
    if first is not None:
        used = np.zeros(router.regret.shape, bool)
        used[first.facility[first.facility >= 0], first.row[first.facility >= 0]] = True
        if len(subproblems) == 1:
            return router.greedy(first)
        return min([router.greedy(first), *router.solved(used, budget)], key=by_score)
    best = router.greedy()
    if best.feasible and not router.prices.price.any():
        return best
    if router.prices.short.sum() > DUAL.tolerance and router.wide.sum() > ROUTING.wide_pairs / ROUTING.wide_choices:
        # No plan is likely, and a large program would take long to say so.
        return best
    for pairs in router.ever_more_pairs():
        best = min([best, *router.solved(pairs, budget)], key=by_score)
        if best.feasible or budget.interrupted.is_set():
            return best
    *_, most = router.ever_more_pairs()
    return min([best, *router.solved(most, budget, [None])], key=by_score)


def route_what_fits(subproblems: Sequence[Subproblem], facilities: Sequence[Facilities], budget: Budget) -> Network:
    """The most weight that the capacities allow, at the least cost. The other rows have no facility."""
    router = replace(Router.of(subproblems, facilities, budget), shedding=True)
    first = subproblems[0]
    price = router.instance.scales.ceiling * first.load_unit / (float(first.points.weight.mean()) or 1.0)
    total = router.aims[-1]
    found = list(router.solved(router.wide, budget, [Total([total, LeftOutCost(price, first.level.rate)])]))
    if router.wide.sum() <= ROUTING.exact_pairs:
        found += router.solved(router.wide, budget, [LeftOutWeight(), total])
    return min(found, key=_by_what_is_left_out, default=None) or router.greedy()


def _by_what_is_left_out(network: Network) -> tuple[bool, float, float]:
    broken = any(each.rule == "capacity" or each.product for each in network.violations)
    return broken, float(f"{LeftOutWeight().value(network.levels):.{SAME_DIGITS}g}"), network.score.total


@dataclass(frozen=True, eq=False)
class Router:
    problem: DiscreteProblem
    """Its candidates are the facilities."""
    instance: ChainInstance
    group: Ints
    design: Ints
    prices: Prices
    shedding: bool = False
    """Whether any row may be left out."""

    @classmethod
    def of(cls, subproblems: Sequence[Subproblem], facilities: Sequence[Facilities], budget: Budget) -> "Router":
        check_routed(len(subproblems[0].points), len(facilities[0]))
        problem = on_facilities(subproblems, facilities)
        k = len(facilities[0])
        instance, group = instance_of(problem, k)
        design = design_of(problem, facilities, [np.arange(len(each)) for each in facilities])
        prices = Prices.first(instance, k)
        scales = instance.scales
        for factor in ROUTING.sharpening:
            instance = instance._replace(scales=scales._replace(smoothing=factor * scales.smoothing))
            budget.spend(
                priced(instance, design, np.arange(len(design)), subproblems[0].worth, prices, params=EXACT_DUAL)[1]
            )
        return cls(problem, instance, group, design, prices)

    @cached_property
    def _onward(self) -> Floats:
        """Kinds × nodes."""
        return onward_costs(self.instance, self.design, self.prices).reshape(-1, self.design.shape[1])

    @cached_property
    def _in_time(self) -> Bools:
        """Facilities × rows: the pairs that can serve at all."""
        first = self.problem.levels[0]
        period = first.subproblem.kind // first.subproblem.product_count
        return first.possible & (self.design[:, : len(first.sites)] >= 0).T[:, period]

    @cached_property
    def regret(self) -> Floats:
        """Facilities × rows: how much dearer than its row's best each pair is at the prices, for a unit of load.

        A pair that breaks a rule is dearer than any other, and one that cannot serve is infinite.
        """
        first = self.problem.levels[0]
        subproblem = first.subproblem
        rows, _, scales = self.instance
        reached = np.flatnonzero(self.group >= 0)
        own = self.group[reached]
        load = np.maximum(rows.load[own], DUAL.tolerance * subproblem.load_unit)
        period = subproblem.kind[reached] // subproblem.product_count
        money = rows.money[own]
        for promise, covered in enumerate(rows.covered):
            money -= self.prices.price[period, -1, promise, None] * covered[own]
        costs = np.full(first.costs.shape, np.inf)
        costs[:, reached] = (money / load[:, None] + self._onward[subproblem.kind[reached], : len(first.sites)]).T
        least = costs.min(axis=0)
        regret = np.subtract(costs, least, out=costs, where=np.isfinite(least))
        broken = self._in_time & np.isinf(regret)
        regret[broken] = regret.max(initial=0, where=np.isfinite(regret)) + scales.ceiling + first.costs[broken]
        return regret

    @cached_property
    def _closest_first(self) -> Ints:
        """The rows, by how little they lose at their second facility."""
        second = min(1, len(self.regret) - 1)
        return np.argsort(np.partition(self.regret, second, axis=0)[second], kind="stable")

    @cached_property
    def narrow(self) -> Bools:
        pairs = cheapest(self.regret, 1) | (self.regret <= ROUTING.doubt * self.instance.scales.smoothing)
        close = self._closest_first[: ROUTING.close_rows * len(self.design)]
        pairs[:, close] |= cheapest(self.regret[:, close], ROUTING.choices)
        return pairs

    def ever_more_pairs(self) -> Iterator[Bools]:
        clear = self._closest_first[ROUTING.doubtful_rows * len(self.design) :]
        if (self.narrow[:, clear].sum(axis=0) > 1).any():
            pairs = self.narrow.copy()
            pairs[:, clear] = cheapest(self.regret[:, clear], 1)
            yield pairs
        yield self.narrow
        if len(self.group) <= ROUTING.wide_rows:
            yield self.wide

    @cached_property
    def wide(self) -> Bools:
        if self._in_time.sum() <= ROUTING.wide_pairs:
            return self._in_time
        return self.narrow | cheapest(self.regret, ROUTING.wide_choices)

    def greedy(self, first: Assignment | None = None) -> Network:
        """Each row and each link by the prices alone."""
        own = self.problem.levels[0]
        if first is None:
            row = np.arange(self.regret.shape[1])
            best = self.regret.argmin(axis=0)
            served = np.isfinite(self.regret[best, row])
            if self.problem.covers:
                best = np.where(served, best, own.costs.argmin(axis=0))
                served = np.isfinite(own.costs[best, row])
            cost = np.where(served, own.costs[best, row], np.inf)
            first = Assignment(row, np.where(served, best, -1), np.ones(len(row)), cost)
        levels = [LevelSolution(own.subproblem, own.sites, first)]
        start = self.instance.nodes.start
        for index, own in enumerate(self.problem.levels[1:], 1):
            subproblem = subproblem_above(own.subproblem, levels)
            onward = self._onward[:, start[index] : start[index + 1]]
            if subproblem.level.discount is None:
                by_period = onward.reshape(len(self.design), -1, len(own.sites))
                onward = np.tile(by_period.mean(axis=0), (len(self.design), 1))
            levels.append(with_every_link(subproblem, own.sites, None, onward[subproblem.kind].T))
        return evaluate(levels)

    def solved(self, pairs: Bools, budget: Budget, aims: Sequence[LinearObjective | None] = ()) -> Iterator[Network]:
        """The best plan on these pairs, if there is one: by the scenario's objectives, or else by each of the `aims`.

        An aim of None is to break the rules least.
        """
        problem = self.problem.for_assignment()
        optional = (pairs.sum(axis=0) == 0) | problem.covers | self.shedding
        if self.shedding:
            first = problem.levels[0]
            kept = tuple(each for each in first.constraints if not isinstance(each, Served))
            problem = DiscreteProblem((replace(first, constraints=kept), *problem.levels[1:]))
        restriction = Restriction(list(self._offers(pairs)), optional)
        held: list[tuple[LinearObjective, float]] = []
        plan = None
        for aim in aims or self.aims:
            # There is no plan without this step, so no clock cuts it short.
            part = Budget(ROUTING.work, interrupted=budget.interrupted, whole=budget)
            plan = best_assignment(problem, restriction, Goal(aim, tuple(held), elastic=aim is None), part) or plan
            if plan is None or aim is None:
                break
            held.append((aim, aim.value(plan.network.levels)))
        if plan is not None:
            yield self._with_own_facilities(plan.network)

    @property
    def aims(self) -> list[LinearObjective]:
        """The total, after any coverage."""
        objectives = objectives_of(self.problem.subproblems)
        found = (objectives.get(field) for field in ("value", "total"))
        return [each for each in found if isinstance(each, LinearObjective)]

    def _offers(self, pairs: Bools) -> Iterator[LevelChoice]:
        start = self.instance.nodes.start
        for index, level in enumerate(self.problem.levels):
            nodes = slice(start[index], start[index + 1])
            count = len(level.sites)
            own = np.isfinite(level.costs) if index else pairs
            timing = self.design[:, nodes] >= 0
            yield LevelChoice(
                np.arange(count), np.ones(count, bool), own, timing=timing, loads=self.prices.load[:, nodes]
            )

    def _with_own_facilities(self, network: Network) -> Network:
        pairs = zip(network.levels, self.problem.levels, strict=True)
        return evaluate([replace(solution, facilities=level.sites) for solution, level in pairs])
