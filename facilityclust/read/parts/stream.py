"""One file or many as a run of parts, each of which converts as it would in the whole."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from facilityclust.read.formats.delimited import Layout, table_of
from facilityclust.read.formats.folders import PARQUET, files_behind, folder_columns, root_of, suffix_of
from facilityclust.read.formats.kinds import NOT_STREAMED, is_raster, no_rows, refuse_idle_keys
from facilityclust.read.formats.parquet import parquet_table
from facilityclust.read.numbers import SAMPLE
from facilityclust.read.parts.memo import Memo
from facilityclust.read.parts.piece import SCAN_ROWS, File, Locate, Piece
from facilityclust.read.parts.row_groups import ParquetFile
from facilityclust.read.parts.schema import fitted, widened, with_folders
from facilityclust.read.parts.text_file import Text, TextFile
from facilityclust.read.parts.totals import FileTotals
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.arrow import from_numpy
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened
from facilityclust.scenario.schema import Source

if TYPE_CHECKING:
    from facilityclust.read.formats.raster import RasterFile

Found = TypeVar("Found")


@dataclass(frozen=True)
class Stream:
    source: str
    files: tuple[Path, ...]
    names: tuple[Path, ...]
    """The files as the user knows them."""
    root: Path | None
    """Where the names start, for a folder or a glob."""
    keys: Source
    section: str
    expected: tuple[str, ...]
    memo: Memo
    rows: int = 0
    """Exact for Parquet, and an estimate for text."""
    row_bytes: float = 0.0
    """About what a row takes as Arrow cells."""
    schema: pa.Schema = None
    layout: Layout | None = None
    """That of the first file, if they are text."""
    raster: "RasterFile | None" = None
    folder: Path = Path()
    """As in `Table`."""
    prepare: Callable[[Table, Source], tuple[Table, Ints]] | None = None
    """Applies the `where` and `join` of some keys to any of the rows, and says which it keeps."""

    def parts(self, rows: int) -> Iterator["Part"]:
        """In file order, with at most about `rows` rows each."""
        rows, pieces, count = max(rows, 1), list[tuple[int, Piece]](), 0
        for index in range(len(self.files)):
            for piece in self.file(index).pieces(rows):
                if pieces and count + piece.rows > rows:
                    yield Part(self, tuple(pieces))
                    pieces, count = [], 0
                pieces.append((index, piece))
                count += piece.rows
                if 2 * count > rows:
                    yield Part(self, tuple(pieces))
                    pieces, count = [], 0
        if pieces:
            yield Part(self, tuple(pieces))

    def table(self, cells: pa.Table, locate: Locate = lambda row: f"row {row + 1} of a sample") -> Table:
        """Any of the parts' rows as a table again. Columns after the file's own stand in for joined ones."""
        if self.prepare is None:
            return self.unprepared(cells, locate)
        own_count = len(self.schema)
        own = self.unprepared(cells.select(range(own_count)), locate)
        table = self.prepare(own, self.keys.model_copy(update={"where": None}))[0]
        given = {table.headers.index(name): cells[name] for name in cells.column_names[own_count:]}
        return replace(table, fetch=lambda index: given[index] if index in given else table.fetch(index))

    def unprepared(self, cells: pa.Table, locate: Locate) -> Table:
        if self.layout:
            table = table_of(cells.column_names, cells.columns, self.layout, self.source, locate)
        elif self.raster:
            table = self.raster.table(cells, locate)
        else:
            table = parquet_table(cells.replace_schema_metadata(self.schema.metadata), self.source, locate)
        return replace(table, section=self.section, decimal=self.keys.decimal, whole=self, folder=self.folder)

    def in_memory(self) -> Table:
        """Every row at once."""
        pieces = tuple(piece for part in self.parts(1 << 20) for piece in part.pieces)
        return replace(Part(self, pieces).read()[1], whole=None)

    def head(self) -> Table:
        """The first rows, which settle what the first rows of a table in memory do."""

        def read() -> Table:
            pieces: list[tuple[int, Piece]] = []
            length = 0
            # The rows that `where` keeps may be few and far between.
            for part in self.parts(SCAN_ROWS if self.keys.where else SAMPLE + 1):
                if kept := part.read()[1].length if self.keys.where else sum(piece.rows for _, piece in part.pieces):
                    pieces += part.pieces
                    length += kept
                if length > SAMPLE:
                    break
            if self.keys.where and not length:
                raise InputError(f"{self.section}.where keeps no row of {self.source}. Correct the key, or remove it.")
            return Part(self, tuple(pieces)).read()[1]

        return self.memo.once("head", read)

    def first(self, topic: Hashable, find: Callable[[Table], Found | None]) -> Found | None:
        """What `find` finds first, from the top. A process searches once for each topic."""

        def search() -> Found | None:
            if (found := find(self.head())) is None:
                tables = (part.read()[1] for part in self.parts(SCAN_ROWS))
                answers = (find(table) for table in tables if table.length)
                return next((each for each in answers if each is not None), None)
            return found

        return self.memo.once(("first", topic), search)

    def tell(self, what: str, topic: Hashable = None) -> None:
        self.memo.tell(what, topic)

    def file(self, index: int) -> File:
        def read() -> File:
            path, name = self.files[index], self.names[index]
            if suffix_of(path) in PARQUET:
                return ParquetFile.open(path, name)
            return TextFile.open(Text(path, name, self.keys, self.section, self.memo), self.expected)

        return self.raster or self.memo.once(("file", index), read)

    def read_piece(self, index: int, piece: Piece) -> tuple[pa.Table, Locate]:
        """The cells of a piece of this file, without any rows of totals."""
        file = self.file(index)
        source = str(self.names[index])

        def own_table(cells: pa.Table, locate: Locate) -> Table:
            if isinstance(file, TextFile):
                table = table_of(cells.column_names, cells.columns, file.layout, source, locate)
            else:
                table = parquet_table(cells, source, locate)
            return replace(table, section=self.section, decimal=self.keys.decimal)

        cells, locate = piece.read()
        if self.raster:
            return cells, locate
        kept = FileTotals(file, index, own_table, self.keys, self.memo).rows_kept(cells, locate)
        if kept is None:
            return cells, locate
        return cells.take(from_numpy(kept)), lambda row: locate(int(kept[row]))

    def folders(self, index: int) -> dict[str, str | None]:
        return folder_columns(self.names[index].relative_to(self.root)) if self.root else {}


@dataclass(frozen=True)
class Part:
    """It holds offsets where the file can be sought, and else its own bytes."""

    stream: Stream
    pieces: tuple[tuple[int, Piece], ...]
    """Each with the index of its file."""

    def read(self) -> tuple[pa.Table, Table]:
        """The raw cells, and the same rows as a table that knows their files and lines."""
        stream, tables, places = self.stream, [], []
        for index, piece in self.pieces:
            cells, within = stream.read_piece(index, piece)
            tables.append(fitted(cells, stream.folders(index), stream.schema, stream.names[index], stream.names[0]))
            places.append((stream.names[index], within))
        starts = list(accumulate(map(len, tables), initial=0))

        def locate(row: int) -> str:
            at = bisect_right(starts, row) - 1
            name, within = places[at]
            return (f"{name.relative_to(stream.root)}, " if stream.root else "") + within(row - starts[at])

        cells = pa.concat_tables(tables) if tables else pa.Table.from_batches([], stream.schema)
        table = stream.unprepared(cells, locate)
        if stream.prepare is None:
            return cells, table
        table, kept = stream.prepare(table, stream.keys)
        return cells.take(from_numpy(kept)), table


def open_stream(path: Path, keys: Source, section: str, expected: Collection[str]) -> Stream | None:
    """None for one file that is not delimited text, Parquet or a raster. Only heads and metadata are read."""
    root, names = root_of(path), files_behind(path)
    if root is None and is_raster(path):
        return _raster_stream(path, keys, section)
    if other := next((name for name in names if suffix_of(name) in NOT_STREAMED or is_raster(name)), None):
        if root is None:
            return None
        raise InputError(f"{path} matches {other.name}, but only CSV or Parquet files are read as one. Name one file.")
    if len(kinds := {suffix_of(name) in PARQUET: name for name in names}) > 1:
        raise InputError(
            f"{path} has both text and Parquet: {kinds[False].name} and {kinds[True].name}. "
            f"Set {section}.file to a glob of one kind, such as *{kinds[True].suffix}."
        )
    refuse_idle_keys(names[0], keys, section)
    sizes = {name: _size(name) for name in names}
    if root and True not in kinds:
        # Spark writes an empty file for a partition with no rows.
        names = [name for name in names if sizes[name]] or names
    files = tuple(name.absolute() for name in names)
    stream = Stream(str(path), files, tuple(names), root, keys, section, tuple(expected), Memo())
    first = stream.file(0)
    schema = with_folders(first.schema, stream.folders(0))
    if isinstance(first, TextFile):
        sample = next((index for index in range(len(files)) if stream.file(index).rows), 0)
        rows = round(stream.file(sample).rows * sum(sizes.values()) / sizes[names[sample]])
        stream = replace(stream, layout=first.layout)
    else:
        for index in range(1, len(files)):
            own = with_folders(stream.file(index).schema, stream.folders(index))
            schema = widened(schema, own, names[index], names[0])
        counts = [stream.file(index).rows for index in range(len(files))]
        sample, rows = counts.index(max(counts)), sum(counts)
    if not rows:
        raise no_rows(stream.source, section)
    row_bytes = stream.file(sample).row_bytes + sum(len(each or "") + 4 for each in stream.folders(sample).values())
    return replace(stream, rows=rows, row_bytes=row_bytes, schema=schema)


def _raster_stream(path: Path, keys: Source, section: str) -> Stream:
    from facilityclust.read.formats.raster import RasterFile

    refuse_idle_keys(path, keys, section)
    raster = RasterFile.open(path.absolute(), path, keys, section)
    if not raster.rows:
        raise InputError(f"{path} has no cell with a value above 0. Correct {section}.file.")
    stream = Stream(str(path), (raster.path,), (path,), None, keys, section, (), Memo(), raster=raster)
    return replace(stream, rows=raster.rows, row_bytes=raster.row_bytes, schema=raster.schema)


def _size(path: Path) -> int:
    with opened(path) as file:
        return file.seek(0, 2)
