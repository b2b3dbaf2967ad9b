"""The refusal of a sheet with a cell far from its table.

calamine lays out the whole rectangle round a sheet's cells, at 32 bytes a cell, and has no way to ask its size first.
One stray cell in a file of 5 kB would so take gigabytes.
"""

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from facilityclust.read.formats.archive import require_sane_size
from facilityclust.read.formats.filled_cells import (
    Cells,
    ods_sheets,
    xls_sheets,
    xlsb_cells,
    xlsx_cells,
    xlsx_stated_area,
)
from facilityclust.read.formats.padding import sheet_member
from facilityclust.runtime.errors import InputError, excerpt

_HARMLESS_CELLS = 4_000_000
"""A rectangle of this size takes 130 MB."""
_MOST_EMPTY = 4
"""A larger one may be this many times what its rows and columns with a value span."""
_QUICK_BYTES = 1 << 20
"""The cells of so much XML are found in a hundredth of a second or two."""
_FEWEST_CELL_BYTES = 8
_MOST_CELL_BYTES = 500
"""A cell takes about 30 bytes of XML. A stated size far from that counts empty formats, or was never filled in."""


def check_zipped_workbook(archive: ZipFile, packed_bytes: int, path: Path) -> None:
    """Before calamine opens the file, since it then loads every sheet of an .ods."""
    unpacked_bytes = sum(member.file_size for member in archive.infolist())
    require_sane_size(path, packed_bytes, unpacked_bytes)
    for name, cells in _ods_or_xlsb_sheets(archive):
        _refuse_stray_cell(cells, name, path)


def check_xls(data: bytes, path: Path) -> None:
    """Before calamine opens the file, since it then loads every sheet."""
    for name, cells in xls_sheets(data):
        _refuse_stray_cell(cells, name, path)


def check_xlsx_sheet(archive: ZipFile, name: str, path: Path) -> None:
    """Before calamine loads this sheet. A large one is spared the search if the size that it states fits its XML."""
    member = archive.getinfo(sheet_member(archive, name))
    with archive.open(member) as sheet:
        if member.file_size > _QUICK_BYTES:
            area = xlsx_stated_area(sheet)
            if area * _FEWEST_CELL_BYTES <= member.file_size <= area * _MOST_CELL_BYTES:
                return
            sheet.seek(0)
        _refuse_stray_cell(xlsx_cells(sheet), name, path)


def _ods_or_xlsb_sheets(archive: ZipFile) -> Iterator[tuple[str, Cells]]:
    """Those of an .xlsb go by the names of their parts, such as sheet1."""
    for member in archive.namelist():
        if member == "content.xml":
            with archive.open(member) as content:
                yield from ods_sheets(content)
        elif member.startswith("xl/worksheets/sheet") and member.endswith(".bin"):
            yield Path(member).stem, xlsb_cells(archive.read(member))


def _refuse_stray_cell(cells: Cells, sheet: str, path: Path) -> None:
    # One cell of each row, and one of each column.
    column_in: dict[int, int] = {}
    row_in: dict[int, int] = {}
    for row, column in cells:
        column_in[row] = column
        row_in[column] = row
    if not column_in:
        return
    height = max(column_in) - min(column_in) + 1
    width = max(row_in) - min(row_in) + 1
    if height * width <= max(_HARMLESS_CELLS, _MOST_EMPTY * len(column_in) * len(row_in)):
        return
    from xlsxwriter.utility import xl_rowcol_to_cell

    if height / len(column_in) > width / len(row_in):
        far = xl_rowcol_to_cell(max(column_in), column_in[max(column_in)])
    else:
        far = xl_rowcol_to_cell(row_in[max(row_in)], max(row_in))
    raise InputError(
        f"{path}, sheet '{excerpt(sheet)}': cell {far} holds something, if only a space, far from the other cells. "
        "Reading all that lies between would fill the memory. Delete that cell, and save the workbook again."
    )
