"""The lines of assignments.csv, kept on disk until the plan is written."""

import os
import tempfile
import weakref
from functools import partial
from threading import Lock

import pyarrow as pa

from facilityclust.arrow import from_numpy, to_numpy
from facilityclust.errors import InputError
from facilityclust.model.solution import Stretch, Stretches
from facilityclust.parallel import chunks

_LINES = 65_536


def packed(stretch: Stretch) -> list[pa.Buffer]:
    """Compressed, in pieces that are small enough for several threads to hold."""
    table, x, y = stretch
    table, pieces = table.append_column("x", from_numpy(x)).append_column("y", from_numpy(y)), []
    for lines in chunks(len(table), _LINES):
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table[lines])
        pieces.append(sink.getvalue())
    return pieces


class Spill:
    """A file with no name, which goes when the plan does, or the process."""

    def __init__(self) -> None:
        # On many systems /tmp is itself memory.
        usual = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
        self._folder = "/var/tmp" if usual else tempfile.gettempdir()
        self._file, self._lock = tempfile.TemporaryFile(dir=self._folder), Lock()  # noqa: SIM115
        self._spans = list[tuple[int, int]]()
        weakref.finalize(self, self._file.raw.close)

    def add(self, pieces: list[pa.Buffer]) -> None:
        try:
            for piece in pieces:
                self._spans.append((self._file.tell(), self._file.write(piece)))
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep the assignments in {self._folder}: {error.strerror}. "
                "Set TMPDIR to a folder with room for about 50 bytes a row."
            ) from None

    def stretches(self) -> Stretches:
        return [partial(self._read, *span) for span in self._spans]

    def _read(self, start: int, size: int) -> Stretch:
        with self._lock:
            self._file.seek(start)
            piece = self._file.read(size)
        table = pa.ipc.open_stream(piece, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
        return table.drop_columns(["x", "y"]), to_numpy(table["x"]), to_numpy(table["y"])
