"""A lower bound on the uncovered weight, from the Lagrangian relaxation of the covering rows.

Any multipliers u, with 0 ≤ u[i] ≤ w[i], give the bound Σ_i u[i] − max Σ_{open j} Σ_{i that j covers} u[i], where the
maximum is over the allowed sets of sites. The best multipliers are the duals of the linear relaxation. They are found
by Chambolle and Pock's primal-dual steps with a diagonal preconditioner: the ascent that bounds a p-median takes its
scale from differences of cost, and a covering has none.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.budget import Budget
from facilityclust.solvers.covering.covering import Covering

ROUNDING = 1e-12
"""The share of the multipliers' sum that the bound gives up, so that it holds in spite of rounding."""


class RelaxationParams(NamedTuple):
    first_multiplier: float = 0.1
    """As a share of the row's weight. In a good plan most rows are covered, and have small multipliers."""
    balance: float = 0.5
    """How long the sites' steps are, against those of the rows."""
    least_worth: float = 0.1
    """For its step, a site counts as covering at least this share of the mean, lest an idle one leap."""
    row_step: float = 0.7
    count_step: float = 0.3
    keep_step: float = 0.2
    """The three kinds of multiplier share the longest step at which the method converges: for the rows, the number
    of facilities, and the existing facilities that must stay."""
    check_every: int = 10
    """Steps between two evaluations of the bound, each of which sorts the sites."""
    variable_work: float = 12
    step_work: float = 3e4
    """What a step costs for each row and site, and in all, besides its pairs."""


RELAXATION = RelaxationParams()


class CoverRelaxation:
    """The best multipliers so far, their bound, and how far each site is open."""

    def __init__(self, covering: Covering, warm: "CoverRelaxation | None" = None) -> None:
        """`warm` is the relaxation of another covering of the same rows and sites, to start from."""
        self.covering = covering
        if warm:
            self.opening: Floats = warm.opening
            self.multipliers: Floats = np.minimum(warm.multipliers, covering.coverable)
        else:
            self.opening = np.full(covering.by_site.size, covering.rules.most / covering.by_site.size)
            self.multipliers = RELAXATION.first_multiplier * covering.coverable
        self.worth = covering.site_sums(self.multipliers)
        """For each site, the sum of `multipliers` over its rows."""
        self._dual_value = -np.inf
        self._iterate = self.multipliers
        self._count_multiplier = self._least_open_worth()
        self._keep_multiplier = 0.0

    @property
    def bound(self) -> float:
        return max(self.covering.uncoverable, self._dual_value)

    def bounds_with_site(self) -> Floats:
        """For each site, a bound on the plans that open it: the bound plus its reduced cost."""
        return self._dual_value + np.maximum(self._least_open_worth() - self.worth, 0)

    def ascend(self, goal: float, budget: Budget, steps: int) -> None:
        """Improve the multipliers until the bound is over `goal`, or a fractional plan shows that it cannot be."""
        covering = self.covering
        rules = covering.rules
        weight = covering.coverable
        if not weight.any():
            return
        covered = covering.site_sums(weight)
        site_step = RELAXATION.balance / np.maximum(covered, RELAXATION.least_worth * covered.mean())
        row_step = RELAXATION.row_step / RELAXATION.balance * weight / np.maximum(np.diff(covering.by_row.start), 1)
        for step in range(1, steps + 1):
            worth = covering.site_sums(self._iterate)
            if step % RELAXATION.check_every == 0:
                self._evaluate(worth, budget)
                if self.bound > goal or budget.over or (not rules.keep and self._fractional_value() <= goal):
                    return
            before = self.opening
            profit = worth - self._count_multiplier + self._keep_multiplier * rules.existing
            self.opening = np.clip(before + site_step * profit, 0, 1)
            ahead = 2 * self.opening - before
            self._iterate = np.clip(self._iterate + row_step * (1 - covering.row_sums(ahead)), 0, weight)
            self._price_rules(ahead, site_step)

    def _price_rules(self, opening: Floats, site_step: Floats) -> None:
        """One step of the multipliers on the number of facilities, and on the existing ones."""
        rules = self.covering.rules
        surplus = opening.sum() - rules.most
        self._count_multiplier = max(self._count_multiplier + RELAXATION.count_step / site_step.sum() * surplus, 0)
        if rules.keep:
            lack = rules.keep - opening[rules.existing].sum()
            step = RELAXATION.keep_step / site_step[rules.existing].sum()
            self._keep_multiplier = max(self._keep_multiplier + step * lack, 0)

    def _evaluate(self, worth: Floats, budget: Budget) -> None:
        """Keep the current multipliers if they are the best, and pay for the steps since the last evaluation."""
        covering = self.covering
        total = self._iterate.sum()
        value = covering.uncoverable + total - worth[covering.rules.best(worth)].sum() - ROUNDING * total
        if value > self._dual_value:
            self._dual_value = float(value)
            self.multipliers = self._iterate
            self.worth = worth
        rows = len(self._iterate)
        sites = len(self.opening)
        density = np.count_nonzero(self._iterate) / rows + np.count_nonzero(self.opening) / sites
        work = density * covering.pair_count + RELAXATION.variable_work * (rows + sites) + RELAXATION.step_work
        budget.spend(RELAXATION.check_every * work)

    def _fractional_value(self) -> float:
        """The uncovered weight once `opening` is scaled to the number of facilities. No bound can pass it."""
        covering = self.covering
        covered = covering.row_sums(self.opening) * covering.rules.most / (self.opening.sum() or 1)
        return float((covering.weight * np.maximum(1 - covered, 0)).sum())

    def _least_open_worth(self) -> float:
        return float(self.worth[self.covering.rules.best(self.worth)].min())
