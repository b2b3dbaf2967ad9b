"""Lists of postcodes, and the ways in which people write one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.atlas.cache import Columns, kept_table
from facilityclust.atlas.countries import region_codes
from facilityclust.atlas.names import name_keys
from facilityclust.atlas.namesakes import Town
from facilityclust.atlas.sphere import km_between, middles
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.arrow import from_numpy, texts, to_numpy

ZIP_COUNTRIES = ("US", "PR", "GU", "VI", "AS", "MP")
"""Those that the US Postal Service serves."""

_LISTED_PARTS = {
    # ZIP+4, which may have lost two zeros.
    "US": (r"^(\d{3,5})\d{4}$", r"\1"),
    "GB": (r"^(\w{2,4})\d[A-Z]{2}$", r"\1"),
    "CA": (r"^(\w{3})\w{3}$", r"\1"),
    "IE": (r"^(\w{3})\w{4}$", r"\1"),
    "MT": (r"^([A-Z]{3})\d{4}$", r"\1"),
    "NL": (r"^(\d{4})[A-Z]{2}$", r"\1"),
    "AR": (r"^[A-Z](\d{4})([A-Z]{3})?$", r"\1"),
    "BR": (r"^(\d{4,5})\d{3}$", r"\1000"),
    "FR": (r"^(\d+)CEDEX\d*$", r"\1"),
}
"""Where the lists hold only a part of each code: a pattern for the key of the whole code, and that part."""
_SIGNS = {"AT": "A", "BE": "B", "DE": "D", "ES": "E", "FI": "FIN", "FR": "F", "HU": "H", "IT": "I", "LI": "FL"}
_SIGNS |= {"LU": "L", "NO": "N", "PT": "P", "SE": "S", "US": "USA"}
"""Those on the countries' cars, which many still write before a postcode."""


@dataclass(frozen=True, eq=False)
class Postcodes:
    """A line for each code and place of one country, with the columns of GeoNames' postal files."""

    country: str
    lines: pa.RecordBatch
    """code, town, region, region_code, district, lon and lat."""

    def first_lines(self, written: pa.Array) -> Ints:
        """For each code, its first line, or -1."""
        index = np.full(len(written), np.nan)
        for spelling in self._spellings(written):
            index = np.where(np.isnan(index), to_numpy(pc.index_in(spelling, self._keys)), index)
            if not np.isnan(index).any():
                break
        return np.nan_to_num(index, nan=-1).astype(np.int64)

    def positions(self, lines: Ints) -> tuple[Floats, Floats]:
        """The middle of all the places with each line's code; NaN for -1."""
        lon, lat = self._middles
        return np.append(lon, np.nan)[lines], np.append(lat, np.nan)[lines]

    @cached_property
    def line_regions(self) -> list[str]:
        """The key of each line's region."""
        return name_keys(self.lines["region"]).to_pylist()

    def region_at(self, lon: float, lat: float) -> str:
        return self.line_regions[km_between(*self._lonlat, lon, lat).argmin()]

    def region_named(self, key: str) -> str | None:
        """As in `line_regions`, for the key of a region's name or code. None if there is no such region."""
        code = region_codes(self.country).get(key, "")
        return self._regions.get(key) or (self._regions.get(code.lower()) if code.isalpha() else None)

    @cached_property
    def _regions(self) -> dict[str, str]:
        """The key of each region's name, for that key and for the key of its code."""
        names = self.line_regions
        codes = name_keys(self.lines["region_code"]).to_pylist()
        return {key: name for key, name in zip(codes + names, names + names, strict=True) if key}

    @cached_property
    def towns(self) -> dict[str, list[Town]]:
        """By the keys of their names. The lines with one name in one district are one town."""
        names = name_keys(self.lines["town"]).to_pylist()
        numbers: dict[tuple[str, str, str], int] = {}
        places = zip(names, self.line_regions, self.lines["district"].to_pylist(), strict=True)
        town = np.array([numbers.setdefault(place, len(numbers)) for place in places], np.int64)
        found = defaultdict(list)
        for (name, region, _), lon, lat in zip(numbers, *middles(*self._lonlat, town), strict=True):
            found[name].append(Town(lon, lat, self.country, region))
        return dict(found)

    @property
    def _lonlat(self) -> tuple[Floats, Floats]:
        return to_numpy(self.lines["lon"]), to_numpy(self.lines["lat"])

    @cached_property
    def _keys(self) -> pa.Array:
        return _code_keys(self.lines["code"], self.country)

    @cached_property
    def _middles(self) -> tuple[Floats, Floats]:
        code = to_numpy(self._keys.dictionary_encode().indices).astype(np.int64)
        lon, lat = middles(*self._lonlat, code)
        return lon[code], lat[code]

    def _spellings(self, written: pa.Array) -> Iterator[pa.Array]:
        keys = _code_keys(written, self.country)
        yield keys
        if part := _LISTED_PARTS.get(self.country):
            yield _without_zeros(pc.replace_substring_regex(keys, *part))


def _code_keys(written: pa.Array, country: str) -> pa.Array:
    """Capitals and digits alone, without the D of D-40210, and without the zeros that spreadsheets add or drop."""
    keys = pc.utf8_upper(pc.utf8_normalize(written, "NFKC"))
    keys = pc.replace_substring_regex(
        keys, rf"^\s*(?:{country}|{_SIGNS.get(country, country)}) ?[- ] ?(\d[\d -]{{3}})", r"\1"
    )
    return _without_zeros(pc.replace_substring_regex(keys, r"[.,]00?\s*$|[^A-Z0-9]", ""))


def _without_zeros(keys: pa.Array) -> pa.Array:
    return pc.ascii_ltrim(keys, "0")


@cache
def zip_codes() -> Postcodes:
    return Postcodes("US", kept_table("zips", "zipcodes", _zip_columns))


def _zip_columns() -> Columns:
    import zipcodes

    # The forces' codes, and those at 0, 0, are routes for mail and no places.
    lines = [line for line in zipcodes.list_all() if line["zip_code_type"] != "MILITARY" and float(line["lat"])]
    states = texts(line["state"] for line in lines)
    return {
        "code": texts(line["zip_code"] for line in lines),
        "town": texts(line["city"] for line in lines),
        "region": states,
        "region_code": states,
        # A postal town may lie in several counties, but its name is unique in its state.
        "district": states,
        "lon": from_numpy(np.array([line["long"] for line in lines], float)),
        "lat": from_numpy(np.array([line["lat"] for line in lines], float)),
    }
