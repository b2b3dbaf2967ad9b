"""Which rows are demand, which belong together, and what they weigh."""

import re

import numpy as np
import pyarrow.compute as pc

from facilityclust.read.figures import figure_column, mass_unit
from facilityclust.read.geometry.names import pairs_in, plain
from facilityclust.read.idle import amount_columns
from facilityclust.read.ids import grouped
from facilityclust.read.joined import loan_of
from facilityclust.read.labels import id_like_columns, names_a_customer
from facilityclust.read.locate.addresses import columns_named
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Ints
from facilityclust.runtime.arrow import to_numpy
from facilityclust.runtime.errors import excerpts
from facilityclust.runtime.spelling import plain_spelling
from facilityclust.starters.guess.draft import Draft

FACILITY_WORDS = r"\b(depots?|warehouses?|dcs?|plants?|hubs?|facility|facilities|sites?|candidates?|lager|plots?)\b"
_FACILITY = rf"((existing|candidate|potential|new|regional|central) )?{FACILITY_WORDS}"
_CUSTOMER_WORDS = r"\b(customers?|clients?|kunden?|demand|stores?|shops?)\b"
_ZIP_PLUS_4 = re.compile(r"(?<=\d{4})-\d{4}\s*$")
_KIND = re.compile(r"(\w+ )?(type|kind|role|category|typ|art)")


def guess_where(draft: Draft) -> None:
    """A table that mixes depots with customers says which is which in a column such as type."""
    if not draft.is_open("where"):
        return
    table = draft.table
    for column in (name for name in table.names if _KIND.fullmatch(plain(name))):
        kinds = table.codes(column)[0]
        customers = [kind for kind in kinds if re.search(_CUSTOMER_WORDS, plain(kind))]
        facilities = [kind for kind in kinds if re.fullmatch(_FACILITY, plain(kind))]
        if customers and facilities:
            kept = [kind for kind in kinds if kind not in facilities]
            draft.set(
                f"the rows of {excerpts(map(repr, facilities))} are left out, as facilities.", where={column: kept}
            )
            draft.unsettled.append(
                "The rows that are left out may be candidate sites or existing facilities. "
                "Name this file again as facilities.sites or facilities.existing, with a `where` for them."
            )
            return


def guess_ids(draft: Draft) -> None:
    """A customer that returns, always at the same place, makes these order lines."""
    if not draft.is_open("id", "repeats", "period", "product"):
        return
    table = draft.table
    candidates = id_like_columns(table, tuple(table.names))
    filled = {column: _codes(table, column) for column in candidates if not table.missing(column).any()}
    distinct = [column for column, codes in filled.items() if codes.max() + 1 == table.length]
    place = _place_codes(draft)
    for column, codes in filled.items():
        returns = column not in distinct and codes.max() > 0
        is_customer = names_a_customer(column) or column in table.matches("id")
        if not (returns and is_customer and place):
            continue
        if grouped(codes, *place).max() == codes.max():
            draft.set(f"each '{column}' has one place, so its lines add up.", id=column, repeats="sum")
            return
        draft.unsettled.append(f"The same '{column}' stands at several places, so its lines are not added up.")
    if distinct and not table.matches("id"):
        draft.set("each row has its own.", id=distinct[0])


def guess_weight(draft: Draft) -> None:
    """Only for order lines and joined amounts, whose one column of amounts is what they are there for."""
    table = draft.table
    if isinstance(draft.demand.weight, list):
        return
    weight = draft.demand.weight or figure_column(table, "weight", draft.demand.weight)
    amounts = amount_columns(table)
    if "demand.repeats" in draft.keys:
        # A customer's own figure would count once for each of its lines.
        amounts = [column for column in amounts if not loan_of(table, column)]
        if draft.is_open("weight") and weight and loan_of(table, str(weight)):
            weight = None
            draft.keys["demand.weight"] = False
    for column in [column for column in amounts if _has_returns(table, column)]:
        amounts.remove(column)
        draft.unsettled.append(
            f"'{column}' has figures below 0. To weigh by it, leave those rows out with demand.where."
        )
    is_wanted = draft.keys.keys() & {"demand.repeats", "demand.join"} and draft.is_open("load")
    if not weight and is_wanted and len(amounts) == 1 and draft.given.scenario.demand.weight is None:
        weight = amounts[0]
        draft.set("it is the only column of amounts.", weight=weight)
    if not weight or not table.matches(weight):
        return
    if draft.is_open("blank") and "demand.join" in draft.keys and table.missing(table.matches(weight)[0]).any():
        draft.set(f"some rows have no '{weight}'.", blank=0)
        draft.unsettled.append(f"Rows with no '{weight}' count for nothing. Change demand.blank if that is wrong.")
    if (unit := mass_unit(weight)) and draft.is_open("load") and not draft.given.scenario.units.load:
        draft.keys["units.load"] = unit


def _codes(table: Table, column: str) -> Ints:
    return table.codes(column)[1].astype(np.int64)


def _has_returns(table: Table, column: str) -> bool:
    return bool(to_numpy(pc.match_substring_regex(table.texts(column), r"^\W*-\W*\d")).any())


def _place_codes(draft: Draft) -> list[Ints]:
    """For each column that says where a row is, a number that is the same for the same place."""
    keys = draft.demand
    table = draft.table
    pair = (keys.x, keys.y) if keys.x else next(iter(pairs_in(table.names)), ())
    address = columns_named(table, keys.locate).values() if keys.locate else ()
    codes = []
    for column in [*(column for name in pair if name for column in table.matches(name)), *address]:
        cells, which = table.codes(column)
        spellings = [plain_spelling(_ZIP_PLUS_4.sub("", cell)) for cell in cells]
        codes.append(np.unique(spellings, return_inverse=True)[1][which])
    return codes
