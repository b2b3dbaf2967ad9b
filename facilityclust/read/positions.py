"""Where a table's rows are: which columns say so, and in which CRS."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from facilityclust.arrays import Bools, Floats, Ints
from facilityclust.errors import InputError
from facilityclust.progress import tell
from facilityclust.read.crs import PLANAR, WGS84, Crs, crs_named, to_lonlat
from facilityclust.read.table import LARGEST, Geometry, Table, blanks, folded
from facilityclust.scenario.schema import Source
from facilityclust.space.earth import to_space

_LONGITUDES, _LATITUDES = ("lon", "lng", "long", "longitude"), ("lat", "latitude")
_GRIDS = (("x", "y"), ("easting", "northing"))
USUAL_NAMES = (*_LONGITUDES, *_LATITUDES, *(name for pair in _GRIDS for name in pair))

BLANK = "no position"
ZERO = "no position: 0, 0 is far from the other rows"
# The land nearest to longitude 0, latitude 0 is further away than this.
_FAR_KM = 500.0


@dataclass(frozen=True, eq=False)
class Positions:
    """x and y are longitude and latitude on WGS 84, unless planar. A row with no position holds NaN."""

    x: Floats
    y: Floats
    crs: Crs
    written: tuple[Floats, Floats]
    """x and y in that CRS."""
    columns: tuple[str, ...]
    """Those that the positions came from; none for a layer's geometry."""
    unplaced: dict[str, Ints]
    """The rows with no position, by the reason."""


def read_positions(table: Table, keys: Source, fallback: Crs | None = None, *, optional: bool = False) -> Positions:
    """`fallback` is the CRS of a table that states none and has no longitude and latitude.

    If positions are `optional`, no row counts as unplaced, and a table with none at all needs no CRS.
    """
    told = crs_named(keys.crs, f"{table.source}: {table.section}.crs") if keys.crs else None
    columns: tuple[str, ...] = ()
    if table.geometry and not keys.x:
        layer = table.geometry()
        x, y, lonlat = layer.x, layer.y, layer.lonlat and not layer.crs
        crs = _layer_crs(table, layer, told) or fallback or _no_crs(table, "its geometry")
    else:
        columns = _position_columns(table, keys, told, optional)
        if optional and all(blanks(table.texts(column)).all() for column in columns):
            nowhere = np.full(table.length, np.nan)
            return Positions(nowhere, nowhere, fallback or told or PLANAR, (nowhere, nowhere), columns, {})
        lonlat = _is_lonlat(columns)
        crs = told or (WGS84 if lonlat else fallback) or _no_crs(table, _listed(columns))
        x, y = (table.numbers(column, grouped=not crs.angular) for column in columns)
    blank = np.isnan(x) | np.isnan(y)
    x[blank] = y[blank] = np.nan
    if crs == PLANAR:
        lon, lat, outside, zero = x, y, np.maximum(np.abs(x), np.abs(y)) > LARGEST, np.zeros_like(blank)
    else:
        lon, lat, outside = to_lonlat(x, y, crs)
        zero = _stray_zeros((x == 0) & (y == 0), lon, lat, blank | outside)
    if (outside := outside & ~zero).any():
        raise _out_of_range(table, x, y, outside, crs)
    if crs != PLANAR and not crs.angular and not blank.all():
        _doubt_degrees(table, x, y, crs, lonlat)
    x[zero] = y[zero] = lon[zero] = lat[zero] = np.nan
    unplaced = {reason: np.flatnonzero(rows) for reason, rows in ((BLANK, blank), (ZERO, zero)) if rows.any()}
    return Positions(lon, lat, crs, (x, y), columns, {} if optional else unplaced)


