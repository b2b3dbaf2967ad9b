"""GeoPackages, shapefiles, FlatGeobuf and GPX, through GDAL."""

import warnings
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyogrio
from pyogrio.errors import CRSError, DataLayerError, DataSourceError

from facilityclust.read.formats.header import best_fitting, only_part, part_named, refuse_encoding, wants_positions
from facilityclust.read.formats.kinds import GEOMETRIES, wanted_geometries
from facilityclust.read.formats.shapefile import check_shapefile, stated_encoding
from facilityclust.read.geometry.shapes import from_wkb, with_shapes
from facilityclust.read.table import Shapes, Table
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Source

_GPX_POINTS = (("waypoints",), ("track_points", "route_points"))
_GPX_LINES = (("tracks", "routes"),)
"""The layers that GDAL makes of a GPX file, in order of preference."""


class _Layer(NamedTuple):
    address: str
    about: dict[str, Any]
    encoding: str | None


def read_layer(
    path: Path, members: Sequence[str], keys: Source, section: str, expected: Collection[str], areas: bool
) -> Table:
    """A layer of a file, or of those `members` of a zip file."""
    if "!" in str(path.absolute()) and not members:
        # pyogrio takes what comes before the mark for an archive.
        raise InputError(f"{path.absolute()} cannot be opened with '!' in its path. Move or rename it.")
    addresses = {f"/vsizip/{{{path.absolute()}}}/{member}": member for member in members} or {str(path.absolute()): ""}
    encodings: dict[str, str | None] = dict.fromkeys(addresses, keys.encoding)
    for address, member in addresses.items():
        if Path(member or path).suffix.lower() in (".shp", ".dbf"):
            check_shapefile(path, member)
            encodings[address] = keys.encoding or stated_encoding(path, member)
    try:
        with warnings.catch_warnings(action="ignore"):
            layers = _layers(addresses, encodings)
            if keys.layer:
                name = part_named(keys.layer, list(layers), str(path), section, "layer")
            else:
                filled = _filled(layers, wanted_geometries(keys, areas))
                name = only_part(list(filled), _fitting(filled, keys, expected, areas), str(path), section, "layer")
            if layers[name].about["driver"] != "ESRI Shapefile":
                refuse_encoding(keys.encoding, path, section)
            return _table(layers[name], f"{path} (layer '{name}')" if len(layers) > 1 else str(path), keys)
    except (UnicodeError, pa.ArrowInvalid):
        raise InputError(f'{path}: its text cannot be decoded. Set {section}.encoding, such as "cp1252".') from None
    except CRSError:
        raise InputError(f"{path}: the CRS that it states, as in a .prj file, is damaged. Export it again.") from None
    except (DataSourceError, DataLayerError, OSError) as error:
        is_shapefile = any(address.lower().endswith((".shp", ".dbf")) for address in addresses)
        shapefile_needs = "; a shapefile needs its .shx and .dbf files beside it" * is_shapefile
        raise InputError(
            f"{path} cannot be read as a layer ({str(error).split(';')[0].partition(' Set ')[0]}). "
            f"It may be cut short. Export it again{shapefile_needs}."
        ) from None


def _layers(addresses: dict[str, str], encodings: dict[str, str | None]) -> dict[str, _Layer]:
    layers = {}
    for address, member in addresses.items():
        # QGIS keeps its styles in a table of the GeoPackage.
        for name in (name for name, _ in pyogrio.list_layers(address) if name != "layer_styles"):
            about = pyogrio.read_info(address, name, force_feature_count=True)
            distinct = f"{Path(member).parent.as_posix()}/{name}" if name in layers else name
            layers[distinct] = _Layer(address, about, encodings[address])
    return layers


def _filled(layers: dict[str, _Layer], wanted: Collection[str]) -> dict[str, _Layer]:
    """Those that have features. GDAL shows a GPX track both as a line and as points, of which one kind is `wanted`."""
    filled = {name: layer for name, layer in layers.items() if layer.about["features"]}
    if any(layer.about["driver"] == "GPX" for layer in filled.values()):
        lines = _GPX_LINES if "LineString" in wanted or "Point" not in wanted else ()
        for names in (*lines, *(_GPX_POINTS if "Point" in wanted else ())):
            if preferred := {name: filled[name] for name in names if name in filled}:
                return preferred
    return filled


def _fitting(layers: dict[str, _Layer], keys: Source, expected: Collection[str], areas: bool) -> list[str]:
    unwanted = set(GEOMETRIES).difference(wanted_geometries(keys, areas))
    fields = {}
    drawn = []
    for name, layer in layers.items():
        kind = layer.about["geometry_type"]
        if kind and wants_positions(expected):
            if any(each in kind for each in unwanted):
                continue
            drawn.append(name)
        elif areas:
            continue
        fields[name] = list(layer.about["fields"])
    return best_fitting(fields, expected, keys, drawn)


def _table(layer: _Layer, source: str, keys: Source) -> Table:
    address, about, encoding = layer
    # A GeoPackage's key is no field to GDAL, though a GIS shows it as one. By its default name it only counts rows.
    keyed = about["driver"] == "GPKG" and about["fid_column"] and (about["fid_column"] != "fid" or keys.id == "fid")
    meta, cells = pyogrio.read_arrow(address, about["layer_name"], encoding, return_fids=bool(keyed))
    # A shapefile counts its deleted rows too, and has been checked by its sizes.
    if cells.num_rows < about["features"] and about["driver"] != "ESRI Shapefile":
        raise InputError(
            f"{source} is cut short: {cells.num_rows:,} of its {about['features']:,} features can be read. "
            "Copy or export it again."
        )
    cells.validate(full=True)
    drawn = (meta["geometry_name"] or "wkb_geometry") if meta["geometry_type"] else None
    fields = cells.drop_columns(drawn) if drawn else cells
    if about["driver"] == "GPX":
        # GDAL lists every field that the format allows.
        fields = fields.select([name for name in fields.column_names if fields[name].null_count < fields.num_rows])
    table = Table(source, fields.column_names, cells.num_rows, fields.column, lambda row: f"feature {row + 1}")
    if not drawn:
        return table
    # A GeoPackage says by such a name that it has no CRS.
    crs = None if '["Undefined' in (meta["crs"] or "")[:24] else meta["crs"]
    return with_shapes(table, lambda: Shapes(from_wkb(cells[drawn].to_pylist(), table), crs))
