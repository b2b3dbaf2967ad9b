"""A column of text as numbers: which mark sets off its decimals, and which currency it is in."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.read import numbers
from facilityclust.read.money import Money, money_in
from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.arrow import to_numpy
from facilityclust.runtime.errors import InputError

Found = TypeVar("Found")


class TableOfText(Protocol):
    """What this needs of a `Table`, which explains each."""

    @property
    def source(self) -> str: ...
    @property
    def section(self) -> str: ...
    @property
    def decimal(self) -> str | None: ...
    @property
    def regional(self) -> bool: ...
    @property
    def whole(self) -> object: ...
    @property
    def marks_in_use(self) -> set[str]: ...
    def texts(self, column: str) -> pa.ChunkedArray: ...
    def first(self, topic: Hashable, find: Callable[[Any], Found | None]) -> Found | None: ...
    def tell(self, what: str, topic: Hashable = None) -> None: ...
    def fault(self, rows: Bools, column: str, problem: str) -> InputError: ...


@dataclass(frozen=True)
class ColumnOfFigures:
    table: TableOfText
    column: str
    grouped: bool
    """Whether it may have thousands marks and a currency."""

    def parsed(self, cells: pa.ChunkedArray) -> Floats:
        if self.table.whole and not self.table.decimal and _holds_marks(cells):
            return self._parsed_as_elsewhere(cells)
        values = None if self.table.decimal == "," else numbers.plain_numbers(cells)
        if values is not None and (
            self.table.decimal or self.table.whole or not self.grouped or self._points_are_decimal(cells)
        ):
            return values
        cells, money = self._figures(cells)
        return numbers.numbers_with(cells, self._decimal_mark(cells, money))

    def _figures(self, cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Money | None]:
        """The cells tidied and without their currency, which must be the same throughout the input."""
        cells = numbers.tidied(cells)
        money = money_in(cells) if self.grouped else None
        if money is None:
            return cells, None
        currencies = money.currencies()

        def first_currency(table: TableOfText) -> str | None:
            own = money if table is self.table else money_in(numbers.tidied(table.texts(self.column)))
            return next(iter(own.currencies())) if own else None

        usual = self.table.first(("currency", self.column), first_currency)
        for currency, rows in currencies.items():
            if currency != usual:
                raise self.table.fault(
                    rows, self.column, f"but earlier rows are in {usual}. Convert all to one currency."
                )
        return money.figures, money

    def _parsed_as_elsewhere(self, cells: pa.ChunkedArray) -> Floats:
        """With the decimal mark of the input's first cell that fits only one."""

        def sure_mark(table: TableOfText) -> str | None:
            written = numbers.figures(table.texts(self.column))
            point, comma = (numbers.misfits(written, mark, self.grouped) for mark in numbers.MARKS)
            return ("," if point[(point ^ comma).argmax()] else ".") if (point ^ comma).any() else None

        mark = self.table.first(("mark", self.column, self.grouped), sure_mark)
        if mark == "." and (values := numbers.plain_numbers(cells)) is not None:
            return values
        cells, money = self._figures(cells)
        if mark and numbers.misfits(cells, mark, self.grouped).any():
            raise self._no_number(cells, mark)
        return numbers.numbers_with(cells, mark or self._decimal_mark(cells, money))

    def _points_are_decimal(self, cells: pa.ChunkedArray) -> bool:
        """Whether plain numbers can be taken as they stand, by tests that spare a pass over every cell."""
        return bool(
            numbers.misfits(numbers.tidied(cells[: numbers.SAMPLE]), ",").any()
            or (not self.table.regional and self.table.marks_in_use != {","})
            or not numbers.marked(cells).any()
        )

    def _decimal_mark(self, cells: pa.ChunkedArray, money: Money | None) -> str:
        fitting = numbers.fitting_marks(cells, self.grouped)
        if self.table.decimal in fitting or (len(fitting) == 1 and not self.table.decimal):
            return self.table.decimal or fitting[0]
        if self.table.decimal or not fitting:
            raise self._no_number(cells)
        doubtful = numbers.marked(cells)
        if not doubtful.any():
            return "."
        if money:
            return self._mark_of_money(money, doubtful)
        example = cells[int(doubtful.argmax())].as_py()
        points_only = not self.table.regional and not to_numpy(pc.match_substring(cells, ",")).any()
        if points_only and self.table.marks_in_use != {","}:
            return "."
        if points_only or len(self.table.marks_in_use) != 1:
            raise self._two_readings(doubtful)
        (mark,) = self.table.marks_in_use
        self.table.tell(
            f"{self.table.source}: '{mark}' is the decimal mark in other columns, so {example} in '{self.column}' "
            f"is read with {'decimals' if mark in example else 'thousands'}. "
            f"Set {self.table.section}.decimal if that is wrong.",
            ("mark", self.column),
        )
        return mark

    def _mark_of_money(self, money: Money, doubtful: Bools) -> str:
        """For sums with three digits after their one mark. Only the key `decimal` makes decimals of those."""
        commas = to_numpy(pc.match_substring(money.figures, ","))
        if commas.any() and (doubtful & ~commas).any():
            raise self._two_readings(doubtful)
        mark = "." if commas.any() else ","
        if self.table.marks_in_use == {mark}:
            return mark
        if (unsure := doubtful & ~money.in_thousands()).any():
            raise self._two_readings(unsure)
        if self.table.marks_in_use:
            example = self.table.texts(self.column)[int(doubtful.argmax())].as_py().strip()
            self.table.tell(
                f"{self.table.source}: {example} in '{self.column}' is read with thousands, though other columns "
                f"have that mark before decimals. Set {self.table.section}.decimal if that is wrong.",
                ("mark", self.column),
            )
        return mark

    def _two_readings(self, rows: Bools) -> InputError:
        return self.table.fault(
            rows,
            self.column,
            "where the mark could set off decimals or thousands. "
            f'Set {self.table.section}.decimal to "." or "," to say which is the decimal mark.',
        )

    def _no_number(self, cells: pa.ChunkedArray, mark: str | None = None) -> InputError:
        wrong = {mark: numbers.misfits(cells, mark, self.grouped) for mark in numbers.MARKS}
        if (neither := wrong["."] & wrong[","]).any():
            return self.table.fault(neither, self.column, "which is not a number. Write a plain number, with no unit.")
        mark = mark or self.table.decimal or min(wrong, key=lambda mark: wrong[mark].sum())
        reason = f"{self.table.section}.decimal says" if self.table.decimal else "other rows say"
        return self.table.fault(
            wrong[mark], self.column, f"but {reason} that the decimal mark is '{mark}'. Use one mark."
        )


def _holds_marks(cells: pa.ChunkedArray) -> bool:
    """Whether any cell holds a point or a comma. Mostly the first few tell."""
    return any(to_numpy(pc.match_substring(some, mark)).any() for some in (cells[:10], cells) for mark in numbers.MARKS)
