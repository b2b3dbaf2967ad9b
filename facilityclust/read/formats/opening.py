"""Which reader a file gets."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from facilityclust.files import opened
from facilityclust.progress import doing
from facilityclust.read.formats.archive import unpacked
from facilityclust.read.formats.delimited import read_delimited
from facilityclust.read.formats.folders import PARQUET, root_of, suffix_of
from facilityclust.read.formats.folders import files_behind as files_behind
from facilityclust.read.formats.frames import read_frame
from facilityclust.read.formats.geojson import read_geojson
from facilityclust.read.formats.kinds import ARCHIVES, LAYERS, WORKBOOKS, no_rows, refuse_idle_keys
from facilityclust.read.formats.text import as_utf8, read_unzipped, read_utf8
from facilityclust.read.formats.totals import without_totals
from facilityclust.read.formats.units import without_units
from facilityclust.read.table import Table
from facilityclust.scenario.schema import Source

if TYPE_CHECKING:
    import pandas as pd


def open_table(
    origin: "Path | pd.DataFrame", keys: Source, section: str, expected: Collection[str], *, areas: bool = False
) -> Table:
    """A table with at least one row. `expected` are names that its header is likely to hold.

    If `areas` are wanted, a layer of points is not taken for the one that is meant.
    """
    if isinstance(origin, Path):
        doing(f"Reading {origin.name}")
        if root_of(origin):
            from facilityclust.read.parts import open_stream

            stream = open_stream(origin, keys, section, expected)
            assert stream
            if not (table := stream.in_memory()).length:
                raise no_rows(table.source, section)
            return table
        refuse_idle_keys(origin, keys, section)
        table = _read_file(origin, suffix_of(origin), keys, section, expected, areas)
    else:
        refuse_idle_keys(Path(), keys, section)
        table = read_frame(origin, keys.file)
    if not table.length:
        raise no_rows(table.source, section)
    table = replace(table, section=section, decimal=keys.decimal)
    return without_totals(without_units(table)) if table.form else table


def _read_file(path: Path, suffix: str, keys: Source, section: str, expected: Collection[str], areas: bool) -> Table:
    if suffix in PARQUET:
        from facilityclust.read.formats.parquet import read_parquet

        return read_parquet(path)
    if suffix in WORKBOOKS:
        from facilityclust.read.formats.workbook import read_workbook

        return read_workbook(path, keys.sheet, section, expected)
    if suffix in (*LAYERS, *ARCHIVES, ".kml"):
        with opened(path) as stream:
            members, kml = unpacked(stream, path) if suffix in ARCHIVES else ([], None)
        if kml is None and suffix != ".kml":
            from facilityclust.read.formats.layers import read_layer

            return read_layer(path, members, keys, section, expected, areas)
        from facilityclust.read.formats.kml import read_kml

        # XML states its own encoding.
        kml = read_unzipped(path) if kml is None else kml
        text = as_utf8(kml, path, keys.encoding, section).decode() if keys.encoding else kml
        return read_kml(text, str(path), keys.layer, section, areas)
    data = read_utf8(path, keys.encoding, section)
    if suffix in (".geojson", ".json"):
        return read_geojson(data, str(path))
    return read_delimited(data, str(path), expected)
