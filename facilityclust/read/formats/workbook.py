"""A sheet of an Excel or OpenDocument workbook."""

import io
import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from facilityclust.read.formats.archive import unpacking
from facilityclust.read.formats.header import (
    HEAD_ROWS,
    best_fitting,
    likely_header,
    named_header,
    only_part,
    part_named,
    refuse_data_as_header,
)
from facilityclust.read.formats.padding import padded_cells
from facilityclust.read.formats.stray_cells import check_xls, check_xlsx_sheet, check_zipped_workbook
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import read_bytes
from facilityclust.scenario.schema import Source


class _Sheet(NamedTuple):
    rows: dict[int, list[Any]]
    """Those that are not empty, by their index in the sheet."""
    margin: int
    """The empty columns to the left of them."""


def read_workbook(data: bytes, path: Path, keys: Source, section: str, expected: Collection[str]) -> Table:
    """A formula counts as the value that was saved with it. A hidden sheet is read only if it is named."""
    with _opened_workbook(data, path) as (book, xlsx):
        if keys.sheet:
            names = [part_named(keys.sheet, book.sheet_names, str(path), section, "sheet")]
        else:
            names = _visible(book)
        if xlsx:
            for name in names:
                check_xlsx_sheet(xlsx, name, path)
        sheets = {name: sheet for name in names if (sheet := _sheet(book, name)).rows}
        header_rows = {name: _header_row(sheet, expected) for name, sheet in sheets.items()}
        headers = {name: [*map(_text, sheets[name].rows[row])] for name, row in header_rows.items()}
        fitting = [] if keys.header is False else best_fitting(headers, expected, keys)
        name = only_part(list(sheets), fitting, str(path), section, "sheet")
        sheet = sheets[name]
        if xlsx:
            _pad(sheet, padded_cells(xlsx, name))
    source = f"{path} (sheet '{name}')" if len(book.sheet_names) > 1 else str(path)
    if keys.header is False:
        return _table(source, sheet, None)
    header = header_rows[name]
    table = _table(source, sheet, header)
    if keys.header is None:
        refuse_data_as_header(table.headers, expected, f"{source}, row {header + 1}", section)
    return table


def visible_sheets(path: Path) -> list[str]:
    with _opened_workbook(read_bytes(path), path) as (book, _):
        return _visible(book)


def _visible(book: CalamineWorkbook) -> list[str]:
    return [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]


@contextmanager
def _opened_workbook(data: bytes, path: Path) -> Iterator[tuple[CalamineWorkbook, ZipFile | None]]:
    """The workbook, and its archive if it is an .xlsx or .xlsm. The content decides the format, and not the name."""
    archive = None
    try:
        with unpacking(path):
            if data.startswith(b"PK"):
                archive = ZipFile(io.BytesIO(data))
                check_zipped_workbook(archive, len(data), path)
            else:
                check_xls(data, path)
            is_xlsx = archive and "xl/workbook.xml" in archive.namelist()
            yield CalamineWorkbook.from_filelike(io.BytesIO(data)), archive if is_xlsx else None
    except PasswordError:
        raise InputError(f"{path} has a password. Save a copy without one.") from None
    except (CalamineError, ParseError, LookupError, OSError, struct.error) as error:
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). It may be cut short. Save it again, as .xlsx or CSV."
        ) from None


def _sheet(book: CalamineWorkbook, name: str) -> _Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    top, margin = sheet.start or (0, 0)
    # An error such as #REF! must not pass for a blank, which can mean something.
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=True, preserve_errors=True)
    return _Sheet({index: row for index, row in enumerate(rows, top) if _filled(row)}, margin)


def _pad(sheet: _Sheet, padded: Iterable[tuple[int, int, int]]) -> None:
    """Write whole numbers with the leading zeros that the sheet shows."""
    for row, column, digits in padded:
        cells = sheet.rows.get(row, [])
        at = column - sheet.margin
        if 0 <= at < len(cells) and type(cells[at]) in (int, float) and cells[at] >= 0 and cells[at] % 1 == 0:
            cells[at] = f"{cells[at]:0{digits}.0f}"


def _filled(cells: Sequence[Any]) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _header_row(sheet: _Sheet, expected: Collection[str]) -> int:
    head = [[_text(cell) for cell in row] for row in islice(sheet.rows.values(), HEAD_ROWS)]
    found = named_header(head, expected)
    if found is None:
        found = likely_header(head, expected)
    return next(islice(sheet.rows, found, None))


def _table(source: str, sheet: _Sheet, header: int | None) -> Table:
    """With no `header`, column A is named 1."""
    if header is None:
        below = list(sheet.rows)
        top = [""] * len(sheet.rows[below[0]])
    else:
        below = [index for index in sheet.rows if index > header]
        top = sheet.rows[header]
    columns = zip(top, *(sheet.rows[index] for index in below), strict=True)
    by_number = {number: cells for number, cells in enumerate(columns, sheet.margin + 1) if _filled(cells)}
    kept = list(by_number.values())

    @cache
    def stored(index: int) -> Floats:
        return np.array([cell if type(cell) in (int, float) else np.nan for cell in kept[index][1:]], dtype=float)

    @cache
    def fetch(index: int) -> pa.ChunkedArray:
        cells, values = kept[index][1:], stored(index)
        empty = np.isnan(values)
        if empty.all() or _filled([cells[row] for row in np.flatnonzero(empty)]):
            timed = any(isinstance(cell, datetime) for cell in cells)
            return pa.chunked_array([texts(_text(cell, timed) or None for cell in cells)])
        whole = not empty.any() and (values % 1 == 0).all() and np.abs(values).max() < 2**53
        return pa.chunked_array([from_numpy(values.astype(np.int64) if whole else values, empty)])

    headers = [_text(cells[0]) for cells in kept]
    table = Table(source, headers, len(below), fetch, lambda row: f"row {below[row] + 1}", regional=True, stored=stored)
    if header is None:
        return replace(table, headers=list(map(str, by_number)), form="no header", numbered=True)
    return replace(table, form=f"header on row {header + 1}")


def _text(cell: Any, timed: bool = False) -> str:
    """A cell as the sheet shows it. Among times of day (`timed`), a bare date is midnight."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    if timed and type(cell) is date:
        return str(datetime.combine(cell, time()))
    return cell.value if isinstance(cell, CellError) else str(cell)
