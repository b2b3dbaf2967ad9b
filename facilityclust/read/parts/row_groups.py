"""A Parquet file in pieces."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import pyarrow as pa

from facilityclust.read.formats.parquet import parquet_file
from facilityclust.read.parts.piece import Locate


@dataclass(frozen=True)
class ParquetFile:
    path: Path
    name: Path
    """The path as the user knows it."""
    schema: pa.Schema
    sizes: tuple[int, ...]
    """The rows of each row group."""

    @classmethod
    def open(cls, path: Path, name: Path) -> "ParquetFile":
        with parquet_file(path, name) as file:
            sizes = tuple(file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
            return cls(path, name, file.schema_arrow, sizes)

    @property
    def rows(self) -> int:
        return sum(self.sizes)

    @property
    def row_bytes(self) -> float:
        # The sizes in the metadata are those after dictionary encoding, which may be a hundredth of this.
        with parquet_file(self.path, self.name, in_parts=True) as file:
            head = next(file.iter_batches(1000, use_threads=False), None)
        return head.nbytes / head.num_rows if head else 0.0

    def pieces(self, rows: int) -> Iterator["_Groups | _Batch"]:
        start, groups, count = 0, list[int](), 0
        for group, size in enumerate(self.sizes):
            if count and count + size > rows:
                yield _Groups(self.path, self.name, tuple(groups), start, count)
                start, groups, count = start + count, [], 0
            if size > rows:
                # A row group cannot be entered halfway, so it is decoded here.
                with parquet_file(self.path, self.name, in_parts=True) as file:
                    for batch in file.iter_batches(ceil(size / ceil(size / rows)), [group], use_threads=False):
                        yield _Batch(batch, start)
                        start += batch.num_rows
            elif size:
                groups.append(group)
                count += size
        if count:
            yield _Groups(self.path, self.name, tuple(groups), start, count)


@dataclass(frozen=True)
class _Groups:
    path: Path
    name: Path
    groups: tuple[int, ...]
    start: int
    rows: int

    def read(self) -> tuple[pa.Table, Locate]:
        with parquet_file(self.path, self.name, in_parts=True) as file:
            return file.read_row_groups(self.groups, use_threads=False), _from_row(self.start)


@dataclass(frozen=True)
class _Batch:
    cells: pa.RecordBatch
    start: int

    @property
    def rows(self) -> int:
        return self.cells.num_rows

    def read(self) -> tuple[pa.Table, Locate]:
        return pa.Table.from_batches([self.cells]), _from_row(self.start)


def _from_row(start: int) -> Locate:
    return lambda row: f"row {start + row + 1}"
