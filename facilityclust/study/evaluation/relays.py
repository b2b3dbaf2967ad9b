"""The relays among given facilities: set apart before those are placed, and kept as they are."""

from dataclasses import replace

import numpy as np

from facilityclust.model.problem import Level
from facilityclust.read.level import Sites
from facilityclust.read.stored.parts import is_written_by_us
from facilityclust.read.stored.plan import Stored
from facilityclust.read.stored.roles import had_backhaul, relays_among
from facilityclust.runtime.arrays import Bools, Ints
from facilityclust.runtime.errors import InputError


def with_roles(level: Level, given: Sites, stored: Stored) -> tuple[Sites, Bools | None, list[str]]:
    """The sites to place; which of them are relays, if that is stated; and remarks."""
    is_relay = relays_among(given.places) if level.backhaul or had_backhaul(stored.table) else None
    if is_relay is None:
        found = [f"{stored.table.source} gives no roles, so the cheapest relays found were added."]
        return given, None, found if level.backhaul else []
    if is_relay.all():
        raise InputError(f"{stored.table.source}: the role of every site is 'relay'. Make at least one a 'facility'.")
    if level.backhaul is None:
        left_out = [f"The scenario has no [backhaul], so the plan's relays ({is_relay.sum():,}) were left out."]
        return given.take(~is_relay), None, left_out if is_relay.any() else []
    if is_written_by_us(stored.table):
        # A plan's column has a relay's price, which need not be its site's fixed cost.
        given = given._replace(costs=np.where(is_relay, np.nan, given.costs))
    return given, is_relay, []


def with_given_relays(level: Level, site: Ints) -> Level:
    assert level.backhaul is not None
    return replace(level, backhaul=replace(level.backhaul, given=level.relays_on(site)))
