"""Which of a workbook's sheets is the demand, and which other one it is joined to."""

import re
from contextlib import suppress
from typing import NamedTuple

from facilityclust.read.files import Files
from facilityclust.read.formats.folders import suffix_of
from facilityclust.read.formats.kinds import WORKBOOKS
from facilityclust.read.geometry.addresses import address_columns
from facilityclust.read.geometry.names import plain
from facilityclust.read.idle import amount_columns
from facilityclust.read.joined import has_positions
from facilityclust.read.labels import id_like_columns
from facilityclust.read.table import Table
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.spelling import plain_spelling
from facilityclust.scenario.schema import Source
from facilityclust.starters.guess.draft import Draft
from facilityclust.starters.guess.rows import FACILITY_WORDS

_LEAST_MATCHED = 0.9
"""Two columns hold the same ids if so many of one's values are in the other."""


class _Link(NamedTuple):
    """A sheet of places, and a sheet of amounts that names them."""

    places: str
    place_column: str
    amounts: str
    amount_column: str


def guess_sheets(draft: Draft) -> None:
    path = draft.file.folder / draft.demand.file
    if suffix_of(path) not in WORKBOOKS or not draft.is_open("sheet", "join", "header"):
        return
    sheets = _sheets(draft)
    places = [name for name, table in sheets.items() if has_positions(table) or address_columns(table.names)]
    amounts = [name for name, table in sheets.items() if name not in places and amount_columns(table)]
    if len(places) > 1:
        facilities = [name for name in places if re.search(FACILITY_WORDS, plain(name))]
        places = [name for name in places if name not in facilities] or places
        draft.unsettled += [f"The sheet '{name}' may hold sites or existing facilities." for name in facilities]
    links = [link for one in places for other in amounts if (link := _link(sheets, one, other))]
    if len(links) == 1:
        _join(draft, sheets, links[0])
    elif len(places) == 1 and len(sheets) > 1:
        draft.set("no other sheet lists places to serve.", sheet=places[0])
        draft.unsettled += [f"The sheet '{name}' has amounts, but is not joined. See demand.join." for name in amounts]


def _sheets(draft: Draft) -> dict[str, Table]:
    from facilityclust.read.formats.workbook import visible_sheets

    file = draft.demand.file
    files = Files(draft.file, {}, [])
    names = visible_sheets(draft.file.folder / file)
    sheets = {}
    for name in names if len(names) > 1 else ():
        # A sheet of notes or an empty one is no table.
        with suppress(InputError):
            sheets[name] = files.table(Source(file=file, sheet=name), "demand")
    return sheets


def _link(sheets: dict[str, Table], places: str, amounts: str) -> _Link | None:
    """Whole numbers match by chance, so the headers must be alike, or both be those of ids."""
    here = sheets[places]
    there = sheets[amounts]
    their_ids = id_like_columns(there, tuple(there.names))
    own_ids = id_like_columns(here, tuple(here.names))
    # A line's own number says nothing of its place.
    their_ids = [column for column in their_ids if not re.search(r"order|line|invoice|article|product", plain(column))]
    for column in here.names:
        known = _values(here, column)
        if len(known) < here.length:
            continue
        for other in dict.fromkeys([*(their_ids if column in own_ids else ()), *there.matches(column)]):
            named = _values(there, other)
            if named and len(named & known) >= _LEAST_MATCHED * len(named):
                return _Link(places, column, amounts, other)
    return None


def _values(table: Table, column: str) -> set[str]:
    return set(map(plain_spelling, table.codes(column)[0])) - {""}


def _join(draft: Draft, sheets: dict[str, Table], link: _Link) -> None:
    """Order lines are the demand, and take their places. Else the places are, and take their amounts."""
    named = _values(sheets[link.amounts], link.amount_column)
    are_lines = len(named) < sheets[link.amounts].length
    ends = [(link.places, link.place_column), (link.amounts, link.amount_column)]
    (sheet, here), (other, there) = reversed(ends) if are_lines else ends
    join = {"file": draft.demand.file, "sheet": other, "on": here if here == there else {"here": here, "there": there}}
    draft.set(f"'{link.amounts}' has the amounts, and '{link.places}' says where they go.", sheet=sheet, join=join)
    if are_lines and draft.is_open("id", "repeats"):
        draft.set(f"the lines of each '{here}' add up.", id=here, repeats="sum")
