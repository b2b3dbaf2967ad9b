"""Ids that repeat across parts, found by their hashes in bounded memory."""

import tempfile
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facilityclust.arrow import joined, texts
from facilityclust.errors import InputError
from facilityclust.read.ids import hashes_of, id_column, read_ids, require_ids
from facilityclust.read.parts.stream import Stream
from facilityclust.read.periods import labelled_periods, period_labels
from facilityclust.read.table import Table
from facilityclust.scenario.schema import Source

Hashes = NDArray[np.uint64]

_HELD = 1 << 20
"""The hashes in memory at a time."""
_BUCKETS = 1 << 12


def stream_id_column(stream: Stream, keys: Source) -> str | None:
    """The column that the scenario names; else one named id, unless it is blank or holds one value throughout."""
    head = stream.head()
    column = id_column(head, keys.id)
    if column is None or keys.id:
        return column
    cells = head.texts(column)

    def differs(table: Table) -> bool | None:
        if head.missing(column).all():
            return not table.missing(column).all() or None
        return head.length == 1 or pc.unique(table.texts(column)).to_pylist() not in ([], [cells[0].as_py()]) or None

    return column if stream.first(("ids", column), differs) else None


def id_hashes(table: Table, column: str, period_column: str | None) -> Hashes:
    """One for each row, of its id and period. A blank id is an error."""
    require_ids(table, column)
    hashes = hashes_of(joined(table.texts(column)))
    if period_column:
        labels, codes = period_labels(table, period_column)
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + hashes_of(texts(labels))[codes]
    # FNV leaves short ids with much the same top bits, by which the hashes are shared out.
    return (hashes ^ (hashes >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)


class Repeats:
    """Sorted runs of hashes wait in an unnamed file, and are compared one range of values at a time."""

    def __init__(self) -> None:
        self._held: list[Hashes] = []
        self._count = 0
        self._file: IO[bytes] | None = None
        self._runs: list[NDArray[np.int64]] = []
        """For each run, where its buckets start in the file, counted in hashes."""

    def add(self, hashes: Hashes) -> None:
        self._held.append(hashes)
        self._count += len(hashes)
        if self._count >= _HELD:
            self._spill()

    def check(self, stream: Stream, rows: int, column: str, period_column: str | None) -> None:
        """Raise if an id repeats. The stream is read again, in parts of `rows`, only if two hashes are equal."""
        try:
            if any(len(_doubles(hashes)) for hashes in self._ranges()):
                self._refuse(stream, rows, column, period_column)
        finally:
            if self._file:
                self._file.close()

    def _spill(self) -> None:
        run = np.concatenate(self._held)
        run.sort()
        # Twice is enough to show a repeat, and keeps an id that fills the file from filling memory.
        run = np.delete(run, np.flatnonzero(run[2:] == run[:-2]))
        self._held, self._count = [], 0
        edges = np.arange(_BUCKETS, dtype=np.uint64) * np.uint64(2**64 // _BUCKETS)
        before = self._runs[-1][-1] if self._runs else 0
        self._runs.append(before + np.append(np.searchsorted(run, edges), len(run)))
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(run.data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"The ids cannot be checked in {tempfile.gettempdir()}: {error.strerror}. "
                "They take 8 bytes a row there. Make room, or set TMPDIR to another folder."
            ) from None

    def _ranges(self) -> Iterator[Hashes]:
        """All the hashes, in groups that keep equal ones together."""
        if self._file is None:
            yield from [np.concatenate(self._held)] if self._held else []
            return
        if self._held:
            self._spill()
        step = max(_BUCKETS * _HELD // int(self._runs[-1][-1]), 1)
        for low in range(0, _BUCKETS, step):
            found = []
            for run in self._runs:
                start, stop = int(run[low]), int(run[min(low + step, _BUCKETS)])
                self._file.seek(8 * start)
                found.append(np.frombuffer(self._file.read(8 * (stop - start)), np.uint64))
            yield np.concatenate(found)

    def _refuse(self, stream: Stream, rows: int, column: str, period_column: str | None) -> None:
        """Different ids may share a hash, so the text of the rows in doubt decides."""
        suspects = np.empty(0, np.uint64)
        for hashes in self._ranges():
            suspects = np.append(suspects, _doubles(hashes)[: _HELD - len(suspects)])
        nowhere = np.iinfo(np.int64).max
        first, starts = np.full(len(suspects), nowhere), [0]

        def row_at(number: int) -> tuple[pa.Table, str]:
            at = bisect_right(starts, number) - 1
            cells, table = next(islice(stream.parts(rows), at, None)).read()
            return cells.slice(number - starts[at], 1), table.locate(number - starts[at])

        for part in stream.parts(rows):
            hashes = id_hashes(part.read()[1], column, period_column)
            slots = np.searchsorted(suspects, hashes) % len(suspects)
            doubtful = np.flatnonzero(suspects[slots] == hashes)
            slots, numbers = slots[doubtful], starts[-1] + doubtful
            np.minimum.at(first, slots, numbers)
            for again in np.flatnonzero(first[slots] < numbers):
                cells, places = zip(row_at(int(first[slots[again]])), row_at(int(numbers[again])), strict=True)
                pair = stream.table(pa.concat_tables(cells), places.__getitem__)
                read_ids(pair, column, True, labelled_periods(pair, period_column, None) if period_column else None)
            starts.append(starts[-1] + len(hashes))


def _doubles(hashes: Hashes) -> Hashes:
    """Those that occur more than once, in order."""
    hashes.sort()
    return np.unique(hashes[1:][hashes[1:] == hashes[:-1]])
