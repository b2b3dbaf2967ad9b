"""Which column holds a weight, a capacity or a fixed cost: the one that a key names, or one named after the key."""

import re

from facilityclust.read.table import Table
from facilityclust.runtime.errors import InputError

_MASSES = {"kg": r"kgs?|kilo(gram)?s?", "tonnes": r"t|tons?|tonnes?", "pounds": r"lbs?"}
_QUANTITIES = (
    r"g|kt|cwt|l|lit(er|re)s?|gal(lons?)?|m[23²³]|cbm|sqm|(sq|cu)?ft[23²³]?|teu|[kmg](wh?|bps)|units?|pcs|pieces|items|"
    r"pallets?|cases|cartons|boxes|parcels|orders|trips|people|persons|users|beds|seats"
)
_MONEY = r"k?([$€£¥₹]|usd|eur|gbp|chf|cad|aud|nzd|jpy|cny|inr|brl|mxn|sek|nok|dkk|pln|czk|zar)|euros?|dollars"
_TIMES = r"h|hr|hours?|d|day|wk|week|mo|month|y|yr|year|annum|pa|daily|weekly|monthly|yearly|annual"
_UNIT = "|".join([*_MASSES.values(), _QUANTITIES, _MONEY, _TIMES])
_GAP = r"[\s_,./-]"
# Without brackets only known units count, since capacity_frozen is the capacity for one product.
_BARE_UNIT = re.compile(rf"{_GAP}*((in|per){_GAP}*)?({_UNIT})({_GAP}+(per{_GAP}*)?({_UNIT}))*{_GAP}*")
_BRACKETS = re.compile(rf"{_GAP}*(\(.+\)|\[.+\])({_BARE_UNIT.pattern})?")
# These make it another figure, as in Capacity (% used).
_NO_UNIT = re.compile(r"%|\b(percent|min|minimum|used|free|spare|left|remaining)\b")


def figure_column(table: Table, key: str, setting: float | str | bool | None) -> str | None:
    """The column for `key`, whose value in the scenario is `setting`; None if the table has none, or for false.

    A column that the setting names comes first, then one named just as the key, then one with a unit after that name.
    """
    if setting is False:
        return None
    for name in (setting, key):
        if isinstance(name, str) and table.matches(name):
            return table.find(name, key)
    found = [name for name, header in zip(table.names, table.headers, strict=True) if has_unit(header, key)]
    if len(found) > 1:
        section = table.section.split(".")[0]
        raise InputError(
            f"{table.source}: both '{found[0]}' and '{found[1]}' could be the {key.replace('_', ' ')}. "
            f'Choose one, as in {section}.{key} = "{found[0]}", or set that key to false for neither.'
        )
    return found[0] if found else None


def has_unit(header: str, key: str) -> bool:
    """Whether a header is the key and then a unit, as in `Fixed cost ($/yr)` or `capacity_kg`."""
    start = re.match(re.escape(key.casefold()).replace("_", f"{_GAP}?"), header.strip().casefold())
    if start is None:
        return False
    rest = start.string[start.end() :]
    if _BRACKETS.fullmatch(rest):
        return not _NO_UNIT.search(rest)
    return bool(_BARE_UNIT.fullmatch(rest))


def mass_unit(header: str) -> str | None:
    """The unit of mass that a header states, if any."""
    words = re.findall(r"[^\W_]+", header.casefold())
    for unit, spellings in _MASSES.items():
        if any(re.fullmatch(spellings, word) for word in words):
            return unit
    return None
