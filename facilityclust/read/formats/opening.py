"""Which reader a file gets."""

import io
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from facilityclust.read.formats.archive import gunzipped, read_member, require_checksums, unpacking
from facilityclust.read.formats.delimited import read_delimited
from facilityclust.read.formats.folders import PARQUET, root_of, suffix_of
from facilityclust.read.formats.folders import files_behind as files_behind
from facilityclust.read.formats.frames import read_frame
from facilityclust.read.formats.geojson import read_json
from facilityclust.read.formats.kinds import (
    ARCHIVES,
    EXTRACTS,
    GEOJSON,
    LAYERS,
    WORKBOOKS,
    is_raster,
    no_rows,
    refuse_demand_only,
    refuse_idle_keys,
    refuse_no_header,
)
from facilityclust.read.formats.members import members_of
from facilityclust.read.formats.text import as_utf8
from facilityclust.read.formats.totals import without_totals
from facilityclust.read.formats.units import without_units
from facilityclust.read.table import Table
from facilityclust.runtime.files import opened
from facilityclust.runtime.progress import doing
from facilityclust.scenario.schema import Source

if TYPE_CHECKING:
    import pandas as pd


def open_table(
    origin: "Path | pd.DataFrame",
    keys: Source,
    section: str,
    expected: Collection[str],
    *,
    areas: bool = False,
    as_written: bool = False,
) -> Table:
    """A table with at least one row. `expected` are names that its header is likely to hold.

    If `areas` are wanted, a layer of points is not taken for the one that is meant. A table that is taken
    `as_written`, such as one that a run wrote, keeps any rows that look like totals.
    """
    if isinstance(origin, Path):
        doing(f"Reading {origin.name}")
        if root_of(origin) is None:
            refuse_demand_only(origin, keys, section)
        if root_of(origin) or is_raster(origin):
            from facilityclust.read.parts import open_stream

            stream = open_stream(origin, keys, section, expected)
            assert stream
            if not (table := stream.in_memory()).length:
                raise no_rows(table.source, section)
            return table
        refuse_idle_keys(origin, keys, section)
        if suffix_of(origin) in EXTRACTS:
            from facilityclust.read.formats.extract import read_extract

            return replace(read_extract(origin, keys, section), section=section)
        table = _read_file(origin, keys, section, expected, areas)
    else:
        refuse_idle_keys(Path(), keys, section)
        refuse_no_header(keys, section)
        table = read_frame(origin, keys.file)
    if not table.length:
        raise no_rows(table.source, section)
    table = replace(table, section=section, decimal=keys.decimal)
    if table.form:
        table = without_units(table)
    return table if as_written or areas else without_totals(table, keys)


def _read_file(path: Path, keys: Source, section: str, expected: Collection[str], areas: bool) -> Table:
    suffix = suffix_of(path)
    if suffix in ARCHIVES:
        return _read_zipped(path, keys, section, expected, areas)
    # A file that is missing gets the usual message, and not GDAL's.
    with opened(path) as file, unpacking(path):
        if suffix not in LAYERS:
            return _read_content(gunzipped(file, path), path, keys, section, expected, areas)
    from facilityclust.read.formats.layers import read_layer

    return read_layer(path, [], keys, section, expected, areas)


def _read_zipped(path: Path, keys: Source, section: str, expected: Collection[str], areas: bool) -> Table:
    names, keys = members_of(path, keys, section)
    inner = Path(f"{path}/{names[0]}")
    refuse_idle_keys(inner, keys, section)
    if suffix_of(inner) in LAYERS:
        from facilityclust.read.formats.layers import read_layer

        require_checksums(path)
        return read_layer(path, names, keys, section, expected, areas)
    content = io.BytesIO(read_member(path, names[0]))
    # Google Earth calls the one document of every KMZ file doc.kml.
    name = path if suffix_of(path) == ".kmz" and suffix_of(inner) == ".kml" else inner
    return _read_content(content, name, keys, section, expected, areas)


def _read_content(
    file: BinaryIO, path: Path, keys: Source, section: str, expected: Collection[str], areas: bool
) -> Table:
    """`path` gives the format, and the name in messages."""
    suffix = suffix_of(path)
    if suffix in PARQUET:
        from facilityclust.read.formats.parquet import read_parquet

        return read_parquet(file, path)
    data = file.read()
    if suffix in WORKBOOKS:
        from facilityclust.read.formats.workbook import read_workbook

        return read_workbook(data, path, keys, section, expected)
    if suffix in (".kml", ".kmz"):
        from facilityclust.read.formats.kml import read_kml

        # XML states its own encoding.
        text = as_utf8(data, path, keys.encoding, section).decode() if keys.encoding else data
        return read_kml(text, str(path), keys, section, expected, areas)
    data = as_utf8(data, path, keys.encoding, section)
    if suffix in GEOJSON:
        return read_json(data, str(path), keys, section, expected)
    return read_delimited(data, str(path), expected, keys.header, section)
