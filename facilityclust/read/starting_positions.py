"""Sites for a level that stands anywhere, under rules that go by a site's id or columns.

They are places among the demand. The search chooses among them, and then moves those that it opens.
"""

from typing import NamedTuple

import numpy as np

from facilityclust.cluster.summary import summarise
from facilityclust.model.land import Land
from facilityclust.model.places import Places, Records
from facilityclust.read.rules import require_column
from facilityclust.rules.values import kinds_of
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.scenario.schema import LevelSection, Scenario


class PositionParams(NamedTuple):
    in_all: int = 400
    per_facility: int = 4
    """How many positions there are: the more of the two. Moving makes up for the gaps between them."""
    for_hubs: int = 60
    """Hubs are few, and each position is priced against every site below."""
    for_covering: int = 5000
    """Under a limit or a promise, a lonely row needs a position of its own."""
    for_backhaul: int = 800
    """Every pair of them is asked for as a hop. Lonely rows get theirs from the plan without a backhaul."""
    spare_room: float = 2.0
    """A position is listed so often that its facilities could hold this many times the load round it."""


POSITIONS = PositionParams()


def starting_positions(
    section: str, keys: LevelSection, demand: Places, land: Land | None, scenario: Scenario
) -> Places:
    """Each has the values of its row in the columns of `match`, and every set of those values has a position."""
    columns = keys.match or []
    for column in columns:
        require_column(f"{section}.match", column, demand)
    demand = demand.take(~np.isnan(demand.x))
    fewest = keys.k_range()[0]
    count = POSITIONS.in_all
    if keys.limit is not None or scenario.service:
        count = POSITIONS.for_backhaul if scenario.backhaul else POSITIONS.for_covering
    if section != "facilities":
        count = POSITIONS.for_hubs
    summary = summarise(demand, max(count, POSITIONS.per_facility * fewest), real=True)
    kind = kinds_of(demand, columns)
    rows = np.append(summary.rows, np.unique(kind, return_index=True)[1])
    spots = np.column_stack([demand.x[rows], demand.y[rows], kind[rows]])
    _, first, spot = np.unique(spots, axis=0, return_index=True, return_inverse=True)
    load = sums_by(spot.ravel()[summary.cell], demand.loads, len(first))
    rows = rows[first].repeat(_copies(keys, load))
    rows = np.resize(rows, max(len(rows), fewest))
    x, y = land.snapped(demand.x[rows], demand.y[rows]) if land else (demand.x[rows], demand.y[rows])
    records = Records("the positions anywhere", None, {name: demand[name][rows] for name in columns}, tuple(columns))
    return Places(x, y, demand.earth, np.ones(len(rows)), records=records)


def _copies(keys: LevelSection, load: Floats) -> Ints:
    usual = keys.capacity if isinstance(keys.capacity, float) else np.inf
    largest = max((size.capacity or usual for size in keys.sizes or ()), default=usual)
    return np.maximum(np.ceil(POSITIONS.spare_room * load / largest), 1).astype(np.int64)
