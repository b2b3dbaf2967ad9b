"""A piece of a file without its rows of totals. The file is searched for them only if some piece has a suspect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from facilityclust.read.formats.totals import NOTES, ColumnProfile, checked_profile, find_totals
from facilityclust.read.numbers import SAMPLE
from facilityclust.read.parts.memo import Memo
from facilityclust.read.parts.piece import SCAN_ROWS, File, Locate
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Ints
from facilityclust.scenario.schema import Source


@dataclass(frozen=True)
class FileTotals:
    file: File
    index: int
    """The file's place in its stream."""
    table_of: Callable[[pa.Table, Locate], Table]
    """Some of the file's rows as if there were no others."""
    keys: Source
    memo: Memo

    def rows_kept(self, cells: pa.Table, locate: Locate) -> Ints | None:
        """Those of a piece. None if it keeps all."""
        profile = self.memo.once(("profile", self.index), self._profile)
        table = self.table_of(cells, locate)
        suspects, _ = profile.suspects(table)
        if not len(suspects):
            return None
        totals = self.memo.once(("totals", self.index), lambda: find_totals(self._parts, profile))
        if not totals.contents:
            return None
        rows = np.union1d(suspects, np.arange(max(table.length - NOTES, 0), table.length))
        kept = np.ones(table.length, bool)
        kept[rows] = [content not in totals.contents for content in profile.contents(table.take(rows))]
        return np.flatnonzero(kept)

    def _profile(self) -> ColumnProfile:
        return checked_profile(self.table_of(*next(self.file.pieces(SAMPLE)).read()), self.keys)

    def _parts(self) -> Iterator[Table]:
        return (self.table_of(*piece.read()) for piece in self.file.pieces(SCAN_ROWS))
