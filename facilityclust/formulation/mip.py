"""A mixed-integer linear program, as sparse arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facilityclust.runtime.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Term(NamedTuple):
    """Adds `factor` × the variable `column` to the constraint `row`. The three broadcast against each other."""

    row: ArrayLike
    column: Ints
    factor: ArrayLike = 1.0

    def times(self, factor: ArrayLike) -> "Term":
        return self._replace(factor=np.multiply(self.factor, factor))


Expression = list[Term]
"""A sum of terms, all in row 0."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """Minimise cost · x, where row_lower ≤ rows · x ≤ row_upper and lower ≤ x ≤ upper."""

    cost: Floats
    lower: Floats
    upper: Floats
    integer: Bools
    rows: "csr_array"
    row_lower: Floats
    row_upper: Floats
    lazy: Bools
    """Constraints that are many and seldom bind, which a linear program takes in only once they are broken."""


class Program:
    """Collects variables and constraints. If `elastic`, soft constraints may be broken, at a price in `slack`."""

    def __init__(self, *, elastic: bool = False) -> None:
        self.elastic = elastic
        self.slack: Expression = []
        self.width = 0
        self.height = 0
        self._columns: list[list[np.ndarray]] = []
        self._limits: list[list[np.ndarray]] = []
        self._entries: list[list[np.ndarray]] = []

    def variables(
        self, count: int, upper: ArrayLike = 1.0, *, lower: ArrayLike = 0.0, integer: ArrayLike = False
    ) -> Ints:
        """Add variables, and return their columns."""
        self._columns.append([np.broadcast_to(each, count) for each in (lower, upper, integer)])
        self.width += count
        return np.arange(self.width - count, self.width)

    def require(
        self,
        count: int,
        *terms: Term,
        lower: ArrayLike = -np.inf,
        upper: ArrayLike = np.inf,
        soft: bool = False,
        lazy: bool = False,
    ) -> Ints:
        """Add `count` constraints, and return their rows. A soft one has either a lower or an upper limit."""
        if soft and self.elastic:
            slack = self.variables(count, np.inf)
            self.slack.append(Term(0, slack))
            toward_limit = 1.0 if np.isinf(upper).all() else -1.0
            terms = (*terms, Term(np.arange(count), slack, toward_limit))
        self._limits.append([np.broadcast_to(each, count) for each in (lower, upper, lazy)])
        for term in terms:
            self._entries.append(list(np.broadcast_arrays(np.add(term.row, self.height), term.column, term.factor)))
        self.height += count
        return np.arange(self.height - count, self.height)

    def at_most(self, smaller: Ints, larger: Ints, factor: ArrayLike = 1.0, *, lazy: bool = False) -> None:
        """Each of the `smaller` variables is at most `factor` × its `larger`."""
        each = np.arange(len(smaller))
        self.require(len(each), Term(each, smaller), Term(each, larger, factor).times(-1), upper=0, lazy=lazy)

    def minimising(self, objective: Iterable[Term]) -> Matrix:
        from scipy.sparse import csr_array

        cost = np.zeros(self.width)
        for term in objective:
            np.add.at(cost, term.column, term.factor)
        lower, upper, integer = map(np.concatenate, zip(*self._columns, strict=True))
        row_lower, row_upper, lazy = map(np.concatenate, zip(*self._limits, strict=True))
        row, column, factor = map(np.concatenate, zip(*self._entries, strict=True))
        rows = csr_array((factor.astype(float), (row, column)), shape=(self.height, self.width))
        rows.eliminate_zeros()
        return Matrix(
            cost=cost,
            lower=lower.astype(float),
            upper=upper.astype(float),
            integer=integer.astype(bool),
            rows=rows,
            row_lower=row_lower.astype(float),
            row_upper=row_upper.astype(float),
            lazy=lazy.astype(bool),
        )
