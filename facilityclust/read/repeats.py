"""What follows when an id stands on several rows of the demand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facilityclust.model.places import Places
from facilityclust.read.amounts import shared, summed
from facilityclust.read.demand import DemandRead, repeats_rule, served_rows, with_amounts
from facilityclust.read.ids import id_codes, visits
from facilityclust.read.sums import OrderLines, merged
from facilityclust.rules.values import codes_of
from facilityclust.runtime.arrays import Bools, Ints
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.scenario.schema import DemandSection


def with_repeats_settled(read: DemandRead, keys: DemandSection, ruled: Sequence[str] = ()) -> DemandRead:
    """All of the demand, once the rows of each id, period and product are summed or share their weight.

    `ruled` are the columns that rules go by.
    """
    places = read.demand.places
    assert places.records is not None
    rule = repeats_rule(read.table, keys)
    if rule is None or places.records.ids is None:
        return read
    visit = visits(places.records.ids, places.period, places.product)
    if rule == "sum":
        lines = OrderLines.of(read, keys)
        sums, heads = lines.summed(visit)
        _require_agreement(read, visit, ruled)
        in_order = np.sort(heads)
        amounts = summed(places.records.amounts, np.searchsorted(in_order, heads)[visit])
        return merged(read, keys, lines, sums.take(visit), in_order, amounts)
    placed = served_rows(read.positions)
    places = shared_out(places, placed, np.bincount(visit)[visit], np.bincount(visit, placed)[visit])
    return read._replace(demand=read.demand.at(places))


def _require_agreement(read: DemandRead, visit: Ints, names: Sequence[str]) -> None:
    """Lines that are summed go to one facility, so a rule must say the same of them all."""
    first = np.unique(visit, return_index=True)[1][visit]
    for column in (read.table.matches(name)[0] for name in names if read.table.matches(name)):
        codes = codes_of(read.demand.places, column)
        if (differs := codes != codes[first]).any():
            other = read.table.locate(int(first[differs.argmax()]))
            raise read.table.fault(
                differs,
                column,
                f"unlike on {other}, but the lines of one id are summed into one row, with one facility. "
                "Write the same on each, or give the lines different ids.",
            )


def shared_out(places: Places, placed: Bools, pings: NDArray[Any], placed_pings: NDArray[Any]) -> Places:
    """By the pings of each row's id in its period. One with no position leaves its part to those that have one."""
    part = np.where(placed_pings > 0, placed / np.maximum(placed_pings, 1), 1 / pings)
    assert places.records is not None
    parts = places.weighted(places.weight * part, None if places.load is None else places.load * part)
    return with_amounts(parts, shared(places.records.amounts, part))


def distinct_sites(sites: Places, by_position: bool) -> Places:
    """Demand rows as sites: the first row of each id, or of each id and position.

    An id with several positions is numbered at each, as in 7#1 and 7#2.
    """
    assert sites.records
    if (ids := sites.records.ids) is None:
        return sites
    codes = id_codes(ids)[sites.row_numbers]
    keys = np.column_stack([codes, sites.x, sites.y]) if by_position else codes
    first = np.sort(np.unique(keys, axis=0, return_index=True)[1])
    sites, codes = sites.take(first), codes[first]
    assert sites.records
    if not (moves := np.bincount(codes)[codes] > 1).any():
        return sites
    names = sites.ids.copy()
    taken, last = set(names), dict.fromkeys(names, 0)
    for at in np.flatnonzero(moves):
        own = names[at]
        while names[at] in taken:
            last[own] += 1
            names[at] = f"{own}#{last[own]}"
    # Ids go by the file's rows, of which those that are no site are never asked for.
    place = np.zeros(len(ids), np.int64)
    place[sites.row_numbers] = np.arange(len(sites))
    return replace(sites, records=replace(sites.records, ids=texts(names).take(from_numpy(place))))
