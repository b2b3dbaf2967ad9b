"""Whether the files of a shapefile are whole and belong together. GDAL gives what rows it can find, and no error."""

import codecs
import re
import struct
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from facilityclust.read.formats.archive import opened_zip
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened
from facilityclust.runtime.progress import tell

# From ESRI's Shapefile Technical Description, and dBASE's header.
_HEADER_BYTES = 100
_WORD_BYTES = 2
_RECORD_HEADER_BYTES = 8
"""A shape's number and its length, neither of which is 0."""
_INDEX_ENTRY = struct.Struct(">II")
"""A shape's offset and length, in words."""
_LENGTH_IN_WORDS = struct.Struct(">24xI")
_DBF_SIZES = struct.Struct("<4xIHH")
"""The number of records, the bytes of the header, and those of a record."""
_PARTS = (".shp", ".shx", ".dbf", ".cpg")
_CODE_PAGE = re.compile(rb"(?i)(?:ansi|oem|windows|win|dos|ibm|cp|code ?page)?[ _-]*(\d{3,5})")
_ISO_8859 = re.compile(rb"(?i)(?:iso)?[ _-]*(?:8859|2859(?=\d$))[ _-]*(\d\d?)")
_LONGEST_CPG = 100


class _Part(NamedTuple):
    name: str
    size: int
    file: IO[bytes]

    def read(self, start: int, count: int) -> bytes:
        self.file.seek(start)
        return self.file.read(count)

    def unpack(self, layout: struct.Struct, start: int = 0) -> tuple[int, ...]:
        self.require_size(start + layout.size)
        return layout.unpack(self.read(start, layout.size))

    def require_size(self, needed: int) -> None:
        if self.size < needed:
            raise InputError(
                f"{self.name} is cut short: it has {self.size:,} bytes of at least {needed:,}. Copy or export it again."
            )

    def require_content(self, start: int, count: int) -> None:
        """A copy that broke off may have its full size, and zeros in place of what did not arrive."""
        if not any(self.read(start, count)):
            raise InputError(f"{self.name} is cut short: it ends in bytes of zero. Copy or export it again.")


def check_shapefile(path: Path, member: str) -> None:
    """`member` is the .shp within the zip file at `path`, or empty."""
    with ExitStack() as files:
        parts = _parts(path, member, files)
        shapes = _checked_shapes(parts)
        if ".dbf" not in parts:
            tell(
                f"{parts['.shp'].name} has no .dbf file beside it, so its shapes are read with no ids or other columns."
            )
            return
        records = _checked_records(parts[".dbf"])
    if shapes is not None and records != shapes:
        raise InputError(
            f"{parts['.dbf'].name} has {records:,} rows, but {parts['.shx'].name} lists {shapes:,} shapes. "
            "They come from different exports, or the .dbf was edited on its own. Export the layer again."
        )


def stated_encoding(path: Path, member: str) -> str | None:
    """The code page that the .cpg file names by its number. GDAL knows 1250, but not ArcGIS's ANSI 1250 or OEM 852."""
    with ExitStack() as files:
        part = _parts(path, member, files).get(".cpg")
        stated = part.read(0, _LONGEST_CPG).removeprefix(codecs.BOM_UTF8).strip() if part else b""
    if found := _ISO_8859.fullmatch(stated):
        encoding = f"ISO-8859-{int(found[1])}"
    elif found := _CODE_PAGE.fullmatch(stated):
        encoding = f"CP{int(found[1])}"
    else:
        return None
    try:
        codec = codecs.lookup(encoding)
    except LookupError:
        return None
    return "UTF-8" if codec.name == "utf-8" else encoding


def _parts(path: Path, member: str, files: ExitStack) -> dict[str, _Part]:
    return _zipped_parts(path, member, files) if member else _parts_beside(path, files)


def _checked_shapes(parts: dict[str, _Part]) -> int | None:
    """The number of shapes in the index; None if there is no index."""
    sizes = {}
    for suffix in (".shp", ".shx"):
        if suffix in parts:
            [words] = parts[suffix].unpack(_LENGTH_IN_WORDS)
            sizes[suffix] = _WORD_BYTES * words
            parts[suffix].require_size(sizes[suffix])
    if ".shx" not in parts:
        return None
    shapes = (sizes[".shx"] - _HEADER_BYTES) // _INDEX_ENTRY.size
    if shapes > 0 and ".shp" in parts:
        last_entry = sizes[".shx"] - _INDEX_ENTRY.size
        parts[".shx"].require_content(last_entry, _INDEX_ENTRY.size)
        offset_in_words, _ = parts[".shx"].unpack(_INDEX_ENTRY, last_entry)
        parts[".shp"].require_content(_WORD_BYTES * offset_in_words, _RECORD_HEADER_BYTES)
    return shapes


def _checked_records(table: _Part) -> int:
    records, header_bytes, record_bytes = table.unpack(_DBF_SIZES)
    end = header_bytes + records * record_bytes
    table.require_size(end)
    if records:
        # Even an empty record starts with a space or a star.
        table.require_content(end - record_bytes, record_bytes)
    return records


def _parts_beside(path: Path, files: ExitStack) -> dict[str, _Part]:
    parts = {}
    for suffix in _PARTS:
        spellings = (path, path.with_suffix(suffix), path.with_suffix(suffix.upper()))
        found = next((each for each in spellings if each.suffix.lower() == suffix and each.is_file()), None)
        if found:
            parts[suffix] = _Part(str(found), found.stat().st_size, files.enter_context(opened(found)))
    return parts


def _zipped_parts(path: Path, member: str, files: ExitStack) -> dict[str, _Part]:
    parts = {}
    archive = files.enter_context(opened_zip(path))
    for entry in archive.infolist():
        name = PurePosixPath(entry.filename)
        if name.suffix.lower() in _PARTS and name.with_suffix("") == PurePosixPath(member).with_suffix(""):
            file = files.enter_context(archive.open(entry))
            parts[name.suffix.lower()] = _Part(f"{name} in {path}", entry.file_size, file)
    return parts
