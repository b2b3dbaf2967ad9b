"""What a format must offer to be read in parts."""

from collections.abc import Callable, Iterator
from typing import Protocol

import pyarrow as pa

SCAN_ROWS = 50_000
"""The rows held at a time while a file is searched for something that settles how to read it."""

Locate = Callable[[int], str]


class Piece(Protocol):
    """Consecutive rows of one file."""

    @property
    def rows(self) -> int:
        """About how many."""

    def read(self) -> tuple[pa.Table, Locate]: ...


class File(Protocol):
    @property
    def schema(self) -> pa.Schema: ...

    @property
    def rows(self) -> int:
        """Exact or estimated."""

    @property
    def row_bytes(self) -> float: ...

    def pieces(self, rows: int) -> Iterator[Piece]: ...
