"""The cells that `locate` names."""

import numpy as np
import pyarrow as pa

from facilityclust.atlas.countries import country_code
from facilityclust.read.numbers import tidied
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.arrow import from_numpy, joined, to_numpy
from facilityclust.runtime.errors import InputError, suggest
from facilityclust.scenario.schema import Locate

NO_COUNTRY = ""
UNKNOWN_COUNTRY = "?"


def columns_named(table: Table, keys: Locate) -> dict[str, str]:
    """The column for each key that names one."""
    named = {key: getattr(keys, key) for key in ("postcode", "town", "region")}
    if keys.country and table.matches(keys.country):
        named["country"] = keys.country
    return {key: table.find(name, f"locate.{key}") for key, name in named.items() if name}


def countries_of(table: Table, keys: Locate) -> tuple[list[str], Ints]:
    """The different ISO codes, among which may be NO_COUNTRY and UNKNOWN_COUNTRY, and which of them each row has."""
    if keys.country and table.matches(keys.country):
        written, codes = table.codes(table.find(keys.country, "locate.country"))
        found = [
            country_code(text) or (UNKNOWN_COUNTRY if any(map(str.isalnum, text)) else NO_COUNTRY) for text in written
        ]
        countries, country = np.unique(found, return_inverse=True)
        return countries.tolist(), country[codes]
    code = country_code(keys.country) if keys.country else NO_COUNTRY
    if code is None:
        raise InputError(
            f'{table.source}: {table.section}.locate.country = "{keys.country}" is no column, and no ISO code such as '
            f'"US". {suggest(keys.country or "", table.names)}'
        )
    return [code], np.zeros(table.length, np.int64)


def filled_cells(table: Table, column: str, rows: Ints) -> tuple[pa.Array, Ints]:
    """The different texts of these rows, and which each has. Null stands for a blank, and for the likes of N/A."""
    coded = joined(table.texts(column).take(from_numpy(rows)).dictionary_encode(null_encoding="encode"))
    return joined(tidied(pa.chunked_array([coded.dictionary]))), to_numpy(coded.indices).astype(np.int64)
