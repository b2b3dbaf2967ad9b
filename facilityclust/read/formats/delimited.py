"""CSV and its kin, as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from facilityclust.read.formats.header import HEAD_ROWS, likely_header, named_header, refuse_data_as_header
from facilityclust.read.table import Table, blanks
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.parallel import thread_count
from facilityclust.runtime.progress import tell

# The comma comes last, to lose a tie: it is also a decimal mark.
_SEPARATORS = "\t;|,"
HEAD_BYTES = 1 << 18
LONGEST_CELL = 1 << 24
"""In letters. A country's outline in WKT fits; a quote that is left open is met before it fills the memory."""
# The limit is the process's own, and by default too low for a county's outline.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    above: int
    """The lines before the first row: the header, and whatever stands over it."""
    numbered: bool = False
    """Whether the file has no header. `header` then holds the cells of its first row."""

    @property
    def spaced(self) -> bool:
        """Whether a space after each separator belongs to it, as the header shows."""
        return len(self.header) > 1 and all(name.startswith(" ") for name in self.header[1:])

    @property
    def names(self) -> list[str]:
        if self.numbered:
            return [str(number) for number in range(1, len(self.header) + 1)]
        return [name.strip().strip('"') for name in self.header] if self.spaced else self.header

    def kept(self, columns: Sequence[pa.ChunkedArray]) -> list[int]:
        """The columns that have a header or a cell."""
        return [i for i, name in enumerate(self.names) if name.strip() or not blanks(columns[i]).all()]


def read_delimited(data: bytes, source: str, expected: Collection[str], header: bool | None, section: str) -> Table:
    """The table in UTF-8 text. Column names that are `expected` tell its header from title rows."""
    layout = find_layout(data, source, expected, header, section)

    def short(lines: list[int]) -> None:
        tell(
            f"{source}: {len(lines):,} row(s), the first on line {lines[0]}, have fewer cells than the "
            "header. Their last columns are read as blank."
        )

    start = line_end(data, layout.above)
    columns = cells_in(data, start, layout, source, short)
    kept = layout.kept(columns)
    names, columns = [layout.names[i] for i in kept], [columns[i] for i in kept]
    return table_of(names, columns, layout, source, lambda row: line_of(row, data, start, layout, source))


def table_of(
    names: Sequence[str], columns: Sequence[pa.ChunkedArray], layout: Layout, source: str, locate: Callable[[int], str]
) -> Table:
    header = "no header" if layout.numbered else f"header on line {layout.above}"
    form = f"{layout.separator!r} between cells, {header}"
    table = Table(source, names, len(columns[0]), columns.__getitem__, locate, form=form)
    return replace(table, regional=layout.separator != ",", numbered=layout.numbered)


def cells_in(
    data: bytes, start: int, layout: Layout, source: str, short: Callable[[list[int]], None]
) -> list[pa.ChunkedArray]:
    """The columns of the rows from byte `start` on. `short` gets the lines that lack cells, if there are any."""
    if (zero := data.find(b"\0", start)) >= 0:
        line = layout.above + len(data[start : zero + 1].splitlines())
        raise InputError(
            f"{source}, line {line} holds bytes of zero, as a damaged or padded file does. Export it again."
        )
    columns = _regular_columns(data, start, layout) or _irregular_columns(data, start, layout, source, short)
    return _without_empty_rows(columns)


def line_of(row: int, data: bytes, start: int, layout: Layout, source: str) -> str:
    line, _ = next(islice(_rows(data, start, layout, source, strict=False), row, None))
    return f"line {line}"


def line_end(data: bytes, line: int) -> int:
    """The bytes up to the end of a line, counted from 1."""
    if line == 0:
        return 0
    return next(islice(re.finditer(rb"\r\n?|\n|\Z", data), line - 1, None)).end()


def find_layout(data: bytes, source: str, expected: Collection[str], header: bool | None, section: str) -> Layout:
    """`header` is the scenario's key."""
    rest_of_line = re.compile(rb"[^\r\n]*").match(data, HEAD_BYTES)
    assert rest_of_line
    head = data[: rest_of_line.end()].decode(errors="ignore")
    if "\0" in head:
        raise InputError(f"{source} does not look like text. Save it as CSV in UTF-8, or set {section}.encoding.")
    stated = re.match(r'"?sep=([ -~\t])', head, re.IGNORECASE)
    readings = [_head_rows(head, each)[bool(stated) :] for each in (stated[1] if stated else _SEPARATORS)]
    if not any(readings):
        raise InputError(f"{source} has no header. It needs a line of column names, then a line for each row.")
    if header is False:
        return replace(_evenest(readings)[0], above=int(bool(stated)), numbered=True)
    layout = _header_row(readings, expected)
    if header is None:
        refuse_data_as_header(layout.names, expected, f"{source}, line {layout.above}", section)
    return layout


