"""A phone's pings in one period share its weight, wherever in the input they stand."""

from collections.abc import Iterable

import numpy as np

from facilityclust.arrays import Ints, sums_by
from facilityclust.model.problem import Demand
from facilityclust.read.parts.ids import visit_hashes
from facilityclust.read.parts.runs import Hashes, Runs
from facilityclust.read.repeats import shared_out


def count_pings(demand: Demand) -> Hashes:
    """For each id and period of a part: its hash, its pings, and those of them that have a position."""
    hashes, visit = _visits(demand)
    counts = [np.bincount(visit), np.bincount(visit, ~np.isnan(demand.places.x))]
    return np.column_stack([hashes, *(each.astype(np.uint64) for each in counts)])


def add_up(parts: Iterable[Hashes | None]) -> Runs:
    """The same lines for each part, with the counts of the whole input."""
    runs = Runs(3)
    for lines in parts:
        runs.add(np.zeros((0, 3), np.uint64) if lines is None else lines)
    for lines in runs.ranges(changed=True):
        visit = np.unique(lines[:, 0], return_inverse=True)[1]
        for column in (1, 2):
            lines[:, column] = sums_by(visit, lines[:, column].astype(float))[visit]
    return runs


def shared(demand: Demand, counts: Hashes) -> Demand:
    """A part with its weights shared out, by its lines from `add_up`."""
    pings, placed = counts[_visits(demand)[1], 1:].T
    return demand.at(shared_out(demand.places, ~np.isnan(demand.places.x), pings, placed))


def _visits(demand: Demand) -> tuple[Hashes, Ints]:
    records, period = demand.places.records, demand.places.period
    assert records is not None and period is not None
    return np.unique(visit_hashes(records.ids, demand.periods, period), return_inverse=True)
