"""Positions for the rows that have none: by postcode, or else by town."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facilityclust.atlas.names import name_keys
from facilityclust.atlas.postcodes import ZIP_COUNTRIES, Postcodes
from facilityclust.model.places import LOCATED_BY
from facilityclust.read.ids import grouped
from facilityclust.read.locate.addresses import NO_COUNTRY, UNKNOWN_COUNTRY, columns_named, countries_of, filled_cells
from facilityclust.read.locate.by_town import Address, towns_for
from facilityclust.read.locate.gazetteer import Gazetteer
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.arrow import from_numpy, to_numpy
from facilityclust.scenario.schema import Locate

_REASONS = (
    "",
    "no position: the postcode is unknown",
    "no position: the postcode has no country",
    "no position: no such town is known there",
    "no position: several towns have that name",
    "no position: the country is unknown",
)
_NO_ADDRESS, _UNKNOWN_POSTCODE, _NO_COUNTRY, _UNKNOWN_TOWN, _SEVERAL_TOWNS, _UNKNOWN_COUNTRY = range(len(_REASONS))


@dataclass(frozen=True, eq=False)
class Found:
    """For each row. The steps of the search fill it in."""

    lon: Floats
    lat: Floats
    located_by: NDArray[np.int8]
    """An index into LOCATED_BY."""
    _reason: NDArray[np.int8]

    def lacking(self) -> Ints:
        return np.flatnonzero(self.located_by == 0)

    def failures(self) -> dict[str, Bools]:
        """The rows that have an address but were not found, by the reason."""
        reason = np.where(self.located_by == 0, self._reason, _NO_ADDRESS)
        return {text: reason == index for index, text in enumerate(_REASONS) if index != _NO_ADDRESS}

    def add(self, way: str, rows: Ints, lon: Floats, lat: Floats, reason: Ints) -> None:
        """Those of the rows that get NaN keep the `reason`, if there is one."""
        self.lon[rows] = lon
        self.lat[rows] = lat
        self.located_by[rows] = np.where(np.isnan(lon), 0, LOCATED_BY.index(way))
        self._reason[rows] = np.where(reason == _NO_ADDRESS, self._reason[rows], reason)


def find_rows(table: Table, keys: Locate, lon: Floats, lat: Floats) -> Found:
    """`lon` and `lat` are the rows' own, or NaN."""
    located_by = np.where(np.isnan(lon), 0, LOCATED_BY.index("position")).astype(np.int8)
    found = Found(lon.copy(), lat.copy(), located_by, np.zeros_like(located_by))
    columns = columns_named(table, keys)
    countries, country = countries_of(table, keys)
    gazetteer = Gazetteer(table, keys.gazetteer or (), may_do_without="town" in columns)
    if "postcode" in columns:
        lacking = found.lacking()
        for index, code in enumerate(countries):
            _by_postcode(found, table, columns, lacking[country[lacking] == index], code, gazetteer)
    if "town" in columns and len(found.lacking()):
        _by_town(found, table, columns, countries, country, gazetteer)
    return found


def _by_postcode(
    found: Found, table: Table, columns: dict[str, str], rows: Ints, country: str, gazetteer: Gazetteer
) -> None:
    """For rows of one country."""
    column = columns["postcode"]
    written, which = filled_cells(table, column, rows)
    filled = to_numpy(written.is_valid())
    if not filled.any():
        return
    if country == NO_COUNTRY and len(gazetteer.given) == 1:
        [country] = gazetteer.given
    reason = {NO_COUNTRY: _NO_COUNTRY, UNKNOWN_COUNTRY: _UNKNOWN_COUNTRY}.get(country, _UNKNOWN_POSTCODE)
    postcodes = gazetteer.fetched(country) if reason == _UNKNOWN_POSTCODE else None
    lon = lat = np.full(len(written), np.nan)
    if postcodes:
        lines = postcodes.first_lines(written)
        lon, lat = postcodes.positions(lines)
        if "region" in columns:
            _doubt_regions(table, columns, rows, lines[which], postcodes)
        if country in ZIP_COUNTRIES:
            _refuse_prefixes(table, column, rows, (filled & np.isnan(lon))[which])
    found.add("postcode", rows, lon[which], lat[which], np.where(filled, reason, _NO_ADDRESS)[which])


def _doubt_regions(table: Table, columns: dict[str, str], rows: Ints, lines: Ints, postcodes: Postcodes) -> None:
    """A postcode wins over a town, so a slip in it moves its row. `lines` are those of the rows' postcodes."""
    written, which = filled_cells(table, columns["region"], rows)
    regions = [postcodes.region_named(key or "") or "" for key in name_keys(written).to_pylist()]
    stated = np.array(regions, object)[which]
    listed = np.array([*postcodes.line_regions, ""], object)[lines]
    if (differs := (stated != listed) & (stated != "") & (listed != "")).any():
        problem = (
            f"which is not in its '{columns['region']}'. The postcode places the row, so correct it if it is wrong."
        )
        doubt = table.fault(np.isin(np.arange(table.length), rows[differs]), columns["postcode"], problem)
        table.tell(str(doubt), "postcodes in other regions")


def _refuse_prefixes(table: Table, column: str, rows: Ints, unknown: Bools) -> None:
    """606 is the prefix of Chicago's ZIP codes, and also what a spreadsheet leaves of 00606 in Puerto Rico."""

    def has_longer(part: Table) -> bool | None:
        return bool(to_numpy(pc.match_substring_regex(part.texts(column), r"\d{4}")).any()) or None

    if unknown.any() and not table.first(("whole ZIP codes", column), has_longer):
        raise table.fault(
            np.isin(np.arange(table.length), rows[unknown]),
            column,
            "which is no ZIP code, and no row has more than three digits. Give all five; or, for areas of three "
            "digits, `join` a table of their positions.",
        )


def _by_town(
    found: Found, table: Table, columns: dict[str, str], countries: list[str], country: Ints, gazetteer: Gazetteer
) -> None:
    rows = found.lacking()
    names, name = filled_cells(table, columns["town"], rows)
    named = to_numpy(names.is_valid())[name]
    rows = rows[named]
    name = name[named]
    regions, region = pa.nulls(1), np.zeros_like(rows)
    if "region" in columns:
        regions, region = filled_cells(table, columns["region"], rows)
    which = grouped(name, region, country[rows])
    first = np.unique(which, return_index=True)[1]
    addresses = [
        Address(town, state or "", countries[index])
        for town, state, index in zip(
            names.take(from_numpy(name[first])).to_pylist(),
            regions.take(from_numpy(region[first])).to_pylist(),
            country[rows[first]],
            strict=True,
        )
    ]
    lon, lat = np.full((2, len(addresses)), np.nan)
    reason = np.full(len(addresses), _UNKNOWN_TOWN)
    for index, towns in enumerate(towns_for(addresses, gazetteer) if addresses else ()):
        if len(towns) == 1:
            lon[index], lat[index] = towns[0][:2]
        elif towns:
            reason[index] = _SEVERAL_TOWNS
        elif addresses[index].country == UNKNOWN_COUNTRY:
            reason[index] = _UNKNOWN_COUNTRY
    found.add("town", rows, lon[which], lat[which], reason[which])
