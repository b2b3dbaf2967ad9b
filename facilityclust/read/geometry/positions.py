"""Where a table's rows are: which columns say so, and in which CRS."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust.geometry.earth import to_space
from facilityclust.read.geometry.angles import read_degrees
from facilityclust.read.geometry.areas import tell_of_areas
from facilityclust.read.geometry.axes import listed, position_columns
from facilityclust.read.geometry.combined import read_both
from facilityclust.read.geometry.crs import PLANAR, WGS84, Crs, crs_named, to_lonlat
from facilityclust.read.geometry.names import is_lonlat
from facilityclust.read.geometry.shapes import points_of
from facilityclust.read.geometry.wkt import holds_wkt, read_wkt
from facilityclust.read.table import LARGEST, Table, blanks
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Layer, Locate, Source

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
    located_by: NDArray[np.int8] | None = None
    """As in `Records`."""
    address: Mapping[str, str] = field(default_factory=dict)
    """The column for each key of `locate` that names one."""

    def take(self, rows: Ints) -> "Positions":
        lacking = {reason: np.flatnonzero(np.isin(rows, lines)) for reason, lines in self.unplaced.items()}
        east, north = self.written
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            written=(east[rows], north[rows]),
            unplaced={reason: own for reason, own in lacking.items() if len(own)},
            located_by=None if self.located_by is None else self.located_by[rows],
        )


class _Written(NamedTuple):
    x: Floats
    y: Floats
    crs: Crs
    columns: tuple[str, ...]
    lonlat: bool
    """Whether the headers or the format say that these are degrees."""
    combined: bool


def read_positions(table: Table, keys: Source, fallback: Crs | None = None, *, optional: bool = False) -> Positions:
    """`fallback` is the CRS of a table that states none and has no longitude and latitude.

    If positions are `optional`, no row counts as unplaced, and a table with none at all needs no CRS.
    """
    if keys.locate:
        positions = _located(table, keys.locate, _stated(table, keys, fallback, optional=True))
    else:
        positions = _stated(table, keys, fallback, optional)
    return replace(positions, unplaced={}) if optional else positions


def _located(table: Table, keys: Locate, stated: Positions) -> Positions:
    from facilityclust.read.locate.addresses import columns_named
    from facilityclust.read.locate.finding import find_rows

    if stated.crs == PLANAR:
        section = table.section
        raise InputError(f'{section}.locate finds places on the Earth, but {section}.crs is "planar". Remove one.')
    found = find_rows(table, keys, stated.x, stated.y)
    failures = found.failures()
    lacking = (found.located_by == 0) & ~np.logical_or.reduce(list(failures.values()))
    unplaced = {reason: rows[lacking[rows]] for reason, rows in stated.unplaced.items()}
    unplaced |= {reason: np.flatnonzero(rows) for reason, rows in failures.items()}
    return replace(
        stated,
        x=found.lon,
        y=found.lat,
        unplaced={reason: rows for reason, rows in unplaced.items() if len(rows)},
        located_by=found.located_by,
        address=columns_named(table, keys),
    )


def _stated(table: Table, keys: Source, fallback: Crs | None, optional: bool) -> Positions:
    """Those that the table itself gives. If they are `optional`, it need have no columns for them."""
    written = _written(table, keys, fallback, optional)
    x, y, crs, columns, lonlat, combined = written

    def anywhere(test: Callable[[Floats, Floats, Crs], bool]) -> bool:
        """Whether the test holds for the input, of which the table may be a part."""

        def find(part: Table) -> bool | None:
            return test(*(written if part is table else _written(part, keys, fallback, optional))[:3]) or None

        return bool(table.first((test.__name__, columns, crs), find))

    blank = np.isnan(x)
    if crs == PLANAR:
        lon, lat, outside, zero = x, y, np.maximum(np.abs(x), np.abs(y)) > LARGEST, np.zeros_like(blank)
    else:
        lon, lat, outside = to_lonlat(x, y, crs)
        # A failed geocoder writes 0, 0.
        zero = (x == 0) & (y == 0)
        zero &= zero.any() and anywhere(_off_zero) and not anywhere(_near_zero)
    if (outside := outside & ~zero).any():
        raise _out_of_range(table, x, y, outside, crs, "order" if combined else "x, .y")
    if crs != PLANAR and not crs.angular and not blank.all() and not anywhere(_beyond_degrees):
        _doubt_degrees(table, crs, lonlat)
    x[zero] = y[zero] = lon[zero] = lat[zero] = np.nan
    unplaced = {reason: np.flatnonzero(rows) for reason, rows in ((BLANK, blank), (ZERO, zero)) if rows.any()}
    return Positions(lon, lat, crs, (x, y), columns, unplaced)


def _written(table: Table, keys: Source, fallback: Crs | None, optional: bool) -> _Written:
    told = told_crs(table, keys)
    columns = () if table.geometry and not keys.x else position_columns(table.top, keys, told, optional)
    geometry = (lambda: points_of(read_wkt(table, columns[0]), table)) if len(columns) == 1 else table.geometry
    combined = len(columns) == 1 and not holds_wkt(table.top, columns[0])
    if keys.order and not combined:
        raise InputError(
            f"{table.source}: {table.section}.order cannot act, as the positions do not come from one column with "
            f"both degrees. Remove the key, or set {table.section}.x and {table.section}.y both to such a column."
        )
    if combined:
        (x, y), lonlat, crs = read_both(table, columns[0], keys), True, told or WGS84
    elif geometry and len(columns) < 2:
        layer = geometry()
        # Unlike GeoJSON, WKT does not promise degrees.
        implied = layer.lonlat and not (columns and fallback == PLANAR)
        x, y, lonlat = layer.x, layer.y, implied and not layer.crs
        crs = layer_crs(table, layer.crs, implied, told) or fallback or no_crs(table, listed(columns) or "its geometry")
        if layer.widest is not None and table.section == "demand":
            tell_of_areas(table, layer.widest, crs)
        if columns and lonlat and not told:
            table.tell(
                f"{table.source}: {listed(columns)} is read as longitude and latitude. Set {table.section}.crs if not."
            )
    else:

        def filled(part: Table) -> bool | None:
            return not all(blanks(part.texts(column)).all() for column in columns) or None

        if optional and not table.first(("filled", columns), filled):
            nowhere = np.full(table.length, np.nan)
            crs = (told or WGS84) if keys.locate else (fallback or told or PLANAR)
            return _Written(nowhere, nowhere, crs, columns, False, False)
        lonlat, crossed = is_lonlat(columns), is_lonlat(columns[::-1])
        if crossed and not lonlat:
            _doubt_order(table, columns, told)
        crs = told or (WGS84 if lonlat else fallback) or no_crs(table, listed(columns))
        x, y = (
            read_degrees(table, column, axis, keys.letter_o) if crs.angular else table.numbers(column)
            for axis, column in enumerate(columns)
        )
    blank = np.isnan(x) | np.isnan(y)
    x[blank] = y[blank] = np.nan
    return _Written(x, y, crs, columns, lonlat, combined)


def told_crs(table: Table, keys: Layer) -> Crs | None:
    return crs_named(keys.crs, f"{table.source}: {table.section}.crs") if keys.crs else None


def _doubt_order(table: Table, columns: tuple[str, ...], told: Crs | None) -> None:
    """x names the latitude. That is mostly a slip, but some files have their headers the wrong way round."""
    section = table.section
    doubt = f"{table.source}: {section}.x and {section}.y are {listed(columns)}"
    if not told:
        raise InputError(
            f"{doubt}. Set x to the longitude or easting, and y to the latitude or northing. "
            f'If the file has its headers the wrong way round, confirm it with {section}.crs = "EPSG:4326".'
        )
    table.tell(f"{doubt}, so '{columns[0]}' is read as the longitude. Swap the two keys if the headers are right.")


def layer_crs(table: Table, own: str | None, lonlat: bool, told: Crs | None) -> Crs | None:
    """The CRS of a layer that states its `own`, or implies `lonlat`, and of which the scenario has `told` one."""
    if told == PLANAR or not own:
        return told or (WGS84 if lonlat else None)
    stated = crs_named(own, f"{table.source}: its CRS")
    if told and told != stated:
        raise InputError(
            f"{table.source} states that it is in {stated.name}, but {table.section}.crs is {told.name}. "
            "Remove the key, or correct the file."
        )
    return stated


def no_crs(table: Table, what: str) -> Crs:
    raise InputError(
        f"{table.source}: nothing says which CRS is meant by {what}. Set {table.section}.crs to the "
        'code of the grid, such as "EPSG:25832"; to "EPSG:4326" for longitude and latitude; '
        'or to "planar" for a flat plane.'
    )


def _off_zero(x: Floats, y: Floats, crs: Crs) -> bool:
    return bool((~np.isnan(x) & ((x != 0) | (y != 0))).any())


def _near_zero(x: Floats, y: Floats, crs: Crs) -> bool:
    """Whether some position is near 0, 0 but not on it."""
    lon, lat, outside = to_lonlat(x, y, crs)
    rest = ~(np.isnan(x) | outside) & ((x != 0) | (y != 0))
    origin = to_space(*to_lonlat(np.zeros(1), np.zeros(1), crs)[:2], earth=True)
    return bool((np.linalg.norm(to_space(lon[rest], lat[rest], earth=True) - origin, axis=1) <= _FAR_KM).any())


def _beyond_degrees(x: Floats, y: Floats, crs: Crs) -> bool:
    return bool((np.abs(x) > 180).any() or (np.abs(y) > 90).any())


def _out_of_range(table: Table, x: Floats, y: Floats, outside: Bools, crs: Crs, keys: str) -> InputError:
    row = int(outside.argmax())
    if crs == PLANAR:
        cure = f"Write finite numbers within ±{LARGEST:g}, or leave the position blank."
    elif crs.angular and _lost_their_marks(x[outside], y[outside]):
        cure = (
            "These look like degrees that have lost their decimal mark, as when Excel opens a file of another "
            "language. Export it again from its source, with the decimals. If they are metres on a map grid, set "
            f"{table.section}.crs."
        )
    elif crs.angular:
        cure = (
            "Longitude runs from -180 to 180, and latitude from -90 to 90. Correct the row; "
            f"or, if the two are swapped or are not degrees, check {table.section}.{keys} and .crs."
        )
    else:
        cure = f"Correct the row, or check that {table.section}.crs is {crs.name} and that x is the easting."
    return InputError(
        f"{table.source}, {table.locate(row)}: the position {x[row]:.12g}, {y[row]:.12g} is out of range. {cure}"
    )


def _lost_their_marks(x: Floats, y: Floats) -> bool:
    """Whether each figure that is too large for degrees is a whole number of four digits or more."""
    too_large = np.concatenate([x[np.abs(x) > 180], y[np.abs(y) > 90]])
    return bool(len(too_large) and (too_large % 1 == 0).all() and np.abs(too_large).max() >= 1000)


def _doubt_degrees(table: Table, crs: Crs, lonlat: bool) -> None:
    """Degrees taken for a grid's metres would put every row in one field."""
    doubt = (
        f"{table.source}: the positions look like longitude and latitude, but {crs.name} is a map grid. "
        f'If they are degrees, set {table.section}.crs to "EPSG:4326".'
    )
    if lonlat:
        raise InputError(doubt)
    table.tell(doubt)
