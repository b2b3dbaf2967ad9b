"""Zip and gzip files. One that would unpack to an outlandish size is refused before it fills the memory."""

import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened

_HARMLESS_BYTES = 4_000_000
"""Parsed, even the densest XML of this size takes under 200 MB."""
_MOST_GROWTH = 200
"""Tables and maps unpack to 3 to 100 times their size. Only endless repetition comes near deflate's 1,032."""
_BUFFER_BYTES = 1 << 16


def require_sane_size(path: Path, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(_HARMLESS_BYTES, _MOST_GROWTH * packed_bytes):
        raise InputError(
            f"{path} unpacks to over {_MOST_GROWTH} times its size, as only padding or endless repeats do. "
            "Export it again; or, if it is sound, unpack it or save it as CSV, and name that file."
        )


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, BadZipFile, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"{path} cannot be unpacked, so it is damaged or cut short ({error}). Copy or compress it again."
        ) from None


class _Gunzipped(io.RawIOBase):
    """A gzip file states no reliable size, so its bytes are counted as they come."""

    def __init__(self, file: BinaryIO, name: Path) -> None:
        self._name = name
        self._packed_bytes = os.fstat(file.fileno()).st_size
        self._stream = gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(memoryview(buffer)[:_BUFFER_BYTES])
        require_sane_size(self._name, self._packed_bytes, self._stream.tell())
        return count


def gunzipped(file: BinaryIO, name: Path) -> BinaryIO:
    """The file's content, unpacked as it is read if its name ends in .gz."""
    if name.suffix.lower() != ".gz":
        return file
    return io.BufferedReader(_Gunzipped(file, name))


def read_gunzipped(path: Path) -> bytes:
    """The whole of a file, which may be gzipped."""
    with opened(path) as file, unpacking(path):
        return gunzipped(file, path).read()


@contextmanager
def opened_zip(path: Path) -> Iterator[ZipFile]:
    with opened(path) as file, unpacking(path):
        try:
            with ZipFile(file) as archive:
                yield archive
        except (RuntimeError, OSError) as error:
            # zipfile raises these for a password, a method such as Deflate64, and an offset outside the file.
            raise InputError(f"{path} cannot be unpacked ({error}). Unpack it, and name the file to read.") from None


def read_member(path: Path, name: str) -> bytes:
    """One file of a zip file, unpacked."""
    with opened_zip(path) as archive:
        entry = archive.getinfo(name)
        require_sane_size(path, entry.compress_size, entry.file_size)
        with archive.open(entry) as member:
            return member.read(entry.file_size)


def require_checksums(path: Path) -> None:
    """For a zip file that GDAL will read, since it does not test them."""
    with opened_zip(path) as archive:
        if damaged := archive.testzip():
            raise BadZipFile(f"{damaged} fails its checksum")
