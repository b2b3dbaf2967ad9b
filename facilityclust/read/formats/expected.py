"""The names that a table's header is expected to hold. They tell it from title rows, and one sheet from another."""

import re

from facilityclust.scenario.schema import COLUMN_KEYS, Layer, Source

USUAL_NAMES = ("lon", "lat", "x", "y", "id")
"""What any table of places may have. Among the names expected of a header, lon stands for every name of a position."""
_COUNTRY_CODE = re.compile(r"[A-Za-z]{2,3}")


def expected_names(keys: Source) -> list[str]:
    """For a table of places: the usual names, and every column that its keys name."""
    named: list[str | None] = [*columns_named(keys, *COLUMN_KEYS)]
    if locate := keys.locate:
        named += [locate.postcode, locate.town, locate.region]
        if locate.country and not _COUNTRY_CODE.fullmatch(locate.country):
            named.append(locate.country)
    return [*USUAL_NAMES, *(name for name in named if isinstance(name, str)), *preparing_columns(keys)]


def columns_named(keys: Layer, *names: str) -> list[str]:
    """The columns that these keys name, alone or in a list, as far as the section has them."""
    values = [getattr(keys, name, None) for name in names]
    listed = [value if isinstance(value, list) else [value] for value in values]
    return [column for columns in listed for column in columns if isinstance(column, str)]


def preparing_columns(keys: Layer) -> list[str]:
    """The columns of this table that `where` and `join` go by."""
    return [*(keys.where or ()), *(column for join in keys.join or () for column in join.on.here)]
