"""The tables of a stored plan: the files of its folder, or the sheets or layers of one export."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from facilityclust.read.formats.opening import open_table
from facilityclust.read.formats.totals import without_totals
from facilityclust.read.table import Table
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Source

if TYPE_CHECKING:
    import pandas as pd

SECTION = "plan"
SUMMARY = "summary.json"
FACILITIES = "facilities.csv"
ASSIGNMENTS = "assignments.csv"
LINKS = "links.csv"
MARKS = "facilities.geojson"
RESULTS = ("level", "parent", "count", "weight", "load", "mean_cost", "max_cost", "utilisation", "status", "near")
"""The columns of facilities.csv that are about the plan, and not about the site."""
SCHEDULE = ("opens", "closes")
"""Those are about the plan too, but `evaluate` acts on them."""
PART_KEYS = {".gpkg": "layer", ".xlsx": "sheet"}
"""The exports that hold several tables, each with the reading key that picks one."""
_FULL_SHEET_ROWS = 1_048_575
"""Under the header. A table of more rows goes on in further sheets."""


def open_part(origin: "Path | pd.DataFrame", keys: Source) -> Table:
    """Rows of totals are sought only in the user's own tables. In a plan's, a hub's line would look like one."""
    usual = ("id", "x", "y", "lon", "lat", "longitude", "latitude", "facility", "role", "size", keys.id, keys.x, keys.y)
    table = open_table(origin, keys, SECTION, [name for name in usual if name], as_written=True)
    holds_links = table.matches("hub") and table.matches("facility")
    if holds_assignments(table) or holds_links:
        return replace(table, headers=[header.strip().casefold() for header in table.headers])
    return table if is_written_by_us(table) else without_totals(table, keys)


def is_written_by_us(table: Table) -> bool:
    """Whether this is a plan's table of facilities, in which most columns are results and not the sites' own."""
    return all(map(table.matches, ("level", "mean_cost")))


def holds_assignments(table: Table) -> bool:
    return all(map(table.matches, ("facility", "cost", "share")))


def in_folder(folder: Path, name: str) -> Table | None:
    path = folder / name
    return open_part(path, Source(file=name)) if path.is_file() else None


def in_export(path: Path, name: str) -> Table | None:
    """The sheet or layer that stands for the file of this name, if the export has it."""
    if name not in (FACILITIES, ASSIGNMENTS, LINKS):
        return None
    stem = Path(name).stem
    pieces = []
    for number in count(1):
        piece = _titled(path, stem if number == 1 else f"{stem} {number}")
        if piece is None:
            break
        pieces.append(piece)
        if piece.length != _FULL_SHEET_ROWS:
            break
    return _end_to_end(pieces) if pieces else None


def _titled(path: Path, title: str) -> Table | None:
    keys = Source(file=str(path)).model_copy(update={PART_KEYS[path.suffix.lower()]: title})
    try:
        return open_part(path, keys)
    except InputError:
        return None


def _end_to_end(sheets: Sequence[Table]) -> Table:
    first = sheets[0]
    if len(sheets) == 1:
        return first

    def fetch(index: int) -> pa.ChunkedArray:
        name = first.names[index]
        return pa.chunked_array([chunk for sheet in sheets for chunk in sheet.texts(sheet.find(name, "sheet")).chunks])

    def locate(row: int) -> str:
        sheet, own_row = divmod(row, _FULL_SHEET_ROWS)
        return f"part {sheet + 1}, {sheets[sheet].locate(own_row)}"

    length = sum(sheet.length for sheet in sheets)
    return replace(first, length=length, fetch=fetch, locate=locate, stored=None, decimal=".")
