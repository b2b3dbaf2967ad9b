"""The lines of assignments.csv, kept on disk until the plan is written."""

from functools import partial

import pyarrow as pa

from facilityclust.model.solution import Stretch, Stretches
from facilityclust.runtime.arrow import from_numpy, to_numpy
from facilityclust.runtime.parallel import chunks
from facilityclust.runtime.scratch import Scratch

_TWIN = b"twin"
_PIECE_LINES = 65_536
"""Few enough for each of several threads to hold a piece while the plan is written."""


def compressed(stretch: Stretch) -> list[pa.Buffer]:
    """In pieces that can be read one by one."""
    table, x, y = stretch
    # They go by their place at the end, since the demand's own columns may have any name.
    table = _without_twins(table.append_column("", from_numpy(x)).append_column("", from_numpy(y)))
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    pieces = []
    for lines in chunks(len(table), _PIECE_LINES):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table[lines])
        pieces.append(sink.getvalue())
    return pieces


def _without_twins(table: pa.Table) -> pa.Table:
    """A column that repeats an earlier one, as the load mostly does the weight, keeps only the number of that one."""
    for index, column in enumerate(table.columns):
        twin = next((other for other in range(index) if table[other].equals(column)), None)
        if twin is not None:
            field = pa.field(table.column_names[index], pa.null(), metadata={_TWIN: str(twin)})
            table = table.set_column(index, field, pa.nulls(len(table)))
    return table


def _with_twins(table: pa.Table) -> pa.Table:
    for index, field in enumerate(table.schema):
        if field.metadata:
            table = table.set_column(index, field.name, table[int(field.metadata[_TWIN])])
    return table


class Spill:
    """Compressed pieces in a temporary file, which goes when the plan does."""

    def __init__(self) -> None:
        self._file = Scratch()
        self._spans: list[tuple[int, int]] = []

    def add(self, pieces: list[pa.Buffer]) -> None:
        self._spans += map(self._file.write, pieces)

    def stretches(self) -> Stretches:
        return [partial(self._read, start, size) for start, size in self._spans]

    def _read(self, start: int, size: int) -> Stretch:
        options = pa.ipc.IpcReadOptions(use_threads=False)
        table = _with_twins(pa.ipc.open_stream(self._file.read(start, size), options=options).read_all())
        *own, x, y = range(table.num_columns)
        return table.select(own), to_numpy(table[x]), to_numpy(table[y])
