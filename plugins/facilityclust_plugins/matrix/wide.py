"""A table with a column for each site, or for each demand point, and perhaps some that are neither."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Table
from facilityclust_plugins.matrix.headers import describing, doubtful
from facilityclust_plugins.matrix.ids import Ids, loosely
from facilityclust_plugins.matrix.marks import Figures, costs_in
from facilityclust_plugins.matrix.oddities import odd_columns
from facilityclust_plugins.matrix.pairs import Pairs, ids_in, pairs_of

# The last is what pandas calls an index with no name in Parquet.
_OTHER_CORNERS = ("id", "__index_level_0__")
_SAMPLE_ROWS = 100
"""So many cells tell a column of text from one of costs with a slip in it."""
_FIGURE = re.compile(r"\W{0,2}\d")
_NO_COST = re.compile(r"(?i)|-|[-+]?inf(inity)?|#?n/?a|nan|null|none")


@dataclass(frozen=True)
class Wide:
    """How to read a wide table. The fields are the model's options."""

    rows: str
    ids: str | Literal[False] | None
    """The column of the rows' ids, if an option names it; false if there is none, and they go by their order."""
    ignore: Sequence[str] | None
    figures: Figures

    def read(self, table: Table, listed: Collection[str]) -> Pairs:
        """A header that is `listed` is an id of the scenario's, and so stands over costs whatever it looks like."""
        if self.ids is False:
            corner = ""
            row_ids = Ids([f"row {row + 1}" for row in range(table.length)], table.source, table.locate)
            row = np.arange(table.length, dtype=np.int32)
        else:
            corner = self._corner(table)
            row_ids, row = ids_in(table, corner)
        headers = self._headers(table, corner, row_ids.labels)
        rows = _among_rows(headers.values(), row_ids.labels)
        known = {*listed, *rows}
        plain = [header for header in _plain(table, headers) if header not in known]
        headers = {name: header for name, header in headers.items() if header not in plain}
        doubts = _doubts(table, corner, headers, rows, len(row_ids.labels)) if self.ignore is None else {}
        aside = [header for header in doubts if header not in listed]
        if len(aside) == len(set(headers.values())):
            aside = []
        headers = {name: header for name, header in headers.items() if header not in aside}
        if not headers:
            raise InputError(f"{table.source} has no column of costs beside '{corner}'.")

        codes = {label: code for code, label in enumerate(dict.fromkeys(headers.values()))}
        column = np.array([codes[header] for header in headers.values()], np.int32)
        down = row_ids, np.tile(row, len(column))
        across = Ids(list(codes), table.source, lambda code: "the header"), column.repeat(len(row))
        cells = table.stacked(list(headers), "cost")
        cost = costs_in(cells, "cost", self.figures)
        cure = "Keep one line or column for each id."
        demand, sites = (across, down) if self.rows == "sites" else (down, across)
        pairs = pairs_of(cells, "cost", cost, demand, sites, cure)
        by_column = cost.reshape(len(column), len(row))
        if self.ignore is None and self.rows == "sites":
            # The demand's ids say which columns count, so it is the lines that may be in doubt.
            doubts = _doubtful_lines([row_ids.labels[code] for code in row], by_column.T, set(codes))
        elif self.ignore is None:
            odd = odd_columns(list(headers.values()), by_column)
            doubts = {header: reason for header, reason in odd.items() if header not in known} | doubts
        return replace(pairs, corner=corner, left_out=plain + aside, doubts=doubts)

    def _corner(self, table: Table) -> str:
        key = "site" if self.rows == "sites" else "demand"
        first = table.names[0]
        usual = next(filter(table.matches, (key, *_OTHER_CORNERS)), first)
        corner = table.find(self.ids or usual, key)
        amounts = not self.ids and corner != first and table.matches("demand") == [corner]
        if amounts and not _holds_text(table, corner) and (_holds_text(table, first) or describing([first])):
            raise InputError(
                f"{table.source}: '{corner}' could hold the rows' ids, or their amounts. "
                f'Name the column of ids, as in {table.section}.demand = "{first}".'
            )
        return corner

    def _headers(self, table: Table, corner: str, row_ids: Sequence[str]) -> dict[str, str]:
        """The id over each column that may hold costs, by the column's name."""
        if table.names == [corner]:
            raise InputError(
                f"{table.source} has only the column '{corner}'. Separate the columns with commas or tabs."
            )
        lines = row_ids if self.rows == "sites" else ()
        passed = {corner, *(table.find(name, "ignore") for name in self.ignore or () if name not in lines)}
        named = zip(table.names, table.headers, strict=True)
        headers = {name: header.strip() for name, header in named if name not in passed}
        if blank := [name for name, header in headers.items() if not header]:
            raise InputError(f"{table.source}: {blank[0]} has costs but no header. Put its site's id above it.")
        return headers


def _among_rows(headers: Iterable[str], row_ids: Sequence[str]) -> set[str]:
    """Those that name a row too, however they are typed."""
    rows = set(map(loosely, row_ids))
    return {header for header in headers if loosely(header) in rows}


def _plain(table: Table, headers: Mapping[str, str]) -> list[str]:
    """The headers that plainly describe the row. One that could be a site's, such as City, does so over text."""
    plain = describing(list(headers.values()))
    named = set(doubtful(list(headers.values())))
    top = table.head(_SAMPLE_ROWS)
    return [
        header for name, header in headers.items() if header in plain or (header in named and _holds_text(top, name))
    ]


def _doubtful_lines(labels: Sequence[str], cost: NDArray[np.float64], columns: Collection[str]) -> dict[str, str]:
    """For a table with a line for each site. `cost` is lines by columns."""
    plain = set(describing(labels))
    lines = [at for at, label in enumerate(labels) if label not in plain]
    labels = [labels[at] for at in lines]
    found = odd_columns(labels, cost[lines]) | dict.fromkeys(doubtful(labels), "is not named like one")
    return {label: reason for label, reason in found.items() if label not in columns}


def _doubts(table: Table, corner: str, headers: Mapping[str, str], rows: set[str], row_count: int) -> dict[str, str]:
    """The columns that may or may not hold costs, for a reason that shows without reading them as numbers.

    `rows` are the headers that name a row too.
    """
    labels = list(headers.values())
    found: dict[str, str] = {}
    shared = rows.intersection(labels)
    if len(shared) > 1 and 2 * len(shared) > max(row_count, len(labels)):
        # Numbered sites and numbered rows overlap by chance.
        found |= {label: "is not among the rows of this square table" for label in labels if not label.isdigit()}
    before = set(table.names[: table.names.index(corner)] if corner else ())
    if not before.issuperset(headers):
        found |= {header: "stands before the column of ids" for name, header in headers.items() if name in before}
    found |= dict.fromkeys(doubtful(labels), "is not named like one")
    top = table.head(_SAMPLE_ROWS)
    found |= {header: "holds text" for name, header in headers.items() if _holds_text(top, name)}
    return {label: found[label] for label in labels if label in found and label not in rows}


def _holds_text(table: Table, column: str) -> bool:
    """Whether a column's first cells have words, and no figure."""
    cells = [(cell or "").strip() for cell in table.texts(column)[:_SAMPLE_ROWS].to_pylist()]
    return not any(map(_FIGURE.match, cells)) and not all(map(_NO_COST.fullmatch, cells))
