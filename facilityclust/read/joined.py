"""A table with columns on loan from others, each of which is still read as its own file writes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facilityclust.read.geometry.combined import holds_both
from facilityclust.read.geometry.names import names_both, pairs_in
from facilityclust.read.geometry.wkt import holds_wkt
from facilityclust.read.table import Geometry, Shapes, Table, holds_numbers
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.arrow import from_numpy
from facilityclust.runtime.errors import InputError

NO_PARTNER = -1


class Loan(NamedTuple):
    lender: Table
    """Only the rows that are lent, so that a fault in another stops nothing."""
    column: str
    partners: Ints
    """The lender's row for each of the borrower's, or NO_PARTNER."""
    by: Sequence[str]
    """The borrower's columns that were matched."""
    is_key: bool
    """Whether it is one that they were matched with, and so only repeats them."""


@dataclass(frozen=True, eq=False)
class JoinedTable(Table):
    loans: Mapping[str, Loan] = field(default_factory=dict)

    def numbers(self, column: str, grouped: bool = True) -> Floats:
        # A lent column that has since been summed holds numbers of its own.
        if column not in self.loans or holds_numbers(self.cells(column)):
            return super().numbers(column, grouped)
        loan = self.loans[column]
        return np.append(loan.lender.numbers(loan.column, grouped), np.nan)[loan.partners]

    def fault(self, rows: Bools, column: str, problem: str) -> InputError:
        loan = self.loans.get(column)
        if loan is None or loan.is_key or (loan.partners[rows] == NO_PARTNER).any():
            return super().fault(rows, column, problem)
        return loan.lender.fault(np.isin(np.arange(loan.lender.length), loan.partners[rows]), loan.column, problem)

    def part(self, start: int, stop: int) -> Table:
        return self._with_loans_at(super().part(start, stop), slice(start, stop))

    def take(self, rows: Ints | Bools) -> Table:
        return self._with_loans_at(super().take(rows), rows)

    def _with_loans_at(self, table: Table, rows: Ints | Bools | slice) -> Table:
        assert isinstance(table, JoinedTable)
        loans = {name: loan._replace(partners=loan.partners[rows]) for name, loan in self.loans.items()}
        return replace(table, loans=loans)

    def _written(self, column: str) -> pa.ChunkedArray:
        """Another file's cells say nothing of this one's decimal mark."""
        return self.texts(column)[:0] if column in self.loans else super()._written(column)


def loan_of(table: Table, column: str) -> Loan | None:
    return table.loans.get(column) if isinstance(table, JoinedTable) else None


def with_columns(table: Table, other: Table, partners: Ints, names: Mapping[str, str], on: Mapping[str, str]) -> Table:
    """`names` has the new name of each column that is added, and `on` the other's column for each that was matched.

    A table with no positions takes the other's shapes.
    """
    used = np.zeros(other.length, bool)
    used[partners[partners != NO_PARTNER]] = True
    lender = other.take(used)
    partners = np.append(used.cumsum() - 1, NO_PARTNER)[partners]
    indices = from_numpy(partners, partners == NO_PARTNER)
    added = list(names)
    own_count = len(table.headers)

    @cache
    def fetch(index: int) -> pa.ChunkedArray:
        return table.fetch(index) if index < own_count else lender.cells(added[index - own_count]).take(indices)

    def stored(index: int) -> Floats:
        assert table.stored
        return table.stored(index) if index < own_count else np.full(table.length, np.nan)

    state = {each.name: getattr(table, each.name) for each in fields(table)}
    loans = {name: Loan(lender, column, partners, tuple(on), column in on.values()) for column, name in names.items()}
    state["loans"] = {**state.get("loans", {}), **loans}
    result = replace(
        JoinedTable(**state), headers=[*table.headers, *loans], fetch=fetch, stored=table.stored and stored
    )
    if lender.geometry is None or has_positions(table):
        return result
    shapes = lender.shapes and _shapes_at(lender.shapes, partners)
    return replace(result, geometry=_points_at(lender.geometry, partners), shapes=shapes)


def has_positions(table: Table) -> bool:
    """By its geometry, or by its headers and first cells."""
    single = (name for name in table.names if names_both(name))
    return bool(
        table.geometry
        or pairs_in(table.names)
        or any(holds_wkt(table, name) or holds_both(table, name) for name in single)
    )


def _points_at(points: Callable[[], Geometry], partners: Ints) -> Callable[[], Geometry]:
    def taken() -> Geometry:
        own = points()
        return replace(own, x=np.append(own.x, np.nan), y=np.append(own.y, np.nan)).take(partners)

    return taken


def _shapes_at(shapes: Callable[[], Shapes], partners: Ints) -> Callable[[], Shapes]:
    def taken() -> Shapes:
        own = shapes()
        return replace(own, shapes=np.append(own.shapes, np.array([None]))).take(partners)

    return taken
