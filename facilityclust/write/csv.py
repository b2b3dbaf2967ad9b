"""Tables as CSV that is safe to open in a spreadsheet, and keeps its accents there."""

from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from facilityclust.runtime.arrow import joined, texts
from facilityclust.runtime.memory import memory_budget
from facilityclust.runtime.parallel import chunks, spread, thread_count

CHUNK_ROWS = 32_768
_BUDGET_OF_PIECE = 150_000_000
"""One piece is in hand for each so many bytes of the run's memory."""

_FORMULA_STARTS = np.isin(np.arange(256), list(b"=+-@\t\r"))
_SIGNED_NUMBER = r"^[+-](\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_csv(file: BinaryIO, length: int, stretch: Callable[[slice], pa.Table]) -> None:
    """Write `length` rows, of which only a few stretches for each thread are in memory at once."""
    write_pieces(file, [partial(stretch, rows) for rows in chunks(length, CHUNK_ROWS) or [slice(0, 0)]])


def write_pieces(file: BinaryIO, pieces: Sequence[Callable[[], pa.Table]]) -> None:
    """Likewise, for a table whose pieces are made when they are wanted."""
    # Without this mark, Excel reads the file in the system's code page.
    file.write(BOM_UTF8)
    first, *later = chunks(len(pieces), min(4 * thread_count(), 32, memory_budget() // _BUDGET_OF_PIECE))

    def encoded(wave: slice) -> list[pa.Buffer]:
        return spread(lambda at: _encode(pieces[at](), header=at == 0), range(wave.start, wave.stop))

    ready = encoded(first)
    # One wave goes to the disk while the next is encoded.
    with ThreadPoolExecutor(1) as disk:
        for wave in later:
            writing = disk.submit(file.writelines, ready)
            ready = encoded(wave)
            writing.result()
    file.writelines(ready)


def table_writer(table: pa.Table) -> Callable[[BinaryIO], object]:
    """What writes a table that is in memory."""
    return lambda file: write_csv(file, len(table), lambda rows: table[rows])


def _encode(table: pa.Table, header: bool) -> pa.Buffer:
    columns = [_as_written(joined(column)) for column in table.columns]
    safe = pa.Table.from_arrays(columns, names=_defused(texts(table.column_names)).to_pylist())
    sink = pa.BufferOutputStream()
    csv.write_csv(safe, sink, csv.WriteOptions(include_header=header, batch_size=8192))
    return sink.getvalue()


def _as_written(column: pa.Array) -> pa.Array:
    if column.type in (pa.string(), pa.large_string()):
        return _defused(column)
    if column.type == pa.float64():
        # Whole numbers read the same as integers, which are formatted in half the time.
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int32())
    return column


def _defused(text: pa.Array) -> pa.Array:
    """An apostrophe before each text that a spreadsheet would run. It would not run a signed number."""
    if not _may_hold_formula(text):
        return text
    marked = pc.replace_substring_regex(text, pattern=r"^[=+\-@\t\r]", replacement=r"'\0", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(text, pattern=_SIGNED_NUMBER), text, marked)


def _may_hold_formula(text: pa.Array) -> bool:
    """A look at the first bytes, which is far quicker than the patterns."""
    _, offsets, data = text.buffers()
    if data is None or not data.size:
        return False
    starts: NDArray[Any] = np.frombuffer(
        offsets, np.int32 if text.type == pa.string() else np.int64, text.offset + len(text)
    )
    return bool(_FORMULA_STARTS.take(np.frombuffer(data, np.uint8).take(starts, mode="clip")).any())
