"""Simulated annealing over designs. The dual value rejects most moves within a few passes over the rows."""

import math
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.chain.design import DesignModel
from facilityclust.solvers.chain.dual import Prices, priced
from facilityclust.solvers.chain.instance import CLOSED, ChainInstance, period_loads
from facilityclust.solvers.chain.moves import Moves
from facilityclust.solvers.chain.params import ANNEAL, CLOSE_DUAL, DUAL

KEY_BYTES = 8
REMEMBERED = 100_000
"""The most rejected designs that a run keeps in mind."""


class Valued(NamedTuple):
    """Lexicographic in its first four fields, and lower is better."""

    broken: float
    """Of the rules on sites."""
    short: float
    """Of the rows, promises or load."""
    k_off: tuple[int, ...]
    """How far each k that no cost decides is from the one that is preferred."""
    total: float
    design: Ints
    prices: Prices

    @property
    def rank(self) -> tuple[float, float, tuple[int, ...], float]:
        return self.broken, round(self.short / DUAL.tolerance), self.k_off, self.total


def by_rank(valued: Valued) -> tuple[float, float, tuple[int, ...], float]:
    return valued.rank


class Terms(NamedTuple):
    """On which a move is accepted."""

    most: float
    """Of the total with the penalty."""
    penalty: float
    """For each share by which a design falls short. Passing through such designs joins the feasible ones."""
    record: float
    """A total under this is priced again, more closely."""


class Annealer(NamedTuple):
    instance: ChainInstance
    model: DesignModel
    worth: Floats

    def valued(self, design: Ints, prices: Prices, budget: Budget) -> Valued:
        prices = prices.copy()
        budget.spend(priced(self.instance, design, np.arange(len(design)), self.worth, prices)[1])
        broken, cost = self.model.judged(design)
        total = cost + float(self.worth @ prices.value)
        return Valued(broken, float(prices.short.sum()), self.model.count(design), total, design, prices)

    def usual_work(self, design: Ints) -> float:
        """Of a run at an effort of 1, among designs of this size."""
        pairs = len(self.instance.rows.load) * int((design[-1] != CLOSED).sum())
        per_move = ANNEAL.passes_per_move * DUAL.work_per_pair * pairs + ANNEAL.work_per_change
        return ANNEAL.moves_per_choice * len(self.model.node_of) * per_move

    def run(self, now: Valued, moves: Moves, first_heat: float, share: float, budget: Budget) -> list[Valued]:
        """The best few designs met. It cools over its `share` of the moves, or over the budget if that ends first."""
        rng = moves.rng
        per_choice = ANNEAL.timed_moves_per_choice if budget.timed else ANNEAL.moves_per_choice * budget.effort
        count = share * per_choice * len(self.model.node_of)
        allowance = budget.left
        unavoidable = self.instance.scales.unavoidable * float(self.worth @ period_loads(self.instance)[:, -1])
        scale = self.instance.scales.ceiling / DUAL.ceiling * float(period_loads(self.instance)[:, -1].mean())
        best = {now.design.tobytes(): now}
        rejected: dict[bytes, tuple[float, float]] = {}
        penalty = ANNEAL.penalties[0]
        for move in range(math.ceil(count)):
            if budget.over:
                break
            progress = max(move / count, 1 - budget.left / allowance)
            facility = abs(now.total - unavoidable) / max(int((now.design[-1] != CLOSED).sum()), 1)
            heat = facility * first_heat * (ANNEAL.last_heat / first_heat) ** progress
            leader = min(best.values(), key=by_rank)
            penalty *= ANNEAL.penalty_step if now.short else 1 / ANNEAL.penalty_step
            penalty = min(max(penalty, ANNEAL.penalties[0]), ANNEAL.penalties[1])
            money = (ANNEAL.strict_penalty if now.k_off or leader.short else penalty) * scale
            most = now.total + money * now.short + heat * rng.exponential()
            found = self._tried(
                now, moves, Terms(most, money, np.inf if leader.short else leader.total), rejected, budget
            )
            if found is not None:
                now = best[found.design.tobytes()] = found
                if len(best) > ANNEAL.kept:
                    del best[max(best.values(), key=by_rank).design.tobytes()]
        return sorted(best.values(), key=by_rank)

    def _tried(
        self, now: Valued, moves: Moves, terms: Terms, rejected: dict[bytes, tuple[float, float]], budget: Budget
    ) -> Valued | None:
        """A design near this one, if it breaks the rules on sites less, or else is within the terms."""
        most, penalty, record = terms
        design = now.design.copy()
        loads = now.prices.load.copy()
        node = moves.change(design, loads, None)
        if moves.rng.random() < ANNEAL.second_chance:
            moves.change(design, loads, node)
        for changes in range(1, ANNEAL.most_changes + 1):
            budget.spend(ANNEAL.work_per_change)
            broken, cost = self.model.judged(design)
            if broken <= now.broken:
                break
            if changes == ANNEAL.most_changes:
                return None
            moves.change(design, loads, node)
        changed = np.flatnonzero((design != now.design).any(axis=1))
        count = self.model.count(design)
        if broken < now.broken:
            most = np.inf
        elif count != now.k_off:
            # Only falling short, or no longer doing so, outweighs k.
            most += penalty * DUAL.tolerance * (1 if count < now.k_off else -1)
        key = blake2b(design.tobytes(), digest_size=KEY_BYTES).digest()
        total, short = rejected.get(key, (-np.inf, 0.0))
        if not len(changed) or total + penalty * short > most:
            return None
        prices = now.prices.copy()._replace(load=loads)
        # The prices of a design that falls short are far from any other's.
        prices.price[prices.short > 0] = 0
        for params in DUAL, CLOSE_DUAL:
            passed, work = priced(self.instance, design, changed, self.worth, prices, penalty, most - cost, params)
            budget.spend(work)
            total = cost + float(self.worth @ prices.value)
            short = float(prices.short.sum())
            if not passed:
                if len(rejected) > REMEMBERED:
                    rejected.clear()
                # The value that it had reached is one that it cannot beat.
                rejected[key] = total, short
                return None
            if short or total > record:
                break
        return Valued(broken, short, count, total, design, prices)
