"""The postcodes that a run may use: those of the user's files, the ZIP codes, and GeoNames' files."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.atlas import download
from facilityclust.atlas.countries import country_code
from facilityclust.atlas.postcodes import ZIP_COUNTRIES, Postcodes, zip_codes
from facilityclust.read.formats.opening import open_table
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.arrow import from_numpy, joined, texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.files import opened
from facilityclust.runtime.progress import hushed
from facilityclust.scenario.schema import Source

_COUNTRY = "1"
_TEXT_COLUMNS = {"code": "2", "town": "3", "region": "4", "region_code": "5", "district": "8"}
_LATITUDE = "10"
_LONGITUDE = "11"
"""The columns of a postal file, which has no header."""


class Gazetteer:
    """For one table. The user's files come first."""

    def __init__(self, table: Table, files: Sequence[str], may_do_without: bool) -> None:
        self._table = table
        self._may_do_without = may_do_without
        self._offline = False
        self.given: dict[str, Postcodes] = {}
        for file in reversed(files):
            self.given |= _postcodes_in(table.folder / file, f"{table.section}.locate.gazetteer")

    def at_hand(self, country: str) -> Postcodes | None:
        """What is cached does not count, so that a plan does not depend on earlier runs."""
        return self.given.get(country) or (zip_codes() if country in ZIP_COUNTRIES else None)

    def fetched(self, country: str) -> Postcodes | None:
        """Those at hand, or else GeoNames'."""
        if postcodes := self.at_hand(country):
            return postcodes
        table = self._table
        try:
            file = download.postal_file(country, self._offline)
            if file is None:
                table.tell(
                    f"{table.source}: GeoNames has no postcodes for {country}, so only towns can place its rows."
                )
                return None
            return _fetched_postcodes(file).get(country)
        except OSError as error:
            self._offline = True
            failure = (
                f"{table.source}: the postcodes of {country} could not be fetched ({type(error).__name__}). "
                f"Download {download.POSTAL_FILES}/{country}.zip, and name it as {table.section}.locate.gazetteer."
            )
            if not self._may_do_without:
                raise InputError(failure) from None
            table.tell(f"{failure} Until then, only towns can place its rows.", ("not fetched", country))
            return None


def _fetched_postcodes(file: Path) -> dict[str, Postcodes]:
    try:
        return _postcodes_in(file, "gazetteer")
    except InputError as error:
        # A proxy may answer with a page of its own, which must not stay in the cache.
        file.unlink()
        raise OSError(error) from None


def _postcodes_in(path: Path, section: str) -> dict[str, Postcodes]:
    with opened(path):
        state = path.stat()
    return _read(path, section, (path.absolute(), state.st_mtime_ns, state.st_size))


@lru_cache(maxsize=64)
def _read(path: Path, section: str, version: tuple[Path, int, int]) -> dict[str, Postcodes]:
    """Every part of a streamed input asks for it, so it is read once for each `version` of the file."""
    with hushed():
        table = open_table(path, Source(file=path.name, header=False), section, (), as_written=True)
    if not {_COUNTRY, _TEXT_COLUMNS["code"], _LATITUDE, _LONGITUDE} <= set(table.names):
        raise InputError(
            f"{table.source} is no postal file of GeoNames, which has the country in column 1, the code in 2, the town "
            f"in 3, and the latitude and longitude in 10 and 11. Correct {section}; or, for a table of postcodes and "
            "positions in another layout, use `join`."
        )
    if country_code(table.texts(_COUNTRY)[0].as_py() or "") is None:
        # Someone has added a header.
        table = table.part(1, table.length)
    lon = _degrees(table, _LONGITUDE, 180)
    lat = _degrees(table, _LATITUDE, 90)
    columns = {name: _texts(table, column) for name, column in _TEXT_COLUMNS.items()}
    columns |= {"lon": from_numpy(lon), "lat": from_numpy(lat)}
    lines = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
    placed = ~np.isnan(lon + lat) & ((lon != 0) | (lat != 0))
    written, codes = table.codes(_COUNTRY)
    countries, country = np.unique([country_code(text) or "" for text in written], return_inverse=True)
    if (unknown := (countries == "")[country[codes]]).any():
        raise table.fault(unknown, _COUNTRY, "which is no country. Download the file again.")
    return {
        name: Postcodes(name, lines.filter(from_numpy(placed & (country[codes] == index))))
        for index, name in enumerate(countries.tolist())
    }


def _texts(table: Table, column: str) -> pa.Array:
    if column not in table.names:
        return texts([""] * table.length)
    return joined(pc.coalesce(table.texts(column), texts([""])[0]))


def _degrees(table: Table, column: str, most: int) -> Floats:
    degrees = table.numbers(column, grouped=False)
    if (outside := np.abs(degrees) > most).any():
        raise table.fault(outside, column, f"but these degrees lie within ±{most}. Download the file again.")
    return degrees
