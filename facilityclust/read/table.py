"""A table with named columns, whatever the format that it came in."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facilityclust.read import numbers
from facilityclust.read.decimals import ColumnOfFigures
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.arrow import from_numpy, joined, texts, to_numpy
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.runtime.progress import tell

Found = TypeVar("Found")

LARGEST = 1e30
"""No position or weight is larger. Such a number is a mark for missing data, and sums of its squares could overflow."""


@dataclass(frozen=True, eq=False)
class Geometry:
    """A layer's points, NaN where it has none."""

    x: Floats
    y: Floats
    crs: str | None = None
    """The CRS that the file states."""
    lonlat: bool = False
    """Whether the format implies longitude and latitude when no CRS is stated."""
    widest: Floats | None = None
    """Where points stand for areas: the west, south, east and north of the widest."""

    def take(self, rows: Ints | Bools) -> "Geometry":
        return replace(self, x=self.x[rows], y=self.y[rows])


@dataclass(frozen=True, eq=False)
class Shapes:
    """A layer's shapely geometries, None where it has none. The rest is as in `Geometry`."""

    shapes: NDArray[np.object_]
    crs: str | None = None
    lonlat: bool = False

    def take(self, rows: Ints | Bools) -> "Shapes":
        return replace(self, shapes=self.shapes[rows])


