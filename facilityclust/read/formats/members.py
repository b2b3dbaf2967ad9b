"""Which of the files in a zip file are meant."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from facilityclust.read.formats.archive import opened_zip
from facilityclust.read.formats.folders import PARQUET, is_hidden
from facilityclust.read.formats.kinds import GEOJSON, LAYERS, WORKBOOKS
from facilityclust.read.table import folded
from facilityclust.runtime.errors import InputError, excerpts, suggest
from facilityclust.scenario.schema import Source

_MAPS = (".shp", ".gpkg")
_BY_PREFERENCE = (_MAPS, (".kml",), (".csv", ".tsv", *WORKBOOKS, *PARQUET, *GEOJSON, *LAYERS), (".txt", ".dat"))
"""A table beside a map mostly explains its fields, and so does plain text beside a table."""
_ABOUT_THE_DATA = re.compile(r"(?i)read.?me|lies.?mich|lisez.?moi|leeme|licen[cs]e|metadata|datapackage|manifest")


class Members(NamedTuple):
    names: list[str]
    """Shapefiles and GeoPackages, whose layers are yet to be chosen from; or one file of another kind."""
    keys: Source
    """Without `layer`, if that has named the file."""


def members_of(path: Path, keys: Source, section: str) -> Members:
    with opened_zip(path) as archive:
        files = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    # macOS adds a hidden twin of each file.
    files = [name for name in files if not is_hidden(PurePosixPath(name).name.lstrip("_"))]
    kinds = [found for suffixes in _BY_PREFERENCE if (found := _ending_in(files, suffixes))]
    if not kinds:
        raise InputError(
            f"{path} holds no table or map, but: {excerpts(files) or 'nothing'}. Unpack it, and name the file to read."
        )
    maps = _ending_in(files, _MAPS)
    readable = [name for found in kinds for name in found]
    if keys.layer:
        # Without its ending, the name beside a map may as well be that of one of its layers.
        named = _named(keys.layer, [name for name in readable if name not in maps], whole=bool(maps))
        if len(named) == 1:
            return Members(named, keys.model_copy(update={"layer": None}))
    if maps:
        return Members(maps, keys)
    tables = ([name for name in found if not _ABOUT_THE_DATA.search(PurePosixPath(name).name)] for found in kinds)
    names = next(filter(None, tables), kinds[0])
    has_layers = bool(_ending_in(names, (".kml", *LAYERS, *GEOJSON)))
    if keys.layer and (len(names) > 1 or not has_layers):
        raise InputError(f"{path} has no one file '{keys.layer}' for {section}.layer. {suggest(keys.layer, readable)}")
    if len(names) > 1:
        listed = excerpts(f"'{name}'" for name in names)
        raise InputError(f"{path} holds {len(names)} tables: {listed}. Set {section}.layer to the one to read.")
    return Members(names, keys)


def _ending_in(names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    return [name for name in names if name.lower().endswith(tuple(suffixes))]


def _named(layer: str, names: Sequence[str], whole: bool) -> list[str]:
    """The files that `layer` names by their path or their name, or else, unless `whole`, without their ending."""
    for form in ("{0}", "{0.name}") if whole else ("{0}", "{0.name}", "{0.stem}"):
        if found := [name for name in names if folded(form.format(PurePosixPath(name))) == folded(layer)]:
            return found
    return []
