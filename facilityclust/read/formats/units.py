"""The row of units that some tables have under the header."""

import re

from facilityclust.read.table import Table
from facilityclust.runtime.errors import excerpt
from facilityclust.runtime.progress import tell

_WORD = (
    r"[°%€$£¥]|°[nsewo]|dd|(dec(imal|\.)? ?)?deg(rees?|rés?)?(_(north|east))?|grad(os|i)?|wgs ?84|[ck]?m[23²³]?|"
    r"met(er|re)s?|mi(les)?|ft|k?g|t|tonn?e?s?|lbs?|l|lit(er|re)s?|[km]wh?|h|hours?|min(utes)?|d|days?|weeks?|wk|"
    r"months?|a|yr?|years?|eur|usd|gbp|chf|pcs|pieces|stk|stück|pallets|parcels|trips|people|persons|count"
)
_CAPTION = r"units?|einheit|unité|unidad|text"
_IN_BRACKETS = r"[\[(](wgs ?84|(\D|(?<=m)[23])+)[\])]"
_UNIT = re.compile(rf"(?i)(in )?({_WORD}|{_CAPTION})\.?(( ?/ ?| per )({_WORD}|unit))?:?|{_IN_BRACKETS}")
_DASHES = r"[-\u2010-\u2015\u2212\uff0d]*"
_NONE = re.compile(rf"{_DASHES}|\[{_DASHES}\]|\({_DASHES}\)")


def without_units(table: Table) -> Table:
    """The first row is dropped, with a notice, if it holds nothing but units, and one of them stands over a figure.

    So is one of nothing but dashes, which a caption such as `Unit` may lead.
    """
    if table.numbered:
        return table
    head = table.head(10)
    over_figures = []
    dashes = 0
    units = 0
    for name in table.names:
        first, *below = ((cell or "").strip() for cell in head.texts(name).to_pylist())
        if _NONE.fullmatch(first):
            dashes += bool(first)
            continue
        if not _UNIT.fullmatch(first):
            return table
        units += not re.fullmatch(f"(?i)({_CAPTION}):?", first)
        if any(re.match(r"(\W|[A-Z]{3})? ?\d", cell) for cell in below):
            over_figures.append(f"'{excerpt(first)}' for '{excerpt(name)}'")
    if over_figures:
        content = f"units, such as {over_figures[0]}"
    elif dashes and not units:
        content = "nothing but dashes"
    else:
        return table
    tell(f"{table.source}, {table.locate(0)} is left out: it holds {content}.")
    return table.part(1, table.length)