def _header_row(readings: list[list[Layout]], expected: Collection[str]) -> Layout:
    """`readings` are the first rows under each separator."""
    found = ((rows, named_header([row.header for row in rows], expected)) for rows in readings)
    named = [rows[index] for rows, index in found if index is not None]
    if named:
        return min(named, key=lambda row: row.above)
    rows = _evenest(readings)
    return rows[likely_header([row.header for row in rows], expected)]


def _evenest(readings: list[list[Layout]]) -> list[Layout]:
    """The reading in which the most rows have the same number of cells."""

    def evenness(rows: list[Layout]) -> int:
        return max(Counter(len(row.header) for row in rows if len(row.header) > 1).values(), default=0)

    return max(filter(None, readings), key=evenness)


def _head_rows(head: str, separator: str) -> list[Layout]:
    """Each of the first rows, as the header that it might be."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows = []
    try:
        for cells in islice(filter(_filled, reader), HEAD_ROWS):
            rows.append(Layout(separator, cells, reader.line_num))
    except csv.Error:
        # Under the wrong separator, a quote can run on past the longest cell that csv allows.
        pass
    return rows


def _regular_columns(data: bytes, start: int, layout: Layout) -> list[pa.ChunkedArray] | None:
    """The quick way: None unless each row is one line with a cell for each header."""
    if layout.spaced:
        return None
    names, quoted = [str(i) for i in range(len(layout.header))], data.find(b'"', start) >= 0
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(_buffer(data)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=thread_count() > 1),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets a quote that is never closed swallow the rows below it.
    if quoted and any(_breaks_a_line(chunk) for cells in table.columns for chunk in cells.chunks):
        return None
    return list(table.columns)


def _breaks_a_line(cells: pa.Array) -> bool:
    """A search of all the cells' bytes at once, which is far quicker than a pattern for each."""
    text = bytes(cells.buffers()[2] or b"")
    return b"\n" in text or b"\r" in text


def _buffer(data: bytes) -> pa.Buffer:
    """A small file is copied into Arrow's own memory.

    Arrow's threads let go of it a moment after reading. If it is Python's, and Python is exiting by then, the
    process aborts. A large file leaves them time enough.
    """
    if len(data) > 1 << 22:
        return pa.py_buffer(data)
    stream = pa.BufferOutputStream()
    stream.write(data)
    return stream.getvalue()


def _irregular_columns(
    data: bytes, start: int, layout: Layout, source: str, on_short: Callable[[list[int]], None]
) -> list[pa.ChunkedArray]:
    width, short = len(layout.header), []
    columns: list[list[str | None]] = [[] for _ in range(width)]
    for line, cells in _rows(data, start, layout, source, strict=True):
        if _filled(cells[width:]):
            model = "first row" if layout.numbered else "header"
            raise InputError(
                f"{source}, line {line}: there are {len(cells)} cells, but the {model} has {width}. "
                f'Put "quotes" around any cell that holds {layout.separator!r}, or name every column.'
            )
        if len(cells) < width and _filled(layout.header[len(cells) :]):
            short.append(line)
        for column, cell in zip(columns, cells + [""] * width, strict=False):
            column.append(cell or None)
    if short and short[-1] == line and not data.endswith((b"\n", b"\r")) and not _is_note(cells):
        raise InputError(
            f"{source} looks cut short: it ends within line {line}, after {len(cells)} of {width} cells. "
            "Copy or export it again; or, if that row is whole, end it with a line break."
        )
    if short:
        on_short(short)
    return [pa.chunked_array([texts(column)]) for column in columns]


def _is_note(cells: list[str]) -> bool:
    """Whether a row is a few words on their own, such as a table's source."""
    return len(cells) == 1 and " " in cells[0].strip()


def _rows(data: bytes, start: int, layout: Layout, source: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line that it starts on."""
    lines = io.TextIOWrapper(io.BytesIO(data[start:]), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=strict)
    line = layout.above + 1
    try:
        for cells in reader:
            if _filled(cells):
                yield line, cells
            line = layout.above + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and line == layout.above + reader.line_num:
            raise InputError(
                f"{source}, line {line}: a cell is longer than {LONGEST_CELL:,} letters. Shorten or remove it."
            ) from None
        raise InputError(
            f"{source}, line {line}: a quote is not closed at the end of its cell. "
            'Close it, and write a quote inside a cell as "". If the file is cut short, copy it again.'
        ) from None


def _filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _without_empty_rows(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    empty = np.ones(len(columns[0]), dtype=bool)
    for cells in columns:
        empty &= blanks(cells)
        if not empty.any():
            return columns
    return [cells.filter(from_numpy(~empty)) for cells in columns]
