"""Tables derived from a package of data, kept on disk, since the packages take seconds to parse."""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
from platformdirs import user_cache_path

Columns = dict[str, pa.Array]
_CHECKSUM_BYTES = 4


def atlas_folder() -> Path:
    return Path(os.environ.get("FACILITYCLUST_CACHE_DIR") or user_cache_path("facilityclust")) / "atlas"


def kept_table(name: str, package: str, build: Callable[[], Columns]) -> pa.RecordBatch:
    """From the cache if it is there and sound; else built from the data of `package`, and cached if possible."""
    file = atlas_folder() / f"{name}-{_edition(package)}.arrow"
    with suppress(OSError):
        content = memoryview(file.read_bytes())
        body = content[:-_CHECKSUM_BYTES]
        if body and content[-_CHECKSUM_BYTES:] == _checksum(body):
            return pa.ipc.open_stream(pa.py_buffer(body)).read_next_batch()
    columns = build()
    table = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
    with suppress(OSError):
        _save(file, table)
        for stale in set(file.parent.glob(f"{name}-*.arrow")) - {file}:
            stale.unlink()
    return table


def _edition(package: str) -> str:
    """Of the data and of the code that derives the tables, so that no version reads another's file."""
    sources = b"".join(source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py")))
    return f"{import_module(package).__version__}-{_checksum(sources).hex()}"


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _save(file: Path, table: pa.RecordBatch) -> None:
    """The file appears whole or not at all, so runs at once cannot harm each other."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_batch(table)
    body = sink.getvalue().to_pybytes()
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"draft-{uuid4().hex}")
    try:
        draft.write_bytes(body + _checksum(body))
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
