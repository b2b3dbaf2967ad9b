"""A sheet of an Excel or OpenDocument workbook."""

import io
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from facilityclust.arrays import Floats
from facilityclust.arrow import from_numpy, texts
from facilityclust.errors import InputError
from facilityclust.files import read_bytes
from facilityclust.read.formats.header import HEAD_ROWS, first_full, is_header, only_part, part_named
from facilityclust.read.formats.padding import padded_cells
from facilityclust.read.table import Table

Rows = dict[int, list[Any]]
"""The rows that are not empty, by their index in the sheet."""


def read_workbook(path: Path, sheet: str | None, section: str, expected: Collection[str]) -> Table:
    """A formula counts as the value that was saved with it. A hidden sheet is read only if it is named."""
    data = read_bytes(path)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet:
            names = [part_named(sheet, book.sheet_names, str(path), section, "sheet")]
        else:
            names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = {name: rows for name in names if (rows := _rows(book, name))}
    except PasswordError:
        raise InputError(f"{path} has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}). Save it again, as .xlsx or CSV.") from None
    heads = {name: _head(rows) for name, rows in sheets.items()}
    named = {name: [at for at, cells in head.items() if is_header(cells, expected)] for name, head in heads.items()}
    name = only_part(list(sheets), [name for name in sheets if named[name]], str(path), section, "sheet")
    rows, head = sheets[name], heads[name]
    header = named[name][0] if named[name] else list(head)[first_full(list(head.values()))]
    for row, column, digits in padded_cells(data, name):
        if row in rows and type(value := rows[row][column]) in (int, float) and value >= 0 and value % 1 == 0:
            rows[row][column] = f"{value:0{digits}.0f}"
    return _table(f"{path} (sheet '{name}')" if len(book.sheet_names) > 1 else str(path), rows, header)


def _rows(book: CalamineWorkbook, name: str) -> Rows:
    # An error such as #REF! must not pass for a blank, which can mean something.
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return {index: row for index, row in enumerate(rows) if _filled(row)}


def _filled(cells: Sequence[Any]) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _head(rows: Rows) -> dict[int, list[str]]:
    return {index: [_text(cell) for cell in rows[index]] for index in list(rows)[:HEAD_ROWS]}


def _table(source: str, rows: Rows, header: int) -> Table:
    below = [index for index in rows if index > header]
    kept = [cells for cells in zip(*(rows[index] for index in (header, *below)), strict=True) if _filled(cells)]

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
