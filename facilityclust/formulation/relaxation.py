"""The linear relaxation of a program with far more variables and constraints than its optimum uses.

It starts from a core of columns and the constraints that are not lazy. Each round adds the lazy constraints that are
broken, and the columns whose reduced cost is negative (sifting). The duals of any round give a Lagrangian bound, so a
relaxation that is cut short still proves something.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facilityclust.formulation.data import NOISE
from facilityclust.formulation.highs import cost_unit, loaded
from facilityclust.formulation.mip import Matrix
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.budget import Budget


class SiftingParams(NamedTuple):
    pivots_per_look: int = 500
    """The budget is looked at after so many steps of the simplex method."""
    work_per_line: float = 150
    """What starting a solve costs, for each row and column."""
    work_per_pivot_line: float = 8
    """What a pivot costs, for each row and column."""
    work_per_entry: float = 10
    """What pricing costs, for each entry of the whole matrix."""


SIFTING = SiftingParams()


class Relaxation:
    """The best bound so far, with the reduced costs that prove it, and the last fractional solution."""

    def __init__(self, matrix: Matrix, core: Bools) -> None:
        self.matrix = matrix
        self.solved = False
        self.bound = -np.inf
        self.reduced_cost = matrix.cost
        self.values = np.zeros(len(matrix.cost))
        self._by_column = matrix.rows.tocsc()
        self._columns = np.flatnonzero(core)
        self._rows = np.flatnonzero(~matrix.lazy)
        self._unit = cost_unit(matrix.cost[core])
        restricted = replace(
            matrix,
            cost=matrix.cost[core],
            lower=matrix.lower[core],
            upper=matrix.upper[core],
            integer=np.zeros(len(self._columns), bool),
            rows=matrix.rows[self._rows][:, self._columns],
            row_lower=matrix.row_lower[self._rows],
            row_upper=matrix.row_upper[self._rows],
        )
        self._highs = loaded(restricted, self._unit)
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("simplex_iteration_limit", SIFTING.pivots_per_look)

    def solve(self, budget: Budget) -> None:
        """Until the optimum, or the end of the budget. The core must hold a feasible solution."""
        while self._pivot(budget):
            solution = self._highs.getSolution()
            self.values[self._columns] = solution.col_value
            reduced_cost = self._price(np.array(solution.row_dual) * self._unit)
            budget.spend(SIFTING.work_per_entry * self.matrix.rows.nnz)
            if budget.over:
                return
            added_rows = self._add_broken_rows()
            added_columns = self._add_columns(reduced_cost)
            self.solved = not (added_rows or added_columns)
            if self.solved:
                return

    def last_bound(self) -> float:
        """With the duals at which the simplex method stopped, which need not be optimal."""
        solution = self._highs.getSolution()
        if solution.dual_valid and len(solution.row_dual) == len(self._rows):
            self._price(np.array(solution.row_dual) * self._unit)
        return self.bound

    def _pivot(self, budget: Budget) -> bool:
        """Whether the restricted program was solved."""
        from highspy import HighsModelStatus

        lines = len(self._rows) + len(self._columns)
        while True:
            self._highs.run()
            pivots = max(self._highs.getInfo().simplex_iteration_count, 0)
            budget.spend(lines * (SIFTING.work_per_line + SIFTING.work_per_pivot_line * pivots))
            status = self._highs.getModelStatus()
            if status != HighsModelStatus.kIterationLimit or budget.over:
                return bool(status == HighsModelStatus.kOptimal)

    def _price(self, own_duals: Floats) -> Floats:
        matrix = self.matrix
        duals = np.zeros(len(matrix.lazy))
        duals[self._rows] = own_duals
        limit = np.where(duals > 0, matrix.row_lower, matrix.row_upper)
        binding = np.isfinite(limit)
        duals[~binding] = 0
        reduced_cost = matrix.cost - duals @ matrix.rows
        best_values = np.where(reduced_cost < 0, matrix.upper, matrix.lower)
        bound = float((duals[binding] * limit[binding]).sum() + (reduced_cost * best_values).sum())
        if bound > self.bound:
            self.bound = bound
            self.reduced_cost = reduced_cost
        return reduced_cost

    def _add_broken_rows(self) -> bool:
        matrix = self.matrix
        activity = matrix.rows @ self.values
        broken = (activity > matrix.row_upper + NOISE) | (activity < matrix.row_lower - NOISE)
        broken[self._rows] = False
        new = np.flatnonzero(broken)
        if len(new):
            block = matrix.rows[new][:, self._columns]
            entries = block.nnz, block.indptr[:-1].astype(np.int32), block.indices.astype(np.int32), block.data
            self._highs.addRows(len(new), matrix.row_lower[new], matrix.row_upper[new], *entries)
            self._rows = np.append(self._rows, new)
        return len(new) > 0

    def _add_columns(self, reduced_cost: Floats) -> bool:
        """The most promising, and no more than there are rows: early duals are wild, and call for nearly all."""
        matrix = self.matrix
        wanted = (reduced_cost < -NOISE * self._unit) & (matrix.upper > 0)
        wanted[self._columns] = False
        new = np.flatnonzero(wanted)
        new = new[np.argsort(reduced_cost[new], kind="stable")[: len(self._rows)]]
        if len(new):
            block = self._by_column[:, new][self._rows]
            entries = block.nnz, block.indptr[:-1].astype(np.int32), block.indices.astype(np.int32), block.data
            self._highs.addCols(len(new), matrix.cost[new] / self._unit, matrix.lower[new], matrix.upper[new], *entries)
            self._columns = np.append(self._columns, new)
        return len(new) > 0
