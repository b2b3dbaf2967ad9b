"""Words and tables for the terminal. Users' text never acts as markup or as an escape."""

import re
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import Console

# Control characters, and those that break a line or turn the direction of the text after them.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
UNBOUNDED = 10_000


def printable(text: str, *, lines: bool = False) -> str:
    """Text with each character that a terminal would obey spelt out. `lines` keeps line feeds."""
    parts = text.split("\n") if lines else [text]
    return "\n".join(_ACTIVE.sub(lambda found: repr(found[0])[1:-1], part) for part in parts)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def console(stream: TextIO, width: int | None = None) -> "Console":
    from rich.console import Console

    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def show_table(columns: Mapping[str, Sequence[str]], *, figures: Collection[str] = ()) -> None:
    """Print columns by their headers. Those named in `figures` align right."""
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for header in columns:
        table.add_column(printable(header), justify="right" if header in figures else "left", overflow="fold")
    for row in zip(*columns.values(), strict=True):
        table.add_row(*map(printable, row))
    # A figure that is folded or cut reads as another figure, so such a table takes the width it needs.
    console(sys.stdout, UNBOUNDED if figures else None).print(table)