class Whole(Protocol):
    """The input of which a table holds only some rows. The methods are those of `Table`."""

    def head(self) -> "Table": ...

    def first(self, topic: Hashable, find: Callable[["Table"], Found | None]) -> Found | None: ...

    def tell(self, what: str, topic: Hashable = None) -> None: ...


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are passed by the names that `find` returns, and rows count from 0."""

    source: str
    """The file's name, for messages."""
    headers: Sequence[str]
    length: int
    fetch: Callable[[int], pa.ChunkedArray]
    """The column under the header with this index."""
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where the user finds a row, such as "line 7"."""
    geometry: Callable[[], Geometry] | None = None
    section: str = "demand"
    """The scenario's key for this file, under which its reading keys stand."""
    decimal: str | None = None
    """The decimal mark, if the scenario gives it."""
    regional: bool = False
    """Whether the format is usual with decimal commas, so that 1.200 cannot be taken as it stands."""
    shapes: Callable[[], Shapes] | None = None
    stored: Callable[[int], Floats] | None = None
    """Where a column may mix numbers and text, as in a sheet: the cells that are numbers, and NaN for the others."""
    form: str = ""
    """How text or a sheet is laid out, in words. It is empty for formats that state their own layout."""
    whole: Whole | None = None
    """Set if these are only some of the rows, which must not decide alone how the input is read."""
    numbered: bool = False
    """Whether the file has no header, so that its columns are named 1, 2 and so on."""
    pooled: bool = False
    """Whether these are a raster's cells, on which any `spacing_m` has acted already."""
    chosen_by: tuple[str, ...] = ()
    """The columns that `where` and `join` have gone by."""
    folder: Path = Path()
    """Where the files that its reading keys name are found."""

    @property
    def top(self) -> "Table":
        """A table that starts with the input's first rows."""
        return self.whole.head() if self.whole else self

    def first(self, topic: Hashable, find: Callable[["Table"], Found | None]) -> Found | None:
        """What `find` finds in the input, or in the first part of it where it finds anything. `topic` names it."""
        return self.whole.first(topic, find) if self.whole else find(self)

    def tell(self, what: str, topic: Hashable = None) -> None:
        """A notice, which all parts of an input give only once for each text or `topic`."""
        if self.whole:
            self.whole.tell(what, topic)
        else:
            tell(what)

    @cached_property
    def names(self) -> list[str]:
        """The headers, trimmed, and made distinct where they are blank or repeated."""
        names: dict[str, None] = {}
        for number, header in enumerate(self.headers, 1):
            name = header.strip()
            names[name if name and name not in names else f"{name} column {number}".strip()] = None
        return list(names)

    def matches(self, name: str) -> list[str]:
        """The columns with this header; failing that, those that differ only in case and spaces."""
        pairs = list(zip(self.names, self.headers, strict=True))
        exact = [own for own, header in pairs if name in (own, header.strip())]
        return exact or [own for own, header in pairs if folded(header) == folded(name)]

    def find(self, name: str, key: str) -> str:
        """The one column that the scenario's `key` means by `name`."""
        found = self.matches(name)
        if not found:
            raise InputError(
                f"{self.source} has no column '{name}' for {self.section}.{key}. {suggest(name, self.names)}"
                + self.header_advice
            )
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named '{name}'. Rename all but one.")
        return found[0]

    @property
    def header_advice(self) -> str:
        """For a message that lists the columns: a sentence on the key `header`, if they may be a row's cells."""
        if not self.form or self.numbered or not any(map(numbers.is_figure, self.headers)):
            return ""
        return f" {no_header_cure(self.section)}"

    def cells(self, column: str) -> pa.ChunkedArray:
        """A column in the type that the file gives it."""
        cells = self.fetch(self.names.index(column))
        return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells

    def texts(self, column: str) -> pa.ChunkedArray:
        """A column as text, exactly as written. An empty cell may be null."""
        cells = self.cells(column)
        if pa.types.is_floating(cells.type):
            # A GIS holds long ids as floats, which Arrow would write with an exponent.
            with suppress(pa.ArrowInvalid):
                cells = cells.cast(pa.int64())
        try:
            return cells.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return pa.chunked_array([texts(None if cell is None else str(cell) for cell in cells.to_pylist())])

    def missing(self, column: str) -> Bools:
        """Which cells are blank, or NaN in a column of numbers."""
        cells = self.cells(column)
        return np.isnan(self.numbers(column)) if pa.types.is_floating(cells.type) else blanks(self.texts(column))

    def codes(self, column: str) -> tuple[list[str], NDArray[np.int32]]:
        """A column's different texts, in order of first use, and which of them each row holds."""
        encoded = joined(self.texts(column).dictionary_encode(null_encoding="encode"))
        return [text or "" for text in encoded.dictionary.to_pylist()], to_numpy(encoded.indices)

    def stacked(self, columns: Sequence[str], name: str) -> "Table":
        """These columns end to end, as a table of one column."""
        parts = [self.cells(column) for column in columns]
        if len({part.type for part in parts}) > 1:
            numeric = all(holds_numbers(part) or part.null_count == len(part) for part in parts)
            parts = [part.cast(pa.float64(), safe=False) for part in parts] if numeric else [*map(self.texts, columns)]
        cells = pa.chunked_array([chunk for part in parts for chunk in part.chunks])

        def locate(row: int) -> str:
            return f"{self.locate(row % self.length)}, column '{excerpt(columns[row // self.length])}'"

        own = self.stored
        stored = own and (lambda _: np.concatenate([own(self.names.index(column)) for column in columns]))
        return replace(
            self, headers=[name], length=len(cells), fetch=lambda _: cells, locate=locate, geometry=None, stored=stored
        )

    def head(self, count: int) -> "Table":
        """The first rows, without their geometry."""
        return self.part(0, count)

    def part(self, start: int, stop: int) -> "Table":
        """These rows, without their geometry."""
        own = self.stored
        return replace(
            self,
            length=min(stop, self.length) - start,
            fetch=lambda index: self.fetch(index)[start:stop],
            locate=lambda row: self.locate(start + row),
            stored=own and (lambda index: own(index)[start:stop]),
            geometry=None,
        )

    def take(self, rows: Ints | Bools) -> "Table":
        """The rows at these indices, or where a mask is true, with their geometry and their places in the file."""
        if rows.dtype == bool:
            rows = np.flatnonzero(rows)
        indices = from_numpy(rows)
        stored = self.stored
        geometry = self.geometry
        shapes = self.shapes
        return replace(
            self,
            length=len(rows),
            fetch=cache(lambda index: self.fetch(index).take(indices)),
            locate=lambda row: self.locate(int(rows[row])),
            stored=stored and (lambda index: stored(index)[rows]),
            geometry=geometry and (lambda: geometry().take(rows)),
            shapes=shapes and (lambda: shapes().take(rows)),
        )

    def with_numbers(self, columns: Mapping[str, Floats]) -> "Table":
        """With other values in these columns."""
        cells = {self.names.index(name): pa.chunked_array([from_numpy(values)]) for name, values in columns.items()}
        return replace(self, fetch=lambda index: cells[index] if index in cells else self.fetch(index))

    def numbers(self, column: str, grouped: bool = True) -> Floats:
        """A column as a new array of numbers, NaN where blank. `grouped` allows thousands marks and a currency."""
        cells = self.cells(column)
        if holds_numbers(cells):
            return np.array(to_numpy(cells), dtype=float)
        values = ColumnOfFigures(self, column, grouped).parsed(self._written(column))
        return np.where(np.isnan(values), self.stored(self.names.index(column)), values) if self.stored else values

    def _written(self, column: str) -> pa.ChunkedArray:
        """A column's text, without the cells that the file holds as numbers."""
        cells = self.texts(column)
        if not self.stored:
            return cells
        return cells.take(from_numpy(np.arange(len(cells)), ~np.isnan(self.stored(self.names.index(column)))))

    def fault(self, rows: Bools, column: str, problem: str) -> InputError:
        """The error for the first of these rows: its place, the column, the cell and `problem`."""
        row, others = int(rows.argmax()), int(rows.sum()) - 1
        cell = (self.texts(column)[row].as_py() or "").strip()
        shown = f"'{excerpt(cell)}'" if cell and not self.missing(column)[row] else "blank"
        more = f" The same goes for {others:,} more row{'s' * (others > 1)}." if others else ""
        return InputError(f"{self.source}, {self.locate(row)}: '{excerpt(column)}' is {shown}, {problem}{more}")

    @cached_property
    def marks_in_use(self) -> set[str]:
        """The decimal marks that some column of text leaves beyond doubt."""
        if self.top is not self:
            return self.top.marks_in_use
        written = (name for name in self.names if not holds_numbers(self.cells(name)))
        fits = (numbers.fitting_marks(numbers.figures(self._written(name)[: numbers.SAMPLE])) for name in written)
        return {marks[0] for marks in fits if len(marks) == 1}


def no_header_cure(section: str) -> str:
    return (
        f"If the file has no header line, set {section}.header = false, "
        'and name its columns by their numbers, such as "1" and "2".'
    )


def folded(name: str) -> str:
    """A header without its letter case and spaces. An underscore within it counts as a space."""
    return re.sub(r"\s|(?<=[^\W_])_(?=[^\W_])", "", name.casefold())


def holds_numbers(cells: pa.ChunkedArray) -> bool:
    """Whether the file itself gives these cells a type of number."""
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def blanks(cells: pa.ChunkedArray | pa.Array) -> Bools:
    """Which cells of text are null, empty or only spaces."""
    filled = pc.and_(pc.binary_length(cells).cast(pa.bool_()), pc.invert(pc.utf8_is_space(cells)))
    return ~to_numpy(filled)