def _position_columns(table: Table, keys: Source, told: Crs | None, optional: bool) -> tuple[str, ...]:
    section = table.section
    if keys.x and keys.y:
        named = table.find(keys.x, "x"), table.find(keys.y, "y")
        if _is_lonlat(named[::-1]) or named[0] == named[1]:
            raise InputError(
                f"{table.source}: {section}.x and {section}.y are {_listed(named)}. "
                "Set x to the longitude or easting, and y to the latitude or northing."
            )
        return named
    pairs = [pair for pair in (*product(_LONGITUDES, _LATITUDES), *_GRIDS) if all(map(table.matches, pair))]
    if told:
        pairs = [pair for pair in pairs if _is_lonlat(pair) == told.angular] or pairs
    cure = f"Set {section}.x and {section}.y to the columns to use."
    if len(pairs) > 1:
        raise InputError(f"{table.source} has positions in {', and in '.join(map(_listed, pairs))}. {cure}")
    if not pairs and optional:
        return ()
    if not pairs:
        if len(table.names) == 1:
            cure = "Separate the columns with commas, semicolons or tabs."
        raise InputError(
            f"{table.source} has no columns such as lon and lat, or x and y. "
            f"Its header holds: {', '.join(table.names)}. {cure}"
        )
    return table.find(pairs[0][0], "x"), table.find(pairs[0][1], "y")


def _is_lonlat(columns: tuple[str, ...]) -> bool:
    return folded(columns[0]) in _LONGITUDES and folded(columns[1]) in _LATITUDES


def _listed(columns: tuple[str, ...]) -> str:
    return " and ".join(f"'{column}'" for column in columns)


def _layer_crs(table: Table, layer: Geometry, told: Crs | None) -> Crs | None:
    if told == PLANAR or not layer.crs:
        return told or (WGS84 if layer.lonlat else None)
    stated = crs_named(layer.crs, f"{table.source}: its CRS")
    if told and told != stated:
        raise InputError(
            f"{table.source} states that it is in {stated.name}, but {table.section}.crs is {told.name}. "
            "Remove the key, or correct the file."
        )
    return stated


def _no_crs(table: Table, what: str) -> Crs:
    raise InputError(
        f"{table.source}: nothing says which CRS is meant by {what}. Set {table.section}.crs to the "
        'code of the grid, such as "EPSG:25832"; to "EPSG:4326" for longitude and latitude; '
        'or to "planar" for a flat plane.'
    )


def _stray_zeros(zero: Bools, lon: Floats, lat: Floats, unusable: Bools) -> Bools:
    """The rows at 0, 0, if no other is near: that is what a failed geocoder writes."""
    if not zero.any():
        return zero
    rest = ~(zero | unusable)
    origin = to_space(lon[zero][:1], lat[zero][:1], earth=True)
    chords = np.linalg.norm(to_space(lon[rest], lat[rest], earth=True) - origin, axis=1)
    return zero & (rest.any() and not (chords <= _FAR_KM).any())


def _out_of_range(table: Table, x: Floats, y: Floats, outside: Bools, crs: Crs) -> InputError:
    row = int(outside.argmax())
    if crs == PLANAR:
        cure = f"Write finite numbers within ±{LARGEST:g}, or leave the position blank."
    elif crs.angular:
        cure = (
            "Longitude runs from -180 to 180, and latitude from -90 to 90. Correct the row; "
            f"or, if the two are swapped or are not degrees, check {table.section}.x, .y and .crs."
        )
    else:
        cure = f"Correct the row, or check that {table.section}.crs is {crs.name} and that x is the easting."
    return InputError(
        f"{table.source}, {table.locate(row)}: the position {x[row]:.12g}, {y[row]:.12g} is out of range. {cure}"
    )


def _doubt_degrees(table: Table, x: Floats, y: Floats, crs: Crs, lonlat: bool) -> None:
    """Degrees taken for a grid's metres would put every row in one field."""
    if np.nanmax(np.abs(x)) > 180 or np.nanmax(np.abs(y)) > 90:
        return
    doubt = (
        f"{table.source}: the positions look like longitude and latitude, but {crs.name} is a map grid. "
        f'If they are degrees, set {table.section}.crs to "EPSG:4326".'
    )
    if lonlat:
        raise InputError(doubt)
    tell(doubt)
