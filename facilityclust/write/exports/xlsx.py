"""plan.xlsx: the summary and the plan's tables as the sheets of a workbook."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from facilityclust.model.stamp import stamp_of
from facilityclust.write.contents import Contents
from facilityclust.write.deliveries import delivery_table
from facilityclust.write.exports.overview import figures, sentences
from facilityclust.write.terms import cost_columns, is_itemised, product_columns
from facilityclust.write.timeline import has_horizon, timeline_columns

SHEET_ROWS = 1_048_576
"""Excel's limit, the header included."""
_BATCH_ROWS = 8192
_SAMPLE_ROWS = 1000
_WIDEST = 50
_TEXT_WIDTH = 90


def write(file: BinaryIO, contents: Contents, summary: Mapping[str, Any]) -> None:
    # Rows wait on disk beside the workbook, since the system's folder for such files may be held in memory.
    with TemporaryDirectory(dir=Path(file.name).parent) as folder:
        book = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        for name, text in stamp_of(summary).items():
            book.set_custom_property(name, text)
        _write_summary(book, contents, summary)
        write_table(book, "facilities", [contents.facilities])
        write_table(book, "assignments", (table for table, _, _ in contents.assignments()))
        if contents.links is not None:
            write_table(book, "links", [contents.links.table])
        if contents.hops is not None:
            write_table(book, "backhaul", [contents.hops.table])
        for name, table in chain(_overviews(contents, summary), contents.tables.items()):
            write_table(book, name, [table])
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _overviews(contents: Contents, summary: Mapping[str, Any]) -> Iterator[tuple[str, pa.Table]]:
    """What the report shows of a plan in money, by the name of its sheet."""
    if is_itemised(summary):
        yield "costs", pa.table(cost_columns(summary))
    if products := product_columns(summary):
        yield "products", pa.table(products)
    if has_horizon(summary):
        yield "timeline", pa.table(timeline_columns(summary, by_term=True))
    if contents.solution.problem.levels[-1].supply:
        yield "flows", delivery_table(contents.solution, contents.facilities)


def _write_summary(book: Workbook, contents: Contents, summary: Mapping[str, Any]) -> None:
    sheet = book.add_worksheet("summary")
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, 44, book.add_format({"valign": "top"}))
    sheet.set_column(1, 1, 18)
    sheet.set_column(2, 2, 30, book.add_format({"indent": 1}))
    title = summary["scenario"].get("name") or "Facility plan"
    sheet.write_string(0, 0, title, book.add_format({"bold": True, "font_size": 16}))
    numbers = figures(summary)
    for row, (label, value, unit) in enumerate(numbers, 2):
        style = "0.00%" if unit == "%" else _number_style([value])
        sheet.write_string(row, 0, label)
        sheet.write_number(row, 1, value, book.add_format({"bold": True, "num_format": style}))
        if unit != "%":
            sheet.write_string(row, 2, unit)
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for row, sentence in enumerate(sentences(contents.solution, summary), len(numbers) + 3):
        # Excel does not fit a row's height to merged cells.
        sheet.set_row(row, 15 * math.ceil(len(sentence) / _TEXT_WIDTH))
        sheet.merge_range(row, 0, row, 2, "", wrapped)
        sheet.write_string(row, 0, sentence, wrapped)


def write_table(book: Workbook, name: str, chunks: Iterable[pa.Table]) -> None:
    """Rows that do not fit go on to the sheets `name 2`, `name 3` and so on."""
    rest = iter(chunks)
    first = next(rest)
    batches = (batch for table in chain([first], rest) for batch in table.to_batches(_BATCH_ROWS))
    rows = chain.from_iterable(zip(*(column.to_pylist() for column in batch.columns), strict=True) for batch in batches)
    ahead = list(islice(rows, 1))
    for number in count(1):
        sheet = _add_sheet(book, name if number == 1 else f"{name} {number}", first[:_SAMPLE_ROWS])
        _fill(sheet, first.schema, islice(chain(ahead, rows), SHEET_ROWS - 1))
        if not (ahead := list(islice(rows, 1))):
            return


def _add_sheet(book: Workbook, name: str, sample: pa.Table) -> Worksheet:
    """A sheet with its header, and with columns that suit these rows."""
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 1)
    header = book.add_format({"bold": True, "bg_color": "#DDE6F0", "bottom": 1})
    for index, (field, column) in enumerate(zip(sample.schema, sample.columns, strict=True)):
        values = [value for value in column.to_pylist() if value is not None]
        shown, style = [str(value) for value in values], None
        if pa.types.is_floating(field.type):
            shown = [f"{value:,.4f}" for value in values]
            style = book.add_format({"num_format": "General" if field.name in ("x", "y") else _number_style(values)})
        # The filter's button takes three characters of the header.
        sheet.set_column(index, index, min(max(8, len(field.name) + 3, *map(len, shown)) + 2, _WIDEST), style)
        sheet.write_string(0, index, field.name, header)
    return sheet


def _number_style(values: list[float]) -> str:
    """How such numbers are shown. The cells keep every digit."""
    highest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    return "General" if highest < 0.1 else "#,##0" if all(value % 1 == 0 for value in values) else "#,##0.00"


def _fill(sheet: Worksheet, schema: pa.Schema, rows: Iterable[tuple[Any, ...]]) -> None:
    """Each cell is written by its column's type, so that no text is taken for a formula, a number or a link."""

    def real(row: int, column: int, value: float) -> None:
        if math.isfinite(value):
            sheet.write_number(row, column, value)

    def text(row: int, column: int, value: object) -> None:
        sheet.write_string(row, column, str(value))

    kinds = {
        pa.types.is_floating: real,
        pa.types.is_integer: sheet.write_number,
        pa.types.is_boolean: sheet.write_boolean,
    }
    writers = [next((writer for fits, writer in kinds.items() if fits(kind)), text) for kind in schema.types]
    row = 0
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values):
            if value is not None:
                writers[column](row, column, value)
    sheet.autofilter(0, 0, row, len(writers) - 1)
