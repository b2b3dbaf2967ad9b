"""Which of the given facilities only relay."""

import numpy as np

from facilityclust.model.backhaul import FACILITY, RELAY
from facilityclust.model.places import Places
from facilityclust.read.stored.parts import is_written_by_us
from facilityclust.read.table import Table, folded
from facilityclust.runtime.arrays import Bools

ROLE = "role"
ABOUT_HOPS = (ROLE, "hops", "site_role", "site_hops")
"""The columns of a plan under `[backhaul]`, and those of its sites that gave their names up to them."""


def had_backhaul(table: Table) -> bool:
    """Whether this is the table of a plan under `[backhaul]`. The sites of any other may have a `role` of their own."""
    if not (is_written_by_us(table) and table.matches(ROLE) and table.matches("hops")):
        return False
    return FACILITY in map(folded, table.codes(table.find(ROLE, ROLE))[0])


def relays_among(places: Places) -> Bools | None:
    """None unless a column names their roles."""
    assert places.records is not None
    if ROLE not in places.records.columns:
        return None
    roles = np.array([folded(str(each)) for each in places[ROLE]])
    return roles == RELAY if np.isin(roles, (FACILITY, RELAY)).any() else None
