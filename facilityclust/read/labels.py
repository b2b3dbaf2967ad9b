"""The demand's columns by which a planner knows a row. The assignments repeat them, so that they need no join."""

import re

from facilityclust.read.geometry.names import plain
from facilityclust.read.table import Table

_SAMPLE_ROWS = 1000

# The patterns are for a header's words, as `plain` gives them. German and Dutch join their words, as in Kundennummer.
_WHO = (
    r"(?:cust(?:omer)?|client[ei]?|kunden?|klant(?:en)?|account|acct|store|shop|outlet|branch|filiale?n?|dealer|"
    r"site|location|loc|place|point|node|stop|standort|tienda|magasin|ship ?to|consignee|debitor(?:en)?)"
)
_NUMBER = r"(?:id|no|nr|num|number|nummer|numero|code|codigo|key|ref|reference)"
_OF = r"(?:(?:de|del|du|di|do) )?"
_NAME = re.compile(rf"{_WHO} ?name")
_WHO_BY_NUMBER = rf"{_WHO}(?: ?{_NUMBER})?|(?:{_NUMBER}|n|cod) ?{_OF}{_WHO}"
_ID = re.compile(
    rf"{_WHO_BY_NUMBER}|{_NUMBER}|.+ id|id .+|(?:object|geo|osm|[fgu]|uu|gu)id|identifier|identifiant|identificador"
)
_ANY_NUMBER = re.compile(rf".+ {_NUMBER}|.+(?:id|nr|nummer)")
"""This fits a house number or a postal code too, so it counts only for the first column."""
_PRIVATE = re.compile(r"phone|telefon|\btel\b|mobil|fax|mail|\btax\b|\bvat\b|security|passport|national|card\b")
"""A plan is passed around, so these are never copied unasked."""


def demand_name_column(table: Table) -> str | None:
    """The column named name, or else the first with a header such as Customer Name."""
    named = table.matches("name") or [column for column in table.names if _NAME.fullmatch(plain(column))]
    return named[0] if named else None


def names_a_customer(column: str) -> bool:
    """Whether a header is such as Customer, Store No or Kundennummer."""
    return bool(re.fullmatch(_WHO_BY_NUMBER, plain(column)))


def id_like_columns(table: Table, unused: tuple[str, ...]) -> list[str]:
    """Those whose headers say that they hold ids. Any that could serve as the rows' own come first."""
    sample = table.top.head(_SAMPLE_ROWS)
    found = []
    for column in unused:
        header = plain(column)
        leads = column == table.names[0] and _ANY_NUMBER.fullmatch(header)
        if (leads or _ID.fullmatch(header)) and not _PRIVATE.search(header) and not sample.missing(column).all():
            found.append(column)
    return sorted(found, key=lambda column: not _tells_rows_apart(table, column))


def _tells_rows_apart(table: Table, column: str) -> bool:
    """Whether each of the first rows has a value of its own."""
    sample = table.top.head(_SAMPLE_ROWS)
    return len(sample.codes(column)[0]) == sample.length and not sample.missing(column).any()
