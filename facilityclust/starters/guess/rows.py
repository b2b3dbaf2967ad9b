"""Which rows are demand, which belong together, and what they weigh."""

import re

import numpy as np

from facilityclust.read.figures import figure_column, mass_unit
from facilityclust.read.geometry.names import pairs_in, plain
from facilityclust.read.idle import amount_columns
from facilityclust.read.ids import grouped
from facilityclust.read.labels import id_like_columns, names_a_customer
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Ints
from facilityclust.starters.guess.draft import Draft

FACILITY_WORDS = r"\b(depots?|warehouses?|dcs?|plants?|hubs?|facility|facilities|sites?|candidates?|lager|plots?)\b"
_CUSTOMER_WORDS = r"\b(customers?|clients?|kunden?|demand|stores?|shops?)\b"
_KIND = re.compile(r"(\w+ )?(type|kind|role|category|typ|art)")


def guess_where(draft: Draft) -> None:
    """A table that mixes depots with customers says which is which in a column such as type."""
    if not draft.is_open("where"):
        return
    table = draft.table
    for column in (name for name in table.names if _KIND.fullmatch(plain(name))):
        kinds = table.codes(column)[0]
        customers = [kind for kind in kinds if re.search(_CUSTOMER_WORDS, plain(kind))]
        facilities = [kind for kind in kinds if kind not in customers and re.search(FACILITY_WORDS, plain(kind))]
        if customers and facilities:
            kept = [kind for kind in kinds if kind not in facilities]
            draft.set("the other rows are facilities.", where={column: kept})
            draft.unsettled.append(
                f"The rows whose {column} is '{facilities[0]}' may be candidate sites or existing facilities. "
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
    place = [_codes(table, column) for column in _place_columns(draft)]
    for column, codes in filled.items():
        returns = column not in distinct and codes.max() > 0
        is_customer = names_a_customer(column) or column in table.matches("id")
        if returns and is_customer and place and grouped(codes, *place).max() == codes.max():
            draft.set(f"each '{column}' has one place, so its lines add up.", id=column, repeats="sum")
            return
    if distinct and not table.matches("id"):
        draft.set("each row has its own.", id=distinct[0])


def guess_weight(draft: Draft) -> None:
    """Only for order lines and joined amounts, whose one column of amounts is what they are there for."""
    table = draft.table
    weight = draft.demand.weight or figure_column(table, "weight", draft.demand.weight)
    amounts = amount_columns(table)
    is_wanted = draft.keys.keys() & {"demand.repeats", "demand.join"}
    if not weight and is_wanted and len(amounts) == 1 and draft.is_open("weight", "load"):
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


def _place_columns(draft: Draft) -> list[str]:
    keys = draft.demand
    pair = (keys.x, keys.y) if keys.x else next(iter(pairs_in(draft.table.names)), ())
    address = (keys.locate.postcode, keys.locate.town) if keys.locate else ()
    return [column for name in (*pair, *address) if name for column in draft.table.matches(name)]
