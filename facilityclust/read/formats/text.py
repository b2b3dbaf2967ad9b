"""A text file's bytes, unpacked and in UTF-8."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facilityclust.errors import InputError
from facilityclust.files import read_bytes
from facilityclust.progress import tell

_USUAL = [
    "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255",
    "cp1256", "cp1257", "cp850", "cp932", "gb18030", "cp949", "cp950", "cp874",
]  # fmt: skip
"""What spreadsheets save text in. Where several fit a file equally well, the first is the likeliest."""


def read_utf8(path: Path, encoding: str | None, section: str) -> bytes:
    """The text of a file, which may be gzipped, with no byte order mark."""
    return as_utf8(read_unzipped(path), path, encoding, section)


def read_unzipped(path: Path) -> bytes:
    data = read_bytes(path)
    if path.suffix.lower() == ".gz":
        with unpacking(path):
            data = gzip.decompress(data)
    return data


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked: {error}. Copy or compress it again.") from None


def as_utf8(data: bytes, path: Path, encoding: str | None, section: str) -> bytes:
    """Text from a file. Files that were joined end to end have byte order marks at the start of lines too."""
    if encoding is None and data.isascii():
        return data
    encoding = encoding or detected(data, path, section)
    with decoding(path, encoding, section):
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


@contextmanager
def decoding(path: Path, encoding: str | None, section: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path} is not in the encoding '{encoding}': {error}. Correct or remove {section}.encoding."
        ) from None


def detected(data: bytes, path: Path, section: str) -> str:
    from charset_normalizer import from_bytes

    # By default the library drops or outranks valid UTF-8 that is dense with accents, as names can be.
    matches = from_bytes(data, threshold=1, preemptive_behaviour=False, cp_isolation=_USUAL)
    match = next((each for each in matches if each.encoding == "utf_8"), None) or min(
        matches, key=lambda each: (each.chaos, -each.coherence, _USUAL.index(each.encoding)), default=None
    )
    if match is None:
        raise InputError(f"{path} does not look like text. Save it as CSV in UTF-8, or set {section}.encoding.")
    if not match.encoding.startswith("utf"):
        tell(f"{path} is read as {match.encoding}. If letters come out wrong, set {section}.encoding.")
    return match.encoding
