"""Lists of postcodes, and the ways in which people write one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facilityclust.atlas.cache import Columns, kept_table
from facilityclust.atlas.names import name_keys
from facilityclust.atlas.namesakes import Town
from facilityclust.atlas.sphere import middles
from facilityclust.runtime.arrays import Floats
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


@dataclass(frozen=True, eq=False)
class Postcodes:
    """A line for each code and place of one country, with the columns of GeoNames' postal files."""

    country: str
    lines: pa.RecordBatch
    """code, town, region, region_code, district, lon and lat."""

    def positions(self, written: pa.Array) -> tuple[Floats, Floats]:
        """The middle of each code's places, or NaN."""
        keys, lon, lat = self._codes
        index = np.full(len(written), np.nan)
        for spelling in self._spellings(written):
            index = np.where(np.isnan(index), to_numpy(pc.index_in(spelling, keys)), index)
            if not np.isnan(index).any():
                break
        found = np.nan_to_num(index, nan=-1).astype(np.int64)
        return np.append(lon, np.nan)[found], np.append(lat, np.nan)[found]

    @cached_property
    def regions(self) -> dict[str, str]:
        """The key of each region's name, for that key and for the key of its code."""
        names = name_keys(self.lines["region"]).to_pylist()
        codes = name_keys(self.lines["region_code"]).to_pylist()
        return {key: name for key, name in zip(codes + names, names + names, strict=True) if key}

    @cached_property
    def towns(self) -> dict[str, list[Town]]:
        """By the keys of their names. The lines with one name in one district are one town."""
        names, regions = (name_keys(self.lines[column]).to_pylist() for column in ("town", "region"))
        numbers: dict[tuple[str, str, str], int] = {}
        places = zip(names, regions, self.lines["district"].to_pylist(), strict=True)
        town = np.array([numbers.setdefault(place, len(numbers)) for place in places], np.int64)
        found = defaultdict(list)
        for (name, region, _), lon, lat in zip(numbers, *middles(*self._lonlat, town), strict=True):
            found[name].append(Town(lon, lat, self.country, region))
        return dict(found)

    @property
    def _lonlat(self) -> tuple[Floats, Floats]:
        return to_numpy(self.lines["lon"]), to_numpy(self.lines["lat"])

    @cached_property
    def _codes(self) -> tuple[pa.Array, Floats, Floats]:
        coded = _code_keys(self.lines["code"]).dictionary_encode()
        return coded.dictionary, *middles(*self._lonlat, to_numpy(coded.indices).astype(np.int64))

    def _spellings(self, written: pa.Array) -> Iterator[pa.Array]:
        keys = _code_keys(written)
        yield keys
        if part := _LISTED_PARTS.get(self.country):
            yield _without_zeros(pc.replace_substring_regex(keys, *part))


def _code_keys(written: pa.Array) -> pa.Array:
    """Capitals and digits alone, without a country in front, as in D-40210, and what spreadsheets add or drop."""
    keys = pc.utf8_upper(pc.utf8_normalize(written, "NFKC"))
    keys = pc.replace_substring_regex(keys, r"^\s*[A-Z]{1,3} ?- ?(\d[\d -]{3})", r"\1")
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
